"""Notes what a script does with each line of its stdin. For Python 2.7 and 3. Importing it starts it.

A step lasts from when the script gets a line until it asks for the next. Each ends with a note on stdout and one on
stderr, so that what was printed before them is that step's. A note is MARK, some fields with SEPARATOR between, and a
line feed. Its first fields are the step that has ended and the step that follows. On stderr there follow the line of
source that the script is at, those that it ran, and each variable's name and value; an empty value is unchanged.
"""

import atexit
import io
import os
import sys

from joinscope_stdin import Cursor, Stdin, read_lines_through_codecs
from joinscope_values import IS_PYTHON_2, SCALARS, describe

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

MARK = "\x00\x1ejoinscope\x1e"
SEPARATOR = "\x1f"
MOST_VARIABLES = 64
# The rest of a step that has run this many lines goes at full speed, unwatched.
MOST_LINES_RUN = 5000
FILES = (io.TextIOWrapper, io.BufferedWriter, type(sys.__stdout__))
# Before the first line is asked for.
STARTING = -1

# `signal` itself is slow to import.
signals = __import__("signal" if IS_PYTHON_2 else "_signal")


class Recorder(object):
    def __init__(self, script, seconds):
        # type: (str, float) -> None
        """A step that lasts `seconds` is held there, to be stopped."""
        self.file_names = (script, os.path.abspath(script))
        self.seconds = seconds
        self.process = os.getpid()
        # Copies, since the script may close its own.
        self.stdout, self.stderr = os.dup(1), os.dup(2)
        self.step = STARTING
        self.lines_run = []  # type: list[int]
        # The script's calls that were under way when it last asked for a line, the outermost first.
        self.frames = []  # type: list[Any]
        self.noted = {}  # type: dict[str, tuple[Any, str | None]]
        self.cursor = Cursor(self.move_to)

    def start(self):
        # type: () -> None
        sys.stdin = Stdin(sys.stdin, self.cursor)
        if IS_PYTHON_2:
            keep_stdin_on_reload()
        read_lines_through_codecs()
        atexit.register(self.finish)
        self.on_alarm = self.hold
        signals.signal(signals.SIGALRM, self.on_alarm)
        self.watch()

    def watch(self):
        # type: () -> None
        if signals.getsignal(signals.SIGALRM) is self.on_alarm:
            signals.setitimer(signals.ITIMER_REAL, self.seconds)
        for frame in self.frames:
            frame.f_trace = self.on_line
        sys.settrace(self.on_call)

    def on_call(self, frame, _event, _argument):
        # type: (Any, str, Any) -> Any
        return self.on_line if frame.f_code.co_filename in self.file_names else None

    def on_line(self, frame, event, _argument):
        # type: (Any, str, Any) -> Any
        if event == "line":
            self.lines_run.append(frame.f_lineno)
            if len(self.lines_run) == MOST_LINES_RUN:
                sys.settrace(None)
                self.note_so_far(frame)
        return self.on_line

    def move_to(self, step):
        # type: (int) -> None
        if step <= self.step or os.getpid() != self.process:
            return
        sys.settrace(None)
        self.frames = self.frames_from(sys._getframe())
        if self.step != STARTING:
            self.note_step(self.step, step, self.frames, 0)
        self.step, self.lines_run = step, []
        self.watch()

    def hold(self, _signal, frame):
        # type: (int, Any) -> None
        sys.settrace(None)
        self.note_so_far(frame)
        signals.pause()

    def note_so_far(self, frame):
        # type: (Any) -> None
        """For a step that may never end."""
        frames, step = self.frames_from(frame), self.step_under_way()
        self.note_step(step, step, frames, frames[-1].f_lineno if frames else 0, is_over=False)

    def finish(self):
        # type: () -> None
        sys.settrace(None)
        signals.setitimer(signals.ITIMER_REAL, 0)
        error, traceback = getattr(sys, "last_value", None), getattr(sys, "last_traceback", None)
        line = getattr(error, "lineno", 0) if isinstance(error, SyntaxError) and not traceback else 0
        frames = [] if error else self.frames
        while traceback:
            if traceback.tb_frame.f_code.co_filename in self.file_names:
                frames.append(traceback.tb_frame)
                line = traceback.tb_lineno
            traceback = traceback.tb_next
        step = self.cursor.lines_read if self.cursor.has_read_all and not error else self.step_under_way()
        if os.getpid() == self.process:
            self.note_step(step, step, frames, line or 0)
        del self.frames[:]

    def step_under_way(self):
        # type: () -> int
        """A script that has read everything at once, and taken no line of it yet, is at the end of input."""
        return self.cursor.lines_read if self.step == STARTING and self.cursor.has_read_all else max(self.step, 0)

    def note_step(self, step, following, frames, line, is_over=True):
        # type: (int, int, list[Any], int, bool) -> None
        variables, steps = variables_of(frames), [str(step), str(following)]
        flush([value for _, value in variables if type(value) in FILES])
        if is_over:
            write_note(self.stdout, steps)
        write_note(self.stderr, steps + self.state(variables, line))

    def frames_from(self, frame):
        # type: (Any) -> list[Any]
        frames = []
        while frame:
            if frame.f_code.co_filename in self.file_names:
                frames.append(frame)
            frame = frame.f_back
        return frames[::-1]

    def state(self, variables, line):
        # type: (list[tuple[str, Any]], int) -> list[str]
        fields = [str(line or (self.lines_run or [0])[-1]), ",".join(map(str, set(self.lines_run)))]
        before, self.noted = self.noted, {}
        neighbours = [value for _, value in variables]
        for name, value in variables:
            old_value, old_text = before.get(name, (self, None))
            text = old_text if value is old_value else describe(value, neighbours)
            # Only what cannot change in place is kept, so nothing else lives longer than it would.
            self.noted[name] = (value if type(value) in SCALARS else self, text)
            if text and len(fields) < 2 * MOST_VARIABLES:
                fields += [name, "" if text == old_text else text]
        return fields


