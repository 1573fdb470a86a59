"""What `make dist` has built."""

import re

from harness import beds, pprof
from harness.host import HZ, Host
from harness.ledger import Ledger
from harness.process import output_of

PROGRAM = beds.BUILD / "dist/brood"
GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "ld-linux-x86-64.so.2"}

ENTER = """
mkdir -p {root}/work
mount --bind . {root}/work
for folder in proc sys dev; do mount --rbind /$folder {root}/$folder; done
"""


def test_it_needs_only_glibc_2_31():
    headers = output_of("objdump", "--private-headers", PROGRAM)

    assert {"libc.so.6"} <= set(re.findall(r"NEEDED +(\S+)", headers)) <= GLIBC
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers))) <= 31


def test_it_profiles_a_python_in_a_bare_debian_11():
    root = beds.BEDS / "roots/bullseye"
    beds.require(root.exists(), "a bare Debian 11", "run `sudo make test-packages`")
    with Host(PROGRAM) as host:
        host.run("sh", "-ec", ENTER.format(root=root))
        inside = ["unshare", f"--root={root}", "--wd=/work"]
        assert "2.31" in host.run(*inside, "getconf", "GNU_LIBC_VERSION").stdout
        record = ["./brood", "record", "-F", HZ, "-o", "out.pb.gz"]
        workload = host.run(*inside, *record, "--", "python3", "forking.py")
        profile = pprof.read(host.folder / "out.pb.gz")

    Ledger(profile, workload.reports).assert_each_within(0.05)
    assert profile.under("__libc_start_main").count > 0.9 * profile.count


def test_each_library_that_is_linked_in_has_its_notice():
    notices = (beds.BUILD / "dist/NOTICES").read_text()
    sections = dict(re.findall(r"^======== (\S+).*?\n(.*?)(?=^======== |\Z)", notices, re.M | re.S))
    archives = re.findall(r"^\S*sysroot\S*/lib(\w[\w-]*)\.a\(", link_map(), re.M)
    aliases = {"crypto": "ssl", "tinfo": "ncurses", "ncursesw": "ncurses", "z": "zlib"}

    assert {"bpf", "curl", "dw"} < set(archives)
    for archive in set(archives) - {"c_nonshared"}:
        name = aliases.get(archive, archive).lower()
        [text] = [text for package, text in sections.items() if name in package]
        assert "copyright" in text.lower()
    assert set(re.findall(r"/usr/share/common-licenses/[\w.-]*\d", notices)) <= set(sections)


def link_map():
    return (beds.BUILD / "portable/brood.map").read_text()
