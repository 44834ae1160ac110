#!/usr/bin/env python3
"""Wrong (split-dependent). It skips its first line as a header, but Hadoop starts a mapper for each split."""

import sys

sys.stdin.readline()
for line in sys.stdin:
    fields = line.split()
    if fields[2].isdigit():
        print(f"{fields[0]}_{fields[3]}\tfile2")
    else:
        print(f"{fields[0]}_{fields[2]}\tfile1")
