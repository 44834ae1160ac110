"""A stdin that tells which line the script has come to, however it reads them. For Python 2.7 and 3."""

import codecs

MYPY = False
if MYPY:
    from typing import Any, Callable, Iterator  # noqa: F401

# A script that has dropped a few lines from its list is still followed.
LINES_AHEAD = 8


class Cursor(object):
    def __init__(self, move_to):
        # type: (Callable[[int], None]) -> None
        """`move_to` takes the index of the line that the script asks for. One past the last is the end of input."""
        self.move_to = move_to
        self.lines_read = 0
        self.has_read_all = False


class Stdin(object):
    def __init__(self, stream, cursor):
        # type: (Any, Cursor) -> None
        self._stream, self._cursor = stream, cursor

    @property  # type: ignore[misc]
    def __class__(self):
        # type: () -> Any
        """What `isinstance` goes by."""
        return type(self._stream)

    def __getattr__(self, name):
        # type: (str) -> Any
        value = getattr(self._stream, name)
        return Stdin(value, self._cursor) if name == "buffer" else value

    def detach(self):
        # type: () -> Stdin
        return Stdin(self._stream.detach(), self._cursor)

    def __enter__(self):
        # type: () -> Stdin
        return self

    def __exit__(self, *_):
        # type: (Any) -> None
        self._stream.close()

    def __iter__(self):
        # type: () -> Stdin
        return self

    def __next__(self):
        # type: () -> Any
        line = self.readline()
        if not line:
            raise StopIteration
        return line

    next = __next__
    xreadlines = __iter__

    def readline(self, size=-1):
        # type: (int) -> Any
        return self._take(self._stream.readline, size)

    # A text wrapper around the buffer then gets one line at a time.
    read1 = readline

    def read(self, size=-1):
        # type: (int | None) -> Any
        if size is not None and size >= 0:
            return self._take(self._stream.read, size)
        first = self._cursor.lines_read
        text = self._stream.read()
        self._count(text)
        self._cursor.has_read_all = True
        return Text.of(text, first, self._cursor) if type(text) is str else text

    def readlines(self, hint=-1):
        # type: (int | None) -> Lines
        first, lines = self._cursor.lines_read, self._stream.readlines(hint)
        self._cursor.lines_read += len(lines)
        self._cursor.has_read_all = (hint or 0) <= 0 or not lines
        return Lines.of(lines, first, self._cursor)

    def _take(self, read, size):
        # type: (Any, int) -> Any
        self._cursor.move_to(self._cursor.lines_read)
        return self._count(read(size))

    def _count(self, text):
        # type: (Any) -> Any
        self._cursor.lines_read += text.count(b"\n" if isinstance(text, bytes) else "\n")
        return text


def read_lines_through_codecs():
    # type: () -> None
    """A reader from `codecs.getreader` would take 72 bytes at a time, and so run ahead of the script."""
    real_read = codecs.StreamReader.read

    def read(self, size=-1, chars=-1, firstline=False):
        # type: (Any, int, int, bool) -> Any
        if firstline and type(self.stream) is Stdin and not (self.bytebuffer or self.charbuffer or self.linebuffer):
            self.bytebuffer = self.stream.readline()
            text, used = self.decode(self.bytebuffer, self.errors)
            self.bytebuffer = self.bytebuffer[used:]
            return text
        return real_read(self, size, chars, firstline)

    codecs.StreamReader.read = read  # type: ignore[method-assign]


class Lines(list):  # type: ignore[type-arg]
    """Lines that were read all at once. The script comes to each as it takes it from the list."""

    _read = ()  # type: Any
    _next = 0

    @classmethod
    def of(cls, lines, first, cursor):
        # type: (list[Any], int, Cursor) -> Lines
        made = cls(lines)
        made._read, made._first, made._cursor = lines, first, cursor  # type: ignore[attr-defined]
        return made

    def __iter__(self):
        # type: () -> Iterator[Any]
        for line in list.__iter__(self):
            self._come_to(line)
            yield line
        if self._next:
            self._move_to(len(self._read))

    def __getitem__(self, index):
        # type: (Any) -> Any
        taken = list.__getitem__(self, index)
        if not isinstance(index, slice):
            self._come_to(taken, 1)
            return taken
        part = Lines(taken)
        part.__dict__.update(self.__dict__)
        return part

    def __getslice__(self, start, end):
        # type: (int, int) -> Any
        return self[slice(start, end)]

    def sort(self, *arguments, **options):
        # type: (Any, Any) -> None
        self._read = ()
        list.sort(self, *arguments, **options)

    def __reduce_ex__(self, _):
        # type: (Any) -> Any
        return list, (list.__getitem__(self, slice(None)),)

    def _come_to(self, line, ahead=LINES_AHEAD):
        # type: (Any, int) -> None
        for index in range(self._next, min(self._next + ahead, len(self._read))):
            if self._read[index] is line:
                self._next = index + 1
                return self._move_to(index)

    def _move_to(self, index):
        # type: (Any, int) -> None
        self._cursor.move_to(min(self._first + index, self._cursor.lines_read))


class Text(str):
    """All of the input as one string, which gives `Lines` when it is cut into lines."""

    @classmethod
    def of(cls, text, first, cursor):
        # type: (str, int, Cursor) -> Text
        made = cls(text)
        made._first, made._cursor = first, cursor  # type: ignore[attr-defined]
        return made

    def splitlines(self, *arguments, **options):
        # type: (Any, Any, Any) -> Any
        return Lines.of(str.splitlines(self, *arguments, **options), self._first, self._cursor)

    def split(self, *arguments, **options):
        # type: (Any, Any, Any) -> Any
        pieces = str.split(self, *arguments, **options)
        return Lines.of(pieces, self._first, self._cursor) if arguments == ("\n",) else pieces

    def rstrip(self, *arguments):
        # type: (Any, Any) -> Text
        return Text.of(str.rstrip(self, *arguments), self._first, self._cursor)

    def strip(self, *arguments):
        # type: (Any, Any) -> Text
        dropped = self.count("\n") - str.lstrip(self, *arguments).count("\n")
        return Text.of(str.strip(self, *arguments), self._first + dropped, self._cursor)

    def __reduce_ex__(self, _):
        # type: (Any) -> Any
        return str, (str(self),)
