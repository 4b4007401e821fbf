"""When a database breaks: the four rungs, the severity and the tipping point."""

from contextlib import ExitStack

import psycopg
import pytest
from support import commit, ends, named, report, run, write
from support.manifests import autoscaler, deployment, scan_objects, stream
from support.servers import postgres


def scaled(name, fewest, most, pool, **spec):
    scaler = autoscaler(name, most)
    scaler["spec"]["minReplicas"] = fewest
    return deployment(name, fewest, {"DB_POOL": pool}, **spec), scaler


def main_of(root, *objects, **config):
    return named(scan_objects(root, *objects, **config), "database", "main")


@pytest.mark.parametrize(
    ("fewest", "most", "rungs", "severity", "instance"),
    [
        (20, 20, [200, 250, 200, 250], "rest", 19),
        (16, 16, [160, 200, 160, 200], "deploy", 19),
        (4, 24, [40, 50, 240, 300], "scale", 19),
        (4, 16, [40, 50, 160, 200], "scale-and-deploy", 19),
        (4, 14, [40, 50, 140, 180], "headroom", None),
        (4, 8, [40, 50, 80, 100], None, None),
    ],
)
def test_the_first_rung_past_the_limit_is_the_severity(tmp_path, fewest, most, rungs, severity, instance):
    main = main_of(tmp_path, *scaled("api", fewest, most, 10))
    assert [main[rung]["low"] for rung in ("rest", "rest_peak", "steady", "peak")] == rungs
    assert (main["severity"], (main["tipping_point"] or {}).get("instance")) == (severity, instance)


def test_when_no_workload_fills_it_alone_the_largest_grows_first(tmp_path):
    tipping = main_of(tmp_path, *scaled("api", 1, 15, 10), *scaled("worker", 1, 12, 5))["tipping_point"]
    assert ("worker" in tipping["workload"], tipping["instance"], tipping["of"]) == (True, 8, 12)
    assert ["api" in each for each in tipping["after"]] == [True]


def test_a_quota_has_no_headroom_to_eat(tmp_path):
    database = {"max_connections": 200, "quotas": {"web": {"workloads": ["api"], "limit": 50}}}
    assert main_of(tmp_path, *scaled("api", 2, 8, 10), databases={"main": database})["severity"] == "scale"
    assert run(tmp_path, "scan", "--fail-on", "limit").exit_code == 1


@pytest.mark.parametrize("pool", [1, 3, 4, 6, 7, 15, 16, 17, 40])
def test_needs_is_the_least_ceiling_that_fits(tmp_path, pool):
    write(tmp_path, {"all.yaml": stream(deployment("api", 8, {"DB_POOL": pool}))})
    needs = named(report(tmp_path, "--max-connections", "1"), "database", "database")["needs"]["low"]
    assert [report(tmp_path, "--max-connections", str(n))["status"] for n in (needs - 1, needs)] == ["over", "ok"]


@pytest.mark.parametrize(("most", "code"), [(14, 0), (16, 1)])
def test_fail_on_limit_spares_the_headroom_alone(tmp_path, most, code):
    config = "databases: {main: {max_connections: 200}}\nfail_on: limit\n"
    commit(tmp_path, {"all.yaml": stream(*scaled("api", 2, 4, 10)), "connguard.yaml": config})
    write(tmp_path, {"all.yaml": stream(*scaled("api", 2, most, 10))})
    assert [run(tmp_path, "scan", *base).exit_code for base in ((), ("--base", "HEAD"))] == [code, code]
    assert run(tmp_path, "scan", "--fail-on", "over").exit_code == 1


@pytest.mark.parametrize(
    ("share", "replicas", "direct", "status", "held", "budget"),
    [
        ("90%", 40, 0, "ok", (180, 180), (185, 185)),
        ("90%", 40, 5, "ok", (180, 180), (185, 185)),
        ("90%", 40, 6, "over", (180, 180), (185, 185)),
        ("90%", "unset", 5, "ok", (20, 180), (153, 185)),
        ("95%", 40, 0, "over", (0, 0), (149, 149)),
    ],
)
def test_a_proxy_with_a_share_needs_no_headroom(tmp_path, share, replicas, direct, status, held, budget):
    api = deployment("api", replicas, {"DATABASE_URL": "postgres://front.internal/app", "DB_POOL": 10})
    poolers = {"front": {"database": "main", "match": "front.internal", "server_connections": share}}
    databases = {"main": {"max_connections": 200, "others": {"bi": direct}}}
    main = main_of(tmp_path, api, poolers=poolers, databases=databases)
    assert (main["status"], ends(main["held"]), ends(main["budget"])) == (status, held, budget)


@pytest.mark.parametrize(
    "fleet",
    [
        {"api": (2, 12, 5)},
        {"api": (2, 10, 4), "worker": (3, 4, 3)},
        {"api": (1, 6, 4), "worker": (1, 7, 3), "mail": (2, 2, 1)},
    ],
)
def test_postgres_refuses_its_first_connection_at_the_tipping_point(tmp_path, fleet):
    objects = [each for name, sizes in fleet.items() for each in scaled(name, *sizes)]
    scanned = scan_objects(tmp_path, *objects, databases={"main": {"max_connections": 40, "admin": 0}})
    tipping = named(scanned, "database", "main")["tipping_point"]
    names = {each["id"]: each["name"] for each in scanned["environments"][0]["workloads"]}
    growing = [names[id] for id in (*tipping["after"], tipping["workload"])]
    starts = [(name, number) for name, (fewest, _, _) in fleet.items() for number in range(1, fewest + 1)]
    starts += [(name, number) for name in growing for number in range(fleet[name][0] + 1, fleet[name][1] + 1)]
    started = []
    with postgres(40) as server, ExitStack() as pools, pytest.raises(psycopg.OperationalError, match="reserved"):
        for name, number in starts:
            started.append((name, number))
            for _ in range(fleet[name][2]):
                pools.enter_context(server.connect())
    assert started[-1] == (growing[-1], tipping["instance"])
