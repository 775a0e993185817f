"""Calling a user's variant or PME with the arguments that its signature asks for."""
from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from . import _places
from ._core import Call, Parameter, Plan, View, _argument_error, _type_error


class Quadrants(NamedTuple):
    """An operand whose rows and columns a PME cuts."""
    TL: View
    TR: View
    BL: View
    BR: View


class Rows(NamedTuple):
    """An operand whose rows a PME cuts."""
    T: View
    B: View


class Columns(NamedTuple):
    """An operand whose columns a PME cuts."""
    L: View
    R: View


def name_of(function: Callable[..., object]) -> str:
    """The function's name, in the letters that a plan allows."""
    name = getattr(function, "__name__", None) or getattr(getattr(function, "func", None), "__name__", "loop")
    return re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_") or "loop"


class Body:
    """A function of an operation's operands, as the engine calls it.

    A first parameter `alpha` gets alpha, and one named `call` gets the Call. A variant's parameter after the operands
    gets the plan if it is named `plan`, and otherwise the block size. A PME cuts `dimensions`.
    """

    def __init__(self, function: Callable[..., object], operation: str, parameters: Sequence[Parameter],
                 dimensions: str | None = None) -> None:
        if not callable(function):
            raise _type_error(f"a loop or a PME must be a function, and not {function!r}")
        if any(test(function) for test in (inspect.isgeneratorfunction, inspect.iscoroutinefunction)):
            raise _type_error(f"{name_of(function)} has a yield or is async, so calling it would compute nothing")
        self.function, self.dimensions, self.operands = function, dimensions, len(parameters)
        code = getattr(inspect.unwrap(function), "__code__", None)
        place: tuple[str, int] = (code.co_filename, code.co_firstlineno) if code else _places.user_place()
        self.file, self.line = place
        self.cuts = [(each.rows in (dimensions or ""), each.cols in (dimensions or "")) for each in parameters]

        try:
            signature = inspect.signature(function).parameters.values()
        except ValueError:
            raise _type_error(f"{name_of(function)} is not written in Python; wrap it in a function that is") from None
        given = [each for each in signature if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
        self.call_at = next((k for k, each in enumerate(given) if each.name == "call"), None)
        given = [each for each in given if each.name != "call"]
        if any(each.name == "beta" for each in given) and len(given) > self.operands + 1:
            raise _argument_error(f"{name_of(function)} must not take beta: the output has been scaled by it already")
        self.takes_alpha = bool(given) and given[0].name == "alpha" and len(given) > self.operands
        rest = given[self.takes_alpha + self.operands:]
        self.takes_block = bool(rest) and dimensions is None
        self.takes_plan = self.takes_block and (rest[0].name == "plan" or rest[0].annotation is Plan)
        if len(given) < self.operands or any(each.default is each.empty for each in rest[self.takes_block:]):
            raise _argument_error(f"{name_of(function)}{inspect.signature(function)} must take the operands of "
                                  f"{operation}, {', '.join(each.name for each in parameters)}"
                                  + ("" if dimensions else ", and then a block size or nothing"))

    def __call__(self, call: Call, sizes: Sequence[tuple[int, int]]) -> None:
        arguments: list[object] = [call.alpha] if self.takes_alpha else []
        arguments += map(_parts, call.operands, self.cuts, sizes) if self.dimensions else call.operands
        if self.takes_block:
            arguments.append(call.plan if self.takes_plan else call.plan.block)
        if self.call_at is not None:
            arguments.insert(self.call_at, call)
        self.function(*arguments)


def _parts(A: View, cuts: tuple[bool, bool], size: tuple[int, int]) -> Quadrants | Rows | Columns | View:
    m, n = size
    if all(cuts):
        return Quadrants(A[:m, :n], A[:m, n:], A[m:, :n], A[m:, n:])
    return Rows(A[:m, :], A[m:, :]) if cuts[0] else Columns(A[:, :n], A[:, n:]) if cuts[1] else A
