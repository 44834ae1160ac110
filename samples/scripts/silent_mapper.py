#!/usr/bin/env python3
"""Wrong (no-map-output). It cuts at commas, which the campus logs do not have, and drops what does not fit."""

import sys

for line in sys.stdin:
    fields = line.strip().split(",")
    if len(fields) == 5:
        print(f"{fields[0]}_{fields[2]}\tfile1")
    elif len(fields) == 4:
        print(f"{fields[0]}_{fields[3]}\tfile2")
