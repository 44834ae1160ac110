#!/usr/bin/env python3
"""Wrong (timeout). It takes the end of its input for a blank line, and waits for the next one for ever."""

import sys

while True:
    line = sys.stdin.readline()
    if line.strip():
        print(line, end="")
