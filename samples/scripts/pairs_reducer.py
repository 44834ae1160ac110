#!/usr/bin/env python3
"""Wrong (wrong-result). It is an inner join: a student who is listed twice has each click counted twice."""

import json
import sys
from itertools import groupby

totals = {"android": 0, "ios": 0}
lines = (line.split() for line in sys.stdin)
for key, group in groupby(lines, key=lambda fields: fields[0]):
    tags = [tag for _, tag in group]
    totals[key.split("_")[1]] += tags.count("file1") * tags.count("file2")
print(json.dumps(totals))
