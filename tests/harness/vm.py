"""Runs a script on one of Debian's kernels in QEMU, mostly with this machine's files."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness import beds

KERNELS = ["6.1", "6.12"]
IS_LONG = bool(os.environ.get("VM_LONG"))
SERVICE_KERNELS = KERNELS if IS_LONG else ["6.12"]
CONSOLE = "console.log"
SUCCESS = "guest.sh ended with status 0"
SECONDS_TO_POWER_OFF = 60
SWAP_BYTES = 512 << 20
TO_MONITOR = b"\x01c"  # on QEMU's input, and back again


@dataclass(frozen=True)
class Machine:
    qemu: str
    options: str
    console: str
    kernels: Path
    root: Path


# Fast string instructions and five-level paging are slow to emulate. QEMU 10 also offers fsrm, and
# Linux 6.1 hangs on a CPU that has that without erms.
PC = Machine(
    "qemu-system-x86_64",
    "-cpu max,-erms,-fsrm,-la57 -smp 2",
    "ttyS0",
    beds.BEDS / "kernels",
    Path("/"),
)

# Its clock counts instructions, 4 ns each, so timers are on time however slow the emulation is.
ARM64 = Machine(
    "qemu-system-aarch64",
    "-M virt -cpu max,pauth-impdef=on,sve=off,sme=off,lpa2=off -icount shift=2",
    "ttyAMA0",
    beds.BEDS / "arm64/kernels",
    beds.BEDS / "arm64/root",
)


def pack_initramfs(bed, folder, into, init):
    root = shutil.copytree(bed / "initramfs", into / "root")
    shutil.copy(beds.TESTS / "vm" / init, root / "init")
    (root / "settings").write_text(f"folder={shlex.quote(str(folder))}\n")
    names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
    cpio = [beds.require_command("cpio"), "--create", "--format=newc", "--quiet"]
    subprocess.run([*cpio, "-O", into / "initramfs"], input=names, text=True, cwd=root, check=True)
    return into / "initramfs"


def boot(
    kernel,
    script,
    folder,
    boot_options="",
    disk=None,
    swap=False,
    timeout=800,
    show=False,
    machine=PC,
):
    """Runs a shell script as root in `folder`, the only place whose changes outlive the guest.

    The guest has no network. With a `disk`, that is its root and systemd is PID 1. Then, or on a
    machine with a root of its own, `folder` is at /mnt. With `swap`, /dev/vda is an empty disk.
    Returns the console's output, which is also kept in `folder`, and with `show` is printed.
    """
    bed = machine.kernels / kernel
    beds.require((bed / "vmlinuz").exists(), f"Debian's {kernel} kernel")
    (folder / "guest.sh").write_text(script)
    share = "local,security_model=passthrough,multidevs=remap"
    init = "init-systemd" if disk else "init"
    options = "quiet panic=-1 unknown_nmi_panic mitigations=off no_timer_check"
    place = folder if machine is PC else "/mnt"

    with tempfile.TemporaryDirectory() as scratch:
        if swap:
            disk = Path(scratch) / "swap"
            disk.touch()
            os.truncate(disk, SWAP_BYTES)
        drive = f'-drive "file={disk},format=raw,if=virtio,snapshot=on"' if disk else ""
        command = shlex.split(f"""
            setpriv --pdeathsig KILL {beds.require_command(machine.qemu)}
            -accel tcg {machine.options} -m 1536 -nodefaults -display none -no-reboot {drive}
            -chardev "stdio,id=console,mux=on,logfile={folder / CONSOLE}"
            -serial chardev:console -mon console
            -kernel "{bed}/vmlinuz" -initrd "{pack_initramfs(bed, place, Path(scratch), init)}"
            -append "console={machine.console} {options} {boot_options}"
            -virtfs "{share},mount_tag=root,path={machine.root},readonly=on"
            -virtfs "{share},mount_tag=folder,path={folder}"
        """)
        output = None if show else subprocess.DEVNULL
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output) as qemu:
            wait_for(qemu, folder / CONSOLE, timeout)
    return (folder / CONSOLE).read_text(errors="replace")


def wait_for_end(qemu, console, timeout):
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            return qemu.wait(1)
        if console.exists() and SUCCESS in console.read_text(errors="replace"):
            return qemu.wait(SECONDS_TO_POWER_OFF)
    return qemu.wait(0)


def wait_for(qemu, console, timeout):
    """A guest that takes too long gets an NMI, so that its console says where each CPU is."""
    try:
        wait_for_end(qemu, console, timeout)
    except subprocess.TimeoutExpired:
        with suppress(subprocess.TimeoutExpired):
            qemu.communicate(TO_MONITOR + b"nmi\n" + TO_MONITOR, timeout=30)
    finally:
        qemu.kill()


def is_emulators_fault(troubles):
    """Whether a CPU has trapped on a breakpoint that the kernel's memory no longer holds.

    The kernel patches its code by way of an int3, and QEMU can keep a translation of that moment.
    """
    first_oops = re.search(
        r"int3: 0000 \[#1\].*?Code: [ 0-9a-f]*(\w\w) <", "\n".join(troubles), re.S
    )
    return bool(first_oops) and first_oops[1] != "cc"


def run(*arguments, **options):
    """As `boot`, for a script that must succeed."""
    console = boot(*arguments, **options)
    if SUCCESS not in console and is_emulators_fault(console.splitlines()):
        console = boot(*arguments, **options)
    assert SUCCESS in console, console
    return console