def variables_of(frames):
    # type: (list[Any]) -> list[tuple[str, Any]]
    """The globals, and then each call's locals. A local that would hide another has its function's name in front."""
    variables = [item for item in list(vars(sys.modules["__main__"]).items()) if item[0][:2] != "__"]
    for frame in frames:
        if frame.f_code.co_name != "<module>":
            taken = {name for name, _ in variables}
            for name, value in list(frame.f_locals.items()):
                if name[0] != ".":
                    variables.append((frame.f_code.co_name + "." + name if name in taken else name, value))
    return variables


def flush(files):
    # type: (list[Any]) -> None
    """`files` are the script's own, which may be other ways to its stdout."""
    streams = [sys.__stdout__, sys.stdout, sys.__stderr__, sys.stderr]  # type: list[Any]
    for stream in streams + files:
        try:
            if stream not in files or stream.fileno() == 1:
                stream.flush()
        except Exception:
            # The script has closed or replaced it.
            pass


def write_note(descriptor, fields):
    # type: (int, list[str]) -> None
    note = MARK + SEPARATOR.join(fields) + "\n"
    rest = note if isinstance(note, bytes) else note.encode("utf-8", "backslashreplace")
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def keep_stdin_on_reload():
    # type: () -> None
    """Python 2 scripts often call `reload(sys)` to set an encoding, which brings back the original stdin."""
    builtins = __import__("__builtin__")
    real_reload, stdin = builtins.reload, sys.stdin

    def reload(module):
        # type: (Any) -> Any
        real_reload(module)
        if module is sys:
            sys.stdin = stdin
        return module

    builtins.reload = reload  # type: ignore[attr-defined]


Recorder(sys.argv[0], float(os.environ.pop("JOINSCOPE_STEP_SECONDS"))).start()
