"""Real servers under concurrent load, whose routes share one handler that notes its own clock."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from frameworks import Server, assert_none_wrong, in_handlers
from greenlet_beds import SERVERS, TASKS, having, is_greenlet, with_schedulers

from harness.retake import statistical

PATHS = ["/orders/7", "/products", "/reports/1999"]
FLASK = ["/orders/<token>", "/products", "/reports/<int:year>"]
STARLETTE = ["/orders/{token}", "/products", "/reports/{year}"]


def ask(server, rounds, client):
    for turn in range(rounds):
        number = (client + turn) % len(PATHS)
        assert b"done" in server.get(PATHS[number], number), server.process


def load(server, clients, rounds):
    """No client waits for another. Returns the handlers' reports."""
    before = len(server.process.reports)
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(partial(ask, server, rounds), range(clients)))
    server.process.wait_until(lambda: len(server.process.reports) == before + clients * rounds)
    return server.process.reports[before:]


def sum_by_route(reports, routes, key):
    return sum((Counter({routes[r["number"]]: r[key]}) for r in reports), Counter())


@with_schedulers("gevent", also=["flask"])
def test_a_waiting_greenlet_has_its_route(host, bed, scheduler):
    server = Server(host, bed, SERVERS[scheduler])
    server.load(PATHS, 1)
    recording = host.record(*TASKS, "--python-only", hz=199).hurry()
    true = sum_by_route(load(server, clients=60, rounds=12), FLASK, "seconds")
    handlers = in_handlers(recording.stop())
    found = {route: handlers.labelled(route=route).under("waits").seconds for route in FLASK}

    print(*(f"{found[route] / true[route]:.3f}" for route in FLASK), dict(handlers.losses))
    assert_none_wrong(handlers.where(is_greenlet), "route", FLASK)
    assert_none_wrong(handlers.where(lambda sample: not is_greenlet(sample)), "route", FLASK)
    with statistical:
        assert found == pytest.approx(dict(true), rel=0.05)


@having("sqlalchemy", "starlette")
def test_a_greenlet_has_the_route_of_its_caller(host, bed):
    server = Server(host, bed, "uvicorn --fd {fd} --no-access-log async_shop:app")
    server.load(PATHS, 1)
    recording = host.record("--python-only")
    reports = load(server, clients=6, rounds=15)
    true, stalled = (sum_by_route(reports, STARLETTE, key) for key in ("seconds", "stalled"))
    handlers = in_handlers(recording.stop())
    found = {route: handlers.labelled(route=route).under("spin").seconds for route in STARLETTE}

    print(*(f"{found[route] / true[route]:.3f}" for route in STARLETTE), dict(handlers.losses))
    assert_none_wrong(handlers, "route", STARLETTE)
    with statistical:
        assert handlers.under("view").under("greenlet_spawn").count >= 0.99 * handlers.count
        for route in STARLETTE:
            assert 0.95 * (true[route] - stalled[route]) <= found[route] <= 1.05 * true[route]
