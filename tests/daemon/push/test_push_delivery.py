"""Servers that are down, throttle or refuse; credentials."""

import email.utils
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
import stored
from daemon_state import IDLE, metric, tickets, warning
from opentelemetry.proto.collector.profiles.v1development.profiles_service_pb2 import (
    ExportProfilesServiceResponse,
)
from receiver import HANG, HANG_UP, RAW, TYPES, USUAL, Answer

from harness import beds, pprof
from harness.interpreters import DEBIAN
from harness.process import eventually

SECRET = "hunter2-0123456789abcdef"


def explanation(protocol, text):
    if protocol == "otlp":
        return stored.message((1, 3), (2, text.encode()))
    return json.dumps({"code": "invalid_argument", "message": text}).encode()


def test_an_outage_and_a_restart_lose_nothing(host, daemon, folder, receiver):
    server = receiver()
    options = ["--push", f"otlp={server.url}", "--interval", "1s"]
    brood = daemon(*options).wait_for_sampling()
    workload = host.start(DEBIAN, "busy.py", 1000)
    assert "Profiles wait on disk" in warning(brood, f"cannot send to {server.url}")
    eventually(lambda: len(tickets(folder)) >= 2)
    workload.signal(signal.SIGKILL)
    assert "still wait on disk" in brood.signal(signal.SIGTERM).finish().stderr
    assert len(brood.messages("warning")) == 1
    waiting = [pprof.read(path) for path in folder.glob("brood-*")]

    brood = daemon("--push", f"otlp={server.url}", *IDLE)
    warning(brood, "cannot send")
    server.listen()
    brood.wait_until(lambda: "answers again" in brood.stderr)
    eventually(lambda: not tickets(folder))

    expected = sorted((profile.start_ns, profile.count) for profile in waiting if profile.count)
    got = [(r.start_ns, sum(s.profile.count for s in r.series)) for r in server.requests]
    assert got == expected != []


def test_the_pauses_grow_and_the_request_stays_the_same(daemon, folder, receiver):
    stored.leave(folder, "pyroscope")
    server = receiver(Answer(HANG_UP), Answer(500), Answer(429)).listen()
    brood = daemon("--push", f"pyroscope={server.url}", "--verbose", *IDLE)

    def pauses():
        return [float(pause) for pause in re.findall(r"next try is in ([\d.]+) s", brood.stderr)]

    brood.wait_until(lambda: len(pauses()) == 3)
    for pause, most in zip(pauses(), (1, 2, 4), strict=True):
        assert most / 2 <= pause <= most
    assert server.requests[2].at - server.requests[1].at >= 1
    assert len({request.body for request in server.requests}) == 1


def test_retry_after_is_honoured_in_both_forms(daemon, folder, receiver):
    def date():
        return email.utils.formatdate(time.time() + 3, usegmt=True)

    servers = {
        "pyroscope": receiver(Answer(429, headers={"Retry-After": 2})).listen(),
        "otlp": receiver(Answer(503, headers={"Retry-After": date})).listen(),
    }
    for protocol in servers:
        stored.leave(folder, protocol)
    pushes = [f"--push={protocol}={server.url}" for protocol, server in servers.items()]
    daemon(*pushes, "--interval", "1s", *IDLE)  # a new profile must not end the pause

    for server in servers.values():
        first, second = server.wait_for(2)
        assert second.at - first.at >= 2
        assert second.body == first.body


def test_a_permanent_refusal_is_not_repeated(host, daemon, folder, receiver, protocol):
    elsewhere = receiver().listen()
    refusals = [
        Answer(400, explanation(protocol, "too \033[2Jold")),
        Answer(404, b"no such page\n" * 100000),
        Answer(307, headers={"Location": elsewhere.url}),
    ]
    if protocol == "otlp":
        partial = {"rejected_profiles": 1, "error_message": "one is bad"}
        response = ExportProfilesServiceResponse(partial_success=partial)
        refusals += [
            Answer(500),
            Answer(200, response.SerializeToString(), {"Content-Type": TYPES["otlp"]}),
        ]
    paths = [stored.leave(folder, protocol, 100 - 10 * i) for i in range(len(refusals) + 1)]
    server = receiver(*refusals).listen()
    brood = daemon("--push", f"{protocol}={server.url}", *IDLE).wait_for_sampling()
    eventually(lambda: not tickets(folder))
    warnings = brood.signal(signal.SIGTERM).finish().messages("warning")

    assert [r.start_ns for r in server.requests] == [pprof.read(path).start_ns for path in paths]
    assert not elsewhere.requests
    assert warnings[0].endswith(
        f"{paths[0].name}, which won't be sent again: HTTP 400: too �[2Jold"
    )
    assert warnings[1].endswith("HTTP 404: no such page")
    assert warnings[-1].endswith("one is bad" if protocol == "otlp" else "the new URL")
    assert (metric(host, "push_refused"), metric(host, "push_accepted")) == (len(refusals), 1)


