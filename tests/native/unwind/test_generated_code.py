"""Stacks through the code that CPython generates: its JIT's, and its trampolines for perf."""

import pytest
from stacks import between, build_relay, is_whole, native_host, native_losses, of

from harness import interpreters
from harness.retake import statistical

JIT = {"PYTHON_JIT": "1"}
TRAMPOLINES = {"PYTHONPERFSUPPORT": "1"}
OWN_TMP = (
    'mount -t tmpfs none /tmp; mkdir -p "$PWD"; mount --no-canonicalize --bind . "$PWD"; exec "$@"'
)

# What each scene has on every stack, as far as the stack goes. `*` is any name.
CHAINS = {
    "arithmetic": ["arithmetic"],
    "short_traces": ["short_traces", "brief_loop"],
    "checksums": ["checksums", "*", "*", "*"],
    "called_back": ["called_back", "relay_call", "pass_on", "inner", "checksums", "*", "*", "*"],
    "foreign": ["foreign", "relay_burn", "[jit]", "burn"],
}
ROOT = ("<module>", "measured", "spin", "measured.<locals>.<lambda>")


@pytest.fixture(scope="module")
def play():
    with native_host() as host:
        built = {}

        def play(python, env, *options):
            if python not in built:
                built[python] = build_relay(host, python)
            recording = host.record(*options)
            host.introduce(python)
            command = ["unshare", "--mount", "sh", "-ec", OWN_TMP, "sh", python, "hot_loops.py"]
            workload = host.run(*command, env=env | built[python])
            return of(recording.stop(), workload), workload.reports

        yield play


def chain_of(sample):
    """From the outermost Python frame on, without the kernel's frames and the C library's."""
    return [
        "[jit]" if frame.library == "[jit]" else frame.name
        for frame in sample.frames[sample.names.index("<module>") :]
        if frame.kind != "kernel"
        and not frame.name.endswith("@plt")
        and not any(name in frame.library for name in ("/libc.", "[vdso]"))
    ]


def is_right(sample, scene):
    found, true = chain_of(sample), [*ROOT, *CHAINS[scene]]
    return (
        sample.frames[0].name == "__libc_start_main"
        and "[unknown]" not in found
        and all(name in (ours, "*") for ours, name in zip(found, true, strict=False))
        and len(found) <= len(true)
        and (scene == "foreign" or "[jit]" not in found)
    )


def assert_scenes(profile, reports):
    scenes = {report["scene"]: report["seconds"] for report in reports if "scene" in report}
    assert scenes.keys() == CHAINS.keys()
    found = 0
    for scene in scenes:
        own = profile.where(lambda s, scene=scene: [f.name for f in s.python[4:5]] == [scene])
        right = own.where(lambda sample, scene=scene: is_right(sample, scene))
        wrong = own.where(lambda sample, scene=scene: not is_right(sample, scene))
        with statistical:
            assert right.count >= 0.99 * own.count > 0, wrong
        found += right.seconds

    print(f"{found / sum(scenes.values()):.1%} of the true time; {native_losses(profile)}")
    with statistical:
        assert found >= 0.97 * sum(scenes.values()), profile


@interpreters.only("3.13", "3.14", "3.15")
def test_the_jit(play, python):
    profile, reports = play(python, JIT)

    assert all(reports[0]["compiled"])
    assert_scenes(profile, reports)


@interpreters.where(lambda python: python.version >= (3, 12))
def test_trampolines(play, python):
    assert_scenes(*play(python, TRAMPOLINES))


@interpreters.only("3.14")
def test_the_jit_is_among_the_interpreters_frames(play, python):
    profile, _ = play(python, JIT, "--interpreter-frames")
    summing = profile.under("measured").under("checksums").under("zlib_crc32")
    expected = ("checksums", "[jit]")

    def is_shown(sample):
        return is_whole(sample) and between(sample, *expected) == expected

    # Each scene starts without traces, so its first thousands of turns are interpreted.
    with statistical:
        assert summing.where(is_shown).count > 0.4 * summing.count > 0, summing


@interpreters.only("3.13", "3.14")
def test_the_jits_optimizer_has_its_callers(host, python):
    """Its frame is larger than the copy of the stack."""
    source = "for _ in range(400): exec('def loop():\\n for n in range(4200): n + 1\\nloop()')"
    recording = host.record("--interpreter-frames")
    host.introduce(python)
    workload = host.run(python, "-S", "-c", source, env=JIT)
    optimizing = of(recording.stop(), workload).under("_PyJIT_Compile")

    assert all(is_whole(sample) for sample in optimizing.samples), optimizing
    with statistical:
        assert optimizing.under("loop").count >= 5
