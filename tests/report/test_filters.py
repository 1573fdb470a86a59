"""The filters and tables, on profiles that are made up so that every figure is known."""

import json
import os
import runpy

import pytest

from harness.beds import TESTS
from report.answers import Answer
from report.stored import Stored

SHOP = TESTS / "data" / "format-1.pb.gz"
VENV = "/srv/shop/venv"
PACKAGES = f"{VENV}/lib/python3.12/site-packages"
STANDARD = "/usr/lib/python3.12"


@pytest.fixture
def routes(tmp_path):
    profile = Stored().add(40, "orders", route="/orders/{id}", tenant="größe", request_ID=7)
    profile.add(30, "search", route="/search", tenant="b")
    profile.add(20, "search", route="/search/all", tenant="b").add(10, "cron", job="nightly")
    return profile.write(tmp_path / "routes.pb.gz")


def as_json(report, *arguments):
    return json.loads(report(*arguments, "--format", "json").stdout)


def test_any_label_gives_root_frames(report, routes):
    assert report.stacks(routes, "--group-by", "Route, request_ID") == {
        "/orders/{id};7;orders (srv/app.py:1)": 40,
        "/search;[no request_ID];search (srv/app.py:1)": 30,
        "/search/all;[no request_ID];search (srv/app.py:1)": 20,
        "[no route];[no request_ID];cron (srv/app.py:1)": 10,
    }


def test_a_list_begins_with_the_groups(report, routes):
    assert report(routes, "--group-by", "tenant,state", "--limit", 2).stdout.split("\n")[3:9] == [
        "  Total         Tenant  State",
        "  50.0% 0.50 s  b       [no state]",
        "  40.0% 0.40 s  größe   [no state]",
        "  10.0% 0.10 s  [1 more]",
        "",
        "   Self           Total         Function (native time charged to the leaf)",
    ]
    answer = Answer(report(routes).stdout)
    assert [row.share for row in answer.groups("Route")] == [40, 30, 20]
    assert [row.text for row in answer.groups("Job")] == ["nightly"]
    assert "Route" not in report(routes, "--group-by", "none").stdout


def test_a_comparison_begins_with_the_route_that_grew_most(report, routes, tmp_path):
    Stored().add(45, "orders", route="/orders/{id}").write(tmp_path / "old.pb.gz")

    lines = report(routes, "--diff", "old.pb.gz").stdout.split("\n")

    assert lines[5].split() == ["30.0%", "0.30", "s", "0.00", "s", "+0.30", "s", "/search"]
    assert lines[7].split() == ["40.0%", "0.40", "s", "0.45", "s", "~", "/orders/{id}"]


@pytest.mark.parametrize(
    ("conditions", "count"),
    [
        (["route=/orders/{id}"], 40),
        (["route=/search"], 30),
        ([" ROUTE = /search.* "], 50),
        (["route=/search|/search/all"], 50),
        (["route!=/search"], 70),
        (["route=.*"], 90),
        (["route!="], 90),
        (["route="], 10),
        (["route=[no route]"], 10),
        (["request_ID=7"], 40),
        (["tenant=b", "route!=/search"], 20),
    ],
)
def test_where(report, routes, conditions, count):
    result = report(routes, *(f"--where={condition}" for condition in conditions))

    assert result.stderr == ""
    assert f"keep {count:.1f}% of the whole: {count / 100:.2f} s of 1.00 s.\n" in result.stdout


def test_the_focus_says_its_share_of_the_whole(report):
    assert "keep 20.0% of the whole: 2.00 s of 10.00 s." in report(SHOP, "--focus", "rank").stdout
    assert "of the whole" not in report(SHOP, "--hide", "rank").stdout


@pytest.mark.parametrize(
    ("flags", "warning"),
    [
        ("--hide-library django*", "matches --hide-library 'django*'. To drop Python's frames"),
        ("--hide django", "matches --hide 'django'"),
        ("--focus price --focus Rank", "matches --focus 'Rank'"),
        ("--app store", "no Python file matches --app 'store'"),
        ("--where process=guni", "all of a value. There are gunicorn, batch.py"),
        ("--where process!=guni", "no process matches"),
        ("--where route=/", "no sample has the label 'route', which --where names"),
        ("--group-by proces", "--group-by names. The profile has container, unit, process, pid"),
        ("--no-idle", "only --mode wall"),
        ("--focus save --where process=gunicorn", "no sample passes the filters"),
        ("--tree --limit 3", "are for lists"),
        ("--min 1 --format json", "are for text"),
    ],
)
def test_a_filter_that_matches_nothing_warns(report, flags, warning):
    assert warning in report(SHOP, *flags.split()).stderr


