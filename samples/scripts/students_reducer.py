#!/usr/bin/env python3
"""Wrong (wrong-result). It answers another question: how many active students clicked, not how often."""

import json
import sys
from itertools import groupby

totals = {"android": 0, "ios": 0}
lines = (line.split() for line in sys.stdin)
for key, group in groupby(lines, key=lambda fields: fields[0]):
    if {tag for _, tag in group} == {"file1", "file2"}:
        totals[key.split("_")[1]] += 1
print(json.dumps(totals))
