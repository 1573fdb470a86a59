"""`brood top`, under tmux."""

import re
import signal

import pytest
from engines import Podman, isolated_host
from terminal import Terminal

from harness.interpreters import DEBIAN
from harness.retake import statistical

WORKLOAD = "two_callers.py"


def start_top(host, options="", name=(), before=""):
    """Returns the terminal, once it shows the workload, and the workload."""
    workload = host.start(DEBIAN, WORKLOAD, *name)
    terminal = Terminal(host)
    options = options.format(pid=workload.pid)
    terminal.type(f"stty -g >before; {before} ./brood top -F 999 {options}; echo status=$?")
    terminal.wait_for("two_callers.py)")
    return terminal, workload


def assert_restored(terminal):
    terminal.wait_for("status=0")
    terminal.type("stty -g | cmp - before; echo compared=$?")
    assert "compared=0" in terminal.wait_until(lambda s: re.search(r"compared=\d", s.text))
    states = ("alternate_on", "cursor_flag", "keypad_cursor_flag")
    assert [terminal.show(state) for state in states] == ["0", "1", "0"]


def test_functions_by_self_and_total_time_and_their_callers(host):
    terminal, _ = start_top(host, "--pids {pid} --python-only")
    screen = terminal.wait_until(lambda screen: screen.samples > 600)
    assert screen.lines[2].split() == ["Self", "Total", "Container", "Process", "Function"]
    assert screen.rows[0].cells[1] == WORKLOAD
    assert screen.rows[0].name == "burn"
    with statistical:
        assert screen.rows[0].self_share > 95
        assert screen.row("often").total_share == pytest.approx(75, abs=5)
        assert screen.row("often").self_share < 2

    screen = terminal.press("t").wait_for("by total time")
    assert screen.names.index("serve") < screen.names.index("often") < screen.names.index("seldom")
    assert [row.total_share for row in screen.rows] == sorted(
        (row.total_share for row in screen.rows), reverse=True
    )

    screen = terminal.press("t", "Enter").wait_for("Callers by self time: burn (")
    assert screen.names == ["often", "seldom"]
    with statistical:
        assert screen.row("seldom").self_share == pytest.approx(25, abs=5)

    screen = terminal.press("Down", "Enter").wait_for(": seldom (")
    assert screen.names == ["serve"]
    with statistical:
        assert screen.row("serve").total_share == pytest.approx(25, abs=5)

    assert terminal.press("Left").wait_for(": burn (").names == ["often", "seldom"]
    assert terminal.press("Escape").wait_for("Functions by").names[0] == "burn"
    assert_restored(terminal.press("q"))


def test_the_whole_host_with_native_frames_and_other_columns(host):
    terminal, workload = start_top(host, "--window 1s")
    host.start("sha256sum", "/dev/zero")
    screen = terminal.wait_for("sha256sum")
    assert {WORKLOAD, "sha256sum"} <= {row.cells[1] for row in screen.rows}

    terminal.resize(80, 200).press("g").wait_for(f"{WORKLOAD} ({workload.pid})")
    terminal.resize(160, 200)
    terminal.wait_until(lambda s: any(WORKLOAD in line and "_[k]" in line for line in s.lines))
    terminal.press("n").wait_for("native code in its caller")

    def shows_python_alone(screen):  # once the workload's start has left the window
        own = [row.cells[-1] for row in screen.rows if row.cells[1].startswith(WORKLOAD)]
        return own and all(".py)" in function for function in own)

    terminal.wait_until(shows_python_alone)

    workload.signal(signal.SIGKILL)
    terminal.wait_until(lambda screen: screen.rows and WORKLOAD not in screen)