def test_record_warns_too(host):
    flags = ["--hide-library=django*", "--hide=flask", "--where=colour!=red", "--annotate=no.py"]
    brood = host.run(
        host.brood, "record", *flags, "-o", "a.pb.gz", "--", "python3", "busy.py", 0.2, status=125
    )

    assert len(brood.messages("warning")) == 3
    assert brood.messages("error")[0].startswith("cannot annotate no.py")
    assert "busy (" in host.run(host.brood, "report", "a.pb.gz").stdout


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--focus typo -o a.pb.gz -o a.txt", "wrote a.pb.gz, unfiltered"),
        ("--hide busy -o a.txt -o a.pb.gz", "wrote a.pb.gz, unfiltered"),
        ("--calls busy --slower-than 1h", ".pb.gz, unfiltered"),
        ("--where route=typo -o a.txt", "saved the profile as"),
    ],
)
def test_a_question_does_not_cost_the_recording(host, report, flags, said):
    command = host.brood, "record", "-F", 499, *flags.split(), "--", "python3", "busy.py", 0.1
    brood = host.run(*command, env={"TMPDIR": str(host.folder)})
    [stored] = host.folder.glob("*.pb.gz")

    assert said in brood.stderr
    assert "busy (" not in brood.stderr + "".join(t.read_text() for t in host.folder.glob("a.txt"))
    again = report(stored)
    assert "busy (" in again.stdout
    assert "filter" not in again.stdout + again.stderr


def test_a_filtered_file_says_so_when_it_is_read_again(report):
    report(SHOP, "--focus", "rank", "-o", "part.pb.gz")
    report(SHOP, "--focus", "typo", "-o", "none.pb.gz")

    assert "keep 20.0% of the whole: 2.00 s of 10.00 s." in report("part.pb.gz").stdout
    assert "1.50 s of 10.00 s." in report("part.pb.gz", "--focus", "dgemm").stdout
    assert "12.00 s of 20.00 s." in report("part.pb.gz", SHOP).stdout
    said = report("none.pb.gz", "-o", "-").stderr
    assert "none.pb.gz was filtered before it was stored, and holds 0.00 s of 10.00 s" in said


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        ("--where route", "one label, = or !="),
        ("--where =x", "one label"),
        ("--where a,b=x", "one label"),
        ("--sort name", "self or total"),
        ("--charge native", "python or leaf"),
        ("--limit 0", "above zero"),
        ("--min 101", "from 0 to 100"),
        ("--min 0,5", "without a comma"),
        ("--group-by " + ",".join("abcdefghijklmnopq"), "up to 16"),
        ("--group-by " + "x" * 129, "128 bytes"),
        ("--source-dir missing", "No such file"),
        ("--annotate app.py --imports", "one question at a time"),
        ("--annotate app.py --no-lines", "needs the lines"),
        ("--annotate app.py --diff old.pb.gz", "can't compare"),
        ("--imports --app-only", "needs the frames"),
        ("--imports --app shop", "needs the frames"),
        ("--imports --hide importlib", "needs the frames"),
        ("--imports -o a.svg", "for text and JSON"),
    ],
)
def test_wrong_usage(report, flags, error):
    assert error in report.error(SHOP, *flags.split(), status=2)


def test_who_is_charged_for_native_time(report):
    leaf, python = (report(SHOP, "--charge", whom).stdout for whom in ("leaf", "Python"))

    assert leaf == report(SHOP).stdout
    assert "(native time charged to its Python caller)" in python
    changes = report(SHOP, "--charge=python", "--diff", SHOP.with_name("format-1-earlier.pb.gz"))
    assert "grew (native time charged to its Python caller)" in changes.stdout
    assert "dgemm" not in changes.stdout
    assert [(row.name, row.share) for row in Answer(python).functions[:3]] == [
        ("price", 58),
        ("rank", 20),
        ("save", 12),
    ]


