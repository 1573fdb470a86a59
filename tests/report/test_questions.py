"""Each question of docs/report.md, asked of a real program with a planted cause."""

import json
import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from frameworks import NEWEST, Server
from terminal import Terminal

from harness import beds, interpreters
from harness.retake import statistical
from output.flame_page import FlamePage
from output.tabs import TABS
from report.answers import Answer, Recorded, new_host

GUNICORN = "-m gunicorn --bind fd://{fd} --threads 8 store.on_django"
UVICORN = "-m uvicorn --fd {fd} --no-access-log store.on_fastapi:app"
COSTLY_LINE = "    products = copy.deepcopy(PRODUCTS)"
ROUNDS = 8
LATENCY = 0.1  # of store/payments.py. Its own clock also has the wait for a CPU


@pytest.fixture
def host():
    with new_host() as host:
        yield host


def on_frameworks(host):
    """Installed packages are told by their folder's name."""
    (host.folder / "site-packages").symlink_to(NEWEST.folder)
    return {"path": [host.folder / "site-packages"]}


def load(server, paths, rounds):
    with ThreadPoolExecutor(len(paths)) as clients:
        for _ in range(rounds):
            for answer in clients.map(server.get, paths, range(len(paths))):
                assert b"done" in answer, server.process


def recorded_under_load(host, command, paths, *recordings):
    server = Server(host, NEWEST, command, **on_frameworks(host))
    load(server, paths * 2, 1)
    server.process.wait_until(lambda: len(server.process.reports) == 2)
    selection = "--pids", server.process.pid, "--children"
    recordings = [host.record(*selection, *flags.split(), hz=499) for flags in recordings]
    load(server, paths, ROUNDS)
    server.process.wait_until(lambda: len(server.process.reports) == 2 + ROUNDS)
    waited = sum(report["waited"] for report in server.process.reports[2:])
    return [
        Recorded(each.output, profile=each.stop(), summary=each.brood.stderr, waited=waited)
        for each in recordings
    ]


@pytest.fixture(scope="module")
def django():
    paths = ["/sale/10/", "/sale/20/", "/sale/30/", "/home/", "/home/", "/checkout/"]
    with new_host() as host:
        cpu, wall = recorded_under_load(host, GUNICORN, paths, "--mode cpu", "--mode wall")
        cpu.wall, cpu.source = wall, host.folder / "store" / "catalogue.py"
        cpu.line = cpu.source.read_text().splitlines().index(COSTLY_LINE) + 1
        yield cpu


def test_which_endpoint_costs_most(django):
    sales = django.profile.where(lambda sample: sample.labels.get("route") == "sale/<int:percent>/")

    for answer in django.ask(), Answer(django.summary):
        assert answer.text.index("Route") < answer.text.index("Function")
        first = answer.groups("Route")[0]
        assert first.text == "sale/<int:percent>/"
        assert first.seconds == pytest.approx(sales.seconds, abs=0.006)
        assert "[no route]" not in answer.text
    assert "[no route]" in [row.text for row in django.wall.ask("--group-by=route").groups("Route")]


def test_where_in_my_code_does_the_time_go(django):
    answer = django.ask("--app-only", "--tree", "--min", 1, "--group-by", "none")

    assert not django.ask("--tree").fits_a_screen()
    assert answer.fits_a_screen()
    assert not re.search(r"gunicorn|django/core|threading", answer.text)
    _, view, function, call = answer.heaviest_path[:4]
    assert view.startswith("sale (store/on_django.py:")
    assert function == f"with_discount (store/catalogue.py:{django.line})"
    assert call == "deepcopy (copy.py)"
    assert django.json("--app-only")["total"] == pytest.approx(django.profile.seconds)

    hidden = django.ask("--app-only", "--hide", "copy.py", "--limit", 3)
    assert [row.name for row in hidden.functions][:1] == ["with_discount"]
    assert len(hidden.functions) == 3
    shallow = django.ask("--app-only", "--depth", 2, "--group-by", "none")
    assert shallow.heaviest_path == answer.heaviest_path[:3]


