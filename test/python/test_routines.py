"""The routines: that all are there, that each reaches the right C++ function, and that misuse is an exception."""
import inspect
import itertools
import pickle
import re

import numpy as np
import pytest

import flamegpu as fg
from support import SOURCE, TYPES, assert_close, here, my_chol, positive_definite, random

# docs/reference/python-api.md says what takes the place of these.
LEFT_OUT = {"announce", "attach_quantized", "attribute_of", "allowed_sizes", "broken_constraint", "download_async",
            "expand", "name_of", "packed_sizes", "read_through", "register_announced", "register_backend",
            "reject_low_bit", "spread_of", "upload_async"}
OTHER_PARAMETERS = {"copy_of", "download_quantized", "quantize", "spread_matrix", "transfer", "transfer_async",
                    "upload_quantized"}


def cpp_functions():
    """The name of each function in namespace flag, with the names of its parameters."""
    for header in sorted((SOURCE / "flamegpu/api").glob("*.hpp")):
        text = re.sub(r"namespace (core|flag::\w+) \{.*?\}  // namespace \1", "", header.read_text(), flags=re.S)
        for name, parameters in re.findall(r"^(?:\[\[\w+\]\] )?FLAG_API [^(;{]*?(\w+)\(([^;]*)\)[ \w]*;", text, re.M):
            yield name, re.findall(r"(\w+)(?: = [^,]*)?(?:,|$)", parameters)


def test_every_cpp_function_is_there_with_its_parameters():
    functions = list(cpp_functions())
    assert len(functions) > 150
    assert {name for name, _ in functions if not hasattr(fg, name)} == LEFT_OUT
    compared = 0
    for name, parameters in functions:
        signatures = [each[0] for each in getattr(getattr(fg, name, None), "__nb_signature__", ())]
        names = [re.findall(r"(\w+):", signature) for signature in signatures]
        if "site" in parameters and names and name not in OTHER_PARAMETERS:
            assert parameters[:-1] in names, name
            compared += 1
    assert compared > 120


def test_each_routine_is_bound_to_the_function_of_its_name():
    text = (SOURCE / "python/binding/routines.cpp").read_text()
    pairs = re.findall(r'm\.def\("(\w+)", bound\((\w+)\)', text)
    assert len(pairs) > 100 and [pair for pair in pairs if pair[0] != pair[1]] == []


def test_everything_has_a_docstring_and_an_entry_in_the_manual():
    manual = (SOURCE / "docs/reference/python-api.md").read_text() + (SOURCE / "docs/reference/cpp-api.md").read_text()
    for name in dir(fg):
        member = getattr(fg, name)
        if name.startswith("_") or not callable(member):
            continue
        signatures = getattr(member, "__nb_signature__", None)
        assert signatures[0][1] if signatures else inspect.getdoc(member), name
        assert re.search(rf"`[\w.]*\b{name}\b", manual), name


def test_no_routine_writes_a_read_only_array():
    """Calls each routine with many kinds of operands. Whatever it accepts, it must leave a read-only one alone."""
    kinds = [lambda: positive_definite(3), lambda: fg.lower(positive_definite(3)), lambda: random(3, 1),
             lambda: np.full((1, 1), 2.0), lambda: np.array([1, 1, 0], np.int32), lambda: np.full((1, 1), 1, np.int32)]
    others = {"complex | flamegpu._core.View": 0.5, "complex | View": 0.5, "int": 1, "float": 2.0}
    refusals = set()
    for name, _ in cpp_functions():
        for signature, *_ in getattr(getattr(fg, name, None), "__nb_signature__", ()):
            types = re.findall(r"\w+: ([^,=]+?)(?:,|\) ->)", signature)
            fixed = [fg.left if "Side" in each else fg.Structure.general if "Structure" in each else others.get(each)
                     for each in types]
            places = [k for k, each in enumerate(types) if each.endswith("ArrayLike") and "View" in each]
            if fixed.count(None) != len(places):
                continue
            for choice in itertools.product(kinds, repeat=len(places)):
                arguments = list(fixed)
                for k, make in zip(places, choice):
                    arguments[k] = make()
                try:
                    getattr(fg, name)(*arguments)
                except fg.Error:
                    continue
                for k, make in zip(places, choice):
                    frozen = np.array(fg.general(make()))
                    frozen.flags.writeable, before = False, frozen.copy()
                    view = fg.lower(frozen) if getattr(arguments[k], "is_lower", False) else frozen
                    try:
                        getattr(fg, name)(*arguments[:k], view, *arguments[k + 1:])
                    except fg.Error as error:
                        refusals |= {name} if "read-only" in str(error) else set()
                    assert np.array_equal(frozen, before), name
    assert len(refusals) > 100


