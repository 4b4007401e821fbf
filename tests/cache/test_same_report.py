"""No shortcut changes a result."""

import os
import shlex
import shutil
import time

import pytest
from support import FIXTURES, commit, git, named, report, require, run, write

from connguard.files.listing import open_tree
from connguard.files.tree import Tree

CASES = sorted(path.parent for path in FIXTURES.glob("*/*/expected.txt"))

ROOT = """
    resource "aws_ssm_parameter" "url" {{
      name  = "/{name}/url"
      value = file("{name}.txt")
    }}

    resource "aws_ecs_task_definition" "this" {{
      family = "{name}"
      container_definitions = jsonencode([{{
        name        = "app"
        image       = "example.com/{name}"
        environment = [{{ name = "DB_POOL_SIZE", value = "5" }}]
        secrets     = [{{ name = "DATABASE_URL", valueFrom = aws_ssm_parameter.url.arn }}]
      }}])
    }}

    resource "aws_ecs_service" "this" {{
      name            = "{name}"
      task_definition = aws_ecs_task_definition.this.arn
      desired_count   = {count}
    }}
"""
TWO_ROOTS = {
    "connguard.yaml": """
        databases:
          orders: {max_connections: 100, match: [orders.internal]}
          events: {max_connections: 100, match: [events.internal]}
    """,
    "api/main.tf": ROOT.format(name="api", count=2),
    "api/api.txt": "postgres://app@orders.internal/shop",
    "jobs/main.tf": ROOT.format(name="jobs", count=3),
    "jobs/jobs.txt": "postgres://app@events.internal/shop",
    "README.md": "A shop.",
}


def words(path):
    return shlex.split(path.read_text()) if path.exists() else []


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.name}")
def test_cold_parallel_and_warm_runs_agree(case, tmp_path, cache, start):
    require(*words(case / "requires.txt"))
    root = shutil.copytree(case, tmp_path / "repository", symlinks=True)
    arguments = ("scan", *words(case / "arguments.txt"), "--format", "json")
    cold = run(root, *arguments, "--no-cache")
    assert not cache.exists()
    at_once = [start(root, *arguments) for _ in range(2)]  # both filling the cache
    assert [wait() for wait in at_once] == 2 * [(cold.stdout, cold.stderr, cold.exit_code)]
    assert len(list(cache.iterdir())) == 1
    assert run(root, *arguments).stdout == cold.stdout


@pytest.mark.parametrize("edit", [("= 2", "= 7"), ("resource", "\n# moved\nresource"), ("= 2", "= = 2")])
def test_a_warm_run_sees_an_edit(edit, tmp_path, start):
    root = write(tmp_path / "repository", TWO_ROOTS)
    before = start(root, "scan", "--format", "json")()
    file = root / "api/main.tf"
    file.write_text(file.read_text().replace(*edit))
    os.utime(file, (time.time() + 5,) * 2)
    warm = start(root, "scan", "--format", "json")()
    assert warm != before
    assert warm[0] == run(root, "scan", "--format", "json", "--no-cache").stdout


def test_an_edit_that_keeps_the_size_and_time_is_seen(tmp_path, cache):
    root = write(tmp_path / "repository", TWO_ROOTS)
    assert named(report(root), "workload", "api")["instances"]["high"] == 2
    file = root / "api/main.tf"
    status = file.stat()
    file.write_text(file.read_text().replace("= 2", "= 7"))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert named(report(root), "workload", "api")["instances"]["high"] == 7


@pytest.mark.parametrize(
    "change",
    [
        {"api/main.tf": ROOT.format(name="api", count=9)},
        {"jobs/jobs.txt": "postgres://app@orders.internal/shop"},  # opened only when the parameter is followed
        {"api/override.tf": 'resource "aws_ecs_service" "this" {\n  desired_count = 9\n}\n'},
        {"README.md": "A small shop."},
    ],
    ids=lambda change: next(iter(change)),
)
@pytest.mark.parametrize("option", ["--base=HEAD", "--staged"])
def test_sharing_work_with_the_base_changes_nothing(change, option, tmp_path, monkeypatch):
    commit(tmp_path, TWO_ROOTS)
    write(tmp_path, change)
    git(tmp_path, "add", "-A")
    shared = report(tmp_path, option)
    assert bool(shared["comparison"]["changes"]) == ("README.md" not in change)
    monkeypatch.setattr(Tree, "agrees_with", lambda self, twin: False)
    assert shared == report(tmp_path, option)


def test_derived_work_is_shared_until_a_file_that_it_opened_differs(tmp_path):
    tree, _ = open_tree([], write(tmp_path, {"early": "1", "late": "1"}))
    runs = []

    def work(view):
        runs.append(view.read("early"))
        return lambda: view.read("late")

    tree.derived("key", work)
    twin = tree.overlaid({"late": b"2".strip})
    assert twin.derived("key", work)() == "2"
    assert (runs, twin.opened) == (["1"], {"early", "late"})
    assert tree.derived("key", work)() == "1"
    assert len(runs) == 2


@pytest.mark.parametrize("edited", ["README.md", "infra/app.ts"])
def test_a_program_is_run_for_the_base_only_if_it_reads_a_changed_file(edited, tmp_path, monkeypatch):
    from connguard.programs.recording import Recording

    app = 'import { App, Stack } from "aws-cdk-lib";\nnew Stack(new App(), "shop");\n'
    commit(tmp_path, {**TWO_ROOTS, "infra/cdk.json": '{"app": "npx ts-node app.ts"}', "infra/app.ts": app})
    write(tmp_path, {edited: f"// edited\n{app}", "api/main.tf": ROOT.format(name="api", count=9)})
    runs, start = [], Recording.__init__
    monkeypatch.setattr(Recording, "__init__", lambda *given: runs.append(1) or start(*given))
    shared = report(tmp_path, "--base=HEAD")
    assert len(runs) == (1 if edited == "README.md" else 2)
    monkeypatch.setattr(Tree, "agrees_with", lambda self, twin: False)
    assert shared == report(tmp_path, "--base=HEAD")
