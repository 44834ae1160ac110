#!/usr/bin/env python3
"""Wrong (crash). It takes for granted that every key has a click, and fails on an active student with none."""

import json
import sys
from itertools import groupby

totals = {"android": 0, "ios": 0}
lines = (line.split() for line in sys.stdin)
for key, group in groupby(lines, key=lambda fields: fields[0]):
    counts: dict[str, int] = {}
    for _, tag in group:
        counts[tag] = counts.get(tag, 0) + 1
    if "file2" in counts:
        totals[key.split("_")[1]] += counts["file1"]
print(json.dumps(totals))
