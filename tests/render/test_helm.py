import json
import os
import shutil

import pytest
from support import commit, named, require, run, write
from support.layouts import CONFIG, archive, chart, deployment, peaks, places, said, scan

from connguard.files.listing import open_tree
from connguard.formats.lines import place_of_line
from connguard.model import limits
from connguard.model.values import ABSENT
from connguard.render import sandbox
from connguard.units.plan import Plan, Tool
from connguard.units.read.rendered import read_rendered


@pytest.fixture(autouse=True)
def helm():
    require("helm")


@pytest.mark.parametrize("program", ["helm", "helm3"])
def test_numbers_are_traced_to_the_values_that_set_them(tmp_path, monkeypatch, program):
    require(program)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/helm").symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    files = chart(values="retries: 5\nreplicas: 5\npool: 5\n")
    files["chart/values-prod.yaml"] = "\ufeffdays: 20\r\nreplicas: 20\r\n"
    scanned = scan(tmp_path / "repository", files)
    assert peaks(scanned) == {"prod": 100}
    assert places(scanned) == ("chart/values-prod.yaml:2", "chart/values.yaml:3")


def test_a_computed_or_literal_number_cites_the_template(tmp_path):
    files = chart(values="replicas: 2\npool: 5\n") | {
        "chart/templates/app.yaml": deployment("api", "{{ mul .Values.replicas 3 }}")
    }
    scanned = scan(tmp_path, files)
    assert peaks(scanned) == {"default": 30}
    assert places(scanned) == ("chart/templates/app.yaml:5", "chart/templates/app.yaml:15")


def test_dependencies_that_are_local_vendored_packed_or_remote(tmp_path):
    dependencies = """dependencies:
      - {name: local, version: 1.0.0, repository: "file://../local"}
      - {name: vendored, version: 1.0.0, repository: "https://charts.example"}
      - {name: packed, version: 1.x, repository: "https://charts.example"}
      - {name: postgresql, version: 1.0.0, repository: "https://charts.example"}
      - {name: forge, version: 1.0.0, repository: "https://charts.example", condition: forge.enabled}
    """
    values = "replicas: 1\npool: 1\nlocal: {replicas: 4}\npostgresql: {auth: {database: app}}\n"
    files = chart(extra=dependencies, values=f"{values}forge: {{enabled: false, externalDatabase: {{host: db}}}}")
    files |= chart("local", "local") | chart("chart/charts/vendored", "vendored")
    files |= {"chart/charts/packed-1.0.0.tgz": archive(chart("packed", "packed")), ".gitignore": "*.tgz"}
    scanned = scan(tmp_path, files)
    assert (scanned["status"], peaks(scanned)) == ("ok", {"default": 41})
    assert places(scanned, "local") == ("chart/values.yaml:3", "local/values.yaml:2")
    scanned = scan(tmp_path, {"chart/values-prod.yaml": "forge: {enabled: true}"})
    assert scanned["status"] == "incomplete"
    assert named(scanned, "workload", "api-forge")["connections"]


def test_a_configured_release(tmp_path):
    files = chart() | {"deploy/live.yaml": "replicas: 9"}
    files["chart/templates/app.yaml"] = files["chart/templates/app.yaml"].replace("api}", "{{ .Release.Name }} }")
    entry = "{chart: chart, release: shop, namespace: eu, values: [deploy/live.yaml], set: {pool: 3}}"
    scanned = scan(tmp_path, files, config=f"environments: {{prod: {{helm: [{entry}]}}}}")
    assert peaks(scanned) == {"prod": 27}
    assert places(scanned, "eu/Deployment/shop") == ("deploy/live.yaml:1", "connguard.yaml:2")


def test_a_scaler_behind_a_capability_check_counts(tmp_path):
    scaler = """
        {{- if .Capabilities.APIVersions.Has "keda.sh/v1alpha1" }}
        apiVersion: keda.sh/v1alpha1
        kind: ScaledObject
        metadata: {name: api}
        spec: {scaleTargetRef: {name: api}, maxReplicaCount: 20}
        {{- end }}
    """
    assert peaks(scan(tmp_path, chart() | {"chart/templates/keda.yaml": scaler})) == {"default": 100}