def test_json(report):
    assert as_json(report, SHOP, "--sort=total", "--limit=1", "--group-by=container,job") == {
        "measure": "cpu",
        "unit": "seconds",
        "total": 10,
        "groups": [{"labels": {"container": "web-1", "job": "[no job]"}, "total": 6}],
        "functions": [
            {
                "name": "<module>",
                "file": "/srv/shop/app.py",
                "kind": "python",
                "self": 0,
                "total": 9.6,
            }
        ],
        "lost": {"ring_full": 3},
    }
    report(SHOP, "-o", "all.json")
    functions = json.loads((report.folder / "all.json").read_text())["functions"]
    listed = Answer(report(SHOP).stdout).functions
    assert [function["self"] for function in functions] == [row.seconds for row in listed]
    assert {"name": "vfs_write", "file": None, "kind": "kernel"}.items() < functions[2].items()


def test_hidden_frames_give_their_time_to_the_caller(report):
    flags = ["--hide=flask/", "--hide=_[k]", "--hide=^(write|walk|<module>|.unknown.)$"]

    assert report.stacks(SHOP, *flags, "--no-lines", "--pids=20", "--group-by=none") == {
        "save (shop/app.py)": 120,
        "price (shop/app.py)": 180,
        "[hidden]": 100,
    }


def test_the_tree_is_pruned(report):
    def names(*flags):
        return [row.name for row in Answer(report(SHOP, *flags).stdout).tree]

    assert names("--min", "40 %") == [
        *("all", "gunicorn", "<module>", "Flask.dispatch", "batch.py"),
    ]
    assert names("--depth", 1) == ["all", "gunicorn", "batch.py"]


@pytest.fixture
def layered(tmp_path):
    entry = ("<module>", f"{VENV}/bin/gunicorn", 8), ("run", f"{PACKAGES}/gunicorn/app.py", 5)
    view, key = ("view", "/srv/shop/views.py", 3), ("key", "/srv/shop/views.py", 9)
    sort, inner = ("sort", f"{PACKAGES}/pandas/frame.py"), ("inner", f"{STANDARD}/heapq.py", 2)
    profile = Stored().add(1, *entry).add(2, *entry, view, (*sort, 10), inner)
    profile.add(4, *entry, view, (*sort, 11)).add(8, *entry, view, (*sort, 11), inner, key)
    profile.add(16, *entry, view, ("__init__", "<string>", 1), ("f", "<frozen os>", 1))
    return profile.write(tmp_path / "layered.pb.gz")


@pytest.mark.parametrize("flags", ["--app-only", "--app shop", "--app-only --app /shop/[a-z]*.py"])
def test_own_code(report, layered, flags):
    stacks = report.stacks(layered, *flags.split())

    assert stacks == {
        "[no own code]": 1,
        "view (shop/views.py:3);sort (pandas/frame.py)": 6,
        "view (shop/views.py:3);sort (pandas/frame.py);key (shop/views.py:9)": 8,
        "view (shop/views.py:3);__init__ (<string>)": 16,
    }


@pytest.mark.parametrize("pattern", ["pandas", "site-packages/pandas", "^pandas/"])
def test_an_installed_package_as_own_code(report, layered, pattern):
    assert report.stacks(layered, "--app", pattern, "--no-lines") == {
        "[no own code]": 17,
        "sort (pandas/frame.py)": 4,
        "sort (pandas/frame.py);inner (heapq.py)": 10,
    }


def test_a_page_does_not_keep_app_from_the_other_outputs(report, layered, tmp_path):
    report(layered, "--app", "pandas", "-o", "a.html", "-o", "a.folded")

    alone = report(layered, "--app", "pandas", "-o", "-").stdout
    assert (tmp_path / "a.folded").read_text() == alone
    assert "views.py" not in alone
    assert "views.py" in (tmp_path / "a.html").read_text()


def test_what_is_no_own_code_comes_last(report, tmp_path):
    Stored().add(9, ("run", f"{PACKAGES}/flask/app.py", 1)).add(1, "view").write(tmp_path / "a.pb")

    answer = Answer(report("a.pb", "--app-only", "--format", "text").stdout)

    assert [row.name for row in answer.functions] == ["view", "[no own code]"]
    assert [row.name for row in answer.tree] == ["all", "view", "[no own code]"]


def test_short_paths_cannot_tell_own_code(report):
    result = report("-", "--app-only", input=b"run (flask/app.py:1);view (shop/views.py:3) 5\n")

    assert "Name your code with --app" in result.stderr


