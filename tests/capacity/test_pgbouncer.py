import pytest
from support import ends, named
from support.databases import client, container, deployment, secret_key, service

INI = "/etc/pgbouncer/pgbouncer.ini"
SERVER = deployment("db", "postgres", kind="StatefulSet") + service("db")
TWO_USERS = client("api", "postgres://api@bouncer/app") + client("jobs", "postgres://jobs@bouncer/app")


def bouncer(image="edoburu/pgbouncer", **fields):
    return deployment("bouncer", image, **fields) + service("bouncer")


def ini(settings="", entry="", users=""):
    return {INI: f"[databases]\napp = host=db {entry}\n[users]\n{users}\n[pgbouncer]\n; a comment\n{settings}\n"}


def server_side(scanned):
    return ends(named(scanned, "database", "db")["peak"])


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (ini(), (40, 40)),
        (ini("default_pool_size = 0"), (200, 200)),
        (ini("default_pool_size = 0\nmax_db_connections = 30"), (30, 30)),
        (ini("max_db_connections = 30", "max_db_connections=0"), (30, 30)),
        (ini("default_pool_size = 5", "pool_size=7 reserve_pool=1", "jobs = pool_size=2"), (11, 11)),
        (ini("reserve_pool_size = 5\nreserve_pool_timeout = 0"), (40, 40)),
        (ini(users="jobs = max_user_connections=3"), (23, 23)),
        (ini(entry="password='a pool_size=1' user=one"), (20, 20)),
        (ini("auth_user = lookup"), (40, 60)),
        (ini("auth_user = api"), (40, 40)),
        (ini("default_pool_size = ${SIZE}"), (2, 200)),
        (ini("%include /etc/pgbouncer/more.ini") | {"/etc/pgbouncer/more.ini": "default_pool_size = 4"}, (8, 8)),
        (ini("default_pool_size = 4\n%include /etc/elsewhere/more.ini"), (1, 200)),
    ],
)
def test_ini(kubernetes, files, expected):
    assert server_side(kubernetes(SERVER, bouncer(files=files, env={"DEFAULT_POOL_SIZE": 1}), TWO_USERS)) == expected


@pytest.mark.parametrize(
    ("image", "env", "expected"),
    [
        ("edoburu/pgbouncer", {"DB_HOST": "db", "DB_USER": "api", "DEFAULT_POOL_SIZE": 6}, 12),
        ("edoburu/pgbouncer", {"DATABASE_URLS": "postgres://db/app,postgres://db/x", "MAX_DB_CONNECTIONS": 9}, 9),
        ("bitnami/pgbouncer", {"POSTGRESQL_HOST": "db", "DEFAULT_POOL_SIZE": 6, "PGBOUNCER_DEFAULT_POOL_SIZE": ""}, 40),
        ("bitnamilegacy/pgbouncer", {"POSTGRESQL_HOST": "db", "PGBOUNCER_SET_DATABASE_USER": "yes"}, 20),
        ("bitnami/pgbouncer", {"POSTGRESQL_HOST": "db", "PGBOUNCER_DSN_0": "app=host=db pool_size=2"}, 4),
        ("pgbouncer/pgbouncer", {"DATABASES_HOST": "db", "DATABASES_USER": "one", "DATABASES_POOL_SIZE": 7}, 7),
        ("shop.example/pgbouncer", {"POSTGRESQL_HOST": "db", "PGBOUNCER_DEFAULT_POOL_SIZE": 8}, 16),
    ],
)  # fmt: skip
def test_variables(kubernetes, image, env, expected):
    assert server_side(kubernetes(SERVER, bouncer(image, env=env), TWO_USERS)) == (expected, expected)


@pytest.mark.parametrize(
    "fields",
    [
        {"files": {INI: None}, "env": {"DB_HOST": "db", "DEFAULT_POOL_SIZE": 1}},
        {"envFrom": [{"secretRef": {"name": "settings"}}], "env": {"DB_HOST": "db"}},
        {"envFrom": [{"configMapRef": {"name": "settings"}}], "env": {"DB_HOST": "db", "MAX_CLIENT_CONN": 500}},
        {"image": "shop.example/pgbouncer", "env": {"DB_HOST": "db"}},
        {"command": ["/scripts/start.sh"], "env": {"DB_HOST": "db"}},
    ],
)
def test_configuration_outside_the_files_is_never_the_default(kubernetes, fields):
    scanned = kubernetes(SERVER, bouncer(**fields), TWO_USERS)
    assert (ends(named(scanned, "pooler", "bouncer")["server"]), scanned["status"]) == ((1, 200), "incomplete")


@pytest.mark.parametrize(("secrets", "expected"), [("aa", (20, 20)), ("ab", (20, 40))])
def test_users_from_different_secrets_may_be_one_pool_or_two(kubernetes, secrets, expected):
    env = {"DB_HOST": "bouncer", "DB_NAME": "app", "DB_POOL": 50}
    clients = [
        deployment(name, env={**env, "DB_USER": secret_key(secret, "user")})
        for name, secret in zip(("api", "jobs"), secrets, strict=True)
    ]
    assert server_side(kubernetes(SERVER, bouncer(files=ini()), *clients)) == expected


def test_with_no_client_in_sight_each_entry_has_one_pool(kubernetes):
    assert server_side(kubernetes(SERVER, bouncer(files=ini(entry="\nreports = host=db pool_size=5")))) == (25, 25)


def test_entries_lead_to_their_own_servers(kubernetes):
    scanned = kubernetes(
        SERVER,
        deployment("warehouse", "postgres", kind="StatefulSet") + service("warehouse"),
        bouncer(files=ini(entry="\nreports = host=warehouse pool_size=5")),
        client("api", "postgres://api@bouncer/app"),
        client("reports", "postgres://api@bouncer/reports"),
    )
    assert (server_side(scanned), ends(named(scanned, "database", "warehouse")["peak"])) == ((20, 20), (5, 5))


def test_a_limit_for_the_only_entry_is_the_client_limit(kubernetes):
    scanned = kubernetes(
        SERVER, bouncer(files=ini("max_client_conn = 900", "max_db_client_connections=150")), TWO_USERS
    )
    assert ends(named(scanned, "pooler", "bouncer")["client_limit"]) == (150, 150)


def test_a_pooler_in_front_of_the_auth_proxy_in_one_pod(kubernetes, tmp_path):
    (tmp_path / "main.tf").write_text('resource "google_sql_database_instance" "db" {\n name = "db"\n}\n')
    proxy = container("proxy", "gcr.io/cloud-sql-connectors/cloud-sql-proxy:2", args=["shop:europe-west1:db"])
    pooler = bouncer("bitnami/pgbouncer", env={"POSTGRESQL_HOST": "127.0.0.1"}, beside=[proxy], replicas=2)
    assert server_side(kubernetes(pooler, TWO_USERS)) == (80, 80)


@pytest.mark.parametrize(("minimum", "expected"), [(0, 60), (40, 80)])
def test_a_pool_holds_no_more_than_its_clients_can_ask_for(kubernetes, minimum, expected):
    files = ini(f"default_pool_size = 90\nmax_client_conn = 30\nmin_pool_size = {minimum}")
    assert server_side(kubernetes(SERVER, bouncer(files=files), TWO_USERS)) == (expected, expected)
