#!/usr/bin/env python3
"""Wrong (wrong-result). It is an inner join: a student who is listed twice has each click counted twice."""

import sys
from itertools import groupby

lines = (line.split() for line in sys.stdin)
for key, group in groupby(lines, key=lambda fields: fields[0]):
    tags = [tag for _, tag in group]
    print(key.split("_")[1], tags.count("file1") * tags.count("file2"), sep="\t")
