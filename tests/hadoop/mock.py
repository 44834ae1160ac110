#!/usr/bin/env python3
"""A stand-in for `hadoop`, for tests that need something to happen between two of its commands.

Any URL's path is a path on this machine. $BEFORE_CAT and $BEFORE_JOB are shell commands to run at those
points, and $FILE_SYSTEM is the default file system.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path


def local(url: str) -> Path:
    return Path(re.sub(r"^\w+:(//[^/]*)?", "", url))


def hook(name: str) -> None:
    subprocess.run(os.environ.get(name, ":"), shell=True, check=True, cwd=os.environ["TMPDIR"])


def list_files(url: str) -> None:
    root = local(url)
    if not root.exists():
        sys.exit(f"ls: `{url}': No such file or directory")
    for path in sorted(root.iterdir()) if root.is_dir() else [root]:
        name = f"{url}/{path.name}" if root.is_dir() else url
        print(f"-rw-r--r--   1 lin users {path.stat().st_size} 2019-03-01 08:15 {name}")


def move(source: Path, target: Path) -> None:
    target = target / source.name if target.is_dir() else target
    if target.exists():
        sys.exit(f"mv: `{target}': File exists")
    source.rename(target)


def file_system(command: str, *arguments: str) -> None:
    urls = [word for word in arguments if not word.startswith("-")]
    paths = [local(url) for url in urls]
    if command == "-df":
        print(f"Filesystem Size Used Available Use%\n{os.environ.get('FILE_SYSTEM', 'file:///')} 9 0 9 0%")
    elif command == "-ls":
        list_files(urls[0])
    elif command == "-cat":
        hook("BEFORE_CAT")
        sys.stdout.buffer.writelines(path.read_bytes() for path in paths)
    elif command == "-text":
        sys.stdout.buffer.writelines(path.read_bytes() for path in paths[0].parent.glob(paths[0].name))
    elif command == "-mv":
        move(*paths)
    elif command == "-rm":
        shutil.rmtree(paths[0], ignore_errors=True)
    else:
        sys.exit(f"{command}: Unknown command")


def job(arguments: list[str]) -> None:
    hook("BEFORE_JOB")
    pairs = list(zip(arguments[::2], arguments[1::2], strict=True))
    options, counters = dict(pairs), dict[str, int]()
    for url in options["-files"].split(","):
        Path(local(url).name).symlink_to(local(url))

    def stage(flag: str, text: bytes, **variables: str) -> bytes:
        ran = subprocess.run(options[flag].split(), input=text, capture_output=True, check=True, env=variables)
        for name, amount in re.findall(r"reporter:counter:joinscope,(.*),(\d+)", ran.stderr.decode()):
            counters[name] = counters.get(name, 0) + int(amount)
        return ran.stdout

    inputs = [local(url) for flag, url in pairs if flag == "-input"]
    files = [file for path in inputs for file in (path.iterdir() if path.is_dir() else [path])]
    mapped = b"".join(stage("-mapper", file.read_bytes(), mapreduce_map_input_file=str(file)) for file in files)
    output = local(options["-output"])
    output.mkdir(parents=True)
    (output / "part-00000").write_bytes(stage("-reducer", b"".join(sorted(mapped.splitlines(keepends=True)))))
    print("\tjoinscope", *(f"\t\t{name}={amount}" for name, amount in counters.items()), sep="\n", file=sys.stderr)


if sys.argv[1] == "fs":
    file_system(*sys.argv[2:])
else:
    job(sys.argv[3:])
