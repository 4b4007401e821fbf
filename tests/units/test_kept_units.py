"""What is kept of the units between runs follows every edit."""

from support import report, require, write
from support.layouts import chart, deployment, function, peaks, scan

from connguard.render import programs
from connguard.units.read import rendered

FILES = {
    **chart(),
    "chart/values-prod.yaml": "replicas: 3\n",
    "k8s/kustomization.yaml": "resources: [web.yaml]\n",
    "k8s/web.yaml": deployment("web"),
    "k8s/mailer.yaml": deployment("mailer"),
    "jobs/report.json": "{}",
    "infra/main.tf": function('"sync"'),
    "infra/prod.tfvars": "limit = 4\n",
    "deploy.sh": "true\n",
}
# Each with production's peak once it is made.
EDITS = [
    ({"chart/values-prod.yaml": "replicas: 4\n"}, 34),
    ({"k8s/web.yaml": deployment("web", 3)}, 39),
    ({"deploy.sh": "kubectl apply -f k8s/mailer.yaml\n"}, 49),
    ({"jobs/report.json": deployment("report", 1)}, 54),
    ({"infra/prod.tfvars": "\nlimit = 6\n"}, 56),
    ({"scale.sh": "kubectl scale deploy/web --replicas=5\n"}, (56, 66)),
    (
        {"compose.prod.yaml": "services: {cron: {image: a/cron, environment: {DATABASE_URL: $URL, DB_POOL: 2}}}"},
        (58, 68),
    ),
]


def test_warm_equals_cold_after_each_edit(tmp_path):
    require("helm", "kustomize")
    assert peaks(scan(tmp_path, FILES)) == {"prod": 29}
    for files, peak in EDITS:
        warm = report(write(tmp_path, files))
        assert peaks(warm) == {"prod": peak}
        assert warm == report(tmp_path, "--no-cache")


def test_only_the_edited_unit_is_rendered_again(tmp_path, monkeypatch):
    require("helm", "kustomize")
    monkeypatch.setattr(programs, "_failures", ["an earlier render of something else"])
    scan(tmp_path, FILES)
    paths, read = [], rendered.read_rendered
    monkeypatch.setattr(rendered, "read_rendered", lambda *given: paths.append(given[1].path) or read(*given))
    report(write(tmp_path, {"k8s/web.yaml": deployment("web", 3)}))
    assert paths == ["k8s"]
