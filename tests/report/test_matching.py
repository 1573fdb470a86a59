"""Which code on the two sides of a comparison is the same."""

import random
import shutil
from pathlib import Path

import pytest

from harness import interpreters
from report.stored import Stored

VIEWS = "api/views.py"


def installed(root, version, module):
    return f"{root}/lib/python{version}/site-packages/{module}"


def program(root, *files):
    """Stacks in which main.py calls `get` in each file."""
    return [[("main", f"{root}/main.py"), ("get", f"{root}/{file}")] for file in files]


def alone(*paths, functions=("get",)):
    return [[(name, path) for name in functions] for path in paths]


@pytest.fixture
def store(tmp_path):
    def store(name, stacks):
        """The first stack has one sample, the second two, the third four."""
        profile = Stored()
        for index, stack in enumerate(stacks):
            profile.add(2**index, *((*frame, 1) for frame in stack))
        return profile.write(tmp_path / f"{name}.pb.gz")

    return store


def changes(report, now, base, *options):
    """The samples before and now, by stack."""
    lines = report(now, "--diff", base, *options, "-o", "-").stdout.splitlines()
    rows = (line.rsplit(" ", 2) for line in lines)
    return {stack: (int(before), int(after)) for stack, before, after in rows}


@pytest.fixture
def compare(report, store):
    def compare(before, now, *options):
        return sorted(changes(report, store("new", now), store("old", before), *options).values())

    return compare


MOVES = [
    ("/srv/releases/1", "/srv/releases/2"),
    ("/srv/releases/2026-12-24T10:00:00Z", "/srv/releases/2026-12-25T11:30:00Z"),
    ("/srv/3f2a9bc", "/srv/e01d77a"),
    ("/opt/shop-1.9", "/opt/shop-1.10.2"),
    ("/opt/v1.9.0", "/opt/v2.0.0"),
    ("/srv/blue", "/srv/green"),
    ("/srv/release_1", "/srv/release_2"),
    ("/app", "/home/ci/work/app"),
]


@pytest.mark.parametrize(("old", "new"), MOVES)
def test_a_moved_program_matches_file_by_file(compare, old, new):
    files = "jobs.py", f"billing/{VIEWS}", f"search/{VIEWS}"
    assert compare(program(old, *files), program(new, *files)) == [(1, 1), (2, 2), (4, 4)]


@pytest.mark.parametrize(("old", "new"), [("/srv", "/srv"), *MOVES])
@pytest.mark.parametrize(("gone", "come"), [("billing", "search"), ("v1", "v2")])
def test_a_package_does_not_match_its_successor(compare, old, new, gone, come):
    before, now = (
        program(root, "jobs.py", f"{package}/{VIEWS}", f"{package}/db.py", "mail.py")
        for root, package in [(old, gone), (new, come)]
    )
    assert compare(before, now) == [(0, 2), (0, 4), (1, 1), (2, 0), (4, 0), (8, 8)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (installed("/a", "3.11", "six.py"), installed("/opt/b", "3.14t", "six.py")),
        ("/usr/lib/python3/dist-packages/six.py", installed("/venv", "3.12", "six.py")),
        ("/usr/lib64/python2.7/json/decoder.py", "/opt/conda/lib/python3.12/json/decoder.py"),
        ("/usr/bin/gunicorn", "/srv/venv/bin/gunicorn"),
        ("/srv/releases/1/app.py", "/srv/releases/2/app.py"),
        ("app.py", "/srv/shop/app.py"),
    ],
)
def test_files_that_match(compare, old, new):
    assert compare(alone(old), alone(new)) == [(1, 1)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"/srv/billing/{VIEWS}", f"/srv/search/{VIEWS}"),
        (f"/srv/1/billing/{VIEWS}", f"/srv/2/search/{VIEWS}"),
        ("/srv/api/v1/views.py", "/srv/api/v2/views.py"),
        ("/srv/steps/1.py", "/srv/steps/2.py"),
        (f"/srv/{VIEWS}", installed("/venv", "3.12", VIEWS)),
        (installed("/a", "3.12", f"billing/{VIEWS}"), installed("/b", "3.12", f"search/{VIEWS}")),
        ("/usr/lib/python3.12/typing.py", installed("/venv", "3.12", "typing.py")),
        ("<frozen site>", "/srv/site.py"),
    ],
)
def test_files_that_do_not(compare, old, new):
    assert compare(alone(old), alone(new)) == [(0, 1), (1, 0)]


