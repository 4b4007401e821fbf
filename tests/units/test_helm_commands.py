import pytest
from support import require
from support.layouts import chart, peaks, said, scan

VALUES = "replicas: 2\npool: 5\nautoscaling: {enabled: false}\n"
FOLDED = "deploy:\n  script: >-\n    helm upgrade --install\n    --wait -n shop api ./charts/api\n    --set pool=9\n"


def scanned(root, script, name="deploy.sh", config="", **more):
    require("helm")
    return scan(root, {**chart("charts/api", values=VALUES), name: script, **more}, config=config)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("helm upgrade --install api charts/api --set image.tag=1,replicas=40", "counted: replicas."),
        ('helm upgrade -i api "$ROOT/charts/api" \\\n --set=replicas="${{ vars.N }}"', "counted: replicas."),
        ("helm install --timeout 5m api $CHART --set autoscaling.enabled=true", "counted: autoscaling.enabled."),
        ("helm upgrade api charts/api -f ops/big.yaml", "counted: replicas."),
        ("helm install web charts/api\nhelm install worker charts/api", "which are not added up"),
    ],
)
def test_a_command_that_deploys_more_is_a_gap(tmp_path, script, cause):
    report = scanned(tmp_path, script, **{"ops/big.yaml": "replicas: 40\n"})
    assert report["status"] == "incomplete"
    assert cause in said(report, "unread-values")


def test_a_command_in_folded_yaml(tmp_path):
    assert "counted: pool." in said(scanned(tmp_path, FOLDED, ".gitlab-ci.yml"), "unread-values")


@pytest.mark.parametrize(
    "script",
    [
        "helm upgrade api charts/api --set image.tag=$SHA --set worker.image=$IMAGE --set replicas=1",
        "helm install certs jetstack/cert-manager --set replicas=3",
        "echo try helm install api charts/api --set replicas=3",
        "# helm install api charts/api --set replicas=3",
        "helm install api charts/api --dry-run --set replicas=3",
        "helm install api charts/api -n test --set replicas=3",
        "helm install api-prod charts/api\nhelm install api-staging charts/api",
    ],
)
def test_harmless_commands(tmp_path, script):
    assert scanned(tmp_path, script)["status"] == "ok"


def test_configured_releases_close_the_gap(tmp_path):
    config = "environments: {default: {helm: [{chart: charts/api, release: api, set: {replicas: 20}}]}}"
    report = scanned(tmp_path, "helm install api charts/api --set replicas=20", config=config)
    assert (report["status"], peaks(report)) == ("ok", {"default": 100})
