"""Operations that are defined in Python."""
import runpy

import numpy as np
import pytest
import scipy.linalg

import flamegpu as fg
from support import SOURCE, assert_close, here, random


@pytest.fixture
def sylvester():
    """Each use defines it again, as running a notebook's cell does."""
    names = {}
    file = SOURCE / "examples/sylvester.py"
    exec(compile(file.read_text(), str(file), "exec"), names)
    return names["sylvester"]


def test_its_loops_are_derived_and_checked(sylvester):
    assert len(fg.derive(sylvester, type="d").variants) == 16
    assert len(sylvester.variants) == 2 * 14
    assert fg.show(sylvester, plan="var1").algorithms[0]["invariant"] == "CBL = XBL"


@pytest.mark.parametrize("plan", [None, "var2:16", "recursive"])
@pytest.mark.parametrize("blocks", [None, fg.Blocks(16, threads=3)])
@pytest.mark.parametrize("device", ["cpu", "sim"])
def test_it_runs_by_any_plan_and_by_blocks(sylvester, plan, blocks, device):
    m, n = (70, 50) if device == "cpu" else (34, 5)
    a, b, c = np.triu(random(m, m)) + 9 * np.eye(m), np.triu(random(n, n)) + 9 * np.eye(n), random(m, n)
    A, B, C = (fg.matrix(each, device=device) for each in (a, b, c))
    with fg.Scope(blocks):
        sylvester(fg.upper(A), fg.upper(B), C, plan=plan)
    assert_close(C, scipy.linalg.solve_sylvester(a, b, c))


def test_it_is_timed_beside_its_peer(sylvester):
    rows = fg.compare(sylvester, n=40, plan="var1", block=20, rounds=1).rows
    assert len(rows) >= 2 and all(row["ok"] for row in rows)


def test_a_wrong_pme_is_found(tmp_path):
    (tmp_path / "wrong.py").write_text((SOURCE / "examples/sylvester.py").read_text().replace("(-1, C.TL", "(1, C.TL"))
    with pytest.raises(fg.Failure, match="the PME of sylvester that cuts m and n is wrong"):
        fg.derive(runpy.run_path(str(tmp_path / "wrong.py"))["sylvester"])


def test_calls_are_checked_against_the_definition(sylvester):
    A = fg.upper(np.eye(2))
    with pytest.raises(fg.ArgumentError, match=f"{here(1)}: sylvester: sizes do not conform"):
        sylvester(A, A, np.eye(3))
    with pytest.raises(ValueError, match="must be upper triangles"):
        sylvester(A.T, A, np.eye(2))
    with pytest.raises(TypeError, match=r"takes \(A, B, C\)"):
        sylvester(A)


def scaled_copy(**fields):
    """B := weight alpha A + beta B, with the first column of A in a second output."""
    def leaf(call):
        A, B, x = call.operands
        fg.axpby(call.attributes["weight"] * call.alpha, A, call.beta, B)
        fg.copy(A[:, 0], x)
        return True

    parameters = [fg.Parameter("A", fg.Access.read, "m", "n"), fg.Parameter("B", fg.Access.update, "m", "n"),
                  fg.Parameter("x", fg.Access.write, "k", "1", shape=lambda call: (fg.extent(call, "m"), 1))]
    return fg.register_operation("scaled_copy", parameters, **{
        "scalars": fg.Scalars.alpha_beta, "leaf": leaf, "attributes": {"weight": 1.0}, "constraints": ["m >= n"],
        "types": [np.float64], **fields})


def test_scalars_attributes_shapes_and_limits():
    operation = scaled_copy()
    a, b = random(3, 2), np.ones((3, 2))
    x = fg.output_for(fg.Call(operation, [a, b]), 2)
    operation(2, a, 5, b, x, weight=3)
    assert_close(b, 6 * a + 5)
    assert list(x) == list(a[:, 0])
    for arguments, cause in [((a.T, 1, b.T, x[:2]), "needs m >= n"), ((a, 1, b, x[:2]), "x needs 3 rows"),
                             ((a.astype("f"), 1, b.astype("f"), np.zeros(3, "f")), "takes only double")]:
        with pytest.raises(fg.Error, match=cause):
            operation(1, *arguments)


