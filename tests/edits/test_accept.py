"""connguard accept"""

import pytest
from support import named, report, run, write
from support.manifests import deployment, stream

ACCEPT = 'accept: {peak: 250, reason: "lazy pools"}'
CEILING = "    max_connections: 200\n"
BLOCK = '    accept:\n      peak: 250\n      reason: "lazy pools"\n'


def api(replicas=20, **env):
    return stream(deployment("api", replicas, {"DB_POOL": 10} | env))


def accept(root, *arguments):
    return run(root, "accept", "--reason", "lazy pools", *arguments)


def test_an_old_overrun_goes_green_and_growth_still_fails(tmp_path):
    write(tmp_path, {"api.yaml": api(), "connguard.yaml": "databases: {main: {max_connections: 200}}\n"})
    assert [run(tmp_path, "scan").exit_code, accept(tmp_path).exit_code, run(tmp_path, "scan").exit_code] == [1, 0, 0]
    assert run(write(tmp_path, {"api.yaml": api(21)}), "scan").exit_code == 1
    assert accept(tmp_path).exit_code == 0
    assert "peak: 270" in (tmp_path / "connguard.yaml").read_text()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "databases:\n  main:   # RDS\n    max_connections: 200  # pinned\n\n# later\nrollouts: all",
            f"databases:\n  main:   # RDS\n    max_connections: 200  # pinned\n{BLOCK}\n# later\nrollouts: all\n",
        ),
        (
            "\ufeffdatabases:\n    'main': { max_connections: 200 }  # é\n",
            f"\ufeffdatabases:\n    'main': {{ max_connections: 200, {ACCEPT} }}  # é\n",
        ),
        (
            f"databases:\n  main:\n    accept:\n      reason: >\n        old\n      peak: 9 # May\n{CEILING}",
            f'databases:\n  main:\n    accept:\n      reason: "lazy pools"\n      peak: 250 # May\n{CEILING}',
        ),
    ],
)
def test_no_other_character_of_the_config_changes(tmp_path, before, after, newline):
    config = write(tmp_path, {"api.yaml": api()}) / "connguard.yaml"
    config.write_bytes(before.replace("\n", newline).encode())
    assert accept(tmp_path).exit_code == 0
    assert config.read_bytes().decode() == after.replace("\n", newline)


def test_each_environment_gets_its_own_peak(tmp_path):
    files = {"prod/api.yaml": api(40), "staging/api.yaml": api(), "dev/api.yaml": api(1)}
    write(tmp_path, files | {"connguard.yaml": "databases:\n  main: {max_connections: 200}\n"})
    assert accept(tmp_path, "--env", "prod").exit_code == 0
    assert [each["status"] for each in report(tmp_path)["environments"]] == ["ok", "over", "ok"]
    assert accept(tmp_path).exit_code == 0
    assert report(write(tmp_path, {"staging/api.yaml": api(30)}))["status"] == "over"


def test_without_a_config_one_is_written(tmp_path):
    assert (
        accept(write(tmp_path, {"api.yaml": api()}), "--max-connections", "200", "--until", "2999-01-31").exit_code == 0
    )
    assert (
        named(report(tmp_path), "database", "database")["verdict"] == "accepted up to 250 until 2999-01-31: lazy pools"
    )


@pytest.mark.parametrize(
    ("entry", "arguments", "message"),
    [
        ("{max_connections: 200}", ("--until", "2020-01-01"), "in the past"),
        ("{max_connections: 200}", ("--reason", " "), "Say why"),
        ("{max_connections: 200}", ("--database", "other"), "No database called other"),
        ("{max_connections: 200, accept: {peak: 250, reason: a, until: 2020-01-01}}", (), "Give a new --until"),
        ("&usual {max_connections: 200}", (), "by hand"),
        ("{max_connections: 200}\n  'm*': {accept: {peak: 1, reason: a}}", (), "overrides"),
    ],
)
def test_what_is_refused_leaves_the_config_alone(tmp_path, entry, arguments, message):
    config = f"databases:\n  main: {entry}\n"
    done = accept(write(tmp_path, {"api.yaml": api(), "connguard.yaml": config}), *arguments)
    assert (done.exit_code, message in done.stderr, (tmp_path / "connguard.yaml").read_text()) == (2, True, config)


def test_a_peak_without_a_limit_cannot_be_accepted(tmp_path):
    done = accept(write(tmp_path, {"api.yaml": api(DB_POOL=None, DB_MAX_OPEN_CONNS=0)}), "--max-connections", "200")
    assert (done.exit_code, (tmp_path / "connguard.yaml").exists()) == (1, False)
