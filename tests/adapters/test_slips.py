"""A wrong shape or a misspelt key never gives a default in silence."""

import pytest
from support.manifests import container, deployment, pod, resource, stream

CEILING = ("--max-connections", "200")
FITS = {"fits.yaml": stream(deployment("fits"))}
URL = "postgres://app@db.example.com/app"


def messages(scanned):
    return " ".join(finding["message"] for finding in scanned.result["findings"])


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"containers": "app"}, "`containers` has to be a list"),
        ({"containers": {"app": container()}}, "`containers` has to be a list"),
        ({"containers": ["app"]}, "each entry of `containers` has to be a map"),
        ({"container": [container()]}, "`container` has to be spelled `containers`"),
        ({"containers": [{"name": "app", "env": {"DATABASE_URL": URL}}]}, "`env` has to be a list"),
        ({"containers": [{"name": "app", "env": [f"DATABASE_URL={URL}"]}]}, "each entry of `env` has to be a map"),
        ({"containers": [{"name": "app", "evn": container()["env"]}]}, "`evn` has to be spelled `env`"),
        ({"containers": [{"name": "app", "env": [{"name": "DB_URL", "vaule": URL}]}]}, "spelled `value`"),
        ({"containers": [{"name": "app", "env_from": [{"secretRef": {"name": "db"}}]}]}, "spelled `envFrom`"),
    ],
)
@pytest.mark.parametrize("kind", ["Deployment", "CronJob"])
def test_a_slip_that_may_hide_a_client_is_a_gap(scan, kind, spec, cause):
    outer = {"template": {"spec": spec}}
    damaged = resource(kind, "api", spec={"jobTemplate": {"spec": outer}} if kind == "CronJob" else outer)
    scanned = scan({"api.yaml": stream(damaged), **FITS}, *CEILING)
    assert scanned.status == "incomplete" and cause in messages(scanned)


def test_what_can_be_read_beside_a_slip_still_counts(scan):
    damaged = deployment("api", 400, template=pod(container(envFrom="db")))
    assert scan({"all.yaml": stream(damaged, deployment("next"))}, *CEILING).status == "over"


def test_empty_settings_are_no_slip(scan):
    empty = deployment("api", template=pod({"name": "app", "env": {}, "envFrom": None}, initContainers=[]))
    assert scan({"api.yaml": stream(empty), **FITS}, *CEILING).status == "ok"


@pytest.mark.parametrize("key", ["replica", "replcias", "replicaCount", "instances"])
def test_a_count_under_a_wrong_name_is_not_one(scan, key):
    scanned = scan({"api.yaml": stream(deployment("api", 400)).replace('"replicas"', f'"{key}"')}, *CEILING)
    assert scanned.instances("api") == (1, None) and f"{key} has to be spelled replicas" in messages(scanned)


def test_a_misspelt_count_of_what_is_no_client_is_no_gap(scan):
    web = resource("Deployment", "web", spec={"replica": 3, "template": pod({"name": "web", "image": "nginx"})})
    assert scan({"web.yaml": stream(web), **FITS}, *CEILING).status == "ok"


@pytest.mark.parametrize(
    ("kind", "key"),
    [("HorizontalPodAutoscaler", "maxReplica"), ("ScaledObject", "maxReplica"), ("ScaledObject", "maxReplicas")],
)
def test_a_maximum_under_a_wrong_name_is_unknown(scan, kind, key):
    scaler = resource(kind, "api", spec={"scaleTargetRef": {"name": "api"}, key: 400})
    assert scan({"api.yaml": stream(deployment("api", 2), scaler)}, *CEILING).instances("api") == (2, None)


def test_a_misspelt_surge_may_be_a_whole_second_set(scan):
    api = deployment("api", 8, strategy={"rollingUpdate": {"maxsurge": "100%"}})
    assert scan({"api.yaml": stream(api)}, *CEILING).peak_instances("api") == (8, 16)


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("compose.prod.yml", "services: {api: {image: api, deploy: {replica: 40}}}", "spelled `replicas`"),
        ("compose.prod.yml", "services: {api: {image: api, enviroment: {DB_HOST: db}}}", "spelled `environment`"),
        ("render.yaml", "services: [{type: web, name: api, numInstance: 40}]", "spelled `numInstances`"),
        ("manifest.yml", "applications: [{name: api, instance: 40}]", "spelled `instances`"),
        ("copilot/api/manifest.yml", "name: api\ntype: Backend Service\ncuont: 40", "spelled `count`"),
        ("fly.toml", 'app = "api"\n[proceses]\nworker = "work"', "spelled `processes`"),
        ("config/deploy.yml", "service: api\nservers: {web: {host: [10.0.0.1]}}", "spelled `hosts`"),
    ],
)
def test_a_misspelt_key_on_an_application_platform_is_a_gap(scan, file, text, cause):
    scanned = scan({file: text + "\n", **FITS}, *CEILING)
    assert scanned.status == "incomplete" and cause in messages(scanned)


def test_a_compose_file_that_lost_its_services_line_is_a_gap(scan):
    files = {"compose.yml": "services: {api: {image: api}}\n", "compose.prod.yml": "api: {deploy: {replicas: 40}}\n"}
    scanned = scan({**files, "deploy.sh": "docker compose -f compose.yml -f compose.prod.yml up -d", **FITS}, *CEILING)
    assert scanned.status == "incomplete" and "it has no `services`" in messages(scanned)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("main.tf", 'resource "aws_ecs_service" "api" {\ndesired_cuont = 40\n}\n'),
        ("api.nomad", 'job "api" {\ngroup "api" {\ncuont = 40\ntask "api" {}\n}\n}\n'),
    ],
)
def test_a_misspelt_count_in_hcl_is_unknown(scan, file, text):
    assert scan({file: text}).instances("api") == (1, None)
