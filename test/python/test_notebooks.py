"""The example notebooks, run in a real kernel."""
import html
import os
import re
import shutil
import subprocess

import nbclient
import nbformat
import pytest

import flamegpu as fg
from support import SOURCE

FOLDER = SOURCE / "examples/notebooks"
EACH = pytest.mark.parametrize("name", [file.stem for file in sorted(FOLDER.glob("*.ipynb"))])


def read(name):
    return nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@pytest.fixture
def run(tmp_path):
    """Runs a notebook's cells, then each again from the last to the first, then any extra code.

    It returns what each cell has printed, as "text", and displayed, by its MIME type. A key is a cell's In[] number.
    """
    def run(name, *extra, again=True):
        notebook = read(name)
        notebook.cells = code_cells(notebook)
        repeated = [cell.source for cell in reversed(notebook.cells) if again]
        notebook.cells += map(nbformat.v4.new_code_cell, [*repeated, *extra])
        # The sizes for a GPU would take hours on a simulated one.
        environment = {**os.environ, "FLAG_BACKEND": "cpu", "IPYTHONDIR": str(tmp_path)}
        nbclient.NotebookClient(notebook, timeout=300).execute(cwd=tmp_path, env=environment)
        shown = {}
        for cell in notebook.cells:
            forms = shown[cell.execution_count] = {"text": ""}
            for output in cell.outputs:
                assert output.get("name") != "stderr", output.text
                forms["text"] += output.get("text", "")
                forms.update(output.get("data", {}))
        return shown
    return run


def page_of(forms):
    """The page in a display's frame. A notebook that removes the frame must still have the text to show."""
    page, rest = re.search(r'srcdoc="([^"]*)"></iframe>(.*)', forms["text/html"], re.S).groups()
    assert f"<pre>{html.escape(forms['text/plain'])}</pre>" in rest
    return html.unescape(page)


def test_first_loop(run):
    shown = run("first_loop")
    assert r"A_{22}\,:=\,A_{22}\,-\,A_{21}\,A_{21}^{T}" in shown[1]["text/markdown"]
    assert "def my_chol_var3(A, nb):" in shown[2]["text"]
    assert re.match(r"✓ \*\*ok\*\*: `my_chol`.* in `In\[3\]`\s+It keeps invariant var3", shown[4]["text/markdown"])
    for words in ("**FAILED**", "`In[5]:7`: A22 is wrong after iteration 1", "flip the sign"):
        assert words in shown[5]["text/markdown"]
    assert "**Repartition**" in shown[6]["text/markdown"] and r"\begin{array}" in shown[6]["text/markdown"]
    page = page_of(shown[7])
    assert "In[3]" in page and "fg.herk(-1, A21, 1, fg.lower(A22))" in page
    assert shown[8]["text"] == "[[2. 2. 2.]\n [1. 3. 7.]\n [1. 2. 4.]]\nL Lᵀ equals the original: True\n"
    assert shown[9] == shown[8] and "`In[12]:7`" in shown[12]["text/markdown"]


def test_pivoted_cholesky(run):
    loop, _, _, definition, *_ = (cell.source for cell in code_cells(read("pivoted_cholesky")))
    without_last_line = loop.rpartition("\n")[0]
    shown = run("pivoted_cholesky", without_last_line, definition)
    assert shown[4]["text/markdown"].startswith("✓ **ok**: `unb_pivoted`")
    assert shown[5]["text"].startswith("The rank is 3 and the swaps are [4 1 1 ")
    assert int(re.match(r"32 columns took (\d+) launches", shown[6]["text"])[1]) < 10
    table = shown[7]["text/plain"]
    assert len(re.findall(r"^unb_pivoted +cpu +\d", table, re.M)) == 3 and "FAILED" not in table
    assert re.search(r"^\w+ +host +400 ", table, re.M) and "unb_pivoted" in page_of(shown[7])
    assert shown[16]["text/plain"].startswith("FAILED") and "half_rank" in shown[16]["text/plain"]


def test_compare_variants(run):
    shown = run("compare_variants", """
from types import SimpleNamespace

def show(ours={}, theirs={}, warning=None):
    row = dict(name="default", peer=False, backend="host", ok=True, disturbed=False, gflops=6)
    rows = [row | ours, row | dict(name="MKL", peer=True, gflops=4) | theirs, row | dict(name="libflame", peer=True)]
    print(table_row(SimpleNamespace(operation="lu", rows=rows, peers=[dict(name="MKL", warning=warning)]))[42:])

show(), show(warning="old"), show({"disturbed": True}), show({"ok": False}), show(theirs={"ok": False})
show(theirs={"backend": "gpu"})""", again=False)
    assert "FAILED" not in shown[3]["text/plain"] and "my_chol" in page_of(shown[3])
    heading, table, *_ = shown[4]["text"].split("\n\n")
    assert heading.startswith(f"GFLOP/s on {fg.Device('cpu').name}, in float64 at n = 500\n")
    rows = [line.split() for line in table.splitlines()[1:]]
    assert [row[0] for row in rows] == ["chol", "lu", "qr", "trsm"]
    for _, ours, theirs, _, ratio in rows:
        assert float(ours) > 0 and float(theirs) > 0 and re.fullmatch(r"disturbed|\d+\.\d\d\*?", ratio)
    assert shown[5]["text"].splitlines() == ["1.50", "1.50*", "disturbed", "wrong result", "wrong result", "no vendor"]


@EACH
def test_it_is_stored_without_outputs_and_its_links_lead_to_files(name):
    notebook = read(name)
    nbformat.validate(notebook)
    assert not any(cell.outputs or cell.execution_count for cell in code_cells(notebook))
    links = [link for cell in notebook.cells if cell.cell_type == "markdown"
             for link in re.findall(r"\]\(([^)#]+)", cell.source)]
    assert links[0].endswith("install.md") and all((FOLDER / link).is_file() for link in links)


@EACH
@pytest.mark.skipif(not shutil.which("flake8"), reason="flake8 is not installed")
def test_its_code_passes_the_linter(name):
    code = "\n\n\n".join(cell.source for cell in code_cells(read(name))) + "\n"
    done = subprocess.run(["flake8", "--max-line-length=120", "-"], input=code, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout) == (0, "")
