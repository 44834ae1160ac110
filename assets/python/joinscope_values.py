"""A variable's value as short text. For Python 2.7 and 3.

It calls none of the script's own code, such as a `__repr__`, so looking at a value cannot change what the script does.
"""

import sys
from collections import deque
from itertools import islice

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

IS_PYTHON_2 = sys.version_info[0] < 3
MOST_CHARACTERS = 240
MOST_ITEMS = 12
MOST_DEPTH = 4
# Of a longer list, this many items are shown from each end.
ITEMS_AT_AN_END = 3
TEXTS = (type(""), bytes)
NUMBERS = {type(None), bool, int, type(2**64), float, complex}
SCALARS = NUMBERS | set(TEXTS)
BRACKETS = ((dict, "{}"), (list, "[]"), (tuple, "()"), (set, "{}"), (frozenset, "{}"), (deque, "[]"))
# Their classes' reprs are short, and show the value.
TRUSTED_MODULES = ("datetime", "decimal", "fractions")


def describe(value, neighbours):
    # type: (Any, list[Any]) -> str | None
    """None for what holds no data to show, such as a function or an open file.

    `neighbours` are the other variables' values. Of a large dict, the entries with those keys are shown.
    """
    try:
        text = text_of(value, MOST_CHARACTERS, MOST_DEPTH, neighbours)
    except Exception:
        # An int may have more digits than Python agrees to print.
        text = "<%s>" % type(value).__name__
    if text and IS_PYTHON_2 and "\\x" in text:
        # Python 2 escapes every byte of a str that is not ASCII.
        text = __import__("re").sub(r"\\x([89a-f][0-9a-f])", lambda found: chr(int(found.group(1), 16)), text)
    return text


def text_of(value, room, depth, neighbours):
    # type: (Any, int, int, list[Any]) -> str | None
    kind = type(value)
    if kind in NUMBERS:
        return cut(repr(value), room)
    for base in TEXTS:
        if issubclass(kind, base):
            return cut(repr(base.__getitem__(value, slice(room))), room)
    for container, brackets in BRACKETS:
        if issubclass(kind, container):
            return container_text(value, container, brackets, room, depth, neighbours)
    if kind.__module__ in TRUSTED_MODULES:
        return cut(repr(value), room)
    if callable(value) or hasattr(kind, "__next__") or hasattr(kind, "next") or kind is type(sys):
        return None
    # In Python 2, the instances of all classes with no base have one type.
    own = value.__class__ if kind.__name__ == "instance" else kind
    if own.__module__ != "__main__":
        return "<%s>" % own.__name__
    fields = list(islice(getattr(value, "__dict__", {}).items(), MOST_ITEMS))
    return "%s(%s)" % (own.__name__, joined(((name + "=", field) for name, field in fields), room, depth))


def container_text(value, base, brackets, room, depth, neighbours):
    # type: (Any, Any, str, int, int, list[Any]) -> str
    count = base.__len__(value)
    items = base.__iter__(value)
    if not count:
        return "set()" if base in (set, frozenset) else brackets
    if base is dict:
        if count > MOST_ITEMS:
            keys = [key for key in neighbours if type(key) in SCALARS and dict.__contains__(value, key)]
            items = iter(sorted(set(keys), key=keys.index) or items)
        items = ((nested(key, room, depth) + ": ", dict.get(value, key)) for key in items)
    else:
        items = (("", item) for item in items)
    if count <= MOST_ITEMS:
        comma = "," if base is tuple and count == 1 else ""
        return brackets[0] + joined(items, room, depth) + comma + brackets[1]
    text = joined(islice(items, ITEMS_AT_AN_END), room // 2, depth) + ", ..."
    if base in (list, tuple, deque):
        last = (("", base.__getitem__(value, index)) for index in range(-ITEMS_AT_AN_END, 0))
        text += ", " + joined(last, room // 2, depth)
    return "<%s items> %s%s%s" % (format(count, ","), brackets[0], text, brackets[1])


def joined(items, room, depth):
    # type: (Any, int, int) -> str
    """Each of `items` is a label and a value."""
    pieces = []
    for label, item in items:
        if room <= 0 or depth == 0:
            pieces.append("...")
            break
        pieces.append(label + nested(item, room, depth))
        room -= len(pieces[-1]) + 2
    return ", ".join(pieces)


def nested(value, room, depth):
    # type: (Any, int, int) -> str
    return text_of(value, max(room, 20), max(depth - 1, 0), []) or "<%s>" % type(value).__name__


def cut(text, room):
    # type: (str, int) -> str
    return text if len(text) <= room else text[:room] + "..."
