"""Kernels that profiling can hang. Debian no longer serves one, so this one takes their names."""

import signal

import pytest

from harness import beds, pprof

DEBIAN = "6.1.0-9-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.27-1 (2023-05-08)"
MENDED_DEBIAN = "6.1.0-10-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.37-1 (2023-07-03)"
UBUNTU = "6.1.0-1015-oem", "#15-Ubuntu SMP PREEMPT_DYNAMIC Fri Jun 16 09:51:49 UTC 2023"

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
