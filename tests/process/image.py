"""A container image with an interpreter and a library at paths that the host doesn't have."""

import hashlib
import json
import re
import shutil
import tarfile
from pathlib import Path

from harness import beds
from harness.interpreters import DEBIAN
from harness.process import output_of

PYTHON = ["/opt/app/bin/python", "-S"]
LIBRARY = "/opt/app/libcrunch.so"

LIST_MODULES = """
import ctypes, sys, threading, truth
for module in list(sys.modules.values()):
    print(getattr(module, "__file__", ""), getattr(module, "__cached__", ""))
"""


def copy(source, root, path):
    target = root / path.lstrip("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, target)


def build(root):
    """Fills that folder, and writes a tar file beside it."""
    workloads = beds.TESTS / "workloads"
    words = output_of(DEBIAN, "-SB", "-c", LIST_MODULES, cwd=workloads).split()
    modules = [word for word in words if word.startswith("/usr/lib/") and Path(word).exists()]
    binaries = [DEBIAN, *(module for module in modules if module.endswith(".so"))]

    shutil.copytree(workloads, root / "app")
    copy(DEBIAN, root, PYTHON[0])
    for module in modules:
        copy(module, root, module.replace("/usr", "/opt/app", 1))
    for library in set(re.findall(r"(/\S+) \(0x", output_of("ldd", *binaries))):
        copy(library, root, library)
    output_of("cc", "-O2", "-shared", "-fPIC", workloads / "libcrunch.c", "-o", f"{root}{LIBRARY}")

    output_of("chmod", "-R", "a+rX", root)
    with tarfile.open(root.with_suffix(".tar"), "w") as tar:
        tar.add(root, ".")


def archive(root, name, command):
    """The image that `build` made, as `docker save` would write it."""
    layer, saved = root.with_suffix(".tar"), root.with_suffix(".saved")
    digest = f"sha256:{hashlib.sha256(layer.read_bytes()).hexdigest()}"
    architecture = output_of("dpkg", "--print-architecture").strip()
    files = {
        "manifest.json": [{"Config": "image.json", "RepoTags": [name], "Layers": [layer.name]}],
        "image.json": {
            "os": "linux",
            "architecture": architecture,
            "config": {"Cmd": command},
            "rootfs": {"type": "layers", "diff_ids": [digest]},
        },
    }
    for file, content in files.items():
        (root.parent / file).write_text(json.dumps(content))
    output_of("tar", "--create", "--file", saved, layer.name, *files, cwd=root.parent)
    return saved
