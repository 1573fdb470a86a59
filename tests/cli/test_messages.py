"""What brood says on its standard error."""

import socket
import subprocess

from harness import beds


def test_a_long_line_is_one_write():
    """Or another process's output could land in the middle of it."""
    path = "/" + "x" * 200
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with ours, theirs:
        subprocess.run([beds.BROOD, "report", path], stderr=theirs)
        line = ours.recv(4096).decode()

    assert line.startswith("brood: error: ")
    assert path in line
    assert line.endswith("\n")