@pytest.mark.parametrize("order", [1, -1])
def test_a_frozen_module_matches_its_file(compare, order):
    old, new = "/usr/lib/python3.10", "/usr/lib/python3.12"
    files = f"{old}/re.py", "<frozen zipimport>", f"{old}/runpy.py", f"{old}/importlib/util.py"
    frozen = f"{new}/re.py", "<frozen zipimport>", "<frozen runpy>", "<frozen importlib.util>"
    assert compare(*[alone(*files), alone(*frozen)][::order]) == [(n, n) for n in (1, 2, 4, 8)]


def test_programs_with_few_functions_in_common_do_not_match(compare):
    before = alone(f"/srv/billing/{VIEWS}", functions=["<module>", "get", "pay", "tax"])
    now = alone(f"/srv/search/{VIEWS}", functions=["<module>", "get", "rank", "find"])
    assert compare(before, now, "--python-only", "--focus", "billing") == [(1, 0)]


@pytest.mark.parametrize("root", ["/srv/{}", "/srv/tenant_{}", "/{}/lib/python3.12/site-packages"])
def test_folders_that_both_sides_have_stay_apart(compare, root):
    one, two = root.format(1), root.format(2)
    both = alone(f"{one}/main.py", f"{two}/main.py")
    before, now = (alone(f"{folder}/rare.py", functions="fg") for folder in (one, two))
    assert compare(both + before, both + now) == [(0, 4), (1, 1), (2, 2), (4, 0)]


def test_a_range_with_several_releases_counts_them_as_one(report, store):
    before, now = (alone(*(f"/srv/{n}/app.py" for n in ns)) for ns in ([8, 9], [9, 10, 11]))
    assert changes(report, store("new", now), store("old", before)) == {"get (11/app.py)": (3, 7)}


def test_two_services_each_keep_their_own_copy_of_a_package(compare):
    def host(colour, version):
        modules = [
            ("billing", "pay.py"),
            ("search", "rank.py"),
            ("billing", VIEWS),
            ("search", VIEWS),
        ]
        return alone(*(installed(f"/{name}/{colour}", version, file) for name, file in modules))

    assert compare(host("blue", "3.11"), host("green", "3.12")) == [(n, n) for n in (1, 2, 4, 8)]


def test_a_move_that_only_the_functions_show_is_said(report, store):
    old, new = (store(name, program(f"/srv/{name}", VIEWS)) for name in ("blue", "green"))
    assert report(new, "--diff", old).stderr == (
        f"brood: took /srv/blue/{VIEWS} for an earlier copy of /srv/green/{VIEWS}, "
        "and likewise the files around it\n"
    )


def test_the_focus_and_folded_files_go_by_the_matched_paths(report, store):
    old, new = (store(str(n), program(f"/srv/{n}", "jobs.py", VIEWS)) for n in (1, 2))
    report(old, "-o", "1.folded")
    report(new, "-o", "2.folded")
    for now, base in [(new, old), (new, "1.folded"), ("2.folded", old), ("2.folded", "1.folded")]:
        assert changes(report, now, base, "--focus", "get (2/jobs.py)", "-F", 100) == {
            "main (2/main.py);get (2/jobs.py)": (1, 1)
        }


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (["run"], ["A.run", "B.run"], [(1, 3)]),
        (["A.run", "B.run"], ["run"], [(3, 1)]),
        (["run"], ["run", "A.run"], [(0, 2), (1, 1)]),
        (["run", "A.stop"], ["A.run", "A.stop"], [(0, 1), (1, 0), (2, 2)]),
    ],
)
def test_a_name_without_its_class_matches_one_with_it(compare, old, new, expected):
    before, now = ([[(name, "/srv/app.py")] for name in names] for names in (old, new))
    assert compare(before, now) == expected


