"""Cython, mypyc and Numba, under their Python names and with no setting in the target."""

import sysconfig

import pytest
from naming import host_with_workloads, names, record, usual_chain

from harness import beds
from harness.retake import statistical

VENV = beds.BEDS / "venv/bin"
NUMBA = {"wheel": VENV / "python", "conda": beds.BEDS / "conda/numba/bin/python"}

CALLS = {
    "shop.add_tax": "shop.add_tax()",
    "shop.cart_size": "shop.cart_size()",
    "shop.prices": "next(shop.prices())",
    "shop.cart.total": "shop.cart().total()",
    "shop.cart.weight": "shop.cart().weight()",
}


@pytest.fixture(scope="module")
def host():
    with host_with_workloads() as host:
        yield host


@pytest.fixture(scope="module")
def generated(host):
    beds.require((VENV / "cython").exists(), "Cython")
    host.run(VENV / "cython", "shop.pyx")
    return "shop.c"


# Unoptimized, a wrapper and its body are two real frames; optimized, one is inlined in the other.
@pytest.mark.parametrize("flags", ["-O0", "-O1 -g"])
def test_cython_functions_appear_once_under_their_python_names(host, generated, flags):
    include = f"-I{sysconfig.get_path('include')}"
    (host.folder / "shop.so").unlink(missing_ok=True)
    host.compile(generated, "shop.so", "-shared", "-fPIC", include, *flags.split())
    program = "\n".join(["import shop", *CALLS.values()])
    profile = record(host, VENV / "python", "-c", program)

    for line, name in enumerate(CALLS, 2):
        call = profile.where(lambda s, line=line: s.python and s.python[0].line == line)
        chain = usual_chain(call, lambda frame: "shop." in frame.name or "__pyx_" in frame.name)
        assert names(chain) == [name]


MYPYC_CALLS = {
    "till.add_tax()": ["add_tax"],
    "till.Drawer().total()": ["Drawer.total", "add_tax"],
    "len(till.Drawer())": ["Drawer.__len__", "add_tax"],
    "next(till.Drawer().all_coins())": ["Drawer.all_coins", "add_tax"],
    "till.close_up()": ["close_up", "close_up.count_out", "add_tax"],
    "till.descend(2)": ["descend"] * 3 + ["add_tax"],
}


def test_mypyc_functions_appear_once_under_their_python_names(host):
    package = host.folder / "store"
    package.mkdir()
    (package / "__init__.py").touch()
    (host.folder / "till.py").rename(package / "till.py")
    host.run(VENV / "mypyc", *package.iterdir(), env={"MYPYC_OPT_LEVEL": "0"})
    recording = host.record("--no-lines")
    program = [f"def call_{n}(): {call}" for n, call in enumerate(MYPYC_CALLS)]
    program += [f"call_{n}()" for n in range(len(MYPYC_CALLS))]
    host.run(VENV / "python", "-c", "\n".join(["from store import till", *program]))
    profile = recording.stop()

    def is_generated(frame):
        return frame.name.startswith(("store.", "CPyDef", "CPyPy", "CPyDunder"))

    for n, expected in enumerate(MYPYC_CALLS.values()):
        chain = usual_chain(profile.under(f"call_{n}"), is_generated, share=0.97)
        assert names(chain) == [f"store.till.{name}" for name in expected]


@pytest.mark.parametrize("origin", NUMBA)
def test_numba_kernels_are_named_and_unwound_even_in_short_lived_forks(host, origin):
    beds.require(NUMBA[origin].exists(), f"Numba from {origin}")
    workload = host.start(NUMBA[origin], "kernels.py").wait_for_line("compiled")
    recording = host.record()
    *children, parent = workload.tell().finish().reports
    profile = recording.stop()

    def is_whole(sample):
        kernels = [name for name in sample.names if name.startswith("__main__.")]
        return (
            kernels in (["__main__.descend"] * 3, ["__main__.descend"] * 3 + ["__main__.leaf"])
            and "__libc_start_main" in sample.names
            and sample.names.index("run") < sample.names.index("__main__.descend")
        )

    for reports in children, [parent]:
        pids = {report["pid"] for report in reports}
        runs = profile.under("run").where(lambda s, pids=pids: s.labels["pid"] in pids)
        with statistical:
            assert runs.where(is_whole).seconds > 0.9 * sum(r["seconds"] for r in reports), runs