def test_the_page_brings_own_code_to_the_first_screen(django, tmp_path):
    django.ask("--group-by", "none", "--where", "route=sale.*", "-o", tmp_path / "a.html")

    with TABS["chromium"].start() as tab:
        tab.resize(1280, 800)
        tab.open((tmp_path / "a.html").as_uri())
        page = FlamePage(tab)
        page.painted()
        assert not any("store/" in page.point(0.2, row) for row in range(1, 11))
        page.press("o")
        view, function, call = (page.point(0.2, row) for row in (1, 2, 3))
        assert tab.take_complaints() == []

    assert view.startswith("sale (store/on_django.py:")
    assert function.startswith(f"with_discount (store/catalogue.py:{django.line})")
    assert call.startswith("deepcopy (copy.py)")


def test_a_library_can_be_named_as_own_code(django):
    functions = django.json("--app", "django/core/handlers", "--sort", "total")["functions"]
    names = [function["name"].rpartition(".")[2] for function in functions]

    assert {"_get_response", "sale"} <= set(names)
    assert "with_discount" not in names


def assert_waits_for_the_bank(wall, *flags):
    flags = "--no-idle", "--where", "state=sleeping", *flags
    everything, waits = wall.json(), wall.json(*flags)
    answer = wall.ask(*flags, "--group-by", "route", "--app-only", "--tree")
    in_requests = wall.profile.where(lambda sample: "route" in sample.labels)
    totals = {function["name"]: function["total"] for function in waits["functions"]}
    lingering = totals.get("close_graceful", 0)  # gunicorn waits for our client to hang up

    assert answer.fits_a_screen()
    assert [text.split()[0] for text in answer.heaviest_path[2:4]] == ["checkout", "charge"]
    assert wall.json("--no-idle", "--where", "route=.*")["total"] == pytest.approx(
        in_requests.seconds
    )
    assert waits["whole"] == everything["total"] > 2 * waits["total"]
    with statistical:
        assert 0.9 * ROUNDS * LATENCY < totals["charge"] < 1.05 * wall.waited
        assert totals["charge"] > 0.9 * (waits["total"] - lingering), answer


def test_what_do_requests_wait_for(django):
    assert_waits_for_the_bank(django.wall)

    flags = "--where", "state!=running", "--where", "state!=runnable|gil-wait"
    answer = django.wall.ask("--no-idle", *flags, "--group-by", "route,state")
    assert answer.groups("Route +State")[0].text.split() == ["checkout/", "sleeping"]
    one = django.wall.ask("--where", "route=checkout/", "--charge", "python", "--app-only")
    assert one.functions[0].text == "SocketIO.readinto (socket.py)"


def test_what_do_an_event_loops_requests_wait_for(host):
    paths = ["/checkout/", "/confirm/7"]
    [wall] = recorded_under_load(host, UVICORN, paths, "--mode wall --tasks")

    assert_waits_for_the_bank(wall, "--where", "task=")
    answer = wall.ask("--no-idle", "--where", "task!=", "--group-by", "route")
    routes = [row.text for row in answer.groups("Route")]
    assert routes[:2] == ["/checkout/", "/confirm/{order}"]
    assert "main_loop" not in answer.text


def test_servers_without_work_are_idle(host):
    server = Server(host, NEWEST, "-m gunicorn -b fd://{fd} store.on_django", **on_frameworks(host))
    celery = NEWEST.start(host, "-m", "celery", "--app=store.on_celery", "worker", "-c1")
    load(server, ["/home/"], 1)
    celery.wait_until(lambda: celery.reports)
    recording = host.record("--mode", "wall", "--tasks", "-d", 0.5, hz=99)
    assert {"celery", "gunicorn"} <= recording.finish().label_values("process")

    busy = Recorded(recording.output).run("--no-idle", "--where=state=sleeping", "--tree")

    with statistical:  # one may still be on its way to its loop
        assert float(re.search(r"The filters keep ([\d.]+)%", busy.stdout)[1]) < 3, busy.stdout


