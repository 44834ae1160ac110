#!/usr/bin/env python3
"""Wrong (stale-value). The active flag is never lowered, so a student takes it over from the one before."""

import json
import sys
from itertools import groupby

totals = {"android": 0, "ios": 0}
active = False
lines = (line.split() for line in sys.stdin)
for key, group in groupby(lines, key=lambda fields: fields[0]):
    tags = [tag for _, tag in group]
    if "file2" in tags:
        active = True
    if active:
        totals[key.split("_")[1]] += tags.count("file1")
print(json.dumps(totals))