SIGN_IN = b"<!doctype html><title>Sign in</title>"
HTTP2_SETTINGS = bytes.fromhex("000006 04 00 00000000 0005 00004000")  # a gRPC server's first words
NOT_THE_PROFILES_FAULT = {
    "401": (Answer(401), "HTTP 401. Check the credentials"),
    "403": (Answer(403), "HTTP 403. Check the credentials"),
    "sign-in page": (Answer(200, SIGN_IN, {"Content-Type": "text/html"}), "a sign-in page"),
    "page without a type": (Answer(200, SIGN_IN), "not the protocol's"),
    "empty page": (Answer(200, b"", {"Content-Type": "text/html"}), "not the protocol's"),
    "sent to sign in": (Answer(302, headers={"Location": "/sign-in"}), "a sign-in page"),
    "gRPC": (Answer(RAW, HTTP2_SETTINGS), "a port for gRPC"),
    "gRPC over TLS": (Answer(415, headers={"Content-Type": "application/grpc"}), "a port for gRPC"),
}


@pytest.mark.parametrize("case", NOT_THE_PROFILES_FAULT)
def test_a_profile_waits_while_something_else_answers(daemon, folder, receiver, case):
    answer, advice = NOT_THE_PROFILES_FAULT[case]
    servers = {protocol: receiver(answer).listen() for protocol in TYPES}
    for protocol in servers:
        stored.leave(folder, protocol)
    pushes = [f"--push={protocol}={server.url}" for protocol, server in servers.items()]
    brood = daemon(*pushes, *IDLE).wait_for_sampling()
    eventually(lambda: not tickets(folder))

    for server in servers.values():
        assert server.pyroscope.flame_graph() == {("main (app.py)",): 1}
        assert advice in warning(brood, f"cannot send to {server.url}/")


def test_a_success_is_judged_by_its_body_too(host, daemon, folder, receiver, protocol):
    for age in 40, 30, 20, 10:
        stored.leave(folder, protocol, age)
    typed = {"Content-Type": TYPES[protocol].upper() + "; charset=binary"}
    server = receiver(
        Answer(200, SIGN_IN, typed),
        Answer(200, b"", typed),
        Answer(204),
        Answer(200, b"", {"Content-Type": "text/plain"}),
        Answer(200, b"{}\n", {"Content-Type": "application/json"}),
    ).listen()
    brood = daemon("--push", f"{protocol}={server.url}", *IDLE).wait_for_sampling()
    eventually(lambda: not tickets(folder))
    brood.signal(signal.SIGTERM).finish()

    assert (metric(host, "push_failed"), metric(host, "push_accepted")) == (1, 4)


def test_a_request_that_times_out_is_repeated(daemon, folder, receiver):
    stored.leave(folder, "otlp")
    server = receiver(Answer(HANG)).listen()
    brood = daemon("--push", f"otlp={server.url}", "--push-timeout", "1s", *IDLE)

    warning(brood, "timed out")
    first, second = server.wait_for(2)
    assert second.body == first.body


def test_what_is_deleted_or_damaged_is_counted(host, daemon, folder, receiver):
    server = receiver(Answer(503)).listen()
    stored.leave(folder, "otlp", age=7200)
    damaged = stored.leave(folder, "otlp", age=100)
    damaged.write_bytes(damaged.read_bytes()[:40])
    kept = stored.leave(folder, "otlp", age=50)
    server.usual = Answer(503)
    brood = daemon("--push", f"otlp={server.url}", "--keep", "1h", *IDLE)

    warning(brood, "deleted before")
    warning(brood, f"{damaged} won't be sent")
    server.usual = USUAL
    eventually(lambda: not tickets(folder))
    brood.signal(signal.SIGTERM).finish()
    assert [request.start_ns for request in server.taken] == [pprof.read(kept).start_ns]
    assert metric(host, "push_dropped") == 2


