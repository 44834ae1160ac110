#!/usr/bin/env python3
"""Wrong (last-key). A key is settled when the next one starts, and none starts after the last."""

import json
import sys

totals = {"android": 0, "ios": 0}
current, clicks, active = "", 0, False
for line in sys.stdin:
    key, tag = line.split()
    if key != current:
        if active:
            totals[current.split("_")[1]] += clicks
        current, clicks, active = key, 0, False
    clicks += tag == "file1"
    active |= tag == "file2"
print(json.dumps(totals))