def test_a_failed_render_quotes_the_cause_and_no_credential(tmp_path):
    files = chart(values="replicas: 2\ndbPassword: tr0ub4dor\n")
    files["chart/templates/check.yaml"] = '{{ fail (printf "refused %s here" .Values.dbPassword) }}'
    scanned = scan(tmp_path, files)
    assert "refused ... here" in said(scanned, "render-failed")
    assert "tr0ub4dor" not in json.dumps(scanned)


def test_a_missing_program_is_a_gap_only_for_a_chart_that_may_hold_a_client(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    files = {"api.yaml": deployment(), "dns/Chart.yaml": "name: dns", "dns/templates/a.yaml": "kind: Ingress"}
    assert scan(tmp_path, files)["status"] == "ok"
    assert "helm is not installed" in said(scan(tmp_path, chart(name="job")), "render-failed")


def test_a_release_name_is_never_an_option(tmp_path):
    config = "environments: {prod: {helm: [{chart: chart, release: --help}]}}"
    assert "does not accept" in said(scan(tmp_path, chart(), config=config), "render-failed")


@pytest.mark.parametrize(("limit", "size"), [("RENDER_BYTES", 100_000), ("RENDER_SECONDS", 0)])
def test_limits(tmp_path, monkeypatch, limit, size):
    monkeypatch.setattr(limits, limit, size)
    files = chart() | {"chart/templates/big.yaml": f'{limit}: {{{{ repeat 200000 "x" }}}}'}
    assert f"limit of {size:,}" in said(scan(tmp_path, files), "render-failed")


def test_the_base_is_rendered_from_its_commit_and_unchanged_charts_once(tmp_path, monkeypatch):
    base = commit(tmp_path, {"connguard.yaml": CONFIG, **chart(name="changed"), **chart("same", "same")})
    write(tmp_path, {"chart/values.yaml": "replicas: 40\npool: 5\n"})
    rendered = []
    render = sandbox.run
    monkeypatch.setattr(sandbox, "run", lambda command, *rest: rendered.append(command[-2]) or render(command, *rest))
    assert run(tmp_path, "scan", "--base", base).exit_code == 1
    assert rendered.count("same") == 2  # for the figures, and for the markers


def test_a_placeholder_in_the_values_does_not_become_zero(tmp_path):
    files = chart(values="replicas: ${COUNT}\npool: 5\n")
    files["chart/templates/app.yaml"] = deployment(replicas="{{ .Values.replicas | int }}")
    assert peaks(scan(tmp_path, files)) == {"default": (5, None)}


def test_a_linked_subchart_and_values_that_name_a_kind(tmp_path):
    root = write(tmp_path, chart(values="kind: Deployment\nreplicas: 1\npool: 1") | chart("examples/job", "job"))
    (root / "chart/charts").mkdir()
    (root / "chart/charts/job").symlink_to("../../examples/job")
    commit(root)
    scanned = scan(root, {})
    assert peaks(scanned) == {"default": 11}
    assert len(scanned["environments"][0]["workloads"]) == 2


def test_a_setting_in_a_templated_file_is_traced_to_its_key(tmp_path):
    template = """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: bouncer}
        data:
          pgbouncer.ini: |
            [pgbouncer]
            listen_port = 6432
            max_client_conn = {{ .Values.clients }}
    """
    files = chart(values="replicas: 2\npool: 5\nclients: 300") | {"chart/templates/ini.yaml": template}
    tree, _ = open_tree([write(tmp_path, files)], tmp_path)
    documents = read_rendered(tree, Plan(Tool.HELM, "chart"), ABSENT, False)
    (ini,) = [found for document in documents if (found := document.get("data", "pgbouncer.ini")).present]
    assert place_of_line(ini, 2)[:3] == ("chart/values.yaml", 3, 10)
    assert str(place_of_line(ini, 1)) == "chart/templates/ini.yaml:7"


def test_a_chart_that_refuses_a_marker_is_still_traced(tmp_path):
    files = chart(values="replicas: 2\npool: 5\nschedulerReplicas: 1")
    files["chart/templates/check.yaml"] = '{{ if gt (int .Values.schedulerReplicas) 1 }}{{ fail "only one" }}{{ end }}'
    assert places(scan(tmp_path, files)) == ("chart/values.yaml:1", "chart/values.yaml:2")


def test_a_chart_that_only_wraps_a_remote_one_needs_no_helm(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    wrapper = "name: dns\ndependencies: [{name: dns, repository: 'https://charts.example'}]"
    files = {"api.yaml": deployment(), "dns/Chart.yaml": wrapper, "dns/values.yaml": "dns: {replicas: 2}"}
    assert scan(tmp_path, files)["status"] == "ok"


def test_a_name_made_of_chance_and_the_time_is_the_same_in_every_scan(tmp_path):
    name = (
        '{{ printf "%s-now" (randAlphaNum 4 | lower) }}-{{ now | date "2006" }}-{{ uuidv4 | trunc 2 }}{{ .Values.now }}'
    )
    files = chart(values="now: a") | {"chart/templates/app.yaml": deployment(name)}
    assert places(scan(tmp_path, files), "xxxx-now-2000-00a") == (
        "chart/templates/app.yaml:5",
        "chart/templates/app.yaml:15",
    )


@pytest.mark.parametrize(
    ("wide", "narrow"), [("values-prod.yaml", "values-prod-eu.yaml"), ("prod/values.yaml", "prod/eu/values.yaml")]
)
def test_a_regions_values_lie_over_its_environments(tmp_path, wide, narrow):
    require("helm")
    files = {**chart(), f"chart/{wide}": "replicas: 3\npool: 10\n", f"chart/{narrow}": "replicas: 8\n"}
    assert sorted(peaks(scan(tmp_path, files)).values()) == [(30, 110), (80, 110)]  # they may share the server


@pytest.mark.parametrize("name", ["values-prod.json", "values.prod.yaml.j2"])
def test_values_in_another_form_are_a_gap(tmp_path, name):
    require("helm")
    assert name in said(scan(tmp_path, {**chart(), f"chart/{name}": '{"replicas": 8}'}), "orphan-values")


@pytest.mark.parametrize(("repository", "peak"), [("oci://registry.example", 40), ("https://charts.bitnami.com", 10)])
def test_a_published_dependency_is_read_from_its_source(tmp_path, repository, peak):
    require("helm")
    needs = f"dependencies: [{{name: api, version: 1.0.0, repository: '{repository}'}}]"
    wrapper = {"prod/Chart.yaml": f"apiVersion: v2\nname: shop\nversion: 1.0.0\n{needs}"}
    assert peaks(scan(tmp_path, {**chart(), **wrapper, "prod/values.yaml": "api: {replicas: 8}"})) == {"prod": peak}


def test_a_published_chart_in_a_kustomization_is_read_from_its_source(tmp_path):
    require("helm")
    require("kustomize")
    entry = "helmCharts: [{name: api, repo: 'oci://registry.example', valuesInline: {replicas: 8}}]"
    assert peaks(scan(tmp_path, {**chart(), "prod/kustomization.yaml": entry})) == {"prod": 40}


@pytest.mark.parametrize(
    ("path", "replicas", "is_gap"),
    [
        ("chart/eu-west-1.yaml", 8, True),
        ("values-eu.yaml", 8, True),
        ("chart/minikube.yaml", 1, False),
        ("redis/values.yaml", 8, False),
    ],
)
def test_a_file_that_names_no_environment_and_scales_a_chart_up(tmp_path, path, replicas, is_gap):
    require("helm")
    assert bool(said(scan(tmp_path, {**chart(), path: f"replicas: {replicas}"}), "orphan-values")) == is_gap
