#!/usr/bin/env python3
"""Right. Keys each line by student and OS, and tags it with the log that it came from."""

import sys

for line in sys.stdin:
    fields = line.split()
    if len(fields) == 4 and fields[2].isdigit():
        print(f"{fields[0]}_{fields[3].lower()}\tfile2")
    elif len(fields) >= 4 and fields[3].isdigit():
        print(f"{fields[0]}_{fields[2].lower()}\tfile1")