def test_top_shows_routes_and_answers_the_same_questions(host):
    server = Server(host, NEWEST, GUNICORN, **on_frameworks(host))
    load(server, ["/home/"] * 4, 1)
    options = f"-p {server.process.pid} --children --mode wall --window 60s --where state=sleeping"
    terminal = Terminal(host).resize(160, 50).type(f"./brood top {options}")
    assert "Route" not in terminal.wait_for("% of all samples")
    load(server, ["/checkout/"], 3)
    terminal.wait_for("checkout/")

    screen = terminal.press("i", "a").wait_for("own code, not idle")

    assert screen.lines[2].split()[-2:] == ["Route", "Function"]
    assert screen.rows[0].cells[-2:] == ["checkout/", "SocketIO.readinto (socket.py)"]
    assert {"charge", "checkout"} <= set(screen.names)
    screen = terminal.press("g", "g", "g", "g").wait_until(lambda screen: "Process" not in screen)
    assert screen.rows[0].cells == ["checkout/", "SocketIO.readinto (socket.py)"]


@interpreters.only("3.8", "3.15")
def test_only_threads_that_wait_for_work_are_idle(host, python):
    workload = host.start(python, "idlers.py").wait_for_line("ready")
    recording = host.record("-p", workload.pid, "--children", "--mode", "wall", "-d", 0.3, hz=99)
    threads = {sample.labels["tid"] for sample in recording.finish().samples}
    flags = "--no-idle", "--where", "state=sleeping", "--app-only", "--group-by", "none"

    rows = Recorded(recording.output).ask(*flags, "--depth", 2, "--min", 5).tree

    assert len(threads) == 17
    at_work = {row.name.rpartition(".")[2] for row in rows if "idlers.py" in row.text}
    assert at_work == {"fetch_rates", "borrow_connection", "handle"}
    assert "[no own code]" not in [row.name for row in rows]


def test_a_scripts_own_waits_are_not_idle(host):
    options = "--mode", "wall", "-F", 199, "-o", "a.pb.gz"
    host.run(host.brood, "record", *options, "--", sys.executable, "waits_in_turn.py")
    recorded = Recorded(host.folder / "a.pb.gz")

    every, kept = (
        {row["name"]: row["total"] for row in recorded.json(*flags)["functions"]}
        for flags in ([], ["--no-idle"])
    )

    assert kept["wait_reply"] == every["wait_reply"] > 0.1
    assert kept["wait_child"] == every["wait_child"] > 0.1
    assert kept.get("consume", 0) < every["consume"] / 2


def test_which_lines_of_this_file(django):
    answer = django.ask("--annotate", "catalogue.py")
    lines = django.json("--annotate", "store/catalogue.py")["lines"]
    on_it = django.profile.where(
        lambda sample: any(
            (frame.file, frame.line) == (str(django.source), django.line) for frame in sample.python
        )
    )

    assert answer.fits_a_screen()
    assert f"files: line {django.line} (" in answer.text
    shown = re.findall(r"^[ \d.%s]{30,} (\d+)(?:  (.*))?$", answer.text, re.MULTILINE)
    assert [text for _, text in shown] == django.source.read_text().splitlines()
    costliest = max(lines, key=lambda line: line["total"])
    assert costliest["line"] == django.line
    assert costliest["total"] == pytest.approx(on_it.seconds)


