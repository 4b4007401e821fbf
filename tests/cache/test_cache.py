"""What docs/performance.md promises about the cache."""

import os
import random
import shutil
import stat
from base64 import b64encode

import pytest
from support import named, report, require, run, write

import connguard
from connguard.cache import disk, remembered
from connguard.formats.yaml import documents

PASSWORD = "c0rrect-h0rse"
FILES = {
    "connguard.yaml": "databases: {orders: {max_connections: 100}}",
    "api.yaml": f"""
        apiVersion: apps/v1
        kind: Deployment
        metadata: {{name: api}}
        spec:
          replicas: 2
          template:
            spec:
              containers:
                - name: api
                  image: example.com/api
                  env:
                    - {{name: DATABASE_URL, value: "postgres://app:{PASSWORD}@orders/shop"}}
                    - {{name: DB_POOL_SIZE, value: "5"}}
    """,
    "main.tf": f"""
        resource "aws_db_instance" "events" {{
          engine         = "postgres"
          instance_class = "db.r6g.large"
          password       = "{PASSWORD}"
        }}
    """,
}
CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: api\nversion: 1.0.0\n",
    "chart/templates/api.yaml": FILES["api.yaml"],
    "connguard.yaml": FILES["connguard.yaml"],
}


@pytest.fixture
def root(tmp_path, cache):
    return write(tmp_path / "repository", FILES)


def scanned(root, *arguments):
    done = run(root, "scan", "--format", "json", *arguments)
    return done.output, done.exit_code


def is_remembered(folder, repository, key="key", result="result"):
    runs = []
    with disk.on_disk(folder, [repository]):
        assert remembered((key,), lambda: runs.append(1) or result) == result
    return not runs


def test_a_warm_run_loads_no_parser_or_validator(root, start):
    def imported():
        lines = start(root, "scan", python=("-X", "importtime"))()[1].splitlines()
        return {line.rpartition("|")[2].strip() for line in lines}

    write(root, {"deploy.sh": "terraform apply -var size=4\n"})
    heavy = {"ruamel.yaml", "lark", "jsonschema", "tomli", "ast_grep_py"}
    assert {"tomli", "ast_grep_py"} <= imported()
    assert not heavy & imported()


def test_no_cache_neither_reads_nor_writes(root, cache, monkeypatch):
    monkeypatch.delattr(disk, "Entries")
    assert named(report(root, "--no-cache"), "workload", "api")["instances"]["high"] == 2
    assert not cache.parent.exists()


@pytest.mark.parametrize("files", [FILES, CHART], ids=["parsed", "rendered"])
def test_nothing_in_it_can_be_read(files, tmp_path, cache):
    require(*["helm"] * (files is CHART))
    scanned(write(tmp_path / "repository", files))
    (file,) = cache.iterdir()
    assert (stat.S_IMODE(cache.stat().st_mode), stat.S_IMODE(file.stat().st_mode)) == (0o700, 0o600)
    for word in (PASSWORD.encode(), b64encode(PASSWORD.encode())[:12], b"DATABASE_URL", b"api.yaml"):
        assert word not in file.read_bytes()