def test_a_link_or_a_pipe_in_a_profiles_place_is_not_sent(host, daemon, folder, receiver):
    link, pipe, real = (stored.leave(folder, "otlp", age) for age in (300, 200, 100))
    link.symlink_to(link.rename(host.folder / "private.pb.gz"))
    pipe.unlink()
    os.mkfifo(pipe)
    server = receiver().listen()
    brood = daemon("--push", f"otlp={server.url}", *IDLE).wait_for_sampling()

    assert server.wait_for(1)[0].start_ns == pprof.read(real).start_ns
    for planted in link, pipe:
        assert warning(brood, f"{planted} won't be sent").endswith("it is no regular file")
    brood.signal(signal.SIGTERM).finish()


def test_a_reload_takes_the_waiting_profiles_to_a_new_server(host, daemon, folder, receiver):
    down, up = receiver(), receiver().listen()
    stored.leave(folder, "otlp")
    config = host.folder / "brood.conf"
    config.write_text(f"push = otlp={down.url}\n")
    brood = daemon("--config", config, *IDLE)
    warning(brood, "cannot send")

    config.write_text(f"push = otlp={up.url}\npush-headers = missing\n")
    warning(brood.signal(signal.SIGHUP), "reload is refused")
    config.write_text(f"push = otlp={up.url}\nlabel = env=prod\n")
    brood.signal(signal.SIGHUP)
    assert up.wait_for(1)[0].series[0].tags["env"] == "prod"


def test_credentials_reach_their_server_and_no_log(host, daemon, folder, receiver):
    headers = host.folder / "headers"
    lines = [
        "\ufeff# note",
        "X-Scope-OrgID: team-blue",
        "[otlp]",
        f"Authorization: Bearer {SECRET}",
    ]
    headers.write_text("\r\n".join(lines))
    echoes = [Answer(401, b"wrong password " + SECRET[::-1].encode())]
    echoes += [Answer(400, f"bad {SECRET[:-3]}...".encode()), Answer(503, SECRET.encode())]
    otlp, pyroscope = receiver(*echoes).listen(), receiver().listen()
    otlp.usual = Answer(503)
    for age in 30, 20, 10:
        stored.leave(folder, "otlp", age)
    stored.leave(folder, "pyroscope")
    pushes = [f"--push=otlp={otlp.url}", f"--push=pyroscope={pyroscope.url}"]
    brood = daemon(*pushes, "--push-headers", headers, "--verbose", *IDLE)

    assert otlp.wait_for(3)[0].headers["Authorization"] == f"Bearer {SECRET}"
    assert otlp.requests[0].headers["X-Scope-OrgID"] == "team-blue"
    assert pyroscope.wait_for(1)[0].headers["X-Scope-OrgID"] == "team-blue"
    assert "Authorization" not in pyroscope.requests[0].headers

    (host.folder / "renewed").write_text("Authorization: Bearer renewed")
    (host.folder / "renewed").replace(headers)
    otlp.wait_until(lambda: otlp.requests[-1].headers["Authorization"] == "Bearer renewed")
    log = brood.signal(signal.SIGTERM).finish().stderr
    assert "HTTP 400: bad****" in log
    assert not re.search("hunter|retnuh|456789", log)


HEADERS = "# Ours\nX-Scope-OrgID: team-blue\n[otlp]\nAuthorization: Bearer abc\n"
HEADERS_AS_SAVED = {
    "CR": HEADERS.replace("\n", "\r").encode(),
    "UTF-16": HEADERS.replace("\n", "\r\n").encode("utf-16"),
    "no-break spaces": HEADERS.replace(" ", "\N{NO-BREAK SPACE}").encode(),
    "typed": HEADERS.replace("#", ";").replace("[otlp]", "[ OTLP ]").encode(),
    "pasted": HEADERS.replace(": ", " :\N{NO-BREAK SPACE}").replace("\n", " \n\t").encode(),
}


