import pytest
from support import ends, named
from support.databases import client, container, deployment, service

UNKNOWN = (0, None)
CONFIG_FILE = ["-c", "config_file=/conf/postgresql.conf"]
BITNAMI = "docker.io/bitnami/postgresql:16"
SCRIPT = "# it's ours\nmkdir /x\nexec docker-entrypoint.sh postgres \\\n -N $N"
BY_ROLE = 'if [ "$ROLE" = small ]; then exec postgres -N 30; else exec postgres -N 900; fi'
CNF = "/etc/mysql/conf.d/a.cnf"
OVERRIDE = "/bitnami/postgresql/conf/conf.d/override.conf"


def conf(text, **more):
    return {"args": CONFIG_FILE, "files": {"/conf/postgresql.conf": text, **more}}


def init(script):
    return {"files": {"/docker-entrypoint-initdb.d/a.sh": script}}


@pytest.mark.parametrize(
    ("image", "fields", "expected"),
    [
        ("postgres:17", {}, 100),
        ("mirror.example:5000/library/postgres@sha256:0a", {"env": {"POSTGRES_MAX_CONNECTIONS": 500}}, 100),
        ("postgis/postgis", {"args": ["-c", "max_connections=200", "--max-connections=250"]}, 250),
        ("postgres", {"args": ["postgres", "-N", "220"]}, 220),
        ("postgres", {"args": ["-c max_connections=230"]}, 230),
        ("postgres", {"args": ["-c", "max_connections=$(LIMIT)"], "env": {"LIMIT": 240}}, 240),
        ("postgres", {"args": ["-c", "max_connections=$(LIMIT)"]}, UNKNOWN),
        ("postgres", {"command": ["sh", "-ec", SCRIPT], "env": {"N": 9}}, 9),
        ("postgres", {"command": ["sh", "-c", "N=40; exec postgres -N $N"], "env": {"N": 900}}, 40),
        ("postgres", {"command": ["sh", "-c", "exec postgres -c max_connections=${N:-70}"]}, UNKNOWN),
        ("postgres", {"command": ["sh", "-c", BY_ROLE], "env": {"ROLE": "small"}}, (30, 900)),
        ("postgres", {"command": ["sh", "-c", "exec postgres $FLAGS"], "env": {"FLAGS": "-c max_connections=80"}}, 80),
        ("postgres", {"command": ["sh", "-c", "exec postgres -N $N"]}, UNKNOWN),
        ("postgres", {"command": ["sh", "-c", "exec postgres $FLAGS"]}, UNKNOWN),
        ("postgres", {"command": ["sh", "-c", "exec postgres -N '5"], "env": {"PGDATA": "/data"}}, UNKNOWN),
        ("postgres", {"command": ["/scripts/start.sh"], "env": {"PGDATA": "/data"}}, UNKNOWN),
        ("postgres", conf("\ufeffMAX_CONNECTIONS '300' # raised\r\n#max_connections = 9\r\n"), 300),
        ("postgres", conf("shared_buffers = 1GB"), 100),
        ("postgres", conf(None), UNKNOWN),
        ("postgres", {"args": CONFIG_FILE}, UNKNOWN),
        ("postgres", conf("max_connections = 300\ninclude 'other.conf'"), UNKNOWN),
        ("postgres", conf("include 'postgresql.conf'\nmax_connections = 300"), 300),
        ("postgres", conf("max_connections = 1\ninclude_dir 'd'", **{"/conf/d/a.conf": "max_connections = 310"}), 310),
        ("postgres", {**conf(None), "args": ["-N", "50", *CONFIG_FILE]}, 50),
        ("postgres", {"files": {"/etc/postgresql/postgresql.conf": "max_connections = 900"}}, 100),
        ("postgres", {"files": {"/docker-entrypoint-initdb.d/a.sql": "ALTER SYSTEM SET max_connections TO 40;"}}, 40),
        ("timescale/timescaledb:latest-pg16", {}, (20, 100)),
        ("shop.example/postgres-16-tuned", {}, UNKNOWN),
        ("shop.example/orders-db", {"env": {"POSTGRES_PASSWORD": "x"}, "args": ["-N", "60"]}, 60),
        (BITNAMI, {"env": {"POSTGRESQL_MAX_CONNECTIONS": 400}}, 400),
        (BITNAMI, {"files": {OVERRIDE: "max_connections = 410"}}, 410),
        (BITNAMI, {"files": {OVERRIDE: None}}, UNKNOWN),
        (BITNAMI, {"envFrom": [{"configMapRef": {"name": "tuning"}}]}, UNKNOWN),
        (BITNAMI, {"envFrom": [{"secretRef": {"name": "passwords"}}]}, 100),
        (BITNAMI, {"env": {"POSTGRESQL_USERNAME_CONNECTION_LIMIT": 20}}, (20, 100)),
        ("postgres", init('echo "max_connections = 50" >> "$PGDATA/postgresql.conf"'), 50),
        ("postgres", init("sed -i 's/max_connections = 100/max_connections = 60/' $PGDATA/postgresql.conf"), 60),
        ("postgres", init('psql -c "ALTER SYSTEM SET max_connections = 70"'), 70),
        ("postgres", init('# psql -c "ALTER SYSTEM SET max_connections = 70"'), 100),
        ("mysql:8", {}, 151),
        ("mysql:8", {"args": ["--max-connections=500", "--max-user-connections=20"]}, (20, 500)),
        ("mysql:8", {"args": ["--max-user-connections=0"]}, 151),
        ("mysql:8", {"args": ["--skip-log-bin", "--max-connections", "500"]}, 500),
        ("mariadb", {"files": {CNF: "[mysqld]\nmax-connections=600\n[client]\nmax_connections=1"}}, 600),
        ("mariadb", {"files": {CNF: None}}, UNKNOWN),
        ("bitnami/mysql", {"env": {"MYSQL_EXTRA_FLAGS": "--skip-name-resolve --max_connections=700"}}, 700),
    ],
)  # fmt: skip
def test_ceiling(kubernetes, image, fields, expected):
    scanned = kubernetes(deployment("db", image, kind="StatefulSet", **fields))
    assert ends(named(scanned, "database", "db")["max_connections"]) == (
        expected if isinstance(expected, tuple) else (expected, expected)
    )


