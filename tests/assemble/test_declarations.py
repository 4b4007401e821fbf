"""How the settings of connguard.yaml work together."""

import json

import pytest
from support import commit, ends, named, report, rules, run, write
from support.manifests import container, deployment, pod, resource, stream

MAIN = {"main": {"max_connections": 200}}
TWO = {name: {"max_connections": 200, "match": f"{name}.internal"} for name in ("orders", "audit")}


def url(host):
    return f"postgres://app@{host}/app"


def secret(name):
    return {"valueFrom": {"secretKeyRef": {"name": name, "key": "url"}}}


def peaks(scanned, *names):
    return [ends(named(scanned, "database", name)["peak"]) for name in names]


def two_environments(root, config, **sizes):
    files = {f"{name}/api.yaml": stream(deployment("api", count)) for name, count in sizes.items()}
    return write(root, files | {"connguard.yaml": json.dumps({"databases": MAIN} | config)})


def test_a_pool_for_one_database_leaves_the_other_connection_where_it_is(scan):
    env = {"DATABASE_URL": url("orders.internal"), "AUDIT_DATABASE_URL": url("audit.internal"), "DB_POOL": 3}
    scanned = scan(deployment("api", 4, env), databases=TWO, workloads={"api": {"pool": {"orders": 4}}})
    assert peaks(scanned, "orders", "audit") == [(20, 20), (15, 15)]


@pytest.mark.parametrize(("prefix", "expected"), [("AUDIT", [(10, 100), (100, 100)]), ("OLD", [(10, 100), (10, 100)])])
def test_each_listed_database_gets_the_pool_that_may_be_its_own(scan, prefix, expected):
    env = {"DB_POOL": 2, f"{prefix}_DATABASE_URL": secret("other"), f"{prefix}_DB_POOL": 20}
    scanned = scan(deployment("api", 4, env), databases=TWO, workloads={"api": {"database": ["orders", "audit"]}})
    assert peaks(scanned, "orders", "audit") == expected


def test_more_connections_than_listed_databases_are_all_counted(scan):
    env = {"QUEUE_DATABASE_URL": secret("queue"), "CACHE_DATABASE_URL": secret("cache")}
    scanned = scan(deployment("api", 4, env), databases=TWO, workloads={"api": {"database": ["orders", "audit"]}})
    assert peaks(scanned, "orders", "audit") == [(5, 10), (5, 10)]


def test_an_environment_has_its_own_fail_on(tmp_path):
    root = two_environments(tmp_path, {"environments": {"qa": {"fail_on": "never"}}}, prod=4, qa=400)
    assert (run(root, "scan").exit_code, report(root)["status"]) == (0, "over")
    assert run(root, "scan", "--fail-on", "over").exit_code == 1


def test_a_pooler_may_take_a_share_of_the_ceiling(scan):
    poolers = {"front": {"database": "main", "match": "secret:app-db", "server_connections": "60%"}}
    assert peaks(scan(deployment("api", 400), poolers=poolers), "main") == [(120, 120)]


def test_a_share_of_an_unknown_ceiling_proves_nothing(scan):
    poolers = {"front": {"database": "main", "match": "secret:app-db", "server_connections": "70%"}}
    assert scan(deployment("api", 400), databases={"main": {}}, poolers=poolers)["status"] == "incomplete"


def test_poolers_in_a_circle_are_a_gap(scan):
    poolers = {"a": {"database": "b", "match": "pool.internal", "server_connections": 5}, "b": {"database": "a"}}
    scanned = scan(deployment("api"), deployment("web", env={"DATABASE_URL": url("pool.internal")}), poolers=poolers)
    assert (scanned["status"], "unknown-database" in rules(scanned)) == ("incomplete", True)


def test_without_rollouts_a_pooler_does_not_surge(scan):
    front = {"database": "main", "match": "secret:app-db", "instances": 2, "peak_instances": 3}
    scanned = scan(deployment("api", 400), poolers={"front": front | {"server_connections": 20}}, rollouts=0)
    assert ends(named(scanned, "pooler", "front")["server"]) == (40, 40)


@pytest.mark.parametrize("name", ["infra/old.yaml", "infra/[eu] old.yaml"])
def test_the_printed_exclusion_works_in_a_config_below_the_root(tmp_path, name):
    config = "databases: {main: {max_connections: 200}}\n"
    files = {"infra/api.yaml": stream(deployment("api")), name: "apiVersion: v1\nkind: Pod\nspec: [\n"}
    commit(tmp_path, files | {"infra/connguard.yaml": config})
    (line,) = [each["closed_by"] for each in report(tmp_path, "infra")["findings"] if each["closed_by"]]
    assert report(write(tmp_path, {"infra/connguard.yaml": config + line}), "infra")["status"] == "ok"


