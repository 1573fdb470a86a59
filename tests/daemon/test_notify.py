"""What the daemon tells a service manager. tests/vm has the real one."""

import socket

from daemons import Daemon

from harness.process import PATIENCE


def test_ready_watchdog_reload_and_stop(host):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(host.folder / "notify"))
        manager.settimeout(PATIENCE)

        def next_state():
            while (message := manager.recv(4096).decode()) == "WATCHDOG=1":
                pass
            return message.split("\n")[0]

        variables = {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "2000000"}
        daemon = Daemon(host, env=variables, interval="1h")
        assert next_state() == "READY=1"
        assert [manager.recv(4096) for _ in range(3)] == [b"WATCHDOG=1"] * 3
        assert daemon.reload()
        assert [next_state(), next_state()] == ["RELOADING=1", "READY=1"]
        daemon.process.popen.terminate()
        assert next_state() == "STOPPING=1"
        daemon.process.finish()
