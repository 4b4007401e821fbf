"""An unknown comes with the largest value that fits."""

import pytest
from support import report, run, write
from support.manifests import deployment, stream

CEILING = ("--max-connections", "200")  # a budget of 149


def text_of(root, *arguments):
    return " ".join(run(root, "scan", *arguments).stdout.split())


@pytest.mark.parametrize(
    ("replicas", "env", "key", "most", "words"),
    [
        ("unset", {"DB_POOL": 6}, "instances", 19, "Fits up to 19 instances."),
        (8, {"DB_POOL": None}, "pool", 14, "Fits up to a pool of 14."),
        (4, {"DB_POOL": 5, "WEB_CONCURRENCY": "auto"}, "processes", 5, "Fits up to 5 processes."),
        (4, {"DB_POOL": 5}, "processes", 5, "no count is in sight. Fits up to 5 processes."),
    ],
)
def test_the_threshold_fits_and_one_more_does_not(tmp_path, replicas, env, key, most, words):
    write(tmp_path, {"all.yaml": stream(deployment("api", replicas, env))})
    thresholds = [each["threshold"] for each in report(tmp_path, *CEILING)["findings"]]
    assert {"setting": key, "most": most, "certain": True} in thresholds
    assert [report(tmp_path, *CEILING, "--set", f"api.{key}={n}")["status"] for n in (most, most + 1)] == ["ok", "over"]
    assert words in text_of(tmp_path, *CEILING)


def test_unknowns_with_one_cause_share_a_threshold(tmp_path):
    write(tmp_path, {"all.yaml": stream(*(deployment(name, 4, {"DB_POOL": None}) for name in ("api", "mail")))})
    assert "Fits up to a pool of 14 each." in text_of(tmp_path, *CEILING)
    own = [each["threshold"] for each in report(tmp_path, *CEILING)["findings"] if each["rule"] == "unknown-pool"]
    assert own == [{"setting": "pool", "most": 28, "certain": False}] * 2


@pytest.mark.parametrize(
    ("host", "machine"),
    [("db.internal", "on RDS, db.t4g.medium"), ("a.postgres.database.azure.com", "on Azure, B_Standard_B2s")],
)
def test_an_unknown_ceiling_says_what_would_do(tmp_path, host, machine):
    api = deployment("api", 8, {"DB_POOL": 20, "DATABASE_URL": f"postgres://{host}/app"})
    text = text_of(write(tmp_path, {"all.yaml": stream(api)}))
    assert "It needs max_connections of at least 2" in text and f"({machine} would do)" in text


def test_an_assumption_that_cannot_matter_is_left_out(tmp_path):
    config = (
        "poolers: {pgb: {database: main, match: pgb, server_connections: 20}}\ndatabases: {main: {max_connections: 99}}"
    )
    api = deployment("api", 4, {"DATABASE_URL": "postgres://pgb/app"})
    text = text_of(write(tmp_path, {"all.yaml": stream(api), "connguard.yaml": config}))
    assert "Status: ok" in text and "one process" not in text