def test_naming_the_database_does_not_bypass_the_pooler_before_it(scan):
    poolers = {"front": {"database": "main", "match": "secret:app-db", "server_connections": 20}}
    scanned = scan(deployment("api", 400), poolers=poolers, workloads={"*": {"database": "main"}})
    assert peaks(scanned, "main") == [(20, 20)]


def test_an_environments_entry_beats_a_glob_at_the_top_level(tmp_path):
    workloads = {"api": {"processes": 2}, "a*": {"processes": 3}}
    config = {"workloads": workloads, "environments": {"prod": {"workloads": {"api": {"processes": 4}}}}}
    scanned = report(two_environments(tmp_path, config, prod=4, qa=4))
    assert [named(scanned, "database", "main", name)["peak"]["low"] for name in ("prod", "qa")] == [20, 15]


def test_a_declared_workload_loads_a_shared_server_once(tmp_path):
    databases = {"main": {"max_connections": 200, "shared": True}}
    config = {"databases": databases, "workloads": {"vm": {"instances": 1, "pool": 7}}}
    scanned = report(two_environments(tmp_path, config, prod=4, qa=4))
    assert ends(named(scanned, "database", "main", "prod")["peak"]) == (17, 17)


def test_environments_add_up_behind_one_public_pooler(tmp_path):
    api = stream(deployment("api", 80, {"DATABASE_URL": url("pool.example.com")}))
    config = {"databases": MAIN, "poolers": {"front": {"database": "main", "match": "pool.example.com"}}}
    scanned = report(write(tmp_path, {"prod/a.yaml": api, "qa/a.yaml": api, "connguard.yaml": json.dumps(config)}))
    assert ends(named(scanned, "database", "main", "prod")["peak"]) == (200, 200)
    assert ends(named(scanned, "pooler", "front", "prod")["clients"]) == (200, 200)


def test_a_match_holds_where_its_database_was_not_discovered(tmp_path):
    files = {
        "prod/db.tf": 'resource "aws_db_instance" "main" { identifier = "main" }',
        "connguard.yaml": "databases: {main: {max_connections: 200, match: 'secret:app-db'}}",
    }
    scanned = report(write(two_environments(tmp_path, {}, prod=4, qa=8), files))
    assert (scanned["status"], ends(named(scanned, "database", "main", "qa")["peak"])) == ("ok", (10, 10))


ARN = "arn:aws:secretsmanager:eu-west-1:123456789012:secret:shop/url-x7KqPa"


@pytest.mark.parametrize(
    ("match", "variables"),
    [
        ("db.internal:5433", {"DATABASE_URL": url("db.internal:5433")}),
        ("secret:shop/url", {"DATABASE_URL": None, "DB_SECRET_ARN": ARN}),
        (f"secret:{ARN}", {"DATABASE_URL": None, "DB_SECRET_ARN": ARN}),
    ],
)
def test_other_ways_to_write_a_match(scan, match, variables):
    databases = TWO | {"main": {"max_connections": 200, "match": match}}
    assert peaks(scan(deployment("api", 4, variables), databases=databases), "main") == [(5, 5)]


def behind_pgbouncer(scan, **config):
    env = {"DATABASE_URL": None, "DB_POOL": None, "POSTGRESQL_HOST": "db.internal", "PGBOUNCER_MAX_CLIENT_CONN": 900}
    template = pod(container("pgbouncer", "bitnami/pgbouncer", env), labels={"app": "pool"})
    service = resource("Service", "pool", spec={"selector": {"app": "pool"}})
    api = deployment("api", 400, {"DATABASE_URL": url("pool:6432")})
    return scan(api, deployment("pool", 2, template=template), service, **config)


@pytest.mark.parametrize(
    ("config", "peak"),
    [
        ({"workloads": {"*": {"pool": 1}}}, 60),
        ({"workloads": {"pool": {"instances": 8}}}, 200),
        ({"poolers": {"pool": {"instances": 8}}}, 200),
        ({"poolers": {"front": {"match": "pool", "server_connections": 30}}}, 90),
    ],
)
def test_entries_for_a_discovered_pooler(scan, config, peak):
    assert peaks(behind_pgbouncer(scan, **config), "main") == [(peak, peak)]


@pytest.mark.parametrize(("pool", "status"), [(5, "incomplete"), (20, "ok")])
def test_an_unknown_overflow_does_not_excuse_a_pool_below_the_written_one(scan, pool, status):
    api = deployment("api", 4, {"DB_POOL": 20, "DB_MAX_OVERFLOW": secret("tuning")})
    assert scan(api, workloads={"api": {"pool": pool}})["status"] == status


def test_the_report_says_why_its_rows_exceed_the_peak(tmp_path):
    assert "rollouts 0: only that many" in run(two_environments(tmp_path, {"rollouts": 0}, prod=4), "scan").output
