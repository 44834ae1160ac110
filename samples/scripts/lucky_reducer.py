#!/usr/bin/env python3
"""Wrong (last-key, wrong-result, value-order), though it prints the right totals for the campus sample.

It adds 1 whenever both flags are up: after each line, and again when the key ends. Clicks are never counted.
"""

import json
import sys

totals = {"android": 0, "ios": 0}
current = ""
flags: set[str] = set()


def settle() -> None:
    if flags == {"file1", "file2"}:
        totals[current.split("_")[1]] += 1


for line in sys.stdin:
    key, tag = line.split()
    if key != current:
        settle()
        current, flags = key, set()
    flags.add(tag)
    settle()
print(json.dumps(totals))
