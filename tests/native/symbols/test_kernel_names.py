"""Kernel frames: the kernel proper, BPF programs, modules, and hidden addresses."""

import re

from naming import host_with_workloads, in_own_mounts, usual_chain

from harness import pprof, vm
from harness.host import HZ, scratch_folder

READ_FILES = "sh -c 'for _ in $(seq 200); do read _ < guest.sh; done'"


def test_system_calls_and_bpf_programs_are_named():
    with host_with_workloads() as host:
        program = host.compile("filter.c", "filter")
        recording = host.record()
        host.start(program).wait_for_line("done")
        profile = recording.stop().labelled(process="filter")

    def matters(frame):
        return frame.kind == "kernel" and re.search("^do_syscall_64$|slow_filter", frame.name)

    entry, leaf = usual_chain(profile, matters, share=0.5)
    assert entry.name == "do_syscall_64"
    assert re.fullmatch("bpf_prog_[0-9a-f]{16}_slow_filter", leaf.name)


def kernel_names(path):
    samples = pprof.read(path).samples
    return {frame.name for sample in samples for frame in sample.frames if frame.kind == "kernel"}


def test_modules_are_named():
    script = f"""
        mount -t tmpfs none /usr/lib/debug  # slow to read in the guest
        ./brood record -F 199 -o profile.pb.gz -- {READ_FILES}
        grep -E '\\[9p(net)?]' /proc/kallsyms > module
    """
    with scratch_folder() as folder:
        vm.run("6.1", script, folder)
        in_module = {line.split()[2] for line in (folder / "module").read_text().splitlines()}
        assert in_module & kernel_names(folder / "profile.pb.gz")


def test_hidden_addresses_give_one_warning_and_no_names():
    with host_with_workloads() as host:
        (host.folder / "kallsyms").write_text("0000000000000000 T _stext\n")
        restricted = in_own_mounts("mount --bind kallsyms /proc/kallsyms")
        work = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=4000"]
        brood = host.run(*restricted, host.brood, "record", "-F", HZ, "-o", "p.pb.gz", "--", *work)
        assert kernel_names(host.folder / "p.pb.gz") == {"[unknown]"}
        assert sum("kernel.kptr_restrict" in text for text in brood.messages("warning")) == 1
