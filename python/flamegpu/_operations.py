"""Defining operations and variants in Python."""
from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from . import _arrays, _bodies, _core, _places
from ._bodies import Body, Columns, Quadrants, Rows
from ._core import (Blocks, Call, Direction, Kind, Lapack, Operation, Parameter, Plan, Scalars, Type, View,
                    _argument_error, _type_error)

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = ["Columns", "Factor", "Peer", "Pme", "Quadrants", "Rows", "Variant", "register_operation", "register_variant",
           "variant"]

Function = Callable[..., object]
_Function = TypeVar("_Function", bound=Function)
_Part = TypeVar("_Part")


@dataclasses.dataclass(frozen=True)
class Pme:
    """A partitioned matrix expression: the calls that compute an operation once the dimensions, such as "mn", are cut.

    The function gets each operand as its Quadrants, Rows or Columns, or whole if none of its dimensions is cut.
    """
    dimensions: str
    body: Function


@dataclasses.dataclass(frozen=True)
class Variant:
    """One loop that computes an operation. A name that starts with "unb_" takes no block size.

    Where no PME gives its invariant, `state` gives it as code: the calls that turn the original operands into what they
    hold when the loop, going in `direction`, has reached the cut.
    """
    name: str
    body: Function
    invariant: str = ""
    state: Pme | None = None
    direction: Direction = Direction.forward


@dataclasses.dataclass(frozen=True)
class Peer:
    """Another implementation, which compare times beside the operation. Its functions return an info, or nothing.

    `routine` is its name. `lapack` calls the BLAS and LAPACK, `function` is any other code for operands on the host,
    and `gpu_function` is for those on an NVIDIA card. `convert` turns the peer's outputs into FLAG's form, untimed.
    """
    routine: str
    function: Callable[[Call], int | None] | None = None
    gpu_function: Callable[[Call], int | None] | None = None
    lapack: Callable[[Call, Lapack], int | None] | None = None
    convert: Callable[[Call], object] | None = None


@dataclasses.dataclass(frozen=True)
class Factor:
    """A factor that `flag factor` can write: its letter, and the function that makes it from the finished call."""
    name: str
    form: Callable[[Call], View]
    is_triangular: bool = False


class Registered(NamedTuple):
    """An operation, or with a `function` a variant, that Python code has registered."""
    operation: Operation
    file: str
    line: int
    function: str = ""
    variant: str = ""
    takes_alpha: bool = False
    body: Function | None = None


registered: list[Registered] = []


def resolve(operation: Operation | str) -> Operation:
    current = _core.operation(operation.name if isinstance(operation, Operation) else operation)
    if isinstance(operation, Operation) and operation != current:
        raise _argument_error(f"{operation.name} has been defined again, and this is the earlier definition")
    return current


def _named(name: str) -> Operation:
    return _core.operation(name)


def _each(field: str, values: Sequence[_Part], kind: type[_Part]) -> Sequence[_Part]:
    if not isinstance(values, (list, tuple)) or not all(isinstance(each, kind) for each in values):
        raise _type_error(f"{field} must be a list of fg.{kind.__name__}, and not {values!r}")
    return values


def _variant_for(variant: Variant, operation: str, parameters: Sequence[Parameter]) -> tuple[object, ...]:
    state = variant.state and Body(variant.state.body, operation, parameters, variant.state.dimensions)
    return variant.name, Body(variant.body, operation, parameters), variant.invariant, state, variant.direction


