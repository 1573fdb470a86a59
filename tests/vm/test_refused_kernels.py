"""Kernels that profiling can hang, and older ones with backports.

Debian serves neither, so this one takes their names, and hides some of its types.
"""

import signal
from pathlib import Path

import pytest

from harness import beds, pprof
from harness.ledger import Ledger

DEBIAN = "6.1.0-9-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.27-1 (2023-05-08)"
MENDED_DEBIAN = "6.1.0-10-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.37-1 (2023-07-03)"
UBUNTU = "6.1.0-1015-oem", "#15-Ubuntu SMP PREEMPT_DYNAMIC Fri Jun 16 09:51:49 UTC 2023"
RHEL = "5.14.0-427.13.1.el9_4.x86_64", "#1 SMP PREEMPT_DYNAMIC Wed May 1 19:11:28 UTC 2024"

BTF = Path("/sys/kernel/btf/vmlinux")
MAPLE_TREES = "maple_tree", "maple_type", "mm_mt"

RECORD = ["record", "-o", "out.pb.gz"]
DAEMON = ["daemon", "--output-dir=profiles"]


def on_kernel(host, release, build, signature=None):
    """The start of a command that runs brood."""
    shim = host.compile(beds.TESTS / "vm/other_kernel.c", "other_kernel.so", "-shared", "-fPIC")
    if signature:
        (host.folder / "signature").write_text(f"{signature}\n")
    names = [f"RELEASE={release}", f"BUILD={build}", "SIGNATURE=signature"]
    return ["env", f"LD_PRELOAD={shim}", *names, host.brood]


@pytest.mark.parametrize(
    ("command", "status"),
    [
        pytest.param([*RECORD, "--", "touch", "ran"], 125, id="record"),
        pytest.param([*DAEMON, "--config=/dev/null"], 1, id="daemon"),
        pytest.param(["dump"], 1, id="dump"),
        pytest.param(["check"], 1, id="check"),
    ],
)
def test_each_command_refuses(host, command, status):
    [error] = host.run(*on_kernel(host, *DEBIAN), *command, status=status).messages("error")

    for words in "6.1.0-9-amd64", "Linux 6.1.27", "deadlock", "6.1.36", "--any-kernel":
        assert words in error
    assert not [*host.folder.glob("ran"), *host.folder.rglob("*.pb.gz")]


def test_ubuntu_is_known_by_its_signature(host):
    brood = on_kernel(host, *UBUNTU, "Ubuntu 6.1.0-1015.15-oem 6.1.29")

    assert "Linux 6.1.29" in host.run(*brood, *RECORD, "-d", 1, status=1).messages("error")[0]


@pytest.mark.parametrize(("kernel", "options"), [(DEBIAN, ["--any-kernel"]), (MENDED_DEBIAN, [])])
def test_it_samples_with_the_fix_or_the_flag(host, kernel, options):
    host.run(*on_kernel(host, *kernel), *RECORD, *options, "--", "python3", "-S", "busy.py", 0.3)

    assert pprof.read(host.folder / "out.pb.gz").count


def test_the_daemon_takes_the_flag_from_its_file(host):
    (host.folder / "brood.conf").write_text("any-kernel = yes\n")
    daemon = host.start(*on_kernel(host, *DEBIAN), *DAEMON, "--config=brood.conf")

    daemon.wait_for_sampling().signal(signal.SIGTERM).finish()


def hide_from_btf(host, *names):
    types = BTF.read_bytes()
    for name in names:
        assert f"\0{name}\0".encode() in types
        types = types.replace(f"\0{name}\0".encode(), f"\0{name.upper()}\0".encode())
    (host.folder / "btf").write_bytes(types)
    host.run("mount", "--bind", "btf", BTF)


def test_an_old_release_with_backports_loses_only_the_mode_that_needs_more(host):
    brood = on_kernel(host, *RHEL)
    hide_from_btf(host, *MAPLE_TREES)
    workload = host.run(*brood, *RECORD, "-F", 999, "--", "python3", "-S", "busy.py", 0.3)
    [error] = host.run(*brood, *RECORD, "--mode=wall", "-d", 1, status=1).messages("error")

    assert "lacks maple trees, which `--mode wall` and `dump` need" in error
    Ledger(pprof.read(host.folder / "out.pb.gz"), workload.reports).assert_each_within(0.05)


def test_a_kernel_that_refuses_the_programs_is_told_what_it_lacks(host):
    """The helpers are hidden but still there, so it takes a missing field to fail the programs."""
    hide_from_btf(host, *MAPLE_TREES, "thread_pid", "btf_bpf_loop", "btf_bpf_task_pt_regs")
    [error] = host.run(host.brood, "check", status=1).messages("error")

    assert ") lacks bpf_task_pt_regs, bpf_loop. Use Linux 6.1" in error
