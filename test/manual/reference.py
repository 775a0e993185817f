#!/usr/bin/env python3
"""Usage: reference.py BUILD

The reference pages have all that is public, and no page names a link, a function or an option that is not there.
"""
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from pages import CHECKOUT, all_pages, blocks_of, prose_of

# The workings of `sweep`, which no program names, and keywords that look like functions.
UNNAMED = {"Sweep", "Swept", "Crossed", "blocks", "begin", "expose", "operator", "decltype"}
OTHER_HEADERS = ("flamegpu/io/io.hpp", "flamegpu/distributed/distributed.hpp")
CODE_FOLDERS = ("flamegpu", "algorithms", "tools", "compat", "cli", "bench", "cmake", "scripts", "test/support")
OPTION = re.compile(r"(?<![\w-])--?[a-z][a-z-]*")
SPAN = re.compile(r"`([^`]+)`")


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, encoding="utf-8")


def text_of(*patterns: str) -> str:
    files = [file for pattern in patterns for file in sorted(CHECKOUT.glob(pattern)) if file.is_file()]
    return "\n".join(file.read_text(encoding="utf-8", errors="replace") for file in files)


def names_in(prose: str) -> set[str]:
    return set(re.findall(r"\w+", " ".join(SPAN.findall(prose))))


def exported(build: Path) -> list[str]:
    return output("nm", "--dynamic", "--defined-only", "--just-symbols", "--demangle",
                  build / "lib/libflamegpu.so").splitlines()


def c_reference(build: Path) -> Iterator[str]:
    page = prose_of(CHECKOUT / "docs/reference/c-api.md")
    headers = re.sub(r"/\*.*?\*/", "", text_of("flamegpu/*.h", "flamegpu/api/**/*.h"), flags=re.S)
    public = {name for name in exported(build) if name.startswith("FLAG_")}
    public |= set(re.findall(r"FLAG_ERROR_\w+", headers))
    assert "FLAG_Chol" in public
    for name in sorted(public - names_in(page)):
        yield f"c-api.md lacks {name}"
    declared = dict(re.findall(r"(?:FLAG_API|static inline) [^(;]*?(FLAG_\w+)\((.*?)\)(?:;| \{)", headers, re.S))
    for name, shown in re.findall(r"`(FLAG_\w+)\((.*?)\)`", page):
        parameters = [re.findall(r"\w+", each.removesuffix("(void)"))[-1]
                      for each in declared.get(name, "void").split(",") if each != "void"]
        if re.findall(r"\w+", shown) != parameters:
            yield f"c-api.md has {name}({shown}), but its parameters are ({', '.join(parameters)})"


def cpp_reference(build: Path) -> Iterator[str]:
    headers = text_of("flamegpu/api/*.hpp", *OTHER_HEADERS)
    headers = re.sub(r"^namespace core \{(?:\n[^\n]*\n\}|.*?^\}  // namespace core)|^ private:.*?^\};|//[^\n]*", "",
                     headers, flags=re.M | re.S)
    types = re.findall(r"^(?:class|struct|enum class|concept) (?:FLAG_API )?(\w+) [{:=]", headers, re.M)
    functions = re.findall(r"^(?:  )?(?!return|using|if)\w[\w:<>,*& ]*[ &*]([a-z_0-9]+)\(", headers, re.M)
    constants = re.findall(r"^inline constexpr \S+ (\w+) =", headers, re.M)
    operation = re.findall(r"^struct Operation \{.*?^\};", headers, re.M | re.S)[0]
    fields = re.findall(r"^  (?!enum)\w[^=\n]* (\w+)(?:\{\}| = \S+)?;", operation, re.M)
    symbols = re.findall(r"^flag::(?:io::|backend::)?([a-z_0-9]+)[\[(]", "\n".join(exported(build)), re.M)
    assert "Matrix" in types and {"lower", "inner"} <= set(functions) and "leaf" in fields and "chol" in symbols
    listed = names_in(prose_of(CHECKOUT / "docs/reference/cpp-api.md"))
    # The library exports these for the command, and their header is not installed.
    symbols = list(set(symbols) - set(re.findall(r"(\w+)\(\);", text_of("flamegpu/io/interrupts.hpp"))))
    for name in sorted({*types, *functions, *constants, *fields, *symbols} - listed - UNNAMED):
        yield f"cpp-api.md lacks {name}"
    known = set(re.findall(r"\w+", text_of("flamegpu/api/*", *OTHER_HEADERS))) | {"cout"}
    known |= {header.stem for header in CHECKOUT.glob("flamegpu/api/*.hpp")}
    for name in sorted(listed - known):
        yield f"cpp-api.md has {name}, which is in no header"


