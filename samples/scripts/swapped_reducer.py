#!/usr/bin/env python3
"""Wrong (column-order). It prints the category where the user belongs."""

import sys
from itertools import groupby

lines = (line.rstrip("\n").split("\t") for line in sys.stdin)
for item, group in groupby(lines, key=lambda fields: fields[0]):
    values = [fields[1:] for fields in group]
    for category in {value[1] for value in values if value[0] == "0"}:
        for _, user, behavior, time in (value for value in values if value[0] == "1"):
            print(item, category, user, behavior, time, sep=",")
