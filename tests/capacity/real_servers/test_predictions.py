"""One description of a fleet gives both its manifests and its running clients; the two must agree."""

import json
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import cycle

import psycopg
import pymysql
import pytest
from support import ends, named, report, write
from support.databases import deployment, manifests, service
from support.servers import mariadb, pgbouncer, postgres


@dataclass
class App:
    name: str
    replicas: int
    pool: int
    processes: int = 1
    surge: int = 0
    user: str = "app"
    database: str = "app"
    direct: bool = False  # past the pooler, when there is one


@dataclass
class Bouncer:
    settings: dict
    entries: dict = field(default_factory=lambda: {"*": ""})
    replicas: int = 1
    surge: int = 0
    preamble: str = ""

    @property
    def ini(self):
        entries = "".join(f"{name} = host={{host}} port={{port}} {more}\n" for name, more in self.entries.items())
        settings = {"pool_mode": "transaction", "default_pool_size": 3, "reserve_pool_timeout": 0.1, **self.settings}
        return f"{self.preamble}[databases]\n{entries}[pgbouncer]\n" + "".join(
            f"{key} = {value}\n" for key, value in settings.items()
        )


@dataclass
class Fleet:
    apps: list
    bouncer: Bouncer | None = None
    engine: str = "postgres"
    server: dict = field(default_factory=lambda: {"max_connections": 30})


WEB = App("web", replicas=2, surge=1, processes=2, pool=3)
JOBS = App("jobs", replicas=2, pool=4, user="jobs")
ONE_MORE = App("cron", replicas=1, pool=1)
OTHER = App("reports", replicas=2, pool=4, database="reports")
ALIASES = {"app": "dbname=app", "reports": "dbname=app"}

# The observer holds one slot, so 30 with 3 reserved leaves 26.
FITTING = {
    "direct, filled to the last slot": Fleet([WEB, JOBS]),
    "MariaDB, filled to the last slot": Fleet([WEB, JOBS], engine="mariadb", server={"max_connections": 27}),
    "one user": Fleet([WEB], Bouncer({})),
    "fewer clients than the pool": Fleet([App("web", replicas=2, pool=2)], Bouncer({"default_pool_size": 10})),
    "two users": Fleet([WEB, JOBS], Bouncer({})),
    "two users, two databases": Fleet(
        [WEB, JOBS, OTHER, App("export", replicas=1, pool=5, user="jobs", database="reports")], Bouncer({})
    ),
    "two users, reserve pool": Fleet([WEB, JOBS], Bouncer({"reserve_pool_size": 2})),
    "max_db_connections": Fleet([WEB, JOBS], Bouncer({"reserve_pool_size": 2, "max_db_connections": 4})),
    "two entries for one database": Fleet([WEB, OTHER], Bouncer({"max_db_connections": 2}, ALIASES)),
    "max_user_connections": Fleet([WEB, OTHER], Bouncer({"max_user_connections": 4})),
    "entry with its own user and size": Fleet([WEB, JOBS], Bouncer({}, {"app": "user=app pool_size=5"})),
    "a second [pgbouncer] section": Fleet([WEB], Bouncer({}, preamble="[pgbouncer]\nmax_db_connections = 1\n")),
    "two pooler processes": Fleet([WEB], Bouncer({}, replicas=2)),
    "pooler in a rollout": Fleet([WEB], Bouncer({}, replicas=2, surge=1)),
    "direct client beside a pooler": Fleet([WEB, App("migrate", replicas=1, pool=2, direct=True)], Bouncer({})),
    "max_client_conn reached": Fleet([WEB], Bouncer({"max_client_conn": 18})),
}
REFUSED = {
    "one past the reserve": (Fleet([WEB, JOBS, ONE_MORE]), "remaining connection slots are reserved"),
    "one past the limit": (
        Fleet([WEB, JOBS, ONE_MORE], server={"max_connections": 27, "superuser_reserved_connections": 0}),
        "too many clients",
    ),
    "MariaDB, one past the limit": (
        Fleet([WEB, JOBS, ONE_MORE], engine="mariadb", server={"max_connections": 27}),
        "Too many connections",
    ),
}


@pytest.mark.parametrize("name", FITTING)
def test_a_fleet_judged_ok_reaches_its_predicted_peak_and_is_never_refused(name, tmp_path):
    scanned = predict(FITTING[name], tmp_path)
    low, high = ends(named(scanned, "database", "db")["peak"])
    peak, refusals = observe(FITTING[name], wait_for=low)
    print(f"| {name} | {low} | {peak} |")
    assert (scanned["status"], refusals) == ("ok", [])
    assert low == peak == high


