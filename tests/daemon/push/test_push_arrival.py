"""All of a profile is on the server in the end, and once."""

import signal
from collections import Counter

import pytest
import stored
from daemon_state import IDLE, metric, tickets, warning
from receiver import HANG, HANG_UP, USUAL, Answer

from harness import beds, pprof
from harness.interpreters import DEBIAN
from harness.process import eventually

APP = {"process": "app.py"}


def wide(count):
    return [(APP, [f"f{i // 150}", f"g{i % 150}"], 1 + i % 3) for i in range(count)]


def boxes(samples):
    total = Counter()
    for _, stack, count in samples:
        total[tuple(f"{name} (app.py)" for name in stack)] += count
    return total


def send_all(daemon, folder, protocol, server, *options):
    brood = daemon("--push", f"{protocol}={server.url}", *IDLE, *options).wait_for_sampling()
    eventually(lambda: not tickets(folder))
    return brood.signal(signal.SIGTERM).finish()


def test_20000_stacks_arrive_through_lost_answers_and_a_kill(daemon, folder, receiver, protocol):
    samples = wide(20000)
    stored.leave(folder, protocol, samples=samples)
    server = receiver(Answer(HANG_UP, kept=True), USUAL, Answer(HANG, kept=True)).listen()

    first = daemon("--push", f"{protocol}={server.url}", *IDLE)
    server.wait_for(3)
    first.signal(signal.SIGKILL).finish(None)
    send_all(daemon, folder, protocol, server)

    assert server.pyroscope.flame_graph() == boxes(samples)
    assert server.requests[1].body == server.requests[0].body
    assert server.requests[3].body == server.requests[2].body


def test_long_names_make_more_requests(daemon, folder, receiver, protocol):
    samples = [(APP, [f"{i}" + "x" * 30000], 1) for i in range(75)]
    stored.leave(folder, protocol, samples=samples)
    server = receiver().listen()
    send_all(daemon, folder, protocol, server)

    assert server.pyroscope.flame_graph() == boxes(samples)
    assert max(request.unpacked_size for request in server.requests) <= 2**20


def test_services_that_a_label_makes_one_all_arrive(daemon, folder, receiver, protocol):
    samples = [(APP | {"container": name}, [name], 1) for name in ("web", "api", "jobs")]
    stored.leave(folder, protocol, samples=samples)
    server = receiver().listen()
    send_all(daemon, folder, protocol, server, "--label=service_name=a", "--label=container=b")

    assert server.pyroscope.flame_graph() == boxes(samples)


def test_a_ticket_that_counts_only_samples_is_taken_up(daemon, folder, receiver, protocol):
    samples = wide(100)
    path = stored.leave(folder, protocol, samples=samples)
    tickets(folder)[0].write_text("60")
    server = receiver().listen()
    send_all(daemon, folder, protocol, server)

    assert server.pyroscope.flame_graph() == boxes(samples[60:])
    assert server.requests[0].start_ns == pprof.read(path).start_ns + 10**6


def test_functions_of_one_name_stay_apart(daemon, folder, receiver, protocol):
    files = {"/srv/shop/api/views.py": 1, "/srv/billing/api/views.py": 2, "/srv/jobs.py": 4}
    stored.leave(folder, protocol, samples=[(APP, [("run", f)], n) for f, n in files.items()])
    server = receiver().listen()
    send_all(daemon, folder, protocol, server)

    assert server.pyroscope.flame_graph() == {(f"run ({f})",): n for f, n in files.items()}


def test_every_event_is_accepted(daemon, folder, receiver, protocol):
    events = ["cycles", "instructions", "cache-misses", "branch-misses"]
    events += ["page-faults", "context-switches"]
    samples = [(APP, [event], 3) for event in events]
    for age, (event, sample) in enumerate(zip(events, samples, strict=True), 10):
        stored.leave(folder, protocol, 10 * age, [sample], (event, "count"))
    server = receiver().listen()
    send_all(daemon, folder, protocol, server)

    assert server.pyroscope.flame_graph() == boxes(samples)


def test_samples_that_weigh_more_than_a_period_keep_their_time(daemon, folder, receiver, protocol):
    stored.leave(folder, protocol, samples=wide(6), weight=2.5)
    server = receiver().listen()
    send_all(daemon, folder, protocol, server)

    [series] = server.requests[0].series
    assert series.profile.seconds == pytest.approx(12 * 2.5 * stored.PERIOD / 1e9)


