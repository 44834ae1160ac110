#!/usr/bin/env python3
"""Wrong (not-added). It prints each student's clicks under the OS, and never adds them up."""

import sys
from itertools import groupby

lines = (line.split() for line in sys.stdin)
for key, group in groupby(lines, key=lambda fields: fields[0]):
    tags = [tag for _, tag in group]
    if "file1" in tags and "file2" in tags:
        print(key.split("_")[1], tags.count("file1"), sep="\t")
