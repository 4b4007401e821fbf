import pytest
from support import ends, named
from support.databases import client, deployment, secret_key, service

SERVERS = [
    each for name in ("db", "standby") for each in deployment(name, "postgres", kind="StatefulSet") + service(name)
]
API = client("api", "postgres://api@pool/app", 200)
JOBS = client("jobs", "postgres://jobs@pool/app", 200)
HIDDEN = deployment("web", env={"DB_HOST": "pool", "DB_USER": secret_key("login", "user"), "DB_POOL": 200})

PGCAT = """
[general]
port = 6432 # pool_size = 1
[pools.app.users.0]
username = "api"
password = "a = 1 # \\" '"
pool_size = 30
[pools.app.users.1]
username = 'jobs'
pool_size = 1_2
min_pool_size = 4
[pools.app.shards.0]
servers = [["db", 5432, "primary"], ["standby", 5432, "replica"]]
"""
PGDOG = """
[general]
default_pool_size = 15
[[databases]]
name = "app"
host = "db"
[[databases]]
name = "app"
host = "standby"
role = "replica"
pool_size = 6
"""
PGDOG_USERS = 'users = [{name = "api", database = "app", pool_size = 40}, {name = "jobs", database = "app"}]\n'
ODYSSEY = """
listen { host "*" port 6432 }
client_max 900
storage "main" {
  type "remote"
  host "db"  # host "standby"
}
storage "local" { type "local" }
database "console" { user default { storage "local" } }
database default {
  user default {
    storage "main"
    pool "transaction"
    options { "statement_timeout" "0" }
    pool_size 25
  }
}
"""
PROXYSQL = """
mysql_variables = { max_connections = 500; interfaces = "0.0.0.0:6033;/tmp/proxysql.sock" }
mysql_servers: (
  { address = "db", hostgroup = 0, max_connections = 20 }, /* { address = "db" }, */
  { hostname = "standby", hostgroup_id = 1, max_connections = 7 } // the reader
)
mysql_users = ({ username = "api", max_connections = 450 })
"""
FILES = {
    "postgresml/pgcat": {"/etc/pgcat/pgcat.toml": PGCAT},
    "pgdogdev/pgdog": {"/pgdog/pgdog.toml": PGDOG, "/pgdog/users.toml": PGDOG_USERS},
    "yandex/odyssey": {"/etc/odyssey/odyssey.conf": ODYSSEY},
    "proxysql/proxysql": {"/etc/proxysql.cnf": PROXYSQL},
    "pgpool/pgpool": {
        "/config/pgpool.conf": "backend_hostname0 = 'db'\nbackend_hostname1 = 'standby'\nnum_init_children = 9\n"
    },
}


def pool(image, old="", new="", **fields):
    files = {path: text.replace(old, new) for path, text in FILES.get(image, {}).items()}
    return deployment("pool", image, **({"files": files} | fields)) + service("pool")


def peak(scanned, name="db"):
    return ends(named(scanned, "database", name)["peak"])


def gaps(scanned):
    return [each["message"] for each in scanned["findings"] if each["rule"] == "unmodelled-pooler"]


@pytest.mark.parametrize(("old", "new"), [("", ""), ("\n", "\r\n")])
@pytest.mark.parametrize(
    ("image", "primary", "replica", "client_limit"),
    [
        ("postgresml/pgcat", 42, 42, None),
        ("pgdogdev/pgdog", 55, 46, None),
        ("yandex/odyssey", 50, 0, 900),
        ("proxysql/proxysql", 20, 7, 450),
        ("pgpool/pgpool", 18, 18, 9),
    ],
)
def test_both_sides(kubernetes, image, primary, replica, client_limit, old, new):
    scanned = kubernetes(SERVERS, pool(image, old, new), API, JOBS)
    assert (peak(scanned), peak(scanned, "standby")) == ((primary, primary), (replica, replica))
    assert named(scanned, "pooler", "pool")["client_limit"]["low"] == client_limit


@pytest.mark.parametrize(
    ("image", "old", "new", "expected"),
    [
        ("postgresml/pgcat", "= 30", "= ${SIZE}", (13, 400)),
        ("postgresml/pgcat", '"standby"', '"db"', (84, 84)),
        ("pgdogdev/pgdog", "default_pool_size = 15", "", (50, 50)),
        ("yandex/odyssey", "pool_size 25", "", (400, 400)),
        ("yandex/odyssey", "pool_size 25", 'pool_size 25 storage_user "one"', (25, 25)),
        ("proxysql/proxysql", ", max_connections = 20", "", (400, 400)),
        (
            "proxysql/proxysql",
            "mysql_users",
            "mysql_replication_hostgroups=({writer_hostgroup=0})\nmysql_users",
            (20, 40),
        ),
        ("pgpool/pgpool", "= 9", "= 9\nmax_pool = 1", (9, 9)),
        ("pgpool/pgpool", "= 9", "= 9\nconnection_cache = off", (9, 9)),
    ],
)
def test_settings(kubernetes, image, old, new, expected):
    assert peak(kubernetes(SERVERS, pool(image, old, new), API, JOBS)) == expected


