"""What is timed, against what, and the least speed and most memory that are accepted."""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import converters
import explorer
import queries
import scripts
from inputs import Inputs, Orders
from measure import Command, Timing, time_command
from peers import PEERS, REJECTS, Query, time_peer
from queries import Job

STREAMING = Path(__file__).parent / "streaming"


@dataclass(frozen=True)
class Row:
    work: str
    ours: Timing
    rivals: dict[str, Timing] = field(default_factory=dict)
    # What is accepted: this many times the speed of the fastest rival, or within these seconds; and in this memory.
    ratio: float | None = None
    seconds: float | None = None
    megabytes: float | None = None
    id_length: int | None = None

    def fastest_rival(self) -> Timing | None:
        return min(self.rivals.values(), key=lambda rival: rival.seconds, default=None)

    def speed(self) -> float:
        """Against the fastest rival, or else runs in a second."""
        rival = self.fastest_rival()
        return (rival.seconds if rival else 1) / self.ours.seconds


def digest(path: Path) -> tuple[int, int]:
    """Stands for a result's lines in any order. The campus job's JSON object counts as a line for each entry."""
    with path.open("rb") as file:
        lines: Iterator[bytes] = file
        if file.peek(1).startswith(b"{"):
            lines = (f"{group}\t{total}\n".encode() for group, total in json.load(file).items())
        hashes = list(map(hash, lines))
    return len(hashes), sum(hashes)


def require_agreement(work: str, rival: str, ours: object, theirs: object) -> None:
    if ours != theirs or not ours or ours == (0, 0):
        raise SystemExit(f"{work}: the result is empty, or differs from that of {rival}")


