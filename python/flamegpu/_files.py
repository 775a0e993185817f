"""Running the Python files that are named to the flag command."""
from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from types import ModuleType

from . import _core, _operations
from ._operations import Registered


def _module_of(file: str) -> ModuleType:
    """Runs a file once, even if another of the files has imported it. Its __name__ is not "__main__"."""
    try:
        with open(file, "rb") as opened:
            source = opened.read()
    except OSError as error:
        raise _core.FileError(f"cannot read {file}: {error.strerror}") from None
    if source.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise _core.FileError(f"{file} is saved as UTF-16, which Python does not read; save it as UTF-8")
    path = os.path.realpath(file)
    for module in list(sys.modules.values()):
        if os.path.realpath(getattr(module, "__file__", None) or os.sep) == path:
            return module
    folder, name = os.path.dirname(path), os.path.basename(path).removesuffix(".py")
    sys.path.append(folder)
    # A student's random.py must not hide Python's own, nor one submission another.
    found = name.isidentifier() and name not in sys.modules and importlib.util.find_spec(name)
    module = ModuleType(name if found and found.origin == path else path)
    module.__file__ = path
    sys.modules[module.__name__] = module
    exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    return module


def run_files(files: list[str]) -> list[Registered]:
    """What the files define and mark."""
    sys.dont_write_bytecode = True
    for file in files:
        _module_of(file)
    return [each for each in _operations.registered if each.operation == _core.operation(each.operation.name)]


def announce(file: str, function: str, operation: str) -> list[Registered]:
    """Registers a function of a file that has been run as a variant. The list is empty if there is no such function."""
    loop = getattr(_module_of(file), function, None)
    return [] if loop is None else [_operations.add_function(_core.operation(operation), loop)]