def test_a_user_that_is_not_known_may_have_any_pool(kubernetes):
    assert peak(kubernetes(SERVERS, pool("postgresml/pgcat"), HIDDEN)) == (12, 42)


@pytest.mark.parametrize(("left_out", "expected"), [("", (30, 30)), ("default_pool_size = 15", (2, 400))])
def test_pgdog_needs_its_list_of_users_only_when_no_size_is_in_sight(kubernetes, left_out, expected):
    files = {"/pgdog/pgdog.toml": PGDOG.replace(left_out, "")}
    assert peak(kubernetes(SERVERS, pool("pgdogdev/pgdog", files=files), API, JOBS)) == expected


@pytest.mark.parametrize(
    ("image", "env", "expected"),
    [
        ("pgdogdev/pgdog", {"PGDOG_DATABASE_URL_1": "postgres://api@db/app", "PGDOG_DEFAULT_POOL_SIZE": 7}, (7, 7)),
        ("yandex/odyssey", {"PG_HOST": "db"}, (128, 128)),
        ("pgpool/pgpool", {"PGPOOL_PARAMS_BACKEND_HOSTNAME0": "db", "PGPOOL_PARAMS_NUM_INIT_CHILDREN": 5}, (5, 5)),
        ("bitnami/pgpool", {"PGPOOL_BACKEND_NODES": "0:db-0.db:5432,1:db-1.db:5432,"}, (32, 64)),
        ("acme/pgbouncer-rr", {"POSTGRES_HOST": "db", "PGBOUNCER_DEFAULT_POOL_SIZE": 8}, (8, 16)),
        ("apache/airflow:airflow-pgbouncer-2025.03.05-1.23.1", {"DB_HOST": "db", "MAX_DB_CONNECTIONS": 8}, (8, 8)),
    ],
)
def test_variables(kubernetes, image, env, expected):
    assert peak(kubernetes(SERVERS, pool(image, files={}, env=env), API)) == expected


def test_pgpool_keeps_what_one_client_leaves_behind(kubernetes):
    assert peak(kubernetes(SERVERS, pool("pgpool/pgpool"), client("api", "postgres://api@pool/app", 1))) == (9, 9)


def test_one_declared_database_is_not_charged_for_its_replicas(kubernetes):
    scanned = kubernetes(pool("postgresml/pgcat"), API, config="databases: {db: {max_connections: 100}}")
    assert peak(scanned) == (30, 30)


@pytest.mark.parametrize(
    ("pooler", "cause"),
    [
        (pool("postgresml/pgcat", files={"/etc/pgcat/pgcat.toml": None}), "it is not in the scanned files"),
        (pool("postgresml/pgcat", "[general]", "[general"), "it is not valid TOML"),
        (pool("proxysql/proxysql", "450 })", "450"), "its brackets do not close"),
        (pool("proxysql/proxysql", "mysql_users", "a = " + "(" * 500), "nest too deeply"),
        (pool("proxysql/proxysql", kind="StatefulSet"), "is not started with --initial"),
        (pool("yandex/odyssey", "client_max 900", 'include "more.conf"'), "a file that it includes"),
        (pool("mariadb/maxscale"), "whose limits connguard does not read"),
    ],
)
def test_what_is_not_read_is_a_gap_until_it_is_declared(kubernetes, pooler, cause):
    (message,) = gaps(kubernetes(SERVERS, pooler, API))
    assert cause in message
    scanned = kubernetes(SERVERS, pooler, API, config="poolers: {pool: {database: db, server_connections: 15}}")
    assert not gaps(scanned) and peak(scanned)[1] <= 20


def test_a_size_cites_its_line(tmp_path):
    from connguard.formats import toml
    from connguard.formats.braces import libconfig
    from connguard.model.source import Source
    from connguard.model.values import Scalar

    assert toml.document(Scalar(PGCAT, Source("a"))).get("pools", "app", "users", "1", "pool_size").source.line == 10
    assert libconfig(Scalar(PROXYSQL, Source("a"))).get("mysql_servers", 1, "max_connections").source.line == 5


def keyed(key):
    return deployment("web", env={"DB_HOST": secret_key("main-pguser-app", key), "DB_POOL": 200})


def test_a_secrets_key_leads_to_the_pooler_in_sight(kubernetes):
    config = "databases: {db: {max_connections: 100}}\npoolers: {front: {database: db, server_connections: 30}}"
    assert peak(kubernetes(keyed("pgbouncer-host"), config=config)) == (30, 30)
    assert peak(kubernetes(keyed("host"), config=config))[0] >= 200


def test_a_secrets_key_implies_a_pooler_of_unknown_size(kubernetes):
    config = "databases: {db: {max_connections: 100}}\n"
    scanned = kubernetes(keyed("pgbouncer-host"), config=config)
    assert (peak(scanned), scanned["status"]) == ((1, 200), "incomplete")
    scanned = kubernetes(
        keyed("pgbouncer-host"), config=config + "poolers: {main-pguser-app-pooler: {server_connections: 9}}"
    )
    assert (peak(scanned), scanned["status"]) == ((9, 9), "ok")