@pytest.mark.parametrize("name", REFUSED)
def test_a_fleet_past_the_limit_is_refused_by_as_many_as_predicted(name, tmp_path):
    fleet, error = REFUSED[name]
    database = named(predict(fleet, tmp_path), "database", "db")
    peak, refusals = observe(fleet, wait_for=database["budget"]["low"])
    print(f"| {name} | {database['peak']['low']} | {peak}, {len(refusals)} refused |")
    assert database["status"] == "over"
    assert (peak, peak + len(refusals)) == (database["budget"]["low"], database["peak"]["low"])
    assert refusals and all(error in refusal for refusal in refusals)


def test_clients_past_max_client_conn_are_refused_while_the_server_is_safe(tmp_path):
    fleet = Fleet([WEB], Bouncer({"max_client_conn": 16}))
    scanned = predict(fleet, tmp_path)
    pooler = named(scanned, "pooler", "bouncer")
    peak, refusals = observe(fleet, wait_for=pooler["server"]["low"])
    print(f"| max_client_conn exceeded | {pooler['server']['low']} | {peak}, {len(refusals)} refused |")
    assert (pooler["status"], named(scanned, "database", "db")["status"]) == ("over", "ok")
    assert ends(pooler["server"]) == (peak, peak)
    assert len(refusals) == pooler["clients"]["low"] - pooler["client_limit"]["low"]
    assert all("max_client_conn" in refusal for refusal in refusals)


def test_the_pool_of_auth_user_stays_inside_the_predicted_range(tmp_path):
    fleet = Fleet([WEB], Bouncer({"auth_user": "lookup", "auth_query": "SELECT $1::text, 'unused'::text"}))
    low, high = ends(named(predict(fleet, tmp_path), "database", "db")["peak"])
    peak, refusals = observe(fleet, wait_for=low + 1)
    print(f"| auth_user | {low} to {high} | {peak} |")
    assert not refusals
    assert low < peak <= high


def predict(fleet, root):
    scheme = "mysql" if fleet.engine == "mariadb" else "postgres"
    options = [f"--{name}={value}" for name, value in fleet.server.items()]
    objects = [deployment("db", fleet.engine, kind="StatefulSet", args=options), service("db")]
    for app in fleet.apps:
        host = "bouncer:6432" if fleet.bouncer and not app.direct else "db"
        url = f"{scheme}://{app.user}@{host}/{app.database}"
        env = {"DATABASE_URL": url, "DB_POOL": app.pool, "WEB_CONCURRENCY": app.processes}
        objects.append(deployment(app.name, env=env, replicas=app.replicas, surge=app.surge))
    if bouncer := fleet.bouncer:
        files = {"/etc/pgbouncer/pgbouncer.ini": bouncer.ini.format(host="db", port=5432)}
        objects += [
            deployment("bouncer", "edoburu/pgbouncer", files=files, replicas=bouncer.replicas, surge=bouncer.surge),
            service("bouncer"),
        ]
    config = json.dumps({"databases": {"db": {"admin": 1, "headroom": 0}}})
    return report(write(root, {"fleet.yaml": manifests(*objects), "connguard.yaml": config}))


def observe(fleet, wait_for):
    """The most server connections seen with every pool full and busy, and the errors of those refused."""
    with ExitStack() as stack:
        start = mariadb if fleet.engine == "mariadb" else postgres
        server = stack.enter_context(
            start(users=("app", "jobs", "lookup"), databases=("app", "reports"), **fleet.server)
        )
        observer = stack.enter_context(closing(server.admin()))
        bouncers = cycle(start_bouncers(fleet.bouncer, server, stack))
        pooled, refusals = [], []
        for app in fleet.apps:
            for _ in range((app.replicas + app.surge) * app.processes * app.pool):
                target = next(bouncers) if fleet.bouncer and not app.direct else server
                try:
                    connection = stack.enter_context(closing(target.connect(app.user, app.database)))
                except (psycopg.OperationalError, pymysql.OperationalError) as error:
                    refusals.append(str(error))
                    continue
                if target is not server:
                    pooled.append(connection)
        for connection in pooled:
            connection.pgconn.send_query(b"BEGIN")  # without waiting: most of them queue
        return peak_of(lambda: server.sessions(observer), wait_for), refusals


def start_bouncers(bouncer, server, stack):
    if not bouncer:
        return []
    users = ("lookup",) if "auth_user" in bouncer.settings else ("app", "jobs")
    return [stack.enter_context(pgbouncer(server, bouncer.ini, users)) for _ in range(bouncer.replicas + bouncer.surge)]


def peak_of(sessions, wait_for):
    """A slow machine gets a minute to reach the figure. A further second shows whether it is passed."""
    seen, deadline = [sessions()], time.monotonic() + 60
    while seen[-1] < wait_for and time.monotonic() < deadline:
        time.sleep(0.05)
        seen.append(sessions())
    for _ in range(20):
        time.sleep(0.05)
        seen.append(sessions())
    return max(seen)
