"""PyTorch, CuPy and JAX, where they are installed: on the host, and on a card if they have one."""
import numpy as np
import pytest

import flamegpu as fg
from support import TYPES, assert_close, my_chol, positive_definite, random


class Torch:
    def __init__(self, device):
        self.library, self.device = pytest.importorskip("torch"), device
        if device == "cuda" and not self.library.cuda.is_available():
            pytest.skip("PyTorch has no GPU")
        self.on_new_stream = lambda: self.library.cuda.stream(self.library.cuda.Stream() if device == "cuda" else None)

    def put(self, a):
        return self.library.tensor(a, device=self.device)

    def get(self, array):
        return array.cpu().numpy()


class CuPy:
    def __init__(self):
        self.library = pytest.importorskip("cupy")
        if not self.library.is_available():
            pytest.skip("CuPy has no GPU")
        self.put, self.get = self.library.array, self.library.asnumpy
        self.on_new_stream = lambda: self.library.cuda.Stream(non_blocking=True)


@pytest.fixture(params=["torch on the host", "torch on a card", "cupy"])
def framework(request):
    return CuPy() if request.param == "cupy" else Torch("cuda" if request.param.endswith("card") else "cpu")


@pytest.mark.parametrize("dtype", TYPES)
def test_a_loop_works_in_place(framework, dtype):
    a = positive_definite(200, dtype)
    array = framework.put(a)
    my_chol(fg.asmatrix(array), 64)
    assert_close(np.tril(framework.get(array)), np.linalg.cholesky(a))


def test_work_on_another_stream_is_ordered_both_ways(framework):
    with framework.on_new_stream():
        array = framework.put(np.zeros((2000, 2000)))
        A = fg.asmatrix(array)
        for _ in range(10):
            array += 1
            fg.scal(2, A)
        assert (framework.get(array) == 2046).all()


def test_a_matrix_passes_to_the_framework(framework):
    a = random(50, 30)
    A = fg.copy_of(framework.put(a))
    fg.scal(2, A)
    array = framework.library.from_dlpack(A)
    array += 1
    assert np.array_equal(A, 2 * a + 1)


def test_solve_answers_in_the_frameworks_kind(framework):
    a, b = positive_definite(30), np.ones(30)
    x = fg.solve(framework.put(a), framework.put(b))
    assert isinstance(x, type(framework.put(b)))
    assert_close(framework.get(x), np.linalg.solve(a, b))


def test_a_tensor_that_records_gradients_is_refused():
    torch = pytest.importorskip("torch")
    with pytest.raises((BufferError, RuntimeError), match="gradient"):
        fg.scal(2, torch.ones(2, requires_grad=True))


def test_a_tensor_under_a_view_keeps_its_memory_and_its_sign():
    torch = pytest.importorskip("torch")
    tensor = torch.ones(2, 2)
    A = fg.asmatrix(tensor)
    with pytest.raises(RuntimeError, match="not resizable"):
        tensor.resize_(1000, 1000)
    assert A[1, 1] == 1
    with pytest.raises(ValueError, match="resolve_neg"):
        fg.asmatrix(torch.ones(2, dtype=torch.complex64).conj().imag)


def test_jax_arrays_are_inputs_and_results():
    jnp = pytest.importorskip("jax.numpy")
    a, b = positive_definite(30, np.float32), random(30, 2, np.float32)
    x = fg.solve(jnp.array(a), jnp.array(b))
    assert isinstance(x, type(jnp.array(b)))
    assert_close(x, np.linalg.solve(a, b))
    with pytest.raises(ValueError, match="read-only"):
        fg.scal(2, jnp.array(a))
