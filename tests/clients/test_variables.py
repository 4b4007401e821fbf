import pytest
from support import ends, named, report, write

UNLIMITED, UNKNOWN = (None, None), (1, None)


def secret(name, key):
    return {"secretKeyRef": {"name": name, "key": key}}


@pytest.mark.parametrize(
    "name", ["BILLING_PG_POOL_LIMIT", "db.pool.max", "MYSQL_MAXOPENCONNS", "dbMaxConnections", "PGMAX", "SALESDB_POOL"]
)
def test_a_pool_variable_is_exact(scan, name):
    found = scan({name: "13"})
    assert (found.opens, found.pool_line[1]) == ((13, 13), '"value": "13"')


@pytest.mark.parametrize(
    "name",
    [
        *("PG_POOL_MIN_SIZE", "DB_POOL_MAX_WAIT", "DB_MAX_BATCH_SIZE", "DB_THREAD_POOL_SIZE", "VALKEY_DB_POOL_SIZE"),
        *("DYNAMODB_MAX_CONNECTIONS", "PGBOUNCER_DEFAULT_POOL_SIZE", "INNODB_BUFFER_POOL_SIZE", "RENDER_POOL_SIZE"),
    ],
)
def test_a_look_alike_is_no_pool(scan, name):
    assert scan({name: "13"}).pool == UNKNOWN


@pytest.mark.parametrize(
    ("env", "opens"),
    [
        ({"DB_POOL": "4", "PG_MAX_CONNS": "9"}, (9, 13)),
        ({"DB_MAX_OPEN_CONNS": "-1"}, UNLIMITED),
        ({"DB_POOL": "0"}, UNKNOWN),
        ({"RAILS_MAX_THREADS": "7"}, (7, 7)),
        ({"RAILS_MAX_THREADS": "7", "DB_POOL": "3"}, (3, 3)),
        ({"SQLALCHEMY_POOL_SIZE": "4"}, (14, 14)),
        ({"SQLALCHEMY_POOL_SIZE": "0"}, UNLIMITED),
        ({"DB_POOL_SIZE": "4", "DB_MAX_OVERFLOW": "0"}, (4, 4)),
        ({"DB_POOL_SIZE": "4", "DB_MAX_OVERFLOW": "-1"}, UNLIMITED),
        ({"POOL_SIZE": "6", "PHX_HOST": "shop.test"}, (6, 6)),
        ({"DB_POOL": "4", "DB_HOST": "orders.internal", "DB_USER": "shop", "DB_PASSWORD": secret("pg", "pw")}, (4, 4)),
        ({"DB_POOL": "4", "DATABASE_URL": secret("pg", "url"), "PGHOST": "orders.internal"}, (4, 4)),
        ({"DB_POOL": "4", "DATABASE_URL": secret("pg", "url"), "CELERY_DB_URL": secret("pg", "url")}, (4, 4)),
        ({"DB_POOL": "4", "DATABASE_URL": secret("pg", "url"), "AUDIT_DB_URL": secret("pg", "audit")}, (8, 8)),
        ({"DB_POOL": "4", "ANYTHING": "mysql://audit.internal/log"}, (8, 8)),
        ({"DB_POOL": "4", "DB_READ_HOST": "copy.internal", "DB_REPLICA_POOL": "9"}, (13, 13)),
        ({"AUDIT_DB_POOL": "4", "AUDIT_DB_URL": "postgres://audit.internal/log"}, (5, None)),
    ],
)
def test_variables_together(scan, env, opens):
    assert scan(env).opens == opens


@pytest.mark.parametrize(
    ("url", "opens"),
    [
        ("postgres://db/shop?schema=public&connection_limit=6", (6, 6)),
        ("host=db dbname=shop pool_max_conns=8", (8, 8)),
        ("r2dbc:postgresql://db/shop?maxSize=3", (3, 3)),
        ("Host=db;Database=shop;maximum pool size=40", (40, 40)),
        ("Host=db;Database=shop;Pooling=false", UNLIMITED),
        ("Host=db;Database=shop", (100, None)),
        ("postgresql+psycopg://db/shop", (15, None)),
        ("shop@tcp(db)/shop", UNKNOWN),
    ],
)
def test_connection_strings(scan, url, opens):
    assert scan(url=url).opens == opens


