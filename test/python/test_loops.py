"""Sweeps, and FLAME/C's partitioning calls."""
import numpy as np
import pytest

import flamegpu as fg
from support import assert_close, here, my_chol, positive_definite


def zeros(m, n):
    return fg.asmatrix(np.zeros((m, n)))


def diagonal_orders(blocks):
    side = round(len(blocks) ** 0.5)
    return [blocks[k * (side + 1)].length for k in range(side)]


def test_a_sweep_moves_in_either_direction():
    A = zeros(5, 5)
    assert [diagonal_orders(each) for each in fg.sweep(fg.diagonal(A), fg.forward, np.int64(2))] == \
        [[0, 2, 3], [2, 2, 1], [4, 1, 0]]
    assert [[part.width for part in each] for each in fg.sweep(fg.columns(A), fg.backward, 3)] == [[2, 3, 0], [0, 2, 3]]
    assert list(fg.sweep(fg.rows(zeros(0, 4)), fg.forward, 1)) == []


def test_several_operands_and_several_blocks():
    A, p = zeros(5, 5), zeros(3, 1)
    loop = fg.sweep(fg.diagonal(A), fg.shorter(fg.rows(p)), fg.forward, fg.exposing(1, 1, 2).advancing(2))
    found = [(diagonal_orders(a), len(b)) for a, b in loop]
    assert found == [([0, 1, 1, 2, 1], 5), ([2, 1, 1, 1, 0], 5)]
    assert [each[4].shape for each in fg.sweep_2d(fg.grid(zeros(3, 5), fg.backward, fg.forward), 2)] == \
        [(2, 2), (1, 2), (0, 1)]


def test_a_function_may_choose_each_step():
    loop = fg.sweep(fg.rows(zeros(8, 1)), fg.forward, lambda AB: max(AB.length // 2, 1))
    assert [A1.length for _, A1, _ in loop] == [4, 2, 1, 1]


def test_cutting_and_joining():
    a = np.arange(16.0).reshape(4, 4)
    ATL, ATR, ABL, ABR = fg.partition(fg.diagonal(a), 1)
    assert np.array_equal(fg.merged(ATL, ATR, ABL, ABR), a) and np.array_equal(fg.stacked(ATR, ABR), a[:, 1:])
    assert np.array_equal(fg.merge_1x2(ABL, ABR), a[1:]) and float(fg.split_first(fg.diagonal_of(ABR))[0]) == 5


@pytest.mark.parametrize("arguments, cause", [
    (lambda A: (fg.diagonal(A), fg.forward, 0), "would never end"),
    (lambda A: (fg.diagonal(A), fg.forward, lambda rest: 0), "would never end"),
    (lambda A: (fg.diagonal(A), fg.forward, 1.5), "must be an integer"),
    (lambda A: (A, fg.forward, 1), r"must be diagonal\(A\)"),
    (lambda A: (fg.diagonal(A), 1), "a direction and a step"),
    (lambda A: (fg.rows(A), fg.rows(A[1:, :]), fg.forward, 1), "do not conform")])
def test_a_bad_sweep_is_refused(arguments, cause):
    with pytest.raises(fg.Error, match=f"{here(1)}: sweep: .*{cause}"):
        list(fg.sweep(*arguments(zeros(3, 3))))


def flame_chol(A, nb, continues=True):
    ATL, ATR, ABL, ABR = fg.part_2x2(A, 0, 0, fg.TL)
    while ATL.length < A.length:
        b = min(nb, ABR.length)
        A00, A01, A02, A10, A11, A12, A20, A21, A22 = fg.repart_2x2_to_3x3(ATL, ATR, ABL, ABR, b, b, fg.BR)
        fg.trsm(fg.right, 1, fg.lower(A00).H, A10)
        fg.herk(-1, A10, 1, fg.lower(A11))
        my_chol(A11, 1)
        parts = fg.cont_with_3x3_to_2x2(A00, A01, A02, A10, A11, A12, A20, A21, A22, fg.TL)
        if continues:
            ATL, ATR, ABL, ABR = parts


def test_a_loop_in_the_style_of_flame_c():
    a = positive_definite(150)
    wanted = np.linalg.cholesky(a)
    flame_chol(fg.asmatrix(a), 1)
    assert_close(np.tril(a), wanted)
    assert fg.check("chol", flame_chol).invariant_name == "var1"


def test_a_loop_that_makes_no_progress_is_stopped():
    with pytest.raises(fg.Error, match="makes no progress"):
        flame_chol(fg.asmatrix(positive_definite(4)), 2, continues=False)
    assert fg.check("chol", lambda A, nb: flame_chol(A, nb, False)).kind == "progress"


def test_the_other_partitionings_move_on():
    A = zeros(6, 6)
    AT, AB = fg.cont_with_3x1_to_2x1(*fg.repart_2x1_to_3x1(*fg.part_2x1(A, 1, fg.BOTTOM), 2, fg.TOP), fg.BOTTOM)
    AL, AR = fg.cont_with_1x3_to_1x2(*fg.repart_1x2_to_1x3(*fg.part_1x2(A, 1, fg.LEFT), 3, fg.RIGHT), fg.LEFT)
    assert (AB.shape, AL.shape, fg.merge_2x1(AT, AB).shape) == ((3, 6), (6, 4), (6, 6))
    parts = fg.part_2x2(A, 0, 0, fg.TL)
    parts = fg.cont_with_4x4_to_2x2(*fg.repart_2x2_to_4x4(*parts, 1, 2, 1, fg.BR), fg.TL)
    parts = fg.cont_with_5x5_to_2x2(*fg.repart_2x2_to_5x5(*parts, 1, 2, 1, 2, fg.BR), fg.TL)
    assert parts[0].shape == (4, 4) and fg.merge_2x2(*parts).shape == (6, 6)