def test_a_source_that_has_changed_gets_a_warning(django, tmp_path):
    copy = shutil.copy(django.source, tmp_path)
    for flags in ["--annotate", copy], ["--annotate", "catalogue.py", "--source-dir", tmp_path]:
        assert f"read from {copy}" in django.ask(*flags).text

    shifted = "import os\n" + django.source.read_text()
    (tmp_path / "catalogue.py").write_text(shifted)
    assert "may be another file" in django.run(*flags).stderr
    (tmp_path / "store").mkdir()
    (tmp_path / "store" / "catalogue.py").write_text(shifted)
    assert "no longer starts with_discount" in django.run(*flags).stderr

    before = django.source.stat()
    django.source.touch()
    warning = django.run("--annotate", "catalogue.py").stderr
    os.utime(django.source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "has changed since it was profiled: it was saved after" in warning


def test_which_test_or_function_is_slowest(host):
    recording = host.record(hz=499)
    NEWEST.start(host, "-m", "pytest", "store/checks.py", **on_frameworks(host)).finish()
    recording.stop()

    answer = Recorded(recording.output).ask("--app-only", "--sort", "total", "--limit", 8)

    assert answer.fits_a_screen()
    assert answer.groups("Test")[0].text == "store/checks.py::test_stocktaking"
    assert Answer(recording.brood.stderr).groups("Test")[0].name.endswith("test_stocktaking")
    own = [row.name for row in answer.functions if "(store/" in row.text]
    assert set(own[:3]) == {"with_discount", "test_stocktaking", "fill_warehouse"}


def test_why_does_it_start_slowly(host):
    # Python reads the wall clock, so nothing else may have its CPU.
    program = ["chrt", "--fifo", 1, sys.executable, "-X", "importtime", "starts_slowly.py"]
    flags = "--imports", "--where", "process=starts_slowly.py"
    recording = host.record("--mode", "wall", *flags, "-o", "start.json", hz=1999)
    host.run(sys.executable, "-c", "import starts_slowly")  # compiles it, and reads the disk
    stderr = host.run(*program, env={"OPENBLAS_NUM_THREADS": "1"}).stderr
    recording.stop()
    times = re.findall(r"^import time: +\d+ \| +(\d+) \| +(\S+)", stderr, re.MULTILINE)
    true = {module: int(time) / 1e6 for time, module in times}
    imports = json.loads((host.folder / "start.json").read_text())["imports"]
    found = {row["module"]: row["total"] for row in imports}

    answer = Recorded(recording.output).ask(*flags)

    assert answer.tree == Answer(recording.brood.stderr).tree
    assert answer.fits_a_screen()
    assert found.keys() <= {*true, "importlib._bootstrap_external", "[finding and loading]"}
    with statistical:
        assert answer.heaviest_path[:3] == ["all", "store.reports", "numpy"], true["asyncio"]
        for module in "store.reports", "numpy", "numpy.lib", "asyncio":
            assert found[module] == pytest.approx(true[module], rel=0.1), module


@interpreters.only("2.7", "3.15")
def test_imports_on_other_interpreters(host, python):
    (host.folder / "slow.py").write_text("import truth\ntruth.spin(0.1)\n")
    (host.folder / "outer.py").write_text("import slow\n")
    (host.folder / "program.py").write_text("import outer, truth\ntruth.spin(0.1)\n")
    host.run(host.brood, "record", "-F", 499, "-o", "a.pb.gz", "--", python, "-S", "-m", "program")

    answer = Recorded(host.folder / "a.pb.gz").ask("--imports")

    assert answer.heaviest_path[:3] == ["all", "outer", "slow"]
    assert "program" not in answer.text


def test_jupyters_cells_are_named(host):
    packages = beds.BEDS / "jupyter" / "site-packages"
    beds.require((packages.parent / ".ready").exists(), "Jupyter's kernel")
    sources = [
        ["import truth\n", "def résumé():\n", "    truth.spin(0.3)"],
        "%time truth.spin(0.1)",
        ["résumé()\n"],
    ]
    cells = [{"cell_type": "markdown", "source": "# Sales"}]
    cells += [{"cell_type": "code", "source": source} for source in sources]
    (host.folder / "notes").mkdir()
    (host.folder / "notes" / "sales.ipynb").write_text(json.dumps({"cells": cells}))
    recording = host.record(hz=199)
    env = {"PYTHONPATH": str(packages), "HOME": str(host.folder)}
    host.run(interpreters.DEBIAN, "run_notebook.py", "notes/sales.ipynb", env=env)
    recording.stop()
    recorded, flags = Recorded(recording.output), ["--focus", "spin", "--app-only", "--tree"]

    unnamed, named = recorded.run(*flags), recorded.ask(*flags, "--source-dir", ".")

    assert re.search(r"résumé \(<cell \d+>:3\)", unnamed.stdout)
    assert "--source-dir" in unnamed.stderr
    assert named.heaviest_path[2:4] == [
        "<module> (<sales.ipynb cell 4>:1)",
        "résumé (<sales.ipynb cell 2>:3)",
    ]
    assert "<module> (<sales.ipynb cell 3>:1)" in named.text
