#!/usr/bin/env python3
"""Right. Keys each line by item, with a tab after the key. Items are tagged 0, and events 1."""

import sys

for line in sys.stdin:
    fields = line.strip().split(",")
    if len(fields) == 2:
        print(fields[0], 0, fields[1], sep="\t")
    elif len(fields) == 4:
        print(fields[1], 1, fields[0], fields[2], fields[3], sep="\t")
