"""Times joinscope beside its peers, checks that the results agree, and prints Markdown tables."""

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from cases import SHAPES, TARGETS, Bench, Case, Row
from inputs import Inputs
from peers import PEERS

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/performance.md"

# Each table's heading, what its sizes are divided by, and its cases.
SECTIONS: dict[str, tuple[str, int, dict[str, Case]]] = {
    "large": ("Large inputs", 1, TARGETS),
    "small": ("A hundredth of the size", 100, TARGETS),
    "shapes": ("Other shapes", 1, SHAPES),
    "samples": ("The samples", 1, {"commands": Bench.samples, "check": Bench.check, "scripts": Bench.scripts}),
}


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.1f} ms"


def cells(row: Row) -> dict[str, str]:
    shown = {"Work": row.work, "joinscope": duration(row.ours.seconds)}
    shown |= {peer: duration(row.rivals[peer].seconds) for peer in PEERS if peer in row.rivals}
    others = {name: rival for name, rival in row.rivals.items() if name not in PEERS}
    shown["Against"] = "; ".join(f"{name}, {duration(rival.seconds)}" for name, rival in others.items())
    memory = f"{row.ours.megabytes:.0f} MB" if row.ours.megabytes else ""
    # Each target, and whether it is met.
    targets = {}
    if row.rivals:
        fastest = min(row.rivals.values(), key=lambda rival: rival.seconds)
        ratio = fastest.seconds / row.ours.seconds
        shown["Speed"] = f"**{ratio:.2f}x**" if ratio < 2 else f"**{ratio:.1f}x**"
        memory += f" ({fastest.megabytes:,.0f})"
        if row.ratio:
            targets[f"{row.ratio:.2g}x"] = ratio >= row.ratio
    if row.seconds:
        targets[f"{row.seconds:.0f} s" if row.seconds >= 1 else f"{row.seconds * 1000:.0f} ms"] = (
            row.ours.seconds <= row.seconds
        )
    if row.megabytes:
        targets[f"{row.megabytes} MB"] = row.ours.megabytes <= row.megabytes
    verdicts = ", ".join(f"{target} {'met' if is_met else '**missed**'}" for target, is_met in targets.items())
    return shown | {"Memory": memory, "Target": verdicts}


def table(rows: list[Row]) -> str:
    shown = [cells(row) for row in rows]
    columns = ["Work", "joinscope", *PEERS, "Against", "Speed", "Memory", "Target"]
    columns = [column for column in columns if any(row.get(column) for row in shown)]
    lines = [columns, ["---"] * len(columns), *([row.get(column, "") for column in columns] for row in shown)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def machine() -> str:
    peers = ", ".join(f"{peer} {version(peer.lower())}" for peer in PEERS)
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    processor = model[1] if model else platform.machine()
    return f"{os.cpu_count()} cores ({processor}), {platform.system()}; {peers}, Python {platform.python_version()}."


def paste(name: str, text: str) -> None:
    """Replaces the part of the page that is marked with `name`."""
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    before, rest = PAGE.read_text().split(start)
    PAGE.write_text(f"{before}{start}\n{text}\n{end}{rest.split(end)[1]}")


def main() -> None:
    known = [name for _, _, cases in SECTIONS.values() for name in cases]
    parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"some of {', '.join(dict.fromkeys(known))}; by default, all")
    parser.add_argument("--table", action="append", choices=SECTIONS, help="only this table")
    parser.add_argument("--binary", type=Path, help="time this binary, rather than build one")
    parser.add_argument("--write", action="store_true", help="also put the tables into docs/performance.md")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(known):
        parser.error(f"there is no case {', '.join(unknown)}")
    if arguments.write and arguments.cases:
        parser.error("--write replaces whole tables, so it takes no cases")
    if not arguments.binary:
        subprocess.run(["cargo", "build", "--release", "--locked", "--target-dir=target"], cwd=ROOT, check=True)
    binary = (arguments.binary or ROOT / "target/release/joinscope").resolve()
    cache = Path(os.environ["JOINSCOPE_BENCH_CACHE"]).resolve()

    print(machine())
    for name, (heading, divisor, cases) in SECTIONS.items():
        chosen = [
            case for case in cases if case in (arguments.cases or cases) and name in (arguments.table or SECTIONS)
        ]
        rows = []
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            bench = Bench(Inputs(binary, cache, divisor), Path(scratch))
            for case in chosen:
                print(f"timing {case} ({name})", file=sys.stderr)
                rows += cases[case](bench)
        if divisor > 1:
            # The targets for speed beside a rival are set for the large inputs.
            rows = [replace(row, ratio=None) for row in rows]
        if rows:
            print(f"\n### {heading}\n\n{table(rows)}", flush=True)
        if rows and arguments.write:
            paste("machine", machine())
            paste(name, table(rows))


if __name__ == "__main__":
    main()
