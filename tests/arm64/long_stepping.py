"""arm64's unwinder at every single instruction of a program. Only `make test-arm64` runs this."""

import shutil

import cross
import pytest
from stacks import WORKLOADS
from stepping import assert_none_wrong, build_stepper

from harness import vm

MUSL = cross.ROOT / "usr/lib/aarch64-linux-musl"
WITH_MUSL = [
    f"-isystem{cross.ROOT}/usr/include/aarch64-linux-musl",
    *(
        "-nostdlib",
        MUSL / "Scrt1.o",
        MUSL / "crti.o",
        f"-L{cross.ROOT}/lib/aarch64-linux-musl",
        "-lc",
    ),
    *("-lgcc", MUSL / "crtn.o"),
    "-Wl,--dynamic-linker=/lib/ld-musl-aarch64.so.1",
]

# The compiler's flags, the stepper's, and the least share of whole stacks.
CASES = {
    "glibc": ([], "", 0.999),
    "static": (["-static", "-fomit-frame-pointer"], "", 0.999),
    "musl": (WITH_MUSL, "", 0.95),
    "hidden": ([], "--no-rules", 0.9),
}

pytestmark = pytest.mark.timeout(3000)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = shutil.copytree(WORKLOADS, tmp_path_factory.mktemp("stepping"), dirs_exist_ok=True)
    build_stepper(cross.compiler(), "aarch64", cross.BUILD, folder / "stepper")
    script = ""
    for name, (flags, options, _) in CASES.items():
        cross.compile_in(folder, name, "awkward.c", "awkward_aarch64.S", *flags)
        script += f"env -i ./stepper {options} ./{name} >{name}.out 2>{name}.err\n"
    vm.run("6.12-16k", script, folder, machine=vm.ARM64, timeout=2900)
    return folder


@pytest.mark.parametrize("name", CASES)
def test_no_stack_is_wrong(folder, name):
    output, complaints = ((folder / f"{name}.{part}").read_text() for part in ("out", "err"))

    assert_none_wrong(output, complaints, least_whole=CASES[name][-1])
