"""Applications that no file spells out."""

import pytest
from support import ends, named, require
from support.layouts import chart, deployment, peaks, places, scan


def application_set(generator, source="{path: k8s}"):
    return f"""apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: shop}}
spec:
  generators: [{generator}]
  template:
    metadata: {{name: "shop-{{{{name}}}}"}}
    spec: {{source: {source}, destination: {{namespace: "shop-{{{{number}}}}"}}}}
"""


@pytest.mark.parametrize(
    ("generator", "count"),
    [
        ("{clusters: {}}", (2, None)),
        ("{pullRequest: {github: {repo: shop}}}", (0, None)),
        ("{matrix: {generators: [{list: {elements: [{a: b}]}}, {clusters: {}}]}}", (2, None)),
        ("{merge: {mergeKeys: [name], generators: [{clusters: {}}, {list: {elements: [{name: b}]}}]}}", (2, None)),
        ("{list: {elements: [{name: one}]}}", (2, 2)),
    ],
)
def test_clusters_and_pull_requests_are_an_unknown_number_of_copies(tmp_path, generator, count):
    scanned = scan(tmp_path, {"k8s/api.yaml": deployment(), "set.yaml": application_set(generator)})
    assert ends(named(scanned, "workload", "api")["instances"]) == count


def test_a_parameter_in_a_charts_values_does_not_hide_the_copies(tmp_path):
    require("helm")
    source = '{path: chart, helm: {valuesObject: {replicas: 4, cluster: "{{name}}"}}}'
    scanned = scan(tmp_path, chart() | {"set.yaml": application_set("{clusters: {}}", source)})
    assert peaks(scanned) == {"default": (20, None)}


def test_a_chart_whose_values_generate_applications(tmp_path):
    require("helm")
    template = """{{ range .Values.apps }}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: {{ .name }}}
spec:
  source:
    path: {{ .path }}
    helm:
      values: |
        name: {{ .name }}
        {{- with .values }}{{ toYaml . | nindent 8 }}{{ end }}
{{ end }}"""
    files = {
        "apps/Chart.yaml": "apiVersion: v2\nname: apps\nversion: 1.0.0",
        "apps/templates/apps.yaml": template,
        "apps/values-prod.yaml": "apps:\n- name: api\n  path: chart\n  values:\n    replicas: 9",
        "apps/values-dev.yaml": "apps: [{name: api, path: chart, values: {}}]",
    }
    scanned = scan(tmp_path, chart() | files)
    assert peaks(scanned) == {"prod": 45, "dev": 10}
    assert places(scanned, environment="prod")[0] == "apps/values-prod.yaml:5"


def test_applications_in_the_values_of_a_remote_chart(tmp_path):
    require("helm")
    values = "{applications: {api: {source: {path: chart, helm: {valuesObject: {replicas: 7}}}}}}"
    files = {"helmfile.yaml": f"releases: [{{name: apps, chart: argo/argocd-apps, values: [{values}]}}]"}
    assert peaks(scan(tmp_path, chart() | files)) == {"default": 35}


def test_a_generator_that_is_not_read_hides_no_row_of_the_next(tmp_path):
    require("kustomize")
    source = '{path: "{{path}}", kustomize: {replicas: [{name: api, count: 9}]}}'
    generators = "{scmProvider: {}}, {list: {elements: [{name: one, path: k8s}]}}"
    files = {"argo.yaml": application_set(generators, source), "k8s/api.yaml": deployment()}
    assert peaks(scan(tmp_path, files)) == {"default": 45}