def test_a_wait_in_a_request_job_or_task_is_not_idle(report, tmp_path):
    taking = ("consume", "/srv/app.py", 1), ("Queue.get", f"{STANDARD}/queue.py", 1)
    profile = Stored(type="wall").add(1, *taking, state="sleeping")
    for count, key in (2, "route"), (4, "job"), (8, "test"), (16, "task"):
        profile.add(count, *taking, state="sleeping", **{key: "x"})
    profile.add(32, *taking, state="runnable").add(64, ("[unknown]", "", 0), state="sleeping")
    profile.add(128, ("get", "/srv/queue.py", 1), state="sleeping")

    assert as_json(report, profile.write(tmp_path / "a.pb.gz"), "--no-idle")["total"] == 2.54


def test_a_main_thread_is_idle_only_if_it_does_nothing_but_wait(report, tmp_path):
    taking = ("wait_reply", "/srv/app.py", 1), ("Queue.get", f"{STANDARD}/queue.py", 1)
    child = "BaseProcess._bootstrap", f"{STANDARD}/multiprocessing/process.py", 1
    profile = Stored(type="wall")
    for pid, tid, callers, works in (1, 1, [], 1), (1, 2, [], 1), (4, 4, [], 0), (8, 8, [child], 1):
        profile.add(10 * tid, *callers, *taking, state="sleeping", pid=pid, tid=tid)
        if works:
            profile.add(1, *callers, "work", state="running", pid=pid, tid=tid)
    profile.write(tmp_path / "a.pb.gz")
    report("a.pb.gz", "--where=pid=1", "--focus=wait_reply", "-o", "part.pb.gz")

    for name in "a.pb.gz", "part.pb.gz":
        assert as_json(report, name, "--no-idle", "--where=state=sleeping")["total"] == 0.1


def test_own_modules_are_named_by_their_packages(report, tmp_path):
    machinery = ("_find_and_load", "<frozen importlib._bootstrap>", 1)

    def importing(*paths):
        imported = [frame for path in paths for frame in (machinery, ("<module>", path, 1))]
        return [("<module>", f"{VENV}/bin/gunicorn", 1), *imported]

    profile = Stored().add(8, *importing("/srv/shop/__init__.py", "/srv/shop/api/v1.py"))
    profile.add(4, *importing("/srv/settings.py", "<frozen os>"), machinery)
    profile.add(2, *importing(), machinery).add(100, *importing())

    assert as_json(report, profile.write(tmp_path / "a.pb.gz"), "--imports")["imports"] == [
        {"module": "shop.api.v1", "self": 0.08, "total": 0.08},
        {"module": "shop", "self": 0, "total": 0.08},
        {"module": "os", "self": 0.04, "total": 0.04},
        {"module": "settings", "self": 0, "total": 0.04},
        {"module": "[finding and loading]", "self": 0.02, "total": 0.02},
    ]
    assert "No sample is of an import" in report(SHOP, "--imports").stdout


@pytest.fixture
def views(tmp_path):
    billing, search = "/srv/billing/views.py", "/srv/search/views.py"
    profile = Stored().add(60, ("<module>", billing, 4), ("<lambda>", billing, 3))
    profile.add(30, *[("<module>", billing, 4)] * 2).add(10, ("<module>", search, 2))
    profile.add(100, ("get", f"{PACKAGES}/rest/views.py", 1))
    (tmp_path / "checkout" / "billing").mkdir(parents=True)
    return profile.write(tmp_path / "views.pb.gz"), tmp_path / "checkout" / "billing" / "views.py"