@pytest.mark.parametrize("device", ["cpu", "sim"])
@pytest.mark.parametrize("dtype", TYPES)
def test_products_and_factorizations(dtype, device):
    a, b = positive_definite(7, dtype), random(7, 3, dtype)
    alpha = 2 - 1j if a.dtype.kind == "c" else np.float32(2)
    A, B, C = (fg.matrix(each, device=device) for each in (a, b, b))
    fg.gemm(alpha, A.H, B, A[:1, :1], C, plan="var1:2")
    assert_close(C, alpha * a.conj().T @ b + a[0, 0] * b)
    p = fg.pivots_for(A)
    assert fg.lu(A, p) == 0
    fg.lu_solve(fg.left, A, p, B)
    assert_close(B, np.linalg.solve(a, b))
    assert fg.chol(fg.lower(fg.matrix(np.diag([1, -1]), dtype, device))) == 2


def test_solve_returns_an_array_of_the_kind_that_it_was_given():
    x = fg.solve(np.eye(2), np.ones(2))
    assert type(x) is np.ndarray and x.tolist() == [1, 1] and x.flags.writeable
    a, b = random(6, 3), random(6, 2, np.complex64)
    assert_close(fg.solve(a, b), np.linalg.lstsq(a, b)[0])
    assert fg.solve([[2, 0], [0, 4]], [2, 2]).tolist() == [1, 0.5]
    X = fg.solve(fg.matrix(a, device="sim"), fg.matrix(a, device="sim"))
    assert X.device == fg.Device("sim")
    assert_close(X, np.eye(3))


def test_a_solve_that_fails_says_so():
    ones, x = np.ones((2, 2)), np.zeros(2)
    with pytest.raises(fg.SolveError, match="singular"):
        fg.solve(ones, [1, 2])
    assert fg.solve(ones, np.ones(2), x).status == fg.SolveStatus.singular
    assert_close(fg.solve_min_norm(ones, [2, 2]), [1, 1])
    nearly = fg.Matrix("d", 20, 20, "cpu")
    fg.randomize_with_condition(nearly, fg.Structure.general, 1.5e15, 1)
    with pytest.warns(fg.AccuracyWarning):
        fg.solve(nearly, random(20, 1))


def test_refinement():
    a, b = positive_definite(8), random(8, 2)
    wanted, x = np.linalg.solve(a, b), b.copy()
    factors = fg.Factorization(fg.lower(a.copy()), fg.Precision.mixed)
    assert factors.solve(x).info == 0 and factors.precision == fg.Precision.mixed
    assert_close(x, wanted)
    assert fg.refine(a, b, factors.substitute).converged
    assert_close(b, wanted)


def test_quantized_products():
    format = fg.Quantization(8, 16)
    W = fg.quantize(random(4, 32, np.float32), format)
    w, x, y = np.zeros((4, 32), np.float32), random(32, 1, np.float32), np.zeros((4, 1), np.float32)
    fg.dequantize(W, w)
    codes, scales, _ = fg.download_quantized(W)
    fg.qgemv(fg.upload_quantized(4, 32, format, codes, scales, device="cpu"), x, y)
    assert_close(y, w @ x)


def test_a_scope_gives_its_info_at_the_end():
    a = positive_definite(100)
    wanted, bad = np.linalg.cholesky(a), np.diag([1.0, 1, -1])
    with fg.Scope(fg.Blocks(16, threads=2)) as scope:
        my_chol(a, 32)
        assert fg.chol(fg.lower(bad)) == 0
    assert scope.info == 3
    assert_close(np.tril(a), wanted)
    assert fg.attempt(lambda: fg.chol(fg.lower(-np.eye(2)))) == 1


def test_a_tiled_scope_keeps_what_its_tasks_need_and_frees_the_rest():
    total = np.zeros((40, 40))
    with fg.Scope(fg.Blocks(16)):
        for _ in range(1500):
            fg.axpy(1, np.ones((40, 40)), total)
    assert (total == 1500).all()


def test_scopes_that_end_out_of_order_are_an_error():
    def inside():
        with fg.Scope():
            yield
    suspended = inside()
    with pytest.raises(fg.Error, match="must end in order"), fg.Scope():
        next(suspended)
    with pytest.raises(fg.Error, match="must end in order"):
        next(suspended)
    assert fg.chol(fg.lower(-np.eye(2))) == 1