def test_damage_changes_no_report_and_is_repaired(root, cache):
    expected = scanned(root)
    (file,) = cache.iterdir()
    sound, chance = file.read_bytes(), random.Random(1)
    flipped = [bytes(byte ^ (chance.random() < rate) for byte in sound) for rate in (0.0005, 0.005, 0.1)]
    for damaged in (b"", sound[:25], sound[: len(sound) // 2], sound[7:], chance.randbytes(5000), *flipped):
        file.write_bytes(damaged)
        assert scanned(root) == expected
    file.write_bytes(sound[:40] + bytes(len(sound)))
    assert [is_remembered(cache, root) for _ in range(3)] == [False, False, True]


def test_a_cache_that_cannot_be_used_changes_no_report(root, cache):
    expected = scanned(root)
    (file,) = cache.iterdir()
    file.unlink()
    file.mkdir()
    assert scanned(root) == expected
    assert list(cache.iterdir()) == [file]
    shutil.rmtree(cache)
    cache.write_text("a file")
    assert scanned(root) == expected


def test_it_may_be_deleted_during_a_run(root, cache):
    with disk.on_disk(cache, [root]):
        remembered(("key",), str)
        shutil.rmtree(cache)
    assert not is_remembered(cache, root)


def test_it_is_not_kept_where_the_repository_or_another_user_could_write(root, cache, tmp_path):
    cache.mkdir(parents=True, mode=0o700)
    (root / "out").symlink_to(cache.parent)
    (tmp_path / "in").symlink_to(root)
    shared = tmp_path / "shared"
    shared.mkdir()
    shared.chmod(0o777)
    for folder in (root / ".cache/connguard", root / "out/connguard", tmp_path / "in/connguard", shared):
        assert [is_remembered(folder, root) for _ in range(2)] == [False, False]
    assert [is_remembered(cache, root) for _ in range(2)] == [False, True]


def test_a_relative_cache_home_is_passed_over(root, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", ".cache")
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    scanned(root)
    assert os.listdir(tmp_path / "user/.cache/connguard")
    assert not (root / ".cache").exists()


def test_another_version_or_edited_code_finds_nothing(root, cache, tmp_path, monkeypatch):
    code = shutil.copytree(connguard.__path__[0], tmp_path / "code", ignore=shutil.ignore_patterns("__pycache__"))
    assert not is_remembered(cache, root)
    monkeypatch.setattr(connguard, "__path__", [str(code)])
    assert is_remembered(cache, root)
    (code / "formats/hcl/parser.py").write_text("")
    assert not is_remembered(cache, root)
    monkeypatch.setattr(connguard, "__version__", "99")
    assert not is_remembered(cache, root)


def test_it_is_bounded(cache, tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "FILE_BYTES", 100_000)
    monkeypatch.setattr(disk, "FOLDER_BYTES", 250_000)
    for repository in range(5):
        for key in range(20):
            is_remembered(cache, tmp_path / f"repository-{repository}", key, "x" * 10_000)
    sizes = [file.stat().st_size for file in cache.iterdir()]
    assert len(sizes) == 2
    assert max(sizes) <= 100_000
    assert is_remembered(cache, tmp_path / "repository-4", 19, "x" * 10_000)
    assert not is_remembered(cache, tmp_path / "repository-4", 0, "x" * 10_000)


def test_remembered_yaml_keeps_its_aliases_faults_and_places(root, cache):
    text = "a: &x [1, 2.5, !Ref b, null]\nb: *x\n---\nc: [\n"
    with disk.on_disk(cache, [root]):
        (_, fault), (value, same_fault) = documents(text, "first.yaml"), documents(text, "second.yaml")
    assert value.child("a") is value.child("b")
    assert value.get("b", 1).source[:3] == ("second.yaml", 1, 11)
    assert value.get("b", 2, "!Ref").text() == "b"
    assert str(same_fault.error) == str(fault.error).replace("first", "second")


def test_a_render_is_kept_until_its_input_or_its_program_changes(tmp_path, cache, start, monkeypatch):
    require("helm")
    root, log = write(tmp_path / "repository", CHART), tmp_path / "log"
    program = (
        write(tmp_path, {"bin/helm": f'#!/bin/sh\necho >> {log}\nexec {shutil.which("helm")} "$@"\n'}) / "bin/helm"
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")

    def renders():
        log.write_text("")
        assert start(root, "scan")()[2] == 0
        return bool(log.read_text())

    assert [renders(), renders()] == [True, False]
    write(root, {"chart/values.yaml": "unused: true"})
    assert renders()
    program.write_text(f"{program.read_text()}# a new version\n")
    assert renders()


@pytest.mark.parametrize(
    ("complaint", "runs"),
    [("Error: no such value", 1), ("Error: write: no space left on device", 2), ("No version is set for helm", 2)],
)
def test_a_refusal_of_the_chart_is_kept_but_no_fault_of_the_machine(complaint, runs, tmp_path, start, monkeypatch):
    root, log = write(tmp_path / "repository", CHART), tmp_path / "log"
    program = write(tmp_path, {"bin/helm": f"#!/bin/sh\necho >> {log}\necho '{complaint}' >&2\nexit 1\n"}) / "bin/helm"
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    first = start(root, "scan")()
    calls = len(log.read_text())
    assert start(root, "scan")() == first
    assert (first[2], len(log.read_text())) == (3, runs * calls)
