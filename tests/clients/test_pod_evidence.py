"""A container with no variables can still be given a database by its pod."""

import pytest
from support import named, report, write
from support.manifests import container, deployment, pod, stream

NO_SQL = {"DATABASE_URL": None, "DB_POOL": None}
PROXY = container("proxy", "gcr.io/cloud-sql-connectors/cloud-sql-proxy:2", NO_SQL, args=["shop:eu:orders"])


def connections(tmp_path, template):
    write(tmp_path, {"app.yaml": stream(deployment("api", template=template))})
    return named(report(tmp_path), "workload", "api")["connections"]


@pytest.mark.parametrize(
    ("volume", "image", "is_client"),
    [
        ({"secret": {"secretName": "orders-db"}}, "shop/app:1", True),
        ({"secret": {"secretName": "orders-db", "items": [{"key": "url", "path": "url"}]}}, "shop/app:1", True),
        ({"csi": {"volumeAttributes": {"secretProviderClass": "orders-db"}}}, "shop/app:1", True),
        ({"secret": {"secretName": "postgres-ca-cert"}}, "shop/app:1", False),
        ({"secret": {"secretName": "api-keys"}}, "shop/app:1", False),
        ({"configMap": {"name": "postgres-dashboards"}}, "shop/app:1", False),
        ({"secret": {"secretName": "orders-db"}}, "nginx:1", False),
    ],
)
def test_a_mounted_secret_that_is_named_for_a_database(tmp_path, volume, image, is_client):
    app = container(image=image, env=NO_SQL, volumeMounts=[{"name": "login", "mountPath": "/login"}])
    assert bool(connections(tmp_path, pod(app, volumes=[{"name": "login", **volume}]))) == is_client


@pytest.mark.parametrize(("path", "is_client"), [("database/creds/orders", True), ("secret/data/mail", False)])
def test_a_secret_that_vault_injects(tmp_path, path, is_client):
    metadata = {"annotations": {"vault.hashicorp.com/agent-inject-secret-login": path}}
    assert bool(connections(tmp_path, pod(container(env=NO_SQL)) | {"metadata": metadata})) == is_client


def test_a_proxy_beside_it_leads_to_that_instance(tmp_path):
    write(tmp_path, {"main.tf": 'resource "google_sql_database_instance" "orders" {\n  name = "orders"\n}\n'})
    (connection,) = connections(tmp_path, pod(container(env=NO_SQL), PROXY))
    assert connection["target"].endswith("google_sql_database_instance.orders")


def test_a_proxy_is_there_for_the_container_that_names_a_database(tmp_path):
    (connection,) = connections(tmp_path, pod(container(), container("logs", "shop/logs:1", NO_SQL), PROXY))
    assert connection["per_instance"]["high"] == 1
