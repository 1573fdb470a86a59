"""Programs with CPython linked in show their own functions, and none of the interpreter's."""

import re
import shutil
import sysconfig
from pathlib import Path

import pytest
from stacks import MOST, VENV_PYTHON, of

from harness import beds, interpreters, pprof
from harness.interpreters import DEBIAN_NAME
from harness.retake import statistical

CONDA = beds.BEDS / "conda"
DEBIAN = f"{sysconfig.get_config_var('LIBPL')}/lib{DEBIAN_NAME}"
DEBUG = f"-l:lib{DEBIAN_NAME}d.a"
WHOLE = f"-Wl,--whole-archive {DEBIAN}-pic.a -Wl,--no-whole-archive"

# Python's prefix, its headers there, and how to link it.
LINKS = {
    "shared": ("/usr", DEBIAN_NAME, f"-l{DEBIAN_NAME}"),
    "static": ("/usr", DEBIAN_NAME, f"-no-pie {DEBIAN}.a"),
    "stripped": ("/usr", DEBIAN_NAME, WHOLE),
    "library": ("/usr", DEBIAN_NAME, f"-shared -fPIC -DAS_LIBRARY {DEBIAN}-pic.a"),
    "debug": ("/usr", f"{DEBIAN_NAME}d", f"-no-pie {DEBUG}"),
    "2.7": (CONDA / "2.7", "python2.7", f"{CONDA}/2.7/lib/python2.7/config/libpython2.7.a"),
    "3.7": (CONDA / "3.7", "python3.7m", f"{CONDA}/3.7/lib/libpython3.7m.nolto.a"),
}
FLAGS = ["-rdynamic", "-fno-lto", "-fno-optimize-sibling-calls", "-fno-ipa-sra"]
FLAGS += ["-fno-toplevel-reorder", "-Wl,-z,muldefs"]  # for game.c's Py_Main
FLAGS += [interpreters.LINK_ANYWAY]
LIBRARIES = ["-lm", "-lz", "-lexpat", "-lutil"]

TO_THE_SCRIPT = ("play", "<module>", "play", "call_back", "tick")
CHAINS = {
    "physics": (*TO_THE_SCRIPT, "physics", "PyGame_Step", "collide"),
    "draw": (*TO_THE_SCRIPT, "draw", "render", "shade"),
    "think": (*TO_THE_SCRIPT, "spin"),
}
OWN = {"_start", "main", "PyInit_engine", *CHAINS["physics"], *CHAINS["draw"]}
OWN |= {"frame_dummy", "__do_global_dtors_aux"}  # the compiler's start-up code


def build_game(host, link):
    prefix, headers, flags = LINKS[link]
    include = Path(prefix, "include", headers)
    beds.require(include.exists(), f"the headers in {include}")
    arguments = [f"-I{include}", *FLAGS, *flags.split(), "render.c", *LIBRARIES]
    return host.compile("game.c", "game", *arguments), {"PYTHONHOME": str(prefix)}


def names_by_address(host, program):
    """brood gives the address where a symbol has been stripped, or has no size."""
    symbols = [line.split() for line in host.run("nm", "--defined", program).stdout.splitlines()]
    return {f"{int(address, 16):#x}": name for address, _, name in symbols}


def record_known(host, command, env, *options):
    """The second run of a program, of which brood misses nothing."""
    recording = host.record(*options)
    host.run(*command, env=env | {"GAME_IS_BRIEF": "1"})
    workload = host.run(*command, env=env)
    return of(recording.stop(), workload), workload.reports, recording.output


def names_in(profile, file):
    return {f.name for s in profile.samples for f in s.frames if f.library == str(file)}


