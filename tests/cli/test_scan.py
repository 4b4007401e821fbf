import json

import pytest
from support import commit, ends, named, report, run, write
from support.manifests import deployment, stream

from connguard import __version__

OVER = stream(deployment("api", 400))
UNSIZED = stream(deployment("api", 4, {"DB_POOL": None}))
CEILING = ("--max-connections", "100")


def test_version(tmp_path):
    assert run(tmp_path, "--version").output == f"connguard {__version__}\n"


@pytest.mark.parametrize(
    ("manifest", "fail_on", "code"),
    [(OVER, "incomplete", 1), (OVER, "over", 1), (OVER, "never", 0), (UNSIZED, "incomplete", 3), (UNSIZED, "over", 0)],
)
def test_fail_on(tmp_path, manifest, fail_on, code):
    assert run(write(tmp_path, {"a.yaml": manifest}), "scan", *CEILING, "--fail-on", fail_on).exit_code == code


def test_standard_input(tmp_path):
    scanned = json.loads(run(tmp_path, "scan", "-", *CEILING, "--format", "json", input=OVER).stdout)
    assert named(scanned, "workload", "api")["instances"]["source"]["file"] == "<stdin>"


@pytest.mark.parametrize("in_git", [True, False])
def test_ignored_files_are_read_only_when_named(tmp_path, in_git):
    write(tmp_path, {".gitignore": "out/\n", "out/a.yaml": OVER, "b.yaml": stream(deployment("small"))})
    if in_git:
        commit(tmp_path)
    assert report(tmp_path, *CEILING)["status"] == "ok"
    assert report(tmp_path, "out", *CEILING)["status"] == "over"


def test_several_repositories_are_one_fleet_cited_from_the_working_directory(tmp_path):
    commit(write(tmp_path / "shop", {"infra/a.yaml": stream(deployment("a", 4))}))
    commit(write(tmp_path / "billing", {"k8s/b.yaml": stream(deployment("b", 8))}))
    scanned = report(tmp_path / "shop" / "infra", ".", "../../billing/k8s", *CEILING)
    assert ends(named(scanned, "database", "database")["peak"]) == (15, 15)
    files = [named(scanned, "workload", name)["instances"]["source"]["file"] for name in "ab"]
    assert files == ["a.yaml", "../../billing/k8s/b.yaml"]


def test_a_config_outside_the_repository(tmp_path):
    write(tmp_path, {"repo/a.yaml": OVER, "big.yaml": "databases: {main: {max_connections: 900}}"})
    assert report(tmp_path / "repo", "--config", "../big.yaml")["status"] == "ok"


@pytest.mark.parametrize(
    ("arguments", "message"), [(["gone"], "gone does not exist"), (["--env", "qa"], "are: default")]
)
def test_a_wrong_call_says_what_to_do(tmp_path, arguments, message):
    done = run(write(tmp_path, {"a.yaml": OVER}), "scan", *arguments)
    assert (done.exit_code, message in done.stderr) == (2, True)


def test_thirty_similar_gaps_make_one_item_within_80_columns(tmp_path):
    workers = [deployment(f"worker-with-a-rather-long-name-{n}", env={"DB_POOL": None}) for n in range(30)]
    output = run(write(tmp_path, {"a.yaml": stream(*workers, deployment("api"))}), "scan", *CEILING).output
    assert output.count("pool: N") == 1
    assert '"worker-with-a-rather-long-name-*": {pool: N, processes: N}' in output
    assert max(map(len, output.splitlines())) <= 80
    assert "\x1b" not in output
