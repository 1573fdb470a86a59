"""What the BPF programs must not do to the kernel."""

import os
import re
import shlex

import pytest
from cgroups import own_cgroups
from daemons import Daemon, joined
from kernel_objects import HashMap, bpf_objects, bpftool
from mounts import Mounts, helpers_of, prepare, set_off

from harness import beds
from harness.process import eventually, output_of

PROCESS_VM_READV = 310


def test_the_sampler_changes_no_map_that_has_a_lock(host):
    """A counter's overflow is an NMI, and could have interrupted the lock's holder."""
    daemon = Daemon(host, event="page-faults")
    programs = (bpftool("prog", "show", "id", id) for id in bpf_objects(daemon, "prog"))
    [sampler] = [program for program in programs if program["type"] == "perf_event"]

    code = output_of("bpftool", "prog", "dump", "xlated", "id", str(sampler["id"]))

    calls = set(re.findall(r"call (\w+)#", code))
    assert any("probe_read_user" in name for name in calls)
    assert not [name for name in calls if re.search("update_elem|delete_elem|storage", name)]


def build_stuck_stack(host):
    beds.require(os.path.exists("/dev/fuse"), "FUSE", "load the fuse module")
    return ["unshare", "--mount", host.compile("stuck_stack.c", "stuck_stack", "-w"), "mounted"]


def stuck_on_a_page(host):
    return host.start(*build_stuck_stack(host)).wait_for_line("ready")


def stuck_on_its_lock(host):
    mounts = Mounts(host, "mount")
    victim = prepare(host, "mmap_lock=mount/page", "idle")
    mounts.stall()
    return set_off(victim)


@pytest.mark.parametrize("start_stuck", [stuck_on_a_page, stuck_on_its_lock])
def test_a_worker_waits_outside_the_bpf_program(host, start_stuck):
    """Inside, it would hold up RCU Tasks Trace for the whole host."""
    daemon = Daemon(host, mode="wall", pids=start_stuck(host).pid)

    eventually(lambda: daemon.metrics()['losses_total{reason="wall_stuck"}'])

    workers = [path for path, name in helpers_of(daemon.process).items() if name == "brood-wall"]
    calls = [(path / "syscall").read_text().split()[0] for path in workers]
    assert calls.count(str(PROCESS_VM_READV)) == 1


def test_a_worker_that_wakes_late_gives_nothing_to_the_next_owner_of_an_entry(host):
    """Freed entries of a map are reused at once, on the CPU that freed them."""
    command = shlex.join(map(str, build_stuck_stack(host)))
    shell = host.start("sh")
    daemon = Daemon(host, mode="wall", pids=shell.pid, children="yes", frequency=99)
    shell.tell(f"sleep 100 | {command} &").wait_for_line("a reader is stuck")
    shell.tell("kill -KILL $! $(pgrep -x sleep); wait; echo killed").wait_for_line("killed")
    daemon.wait_for_profiles(1)
    for cpu in os.sched_getaffinity(0):
        shell.tell(f"taskset -c {cpu} sh -c 'for i in $(seq 100); do sleep 100 & done'")
    shell.tell("pkill -KILL stuck_stack; echo freed").wait_for_line("freed")
    daemon.wait_for_profiles(2)

    profile = joined(daemon.stop())

    sleepers = profile.labelled(process="sleep").label_values("pid")
    assert len(sleepers) >= 100
    assert profile.labelled(thread="stuck_stack").label_values("pid") & sleepers == set()


def test_a_move_that_finds_no_room_is_counted(host):
    with own_cgroups() as cgroups:
        daemon = Daemon(host, cgroups=cgroups.top, interval="1h")
        table = HashMap(daemon, "scope_states")
        table.fill()
        host.run(*cgroups.enter("new"), "true")
        table.empty()
        [profile] = daemon.stop()

    assert profile.losses["process_table_full"] > 0
