"""Perf maps, and JIT lists that are no good."""

import pytest
from naming import OWN_TMP, host_with_workloads, names, record, usual_chain

from harness import beds, interpreters
from harness.host import NEW_NAMESPACE, NOBODY
from harness.retake import statistical

JIT = ["/usr/bin/python3", "-IS", "jit.py"]
WRITE = 'echo "$CODE count_down" >> $MAP'

NAMED = {
    "early": [WRITE, "run"],
    "at_exit": ["run", "sleep 0.3", WRITE],
    "long": ["seq -f '%.0f0 10 filler' 100000 > $MAP", WRITE, "run"],
}
REFUSED = {
    "absent": ["run"],
    "fifo": ["mkfifo $MAP", "run"],
    "link": [WRITE, "mv $MAP /tmp/real; ln -s real $MAP", "run"],
    "device": ["mknod $MAP c 1 5", "run"],
    "other_user": [WRITE, f"chown {NOBODY} $MAP", "run"],
    "earlier_process": [WRITE, "touch -d yesterday $MAP", "run"],
    "gigabytes": [WRITE, "truncate --size=8G $MAP", "run"],
    "looping_list": ["libjit.so", "run"],
}


@pytest.fixture(scope="module")
def host():
    with host_with_workloads() as host:
        yield host


@pytest.fixture(scope="module")
def profiles(host):
    host.compile("looping_list.c", "libjit.so", "-shared", "-fPIC")
    recording = host.record()
    pids = {name: host.run(*OWN_TMP, *JIT, *steps).pid for name, steps in (NAMED | REFUSED).items()}
    profile = recording.stop()
    return {name: profile.labelled(pid=pid) for name, pid in pids.items()}


def jit_leaf(profile):
    return names(usual_chain(profile, lambda frame: frame.library == "[jit]"))


@pytest.mark.parametrize("case", NAMED)
def test_a_perf_map_names_code_whenever_it_is_written(profiles, case):
    assert jit_leaf(profiles[case].under("run")) == ["count_down"]


@pytest.mark.parametrize("case", REFUSED)
def test_an_unfit_map_or_list_gives_no_names_and_costs_no_time(profiles, case):
    assert jit_leaf(profiles[case].under("run")) == ["[unknown]"]
    with statistical:
        assert profiles[case].under("run").seconds == pytest.approx(0.2, rel=0.2)


def test_a_refused_map_is_counted(profiles):
    assert profiles["fifo"].losses["symbols"] == 5


def test_code_at_a_reused_address_has_the_name_of_its_time(host):
    steps = [WRITE, "run", "sleep 1", 'echo "$CODE successor" >> $MAP', "run_again"]
    profile = record(host, *OWN_TMP, *JIT, *steps)
    assert jit_leaf(profile.under("run_again")) == ["successor"]
    assert jit_leaf(profile.under("run").where(lambda s: "run_again" not in s.names)) == [
        "count_down"
    ]


@pytest.mark.parametrize("prefix", [[], NEW_NAMESPACE], ids=["host", "container"])
def test_node_functions_are_named(host, prefix):
    flags = ["--perf-basic-prof", "--interpreted-frames-native-stack", "--no-turbo-inlining"]
    node = [beds.require_command("node"), *flags, "shop.js"]
    profile = record(host, *prefix, *OWN_TMP, *node)
    chain = usual_chain(profile, lambda frame: frame.name in ("checkout", "total"))
    assert [(frame.name, frame.file) for frame in chain] == [
        ("checkout", str(host.folder / "shop.js")),
        ("total", str(host.folder / "shop.js")),
    ]


def test_the_trampolines_of_cpython_do_not_repeat_its_frames(host):
    python = interpreters.named("3.12")
    program = "import time\ndef spin():\n  while time.thread_time() < 0.3: pass\nspin()"
    check = "import sys; assert sys.is_stack_trampoline_active()"
    profile = record(host, *OWN_TMP, python, "-Xperf", "-c", f"{check}\n{program}")
    chain = usual_chain(profile, lambda frame: frame.name.startswith(("spin", "py::")))
    assert [(frame.kind, frame.name) for frame in chain] == [("python", "spin")]
