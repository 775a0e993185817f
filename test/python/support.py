"""What several test files use."""
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

import flamegpu as fg

SOURCE = Path(os.environ.get("FLAG_SOURCE_DIR", Path(__file__).parents[2]))
TYPES = [np.float32, np.float64, np.complex64, np.complex128]


def random(m, n, dtype=np.float64, seed=1):
    generator = np.random.default_rng(seed)
    a = generator.uniform(-1, 1, (m, n))
    return (a + 1j * generator.uniform(-1, 1, (m, n)) if np.dtype(dtype).kind == "c" else a).astype(dtype)


def positive_definite(n, dtype=np.float64, seed=1):
    a = random(n, n, dtype, seed)
    return (a @ a.conj().T + n * np.eye(n)).astype(dtype)


def assert_close(found, wanted):
    found = np.asarray(found)
    np.testing.assert_allclose(found, wanted, rtol=0, atol=300 * np.finfo(found.dtype).eps * np.max(np.abs(wanted)))


def my_chol(A, nb):
    for A00, A01, A02, A10, A11, A12, A20, A21, A22 in fg.sweep(fg.diagonal(A), fg.forward, nb):
        fg.chol(fg.lower(A11))
        fg.trsm(fg.right, 1, fg.adjoint(fg.lower(A11)), A21)
        fg.herk(-1, A21, 1, fg.lower(A22))


def here(offset=0):
    """The caller's place as messages give it."""
    frame = sys._getframe(1)
    return f"{frame.f_code.co_filename}:{frame.f_lineno + offset}"


def start_python(code):
    """Starts the code in an interpreter of its own, with np, fg and this module's names."""
    return subprocess.Popen([sys.executable, "-c", "from support import *\n" + textwrap.dedent(code)],
                            cwd=Path(__file__).parent, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def run_python(code):
    process = start_python(code)
    output, errors = process.communicate(timeout=120)
    assert (process.returncode, errors) == (0, "")
    return output
