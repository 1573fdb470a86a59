"""Runs a script on one of Debian's kernels in QEMU, with this machine's files as its root."""

import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import beds

KERNELS = ["6.1", "6.12"]


def pack_initramfs(bed, folder, into, init):
    root = shutil.copytree(bed / "initramfs", into / "root")
    shutil.copy(beds.TESTS / "vm" / init, root / "init")
    (root / "settings").write_text(f"folder={shlex.quote(str(folder))}\n")
    names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
    cpio = [beds.require_command("cpio"), "--create", "--format=newc", "--quiet"]
    subprocess.run([*cpio, "-O", into / "initramfs"], input=names, text=True, cwd=root, check=True)
    return into / "initramfs"


def run(kernel, script, folder, boot_options="", disk=None):
    """Runs a shell script as root in `folder`, the only place whose changes outlive the guest.

    The guest has two CPUs and no network. Returns the console's output. With a `disk`, that
    is its root, systemd is PID 1, and `folder` is at /mnt.
    """
    bed = beds.BEDS / "kernels" / kernel
    beds.require((bed / "vmlinuz").exists(), f"Debian's {kernel} kernel")
    (folder / "guest.sh").write_text(script)
    share = "local,security_model=passthrough,multidevs=remap"
    init = "init-systemd" if disk else "init"
    drive = f'-drive "file={disk},format=raw,if=virtio,snapshot=on"' if disk else ""

    with tempfile.TemporaryDirectory() as scratch:
        qemu = shlex.split(f"""
            setpriv --pdeathsig KILL {beds.require_command("qemu-system-x86_64")}
            -accel tcg -cpu max -smp 2 -m 1536
            -nodefaults -display none -serial stdio -no-reboot {drive}
            -kernel "{bed}/vmlinuz" -initrd "{pack_initramfs(bed, folder, Path(scratch), init)}"
            -append "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check {boot_options}"
            -virtfs "{share},mount_tag=root,path=/,readonly=on"
            -virtfs "{share},mount_tag=folder,path={folder}"
        """)
        result = subprocess.run(
            qemu, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=800
        )
    assert "guest.sh ended with status 0" in result.stdout, result.stdout + result.stderr
    return result.stdout
