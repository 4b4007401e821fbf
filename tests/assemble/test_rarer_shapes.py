"""Kinds and settings that few repositories use."""

import json

import pytest
from support import ends, named, report, write
from support.databases import function
from support.manifests import container, deployment, pod, resource


def opens(scanned, name):
    return ends(named(scanned, "workload", name)["connections"][0]["per_instance"])


def instances(scanned, name):
    return ends(named(scanned, "workload", name)["instances"])


def test_a_bare_pod_is_one_instance(scan):
    assert instances(scan(resource("Pod", "console", spec=pod()["spec"])), "console") == (1, 1)


def test_a_cloud_run_job_in_yaml_runs_its_parallelism(scan):
    execution = {"spec": {"taskCount": 30, "parallelism": 4, "template": pod()}}
    job = resource("Job", "import", "run.googleapis.com/v1", spec={"template": execution})
    assert instances(scan(job), "import") == (4, 4)


def test_a_sealed_pool_size_is_unknown(scan):
    sealed = resource("SealedSecret", "tuning", "bitnami.com/v1alpha1", spec={"encryptedData": {"DB_POOL": "AgB4"}})
    template = pod(container(env={"DB_POOL": None}, envFrom=[{"secretRef": {"name": "tuning"}}]))
    assert opens(scan(sealed, deployment("api", template=template)), "api") == (1, None)


def test_an_external_secret_s_template_gives_its_literal_parts(scan):
    template = {"data": {"url": "postgres://app:{{ .password }}@ledger.example.com/app?pool_max_conns=7"}}
    spec = {"data": [{"secretKey": "password", "remoteRef": {"key": "pw"}}], "target": {"template": template}}
    secret = resource("ExternalSecret", "app-db", "external-secrets.io/v1", spec=spec)
    scanned = scan(secret, deployment("api", env={"DB_POOL": None}), databases={})
    assert opens(scanned, "api") == (7, 7)
    assert ends(named(scanned, "database", "ledger.example.com")["steady"]) == (7, 7)


def test_a_mounted_runner_config_is_cited_in_its_config_map(scan):
    settings = resource("ConfigMap", "server", data={"gunicorn.conf.py": "timeout = 30\nworkers = 6\n"})
    command = ["gunicorn", "-c", "/etc/app/gunicorn.conf.py", "app:wsgi"]
    app = container(command=command, volumeMounts=[{"name": "server", "mountPath": "/etc/app"}])
    template = pod(app, volumes=[{"name": "server", "configMap": {"name": "server"}}])
    (connection,) = named(scan(settings, deployment("api", template=template)), "workload", "api")["connections"]
    assert (ends(connection["processes"]), connection["processes"]["source"]["file"]) == ((6, 6), "all.yaml")


@pytest.mark.parametrize(
    ("setting", "peak"), [("instances=3", 60), ("server_connections=15", 30), ("client_connections=900", 40)]
)
def test_what_if_a_pooler_were_different(scan, setting, peak):
    client = deployment("api", 10, {"DATABASE_URL": "postgres://pgb.internal/app", "DB_POOL": 10})
    pooler = {"database": "main", "match": ["pgb.internal"], "instances": 2, "server_connections": 20}
    scanned = scan(client, poolers={"bouncer": pooler}, arguments=("--set", f"bouncer.{setting}"))
    assert ends(named(scanned, "database", "main")["peak"]) == (peak, peak)


def test_a_manifest_that_terraform_applies(tmp_path):
    text = f'resource "kubernetes_manifest" "api" {{\n  manifest = {json.dumps(deployment("api", 9))}\n}}\n'
    assert instances(report(write(tmp_path, {"main.tf": text})), "api") == (9, 9)


@pytest.mark.parametrize(("least", "most", "ceiling"), [(1, 4, 823), (1, 16, 3360), (0.5, 16, 2000)])
def test_aurora_serverless_follows_its_capacity(tmp_path, least, most, ceiling):
    text = f"""
        resource "aws_rds_cluster" "main" {{
          engine = "aurora-postgresql"
          serverlessv2_scaling_configuration {{
            min_capacity = {least}
            max_capacity = {most}
          }}
        }}
        resource "aws_rds_cluster_instance" "one" {{
          cluster_identifier = aws_rds_cluster.main.id
          instance_class     = "db.serverless"
        }}
    """
    scanned = report(write(tmp_path, {"main.tf": text}))
    assert ends(named(scanned, "database", "main")["max_connections"]) == (ceiling, ceiling)


def test_a_choice_of_parameter_groups_spans_their_ceilings(tmp_path):
    groups = "".join(
        f'resource "aws_db_parameter_group" "{name}" {{\nname = "{name}"\n'
        f'parameter {{\nname = "max_connections"\nvalue = {ceiling}\n}}\n}}\n'
        for name, ceiling in (("small", 100), ("large", 700))
    )
    server = """
        variable "busy" {}
        resource "aws_db_instance" "main" {
          engine               = "postgres"
          instance_class       = "db.m6g.large"
          parameter_group_name = var.busy ? "large" : "small"
        }
    """
    files = {"groups.tf": groups, "main.tf": server, "client.tf": function("hook", "aws_db_instance.main.address")}
    assert ends(named(report(write(tmp_path, files)), "database", "main")["max_connections"]) == (100, 700)
