"""check, derive, show, trace and compare, from Python and from the command."""
import inspect
import json
import os
import pickle
import subprocess
import sys
import time

import numpy as np
import pytest

import flamegpu as fg
from support import SOURCE, here, my_chol, positive_definite


def wrong_sign(A, nb):
    for A00, A01, A02, A10, A11, A12, A20, A21, A22 in fg.sweep(fg.diagonal(A), fg.forward, nb):
        fg.chol(fg.lower(A11))
        fg.trsm(fg.right, 1, fg.lower(A11).H, A21)
        fg.herk(1, A21, 1, fg.lower(A22))


WRONG_LINE = here(-3)


def test_a_right_loop_passes_and_leaves_no_variant_behind():
    variants = fg.operation("chol").variants
    for backend in ("cpu", "sim"):
        report = fg.check("chol", my_chol, backend=backend, type="z")
        assert report and (report.invariant_name, report.block, report["name"]) == ("var3", None, "my_chol")
    assert str(report).startswith("ok: my_chol") and "$" in report._repr_markdown_()
    assert pickle.loads(pickle.dumps(report)) == report
    assert fg.show("chol", my_chol).algorithms[0]["name"] == "my_chol"
    assert fg.operation("chol").variants == variants


def test_a_wrong_loop_gets_its_block_its_line_and_its_fix():
    report = fg.check("chol", my_chol, wrong_sign)
    assert not report and [each["ok"] for each in report.variants] == [True, False]
    assert (report.kind, report.iteration, report.block, report.source) == ("invariant", 1, "A22", WRONG_LINE)
    assert report.mend.startswith("flip the sign")


def test_whatever_a_loop_does_is_a_verdict():
    def raises(A):
        return undefined  # noqa: F821
    report = fg.check("chol", raises)
    assert (report.kind, report.source) == ("misuse", here(-2)) and "NameError" in report.message

    def spins(A):
        while True:
            pass

    def calls(A):
        while True:
            try:
                fg.scal(1, A)
            except Exception:
                pass

    def recurses(A):
        recurses(A)
    assert [each["kind"] for each in fg.check("chol", spins, calls, timeout=0.2).variants] == ["hang", "hang"]
    assert fg.check("chol", my_chol)
    assert "RecursionError" in fg.check("chol", recurses).message
    assert "SystemExit" in fg.check("chol", lambda A: sys.exit(3)).message
    assert fg.check("chol", lambda A: None).kind == "result"


def test_what_a_loop_prints_is_shown_up_to_a_limit(capsys):
    assert fg.check("chol", lambda A, nb: (print("size", A.length, "\n" * 9), my_chol(A, nb)))
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("size") and len(lines) == 201


def test_the_signature_says_what_a_loop_gets():
    def with_plan(A, plan):
        assert isinstance(plan, fg.Plan)
        my_chol(A, plan.block)

    def with_alpha(alpha, A, B, C, nb):
        for (_, A1, _), (_, C1, _) in fg.sweep(fg.rows(A), fg.rows(C), fg.forward, nb):
            fg.gemm(alpha, A1, B, 1, C1)
    assert fg.check("chol", with_plan, lambda A: my_chol(A, 1), type=fg.float32)
    assert fg.check("gemm", with_alpha, type="d")
    with pytest.raises(ValueError, match="must take the operands of gemm, A, B, C"):
        fg.check("gemm", my_chol)
    with pytest.raises(TypeError, match="the operation comes first"):
        fg.check(my_chol)
    with pytest.raises(ValueError, match="no operation 'cholesky'"):
        fg.check("cholesky", my_chol)


def test_problems_of_the_users_choice():
    assert "a given matrix" in fg.check("chol", my_chol, matrix=positive_definite(20)).message
    assert fg.check("chol", my_chol, n=[5, 30], cond=1e3, type="d")
    with pytest.raises(ValueError, match="not positive definite"):
        fg.check("chol", my_chol, matrix=-np.eye(3))


def test_derive_and_show():
    derived = fg.derive("chol")
    assert [each["name"] for each in derived.variants] == ["var1", "var2", "var3"]
    assert "A_{11}" in derived._repr_markdown_()
    shown = fg.show("chol", my_chol)
    assert shown.algorithms[0]["updates"] == derived.variants[2]["updates"]
    assert "Repartition" in str(shown) and shown.latex.startswith("\\documentclass")


def test_a_skeleton_is_a_loop_without_its_updates():
    names = {}
    exec(fg.new("ttmm", 1), names)
    assert not fg.check("ttmm", names["my_ttmm_var1"], type="d")


def test_trace(tmp_path):
    traced = fg.trace("chol", my_chol, n=48, tile=16)
    [run] = traced.plans
    assert run["residual"] < fg.residual_limit and run["counters"]["launches"] > 0 and "herk" in str(traced)
    assert "fg.herk(-1, A21, 1, fg.lower(A22))" in traced.html and traced._repr_html_().count("<script") == 1
    traced.save(tmp_path / "trace.html")
    assert (tmp_path / "trace.html").read_text() == traced.html


def test_compare():
    compared = fg.compare("chol", my_chol, wrong_sign, n=[40], block=16, plan=["my_chol", "wrong_sign"], rounds=1)
    rows = {row["name"]: row for row in compared.rows}
    assert rows["my_chol"]["ok"] and not rows["wrong_sign"]["ok"] and len(rows) > 2
    assert "my_chol" in compared.csv and "my_chol" in compared.html and "FAILED" in str(compared)
    assert fg.compare("qr_gs", n=(30, 5), cond=[1e2, 1e6], plan="default").rows


