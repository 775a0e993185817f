"""check, derive, show, trace, compare and new. Their keywords are the options of the flag command."""
from __future__ import annotations

import contextlib
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, Union

from . import _arrays, _core, _operations
from ._core import Device, Operation, Plan, Side, Type, View, _argument_error, _type_error
from ._operations import Function
from ._results import Comparison, Derivation, Listing, Report, Trace

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

__all__ = ["Comparison", "Derivation", "Listing", "Report", "Trace", "check", "compare", "derive", "new",
           "show", "trace"]

_T = TypeVar("_T")
_Several = Union[_T, Iterable[_T], None]
_Size = int | str | tuple[int, ...]

# Two tools at once would disturb each other's timings, and see each other's loops.
_turn = threading.RLock()


def _new_lock() -> None:
    global _turn
    _turn = threading.RLock()


os.register_at_fork(after_in_child=_new_lock)


def _several(given: Any, convert: Callable[[Any], object] = lambda each: each) -> list[object]:
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    return [] if given is None else [convert(each) for each in ([given] if is_one else given)]


def _sizes(n: Any) -> list[object]:
    """A tuple is one size, with a number for each dimension."""
    return _several([n] if isinstance(n, tuple) else n, lambda size: "x".join(map(str, _several(size))))


def _backend(given: Device | str) -> str:
    if isinstance(given, Device) and given.index != 0:
        raise _argument_error("name the back end here, and choose among its GPUs with devices")
    return given.backend_name if isinstance(given, Device) else given


def _inputs(n: Any, matrix: Any, cond: Any, rank: int | None, spectrum: Any) -> dict[str, object]:
    if matrix is not None and not (cond is None and rank is None and spectrum is None):
        raise _argument_error("matrix cannot be used with cond, rank or spectrum")
    is_named = isinstance(matrix, (str, os.PathLike))
    held = None if matrix is None or is_named else _arrays.matrix(matrix, device="cpu")
    if held is not None and held.type == Type.int32:
        held = _arrays.matrix(held, Type.float64, "cpu")
    return {"n": _sizes(n), "matrix": os.fspath(matrix) if is_named else None if held is None else "the given matrix",
            "held": held, "cond": _several(cond), "rank": rank, "spectrum": _several(spectrum, str)}


def _case(side: Side | str | None, upper: bool, trans: str | bool | None, unit: bool) -> dict[str, Any]:
    return {"side": side.name if isinstance(side, Side) else side, "upper": upper,
            "trans": "t" if trans is True else trans or None, "unit": unit}


class _LimitedOutput:
    """Standard output for a check, which runs a loop thousands of times. Other threads have no limit."""

    def __init__(self) -> None:
        self._stream, self._thread, self._lines_left = sys.stdout, threading.get_ident(), 200

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        if threading.get_ident() != self._thread:
            self._stream.write(text)
        elif self._lines_left > 0:
            self._lines_left -= text.count("\n")
            self._stream.write(text if self._lines_left > 0 else text + "(The loop printed more.)\n")
        return len(text)


def _run(tool: Callable[..., dict[str, str]], given: Operation | str, loops: Sequence[Function], type: Any,
         **options: object) -> dict[str, str]:
    """Runs a tool. The loops are variants of the operation only until it ends."""
    __tracebackhide__ = True  # a notebook then leaves this frame out of a traceback
    if not isinstance(given, (Operation, str)):
        raise _type_error(f'the operation comes first, as in fg.check("chol", my_chol), and not {given!r}')
    with _turn, contextlib.ExitStack() as stack:
        operation = _operations.resolve(given)
        own = [each for each in _operations.registered if each.operation == operation]
        registered = [each for each in own if not each.function]
        stack.enter_context(contextlib.redirect_stdout(sys.stdout and _LimitedOutput()))
        _core._register_derived(operation)
        for loop in loops:
            marked = [each for each in own if each.body == loop]
            registered.append(marked[-1] if marked else _operations.add_function(operation, loop))
            if not marked:
                stack.callback(_core._unregister_variant, operation, registered[-1].variant)
        forms = tool(operation=operation.name, registered=registered,
                     type=None if type is None else _arrays.type_of(type), **options)
    if forms.get("warning"):
        warnings.warn(forms["warning"], stacklevel=3)
    return forms


