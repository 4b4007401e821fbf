"""Helmfiles, with their templates run by the real Helm."""

import pytest
from support import ends, named, require
from support.layouts import chart, deployment, peaks, places, said, scan

STATE = """environments:
  default: {}
  production: {values: [env/production.yaml]}
  staging: {values: [{api: {pods: 1}}]}
---
releases:
  - name: api
    chart: ./chart
    values: [api.yaml.gotmpl]
"""
ONE = "releases: [{name: api, chart: chart, values: [api.yaml.gotmpl]}]"


@pytest.fixture(autouse=True)
def helm():
    require("helm")


def test_each_environment_has_its_values_and_cites_them(tmp_path):
    files = {
        "helmfile.yaml.gotmpl": STATE,
        "env/production.yaml": "region: north\napi:\n  pods: 12\n",
        "api.yaml.gotmpl": "replicas: {{ .Values.api.pods }}\n"
        '{{ if eq .Environment.Name "production" }}\npool: 7\n{{ end }}',
    }
    scanned = scan(tmp_path, chart() | files)
    assert (scanned["status"], peaks(scanned)) == ("ok", {"prod": 84, "staging": 5})
    assert places(scanned, environment="prod")[1] == "api.yaml.gotmpl:3"
    assert places(scanned, environment="prod")[0] == "env/production.yaml:3"


@pytest.mark.parametrize(
    ("expression", "count"),
    [
        ('.Values | get "api.pods" 6', (6, 6)),
        ('.Values | getOrNil "api.pods" | default 4', (4, 4)),
        ('readFile "count.txt"', (9, 9)),
        ('requiredEnv "GIVEN" | int', (8, 8)),
        ('env "PODS" | default 3 | int', (1, None)),
        ('exec "touch" (list "ran")', (1, None)),
    ],
)
def test_helmfiles_own_functions(tmp_path, expression, count):
    files = {"helmfile.yaml": ONE, "api.yaml.gotmpl": f"replicas: {{{{ {expression} }}}}", "count.txt": "9"}
    scanned = scan(tmp_path, chart() | files, config="environments: {default: {env: {GIVEN: 8}}}")
    assert ends(named(scanned, "workload", "api")["instances"]) == count
    assert not (tmp_path / "ran").exists()


def test_a_size_that_an_unknown_variable_chooses_is_a_gap(tmp_path):
    values = '{{ if eq (env "TIER") "big" }}\nreplicas: 90\n{{ end }}'
    assert "TIER" in said(scan(tmp_path, chart() | {"helmfile.yaml": ONE, "api.yaml.gotmpl": values}), "unread-values")


def test_bases_included_files_templates_and_switches(tmp_path):
    files = {
        "helmfile.yaml": "bases: [envs.yaml]\nhelmfiles: [{path: apps/*.yaml, values: [{mail: {enabled: false}}]}]",
        "envs.yaml": "environments: {prod: {}}",
        "apps/shop.yaml": """templates:
  usual: {chart: ../chart, values: ["sizes/{{ .Release.Name }}.yml"]}
releases:
  - {name: api, inherit: [{template: usual}], set: [{name: pool, value: 3}]}
  - {name: mail, chart: ../mail, condition: mail.enabled}
  - {name: old, chart: ../old, installed: false}
  - {name: raw, chart: ../manifests}
""",
        "apps/sizes/api.yml": "replicas: 11",
        "manifests/job.yaml": deployment("job", 1),
    }
    scanned = scan(tmp_path, chart() | chart("mail", "mail") | chart("old", "old") | files)
    assert (scanned["status"], peaks(scanned)) == ("ok", {"prod": 38})


def test_a_remote_chart_is_sized_from_its_merged_values(tmp_path):
    state = "releases: [{name: api, chart: acme/api, values: [a.yaml, {autoscaling: {maxReplicas: 30}}]}]"
    values = "autoscaling: {enabled: true, maxReplicas: 3}\nenv: {DB_HOST: pg, DB_POOL: 5}"
    scanned = scan(tmp_path, {"helmfile.yaml": state, "a.yaml": values})
    assert ends(named(scanned, "workload", "api")["instances"]) == (30, 30)


@pytest.mark.parametrize(
    "files",
    [
        {"helmfile.yaml": ONE},
        {"helmfile.yaml": ONE, "api.yaml.gotmpl": "replicas: {{ .Values.a.b }}"},
        {"helmfile.yaml": "helmfiles: [helmfile.yaml]"},
        {"helmfile.yaml": "helmfiles: ['git::https://git.example/x.git@helmfile.yaml']"},
        {"helmfile.yaml": "releases: [{name: api"},
    ],
)
def test_what_cannot_be_read_is_a_gap(tmp_path, files):
    scanned = scan(tmp_path, chart() | files)
    assert (scanned["status"], bool(said(scanned, "unreadable-file"))) == ("incomplete", True)


def test_regions_are_clusters_of_one_environment(tmp_path):
    state = "environments: {prod-eu: {}, prod-us: {}}\nreleases: [{name: api, chart: chart}]"
    assert peaks(scan(tmp_path, chart() | {"helmfile.yaml": state})) == {"prod/eu": (10, 20), "prod/us": (10, 20)}


def test_a_configured_environment_takes_its_own(tmp_path):
    files = {"helmfile.yaml.gotmpl": STATE, "env/production.yaml": "api: {pods: 12}"}
    files["api.yaml.gotmpl"] = "replicas: {{ .Values.api.pods }}"
    scanned = scan(tmp_path, chart() | files, config="environments: {prod: {paths: [.]}}")
    assert (scanned["status"], peaks(scanned)) == ("ok", {"prod": 60})
