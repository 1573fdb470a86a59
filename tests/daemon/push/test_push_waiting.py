"""A server or name server that hangs holds up nothing else, and what waits for it is counted."""

import signal
import socket
import time

import stored
from daemon_state import IDLE, metric, tickets, warning
from receiver import HANG, Answer

from harness.interpreters import DEBIAN
from harness.process import PATIENCE, eventually
from harness.retake import statistical


def assert_stops_in_time(brood):
    """Pushing may take 2 s of it."""
    started = time.monotonic()
    brood.signal(signal.SIGTERM).finish()
    with statistical:
        assert time.monotonic() - started < 5
    assert "had not answered when brood was stopped" in warning(brood, "cannot send")


def test_a_server_that_hangs_holds_up_nothing_else(host, daemon, folder, receiver):
    hanging, well = receiver().listen(), receiver().listen()
    hanging.usual = Answer(HANG)
    stored.leave(folder, "otlp")
    pushes = [f"--push=otlp={hanging.url}", f"--push=pyroscope={well.url}", "--push-timeout=10m"]
    brood = daemon(*pushes, "--interval", "1s")
    host.start(DEBIAN, "busy.py", 1000)

    well.wait_for(2)
    eventually(lambda: metric(host, "profiles_written") >= 2)
    assert metric(host, "push_waiting") >= 3
    assert_stops_in_time(brood)
    assert len(hanging.requests) == 1
    assert len(list(folder.glob(".brood-push-otlp-*"))) == len(list(folder.glob("brood-*"))) > 3


def test_a_name_server_that_hangs_does_not_hold_up_a_stop(host, daemon, folder):
    stored.leave(folder, "otlp")
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.53.0.1", 53))
        silent.settimeout(PATIENCE)
        (host.folder / "resolv.conf").write_text("nameserver 127.53.0.1\noptions timeout:30\n")
        host.run("mount", "--bind", "resolv.conf", "/etc/resolv.conf")  # in the host's namespace
        brood = daemon("--push", "otlp=http://profiles.test", *IDLE).wait_for_sampling()

        assert b"\x08profiles\x04test" in silent.recv(512)
        assert_stops_in_time(brood)
    assert tickets(folder)


def test_a_reload_does_not_wait_for_a_request(host, daemon, folder, receiver):
    hanging, well = receiver(Answer(HANG)).listen(), receiver().listen()
    stored.leave(folder, "otlp")
    config = host.folder / "brood.conf"
    config.write_text(f"push = otlp={hanging.url}\n")
    brood = daemon("--config", config, *IDLE).wait_for_sampling()
    hanging.wait_for(1)

    stored.leave(folder, "pyroscope")
    config.write_text(f"push = otlp={well.url}\npush = pyroscope={well.url}\n")
    brood.signal(signal.SIGHUP)
    first, second = well.wait_for(2)

    # One server's turn comes while the old request lasts. The other's only once that is given up.
    with statistical:
        assert (first.protocol, second.protocol) == ("pyroscope", "otlp")
        assert first.at < eventually(lambda: hanging.requests[0].given_up_at)
    assert len(hanging.requests) == 1


def test_a_storm_of_reloads_sends_each_profile_once(host, daemon, folder, receiver):
    server = receiver().listen()
    for age in range(10, 60):
        stored.leave(folder, "otlp", 10 * age)
    brood = daemon("--push", f"otlp={server.url}", *IDLE).wait_for_sampling()
    for count in range(1, 21):
        brood.signal(signal.SIGHUP).wait_until(lambda n=count: brood.stderr.count("reloaded") >= n)
    eventually(lambda: not tickets(folder))
    brood.signal(signal.SIGTERM).finish()

    assert server.pyroscope.flame_graph() == {("main (app.py)",): 50}
    with statistical:  # a request that outlasts its 1.7 s is rightly sent again
        assert len(server.requests) == 50


def test_nothing_waits_for_a_healthy_server(host, daemon, receiver):
    server = receiver().listen()
    host.start(DEBIAN, "busy.py", 1000)
    brood = daemon("--push", f"otlp={server.url}", "--interval", "1s")

    for count in 1, 2, 3:
        eventually(lambda count=count: metric(host, "profiles_written") >= count)
        with statistical:  # the receiver may be held up for a whole interval
            assert metric(host, "push_waiting") == 0
    brood.signal(signal.SIGTERM).finish()
    assert metric(host, "push_accepted") == len(server.requests) >= 3