def check(operation: Operation | str, *loops: Function, type: Type | DTypeLike | None = None,
          backend: Device | str = "cpu", n: _Several[_Size] = None,
          matrix: str | os.PathLike[str] | View | ArrayLike | None = None, cond: _Several[float] = None,
          rank: int | None = None, spectrum: _Several[float | str] = None, square: bool = False,
          side: Side | str | None = None, upper: bool = False, trans: str | bool | None = None, unit: bool = False,
          timeout: float = 5) -> Report:
    """Checks each loop against its invariant, iteration by iteration. With no loop, it checks the operation's variants.

    A loop takes the operands and then, if it is blocked, a block size. It runs on small problems of all four types,
    for at most `timeout` seconds of processor time. A wrong loop is a verdict, and raises nothing. `side`, `upper`,
    `trans` and `unit` say which case the loops are written for, here and in derive, new, show and trace.
    """
    return Report(_run(_core._check, operation, loops, type, backend=_backend(backend), timeout=timeout,
                       square=square, **_case(side, upper, trans, unit), **_inputs(n, matrix, cond, rank, spectrum)))


def derive(operation: Operation | str, *, type: Type | DTypeLike | None = None,
           side: Side | str | None = None, upper: bool = False, trans: str | bool | None = None, unit: bool = False,
           emit: str | os.PathLike[str] | None = None, timeout: float = 5) -> Derivation:
    """Derives all the invariants and loops of an operation from its PMEs. `emit` is a folder for the loops' code."""
    return Derivation(_run(_core._derive, operation, (), type, emit=emit, timeout=timeout,
                           **_case(side, upper, trans, unit)))


class _Code(str):
    def __repr__(self) -> str:
        return self


def new(operation: Operation | str, variant: int | str, *,
        side: Side | str | None = None, upper: bool = False, trans: str | bool | None = None,
        unit: bool = False) -> str:
    """The code of a loop that lacks only its updates. `variant` is such as 3, "var3" or "unb_var3"."""
    return _Code(_run(_core._new, operation, (), None, variant=str(variant), **_case(side, upper, trans, unit))["text"])


def show(operation: Operation | str, *loops: Function, plan: _Several[Plan | str] = None,
         side: Side | str | None = None, upper: bool = False, trans: str | bool | None = None, unit: bool = False,
         type: Type | DTypeLike | None = None, steps: int | None = None, timeout: float = 5) -> Listing:
    """Lays out each loop, or each level of each plan, in FLAME notation. By default it takes all the loops.

    With `steps`, from 0 to 8, only that many of the worksheet's steps are filled in.
    """
    return Listing(_run(_core._show, operation, loops, type, plan=_several(plan, str), steps=steps, timeout=timeout,
                        **_case(side, upper, trans, unit)))


def trace(operation: Operation | str, *loops: Function, plan: _Several[Plan | str] = None, n: _Size | None = None,
          block: int | None = None, type: Type | DTypeLike | None = None, tile: _Several[int] = None,
          workers: _Several[int] = None, backend: Device | str | None = None, devices: _Several[int] = None,
          side: Side | str | None = None, upper: bool = False, trans: str | bool | None = None, unit: bool = False,
          matrix: str | os.PathLike[str] | View | ArrayLike | None = None, timeout: float = 5) -> Trace:
    """Records a run of each loop or plan, for a page that steps through it. With a tile, it also draws the tasks.

    `matrix` is the first operand. Up to order 8, the page shows the numbers.
    """
    return Trace(_run(_core._trace, operation, loops, type, plan=_several(plan, str), block=block,
                      tile=_several(tile), workers=_several(workers), backend=backend and _backend(backend),
                      devices=_several(devices), timeout=timeout, **_case(side, upper, trans, unit),
                      **_inputs(None if n is None else [n], matrix, None, None, None)))


def compare(operation: Operation | str, *loops: Function, n: _Several[_Size] = None, block: _Several[int] = None,
            plan: _Several[Plan | str] = None, type: Type | DTypeLike | None = None,
            backend: _Several[Device | str] = None, tile: _Several[int] = None, devices: _Several[int] = None,
            side: Side | str | None = None, lower: bool = False, upper: bool = False, trans: str | None = None,
            unit: bool = False, matrix: str | os.PathLike[str] | View | ArrayLike | None = None,
            cond: _Several[float] = None, rank: int | None = None, spectrum: _Several[float | str] = None,
            batch: int | None = None, rounds: int | None = None, options: dict[str, object] | None = None,
            timeout: float = 5) -> Comparison:
    """Times the loops beside the operation's variants and the vendor's routine, on the default device or `backend`.

    `n` is a list of sizes, where a tuple such as (5000, 40) is a rectangle. `plan` names the only plans to time. With
    `cond`, it compares the errors at those condition numbers. `options` are the operation's own, such as qgemv's bits.
    """
    return Comparison(_run(
        _core._compare, operation, loops, type, block=_several(block), plan=_several(plan, str),
        backend=_several(backend, _backend), tile=_several(tile), devices=_several(devices),
        lower=lower, **_case(side, upper, trans, unit),
        batch=batch, rounds=rounds, options={name: str(value) for name, value in (options or {}).items()},
        timeout=timeout, **_inputs(n, matrix, cond, rank, spectrum)))