def test_a_series_limit_holds_up_no_later_profile(host, daemon, folder, receiver, protocol):
    known, new = ({"process": name} for name in ("known", "new"))
    stored.leave(folder, protocol, 30, [(known, ["f"], 1)])
    stored.leave(folder, protocol, 20, [(new, ["f"], 2), (known, ["f"], 4)])
    stored.leave(folder, protocol, 10, [(known, ["f"], 8)])
    server = receiver(max_series=1).listen()
    brood = daemon("--push", f"{protocol}={server.url}", *IDLE)

    assert [request.answer.status for request in server.wait_for(3)] == [200, 429, 200]
    assert server.pyroscope.flame_graph() == {("f (app.py)",): 13}
    assert "active series limit exceeded (1/1)" in warning(brood, "refused")
    brood.signal(signal.SIGTERM).finish()
    assert metric(host, "push_refused") == 1


def test_a_request_that_is_too_large_is_split(host, daemon, folder, receiver, protocol):
    samples = wide(2000)
    stored.leave(folder, protocol, samples=samples)
    proxy = Answer(413, b"<html>Request Entity Too Large</html>")
    server = receiver(proxy, max_body=3000).listen()
    brood = daemon("--push", f"{protocol}={server.url}", *IDLE)

    assert len(server.wait_for(1)[0].body) > 2 * 3000
    brood.wait_until(lambda: brood.messages("warning") or not tickets(folder))
    assert server.pyroscope.flame_graph() == boxes(samples)
    assert not brood.signal(signal.SIGTERM).finish().messages("warning")
    assert metric(host, "push_refused") == 0


def test_a_split_request_is_the_same_after_a_restart(daemon, folder, receiver, protocol):
    samples = wide(2000)
    stored.leave(folder, protocol, samples=samples)
    server = receiver(Answer(413), Answer(HANG, kept=True)).listen()

    first = daemon("--push", f"{protocol}={server.url}", *IDLE)
    first.wait_until(lambda: first.messages("warning") or len(server.requests) == 2)
    first.signal(signal.SIGKILL).finish(None)
    send_all(daemon, folder, protocol, server)  # which would now take the whole

    assert server.pyroscope.flame_graph() == boxes(samples)


def test_only_a_stack_that_is_too_large_by_itself_is_lost(host, daemon, folder, receiver):
    giant = (APP, [f"h{i * 7919}" for i in range(900)], 1)
    stored.leave(folder, "otlp", samples=[*wide(10)[:5], giant, *wide(10)[5:]])
    server = receiver(max_body=3000).listen()
    brood = send_all(daemon, folder, "otlp", server)

    assert server.pyroscope.flame_graph() == boxes(wide(10))
    assert "won't be sent again: HTTP 413" in brood.messages("warning")[0]
    assert metric(host, "push_refused") == 1


def test_profiles_wait_for_a_server_that_finds_everything_too_large(daemon, folder, receiver):
    stored.leave(folder, "otlp", samples=wide(2000))
    server = receiver(max_body=1).listen()
    brood = daemon("--push", f"otlp={server.url}", *IDLE)

    assert "Profiles wait on disk" in warning(brood, "HTTP 413")
    server.pyroscope.max_body = None
    eventually(lambda: not tickets(folder))
    assert server.pyroscope.flame_graph() == boxes(wide(2000))


def test_a_kill_just_after_storing_leaves_nothing_unsent(host, daemon, folder, receiver, protocol):
    killer = host.compile(beds.TESTS / "daemon/push/die_on_storing.c", "die.so", "-shared", "-fPIC")
    server = receiver()
    workload = host.start(DEBIAN, "busy.py", 1000)
    options = ["--push", f"{protocol}={server.url}", "--interval=1s", "--pids", workload.pid]
    environment = {"LD_PRELOAD": str(killer), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    daemon(*options, env=environment).finish(-signal.SIGKILL)
    [profile] = map(pprof.read, folder.glob("brood-*"))
    send_all(daemon, folder, protocol, server.listen())

    assert server.pyroscope.flame_graph(process="busy.py").total() == profile.count > 0
