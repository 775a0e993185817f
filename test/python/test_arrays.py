"""Arrays pass both ways with no copy."""
import array
import gc
import operator
import pickle
import weakref

import numpy as np
import pytest

import flamegpu as fg
from support import TYPES, assert_close, here, my_chol, positive_definite, random

LAYOUTS = {
    "by rows": np.ascontiguousarray,
    "by columns": np.asfortranarray,
    "part of a larger array": lambda a: np.pad(a, 3)[3:-3, 3:-3],
    "every other row": lambda a: np.repeat(a, 2, axis=0)[::2],
}
NEED_A_COPY = {
    "contiguous rows or columns": lambda a: np.repeat(np.repeat(a, 2, axis=0), 2, axis=1)[::2, ::2],
    "byte order": lambda a: a.astype(a.dtype.newbyteorder()),
    "not aligned": lambda a: np.frombuffer(bytearray(b"x" + a.tobytes()), a.dtype, offset=1).reshape(a.shape),
}


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__, self.shape = array.__dlpack__, array.__dlpack_device__, array.shape


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", TYPES)
def test_a_loop_works_in_the_arrays_own_memory(dtype, layout):
    original = positive_definite(9, dtype)
    a = LAYOUTS[layout](original.copy())
    A = fg.asmatrix(a)
    my_chol(A, 2)
    assert_close(np.tril(a), np.linalg.cholesky(original))
    assert np.array_equal(np.triu(a, 1), np.triu(original, 1))
    back = np.asarray(A)
    assert (back.ctypes.data, back.strides) == (a.ctypes.data, a.strides)


def test_reversed_arrays_and_vectors_need_no_copy():
    a, x, y = random(4, 3), np.arange(9.0), np.zeros(8)
    fg.gemv(1, a[::-1], x[::-3], 0, y[::2])
    assert_close(y[::2], a[::-1] @ x[::-3])
    assert not y[1::2].any()
    assert fg.asmatrix(x).shape == (9, 1) and fg.asmatrix(np.array(2.0)).shape == (1, 1)


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0)])
def test_empty_arrays_pass_both_ways(shape):
    assert np.asarray(fg.asmatrix(np.zeros(shape))).shape == shape
    assert np.from_dlpack(fg.Matrix("d", *shape, "cpu")).shape == shape


def test_either_protocol_is_enough():
    a, b = random(3, 2), array.array("d", [1, 2, 3])
    twice = 2 * a
    fg.scal(2, OnlyDlpack(a))
    fg.scal(2, b)
    assert np.array_equal(a, twice) and list(b) == [2, 4, 6]
    A = fg.asmatrix(a)
    assert np.shares_memory(np.from_dlpack(A.T), a) and np.array_equal(np.from_dlpack(A.T), a.T)
    assert memoryview(A[1:, :]).tolist() == a[1:].tolist()
    assert not np.shares_memory(np.from_dlpack(A, copy=True), a)


@pytest.mark.parametrize("cause", NEED_A_COPY)
def test_an_array_that_needs_a_copy_is_only_an_input(cause):
    original = random(3, 3)
    a, c = NEED_A_COPY[cause](original), np.zeros((3, 3))
    fg.copy(a, c)
    assert np.array_equal(c, original)
    with pytest.raises(ValueError, match=cause):
        fg.asmatrix(a)
    with pytest.raises(ValueError, match=f"{here(1)}: scal: .*cannot be an output.*{cause}"):
        fg.scal(2, a)
    with pytest.raises(ValueError, match=cause):
        fg.chol(fg.lower(a))
    assert np.array_equal(a, original)


def test_a_broadcast_array_is_an_input():
    c = np.zeros((3, 2))
    fg.copy(np.broadcast_to([1.0, 2.0], (3, 2)), c)
    assert c.tolist() == [[1, 2]] * 3


def test_a_read_only_array_stays_so():
    a = random(3, 3)
    a.flags.writeable = False
    for A in (fg.asmatrix(a), fg.asmatrix(OnlyDlpack(a))):
        assert A.is_read_only and A.T[1:, 1:].is_read_only
        assert not np.asarray(A).flags.writeable and not np.from_dlpack(A).flags.writeable
        with pytest.raises(ValueError, match="read-only"):
            A[0, 0] = 1
        with pytest.raises(BufferError, match="read-only"):
            A.__dlpack__()


@pytest.mark.parametrize("given, cause", [
    (np.eye(2, dtype=np.int64), "int64"), (np.array([["a"]]), "str"), (np.eye(2, dtype=object), "object"),
    (np.eye(2, dtype=np.longdouble), "float128"), ([[1.0]], "list"), (np.ma.masked_array([1.0], [True]), "mask"),
    (b"ab", "no element type")])
def test_other_types_are_refused(given, cause):
    with pytest.raises(TypeError, match=cause):
        fg.scal(2, given)


def test_matrix_copies_and_converts():
    a = np.array([[1, 2], [3, 4]])
    assert fg.matrix(a, device="cpu").type == fg.float64
    assert np.asarray(fg.matrix([[1, 2]], np.complex64, "sim")).tolist() == [[1, 2]]
    with pytest.raises(TypeError, match="complex"):
        fg.matrix([1j], fg.float64, "cpu")


def test_a_view_keeps_its_array_alive_and_no_longer():
    a = random(5, 5)
    wanted, alive = a[1:3, 1:3].T.copy(), weakref.ref(a)
    part = next(fg.sweep(fg.diagonal(fg.asmatrix(a)[1:, 1:]), fg.forward, 2))[4].T
    del a
    gc.collect()
    assert alive() is not None and np.array_equal(part, wanted)
    del part
    assert alive() is None