def test_small_calls_in_a_scope_share_a_launch():
    A = fg.matrix(positive_definite(16), device="sim")
    before = fg.counters_of("sim")
    with fg.Scope():
        my_chol(A, 1)
    assert (fg.counters_of("sim") - before).launches == 1


@pytest.mark.parametrize("device", ["cpu", "sim"])
def test_a_python_loop_runs_on_a_batch(device):
    stack = np.array([positive_definite(5, seed=seed) for seed in range(6)])
    stack[4, 2, 2] = -1
    batch, info = fg.matrix(stack, device=device), fg.Matrix(fg.int32, 6, 1, device)
    fg.for_each_member([batch], info, lambda A: my_chol(A, 1))
    assert list(info) == [0, 0, 0, 0, 3, 0]
    assert_close(np.tril(fg.members(batch, 6)[:4]), np.linalg.cholesky(stack[:4]))


def test_a_replay_keeps_its_matrices():
    A = fg.matrix(np.zeros((4, 4)), device="sim")
    temporary = [fg.matrix(np.ones((4, 4)), device="sim")]
    replay = fg.Replay("sim", lambda: fg.axpy(1, fg.copy_of(temporary.pop()), A))
    assert (replay(), replay()) == (0, 0) and (np.asarray(A) == 2).all()


def test_matrices_that_are_spread():
    a = positive_definite(24)
    A = fg.spread_matrix(fg.float64, 24, 24, 8, [0, 1], "sim")
    fg.upload(a, A)
    assert fg.chol(fg.lower(A)) == 0
    assert_close(fg.lower(A), np.linalg.cholesky(a))


def test_plans_and_devices():
    plan = fg.Plan("var3:64/unb_var2")
    assert (plan.variant, plan.block, plan.inner) == ("var3", 64, fg.Plan("unb_var2"))
    values = plan, fg.Device("sim", 1), fg.float32, fg.operation("lu")
    assert pickle.loads(pickle.dumps(values)) == values
    assert {each.name: each.available for each in fg.backends()}["cpu"]
    assert fg.epsilon(np.float32) == 2.0**-24 and fg.real_type("z") == fg.float64


def test_an_error_names_the_users_line():
    a = random(3, 2)
    for _ in range(2):
        with pytest.raises(fg.ArgumentError, match=f"^{here(1)}: gemm: sizes do not conform") as caught:
            fg.gemm(1, a, a, 0, np.eye(3))
        with pytest.raises(fg.ElementTypeError, match=f"^{here(1)}: axpy: mixed types"):
            fg.axpy(1, a.astype("f"), a)
        with pytest.raises(ValueError, match=f"^{here(1)}: part_2x1: the side is"):
            fg.part_2x1(a, 1, fg.TL)
        with pytest.raises(MemoryError, match=f"^{here(1)}: Matrix"):
            fg.Matrix(fg.float64, 2**30, 2**30, "cpu")
    assert pickle.loads(pickle.dumps(caught.value)).code == -2


@pytest.mark.filterwarnings("ignore")
def test_no_argument_ends_the_interpreter():
    """Calls everything with arguments that are drawn at random, of which most are wrong."""
    generator = np.random.default_rng(7)
    chol = fg.operation("chol")

    def values():
        a = fg.asmatrix(random(3, 3))
        return [None, -1, 0, 2, 2**62, 1.5, float("nan"), 1j, "", "var1", "cpu", "n", (), [a], a, a, a, a, fg.lower(a),
                a[:, 0], a[:0, :], a[:1, :1], fg.reverse_rows(a), np.array([5, -7, 9], np.int32),
                np.ones((1, 1), np.int32), np.ones(3, np.float16), fg.left, fg.forward, fg.TL, fg.float64, fg.quantized,
                fg.Structure.hermitian, chol,
                fg.Call(chol, []), fg.Call(chol, [fg.lower(a)]), fg.diagonal(a), fg.Quantization(), lambda *_: None,
                fg.View.__new__(fg.View)]
    changes_state = {"set_default_device", "set_threads", "write_matrix", "register_operation", "register_variant",
                     "check", "compare", "derive", "new", "show", "trace"}
    refused = 0
    for name in sorted(set(dir(fg)) - changes_state):
        function = getattr(fg, name)
        signatures = getattr(function, "__nb_signature__", None)
        most = signatures[0][0].count(":") if signatures else 4
        choices = values()
        for _ in range(60 if callable(function) and not name.startswith("_") else 0):
            try:
                count = max(most - generator.integers(3), 1)
                function(*(choices[k] for k in generator.integers(len(choices), size=count)))
            except Exception:
                refused += 1
    assert refused > 5000
