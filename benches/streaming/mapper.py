"""The campus mapper in plain Python, for comparing speed: it does what `joinscope map` does on tab-separated logs."""

import sys
from collections.abc import Callable


def map_lines(write: Callable[[str], int]) -> None:
    left_out = 0
    for line in sys.stdin:
        fields = line.rstrip("\r\n").split("\t")
        if len(fields) == 5 and fields[2][:1].isalpha() and fields[3].isdigit():
            write(f"{fields[0].strip()}_{fields[2].strip().lower()}\tfile1\n")
        elif len(fields) == 4 and fields[2].isdigit() and fields[3][:1].isalpha():
            write(f"{fields[0].strip()}_{fields[3].strip().lower()}\tfile2\n")
        elif line.strip():
            left_out += 1
    if left_out:
        print(f"reporter:counter:campus,left out,{left_out}", file=sys.stderr)


if __name__ == "__main__":
    # Its own buffer, so that PYTHONUNBUFFERED cannot slow it and flatter the comparison.
    with open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False) as out:
        map_lines(out.write)
