"""--units and --cgroups, on cgroups laid out as systemd does it."""

import json
import re
import subprocess
import time

import pytest
from cgroups import mounts, own_cgroups
from checks import assert_accounted, assert_all_time, release

from harness import beds
from harness.host import FAVOURED, HZ, Host, Recording
from harness.interpreters import DEBIAN
from harness.process import PATIENCE


@pytest.fixture
def host():
    with own_cgroups() as cgroups, Host() as host:
        host.cgroups = cgroups
        yield host


def start(host, cgroup, script, *arguments):
    return host.start(*host.cgroups.enter(cgroup), DEBIAN, "-S", script, *arguments)


def waiting(host, cgroup):
    return start(host, cgroup, "waiting.py", 0.2).wait_for_line("ready")


def test_units_running_and_future_by_name_wildcard_and_slice(host):
    web = waiting(host, "system.slice/web.service/payload")
    other = waiting(host, "system.slice/web-admin.service")
    recording = host.record("--units", "web,job@*,batch.slice")
    job = start(host, "system.slice/job@7.service", "busy.py", 0.2).finish()
    batch = start(host, "batch.slice/run-1.scope", "busy.py", 0.2).finish()
    start(host, "system.slice/cron.service", "busy.py", 0.3).finish()
    release(web, other)
    profile = recording.stop()

    assert profile.label_values("unit") == {"web.service", "job@7.service", "run-1.scope"}
    assert profile.label_values("container") == {None}
    for unit, workload in {"web.service": web, "job@7.service": job, "run-1.scope": batch}.items():
        assert_all_time(profile.labelled(unit=unit), workload)
    assert_accounted(profile)
    job_warning, _ = recording.brood.messages("warning")
    assert "'job@*'" in job_warning
    assert "web-admin.service, web.service" in job_warning


def test_a_cgroup_with_all_below_it_and_pids_add_up(host):
    below, beside, named = (waiting(host, path) for path in ("a/deep/er", "ab", "c.service"))
    recording = host.record("--cgroups", f"{host.cgroups.top}/a/", "--pids", named.pid)
    release(named)  # which doesn't end the recording
    release(below, beside)
    profile = recording.stop()

    assert profile.label_values("pid") == {below.pid, named.pid}
    assert_all_time(profile, below, named)
    assert profile.labelled(pid=named.pid).label_values("unit") == {"c.service"}


def test_a_process_that_moves_in_and_one_that_moves_out(host):
    arriving, leaving = waiting(host, "outside"), waiting(host, "inside")
    recording = host.record("--cgroups", f"{host.cgroups.top}/inside")
    for cgroup, workload in {"inside": arriving, "outside": leaving}.items():
        (host.cgroups.make(cgroup) / "cgroup.procs").write_text(str(workload.popen.pid))
    release(arriving, leaving)
    profile = recording.stop()

    assert profile.label_values("pid") == {arriving.pid}
    assert_all_time(profile, arriving)
    assert_accounted(profile)


def test_a_child_that_is_born_in_another_cgroup(host):
    beds.require(mounts("cgroup2"), "cgroup v2", "mount it")
    recording = host.record("--units", "born.service", "--", DEBIAN, "-S", "waiting.py", 0.01)
    workload = host.run(DEBIAN, "-S", "cloning.py", host.cgroups.make("born.service"))
    profile = recording.finish()

    assert workload.pid not in profile.label_values("pid")
    assert_all_time(profile.labelled(unit="born.service"), workload)


@pytest.mark.parametrize("own_namespace", [False, True])
def test_from_inside_a_container_it_is_the_host(host, own_namespace):
    container = f"docker/{'c' * 64}"
    inside, beside = waiting(host, f"{container}/app"), waiting(host, f"{container}/other")
    enter = host.cgroups.enter(container) + (["unshare", "--cgroup"] if own_namespace else [])
    path = "/app" if own_namespace else f"{host.cgroups.top}/{container}/app"
    output = host.folder / "inside.pb.gz"
    options = ["-F", HZ, "--cgroups", path, "-o", output]
    brood = host.start(*enter, *FAVOURED, host.brood, "record", *options).wait_for_sampling()
    release(inside, beside)
    profile = Recording(brood, output).stop()

    assert_all_time(profile, inside)
    assert profile.label_values("container") == {None}
    assert profile.losses["container_name"] == 0


def entries(brood, table):
    """How many entries one of its BPF maps has."""

    def bpftool(*words):
        command = [beds.require_command("bpftool"), "--json", "map", *words]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)

    descriptors = subprocess.getoutput(f"cat /proc/{brood.popen.pid}/fdinfo/*")
    for id in re.findall(r"^map_id:\s+(\d+)", descriptors, re.MULTILINE):
        if bpftool("show", "id", id).get("name") == table:
            return len(bpftool("dump", "id", id))
    raise AssertionError(f"there is no map {table}")


def test_the_kernel_follows_only_the_selected_processes(host):
    """The sampler reads nothing of a process that its table doesn't have."""
    waiting(host, "web.service")
    waiting(host, "cron.service")
    brood = host.record("--units", "web").brood
    assert entries(brood, "processes") == 1

    waiting(host, "web.service/worker")
    waiting(host, "cron.service")
    waiting(host, "on-trial.service")
    deadline = time.monotonic() + PATIENCE
    while entries(brood, "processes") != 2:
        assert time.monotonic() < deadline


def test_cgroups_that_come_and_go_are_forgotten_but_not_one_that_stays(host):
    web = waiting(host, "web.service")
    recording = host.record("--units", "web")
    made = 0
    while entries(recording.brood, "scope_states") >= made:
        assert made < 1000
        for _ in range(10):
            made += 1
            host.run(*host.cgroups.enter(f"job-{made}.scope"), "sleep", 0.05).close()
    release(web)

    assert_all_time(recording.stop().labelled(unit="web.service"), web)


def test_wall_time_of_a_unit(host):
    web, _ = waiting(host, "web.service"), waiting(host, "other.service")
    profile = host.record("--units", "web", "--mode", "wall", "-d", 0.3, hz=99).finish()

    assert profile.label_values("pid") == {web.pid}
    assert profile.under("pause").labelled(unit="web.service").count == profile.count


@pytest.mark.parametrize(
    ("option", "value", "advice"),
    [
        ("--containers", "web-[0-9", "POSIX extended patterns"),
        ("--containers", "*web", "POSIX extended patterns"),
        ("--containers", "((a{200}){200}){200}", "smaller"),
        ("--containers", "web,,db", "separated by commas"),
        ("--units", "system.slice/web.service", "--cgroups"),
        ("--cgroups", "/a/../b", "without `..`"),
    ],
)
def test_a_bad_selection_is_a_usage_error(host, option, value, advice):
    [error] = host.run(host.brood, "record", option, value, status=2).messages("error")

    assert option in error
    assert advice in error