def test_a_loop_that_never_ends_is_not_timed():
    with pytest.raises(fg.Failure, match="does not run to its end"):
        fg.compare("chol", lambda A: [time.sleep(0.01) for _ in iter(int, 1)], timeout=0.05)


def test_a_registered_variant_can_be_planned_and_replaced():
    for body in (wrong_sign, my_chol):
        @fg.variant("chol")
        def mine(A, nb):
            body(A, nb)
        fg.check("chol", mine, type="d")
    assert [name for name in fg.operation("chol").variants if name.startswith("mine")] == ["mine"]
    a = positive_definite(9)
    wanted = np.linalg.cholesky(a)
    assert fg.chol(fg.lower(a), "mine:2") == 0 and np.allclose(np.tril(a), wanted)
    assert fg.chol(fg.lower(np.diag([1.0, 1, 1, -1])), "mine:2") == 4


def flag(folder, *words, **environment):
    done = subprocess.run([os.environ["FLAG_BUILD_DIR"] + "/flag", *words], cwd=folder, capture_output=True, text=True,
                          env={**os.environ, "PYTHONPATH": "", **environment})
    return done.returncode, done.stdout, done.stderr


def source_of(loop, mark='@fg.variant("chol")\n'):
    return f"import flamegpu as fg\nprint('loaded')\n{mark}{inspect.getsource(loop)}"


def test_the_command_checks_a_python_file(tmp_path):
    (tmp_path / "random.py").write_text(source_of(wrong_sign))
    (tmp_path / "my loop.py").write_bytes(b"\xef\xbb\xbf" + source_of(my_chol, "").replace("\n", "\r\n").encode())
    status, output, errors = flag(tmp_path, "check", "random.py", "--json")
    verdict = json.loads(output)
    assert (status, verdict["source"], verdict["file"], errors) == (1, "random.py:8", "random.py", "loaded\n")
    assert verdict.keys() == fg.check("chol", wrong_sign).keys()
    for options in (["--op", "chol"], ["--op", "chol", "--function", "my_chol"]):
        status, output, _ = flag(tmp_path, "check", "my loop.py", *options)
        assert status == 0 and output.startswith("ok: my_chol, a variant of chol in my loop.py")
    status, _, errors = flag(tmp_path, "check", "my loop.py")
    assert status == 2 and '@fg.variant("OP")' in errors
    assert "my_chol" in flag(tmp_path, "compare", "chol", "my loop.py", "--n", "30", "--block", "8", "--rounds", "1")[1]
    assert sorted(os.listdir(tmp_path)) == ["my loop.py", "random.py"]


@pytest.mark.parametrize("contents, cause", [
    (b"def f(:\n", "loop.py:1: SyntaxError"), (b"\nimport absent\n", "loop.py:2: ModuleNotFoundError"),
    ("x = 1".encode("utf-16"), "UTF-16"), (None, "cannot read loop.py"),
    (b"import flamegpu as fg\nfg.check('chol')\n", "loop.py:2: the flag command imports this file")])
def test_the_command_refuses_a_file_that_does_not_run(tmp_path, contents, cause):
    if contents:
        (tmp_path / "loop.py").write_bytes(contents)
    status, output, errors = flag(tmp_path, "check", "loop.py")
    assert (status, output) == (2, "") and cause in errors and "Traceback" not in errors


def test_the_command_says_which_python_it_lacks(tmp_path):
    for python, cause in [("absent-python", "cannot run absent-python"), (sys.executable, "need the flamegpu package")]:
        status, _, errors = flag(SOURCE, "check", "loop.py", FLAG_PYTHON=python)
        assert status == 2 and cause in errors


def in_numpy(A, nb):
    for blocks in fg.sweep(fg.diagonal(A), fg.forward, nb):
        A00, A01, A02, A10, A11, A12, A20, A21, A22 = (np.asarray(fg.general(each)) for each in blocks)
        A11[:] = np.linalg.cholesky(A11) + np.triu(A11, 1)
        A21[:] = np.linalg.solve(np.tril(A11), A21.T).T
        A22 -= np.tril(A21 @ A21.T)


def test_a_loop_in_numpy_is_checked_and_graded_by_its_states(tmp_path):
    assert fg.check("chol", in_numpy, type="d").invariant_name == "var3"
    right = source_of(in_numpy, "import numpy as np\n")
    (tmp_path / "right.py").write_text(right)
    (tmp_path / "sign.py").write_text(right.replace("A22 -=", "A22 +="))
    (tmp_path / "typo.py").write_text("def f(:\n")
    status, output, errors = flag(tmp_path, "grade", ".", "--op", "chol", "--variant", "3", "--json")
    passed, sign, typo = json.loads(output)["submissions"]
    assert (status, errors, passed["ok"], typo["kind"]) == (1, "", True, "input")
    assert (sign["iteration"], sign["block"], sign["source"]) == (1, "A22", "sign.py:9")
    assert "A22 := A22 + A21 A21ᵀ" in sign["message"]


def test_the_tools_take_a_case_a_partial_worksheet_and_a_matrix():
    def upper(A, nb):
        my_chol(A.T, nb)
    assert fg.check("chol", upper, upper=True, type="d").invariant_name == "var3"
    assert not fg.check("chol", upper, type="d")
    assert "--side right --trans t" in fg.new("trsm", 1, side=fg.right, trans=True)
    assert "UTL" in str(fg.derive("chol", upper=True, type="d"))
    assert fg.show("chol", plan="var3", steps=2).algorithms[0]["updates"] == []
    assert "121" in fg.trace("chol", plan="unb_var3", matrix=[[121, 11], [11, 5]])._repr_html_()
