"""The user's own rules and context variables, on every interpreter that has labels."""

import codecs
import gzip
import re

import pytest
from daemons import Daemon, joined
from frameworks import IS_LONG, SECRET, in_handlers, new_host, number_of

from harness import interpreters
from harness.beds import long_form
from harness.interpreters import DEBIAN
from harness.matrix import interpreters_wanted
from harness.retake import statistical

# Until its exec, each process that we start is a fork of pytest, in one of these tests.
USUAL_LABELS = {"pid", "tid", "process", "thread", "unit", "container", "container_id", "test"}
OPTIONS = ["--label-rules=objects.rules", "--context-var=tenant"]


def request_labels(sample):
    return {key: value for key, value in sample.labels.items() if key not in USUAL_LABELS}


@pytest.fixture(scope="module")
def objects(request):
    """The profile of objects.py on each interpreter, and what each run has said."""
    with new_host() as host:
        recording = host.record(*OPTIONS)
        runs = {}
        for python in interpreters_wanted(request):
            host.introduce(python)
            runs[python] = host.run(python, "-S", "objects.py", status=None)
        profile = recording.stop()
        assert SECRET.encode() not in gzip.decompress(recording.output.read_bytes())
    return profile, runs


def is_tried(python):
    if IS_LONG:
        return python.version >= (3, 8) and python.name != "musl"  # which has no asyncio
    return python.name in ("3.9", "debian", "3.12", "3.14t", "3.15")


@interpreters.where(is_tried)
def test_objects_of_every_make(objects, python):
    profile, runs = objects
    assert runs[python].status == 0, runs[python]
    expected = {report["number"]: report["labels"] for report in runs[python].reports}
    handlers = in_handlers(profile.labelled(pid=runs[python].pid))
    right = handlers.where(lambda s: request_labels(s) == expected[number_of(s.names)])

    for sample in handlers.samples:
        assert request_labels(sample).items() <= expected[number_of(sample.names)].items(), sample
    with statistical:
        assert {number_of(sample.names) for sample in right.samples} == expected.keys()
        assert right.count >= 0.99 * handlers.count


@long_form(IS_LONG)
def test_an_interpreter_without_labels_is_profiled_as_ever(host):
    python = interpreters.named("3.7")
    recording = host.record(*OPTIONS)
    host.introduce(python)
    host.run(python, "objects.py")
    profile = recording.stop()

    assert in_handlers(profile).count
    assert not [*filter(None, map(request_labels, profile.samples))]
    assert not [loss for loss in profile.losses if loss.startswith("label")]


def test_past_a_thousand_values_a_label_is_other(host):
    profile = host.record("--context-var=tenant", "--", DEBIAN, "tenants.py", 1500).finish()
    values = profile.label_values("tenant") - {None}

    assert len(values - {"[other]"}) == 1000
    assert profile.labelled(tenant="[other]").count == profile.losses["label_values"] > 0


def test_no_request_labels_reads_none(host):
    recording = host.record("--no-request-labels", *OPTIONS, "--", DEBIAN, "tenants.py", 50)
    profile = recording.finish()

    assert profile.under("spin").count
    assert not [*filter(None, map(request_labels, profile.samples))]
    assert "have no effect" in recording.brood.messages("warning")[0]


def test_a_reload_reads_the_rules_again(host):
    rules = host.folder / "own.rules"
    rules.write_text("before context tenant")
    daemon = Daemon(host, label_rules=rules, frequency=999)
    host.run(DEBIAN, "tenants.py", 100)
    rules.write_text("after context")
    assert not daemon.reload()
    rules.write_text("after context tenant")
    assert daemon.reload()
    host.run(DEBIAN, "tenants.py", 100)

    keys = {frozenset(request_labels(sample)) for sample in joined(daemon.stop()).samples}
    assert keys == {frozenset(), frozenset({"before"}), frozenset({"after"})}


CLEAN = "# Of the shop.\nshop  context  tenant\n\nother  tenants.py:<module>  number  # unused\n"
SAVED = {
    "BOM and CRLF": codecs.BOM_UTF8 + CLEAN.replace("\n", "\r\n").encode(),
    "UTF-16": CLEAN.encode("utf-16"),
    "tabs, no-break spaces and CR": (
        CLEAN.replace("  t", "\tt").replace("  c", "\u00a0c").replace("\n", " \r").encode()
    ),
}


def test_files_as_people_save_them(host):
    for number, contents in enumerate(SAVED.values()):
        codec = "utf-16" if contents.startswith(codecs.BOM_UTF16) else "utf-8"
        renamed = contents.decode(codec).replace("shop", f"shop{number}").encode(codec)
        (host.folder / f"{number}.rules").write_bytes(renamed)
    options = [f"--label-rules={number}.rules" for number in range(len(SAVED))]
    profile = host.record(*options, "--", DEBIAN, "tenants.py", 20).finish()
    labelled = [*filter(None, map(request_labels, profile.under("spin").samples))]

    assert labelled
    for labels in labelled:
        assert labels == {f"shop{number}": labels["shop0"] for number in range(len(SAVED))}


MISTAKES = {
    "route app.py:handle": "a rule has a label, a function and a path",
    "route app.py request.route": "'app.py' is neither FILE:FUNCTION nor `context`",
    "route app.py:12 request.route": "'app.py:12' is neither",
    "route shop/*.py:handle request": "after the plain end of a path",
    f"route {70 * 'a'}.py:handle request": "The end of the file's path is enough",
    "route app.py:handle request.route()": r"the path can't go on with '\(\)'",
    "route app.py:handle request..route": r"the path can't go on with '\.\.route'",
    "route app.py:handle parts[-1]": r"the path can't go on with '\[-1\]'",
    "route app.py:handle scope[‘route’]": "the path can't go on with",
    "route app.py:handle request .route": r"'\.route' can't follow the path",
    "route app.py:handle self mount needs": "'needs' can't follow the path",
    "route app.py:handle future awaited": "`awaited` goes with a function and the label",
    "route app.py:handle request otherwise": "`otherwise` needs a rule",
    "route context (within)": r"\(within\) goes with a function",
    "route app.py:handle (within) mount": "'mount' can't follow the path",
    "thread app.py:handle name": "brood has a label of its own called thread",
    "span_id context span": "come from --trace-ids",
    "my/label context name": "'my/label' can't name a label",
    "route app.py:wsgi_app name": "that a built-in rule calls flask/app.py:wsgi_app",
}


@pytest.mark.parametrize("line", MISTAKES)
def test_a_mistake_is_named_with_its_line(host, line):
    (host.folder / "own.rules").write_text(f"# Ours.\ntenant context tenant\n{line}\n")
    [error] = host.run(host.brood, "record", "--label-rules=own.rules", status=2).messages("error")

    assert error.startswith("own.rules:3: ")
    assert re.search(MISTAKES[line], error)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--label-rules=absent"], "cannot read the rules in absent: No such file"),
        (["--label-rules=brood"], "brood is (not text|larger than)"),
        (["--context-var=a,b"], "Repeat it for each"),
        (["--context-var=task"], r"of its own called task.*`LABEL context \['task'\]`"),
        ([f"--context-var=v{number}" for number in range(14)], "more than 16 labels"),
    ],
)
def test_options_that_cannot_be_followed(host, options, message):
    [error] = host.run(host.brood, "record", *options, status=2).messages("error")

    assert re.search(message, error)