@pytest.mark.parametrize("blocks", [None, fg.Blocks(2, threads=2)])
def test_an_exception_in_a_leaf_comes_back_as_itself(blocks):
    problem = KeyError("mine")

    def leaf(call):
        raise problem
    with pytest.raises(KeyError) as caught, fg.Scope(blocks):
        scaled_copy(leaf=leaf)(1, np.eye(4), 1, np.eye(4), np.zeros(4))
    assert caught.value is problem
    with pytest.raises(TypeError, match="leaf returned None, and must return True or False"):
        scaled_copy(leaf=lambda call: None)(1, np.eye(4), 1, np.eye(4), np.zeros(4))


def test_a_bad_definition_is_refused():
    for fields, cause in [({"pmes": [print]}, "list of fg.Pme"), ({"constraints": ["m >= z"]}, "constraint"),
                          ({"pmes": [fg.Pme("q", lambda alpha, A, B, x: None)]}, "not dimensions"),
                          ({"pmes": [fg.Pme("m", lambda A: None)]}, "take the operands"), ({"result": 3}, "result"),
                          ({"pmes": [fg.Pme("m", lambda alpha, A, B, beta, x: None)]}, "must not take beta"),
                          ({"pmes": [fg.Pme("m", fg.chol)]}, "not written in Python")]:
        with pytest.raises(fg.Error, match=cause):
            scaled_copy(**fields)
    earlier, _ = scaled_copy(), scaled_copy()
    with pytest.raises(fg.Error, match="defined again"):
        fg.check(earlier)


@pytest.fixture
def backward():
    """A = Lᴴ L, from the bottom right up."""
    def pme(A):
        operation(A.BR)
        fg.trsm(fg.left, 1, A.BR.H, A.BL)
        fg.herk(-1, A.BL.H, 1, A.TL)
        operation(A.TL)

    def leaf(call):
        if call.operands[0].length == 1:
            fg.square_root(call.operands[0])
        return call.operands[0].length == 1

    parameter = fg.Parameter("A", fg.Access.update, "n", "n", fg.Structure.positive_definite)
    operation = fg.register_operation("backward", [parameter], leaf=leaf, pmes=[fg.Pme("n", pme)])
    return operation


@pytest.mark.parametrize("blocks", [[], [fg.Blocks(tile=2)]])
def test_the_info_of_a_backward_factorization_counts_from_the_top(backward, blocks):
    a = np.diag([1.0, 1, 1, 1, 1, 1, -1, 1, 1])
    with fg.Scope(*blocks) as scope:
        backward(fg.lower(fg.asmatrix(a)[1:, 1:]))
    assert scope.info == 6


def test_the_other_triangle_needs_a_reduction(backward):
    a = np.eye(4) + 1
    with pytest.raises(ValueError, match="A names its upper triangle, but .* written for the lower"):
        backward(fg.upper(a))
    assert np.array_equal(a, np.eye(4) + 1)


def test_a_stated_invariant_a_reduction_and_a_peer_on_numpy_arrays():
    """A := 2 A, on the lower triangle. The peer keeps a view and an array beyond the tool's run."""
    kept = []

    def loop(A, nb):
        assert A.is_lower
        for _, _, _, A10, A11, *_ in fg.sweep(fg.diagonal(A), fg.forward, nb):
            fg.scal(2, A10)
            fg.scal(2, A11)

    def reduce(call):
        call.operands = [A.T if A.is_upper else A for A in call.operands]

    def residual(before, after):
        error = fg.copy_of(after.operands[0])
        fg.axpy(-2, fg.copy_of(before.operands[0]), error)
        return fg.scaled_norm(error, fg.norm1(before.operands[0]))

    def peer(call):
        a = np.asarray(fg.general(call.operands[0]))
        a[np.tril_indices(len(a))] *= 2
        kept[:] = call.operands[0], a

    twice = fg.register_operation(
        "twice", [fg.Parameter("A", fg.Access.update, "n", "n", fg.Structure.symmetric)], reduce=reduce,
        residual=residual, variants=[fg.Variant("rows", loop, "ATL = 2 ÂTL", fg.Pme("n", lambda A: fg.scal(2, A.TL)))],
        flops=lambda call: 1, peer=fg.Peer("numpy", function=peer), test_matrices={"ones": lambda A: fg.set(1, A)})
    assert fg.check(twice).invariant == "ATL = 2 ÂTL"
    a = np.ones((2, 2))
    twice(fg.upper(a))
    assert a.tolist() == [[2, 2], [1, 2]]
    assert all(row["ok"] for row in fg.compare(twice, n=300, matrix="ones", block=64, rounds=1).rows)
    assert repr(kept[0]) == "<View 300 x 300, freed>" and kept[1][0, 1] == 1
    with pytest.raises(fg.Error, match="has already been freed"):
        fg.scal(2, kept[0])
