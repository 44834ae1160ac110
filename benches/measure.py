"""Timing a command, with its peak memory."""

import shutil
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

MOST_RUNS = 7
ENOUGH_SECONDS = 2.0


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float


def best_time(work: Callable[[], object], output: Path) -> float:
    """The best of two runs, or of more if they are quick. Each writes `output` anew."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < MOST_RUNS and sum(times) < ENOUGH_SECONDS):
        output.unlink(missing_ok=True)
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def watched(command: Command, report: Path) -> list[str]:
    """`command` under GNU time. A child of this process would be charged with this process's memory."""
    return [shutil.which("gtime") or "time", "--quiet", "--format=%M", f"--output={report}", *map(str, command)]


def peak_megabytes(report: Path) -> float:
    return int(report.read_text()) * 1024 / 1e6


def time_command(command: Command, output: Path, stdin: Path | None = None, status: int = 0) -> Timing:
    """Times the whole process, which prints into a new file, and must exit with `status`."""
    report = output.with_suffix(".memory")

    def once() -> None:
        with output.open("wb") as out, open(stdin or "/dev/null", "rb") as source:
            ran = subprocess.run(watched(command, report), stdin=source, stdout=out, stderr=subprocess.PIPE)
        if ran.returncode != status:
            raise SystemExit(f"{command} exited with {ran.returncode}:\n{ran.stderr.decode()}")

    return Timing(best_time(once, output), peak_megabytes(report))
