"""Runs one script again and again, each time in a fork, so that Python starts only once. For Python 2.7 and 3.

usage: python -c THIS MODULES SCRIPT [ARGUMENT...]

Stdin is a Unix socket. A request on it is the fork's stdin, stdout and stderr, each passed with one byte; eight
digits; and that many bytes of NAME=VALUE variables with a NUL after each. A reply is eight digits: zero once this
program is ready, and then each fork's wait status.

JOINSCOPE_MODULES may name modules for a fork to import first. Each one's source is the variable of its
name in capitals.
"""

import gc
import os
import sys

DIGITS = 8
IS_PYTHON_2 = not hasattr(os, "environb")


def read_exactly(count):
    # type: (int) -> bytes
    data = b""
    while len(data) < count:
        more = os.read(0, count - len(data))
        if not more:
            os._exit(0)
        data += more
    return data


def receive_descriptor():
    # type: () -> int
    if IS_PYTHON_2:
        return int(__import__("_multiprocessing").recvfd(0))
    sockets = __import__("_socket")
    channel = sockets.socket(sockets.AF_UNIX, sockets.SOCK_STREAM, 0, 0)
    passed = channel.recvmsg(1, sockets.CMSG_SPACE(4))[1]
    channel.detach()
    return int.from_bytes(passed[0][2][:4], sys.byteorder)


def reply(number):
    # type: (int) -> None
    os.write(0, str(number).zfill(DIGITS).encode())


def preload(modules, folder):
    # type: (list[str], str) -> None
    """Imports what the script is about to. Gives up if the script would get a file of its own in place of one."""
    del sys.path[: int(sys.path[0] == "")]
    loaded = set(sys.modules)
    for name in modules + ["_multiprocessing" if IS_PYTHON_2 else "_socket"]:
        __import__(name)
    if (set(sys.modules) - loaded) & {name.split(".")[0] for name in os.listdir(folder)}:
        os._exit(0)
    sys.path.insert(0, folder)
    # A fork then has no need to copy these objects' pages when it collects garbage.
    getattr(gc, "freeze", gc.collect)()


def serve():
    # type: () -> None
    """Returns only in a fork."""
    reply(0)
    while True:
        ends = [receive_descriptor() for _ in range(3)]
        variables = read_exactly(int(read_exactly(DIGITS))).split(b"\0")[:-1]
        fork = os.fork()
        for number, end in enumerate(ends):
            if not fork:
                os.dup2(end, number)
            os.close(end)
        if not fork:
            environment = getattr(os, "environ" if IS_PYTHON_2 else "environb")
            environment.update(variable.split(b"=", 1) for variable in variables)
            return
        reply(os.waitpid(fork, 0)[1])


def import_given_modules():
    # type: () -> None
    for name in os.environ.pop("JOINSCOPE_MODULES", "").split():
        module = sys.modules[name] = type(sys)(name)
        exec(compile(os.environ.pop(name.upper()), "<joinscope>", "exec"), module.__dict__)


def run(script):
    # type: (str) -> None
    """Does what `python script` does, down to its traceback."""
    main = type(sys)("__main__")
    main.__file__ = os.path.abspath(script) if sys.version_info >= (3, 9) else script
    builtins = sys.modules["__builtin__" if IS_PYTHON_2 else "builtins"]
    main.__dict__.update(__builtins__=builtins)
    if "__annotations__" in globals():
        main.__annotations__ = {}
    if (3,) <= sys.version_info < (3, 15):
        main.__dict__.update(__cached__=None)
    # Python 2 empties a module that nothing refers to.
    sys.modules["fork_server"], sys.modules["__main__"] = sys.modules["__main__"], main
    try:
        if IS_PYTHON_2:
            builtins.execfile(script, main.__dict__)
        else:
            with open(script, "rb") as source:
                code = compile(source.read(), main.__file__, "exec")
            exec(code, main.__dict__)
    except SystemExit:
        raise
    except BaseException as error:
        frames = getattr(sys.exc_info()[2], "tb_next", None)
        sys.last_value, sys.last_traceback = error, frames
        sys.excepthook(type(error), error if IS_PYTHON_2 else error.with_traceback(frames), frames)
        sys.exit(1)


modules, sys.argv = sys.argv[1].split(), sys.argv[2:]
preload(modules, os.path.dirname(os.path.realpath(sys.argv[0])))
serve()
import_given_modules()
run(sys.argv[0])