def register_operation(
    name: str,
    parameters: Sequence[Parameter],
    *,
    summary: str = "",
    scalars: Scalars = Scalars.none,
    check: Callable[[Call], object] | None = None,
    reduce: Callable[[Call], object] | None = None,
    leaf: Callable[[Call], bool] | None = None,
    pmes: Sequence[Pme] = (),
    variants: Sequence[Variant] = (),
    flops: Callable[[Call], float] | None = None,
    residual: Callable[[Call, Call], float] | None = None,
    condition: Callable[[Call], object] | None = None,
    operand_names: str = "",
    result: str = "",
    companion: Callable[[View], View] | None = None,
    bytes: Callable[[Call], float] | None = None,
    by_blocks: Callable[[Call, int], bool] | None = None,
    default_blocks: Callable[[Call], Blocks | None] | None = None,
    attributes: Mapping[str, float] = {},
    kind: Kind = Kind.other,
    notation: str = "",
    peer: Peer | str | None = None,
    constraints: Sequence[str] = (),
    types: Sequence[Type | DTypeLike] = (),
    errors: Callable[[Call, Call], dict[str, float]] | None = None,
    test_matrices: Mapping[str, Callable[[View], object]] = {},
    default_plan: Callable[[Call], Plan | str] | None = None,
    factors: Sequence[Factor] = (),
) -> Operation:
    """Defines an operation, and returns it. Calling the result runs it. The fields are those of the C++ Operation.

    It needs a leaf or a variant. The tools also need a residual, and compare needs flops. A later definition of the
    same name takes the place of this one, so a notebook's cell can be run again.
    """
    fields: dict[str, Any] = dict(locals())
    _each("parameters", parameters, Parameter)
    fields.update(pmes=[Body(pme.body, name, parameters, pme.dimensions) for pme in _each("pmes", pmes, Pme)],
                  variants=[_variant_for(each, name, parameters) for each in _each("variants", variants, Variant)],
                  factors=_each("factors", factors, Factor), peer=Peer(peer) if isinstance(peer, str) else peer,
                  types=[_arrays.type_of(each) for each in types])
    operation = _core._define(**fields)
    registered.append(Registered(operation, *_places.user_place()))
    return operation


def add_function(operation: Operation, function: Function) -> Registered:
    """Registers a loop under its own name, or under another if that is taken."""
    body, name = Body(function, operation.name, operation.parameters), _bodies.name_of(function)
    in_plans = _core._register_function(operation.name, name, body)
    return Registered(operation, body.file, body.line, name, in_plans, body.takes_alpha, function)


def register_variant(operation: Operation | str, loop: Variant | Function) -> str:
    """Adds a variant to an operation, and returns its name in plans.

    It takes the place of one that was registered under the same name from this file, or from any cell of a notebook.
    """
    operation = resolve(operation)
    function = loop.body if isinstance(loop, Variant) else loop
    name = loop.name if isinstance(loop, Variant) else _bodies.name_of(function)
    body = Body(function, operation.name, operation.parameters)
    for earlier in list(registered):
        same_module = getattr(earlier.body, "__module__", None) == getattr(function, "__module__", None)
        if (earlier.operation, earlier.function) == (operation, name) and same_module:
            _core._unregister_variant(operation, earlier.variant)
            registered.remove(earlier)
    if isinstance(loop, Variant):
        _core._register_variant(operation.name, _variant_for(loop, operation.name, operation.parameters))
        registered.append(Registered(operation, body.file, body.line, name, name, body.takes_alpha, function))
    else:
        registered.append(add_function(operation, function))
    return registered[-1].variant


def variant(operation: Operation | str) -> Callable[[_Function], _Function]:
    """A decorator that registers a loop as a variant. Plans can then name it, and the flag command finds it."""
    if not isinstance(operation, (Operation, str)):
        raise _type_error('name the operation, as in @fg.variant("chol")')

    def mark(function: _Function) -> _Function:
        register_variant(operation, function)
        return function
    return mark


def call_operation(operation: Operation, *arguments: Any, plan: Plan | str | None = None, **attributes: float) -> int:
    letters = [each.name for each in operation.parameters]
    names = [name for name in operation._arguments if name in ("side", "alpha", "beta", *letters)]
    if len(arguments) != len(names) or not set(letters) <= set(names):
        raise _type_error(f"{operation.name} takes ({', '.join(names)}), but got {len(arguments)} arguments")
    variant = re.match(r"(unb_)?var\d+", str(plan))
    if variant and variant[0] not in operation.variants:
        _core._register_derived(operation)
    given = dict(zip(names, arguments))
    operands = [given.pop(letter) for letter in letters]
    return _core.submit(Call(operation, operands, plan=plan, attributes=attributes, **given))
