"""Another library's arrays on an NVIDIA card. The emulator reports any two accesses whose streams are not ordered."""
import numpy as np
import pytest

import cuda_arrays
import flamegpu as fg
from support import assert_close, my_chol, positive_definite, random

card = next(each for each in fg.backends() if each.name == "cuda")
pytestmark = pytest.mark.skipif(not card.available, reason=f"it needs an NVIDIA GPU: {card.reason}")


def on_card(a):
    return cuda_arrays.Array(a.shape).set(a)


def test_a_loop_runs_in_the_producers_memory():
    a = positive_definite(24)
    array = on_card(a)
    A = fg.asmatrix(array)
    assert array.asked == [1] and not A.device.on_host
    my_chol(A, 8)
    assert_close(np.tril(array.get()), np.linalg.cholesky(a))


def test_the_two_libraries_may_take_turns():
    a, b = random(8, 8), random(8, 8, seed=2)
    source, target = on_card(a), on_card(a)
    A, C = fg.asmatrix(source), fg.asmatrix(target)
    for values in (b, a):
        source.set(values)
        fg.gemm(1, A, A, 0, C)
        assert_close(target.get(), values @ values)
    fg.scal(0, target.set(a))
    assert not target.get().any()


@pytest.mark.parametrize("blocks", [None, fg.Blocks(8)])
def test_a_scope_orders_its_work_at_its_ends(blocks):
    a, array = positive_definite(24), on_card(np.zeros((24, 24)))
    A = fg.asmatrix(array)
    array.set(a)
    with fg.Scope(blocks):
        my_chol(A, 8)
        fg.scal(2, A)
    assert_close(np.tril(array.get()), 2 * np.linalg.cholesky(a))


def test_a_replay_is_ordered_too():
    array = on_card(np.zeros((4, 4)))
    A = fg.asmatrix(array)
    replay = fg.Replay(A.device, lambda: fg.scal(2, A))
    array.set(3)
    replay()
    assert (array.get() == 6).all()


def test_the_consumer_sees_our_work_and_we_see_its():
    a = random(6, 6)
    A = fg.matrix(a, device="cuda")
    fg.scal(2, A)
    array = cuda_arrays.from_dlpack(A.T)
    assert np.array_equal(array.get(), 2 * a.T)
    array.set(a)
    fg.scal(3, A)
    assert np.array_equal(array.get(), 3 * a)
    del A
    fg.set(0, fg.Matrix(fg.float64, 6, 6, "cuda"))
    assert np.array_equal(array.get(), 3 * a)


def test_a_tensor_is_given_back_with_its_last_view():
    before = len(cuda_arrays.exports)
    part = fg.asmatrix(on_card(np.eye(3)))[1:, 1:]
    assert len(cuda_arrays.exports) == before + 1 and part[0, 0] == 1
    del part
    assert len(cuda_arrays.exports) == before


def test_solve_answers_in_the_producers_kind():
    a, b = positive_definite(6), random(6, 1)
    x = fg.solve(on_card(a), on_card(b))
    assert isinstance(x, cuda_arrays.Array)
    assert_close(x.get(), np.linalg.solve(a, b))


def test_the_host_and_the_card_do_not_mix():
    with pytest.raises(ValueError, match="mixed devices"):
        fg.copy(np.eye(2), on_card(np.eye(2)))
    with pytest.raises(ValueError, match="not in the memory of"):
        fg.asmatrix(on_card(np.eye(2)), "cpu")


def test_the_tools_work_after_the_card_has_been_used():
    fg.scal(2, fg.matrix(np.eye(2), device="cuda"))
    assert fg.check("chol", my_chol) and fg.check("chol", my_chol, backend="cuda", type="d", n=9)
    assert fg.trace("chol", my_chol, n=12).plans[0]["counters"]["launches"] > 0
    rows = fg.compare("chol", my_chol, n=16, plan="my_chol", block=8, backend="cuda", rounds=1).rows
    assert {"my_chol", "cuSOLVER"} <= {row["name"] for row in rows} and all(row["ok"] for row in rows)