@pytest.mark.parametrize("link", LINKS)
def test_a_host_keeps_its_own_functions(host, link):
    game, env = build_game(host, link)
    command, names = [game], names_by_address(host, game)
    if link == "stripped":
        host.run("strip", game)
    if link == "library":
        (host.folder / "start.c").write_text("int play(void); int main() { return play(); }")
        command = [host.compile("start.c", "start", game, *FLAGS)]
    profile, reports, _ = record_known(host, command, env)

    def seconds_under(chain):
        def is_exact(sample):
            named = [names.get(name, name) for name in sample.names]
            return (
                "main" in named and tuple(named[named.index("main") + 1 :][: len(chain)]) == chain
            )

        return profile.where(is_exact).seconds

    shown = {names.get(name, name) for name in names_in(profile, game)}
    assert {name for name in shown if not name.endswith("@plt")} <= OWN
    found = [seconds_under(CHAINS[report["scene"]]) for report in reports]
    true = [report["seconds"] for report in reports]
    print(f"{sum(found) / sum(true):.1%} of the true time")
    assert len(true) == len(CHAINS)
    with statistical:
        assert all(ours >= MOST * seconds for ours, seconds in zip(found, true, strict=True))
        assert sum(found) >= 0.97 * sum(true), profile


def test_a_report_tells_the_two_apart(host):
    game, env = build_game(host, "static")
    profile, _, file = record_known(host, [game], env, "--interpreter-frames")
    host.run(host.brood, "report", file, "-o", "default.pb.gz")

    assert names_in(profile, game) >= {"collide", "_PyEval_EvalFrameDefault"}
    assert {"collide"} <= names_in(pprof.read(host.folder / "default.pb.gz"), game) <= OWN


@interpreters.only("debian", "3.6", "3.15")
def test_python_itself_has_no_host_under_any_name(host, python):
    copy = shutil.copy(python, host.folder / "shop")
    env = {"PYTHONHOME": str(python.path.parent.parent)}
    command = [copy, "-S", "-c", "import truth; truth.spin(0.05)"]
    profile, _, _ = record_known(host, command, env)

    assert profile.under("spin").count
    assert names_in(profile, copy) == set()


def test_a_program_compiled_by_nuitka(host):
    nuitka = VENV_PYTHON.with_name("nuitka")
    beds.require(nuitka.exists(), "Nuitka")
    options = ["--static-libpython=yes", "--unstripped", "--lto=no", "--disable-cache=all"]
    env = {"HOME": str(host.folder), "CFLAGS": "-O0 -g0"}
    host.run(nuitka, *options, "--nofollow-imports", "compiled.py", env=env)
    program = host.folder / "compiled.bin"
    workload = host.start(program).wait_for_line("ready")
    recording = host.record()
    workload.tell().finish()
    profile = recording.stop()

    def chain_of(sample):
        """Nuitka's functions as `name()`, Python frames, and the library's function."""
        return " ".join(
            re.sub(r"impl_.*\$function__\d+_(.*)", r"\1()", frame.name).rpartition(".")[2]
            for frame in sample.frames
            if frame.kind == "python" or frame.name.startswith(("impl_", "crc32_z", "["))
        )

    chains = {
        "<module> direct checksums direct() checksums() crc32_z",
        "<module> called_back called_back() spin <lambda> checksums lambda() checksums() crc32_z",
        "_bootstrap _bootstrap_inner run in_a_thread checksums in_a_thread() checksums() crc32_z",
    }
    summing = of(profile, workload).under("crc32_z")
    true = sum(report["seconds"] for report in workload.reports)

    assert {chain_of(sample) for sample in summing.samples} == chains
    assert not {"_PyEval_EvalFrameDefault", "zlib_crc32"} & names_in(profile, program)
    print(f"{summing.seconds / true:.1%} of the true time")
    with statistical:
        assert summing.seconds >= 0.97 * true, profile


@interpreters.only("3.8", "3.10", "3.12", "3.14", "3.14t")
def test_a_program_with_its_own_copy_of_the_runtimes_state(host, python):
    prefix = python.path.parent.parent
    flags = [f"-I{prefix}/include/python{python}", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    program = host.compile("copying_runtime.c", "copier", *flags, f"-lpython{python}")
    script = "import threading as t, truth; t.Thread(None, truth.spin, 'till', [0.2]).start()"
    profile, _, _ = record_known(host, [program, "-c", script], {"PYTHONHOME": str(prefix)})

    assert re.search(r"COPY .* _PyRuntime ", host.run("readelf", "-rW", program).stdout)
    with statistical:
        assert profile.under("spin").seconds >= 0.97 * 0.2, profile
        assert profile.under("spin").label_values("thread") == {"till"}
