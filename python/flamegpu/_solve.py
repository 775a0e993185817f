"""The checked solves, which can also make and return their result."""
from __future__ import annotations

import sys
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, overload

from . import _arrays, _core
from ._core import Precision, SolveDiagnosis, SolveStatus, View, _argument_error

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["AccuracyWarning", "SolveError", "solve", "solve_min_norm"]


class SolveError(_core.Error, ValueError):
    """The system is singular, holds NaN or infinity, or has a solution that overflows."""


class AccuracyWarning(RuntimeWarning):
    """A solution may have fewer than two correct digits."""


def _solved(method: Callable[[Any, Any, Any], SolveDiagnosis], A: Any, B: Any) -> Any:
    import numpy
    A, B = _arrays.as_numbers(A), _arrays.as_numbers(B)
    if any(len(each.shape) > 2 for each in (A, B)):
        raise _argument_error("A and B may have at most two dimensions; the batch routines solve many systems")
    if isinstance(A, numpy.ndarray) and isinstance(B, numpy.ndarray):
        common = numpy.result_type(A, B, numpy.float32)
        A, B = A.astype(common, copy=False), B.astype(common, copy=False)
    matrix, sides = _arrays.operand(A), _arrays.operand(B)
    X = _core._compact(sides.type, matrix.width, sides.width, sides.device)
    diagnosis = method(matrix, sides, X)
    if diagnosis.status == SolveStatus.doubtful:
        warnings.warn(diagnosis.message, AccuracyWarning, stacklevel=3)
    elif diagnosis.status != SolveStatus.solved:
        raise SolveError(diagnosis.message)
    if isinstance(B, View):
        return X
    if isinstance(B, numpy.ndarray):
        array = numpy.asarray(X)
    else:
        libraries = (sys.modules.get(kind.__module__.partition(".")[0]) for kind in type(B).__mro__)
        library = B.__array_namespace__() if hasattr(B, "__array_namespace__") else next(
            (each for each in libraries if hasattr(each, "from_dlpack")), None)
        if library is None:
            return X
        array = library.from_dlpack(X)
    return array[:, 0] if len(B.shape) == 1 else array


@overload
def solve(A: View | ArrayLike, B: View | ArrayLike, *, precision: Precision | None = None) -> Any: ...


@overload
def solve(A: View | ArrayLike, B: View | ArrayLike, X: View | ArrayLike, *,
          precision: Precision | None = None) -> SolveDiagnosis: ...


def solve(A: Any, B: Any, X: Any = None, *, precision: Precision | None = None) -> Any:
    """Solves A X = B, by least squares if A is tall and with the least norm if it is wide. A and B do not change.

    With no X it returns the solution, as an array of B's kind, and raises SolveError if there is none. With an X it
    writes that, and returns a SolveDiagnosis.
    """
    def method(A: Any, B: Any, X: Any) -> SolveDiagnosis:
        return _core._solve(A, B, X, precision)
    return _solved(method, A, B) if X is None else method(A, B, X)


@overload
def solve_min_norm(A: View | ArrayLike, B: View | ArrayLike, *, tolerance: float = -1,
                   precision: Precision | None = None) -> Any: ...


@overload
def solve_min_norm(A: View | ArrayLike, B: View | ArrayLike, X: View | ArrayLike, *, tolerance: float = -1,
                   precision: Precision | None = None) -> SolveDiagnosis: ...


def solve_min_norm(A: Any, B: Any, X: Any = None, *, tolerance: float = -1, precision: Precision | None = None) -> Any:
    """As solve, but it also answers a singular system, with the least-squares solution of least norm.

    Singular values below about `tolerance` times the largest count as zero. A negative one stands for the default.
    """
    def method(A: Any, B: Any, X: Any) -> SolveDiagnosis:
        return _core._solve_min_norm(A, B, X, tolerance, precision)
    return _solved(method, A, B) if X is None else method(A, B, X)
