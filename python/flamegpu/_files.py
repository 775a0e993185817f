"""Running the Python files that are named to the flag command."""
from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from types import FunctionType, ModuleType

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


def _own_functions(module: ModuleType) -> list[FunctionType]:
    functions = (each for each in vars(module).values() if isinstance(each, FunctionType))
    return [each for each in functions if each.__module__ == module.__name__]


def run_files(files: list[str], operation: str, function: str) -> list[Registered]:
    """What the files define and mark. A function that is named takes the place of the marked ones."""
    sys.dont_write_bytecode = True
    modules = [_module_of(file) for file in files]
    found = [each for each in _operations.registered if each.operation == _core.operation(each.operation.name)]
    definitions = [each for each in found if not each.function]
    if function:
        loops = [getattr(module, function) for module in modules if hasattr(module, function)]
        if not loops:
            raise _core.ArgumentError(f"no file defines a function {function}")
    elif operation and not found:
        # A file's only function needs no mark.
        loops = [own[0] for own in map(_own_functions, modules) if len(own) == 1]
    else:
        return found
    target = _core.operation(operation)
    marked = {each.body: each for each in found if each.operation == target}
    return definitions + [marked.get(loop) or _operations.add_function(target, loop) for loop in dict.fromkeys(loops)]
