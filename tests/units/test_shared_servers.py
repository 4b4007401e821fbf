"""A server is judged whole."""

import pytest
from support import report, write
from support.layouts import deployment, function, peaks, said, scan

SECRET = "valueFrom: {secretKeyRef: {name: db, key: url}}"
CLUSTERS = {"prod/eu/api.yaml": deployment(replicas=20), "prod/us/api.yaml": deployment(replicas=12)}


def calling(url, replicas, namespace=None):
    return deployment(replicas=replicas, namespace=namespace).replace(SECRET, f'value: "postgres://app@{url}"')


def declared(shared):
    return {"connguard.yaml": f"databases: {{main: {{max_connections: 200, shared: {shared}}}}}"}


def test_two_clusters_run_from_the_part_to_the_sum(tmp_path):
    scanned = scan(tmp_path, CLUSTERS)
    assert (scanned["status"], peaks(scanned)) == ("incomplete", {"prod/eu": (100, 160), "prod/us": (60, 160)})
    assert "prod/us" in said(scanned, "unknown-sharing")
    assert peaks(scan(tmp_path, declared("true"))) == {"prod/eu": 160, "prod/us": 160}
    assert peaks(scan(tmp_path, declared("false"))) == {"prod/eu": 100, "prod/us": 60}


def test_nothing_is_asked_if_the_sum_fits(tmp_path):
    scanned = scan(tmp_path, CLUSTERS | {"prod/us/api.yaml": deployment()})
    assert (scanned["status"], said(scanned, "unknown-sharing")) == ("ok", "")


def test_the_flag_is_one_server_for_all_clusters_of_an_environment(tmp_path):
    scanned = report(write(tmp_path, CLUSTERS | {"staging/api.yaml": deployment()}), "--max-connections", "200")
    assert peaks(scanned) == {"prod/eu": 160, "prod/us": 160, "staging": 10}


@pytest.mark.parametrize(
    ("urls", "namespaces", "peak"),
    [
        (["10.1.2.3/shop", "10.1.2.3/trial"], [None, None], (100, 110)),
        (["db.internal/shop"] * 2, ["a", "b"], (100, 110)),
        (["db.internal/shop"] * 2, [None, None], 100),
        (["pg.data.svc.cluster.local/shop", "pg.data/shop"], ["a", "b"], 110),
        (["pg.data.svc/shop"] * 2, ["a", "a"], 100),
        (["pg/shop"] * 2, ["a", "b"], 100),
        (["/shop?host=/cloudsql/acme:us-east1:pg"] * 2, [None, None], 110),
        ([f"/shop?host=/cloudsql/{project}:us-east1:pg" for project in "ab"], [None, None], 100),
    ],
)
def test_what_an_address_says(tmp_path, urls, namespaces, peak):
    files = {"prod/api.yaml": calling(urls[0], 20, namespaces[0]), "dev/api.yaml": calling(urls[1], 2, namespaces[1])}
    assert peaks(scan(tmp_path, files))["prod"] == peak


def test_forms_of_one_deployment_count_once(tmp_path):
    counts = {"api-prod": 20, "api": 3, "api-staging": 1}
    files = {f"{name}.yaml": calling("pg.example.com/shop", count) for name, count in counts.items()}
    assert peaks(scan(tmp_path, files)) == {"prod": 105, "prod/base": 20, "staging": 105}


@pytest.mark.parametrize(("other", "peak"), [("tls", 100), ("eu", 110), ("2", 110)])
def test_a_flavour_of_production_is_not_added_to_it_and_another_cluster_is(tmp_path, other, peak):
    counts = {"prod": 20, f"prod-{other}": 2}
    files = {f"{name}/api.yaml": calling("pg.example.com/shop", count) for name, count in counts.items()}
    assert peaks(scan(tmp_path, files))["prod"] == peak


def test_a_resource_that_two_environments_look_up_is_one_server(tmp_path):
    server = 'resource "aws_db_instance" "pg" {\n identifier = "pg"\n engine = "postgres"\n}'
    lookup = 'data "aws_db_instance" "pg" { db_instance_identifier = "pg" }\n'
    files = {
        f"{name}/main.tf": lookup + function(f'"{name}"', count).replace("var.url", "data.aws_db_instance.pg.address")
        for name, count in (("prod", 30), ("dev", 4))
    }
    assert peaks(report(write(tmp_path, files | {"data/main.tf": server}))) == {"prod": 34, "dev": 34}
