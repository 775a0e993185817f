"""FLAG: FLAME-style dense linear algebra on GPUs and CPUs.

Write a textbook loop over the blocks of a matrix, and FLAG checks it against its invariant, draws it and times it:

    import flamegpu as fg

    def my_chol(A, nb):
        for A00, A01, A02, A10, A11, A12, A20, A21, A22 in fg.sweep(fg.diagonal(A), fg.forward, nb):
            fg.chol(fg.lower(A11))
            fg.trsm(fg.right, 1, fg.adjoint(fg.lower(A11)), A21)
            fg.herk(-1, A21, 1, fg.lower(A22))

    print(fg.check("chol", my_chol))

The routines work in place, on views or on arrays of NumPy, PyTorch, CuPy and JAX. They have the names of the C++ API.
"""
from pathlib import Path as _Path

from ._arrays import *  # noqa: F401, F403
from ._core import *  # noqa: F401, F403
from ._core import version as _version
from ._operations import *  # noqa: F401, F403
from ._partitioning import *  # noqa: F401, F403
from ._solve import *  # noqa: F401, F403
from ._tools import *  # noqa: F401, F403

__version__ = _version()


def get_include() -> str:
    """The folder with the C and C++ headers of an installed package."""
    return str(_Path(__file__).parent / "include")


def get_library_dir() -> str:
    """The folder with the libflamegpu of an installed package."""
    return str(_Path(__file__).parent / "lib")
