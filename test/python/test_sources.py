"""The loops that flag derive and flag new write in Python."""
import json
import os
import re
import runpy
import subprocess
from pathlib import Path

import pytest

import flamegpu as fg

FLAG = Path(os.environ["FLAG_BUILD_DIR"], "flag")


def flag(*words):
    return subprocess.run([FLAG, *words], capture_output=True, text=True)


def operation_names():
    return re.findall(r"^\w+", flag("list").stdout, re.M)


@pytest.fixture
def check_file(monkeypatch):
    """Checks a file's loop without starting an interpreter for it, and without registering it for later tests."""
    marked = []
    monkeypatch.setattr(fg, "variant", lambda name: lambda loop: marked.append((name, loop)))

    def check(file, type):
        runpy.run_path(str(file))
        return fg.check(*marked.pop(), type=type, n=7)
    return check


def test_derived_loops_keep_their_invariants(tmp_path, check_file):
    for name in operation_names():
        run = flag("derive", name, "--type", "d", "--emit", tmp_path, "--lang", "python", "--json")
        for loop in json.loads(run.stdout)["variants"] if run.returncode == 0 else []:
            if loop["file"]:
                report = check_file(loop["file"], "complex128")
                assert report.ok and report.invariant == loop["invariant"], report.message
    run = flag("check", *(tmp_path / f"{name}.py" for name in ["chol_var3", "her2k_var1", "qr_gs_var1"]), "--type", "z")
    assert (run.returncode, run.stdout.count("It keeps invariant")) == (0, 3), run.stdout + run.stderr


@pytest.mark.parametrize("name, options", [("chol", "--upper"), ("hemm", "--side right --upper"),
                                           ("trsv", "--trans c --unit")])
def test_derived_loops_of_a_case_pass_with_its_options(tmp_path, name, options):
    flag("derive", name, *options.split(), "--type", "d", "--emit", tmp_path, "--lang", "python")
    run = flag("check", tmp_path / f"{name}_var2.py", *options.split(), "--type", "z")
    assert run.returncode == 0 and "It keeps invariant var2" in run.stdout, run.stdout + run.stderr


def test_skeletons_run_and_give_a_wrong_result(tmp_path, check_file):
    variants = [(name, each) for name in operation_names()
                for each in re.findall(r"^  (\w+)", flag("new", name).stderr, re.M)]
    assert len(variants) > 50
    for k, (name, variant) in enumerate(variants):
        prefix = "unb_" if k % 3 == 0 else ""
        file = tmp_path / f"{name}_{variant}.py"
        file.write_text(flag("new", name, "--variant", prefix + variant, "--lang", "python").stdout)
        report = check_file(file, "float64")
        assert report.kind in ("invariant", "result"), report.message