@pytest.mark.parametrize(
    ("start", "end"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")], ids=["LF", "BOM, CRLF", "CR"]
)
def test_source_as_editors_save_it(report, views, start, end):
    profile, source = views
    source.write_text(start + end.join(["# é\x1b[2J", "\f", "\tf = lambda: 1", "f()"]))

    result = report(profile, "--annotate", "billing/views.py", "--source-dir", "checkout")

    assert result.stderr == ""
    assert result.stdout.split("\n")[3:] == [
        "Lines of /srv/billing/views.py, read from checkout/billing/views.py.",
        "Hottest, with their calls into other files: line 3 (30.0%), line 4 (15.0%).",
        "",
        "   Self           Total          Line  Source (native time charged to its Python caller)",
        "                                    1  # é\ufffd[2J",
        "                                    2   ",
        "  30.0% 0.60 s    30.0% 0.60 s      3          f = lambda: 1",
        "  15.0% 0.30 s    45.0% 0.90 s      4  f()",
        "",
    ]


@pytest.mark.parametrize(
    ("head", "encoding", "word"),
    [
        ("# -*- coding: latin-1 -*-\n#", "latin-1", "größe"),
        ("#!/usr/bin/python\r\n# vim: set fileencoding=cp1252 :", "cp1252", "5€"),
        ("\n#coding=EUC_JP", "euc_jp", "価格"),
        ("# coding: utf-8-unix\n#", "utf-8", "größe"),
        ("pass\n# coding: latin-1", "utf-8", "größe"),
    ],
)
def test_source_with_a_coding_line(report, views, head, encoding, word):
    profile, source = views
    source.write_bytes(f"{head}\nf = lambda: '{word}'\nf()\n".encode(encoding))

    result = report(profile, "--annotate", source)

    assert runpy.run_path(str(source))["f"]() == word
    assert f"3  f = lambda: '{word}'\n" in result.stdout
    assert result.stderr == ""


@pytest.mark.parametrize("coding", [b"klingon", b"ascii"])
def test_source_that_belies_its_coding_line(report, views, coding):
    profile, source = views
    source.write_bytes(b"# coding: " + coding + b"\n\nf = '\xe9'\nf()\n")

    assert "its coding line names" in report(profile, "--annotate", source).stderr


def test_a_file_that_has_only_the_same_name(report, views, tmp_path):
    profile, source = views
    source.write_text("unrelated = 1\n" * 4)
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "views.py").write_text(source.read_text())
    flags = "--annotate", "billing/views.py", "--source-dir"

    assert report(profile, *flags, source.parent).stderr == ""
    assert "other/views.py may be another file" in report(profile, *flags, "other").stderr
    page = report(profile, "--source-dir", "other", "--format", "html")
    assert "other/views.py has only its name" in page.stderr
    assert "unrelated = 1" not in page.stdout


def test_a_long_file_is_shown_around_its_timed_lines(report, views):
    profile, source = views
    source.write_text("pass\n" * 1000)

    assert report(profile, "--annotate", source).stdout.count("pass") == 6
    assert report(profile, "--annotate", source, "--min", 0).stdout.count("pass") == 1000


def test_a_file_that_cannot_be_annotated(report, views):
    profile, source = views
    ambiguity = report.error(profile, "--annotate", "views.py")
    assert "any of /srv/billing/views.py, /srv/search/views.py. Give more" in ambiguity
    for name in "ews.py", "shop/views.py":
        assert "no sample is in such a file" in report.error(profile, "--annotate", name)

    result = report(profile, "--annotate", "billing/views.py")
    assert "Say with --source-dir where it is" in result.stderr
    assert "45.0% 0.90 s      4\n" in result.stdout

    for content, warning in (b"pass\n", "has samples but no code"), (b"\0", "no text file"):
        source.write_bytes(content)
        assert warning in report(profile, "--annotate", source).stderr
    os.truncate(source, 17 << 20)
    assert "limit of 16 MiB" in report(profile, "--annotate", source).stderr
    source.unlink()
    os.mkfifo(source)
    assert "no text file" in report(profile, "--annotate", source).stderr


def test_a_profiles_path_does_not_lead_out_of_the_source_folder(report, tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "a.py").write_text("private = 1\n")
    Stored().add(1, ("<module>", "/srv/../outside/a.py", 1)).write(tmp_path / "a.pb.gz")

    result = report("a.pb.gz", "--annotate", "a.py", "--source-dir", "source")

    assert "private" not in result.stdout
    assert "cannot show the text" in result.stderr


def test_ipythons_cells(report, tmp_path):
    cells = ("f", "<ipython-input-12-9a0364b9e99b>", 2), ("g", "/tmp/ipykernel_7/4022.py", 3)
    Stored().add(1, *cells).write(tmp_path / "a.pb.gz")
    (tmp_path / "broken.ipynb").write_text('{"cells": [')

    assert report.stacks("a.pb.gz", "--app-only") == {"f (<cell 12>:2);g (<cell 4022>:3)": 1}
    assert "skipped the notebook ./broken.ipynb" in report("a.pb.gz", "--source-dir=.").stderr
