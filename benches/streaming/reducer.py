"""The campus reducer in plain Python, for comparing speed: it does what `joinscope reduce` does."""

import json
import sys


def main() -> None:
    totals = {"android": 0, "ios": 0}
    current, clicks, is_active = "", 0, False

    def end_key() -> None:
        if is_active and clicks:
            os = current.rpartition("_")[2]
            totals[os] = totals.get(os, 0) + clicks

    for line in sys.stdin:
        fields = line.rstrip("\r\n").split("\t")
        if fields[0] != current:
            end_key()
            current, clicks, is_active = fields[0], 0, False
        if fields[1] == "file1":
            clicks += int(fields[2]) if len(fields) > 2 and fields[2] else 1
        else:
            is_active = True
    end_key()
    print(json.dumps(dict(sorted(totals.items())), ensure_ascii=False))


if __name__ == "__main__":
    main()
