import pytest

UNLIMITED = (None, None)
URL = "postgres://orders.internal/shop"
AIRFLOW = {"AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": URL}


@pytest.mark.parametrize(
    ("image", "env", "args", "opens"),
    [
        ("quay.io/keycloak/keycloak:26", {"KC_DB_URL_HOST": "db", "KC_DB_URL_DATABASE": "sso"}, [], (100, 100)),
        ("keycloak/keycloak", {"KC_DB": "mysql", "KC_DB_POOL_MAX_SIZE": "9"}, ["--db-pool-max-size=20"], (20, 20)),
        ("registry.test/sso:2", {"KC_DB_URL": f"jdbc:{URL}"}, [], (100, None)),
        ("grafana/grafana", {"GF_DATABASE_URL": URL, "GF_DATABASE_MAX_OPEN_CONNS": "5"}, [], UNLIMITED),
        ("grafana/grafana", {"GF_DATABASE_TYPE": "mysql", "GF_DATABASE_MAX_OPEN_CONN": "5"}, [], (5, 5)),
        ("grafana/grafana", {"GF_DATABASE_HOST": "db"}, [], ()),
        ("gitea/gitea", {"GITEA__database__HOST": "db:5432"}, [], UNLIMITED),
        ("apache/airflow:3", AIRFLOW, ["scheduler"], (15, 15)),
        ("apache/airflow:3", AIRFLOW | {"AIRFLOW__DATABASE__SQL_ALCHEMY_POOL_ENABLED": "False"}, [], UNLIMITED),
        ("ghcr.io/mastodon/mastodon", {"DB_HOST": "db"}, ["bundle", "exec", "puma"], (10, 10)),
        ("ghcr.io/mastodon/mastodon", {"DB_POOL": "25"}, ["bundle", "exec", "sidekiq"], (25, 25)),
        ("n8nio/n8n", {"DB_TYPE": "postgresdb", "DB_POSTGRESDB_HOST": "db"}, [], (2, 2)),
        ("n8nio/n8n", {"DB_POSTGRESDB_HOST": "db"}, [], ()),
        ("hasura/graphql-engine", {"HASURA_GRAPHQL_PG_STRIPES": "2"}, [], (100, 100)),
        ("postgrest/postgrest", {"PGRST_DB_URI": URL}, [], (11, 11)),
        ("openfga/openfga", {"OPENFGA_DATASTORE_ENGINE": "postgres", "OPENFGA_DATASTORE_URI": URL}, [], (30, 30)),
        ("temporalio/server", {"POSTGRES_SEEDS": "db"}, [], (120, 120)),
        ("metabase/metabase", {"MB_DB_HOST": "db"}, [], (15, 15)),
        ("metabase/metabase", {}, [], ()),
        ("vaultwarden/server", {"DATABASE_URL": URL}, [], (10, 10)),
        ("miniflux/miniflux", {"DATABASE_URL": URL}, [], (20, 20)),
        ("unleashorg/unleash-server", {"DATABASE_URL": URL}, [], (4, 4)),
        ("supabase/gotrue", {"GOTRUE_DB_DATABASE_URL": URL}, [], UNLIMITED),
        ("pramsey/pg_tileserv", {"DATABASE_URL": URL}, [], (4, 4)),
        ("matrixdotorg/synapse", {"POSTGRES_HOST": "db"}, [], (1, None)),
        ("oryd/kratos", {"DSN": f"{URL}?max_conns=12"}, [], (12, 12)),
        ("oryd/kratos", {"DSN": URL}, [], (2, None)),
        ("ghcr.io/goauthentik/server", {}, ["server"], (8, None)),
        ("ghcr.io/berriai/litellm", {"DATABASE_URL": f"{URL}?connection_limit=2", "NUM_WORKERS": "3"}, [], (30, 30)),
        ("bitnami/discourse", {}, [], (32, 32)),
        (
            "outlinewiki/outline",
            {"DATABASE_URL": URL, "DATABASE_READ_ONLY_URL": f"{URL}2", "WEB_CONCURRENCY": "1"},
            [],
            (15, 15),
        ),
        ("prometheuscommunity/postgres-exporter", {"DATA_SOURCE_NAME": URL}, [], (1, 1)),
        ("postgres:17", {"DB_POOL": "40"}, ["pg_dump", "-h", "db", "-j", "4"], (5, 5)),
        ("flyway/flyway", {"FLYWAY_URL": f"jdbc:{URL}"}, ["migrate"], (1, 2)),
    ],
)
def test_an_image(scan, image, env, args, opens):
    assert scan(env, url=None, image=image, args=args).opens == opens


def test_a_mounted_config_file(scan):
    settings = """
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings}
    data:
      grafana.ini: |
        [database]
        type = postgres
        max_open_conn = 17
    """
    found = scan(
        files={"k8s/settings.yaml": settings},
        url=None,
        image="grafana/grafana",
        volumeMounts=[{"name": "settings", "mountPath": "/etc/grafana"}],
        volumes=[{"name": "settings", "configMap": {"name": "settings"}}],
    )
    assert (found.pool, found.pool_line) == ((17, 17), ("k8s/settings.yaml", "max_open_conn = 17"))


def test_a_config_map_that_is_not_there_may_raise_the_default(scan):
    assert scan(image="keycloak/keycloak", envFrom=[{"configMapRef": {"name": "tuning"}}]).pool == (100, None)


def test_the_default_of_mastodons_streaming_server(scan):
    assert scan(image="ghcr.io/mastodon/mastodon-streaming:v4", command=["node", "./streaming"]).pool == (10, 10)
