"""The timings behind the table `python` of flag_bench. Usage: python.py THREADS ROUNDS LOOP_ORDER ORDER OUTPUT"""
import json
import os
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

# SciPy's OpenBLAS reads this as it loads.
os.environ["OPENBLAS_NUM_THREADS"] = sys.argv[1]

import numpy as np  # noqa: E402
import scipy.linalg  # noqa: E402
from numpy.typing import NDArray  # noqa: E402

import flamegpu as fg  # noqa: E402

Array = NDArray[np.float64]
Factor = Callable[[Array], object]


def my_chol(A: fg.View, nb: int) -> None:
    for A00, A01, A02, A10, A11, A12, A20, A21, A22 in fg.sweep(fg.diagonal(A), fg.forward, nb):
        fg.chol(fg.lower(A11))
        fg.trsm(fg.right, 1, fg.adjoint(fg.lower(A11)), A21)
        fg.herk(-1, A21, 1, fg.lower(A22))


def best_times(n: int, rounds: int, candidates: list[Factor]) -> tuple[list[float], bool]:
    """The candidates take turns on one array by columns. Each must leave the factor in one of its triangles."""
    original = np.empty((n, n), order="F")
    fg.randomize(original, fg.Structure.positive_definite, 1)
    fg.hermitianize(fg.lower(original))
    wanted, a = np.linalg.cholesky(original), original.copy(order="F")
    best, right = [float("inf")] * len(candidates), True
    for round in range(rounds + 1):
        for k, factor in enumerate(candidates):
            a[...] = original
            start = time.perf_counter()
            factor(a)
            best[k] = min(best[k], time.perf_counter() - start)
            if round == 0:
                right &= any(np.allclose(np.tril(each), wanted) for each in (a, a.T))
            # Idle threads spin for a while, and would slow the next library.
            time.sleep(0.2 if fg.threads() > 1 else 0)
    return best, right


def row(what: str, kind: str, seconds: float, peer: str = "", peer_seconds: float = 0, right: bool = True) -> object:
    return {"what": what, "kind": kind, "seconds": seconds, "peer": peer, "peer_seconds": peer_seconds, "right": right}


def loop_rows(n: int, rounds: int) -> list[object]:
    # The library's variant 3 is the same loop.
    (python, cpp), right = best_times(n, rounds, [lambda a: my_chol(fg.asmatrix(a), 128),
                                                  lambda a: fg.chol(fg.lower(a), "var3:128")])
    return [row(f"the textbook loop, n = {n}, blocks of 128", "loop", python, "the same in C++", cpp, right)]


def array_rows(n: int, rounds: int) -> list[object]:
    def by_scipy(lower: bool) -> Factor:
        return lambda a: scipy.linalg.cholesky(a, lower, overwrite_a=True, check_finite=False)

    def by_lapack(lower: bool) -> Factor:
        return lambda a: scipy.linalg.lapack.dpotrf(a, lower, clean=False, overwrite_a=True)

    (by_columns, by_rows, *peers), right = best_times(n, 4 * rounds, [
        lambda a: fg.chol(fg.lower(a)), lambda a: fg.chol(fg.lower(a.T)),
        by_scipy(True), by_scipy(False), by_lapack(True), by_lapack(False)])
    what, name = f"chol on an array by %s, n = {n}", f"SciPy {scipy.__version__}'s %s"
    return [row(what % "columns", "array", by_columns, name % "cholesky", min(peers[:2]), right),
            row(what % "rows", "array", by_rows, name % "cholesky", min(peers[:2]), right),
            row(what % "columns", "", by_columns, name % "dpotrf", min(peers[2:]), right)]


def call_rows(rounds: int) -> list[object]:
    names: dict[str, Any] = {name: fg.asmatrix(np.eye(4, order="F")) for name in "ABC"}
    names.update(fg=fg, Z=fg.asmatrix(np.zeros((4, 4), order="F")))
    calls = ["fg.gemm(-1, Z, B, 1, C)", "fg.herk(-1, Z, 1, fg.lower(C))", "fg.chol(fg.lower(A))",
             "fg.trsm(fg.right, 1, fg.adjoint(fg.lower(A)), B)", "fg.axpy(2.0, Z, C)"]
    return [row(call, "call", min(timeit.repeat(call, globals=names, number=2000, repeat=5 * rounds)) / 2000)
            for call in calls]


def main() -> None:
    threads, rounds, loop_order, order = map(int, sys.argv[1:5])
    fg.set_threads(threads)
    with open(sys.argv[5], "w") as output:
        json.dump(loop_rows(loop_order, rounds) + array_rows(order, rounds) + call_rows(rounds), output)


if __name__ == "__main__":
    main()