class Bench:
    def __init__(self, inputs: Inputs, scratch: Path) -> None:
        self.inputs = inputs
        self.ours, self.theirs = scratch / "ours.out", scratch / "theirs.out"
        self.known: dict[str, tuple[Timing, tuple[int, int]]] = {}

    def joinscope(self, arguments: Command, stdin: Path | None = None, status: int = 0) -> Timing:
        return time_command([self.inputs.binary, *arguments], self.ours, stdin, status)

    def peer(self, peer: str, query: Query) -> tuple[Timing, tuple[int, int]]:
        name = f"{peer} {query}"
        if name not in self.known:
            self.known[name] = time_peer(peer, query, self.theirs), digest(self.theirs)
        return self.known[name]

    def against_peers(self, work: str, job: Job, ratio: float, megabytes: int | None) -> list[Row]:
        """With no `megabytes`, half of the fastest peer's are accepted."""
        ours, result = self.joinscope(job.arguments), digest(self.ours)
        rivals = {}
        for peer in PEERS:
            rivals[peer], theirs = self.peer(peer, job.query)
            require_agreement(work, peer, result, theirs)
        peers_megabytes = min(rivals.values(), key=lambda rival: rival.seconds).megabytes
        return [Row(work, ours, rivals, ratio=ratio, megabytes=megabytes or peers_megabytes / 2)]

    def against_script(self, stage: str, script: str, stdin: Path, ratio: float) -> list[Row]:
        ours = self.joinscope([stage], stdin)
        theirs = time_command([sys.executable, STREAMING / script], self.theirs, stdin)
        require_agreement(stage, script, digest(self.ours), digest(self.theirs))
        return [Row(f"`{stage}`, campus", ours, {"a Python script": theirs}, ratio=ratio, megabytes=30)]

    def against_csv(self, work: str, shape: Orders, convert: Callable[[Path, Path], None]) -> list[Row]:
        """For a format that not all of the peers read."""
        *command, orders = queries.lone_orders(self.inputs.orders(shape)[0]).arguments
        plain, result = self.joinscope([*command, orders]), digest(self.ours)
        ours = self.joinscope([*command, self.inputs.converted(shape, convert)])
        require_agreement(work, "CSV", digest(self.ours), result)
        return [Row(work, ours, {"the same as CSV": plain}, megabytes=100)]

    def dirty(self) -> list[Row]:
        clean = self.joinscope(queries.campus(self.inputs.campus()).arguments)
        dirty = self.joinscope(queries.campus(self.inputs.campus("dirty", dirty=0.01)).arguments, status=1)
        return [Row("`run`, campus with 1% damaged lines", dirty, {"clean lines": clean}, ratio=0.8, megabytes=100)]

    def flags(self) -> list[Row]:
        arguments = queries.campus(self.inputs.campus()).arguments
        built_in, result = self.joinscope(arguments), digest(self.ours)
        ours = self.joinscope([*arguments, "--on=1,3=1,4", "--how=semi", "--group-by=left.3"])
        require_agreement("flags", "the built-in job", digest(self.ours), result)
        return [Row("`run`, campus from flags", ours, {"the built-in job": built_in}, ratio=0.95, megabytes=100)]

    def problems(self) -> list[Row]:
        clicks, active = self.inputs.campus("dirty", dirty=0.01)
        # To joinscope an id is text, and one with an invisible character is no error.
        tables = replace(clicks, columns=clicks.columns | {"student_id": "text"}), active
        ours = self.joinscope(["problems", "--format=jsonl", clicks.path, active.path], status=1)
        sql = "SELECT DISTINCT ON (line) line, error_type, error_message, csv_line FROM reject_errors ORDER BY line"
        theirs = time_peer(REJECTS, Query(*tables, sql), self.theirs)
        with self.ours.open() as found, self.theirs.open() as rejected:
            errors = [problem["line"] for problem in map(json.loads, found) if problem["severity"] == "error"]
            require_agreement("problems", REJECTS, sorted(errors), [int(line.split("\t")[0]) for line in rejected])
        return [Row("`problems`, 1% damaged lines", ours, {REJECTS: theirs}, ratio=2, megabytes=200)]

    def explorer(self) -> list[Row]:
        clicks, active = tables = self.inputs.campus()
        rivals = {peer: self.peer(peer, queries.active_clicks(tables))[0] for peer in PEERS}
        seen = explorer.visit([self.inputs.binary, clicks.path, active.path], clicks.path, self.ours)
        shown = re.findall(r"(android|ios) +([\d,]+) +[\d,]+ ", seen.result_screen)
        self.ours.write_text("".join(f"{os}\t{total.replace(',', '')}\n" for os, total in shown))
        require_agreement(
            "explorer", PEERS[0], digest(self.ours), self.peer(PEERS[0], queries.active_clicks(tables))[1]
        )
        return [
            Row("explorer, fully loaded", Timing(seen.loaded, seen.megabytes), rivals, ratio=1, megabytes=200),
            Row("explorer, first rows", Timing(seen.first_rows, 0), seconds=0.05),
            Row("explorer, key to frame (99th percentile)", Timing(seen.key, 0), seconds=0.016),
            Row("explorer, opening a student (slowest)", Timing(seen.student, 0), seconds=0.1),
            *(Row(f"explorer, {work} all lines", Timing(wait, 0), seconds=0.5) for work, wait in seen.table.items()),
            Row("explorer, a jump on the timeline (slowest)", Timing(seen.jump, 0), seconds=0.1),
        ]

    def samples(self) -> list[Row]:
        log = Path(__file__).parent.parent / "samples/campus/file1.log"
        commands = [["run"], ["trace"], ["problems"], ["explain", "20170001"], ["sql", "select count(*) from joined"]]
        rows = [Row(f"`{command[0]}`, sample", self.joinscope(command), seconds=0.01) for command in commands]
        return [*rows, Row("`map`, sample", self.joinscope(["map"], log), seconds=0.01)]

    def scripts(self) -> list[Row]:
        """The Python sample scripts for the campus job."""
        binary, parts = self.inputs.binary, self.ours.with_name("parts")
        logs = sorted(self.inputs.generated("ten-thousand", 10_000, 1000).glob("*.log"))
        waits = [Timing(scripts.first_step(binary, inputs, self.ours), 0) for inputs in ([], logs)]
        folder = self.inputs.generated("two-million", 2_000_000, 20_000)
        ours = time_command(scripts.streaming(binary, folder, parts), self.ours)
        theirs = time_command(scripts.madoop(folder, parts), self.theirs)
        require_agreement("streaming", "madoop", digest(self.ours), digest(self.theirs))
        return [
            Row("explorer, first step of Python scripts", waits[0], seconds=0.3),
            Row("the same on 10,000 lines", waits[1], seconds=2),
            Row("`streaming`, 2 million lines", ours, {"madoop": theirs}, ratio=1.5, megabytes=500),
        ]

    def check(self) -> list[Row]:
        """The Python sample scripts. Of the class's 30 students, 14 are right, and the others have 8 wrong reducers."""
        scripts, folder = Path(__file__).parent.parent / "samples/scripts", self.ours.with_name("class")
        wrong = ["lucky", "students", "pairs", "last_key", "first_key", "stale", "unadded", "crashing"]
        for number, name in enumerate(wrong * 2 + ["campus"] * 14):
            (folder / str(number)).mkdir(parents=True)
            shutil.copy(scripts / "campus_mapper.py", folder / f"{number}/m.py")
            shutil.copy(scripts / f"{name}_reducer.py", folder / f"{number}/r.py")
        one: Command = ["check", "--mapper", scripts / "campus_mapper.py", "--reducer"]
        each: Command = ["check", "--each", folder / "*", "--mapper", "m.py", "--reducer", "r.py"]
        return [
            Row("`check`, right scripts", self.joinscope([*one, scripts / "campus_reducer.py"]), seconds=1),
            Row("`check`, three faults", self.joinscope([*one, scripts / "lucky_reducer.py"], status=1), seconds=1),
            Row("`check --each`, 30 students", self.joinscope(each, status=1), seconds=15),
        ]