def test_a_pause_holds_the_view_but_not_the_sampling_and_can_be_saved(host):
    terminal, _ = start_top(host, "--python-only --window 60s")
    terminal.wait_for("seldom (")
    paused = terminal.press("p").wait_for("PAUSED")
    host.run(DEBIAN, "busy.py", 1.2)  # longer than a view lasts
    assert terminal.read().text == paused.text

    name = re.search(r"wrote (\S+)", terminal.press("s").wait_for("wrote").text)[1]
    page = (host.folder / name).read_text()
    assert name.endswith(".html")
    assert '"seldom"' in page
    assert "busy.py" not in page

    assert "PAUSED" not in terminal.press("p").wait_for("busy.py")
    assert f"brood: wrote {name}" in terminal.press("q").wait_for("status=0")


def test_slow_naming_holds_up_neither_keys_nor_sampling(host):
    # While the kernel's addresses are hidden, brood tries the list again for each view.
    host.run("sh", "-ec", "echo 0 T _stext >hidden; mount --bind hidden /proc/kallsyms")
    terminal, _ = start_top(host, "--window 60s --group-by process")
    terminal.resize(120, 200).press("n")

    # Naming stops at the next kernel address, for as long as this pipe stays open.
    host.run("sh", "-c", "mkfifo stall; mount --bind stall /proc/kallsyms; find /proc/1/ || :")
    with open(host.folder / "stall", "w"):
        host.run("umount", "--lazy", "/proc/kallsyms")
        [report] = host.run(DEBIAN, "busy.py", 1).reports
        assert "busy.py" not in terminal.press("t").wait_for("by total time")

    def seconds(screen):
        found = re.search(r"([\d.]+) s +busy.py +busy \(", screen.text)
        return float(found[1]) if found else 0

    screen = terminal.wait_until(lambda screen: seconds(screen) > 0.9 * report["seconds"])
    with statistical:
        assert seconds(screen) < 1.1 * report["seconds"]


def test_wall_time_by_state(host):
    sleeper = host.start(DEBIAN, "waiting.py", 0).wait_for_line("ready")
    options = f"--pids {sleeper.pid} --mode wall --python-only --group-by state"
    screen = Terminal(host).type(f"./brood top {options}").wait_for("truth.py)")
    assert screen.lines[0].startswith("wall time")
    assert (screen.rows[0].cells[0], screen.rows[0].name) == ("sleeping", "pause")
    assert screen.rows[0].self_share == 100


def test_search_and_filters(host):
    terminal, _ = start_top(host, "--pids {pid} --python-only --sort total --hide serve --hide nil")
    screen = terminal.wait_until(lambda screen: "seldom" in screen.names)
    assert "by total time" in screen
    assert "serve" not in screen.names
    terminal.wait_for("matches --hide 'nil'")

    screen = terminal.press("-l", "/SELDé").press("BSpace", "o").wait_for("Search: SELDo_")
    assert screen.names == ["seldom"]
    assert terminal.press("Enter", "Enter").wait_for("Callers").names == ["<module>"]
    assert terminal.press("Left").wait_for("that match 'SELDo'").names == ["seldom"]
    assert terminal.press("/", "q").wait_for("No row matches").names == []
    assert "often" in terminal.press("Escape").wait_for("Functions by").names
    assert_restored(terminal.press("q"))


def test_a_selection_of_containers():
    with isolated_host() as host:
        podman = Podman(host, rootless=False)
        for name in "other", "web-1":
            podman.waiting(name, 1000).tell()
        terminal = Terminal(host).type("./brood top -F 999 --containers 'web-.*'")
        screen = terminal.wait_until(lambda screen: screen.samples > 100)
        assert {tuple(row.cells[:2]) for row in screen.rows} == {("web-1", "waiting.py")}


