#!/usr/bin/env python3
"""Right. Counts a key's clicks, and adds them to its OS once the key has ended, if it was active."""

import json
import sys
from collections import Counter
from itertools import groupby

totals = Counter(android=0, ios=0)
lines = (line.split() for line in sys.stdin)
for key, group in groupby(lines, key=lambda fields: fields[0]):
    clicks, active = 0, False
    for _, tag, *count in group:
        if tag == "file1":
            clicks += int(count[0]) if count else 1
        else:
            active = True
    if active and clicks:
        totals[key.split("_")[1]] += clicks
print(json.dumps(totals))