Case = Callable[[Bench], list[Row]]


def versus(work: str, job: Callable[[Inputs], Job], ratio: float = 1.5, megabytes: int | None = 100) -> Case:
    return lambda bench: bench.against_peers(work, job(bench.inputs), ratio, megabytes)


MAIN_JOBS: dict[str, Case] = {
    "campus": versus("`run`, campus", lambda inputs: queries.campus(inputs.campus()), 3),
    "shop": versus("`run`, shop rows to a file", queries.shop, 2.5, 150),
    "csv": versus(
        "`run`, quoted CSV with a sum", lambda inputs: queries.sales(inputs.orders(queries.EXPORT)), 2.5, 150
    ),
    "gzip": versus("`run`, campus in gzip", lambda inputs: queries.campus(inputs.gzipped_campus()), 1.4, 150),
    "dirty": Bench.dirty,
    "flags": Bench.flags,
    "sql": versus("`sql`, a group-by over the join", queries.keywords, 2, 600),
    "problems": Bench.problems,
    "explorer": Bench.explorer,
    "map": lambda bench: bench.against_script("map", "mapper.py", bench.inputs.campus()[0].path, 15),
    "reduce": lambda bench: bench.against_script("reduce", "reducer.py", bench.inputs.sorted_map_output(), 10),
}

SHAPES: dict[str, Case] = {
    "long-keys": versus("keys of 91 bytes", lambda inputs: queries.sales(inputs.orders(queries.LONG_KEYS))),
    "many-keys": versus("4 million keys", lambda inputs: queries.sales(inputs.orders(queries.MANY_KEYS)), 1.2, None),
    "many-groups": versus(
        "a total for each of 4 million keys",
        lambda inputs: queries.sales(inputs.orders(queries.MANY_KEYS), "customer"),
        1.2,
        None,
    ),
    "hot-key": versus("one key on 90% of lines", lambda inputs: queries.sales(inputs.orders(queries.HOT_KEY))),
    "wide": versus("50 columns", lambda inputs: queries.sales(inputs.orders(queries.WIDE))),
    "all-quoted": versus("every field quoted", lambda inputs: queries.sales(inputs.orders(queries.ALL_QUOTED))),
    "spaces": versus("space-separated", lambda inputs: queries.campus(inputs.spaced_campus())),
    "large-right": versus(
        "the large side on the right",
        lambda inputs: queries.sales_with_orders_on_the_right(inputs.orders(queries.PLAIN)),
    ),
    "files": versus("1,000 files", lambda inputs: queries.campus(inputs.split_campus())),
    "large-side-groups": versus(
        "grouped by a column of the large side", lambda inputs: queries.sales(inputs.orders(queries.PLAIN), "note", "l")
    ),
    "distinct": versus("a filter and a distinct count", lambda inputs: queries.notes(inputs.orders(queries.PLAIN))),
    "anti": versus("an anti join", lambda inputs: queries.strangers(inputs.orders(queries.MANY_KEYS)), 1.2, None),
    "all-rows": versus("most lines joined into rows", lambda inputs: queries.all_rows(inputs.orders(queries.PLAIN))),
}

FORMATS: dict[str, Case] = {
    "one-file": versus("one CSV file, grouped", lambda inputs: queries.lone_orders(inputs.orders(queries.PLAIN)[0]), 2),
    "access-log": versus("an access log, by the hour", lambda inputs: queries.hourly_traffic(inputs.access_log()), 2),
    "jsonl": versus("JSON Lines", lambda inputs: queries.lone_orders(inputs.orders_as(queries.PLAIN, "jsonl"))),
    "messages": versus("a log of messages, by level", lambda inputs: queries.levels(inputs.message_log())),
    "pattern": versus(
        "the same by `--pattern`",
        lambda inputs: queries.levels(inputs.message_log(), r"--pattern=^(?<time>\S+ \S+) (?<level>\S+)"),
    ),
    "parquet": versus("Parquet", lambda inputs: queries.lone_orders(inputs.orders_as(queries.PLAIN, "parquet"))),
    "w3c": lambda bench: bench.against_csv("a W3C log", queries.PLAIN, converters.w3c),
    "deflate": lambda bench: bench.against_csv("`.deflate`", queries.PLAIN, converters.deflate),
    "xlsx": lambda bench: bench.against_csv("a workbook of 500,000 rows", queries.SHEET, converters.workbook),
}