def test_springs_precedence(scan):
    key = "spring.datasource.hikari.maximum-pool-size"
    env = {"SPRING_DATASOURCE_HIKARI_MAXIMUM_POOL_SIZE": "11"}
    assert scan(env).pool == (11, 11)
    env["JAVA_TOOL_OPTIONS"] = f"-Xmx1g -D{key}=12"
    assert scan(env).pool == (12, 12)
    env["SPRING_APPLICATION_JSON"] = '{"spring": {"datasource.hikari": {"maximumPoolSize": 13}}}'
    assert scan(env).pool == (13, 13)
    assert scan(env, args=[f"--{key}=14"]).pool == (14, 14)


def test_a_name_that_spring_does_not_read_is_not_exact(scan):
    assert scan({"SPRING_DATASOURCE_HIKARI_MAX_POOL_SIZE": "30"}).pool == (10, None)


@pytest.mark.parametrize(
    ("env", "is_client"),
    [
        ({"DB_PASSWORD": secret("vault", "pw")}, True),
        ({"CONNECTION": secret("shop-db", "uri")}, True),
        ({"CREDS": "arn:aws:secretsmanager:eu-west-1:1:secret:prod/shop/postgres"}, True),
        ({"ConnectionStrings__Shop": secret("vault", "shop")}, True),
        ({"RAILS_ENV": "production"}, True),
        ({"DATABASE_URL": "mongodb://db/shop", "DB_POOL_SIZE": "5"}, False),
        ({"DATABASE_URL": "sqlite:///data/shop.db", "RAILS_ENV": "production"}, False),
        ({"DB_HOST": "store", "DB_PORT": "27017"}, False),
        ({"DB_API_URL": "https://api.test", "SENTRY_DSN": secret("vault", "dsn"), "REDIS_DB": "2"}, False),
    ],
)
def test_signs(scan, env, is_client):
    assert bool(scan(env, url=None).connections) is is_client


def test_an_unread_secret_is_a_sign_only_by_its_name(scan):
    assert scan(url=None, envFrom=[{"secretRef": {"name": "shop-pg"}}]).pool == UNKNOWN
    assert not scan(url=None, envFrom=[{"secretRef": {"name": "shop-keys"}}]).connections


def test_sidecars_and_waiting_init_containers_hold_no_pool(scan):
    env = {"DB_HOST": "orders.internal", "DB_POOL": "50"}
    waits = {"name": "wait", "env": env, "command": ["sh", "-c", "until nc -z $DB_HOST 5432; do sleep 1; done"]}
    found = scan({"DB_POOL": "4"}, beside=[{"name": "front", "image": "nginx:1", "env": env}], init=[waits])
    assert found.opens == (4, 4)


def test_references_and_attachments(tmp_path):
    text = """
    resource "google_sql_database_instance" "sales" { name = "sales" }
    resource "google_redis_instance" "cache" { name = "cache" }
    resource "google_cloud_run_v2_service" "attached" {
      name = "attached"
      template {
        volumes {
          cloud_sql_instance { instances = [google_sql_database_instance.sales.connection_name] }
        }
        containers {
          env {
            name  = "WHERE"
            value = "/cloudsql/${google_sql_database_instance.sales.connection_name}"
          }
          env {
            name  = "DB_POOL"
            value = 6
          }
        }
        containers { image = "registry.test/shipper" }
      }
    }
    resource "google_cloud_run_v2_service" "cached" {
      name = "cached"
      template {
        containers {
          env {
            name  = "DB_HOST"
            value = google_redis_instance.cache.host
          }
        }
      }
    }
    """
    scanned = report(write(tmp_path, {"main.tf": text}))
    assert [ends(each["per_instance"]) for each in named(scanned, "workload", "attached")["connections"]] == [(6, 6)]
    assert named(scanned, "workload", "cached")["connections"] == []


@pytest.mark.parametrize("url", [None, "postgres://orders.internal/shop"])
def test_a_password_in_a_secret_is_never_a_host(scan, url):
    stored = "{apiVersion: v1, kind: Secret, metadata: {name: pg}, stringData: {word: open.sesame}}"
    found = scan({"DB_PASSWORD": secret("pg", "word")}, {"k8s/secret.yaml": stored, "connguard.yaml": ""}, url=url)
    assert found.connections
    assert "sesame" not in str(found.report)


@pytest.mark.parametrize(
    "env",
    [
        {"DATABASE_URL": "ref+vault://shop/url"},
        {"REST_API_DB_HOST": "orders.internal"},
        {"TIME_SHEETS_DATABASE_URL": secret("vault", "a")},
        {"DB_HOST": "orders.internal", "DB_CONFIG_URL": "https://settings.test"},
    ],
)
def test_a_foreign_word_nearby_hides_no_client(scan, env):
    assert scan(env | {"DB_POOL": "4"}, url=None).opens == (4, 4)
    assert scan(env, url=None).pool == UNKNOWN
