"""One dump of programs that stand still, against Python's own view of their greenlets."""

import json
from contextlib import ExitStack

import pytest
from frameworks import Server
from greenlet_beds import BEDS, SERVERS, expected_stacks, having, with_schedulers

from harness.host import Host


def has_tasks(bed):
    return bed.python_name != "3.9"


def wait_in_two_routes(host, bed, scheduler, clients):
    server = Server(host, bed, SERVERS[scheduler])
    for path in "/orders/7", "/reports/1999":
        clients.enter_context(server.send(path, 36000))
    server.load(["/products"], 1)  # which comes after them
    return server.process


def start_programs(host, bed, clients):
    for scheduler in SERVERS.keys() & bed.packages:
        yield f"{scheduler} scene", bed.start(host, "scene", scheduler).wait_for_line("ready")
        if "flask" in bed.packages:
            yield f"{scheduler} server", wait_in_two_routes(host, bed, scheduler, clients)
    if "sqlalchemy" in bed.packages and has_tasks(bed):
        yield "queries", bed.start(host, "queries", "waiting").wait_for_line("ready")


@pytest.fixture(scope="module")
def dumped():
    """By bed and program: its report, and its process in the dump."""
    with Host() as host, ExitStack() as clients:
        reports = {
            (bed, name): program.reports[0]
            for bed in BEDS
            for name, program in start_programs(host, bed, clients)
        }
        pids = ",".join(str(report["pid"]) for report in reports.values())
        dump = host.run(host.brood, "dump", "--tasks", "--json", "--pids", pids)
    processes = {process["pid"]: process for process in json.loads(dump.stdout)["processes"]}

    assert not dump.messages("hint")
    return {key: (report, processes[report["pid"]]) for key, report in reports.items()}


@with_schedulers("gevent", "eventlet")
def test_each_suspended_greenlet_has_its_stack(dumped, bed, scheduler):
    report, process = dumped[bed, f"{scheduler} scene"]
    stacks = {
        task["name"]: {tuple((f["name"], f["line"] or 0) for f in reversed(task["frames"]))}
        for task in process["tasks"]
    }

    assert len(stacks) == 9  # with main, the hub, and the one that is joined
    assert stacks == expected_stacks(report)


@with_schedulers("gevent", "eventlet", also=["flask"])
def test_a_requests_greenlet_has_its_route(dumped, bed, scheduler):
    _, process = dumped[bed, f"{scheduler} server"]
    waiting = [task for task in process["tasks"] if "waits" in (f["name"] for f in task["frames"])]
    routes = sorted(task["labels"]["route"] for task in waiting)

    assert routes == ["/orders/<token>", "/reports/<int:year>"]


@having("sqlalchemy", where=has_tasks)
def test_a_tasks_chain_leads_through_its_greenlet(dumped, bed):
    report, process = dumped[bed, "queries"]
    tasks = {task["name"]: task["frames"][::-1] for task in process["tasks"]}
    thread = [f["name"] for f in process["threads"][0]["frames"][::-1] if f["kind"] == "python"]
    running = [name for name, _, _ in report["running"]] + ["pause"]

    assert tasks.keys() == {"waiting", "running"}
    assert [(f["name"], f["line"]) for f in tasks["waiting"][1:]] == [
        (name, line) for name, _, line in report["waiting"]
    ]
    assert {"await_", "await_only"} & {f["name"] for f in tasks["waiting"]}
    assert thread == running
    assert [f["name"] for f in tasks["running"][1:]] == running[running.index("main") :]
