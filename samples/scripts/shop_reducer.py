#!/usr/bin/env python3
"""Right. Holds a key's values until the key ends, since its item may come before, among or after its events."""

import sys
from itertools import groupby

lines = (line.rstrip("\n").split("\t") for line in sys.stdin)
for item, group in groupby(lines, key=lambda fields: fields[0]):
    values = [fields[1:] for fields in group]
    categories = sorted({value[1] for value in values if value[0] == "0"})
    for _, user, behavior, time in (value for value in values if value[0] == "1"):
        for category in categories:
            print(item, user, category, behavior, time, sep=",")
