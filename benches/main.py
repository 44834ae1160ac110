"""Times joinscope beside its peers, checks that the results agree, and prints Markdown tables."""

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from cases import FORMATS, MAIN_JOBS, SHAPES, Bench, Case, Row
from inputs import ID_LENGTHS, Inputs
from peers import PEERS

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/performance.md"


@dataclass(frozen=True)
class Section:
    heading: str
    cases: dict[str, Case]
    # What the sizes of its inputs are divided by.
    divisor: int = 1
    id_lengths: tuple[int, ...] = ID_LENGTHS


SAMPLES: dict[str, Case] = {"commands": Bench.samples, "check": Bench.check, "scripts": Bench.scripts}
SECTIONS = {
    "large": Section("Large inputs", MAIN_JOBS),
    "small": Section("A hundredth of the size", MAIN_JOBS, divisor=100),
    "shapes": Section("Other shapes", SHAPES),
    "formats": Section("One file, in each format", FORMATS),
    "samples": Section("The samples", SAMPLES, id_lengths=(8,)),
}


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.1f} ms"


def cells(row: Row) -> dict[str, str]:
    shown = {"Work": row.work, "joinscope": duration(row.ours.seconds)}
    shown |= {peer: duration(row.rivals[peer].seconds) for peer in PEERS if peer in row.rivals}
    others = {name: rival for name, rival in row.rivals.items() if name not in PEERS}
    shown["Against"] = "; ".join(f"{name}, {duration(rival.seconds)}" for name, rival in others.items())
    memory = f"{row.ours.megabytes:.0f} MB" if row.ours.megabytes else ""
    if fastest := row.fastest_rival():
        shown["Speed"] = f"**{row.speed():.2f}x**" if row.speed() < 2 else f"**{row.speed():.1f}x**"
        memory += f" ({fastest.megabytes:,.0f})"
    return shown | {"Memory": memory, "Id": str(row.id_length or "")}


def shortfalls(row: Row) -> list[str]:
    limits = {
        f"{row.ratio}x": row.ratio and row.speed() < row.ratio,
        f"{row.seconds} s": row.seconds and row.ours.seconds > row.seconds,
        f"{row.megabytes or 0:.0f} MB": row.megabytes and row.ours.megabytes > row.megabytes,
    }
    return [limit for limit, is_broken in limits.items() if is_broken]


def worst(rows: list[Row]) -> list[Row]:
    """For each work, the row of the id length at which it is slowest, with the most memory that any took."""
    alike = [[row for row in rows if row.work == work] for work in dict.fromkeys(row.work for row in rows)]
    slowest = [(min(own, key=Row.speed), max(row.ours.megabytes for row in own)) for own in alike]
    return [replace(row, ours=replace(row.ours, megabytes=megabytes)) for row, megabytes in slowest]


def table(rows: list[Row]) -> str:
    shown = [cells(row) for row in rows]
    columns = ["Work", "Id", "joinscope", *PEERS, "Against", "Speed", "Memory"]
    columns = [column for column in columns if any(row.get(column) for row in shown)]
    lines = [columns, ["---"] * len(columns), *([row.get(column, "") for column in columns] for row in shown)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def time_section(section: Section, chosen: list[str], binary: Path, cache: Path) -> list[Row]:
    """Tells each row as it is timed, and how it falls short."""
    rows = []
    for id_length in section.id_lengths:
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            bench = Bench(Inputs(binary, cache, section.divisor, id_length), Path(scratch))
            for row in (row for case in chosen for row in section.cases[case](bench)):
                rows.append(replace(row, id_length=id_length if len(section.id_lengths) > 1 else None))
                # The limits are set for the large inputs.
                missed = [f"SHORT OF {limit}" for limit in shortfalls(row) if section.divisor == 1]
                print(*filter(None, cells(rows[-1]).values()), *missed, sep=" | ", file=sys.stderr)
    return worst(rows)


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
    known = [name for section in SECTIONS.values() for name in section.cases]
    parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"some of {', '.join(dict.fromkeys(known))}; by default, all")
    parser.add_argument("--table", action="append", choices=SECTIONS, help="only this table")
    parser.add_argument("--id", action="append", type=int, choices=ID_LENGTHS, help="only ids of this length")
    parser.add_argument("--binary", type=Path, help="time this binary, rather than build one")
    parser.add_argument("--write", action="store_true", help="also put the tables into docs/performance.md")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(known):
        parser.error(f"there is no case {', '.join(unknown)}")
    if arguments.write and (arguments.cases or arguments.id):
        parser.error("--write replaces whole tables, so it takes no cases and no --id")
    if not arguments.binary:
        subprocess.run(["cargo", "build", "--release", "--locked", "--target-dir=target"], cwd=ROOT, check=True)
    binary = (arguments.binary or ROOT / "target/release/joinscope").resolve()
    cache = Path(os.environ["JOINSCOPE_BENCH_CACHE"]).resolve()

    print(machine())
    for name in arguments.table or SECTIONS:
        section = replace(SECTIONS[name], id_lengths=tuple(arguments.id or SECTIONS[name].id_lengths))
        rows = time_section(
            section, [case for case in section.cases if case in (arguments.cases or known)], binary, cache
        )
        if rows:
            print(f"\n### {section.heading}\n\n{table(rows)}", flush=True)
        if rows and arguments.write:
            paste("machine", machine())
            paste(name, table(rows))


if __name__ == "__main__":
    main()