@pytest.mark.parametrize("seed", range(20))
def test_random_programs_match_where_they_are_the_same_and_nowhere_else(report, tmp_path, seed):
    """Each side has seen only some files. A file's number is its count of samples."""
    dice = random.Random(seed)
    folders = (dice.choices(["api", "v1", "v2", "core"], k=dice.randint(0, 3)) for _ in range(60))
    files = sorted({"/".join([*f, dice.choice(["views.py", "db.py"])]) for f in folders})
    seen = [set(dice.sample(range(len(files)), len(files) * 9 // 10)) for _ in range(2)]
    for name, root, numbers in zip(("old", "new"), dice.choice(MOVES), seen, strict=True):
        profile = Stored()
        for n in numbers:
            profile.add(n + 1, ("main", f"{root}/main.py", 1), ("get", f"{root}/{files[n]}", 1))
        profile.write(tmp_path / f"{name}.pb.gz")

    expected = [tuple((n + 1) * (n in side) for side in seen) for n in seen[0] | seen[1]]
    assert sorted(changes(report, "new.pb.gz", "old.pb.gz").values()) == sorted(expected)


def test_threads_and_processes_are_compared_by_name(report, tmp_path):
    for name, pid in ("old", 100), ("new", 200):
        profile = Stored().add(1, "f", process="web", pid=pid, tid=pid)
        for tid in pid + 1, pid + 2:
            profile.add(2, "f", process="web", pid=pid, thread="pool", tid=tid)
        profile.write(tmp_path / f"{name}.pb.gz")
        report(f"{name}.pb.gz", "--group-by", "pid,thread", "-o", f"{name}.folded")

    for ending in "pb.gz", "folded":
        assert changes(report, f"new.{ending}", f"old.{ending}", "--group-by", "pid,thread") == {
            "web;pool;f (srv/app.py)": (4, 4),
            "web;web;f (srv/app.py)": (1, 1),
        }
    assert "PIDs differ" in report("new.pb.gz", "--diff", "old.pb.gz", "--pids", 200).stderr


def deploy(host, python, root):
    """Installs a package into a new environment, and records a program that uses it."""
    host.run(python, "-m", "venv", "--without-pip", f"{root}/venv")
    (packages,) = (host.folder / root).glob("venv/lib/python*/site-packages")
    workloads = Path(__file__).with_name("workloads")
    shutil.copy(workloads / "deployed.py", host.folder / root)
    shutil.copy(workloads / "packer.py", packages)
    command = host.folder / root / "venv/bin/python", "-m", "deployed"
    env = {"PYTHONPATH": str(host.folder / root)}
    output = host.folder / root / "run.pb.gz"
    host.run(host.brood, "record", "-F", 999, "-o", output, "--", *command, env=env)
    return output


@pytest.mark.parametrize(("old", "new"), [("releases/1", "releases/2"), ("blue", "green")])
def test_a_real_deployment_on_a_newer_python(host, report, old, new):
    base = deploy(host, interpreters.named("3.10"), old)
    now = deploy(host, interpreters.named("3.12"), new)

    options = "--group-by", "pid,thread", "--focus", "^serve$"
    python = changes(report, now, base, *options, "--python-only")
    (stack,) = (stack for stack in python if stack.endswith("pack (packer.py)"))
    assert stack.split(";") == [
        "deployed",
        "packing",
        "_bootstrap (threading.py)",
        "_bootstrap_inner (threading.py)",
        "run (threading.py)",
        f"serve ({Path(new).name}/deployed.py)",
        "pack (packer.py)",
    ]
    assert min(python[stack]) > 0

    main = changes(report, now, base, "--focus", "^warm_up$", "--python-only")
    (stack,) = (stack for stack in main if stack.endswith("pack (packer.py)"))
    assert "_run_code (<frozen runpy>)" in stack
    assert min(main[stack]) > 0

    native = changes(report, now, base, *options)
    assert any("deflate (libz.so" in stack and min(counts) for stack, counts in native.items())


def test_apps_that_a_framework_calls_do_not_match(compare):
    def site(app):
        handler = ("handle", installed("/venv", "3.12", "django/core.py"))
        views = [[handler, (name, f"/srv/{app}/{VIEWS}")] for name in ("get", "post")]
        return [*alone("/srv/manage.py"), *views]

    assert compare(site("billing"), site("search")) == [(0, 2), (0, 4), (1, 1), (2, 0), (4, 0)]


def test_names_that_every_script_has_match_no_files(compare):
    before, now = (
        alone(f"/jobs/{job}/main.py", functions=["<module>", "main"]) for job in ("backup", "mail")
    )
    assert compare(before, now) == [(0, 1), (1, 0)]


def test_a_new_numbered_folder_merges_none_that_stay(compare):
    before, now = (alone(*(f"/tax/{n}/rules.py" for n in ns)) for ns in ([24, 25], [24, 25, 26]))
    assert compare(before, now) == [(0, 4), (1, 1), (2, 2)]


def test_a_short_path_that_fits_several_files_is_named(report, store):
    old = store("old", alone(VIEWS))
    new = store("new", alone(f"/srv/billing/{VIEWS}", f"/srv/search/{VIEWS}"))
    assert f"{VIEWS} could be any of 2 files" in report(new, "--diff", old).stderr
