"""How many instances a manifest runs."""

import json

from support import ends, named, report, write
from support.manifests import deployment, pod, resource


def instances(scanned, name):
    return ends(named(scanned, "workload", name)["instances"])


def test_a_bare_pod_is_one_instance(scan):
    assert instances(scan(resource("Pod", "console", spec=pod()["spec"])), "console") == (1, 1)


def test_a_cloud_run_job_in_yaml_runs_its_parallelism(scan):
    execution = {"spec": {"taskCount": 30, "parallelism": 4, "template": pod()}}
    job = resource("Job", "import", "run.googleapis.com/v1", spec={"template": execution})
    assert instances(scan(job), "import") == (4, 4)


def test_a_manifest_that_terraform_applies(tmp_path):
    text = f'resource "kubernetes_manifest" "api" {{\n  manifest = {json.dumps(deployment("api", 9))}\n}}\n'
    assert instances(report(write(tmp_path, {"main.tf": text})), "api") == (9, 9)
