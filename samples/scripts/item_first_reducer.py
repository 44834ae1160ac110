#!/usr/bin/env python3
"""Wrong (value-order). It expects a key's item before its events, which `sort` arranges and Hadoop does not."""

import sys

item, category = "", ""
for line in sys.stdin:
    key, tag, *values = line.rstrip("\n").split("\t")
    if tag == "0":
        item, category = key, values[0]
    elif key == item:
        print(item, values[0], category, values[1], values[2], sep=",")
