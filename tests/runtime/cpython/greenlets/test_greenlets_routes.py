"""Real servers under concurrent load, whose routes share one handler that notes its own clock."""

import json
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from greenlet_beds import TASKS, having, is_greenlet, with_schedulers

from harness.retake import statistical

PATHS = ["/orders/7", "/products", "/reports/1999"]
FLASK = ["/orders/<token>", "/products", "/reports/<int:year>"]
STARLETTE = ["/orders/{token}", "/products", "/reports/{year}"]
SERVERS = {
    "gevent": "gunicorn --worker-class gevent --bind fd://{fd} green_shop:app",
    "eventlet": "green_shop {fd}",
}


class Server:
    """Listens on a socket that we have made, so that no request comes too early."""

    def __init__(self, host, bed, command):
        with socket.create_server(("127.0.0.1", 0), backlog=128) as listener:
            self.address, fd = listener.getsockname(), listener.fileno()
            self.process = bed.start(host, *command.format(fd=fd).split(), pass_fds=[fd])
        self.handled = 0
        self.load(clients=3, rounds=1)

    def send(self, route, number):
        client = socket.create_connection(self.address, timeout=60)
        client.sendall(f"GET {PATHS[route]}?n={number} HTTP/1.0\r\nHost: shop\r\n\r\n".encode())
        return client

    def ask(self, rounds, client):
        for turn in range(rounds):
            number = (client + turn) % len(PATHS)
            with self.send(number, number) as connection, connection.makefile("rb") as response:
                assert b"done" in response.read(), self.process

    def load(self, clients, rounds):
        """Returns the handlers' reports."""
        before = self.handled
        self.handled += clients * rounds
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(partial(self.ask, rounds), range(clients)))
        self.process.wait_until(lambda: len(self.process.reports) == self.handled)
        return self.process.reports[before:]


def number_of(names):
    return next((int(name[8:]) for name in names if name[:-1] == "request_"), None)


def sum_by_route(reports, routes, key):
    return sum((Counter({routes[r["number"]]: r[key]}) for r in reports), Counter())


def assert_labelled(handlers, routes):
    unlabelled = handlers.where(lambda sample: "route" not in sample.labels)

    print(f"{handlers.count - unlabelled.count} of {handlers.count} labelled")
    assert handlers.count > 100
    for sample in handlers.samples:
        assert sample.labels.get("route") in (routes[number_of(sample.names)], None), sample
    with statistical:
        assert unlabelled.count <= 0.01 * handlers.count, unlabelled


@with_schedulers("gevent", also=["flask"])
def test_a_waiting_greenlet_has_its_route(host, bed, scheduler):
    server = Server(host, bed, SERVERS[scheduler])
    recording = host.record(*TASKS, "--python-only", hz=199).hurry()
    true = sum_by_route(server.load(clients=60, rounds=6), FLASK, "seconds")
    handlers = recording.stop().where(lambda sample: number_of(sample.names) is not None)
    found = {route: handlers.labelled(route=route).under("waits").seconds for route in FLASK}

    print(*(f"{found[route] / true[route]:.3f}" for route in FLASK), dict(handlers.losses))
    assert_labelled(handlers.where(is_greenlet), FLASK)
    assert_labelled(handlers.where(lambda sample: not is_greenlet(sample)), FLASK)
    with statistical:
        assert found == pytest.approx(dict(true), rel=0.05)

    with server.send(0, 36000), server.send(2, 36000):
        server.load(clients=1, rounds=1)
        dump = host.run(
            host.brood, "dump", "--tasks", "--json", "-p", server.process.reports[0]["pid"]
        )
    [process] = json.loads(dump.stdout)["processes"]
    waiting = [task for task in process["tasks"] if "waits" in (f["name"] for f in task["frames"])]
    assert sorted(task["labels"]["route"] for task in waiting) == [FLASK[0], FLASK[2]]


@having("sqlalchemy", "starlette")
def test_a_greenlet_has_the_route_of_its_caller(host, bed):
    server = Server(host, bed, "uvicorn --fd {fd} --no-access-log async_shop:app")
    recording = host.record("--python-only")
    reports = server.load(clients=6, rounds=15)
    true, stalled = (sum_by_route(reports, STARLETTE, key) for key in ("seconds", "stalled"))
    handlers = recording.stop().where(lambda sample: number_of(sample.names) is not None)
    found = {route: handlers.labelled(route=route).under("spin").seconds for route in STARLETTE}

    print(*(f"{found[route] / true[route]:.3f}" for route in STARLETTE), dict(handlers.losses))
    assert_labelled(handlers, STARLETTE)
    with statistical:
        assert handlers.under("view").under("greenlet_spawn").count >= 0.99 * handlers.count
        for route in STARLETTE:
            assert 0.95 * (true[route] - stalled[route]) <= found[route] <= 1.05 * true[route]