@pytest.mark.parametrize("form", HEADERS_AS_SAVED)
def test_a_headers_file_however_it_was_saved(host, daemon, folder, receiver, form):
    (host.folder / "headers").write_bytes(HEADERS_AS_SAVED[form])
    stored.leave(folder, "otlp")
    server = receiver().listen()
    daemon("--push", f"otlp={server.url}", "--push-headers", "headers", *IDLE).wait_for_sampling()

    headers = server.wait_for(1)[0].headers
    assert (headers["X-Scope-OrgID"], headers["Authorization"]) == ("team-blue", "Bearer abc")


@pytest.mark.parametrize(("value", "doubt"), [('"{}"', "the quotes"), ("{} # ours", "its #")])
def test_a_header_that_may_hold_more_than_is_meant(host, value, doubt):
    (host.folder / "headers").write_text(f"X-Key: {value.format(SECRET)}")
    options = "--push=otlp=http://127.0.0.1:1", "--push-headers=headers", "--check-config"

    [message] = host.run(host.brood, "daemon", *options).messages("warning")

    assert f"a value is sent with {doubt}" in message
    assert SECRET not in message


def test_a_target_and_a_label_as_people_type_them(daemon, folder, receiver):
    stored.leave(folder, "otlp")
    server = receiver().listen()
    daemon("--push", f"OTLP = {server.url.upper()} ", "--label", "env = prod", *IDLE)

    assert server.wait_for(1)[0].series[0].tags["env"] == "prod"


def test_a_credential_is_hidden_where_a_long_answer_is_cut(host, daemon, folder, receiver):
    (host.folder / "headers").write_text(f"Authorization: Bearer {SECRET}")
    stored.leave(folder, "pyroscope")
    server = receiver(Answer(400, ("." * 393 + SECRET).encode())).listen()
    brood = daemon("--push", f"pyroscope={server.url}", "--push-headers", "headers", *IDLE)

    assert warning(brood, "HTTP 400").endswith(".*******")


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (f"--push otlp=https://me:{SECRET}@127.0.0.1", "--push-headers"),
        (f"--push otlp=https://127.0.0.1/?key={SECRET}", "--push-headers"),
        (f"--push https://me:{SECRET}@127.0.0.1", "pyroscope=URL or otlp=URL"),
        ("--push otlp=127.0.0.1:4318", "https://HOST:PORT"),
        ("--push otlp=file:///etc/passwd", "https://HOST:PORT"),
        ("--push otlp=http://127.0.0.1:99999", "https://HOST:PORT"),
        ("--push otlp=http://127.0.0.1 --push otlp=http://127.0.0.1", "twice"),
        ("--push otlp=http://127.0.0.1 --push-headers token", "token:1 is neither"),
        ("--push otlp=http://127.0.0.1 --push-headers missing", "No such file"),
        ("--push otlp=http://127.0.0.1 --push-headers /dev/zero", "no regular file"),
        ("--push otlp=http://127.0.0.1 --push-ca missing", "No such file"),
        ("--push otlp=http://127.0.0.1 --push-cert missing", "No such file"),
        ("--push otlp=http://127.0.0.1 --push-key token", "needs --push-cert"),
        ("--push pyroscope", "pyroscope=URL or otlp=URL"),
        ("--label env", "NAME=VALUE"),
        ("--label env=", "NAME=VALUE"),
        ("--label __name__=x", "NAME=VALUE"),
        ("--label a-b=x", "NAME=VALUE"),
        ("--label process=x", "another name"),
        pytest.param("--label a=" + "x" * 1025, "1024 bytes", id="long label"),
        pytest.param(" ".join(f"--label=a{i}=x" for i in range(17)), "at most 16", id="17 labels"),
    ],
)
def test_wrong_usage(tmp_path, options, advice):
    (tmp_path / "token").write_text(SECRET)
    command = [beds.BROOD, "daemon", "--check-config", *options.split()]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 2
    assert advice in result.stderr
    assert SECRET not in result.stderr + result.stdout


def test_libcurl_is_loaded_only_to_push(daemon, receiver):
    for options in [], ["--push", f"otlp={receiver().url}"]:
        brood = daemon(*options, *IDLE).wait_for_sampling()
        assert ("libcurl" in Path(f"/proc/{brood.popen.pid}/maps").read_text()) == bool(options)
        brood.signal(signal.SIGTERM).finish()