def options_of(build: Path) -> dict[str, set[str]]:
    flag = build / "flag"
    commands = {f"flag {name}": set(output(flag, "__complete", name, "-").split())
                for name in output(flag, "__complete", "").split()}
    commands["flag_bench"] = set(OPTION.findall(output(build / "flag_bench", "--help")))
    assert "--tile" in commands["flag factor"] and "--quick" in commands["flag_bench"]
    return commands


def command_reference(build: Path) -> Iterator[str]:
    """A command's options are in its own section, or in a table's row that is for all commands or names it."""
    common, *sections = re.split(r"^## (?=flag)", prose_of(CHECKOUT / "docs/reference/command.md"), flags=re.M)
    own = dict(section.split("\n", 1) for section in sections)
    commands = options_of(build)
    for command in commands.keys() ^ own.keys():
        yield f"command.md and the build differ on {command}"
    for command in commands.keys() & own.keys():
        shared = [row for row in common.splitlines() if command.startswith("flag ") and
                  re.match(rf"\| `-.*?[^\\]\| (All|[^|]*`{command.split()[-1]}`)", row)]
        rows = [*shared, *(row for row in own[command].splitlines() if row.startswith("| `-"))]
        listed = {option for row in rows for option in OPTION.findall(re.split(r"(?<!\\)\|", row)[1])}
        for option in sorted((commands[command] ^ listed) - {"-h", "--help"}):
            yield f"command.md and {command} --help differ on {option}"


def commands_in_passing(build: Path) -> Iterator[str]:
    """Those in sentences and tables, and in blocks that may be skipped."""
    commands = options_of(build)
    targets = set(" ".join(re.findall(r"^(\w[\w -]*):", text_of("Makefile"), re.M)).split())
    for page in all_pages():
        lines = [line.partition(" # ")[0] for block in blocks_of(page) if block.needs
                 for line in block.text.splitlines()]
        for line in [*SPAN.findall(prose_of(page)), *lines]:
            for command, rest in re.findall(r"(?:^|[ /])(flag_bench|flag [a-z]+)\b([^#|;&]*)", line):
                if command not in commands or not set(OPTION.findall(rest)) <= commands[command]:
                    yield f"{page.name} has an unknown command or option in: {line}"
            for target in re.findall(r"^(?:\$ )?make ([a-z][\w-]*)", line):
                if target not in targets:
                    yield f"{page.name} has an unknown target in: {line}"


def names_in_passing(_: Path) -> Iterator[str]:
    code = text_of(*(f"{folder}/**/*" for folder in CODE_FOLDERS), "CMakeLists.txt", "Makefile")
    known = set(re.findall(r"\w+", code))
    mentioned: set[str] = set()
    for page in all_pages():
        names = names_in(prose_of(page))
        mentioned |= names
        for name in sorted(names - known):
            if re.fullmatch(r"FLAG_\w*[^_]", name):
                yield f"{page.name} has {name}, which is nowhere in the code"
    for variable in sorted(set(re.findall(r'(?:getenv|setting|variable)\("(FLAG_\w+)"', code)) - mentioned):
        yield f"no page has the environment variable {variable}"


def inventories(build: Path) -> Iterator[str]:
    refusal = subprocess.run([build / "flag_bench", "?"], capture_output=True, encoding="utf-8", check=False).stderr
    tables = re.findall(r"[\w-]+", refusal.partition("choose from")[2])
    folders = [folder.name for folder in (CHECKOUT / "test").glob("*/") if folder.is_dir() and folder.name != "support"]
    assert "speed" in tables and "numerics" in folders
    for page, names in (("docs/guide/comparing.md", tables), ("docs/internals/testing.md", folders)):
        first_cells = " ".join(re.findall(r"^\| ([^|]*)", prose_of(CHECKOUT / page), re.M))
        for name in sorted(set(names) - set(SPAN.findall(first_cells))):
            yield f"{page} has no row for {name}"


def links(_: Path) -> Iterator[str]:
    for page in [*all_pages(), CHECKOUT / "CHANGELOG.md"]:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
            target = page.parent / file if file else page
            headings = re.findall(r"^#+ (.*)", prose_of(target), re.M) if anchor and target.exists() else []
            anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                yield f"{page.name} links to {file}#{anchor}, which is not there"


def index(_: Path) -> Iterator[str]:
    docs = CHECKOUT / "docs"
    listed = prose_of(docs / "README.md") if (docs / "README.md").exists() else ""
    for page in sorted(docs.rglob("*.md")):
        if page != docs / "README.md" and f"]({page.relative_to(docs)})" not in listed:
            yield f"docs/README.md lacks {page.relative_to(docs)}"


def main(build: str) -> int:
    passed = True
    for check in (c_reference, cpp_reference, command_reference, inventories, commands_in_passing, names_in_passing,
                  links, index):
        faults = [f"[FAIL] {fault}" for fault in check(Path(build).resolve())]
        print("\n".join(faults) or f"[PASS] {check.__name__}")
        passed &= not faults
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if sys.argv[1:] else __doc__)
