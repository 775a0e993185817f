#!/usr/bin/env python3
"""Usage: follow.py BUILD [PAGE...]

Follows each page of the manual from top to bottom, as a reader would.
docs/internals/testing.md has the conventions.
"""
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pages import CHECKOUT, Block, all_pages, blocks_of, prose_of

FULL = os.environ.get("FLAG_TEST_FULL") == "1"
OPTIONS = {"needs", "from", "file", "fills", "fails", "figure", "output"}
GAP = "/* The update goes here. */"
DEFINITION = re.compile(r"^(template|struct|class|namespace|\w[\w:<>*& ]* \w+\([^;]*\) \{$)", re.M)
COMPILERS = {"c": "${CC:-cc} -std=c99", "cpp": "${CXX:-c++} -std=c++20"}
CONTEXTS = {"c": "context.h", "cpp": "context.hpp"}


class Fault(Exception):
    """The page says something that is not so."""


def require_in_order(shown: str, text: str, source: str) -> None:
    """Spacing aside, each run of shown lines is in the text. An ellipsis leaves out any amount."""
    rest = " ".join(text.split())
    for part in shown.split("…"):
        _, found, rest = f" {rest}".partition(" ".join(part.split()) or " ")
        if not found:
            raise Fault(f"{source} lacks:\n{part}\nIt is:\n{text[:4000]}")


class Machine:
    """What the pages share: the build, an installed copy of it, and the precompiled context."""

    def __init__(self, build: Path, scratch: Path) -> None:
        self.build = build
        self.scratch = scratch
        self.prefix = scratch / "installed"
        self.done: set[str] = set()
        self.lock = threading.Lock()

    def once(self, script: str) -> None:
        with self.lock:
            if script not in self.done:
                subprocess.run(script, shell=True, check=True, cwd=self.scratch, stdout=subprocess.DEVNULL)
                self.done.add(script)

    def compiler(self, language: str) -> str:
        """With the context, which takes longer to compile than any sample."""
        command = f"{COMPILERS[language]} -Wall -Werror -Wno-unused -I'{CHECKOUT}'"
        context = CONTEXTS[language]
        self.once(f"cp '{Path(__file__).resolve().parent / context}' . && {command} {context}")
        return f"{command} -include '{self.scratch / context}'"

    def lacks(self, need: str) -> str | None:
        if need in ("full", "rebuild"):
            reason = "it is slow" if need == "full" else "it builds FLAG again"
            return None if FULL else f"{reason}, so it needs FLAG_TEST_FULL=1"
        if need == "root":
            return "it changes the system, as root"
        if need.startswith("FLAG_"):
            return None if os.environ.get(need) else f"{need} is not set"
        if need == "gpu":
            info = json.loads(subprocess.check_output([self.build / "flag", "info", "--json"]))
            present = any(each["name"] == "cublas" and each["available"] for each in info["backends"])
            return None if present else "it needs an NVIDIA GPU"
        path = self.build / need.removeprefix("build/") if need.startswith("build/") else CHECKOUT / need
        return None if shutil.which(need) or path.exists() else f"there is no {need}"

    def copy_checkout(self, name: str) -> Path:
        folder = self.scratch / name
        builds = [cache.parent.name for cache in CHECKOUT.glob("*/CMakeCache.txt")]
        shutil.copytree(CHECKOUT, folder, symlinks=True,
                        ignore=shutil.ignore_patterns(".git", ".cache", "build", "build-*", *builds))
        return folder


