"""The user's own Python scripts: the wait for their first step in the explorer, and `streaming` beside madoop."""

import shutil
import sys
from pathlib import Path

from explorer import VISITS, Terminal
from measure import Command

SCRIPTS = Path(__file__).parent.parent / "samples/scripts"
MAPPER, REDUCER = SCRIPTS / "campus_mapper.py", SCRIPTS / "campus_reducer.py"


def first_step(binary: Path, inputs: list[Path], report: Path) -> float:
    """From the start of the process until a mapper's variables are on screen."""
    waits = []
    for _ in range(VISITS):
        terminal = Terminal([binary, *inputs, "--mapper", MAPPER, "--reducer", REDUCER, "--step=1"], report)
        waits.append(terminal.wait_for("Variables") - terminal.started)
        terminal.quit()
    return min(waits)


def printing_parts(command: Command, output: Path) -> Command:
    """Runs a command that writes the folder `output`, and prints its part files."""
    return ["sh", "-c", 'rm -rf "$0"; "$@" >&2 && cat "$0"/part-*', output, *command]


def streaming(binary: Path, folder: Path, output: Path) -> Command:
    options: Command = ["-input", folder, "-output", output, "-mapper", MAPPER, "-reducer", REDUCER]
    return printing_parts([binary, "streaming", *options], output)


def madoop(folder: Path, output: Path) -> Command:
    """It wants scripts that it can execute."""
    mapper, reducer = (Path(shutil.copy(script, output.parent)) for script in (MAPPER, REDUCER))
    for script in (mapper, reducer):
        script.chmod(0o755)
    options: Command = ["-input", folder, "-output", output, "-mapper", mapper, "-reducer", reducer]
    return printing_parts([Path(sys.executable).with_name("madoop"), *options, "-numReduceTasks", "1"], output)
