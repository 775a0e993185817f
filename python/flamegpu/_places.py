"""Where a user's code is, for messages and pages."""
from __future__ import annotations

import linecache
import os
import sys
import sysconfig
import traceback

from . import _core

_PACKAGE = os.path.dirname(__file__) + os.sep
_LIBRARIES = ("<frozen", *(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")))
_cells: dict[str, str] = {}  # from the name of a notebook's cell to the name that Python knows it by


def name_of(file: str) -> bytes | None:
    """What messages call a file or a notebook's cell. None for the package's own files."""
    if file.startswith(_PACKAGE):
        return None
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    label = shell and getattr(shell.compile, "format_code_name", lambda file: None)(file)
    name = label[1] if label else file
    _cells[name] = file
    return os.fsencode(name)


def cell_line(name: str, line: int) -> bytes:
    return linecache.getline(_cells.get(name, ""), line).rstrip("\n").encode(errors="replace")


def user_place() -> tuple[str, int]:
    """The file and the line of the user's code that is running."""
    places = ((frame.f_code.co_filename, line) for frame, line in traceback.walk_stack(sys._getframe()))
    return next((place for place in places if name_of(place[0])), ("", 0))


def describe(error: BaseException) -> bytes:
    """An exception in one line, after the place in the user's code that led to it."""
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    places = [place for place in places if name_of(place[0])]
    places = [place for place in places if not place[0].startswith(_LIBRARIES)] or places[:1]
    if isinstance(error, SyntaxError) and error.filename:
        places, text = [(error.filename, error.lineno or 0)], f"{type(error).__name__}: {error.msg}"
    heading = b"%s:%d: " % (name_of(places[-1][0]) or b"", places[-1][1]) if places else b""
    if isinstance(error, _core.Error):
        text = str(error)
    if isinstance(error, ValueError) and "read-only" in text:
        text += ". NumPy gets only a copy of a view that names a triangle, so sweep fg.general(A) in place of A"
    message = text.encode(errors="replace").replace(b"\0", b"")
    return message if message.startswith(heading) else heading + message
