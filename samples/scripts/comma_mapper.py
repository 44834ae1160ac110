#!/usr/bin/env python3
"""Wrong (key-scattered). It prints no tab, so Hadoop takes the whole line as the key.

It tells the sides apart by file name. With comma_reducer.py, it is right
once -D options sort by tag and partition by item.
"""

import os
import sys

reads_items = "item" in os.path.basename(os.environ["mapreduce_map_input_file"])  # noqa: SIM112
for line in sys.stdin:
    fields = line.strip().split(",")
    if reads_items:
        print(fields[0], 0, fields[1], sep=",")
    else:
        print(fields[1], 1, fields[0], fields[2], fields[3], sep=",")
