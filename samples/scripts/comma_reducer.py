#!/usr/bin/env python3
"""The reducer for comma_mapper.py. It needs all of an item's lines, with the item's own line first."""

import sys

item, category = "", ""
for line in sys.stdin:
    key, tag, *values = line.strip().split(",")
    if tag == "0":
        item, category = key, values[0]
    elif key == item:
        print(item, values[0], category, values[1], values[2], sep=",")