@pytest.mark.parametrize(
    ("image", "fields"),
    [
        ("postgres", {"command": ["psql", "-U", "postgres"]}),
        ("postgres", {"args": ["pg_dump", "postgres"]}),
        ("postgres", {"command": ["bash", "-c", "until pg_isready -U postgres; do sleep 1; done"]}),
        ("postgres", {"command": ["/scripts/run.sh"]}),
        ("mysql", {"command": ["sh", "-c", "mysqldump --all-databases > /backup/all.sql"]}),
        ("prometheuscommunity/postgres-exporter", {}),
        ("prometheuscommunity/pgbouncer-exporter", {}),
        ("postgrest/postgrest", {}),
        ("shop.example/migrate-db", {"env": {"POSTGRES_PASSWORD": "x"}}),
    ],
)
def test_tools_are_no_servers(kubernetes, image, fields):
    (environment,) = kubernetes(deployment("tool", image, **fields))["environments"]
    assert "tool" not in [each["name"] for each in environment["databases"] + environment["poolers"]]


def test_a_bitnami_read_replica_needs_no_client(kubernetes):
    env = {"POSTGRES_REPLICATION_MODE": "slave", "POSTGRES_MASTER_HOST": "db"}
    scanned = kubernetes(
        deployment("db", BITNAMI, kind="StatefulSet"),
        service("db"),
        deployment("db-read", BITNAMI, kind="StatefulSet", env=env),
        client("api", "postgres://app@db/app", 5),
    )
    assert scanned["status"] == "ok"


@pytest.mark.parametrize(
    ("host", "plan", "client_limit", "peak"),
    [
        ("db.abcdefgh.supabase.co", "supabase-small", None, (500, 500)),
        ("aws-0-eu-west-1.pooler.supabase.com:6543", "supabase-small", 400, (1, 500)),
        ("ep-calm-sea-123-pooler.eu-central-1.aws.neon.tech", "neon-1", 10000, (377, 377)),
    ],
)
def test_hosted_servers_take_their_plan_from_the_config(kubernetes, host, plan, client_limit, peak):
    scanned = kubernetes(
        client("api", f"postgres://postgres.abcdefgh@{host}/app", 500),
        config=f"databases: {{main: {{instance_class: {plan}}}}}",
    )
    assert ends(named(scanned, "database", "main")["peak"]) == peak
    limits = [ends(pooler["client_limit"]) for pooler in scanned["environments"][0]["poolers"]]
    assert limits == ([(client_limit, client_limit)] if client_limit else [])


@pytest.mark.parametrize(
    "fields",
    [
        {"args": ["--structured-logs", "--port", "5432", "shop:europe-west1:a", "shop:europe-west1:b"]},
        {"args": ["shop:europe-west1:b?port=5433", "shop:europe-west1:a?port=6000"]},
        {
            "command": [
                "/cloud_sql_proxy",
                "-instances=shop:europe-west1:a=tcp:5432,shop:europe-west1:b=tcp:0.0.0.0:5433",
            ]
        },
        {"env": {"CSQL_PROXY_INSTANCE_CONNECTION_NAME": "shop:europe-west1:b"}},
    ],
)
def test_the_auth_proxy_passes_every_connection_to_the_instance_on_that_port(kubernetes, tmp_path, fields):
    instance = 'resource "google_sql_database_instance" "{0}" {{\n name = "{0}"\n}}\n'
    (tmp_path / "main.tf").write_text(instance.format("a") + instance.format("b"))
    proxy = container("proxy", "gcr.io/cloud-sql-connectors/cloud-sql-proxy:2", **fields)
    scanned = kubernetes(client("api", "postgres://app@127.0.0.1:5433/app", 7, replicas=3, beside=[proxy]))
    assert [ends(named(scanned, "database", name)["peak"]) for name in "ab"] == [(0, 0), (21, 21)]
