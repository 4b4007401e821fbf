"""The parameters of Cloud Deploy's stages."""

from support import ends, named
from support.layouts import deployment, peaks, places, said, scan

MANIFEST = deployment(replicas="1 # from-param: ${pods}")
TARGET = """---
apiVersion: deploy.cloud.google.com/v1
kind: Target
metadata: {name: shop-staging}
deployParameters: {pods: "3"}
"""


def pipeline(values):
    return f"""apiVersion: deploy.cloud.google.com/v1
kind: DeliveryPipeline
metadata: {{name: shop-pipeline}}
serialPipeline:
  stages:
    - targetId: shop-staging
    - targetId: shop-prod
      deployParameters:
        - values: {{{values}}}
"""


def test_a_marked_line_takes_the_parameter_of_each_stage_or_target(tmp_path):
    scanned = scan(tmp_path, {"clouddeploy.yaml": pipeline('pods: "30"') + TARGET, "k8s/api.yaml": MANIFEST})
    assert peaks(scanned) == {"prod": 150, "staging": 15}
    assert places(scanned, environment="prod")[0] == "clouddeploy.yaml:9"


def test_production_keeps_the_written_count_when_only_staging_is_given_one(tmp_path):
    files = {"clouddeploy.yaml": pipeline("") + TARGET, "k8s/api.yaml": MANIFEST}
    assert peaks(scan(tmp_path, files)) == {"prod": 5, "staging": 15}


def test_parameters_with_no_manifest_are_read_by_convention(tmp_path):
    files = {"clouddeploy.yaml": pipeline('max-scale: "50", cloudsql-instances: "acme:us-east1:shop"')}
    shop = named(scan(tmp_path, files), "workload", "shop", "prod")
    assert (ends(shop["instances"]), ends(shop["connections"][0]["pool"])) == ((50, 50), (1, None))


def test_a_size_that_no_marked_line_takes_is_a_gap_if_skaffold_may_render_it(tmp_path):
    files = {
        "ci/clouddeploy.yaml": pipeline("replicaCount: 30"),
        "skaffold.yaml": "kind: Config",
        "api.yaml": deployment(),
    }
    assert "replicaCount" in said(scan(tmp_path, files), "unread-values")