class Reader:
    """Follows one page, in a copy of the checkout."""

    def __init__(self, machine: Machine, page: Path, folder: Path) -> None:
        self.machine = machine
        self.page = page
        self.folder = folder
        self.blocks = blocks_of(page)
        self.printed = ""
        self.python: subprocess.Popen[str] | None = None
        home = folder.with_name(f"{folder.name}-home")
        home.mkdir(exist_ok=True)
        self.environment = {name: value for name, value in os.environ.items()
                            if not name.startswith(("FLAG_", "XDG_", "MAKE", "MFLAGS", "BUILD", "CTEST", "VK_"))}
        self.environment |= {
            "HOME": str(home), "PATH": f"{folder}/build:{os.environ['PATH']}", "OMP_WAIT_POLICY": "passive",
            "BENCH_PEERS": "openblas onnxruntime",  # MKL is too large a download for a test.
            "PKG_CONFIG_PATH": f"{machine.prefix}/lib/pkgconfig:{machine.prefix}/lib64/pkgconfig",
            "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_oob_tcp_if_include": "lo",
            "OMPI_MCA_rmaps_base_oversubscribe": "1", "FLAG_SOFTCUDA": os.environ.get("FLAG_SOFTCUDA", "")}

    def shell(self, script: str, status: int = 0, given: str = "") -> str:
        if "pkg-config" in script:
            self.machine.once(f"cmake --install '{self.machine.build}' --prefix '{self.machine.prefix}'")
        ended = subprocess.run(["bash", "-e", "-o", "pipefail", "-c", script], cwd=self.folder, env=self.environment,
                               input=given, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8",
                               errors="replace", check=False)
        if ended.returncode != status:
            raise Fault(f"the status is {ended.returncode}, not {status}, of\n{script}\n{ended.stdout[-4000:]}")
        return ended.stdout

    def session(self, block: Block) -> None:
        before, *steps = re.split(r"^\$ ", block.text, flags=re.M)
        if before or not steps:
            raise Fault("a console block starts with '$ '")
        for number, step in enumerate(steps, 1):
            command, _, shown = step.partition("\n")
            fails = "fails" in block.options and number == len(steps)
            require_in_order(shown, self.shell(command, int(fails)), f"the output of {command}")

    def replace(self, name: str, old: str, new: str) -> None:
        text = (self.folder / name).read_text(encoding="utf-8")
        if text.count(old) != 1:
            raise Fault(f"{name} has this {text.count(old)} times, not once:\n{old}")
        (self.folder / name).write_text(text.replace(old, new), encoding="utf-8")

    def edit(self, block: Block) -> None:
        name = block.options["file"]
        if block.language == "diff":
            for hunk in block.text.split("…\n"):
                old, new = ("".join(line[1:] or "\n" for line in hunk.splitlines(True) if line[0] != other)
                            for other in "+-")
                self.replace(name, old, new)
        else:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(block.text, encoding="utf-8")
        later = [each for each in self.blocks if each.line > block.line and each.language in ("sh", "console")]
        if not any(name in each.text or "rebuild" in each.needs for each in later):
            raise Fault(f"no later command uses {name}")
        if name.endswith((".c", ".cpp")) and not any(name in each.text and not each.needs for each in later):
            language = name.rpartition(".")[2]
            self.shell(f"{COMPILERS[language]} -I. -Icompat -fsyntax-only -Wall -Wextra -Werror '{name}'")

    def compile_and_run(self, block: Block, run: bool) -> None:
        """A fragment comes after the definitions that the page has shown so far."""
        def numbered(each: Block) -> str:
            return f'#line {each.line + 1} "{self.page}"\n{each.text}'

        def is_definition(each: Block) -> bool:
            is_fragment = not each.options.keys() - {"needs"} and " main(" not in each.text
            return is_fragment and each.language == block.language and bool(DEFINITION.search(each.text))

        if " main(" in block.text:
            compiler, program = f"{COMPILERS[block.language]} -Wall -Werror -I. -Icompat", numbered(block)
        else:
            compiler = self.machine.compiler(block.language)
            program = "".join(numbered(each) for each in self.blocks if each.line <= block.line and is_definition(each))
            statements = "" if is_definition(block) else numbered(block)
            includes = re.compile(r"^#include .*", re.M)
            program += "\n".join(includes.findall(statements))
            program += f"\nint main(void) {{\nSAMPLE_OPERANDS {{\n{includes.sub('', statements)}}}\n}}\n"
        self.shell(f"{compiler} -x {block.language.replace('p', '+')} - -o sample -Lbuild/lib -lflamegpu -lm "
                   "-Wl,-rpath,$PWD/build/lib", given=program)
        self.printed = self.shell("./sample") if run else ""

    def interpret(self, block: Block, run: bool) -> None:
        """The page's Python blocks share their names, as a notebook's cells do."""
        code = "\n" * block.line + block.text
        if not run:
            compile(code, self.page, "exec")
            return
        package = self.machine.build / "python"
        self.python = self.python or subprocess.Popen(
            [os.readlink(package / "python"), "-B", Path(__file__).with_name("cells.py")], cwd=self.folder, text=True,
            env=self.environment | {"PYTHONPATH": str(package)}, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.python.stdin and self.python.stdout
        print(json.dumps([str(self.page), code]), file=self.python.stdin, flush=True)
        self.printed, failure = json.loads(self.python.stdout.readline() or '["", "Python has ended"]')
        if failure:
            raise Fault(failure)

    def act(self, block: Block, run: bool) -> None:
        """What cannot be run here is still parsed or compiled."""
        if unknown := block.options.keys() - OPTIONS:
            raise Fault(f"there is no option {', '.join(unknown)}")
        if "from" in block.options:
            require_in_order(block.text, (self.folder / block.options["from"]).read_text(encoding="utf-8"),
                             block.options["from"])
        elif "file" in block.options:
            self.edit(block)
        elif "fills" in block.options:
            self.replace(block.options["fills"], GAP, block.text)
        elif block.language == "python":
            self.interpret(block, run)
        elif block.language in COMPILERS:
            self.compile_and_run(block, run)
        elif block.language in ("sh", "console") and not run:
            self.shell("bash -n", given=block.text if block.language == "sh" else
                       "\n".join(re.findall(r"^\$ (.*)", block.text, re.M)))
        elif block.language == "sh":
            self.printed = self.shell(block.text)
        elif block.language == "console":
            self.session(block)
        elif block.language == "text" and "output" in block.options:
            require_in_order(block.text if run else "", self.printed, "the output")
        elif block.language != "text" or "figure" not in block.options:
            raise Fault("nothing runs or checks this block")

    def follow(self) -> tuple[bool, list[str]]:
        """Stops at the first fault, since later blocks build on earlier ones."""
        name = self.page.relative_to(CHECKOUT)
        if re.search(r"^ *(```|~~~)|\n\n(    |\t)\S", prose_of(self.page), re.M):
            return False, [f"[FAIL] {name}: it has code that is not between two fences"]
        report = []
        start = time.monotonic()
        needs: list[str] = []
        for block in self.blocks:
            # An output is missing whenever its block is skipped.
            if "output" not in block.options:
                needs = ["build/python/python"] if block.language == "python" and "from" not in block.options else []
            reasons = [reason for need in [*block.needs, *needs] if (reason := self.machine.lacks(need))]
            report += [f"[SKIP] {name}:{block.line}: {reason}" for reason in reasons[:1]]
            try:
                if "rebuild" not in block.needs and block.language in ("sh", "console") and \
                        re.search(r"^(\$ )?make\b", block.text, re.M):
                    raise Fault("make would change the build under test; give the block needs=rebuild")
                self.act(block, run=not reasons)
            except (Fault, OSError) as fault:
                return False, [*report, f"[FAIL] {name}:{block.line}: {fault}"]
        followed = len(self.blocks) - len(report)
        return True, [*report, f"[PASS] {name}: {followed} blocks, in {time.monotonic() - start:.1f} s"]


def follow_all(machine: Machine, pages: list[Path]) -> bool:
    def follow(page: Path, folder: Path) -> bool:
        passed, report = Reader(machine, page, folder).follow()
        print("\n".join(report), flush=True)
        return passed

    def on_the_build(page: Path) -> bool:
        folder = machine.copy_checkout(f"{page.parent.name}-{page.stem}")
        (folder / "build").symlink_to(machine.build)
        return follow(page, folder)

    rebuilding = [page for page in pages if FULL and any("rebuild" in block.needs for block in blocks_of(page))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(on_the_build, [page for page in pages if page not in rebuilding]))
    if rebuilding:
        # They take turns in one checkout, so that only the first build is a whole one. Pages that change the
        # library go last, since the others may run its tests.
        rebuilding.sort(key=lambda page: any("file" in block.options for block in blocks_of(page)))
        folder = machine.copy_checkout("rebuilt")
        Reader(machine, rebuilding[0], folder).shell("make tests")
        verdicts += [follow(page, folder) for page in rebuilding]
    return all(verdicts)


def main(build: str, *pages: str) -> int:
    with tempfile.TemporaryDirectory(prefix="flag-manual-") as scratch:
        machine = Machine(Path(build).resolve(), Path(scratch))
        return 0 if follow_all(machine, [Path(page).resolve() for page in pages] or all_pages()) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
