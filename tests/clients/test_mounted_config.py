"""A config file that is mounted into a container."""

import json


def mounting(scan, text):
    settings = {"kind": "ConfigMap", "apiVersion": "v1", "metadata": {"name": "conf"}, "data": {"app.yaml": text}}
    return scan(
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
