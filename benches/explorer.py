"""Drives the explorer in a pseudo-terminal, and times what a user waits for."""

import fcntl
import os
import pty
import random
import re
import select
import struct
import termios
import time
from dataclasses import dataclass
from pathlib import Path

import pyte
from measure import Command, peak_megabytes, watched

COLUMNS, ROWS = 120, 40
FRAME_END = b"\x1b[?2026l"
PATIENCE_SECONDS = 15
# A screen that draws nothing for this long has settled.
CALM_SECONDS = 0.3
VISITS = 3
DOWN, PAGE_DOWN, ENTER, BACK = "j", "\x1b[6~", "\r", "\x7f"


@dataclass(frozen=True)
class Waits:
    first_rows: float
    loaded: float
    key: float
    student: float
    jump: float
    # For each kind of work on the whole table of clicks.
    table: dict[str, float]
    megabytes: float
    result_screen: str


class Terminal:
    def __init__(self, command: Command, report: Path) -> None:
        self.screen = pyte.Screen(COLUMNS, ROWS)
        self.parser = pyte.ByteStream(self.screen)
        self.unread = b""
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
            program = watched(command, report)
            os.execvpe(
                program[0], program, os.environ | {"TERM": "xterm-256color", "XDG_STATE_HOME": str(report.parent)}
            )
        self.started = time.perf_counter()

    def frame(self, patience: float = PATIENCE_SECONDS) -> float | None:
        """When the next frame was complete. It is parsed only afterwards."""
        while FRAME_END not in self.unread:
            if not select.select([self.fd], [], [], patience)[0]:
                return None
            self.unread += os.read(self.fd, 1 << 16)
        arrived = time.perf_counter()
        drawn, self.unread = self.unread.split(FRAME_END, 1)
        self.parser.feed(drawn)
        return arrived

    def text(self, rows: int = ROWS) -> str:
        cells = self.screen.buffer
        return "\n".join("".join(cells[row][column].data for column in range(COLUMNS)) for row in range(rows))

    def wait_for(self, pattern: str, rows: int = ROWS) -> float:
        """When the first frame came whose top `rows` match `pattern`."""
        while arrived := self.frame():
            if re.search(pattern, self.text(rows)):
                return arrived
        raise SystemExit(f"the explorer never showed {pattern}:\n{self.text()}")

    def settle(self) -> float:
        """When the last frame came."""
        last = time.perf_counter()
        while arrived := self.frame(CALM_SECONDS):
            last = arrived
        return last

    def press(self, key: str, pattern: str = "") -> float:
        """The time from a key to the first frame that matches `pattern`."""
        while self.frame(0):
            pass
        sent = time.perf_counter()
        os.write(self.fd, key.encode())
        return self.wait_for(pattern, ROWS if pattern else 0) - sent

    def quit(self) -> None:
        self.settle()
        os.write(self.fd, b"q")
        try:
            while os.read(self.fd, 1 << 16):
                pass
        except OSError:
            # Linux's way to say that the other end has closed.
            pass
        os.waitpid(self.pid, 0)
        os.close(self.fd)


def load(terminal: Terminal, first_id: str) -> tuple[float, float]:
    """The times to the first rows, and to the end of loading."""
    first_rows = terminal.wait_for(first_id[:8])
    loaded = terminal.wait_for("^(?!.*(loading|partial))", rows=1) if "loading" in terminal.text(1) else first_rows
    return first_rows - terminal.started, loaded - terminal.started


def browse(terminal: Terminal) -> list[float]:
    waits = []
    for tab in "12345":
        terminal.press(tab)
        terminal.settle()
        waits += [terminal.press(key) for key in [DOWN, PAGE_DOWN] * 15 + [".", ".", ",", ">"] * 5 * (tab in "234")]
    return waits


def open_students(terminal: Terminal) -> list[float]:
    """The busiest few, which are the slowest."""
    waits = []
    for _ in range(5):
        waits.append(terminal.press(ENTER, r"Student \w+"))
        terminal.press(BACK, "Totals")
        terminal.press(DOWN)
    return waits


def jump(terminal: Terminal) -> list[float]:
    steps = re.search(r"step +[\d,]+ of ([\d,]+)", terminal.text())
    assert steps, terminal.text()
    waits = []
    for step in random.Random(1).sample(range(int(steps[1].replace(",", ""))), 20):
        terminal.press(f":step {step}", f"Go to: step {step}")
        waits.append(terminal.press(ENTER, f"step +{step:,} of"))
    return waits


def work_on_all_lines(terminal: Terminal) -> dict[str, float]:
    def last_frame_after(key: str) -> float:
        sent = time.perf_counter()
        os.write(terminal.fd, key.encode())
        return terminal.settle() - sent

    waits = {}
    terminal.press("1")
    for work, typed, key in [
        ("a search of", "/nowhere", ENTER),
        ("a filter on", "&os=ios", ENTER),
        ("a filter by text on", "&android", ENTER),
        ("a sort of", "l", "]"),
        ("a count of values on", "l", "F"),
    ]:
        last_frame_after(typed)
        waits[work] = last_frame_after(key)
        last_frame_after(BACK)
    return waits


def visit(command: Command, clicks: Path, report: Path) -> Waits:
    with clicks.open() as file:
        first_id = file.readline().split()[0]
    loads = []
    for _ in range(VISITS - 2):
        terminal = Terminal(command, report)
        loads.append(load(terminal, first_id))
        terminal.quit()
    terminal = Terminal(command, report)
    loads.append(load(terminal, first_id))
    table = work_on_all_lines(terminal)
    terminal.quit()
    terminal = Terminal(command, report)
    loads.append(load(terminal, first_id))
    terminal.press("5", "Totals")
    terminal.settle()
    result_screen = terminal.text()
    terminal.press("\t")
    students, jumps, keys = open_students(terminal), jump(terminal), sorted(browse(terminal))
    terminal.quit()
    first_rows, loaded = map(min, zip(*loads, strict=True))
    key = keys[len(keys) * 99 // 100]
    return Waits(first_rows, loaded, key, max(students), max(jumps), table, peak_megabytes(report), result_screen)
