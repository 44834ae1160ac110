#!/usr/bin/env python3
"""Wrong (first-key). It reads its first line only to learn the key, and drops the tag."""

import json
import sys

totals = {"android": 0, "ios": 0}
current = sys.stdin.readline().split("\t")[0]
tags: list[str] = []


def settle() -> None:
    if "file2" in tags:
        totals[current.split("_")[1]] += tags.count("file1")


for line in sys.stdin:
    key, tag = line.split()
    if key != current:
        settle()
        current, tags = key, []
    tags.append(tag)
settle()
print(json.dumps(totals))
