"""Kubernetes kinds that have no adapter of their own."""

import pytest
from support import ends, named, report, write
from support.manifests import autoscaler, container, deployment, resource, stream

API = {"kind": "Deployment", "name": "api"}
HOST = {"externalDatabase": {"host": "db.internal"}}
WITHOUT_SQL = container(env={"DATABASE_URL": None, "DB_POOL": None, "LOG_LEVEL": "info"})


@pytest.mark.parametrize(
    ("spec", "instances"),
    [
        ({"scaleTargetRef": API, "maxReplicas": 40}, (40, 40)),
        ({"scaleTargetRef": {"name": "api"}, "replicas": {"min": 0, "max": 40}}, (40, 40)),
        ({"targetRef": API, "constraints": {"global": {"maxReplicas": 40}}}, (40, 40)),
        ({"scaleTargetRef": API, "jobs": [{"schedule": "0 8 * * *", "targetSize": 40}]}, (3, None)),
        ({"targetRef": API, "updatePolicy": {"updateMode": "Auto"}}, (3, 3)),
    ],
)
def test_an_operators_autoscaler_raises_its_target(scan, spec, instances):
    scanned = scan(deployment("api", 3), resource("Scaler", "api", "example.com/v1", spec=spec))
    assert ends(named(scanned, "workload", "api")["instances"]) == instances


def test_a_target_kind_may_be_in_lower_case(scan):
    scanned = scan(deployment("api", 3), autoscaler("api", 40, kind="deployment"))
    assert ends(named(scanned, "workload", "api")["instances"]) == (40, 40)


@pytest.mark.parametrize(
    ("kind", "api", "spec", "status"),
    [
        ("CronWorkflow", "argoproj.io/v1alpha1", {"steps": [{"container": container()}]}, "incomplete"),
        ("CronWorkflow", "argoproj.io/v1alpha1", {"steps": [{"container": WITHOUT_SQL}]}, "ok"),
        ("Task", "tekton.dev/v1", {"steps": [container()]}, "ok"),
        ("MariaDB", "k8s.mariadb.com/v1alpha1", container(), "ok"),
        ("Keycloak", "k8s.keycloak.org/v2alpha1", {"db": {"host": "db.internal"}}, "incomplete"),
        ("KafkaConnector", "kafka.strimzi.io/v1", {"config": {"url": "jdbc:postgresql://db/app"}}, "incomplete"),
        ("HelmChart", "helm.cattle.io/v1", {"valuesContent": "externalDatabase: {host: db.internal}"}, "incomplete"),
        ("HelmChart", "helm.cattle.io/v1", {"valuesContent": "ingress: {host: shop.internal}"}, "ok"),
        ("Release", "helm.crossplane.io/v1beta1", {"forProvider": {"values": HOST}}, "incomplete"),
    ],
)
def test_an_operators_program_that_is_given_a_database_is_a_client_of_unknown_size(scan, kind, api, spec, status):
    objects = deployment("api", 4), resource(kind, "other", api, spec=spec)
    assert scan(*objects)["status"] == status
    if status == "incomplete":
        closed = scan(*objects, workloads={"other": {"instances": 2, "pool": 10}})
        assert (closed["status"], ends(named(closed, "database", "main")["peak"])) == ("ok", (25, 25))


def test_another_kind_is_found_alone_in_a_json_file(tmp_path):
    flow = resource("CronWorkflow", "etl", "argoproj.io/v1alpha1", spec={"steps": [{"container": container()}]})
    assert named(report(write(tmp_path, {"etl.json": stream(flow)})), "workload", "etl")["connections"]


@pytest.mark.parametrize(("target", "status"), [("shop-api", "incomplete"), ("api-docs", "ok"), ("mail", "ok")])
def test_an_autoscaler_for_the_same_name_under_another_release_is_a_gap(scan, target, status):
    assert scan(deployment("api", 3), autoscaler(target, 400))["status"] == status


def test_a_target_does_not_hide_the_containers_of_an_operators_kind(scan):
    spec = {"targetRef": {"name": "orders"}, "runner": container()}
    scanned = scan(deployment("api", 3), resource("Sync", "sync", "example.com/v1", spec=spec))
    assert ends(named(scanned, "workload", "sync")["instances"]) == (1, None)