def test_an_array_keeps_its_matrix_alive():
    A = fg.Matrix(fg.float64, 700, 700, "cpu")
    fg.set(3, A)
    a = np.asarray(A[1:, :])
    del A
    fg.set(4, fg.Matrix(fg.float64, 700, 700, "cpu"))
    assert (a == 3).all()


def test_what_no_array_can_show_becomes_a_read_only_copy():
    a = random(3, 3, np.complex128)
    A = fg.asmatrix(a)
    for view, wanted in [(fg.lower(A), np.tril(a)), (A.H, a.conj().T), (fg.copy_of(A, "sim"), a),
                         (fg.unit(fg.upper(A)), np.triu(a, 1) + np.eye(3))]:
        assert np.array_equal(view, wanted) and not np.asarray(view).flags.writeable and np.array(view).flags.writeable
        with pytest.raises(ValueError):
            np.asarray(view, copy=False)
        with pytest.raises(BufferError):
            np.from_dlpack(view)


def test_slices_follow_numpy():
    a = random(5, 4)
    A = fg.asmatrix(a)
    slices = [slice(*each) for each in [(None,), (1, 3), (-2, None), (3, 1), (None, None, -1), (3, 0, -1), (9, 12),
                                        (-9, -12, -1), (1, 2, 5)]]
    for rows in slices:
        assert np.array_equal(A[:, 1][rows], a[rows, 1:2]) and np.array_equal(A[1, :][rows], a[1:2, rows])
        for cols in slices:
            assert np.array_equal(A[rows, cols], a[rows, cols]), (rows, cols)
    assert A[-1, 2] == a[-1, 2] and A[:].shape == (5, 4)
    assert list(A[1, :]) == list(a[1]) and list(A[:, 1]) == list(a[:, 1])
    assert fg.lower(A)[0, 1] == 0 and fg.unit(fg.lower(A))[1, 1] == 1 and float(A[1:2, 2:3]) == a[1, 2]
    for bad, error in [((5, 0), IndexError), ((0, 0, 0), IndexError), (np.s_[::2, :], ValueError),
                       ((1.5, 0), TypeError), (1, TypeError), (np.s_[1:], TypeError)]:
        with pytest.raises(error):
            A[bad]


def test_assigning_to_a_slice():
    A = fg.matrix(np.zeros((3, 3)), device="sim")
    A[0, 0], A[1, :], A[:, 2] = 7, [1, 2, 3], np.float32(5)
    A[1:, :] = A[:2, :]
    assert np.asarray(A).tolist() == [[7, 0, 5], [7, 0, 5], [1, 2, 5]]
    for element, cause in [((0, 1), "beyond the triangle"), ((1, 1), "unit diagonal")]:
        with pytest.raises(ValueError, match=cause):
            fg.unit(fg.lower(A))[element] = 9


@pytest.mark.parametrize("update", [operator.iadd, operator.isub, operator.imul, operator.itruediv])
def test_an_operator_in_place_writes_the_view(update):
    a, b = random(3, 3), 2 + random(3, 3, seed=1)
    for value in [3, np.float32(3), b, fg.asmatrix(b)]:
        A, L = fg.matrix(a, device="sim"), fg.matrix(a, device="cpu")
        assert update(A, value) is A
        expected = update(a.copy(), np.asarray(value))
        assert_close(A, expected)
        update(fg.lower(L), value)
        assert_close(L, np.tril(expected) + np.triu(a, 1))


def test_other_operators_in_place_are_refused():
    A = fg.asmatrix(np.eye(2))
    with pytest.raises(TypeError, match="only the operators"):
        A @= np.eye(2)


def test_a_refusal_by_the_package_names_the_line():
    with pytest.raises(fg.ElementTypeError) as caught:
        fg.asmatrix([1.0])
    assert f"test_arrays.py:{caught.tb.tb_lineno}: " in str(caught.value) and caught.value.code != 0


def test_repr_and_pickle():
    A = fg.lower(np.array([[1.0, 2.0], [3.0, 4.0]]))
    assert repr(A) == repr(pickle.loads(pickle.dumps(A))) == "<View 2 x 2 float64 on cpu, lower>\n[[1. 0.]\n [3. 4.]]"
    assert repr(fg.Matrix("s", 2000, 2000, "sim:1")) == "<Matrix 2000 x 2000 float32 on sim:1>"


def test_a_stack_of_matrices_is_a_batch():
    stack = np.array([positive_definite(4, seed=seed) for seed in range(5)])
    info = np.ones(5, np.int32)
    with pytest.raises(ValueError, match="stored by columns"):
        fg.chol_batch(fg.lower(stack), info)
    wanted = np.linalg.cholesky(stack)
    batch = fg.asmatrix(stack.transpose(0, 2, 1))
    fg.chol_batch(fg.lower(batch), info)
    assert not info.any() and np.shares_memory(fg.members(batch, 5), stack)
    assert_close(np.tril(fg.members(batch, 5)), wanted)
    assert np.array_equal(fg.members(fg.matrix(wanted, device="sim"), 5), wanted)


def test_files(tmp_path):
    a = random(3, 2)
    fg.write_matrix(tmp_path / "é.csv", a)
    assert np.array_equal(fg.read_matrix(tmp_path / "é.csv"), a)
    with pytest.raises(OSError, match="missing.mtx"):
        fg.read_matrix(tmp_path / "missing.mtx")