def test_it_survives_any_size_and_a_stop(host):
    terminal, _ = start_top(host, "--pids {pid} --python-only")
    terminal.wait_for("seldom (")
    for columns, lines in (1, 1), (300, 2), (9, 60), (40, 6):
        terminal.resize(columns, lines).press("End", "Enter", "Left", "PageUp")
    screen = terminal.wait_until(lambda s: s.lines[-1].startswith("q quit") and len(s.rows) == 2)
    assert screen.lines[-1].endswith("~")
    assert terminal.press("End").wait_until(lambda s: s.rows and s.rows[0].self_share < 50)

    terminal.resize(120, 40).press("Home")
    terminal.wait_until(lambda s: s.lines[39:] and s.lines[39].endswith("s save"))

    terminal.press("C-z").wait_for("Stopped")
    assert terminal.show("alternate_on") == "0"
    terminal.type("fg").wait_for("serve (")
    terminal.press("t").wait_for("by total time")


@pytest.mark.parametrize("how", ["C-c", "C-\\", "SIGTERM", "the process ends"])
def test_the_terminal_is_restored(host, how):
    own_pid = "sh -c 'echo $$ >pid; exec \"$@\"' -"
    terminal, workload = start_top(host, "--pids {pid}", before=own_pid)
    terminal.wait_until(lambda _: terminal.show("alternate_on") == "1")
    if how == "SIGTERM":
        host.run("sh", "-c", "kill $(cat pid)")
    elif how == "the process ends":
        workload.signal(signal.SIGKILL)
        terminal.wait_for("every process of --pids has ended")
    else:
        terminal.press(how)
    assert_restored(terminal)


def test_it_outlasts_its_pids_while_something_else_is_selected(host):
    terminal, workload = start_top(host, "--pids {pid} --cgroups /brood-test-none --window 1s")
    workload.signal(signal.SIGKILL)
    terminal.wait_until(lambda screen: "two_callers.py)" not in screen.text)
    terminal.press("p").wait_for("PAUSED")


def test_a_duration_ends_it(host):
    terminal = Terminal(host).type("stty -g >before; ./brood top -d 100ms; echo status=$?")
    assert_restored(terminal)


@pytest.mark.parametrize(
    ("locale", "shown"), [("C.UTF-8", "計算\ufffd[2J%s é ("), ("C", "???[2J%s ? (")]
)
def test_names_are_text(host, locale, shown):
    terminal, _ = start_top(host, "--python-only", ["計算\033[2J%s é"], f"LC_ALL={locale}")
    assert shown in terminal.wait_for("[2J")


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_no_color(host, no_color, coloured):
    terminal, _ = start_top(host, "--pids {pid}", before=f"NO_COLOR={no_color}")
    terminal.resize(120, 200).wait_for("_[k]")
    terminal.press("p").wait_for("PAUSED")
    assert bool(re.search(r"\033\[3[0-7]m", terminal.read("-e").text)) == coloured


def test_without_a_terminal_it_names_the_way_out(host):
    [error] = host.run(host.brood, "top", status=2).messages("error")
    assert "brood record" in error


@pytest.mark.parametrize("term", ["dumb", "no-such-terminal"])
def test_a_terminal_that_cannot_be_drawn_on(host, term):
    screen = Terminal(host).type(f"TERM={term} ./brood top; echo status=$?").wait_for("status=1")
    assert f"cannot draw on a terminal of type '{term}'" in screen


def test_memory_is_the_level_of_now_by_line(host):
    ways = ["pause", "large_array", "pause", "release", "pause"]
    holder = host.start(DEBIAN, "holding.py", *ways).wait_for_line("ready")
    terminal = Terminal(host)
    terminal.type(f"./brood top --mode memory -p {holder.pid}")
    terminal.wait_for("[before brood]")

    holder.tell()
    row = re.compile(r" 4[7-9]\.\d MiB .* large_array \(.*holding\.py:\d+\)")
    screen = terminal.wait_until(lambda screen: row.search(screen.text))
    assert re.match(r"memory on .*: [56]\d\.\d MiB resident, ", screen.lines[0])
    assert screen.lines[1].startswith("Lines by self memory")

    holder.tell()
    terminal.wait_until(lambda screen: re.search(r": 1?\d\.\d MiB resident", screen.lines[0]))
