import re

import pytest
from support import ends, named, report, rules, run, write
from support.manifests import deployment, stream

API = deployment("api", 8, {"DB_POOL": 10})  # steady 80, peak 100
UNSIZED = deployment("api", 8, {"DB_POOL": None})


def main(**settings):
    return {"main": {"max_connections": 200, **settings}}


def peak(scanned):
    return ends(named(scanned, "database", "main")["peak"])


@pytest.mark.parametrize(
    ("settings", "budget"),
    [
        ({}, 149),
        ({"max_connections": 30}, 17),
        ({"max_connections": 4}, 0),
        ({"engine": "mysql"}, 152),
        ({"headroom": "0%", "admin": "20", "reserved": 5}, 175),
    ],
)
def test_budget(scan, settings, budget):
    assert ends(named(scan(API, databases=main(**settings)), "database", "main")["budget"]) == (budget, budget)


@pytest.mark.parametrize(("rollouts", "expected"), [("all", 115), (0, 92), (1, 112), ("34%", 114), ("100%", 115)])
def test_rollouts_count_the_largest_overlaps(scan, rollouts, expected):
    fleet = API, deployment("b", 4, {"DB_POOL": 2}), deployment("c", 4)
    assert peak(scan(*fleet, rollouts=rollouts)) == (expected, expected)


@pytest.mark.parametrize(
    ("workloads", "expected"),
    [
        ({"api": {"pool": 3, "processes": 2, "extra": 1}}, 80),
        ({"api": {"pool": [3, 2]}}, 50),
        ({"api": {"pool": {"main": 4}}}, 40),
        ({"a*": {"pool": 9, "processes": 2}, "Deployment/api": {"pool": 1}}, 20),
        ({"api": {"pool": 1, "instances": 20}}, 25),
        ({"api": {"pool": 1}, "vm": {"database": "main", "instances": 6, "peak_instances": 12, "pool": 7}}, 94),
    ],
)
def test_declared_workloads(scan, workloads, expected):
    scanned = scan(UNSIZED, workloads=workloads)
    assert (peak(scanned), scanned["status"]) == ((expected, expected), "ok")


def test_a_workload_can_be_ruled_out(scan):
    assert peak(scan(UNSIZED, deployment("b", 4), workloads={"api": {"database": "none"}})) == (5, 5)


@pytest.mark.parametrize("entry", [{"pool": 2}, {"instances": 3}, {"peak_instances": 9}])
def test_a_hopeful_declaration_needs_a_reason(scan, entry):
    assert "stale-declaration" in rules(scan(API, workloads={"api": entry}))
    assert scan(API, workloads={"api": entry | {"reason": "measured"}})["status"] == "ok"


@pytest.mark.parametrize(
    ("accept", "status"),
    [({"peak": 100}, "ok"), ({"peak": 99}, "over"), ({"peak": 100, "until": "2020-01-01"}, "over")],
)
def test_accept(scan, accept, status):
    assert scan(API, databases=main(max_connections=50, accept=accept | {"reason": "lazy pools"}))["status"] == status


@pytest.mark.parametrize(("limit", "status"), [(100, "ok"), (99, "over")])
def test_a_quota_has_no_headroom(scan, limit, status):
    quotas = {"web": {"workloads": ["a*"], "limit": limit}}
    assert scan(API, deployment("b", 4), databases=main(quotas=quotas))["status"] == status


def test_a_declared_pooler_caps_the_server_and_limits_its_clients(scan):
    client = deployment("api", 8, {"DB_POOL": 10, "DATABASE_URL": "postgres://pgb.internal/app"})
    pooler = {"database": "main", "match": "pgb.*", "instances": 2, "server_connections": 15, "client_connections": 49}
    scanned = scan(client, poolers={"bouncer": pooler})
    assert (peak(scanned), named(scanned, "pooler", "bouncer")["status"]) == ((30, 30), "over")


def test_advice_can_be_muted(scan):
    threaded = deployment("api", 1, {"DB_POOL": 2, "RAILS_MAX_THREADS": 5})
    assert "pool-below-threads" in rules(scan(threaded))
    assert "pool-below-threads" not in rules(scan(threaded, mute=["pool-below-threads"]))


def test_the_printed_lines_close_their_gaps(tmp_path):
    write(tmp_path, {"all.yaml": stream(deployment("api", "many", {"DB_POOL": None}))})
    for _ in range(2):  # a workload's two lines are one entry, so one is added each time
        lines = {}
        for finding in report(tmp_path)["findings"]:
            if finding["closed_by"]:
                section, entry = re.sub(r"\bN\b", "9", finding["closed_by"]).split("\n")
                lines.setdefault(section, []).append(entry)
        if lines:
            workloads = ", ".join(re.search(r"\{(.*)\}", entry)[1] for entry in lines["workloads:"])
            write(
                tmp_path,
                {"connguard.yaml": f"databases:\n{lines['databases:'][0]}\nworkloads:\n  api: {{{workloads}}}"},
            )
    assert report(tmp_path)["status"] == "over"


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            "databases:\n  main:\n    max_conections: 9",
            "connguard.yaml:3: databases.main has an unknown key, max_conections. Did you mean max_connections?",
        ),
        (
            "rollouts: 1\ndatabase:\n  main: {}",
            "connguard.yaml:2: the config has an unknown key, database. Did you mean databases?",
        ),
        ("nodes: -1", "connguard.yaml:1: nodes has to be a whole number from 0 to 999,999,999."),
        ("fail_on: always", "connguard.yaml:1: fail_on has to be one of incomplete, over, limit, never."),
        ("nodes: 1\nnodes: 2", "connguard.yaml:2: the config could not be read: the key nodes appears twice."),
        ("databases: {main: {accept: {peak: 1}}}", "connguard.yaml:1: databases.main.accept needs reason."),
        ("databases: {main: {instance_class: huge}}", "connguard.yaml:1: huge is not a class"),
        ("workloads:\n  gone: {pool: 1}", "connguard.yaml:2: workloads has an entry gone that matches no workload."),
        ("workloads: {api: {source: ../..}}", "connguard.yaml:1: ../.. lies outside the repository."),
    ],
)
def test_a_wrong_config_is_refused_with_its_line(tmp_path, config, message):
    done = run(write(tmp_path, {"all.yaml": stream(API), "connguard.yaml": config}), "scan")
    assert done.exit_code == 2
    assert message in done.stderr


def test_an_entry_is_not_stale_when_only_part_of_the_tree_was_read(tmp_path):
    config = "databases: {main: {max_connections: 200}}\nworkloads: {elsewhere: {pool: 1}}"
    assert report(write(tmp_path, {"k8s/all.yaml": stream(API), "connguard.yaml": config}), "k8s")["status"] == "ok"


def test_a_database_is_not_ok_on_the_word_of_a_stale_declaration(scan):
    assert named(scan(API, workloads={"api": {"pool": 2}}), "database", "main")["status"] == "incomplete"


def test_a_terraform_resource_goes_by_its_label_too(tmp_path):
    terraform = """
        resource "aws_db_instance" "orders" { identifier = "shop-prod" }
        resource "aws_lambda_function" "hook" {
          function_name                  = "shop-prod-hook"
          reserved_concurrent_executions = 10
          environment {
            variables = { DB_HOST = aws_db_instance.orders.address }
          }
        }
    """
    config = "databases: {orders: {max_connections: 100}}\nworkloads: {hook: {pool: 2}}"
    scanned = report(write(tmp_path, {"main.tf": terraform, "connguard.yaml": config}))
    assert (scanned["status"], ends(named(scanned, "database", "shop-prod")["peak"])) == ("ok", (20, 20))
