"""The source keeps the shape that docs/architecture.md gives it."""

import graphlib
import re

import pytest

from harness.beds import TESTS

PROJECT = TESTS.parent
FILES = sorted(
    path.relative_to(PROJECT)
    for top in ("bpf", "include", "src")
    for path in (PROJECT / top).rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
)
C_FILES = [path for path in FILES if path.suffix in {".c", ".h"}]

# What only the files with that name in their path may say, in code or comments.
RUNTIMES = {
    # _ZN7cpython is Numba's, and libpythonvm GraalPy's.
    "cpython": r"(?<!_ZN7)cpython|libpython(?!vm)|(?-i:\b_?Py([A-Z]\w*)?_\w)",
    "pypy": r"(?<!C)pypy|rpython",  # CPyPy_ is mypyc's
}
ARCHITECTURES = {
    "x86_64": r"x86|amd64|zydis|\b(r[abcd]x|r[sb]p|r[sd]i|rip|fs_?base)\b",
    "aarch64": r"aarch64|arm64|\b(x29|x30|adrp|tpidr)\b",
}
LISTS_OF_RUNTIMES = {
    "bpf/runtimes/runtime.c",
    "bpf/runtimes/runtime.h",
    "include/runtimes.h",
    "src/runtime/runtimes.c",
}


def text_of(path):
    return (PROJECT / path).read_text()


def included_by(path):
    """The project's files that one includes, on any architecture."""
    roots = [path.parent, path.parts[0], "bpf", "include"]
    roots += [f"{top}/{arch}" for top in ("include", "src/arch") for arch in ARCHITECTURES]
    for name in re.findall(r'^#include "(.*)"', text_of(path), re.MULTILINE):
        found = [PROJECT / root / name for root in roots if (PROJECT / root / name).exists()]
        yield from (each.resolve().relative_to(PROJECT) for each in found[:1])


def layers_of(top):
    """The folders in the documented table for src/ or bpf/, from the bottom up."""
    table = text_of("docs/architecture.md").partition(f"\n| in `{top}/` |")[2].partition("\n\n")[0]
    first_cells = re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)
    return re.findall(r"`(\w+)`", " ".join(first_cells))


def folders_in(top):
    return sorted(path.name for path in (PROJECT / top).iterdir() if path.is_dir())


def lines_that_say(pattern, paths):
    return [
        f"{path}:{number}: {line.strip()}"
        for path in paths
        for number, line in enumerate(text_of(path).splitlines(), 1)
        if re.search(pattern, line, re.IGNORECASE)
    ]


@pytest.mark.parametrize("top", ["src", "bpf"])
def test_the_table_has_each_folder_once(top):
    assert sorted(layers_of(top)) == folders_in(top)


@pytest.mark.parametrize("top", ["src", "bpf"])
def test_no_folder_includes_a_later_one(top):
    order = layers_of(top)
    includes = [
        (path, header)
        for path in C_FILES
        for header in included_by(path)
        if path.parts[0] == header.parts[0] == top
    ]

    assert includes
    assert [
        f"{path} includes {header}"
        for path, header in includes
        if order.index(header.parts[1]) > order.index(path.parts[1])
    ] == []


def test_the_two_sides_meet_in_include_and_in_each_runtimes_decoder():
    def may_include(path, header):
        shares_a_runtime = any(name in path.parts and name in header.parts for name in RUNTIMES)
        return header.parts[0] in {path.parts[0], "include"} or (
            path.parts[0] == "src" and shares_a_runtime
        )

    assert [
        f"{path} includes {header}"
        for path in C_FILES
        for header in included_by(path)
        if not may_include(path, header)
    ] == []


def test_includes_form_no_circle():
    graph = {path: set(included_by(path)) for path in C_FILES}

    assert len(list(graphlib.TopologicalSorter(graph).static_order())) >= len(C_FILES)


def test_no_source_file_is_included():
    assert [
        f"{path} includes {header}"
        for path in C_FILES
        for header in included_by(path)
        if header.suffix == ".c"
    ] == []


@pytest.mark.parametrize("name", [*RUNTIMES, *ARCHITECTURES])
def test_only_its_own_files_know_of(name):
    pattern = (RUNTIMES | ARCHITECTURES)[name]
    own = [path for path in FILES if name in str(path)]
    lists = LISTS_OF_RUNTIMES if name in RUNTIMES else set()
    others = [path for path in FILES if path not in own and str(path) not in lists]

    assert lines_that_say(pattern, own)
    assert lines_that_say(pattern, others) == []


@pytest.mark.parametrize("name", RUNTIMES)
def test_a_runtime_has_one_folder_on_each_side(name):
    homes = (f"bpf/runtimes/{name}/", f"src/runtime/{name}/", f"include/{name}.h")

    assert {
        next((home for home in homes if str(path).startswith(home)), str(path))
        for path in FILES
        if name in str(path)
    } == set(homes)


def test_unit_tests_are_in_folders_named_as_the_sources():
    assert set(folders_in("tests/unit")) - {"__pycache__"} <= {"bpf", *folders_in("src")}


def test_the_docs_name_only_files_that_exist():
    named = [
        name
        for page in PROJECT.glob("docs/*.md")
        for name in re.findall(r"`((?:bpf|include|mk|scripts|src|tests)/[^`\s]*)", page.read_text())
    ]

    assert named
    assert [
        name
        for name in named
        if not any(PROJECT.glob(re.sub("NAME|ARCH", "*", name.partition("::")[0])))
    ] == []
