#!/usr/bin/env python3
"""Right. Folds a key's lines into one for each tag. It reads its own output, so it may run any number of times."""

import sys
from collections import Counter
from itertools import groupby

lines = (line.split() for line in sys.stdin)
for key, group in groupby(lines, key=lambda fields: fields[0]):
    counts: Counter[str] = Counter()
    for _, tag, *count in group:
        counts[tag] += int(count[0]) if count else 1
    for tag, total in counts.items():
        print(key, tag, total, sep="\t")
