"""A config file that is mounted into a container."""

import json

import pytest


def mounting(scan, text, name="app.yaml", env=()):
    settings = {"kind": "ConfigMap", "apiVersion": "v1", "metadata": {"name": "conf"}, "data": {name: text}}
    return scan(
        env,
        url=None,
        files={"k8s/conf.json": json.dumps(settings)},
        volumes=[{"name": "conf", "configMap": {"name": "conf"}}],
        volumeMounts=[{"name": "conf", "mountPath": "/etc/shop"}],
    )


def test_a_mounted_config_file_that_names_a_database(scan):
    assert mounting(scan, "db:\n  host: orders.internal\n").pool == (1, None)
    assert mounting(scan, "database:\n  host: orders.internal\n  maxOpenConns: 12\n").pool == (12, 12)
    assert not mounting(
        scan, "sources:\n- database: {host: orders.internal}\nredis: {host: cache, db: 2}\n"
    ).connections


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"db": {"maxIdleConns": 2, "maxOpenConns": 14}, "redis": {"poolSize": 90}}'),
        ("a.yml", "postgres:\n  pool: {max: 14}"),
        ("a.toml", "[database]\nmax_connections = 14\n[http]\nmax_connections = 90"),
        ("a.ini", "[database]\npool_size = ${SLOTS}"),
    ],
)
def test_a_pool_in_a_file_beside_a_url_in_a_variable(scan, name, text):
    assert mounting(scan, text, name, {"DATABASE_URL": "postgres://orders.internal/a", "SLOTS": "14"}).pool == (14, 14)


@pytest.mark.parametrize("name", ["config", "shop.env", "shop.properties"])
def test_a_file_of_variables(scan, name):
    assert mounting(scan, "# live\nDB_HOST=orders.internal\n\nDB_MAX_OPEN_CONNECTIONS=10\n", name).pool == (10, 10)


def test_a_mounted_script_is_no_file_of_variables(scan):
    assert not mounting(scan, "DB_HOST=orders.internal\nping $DB_HOST\n", "check").connections
