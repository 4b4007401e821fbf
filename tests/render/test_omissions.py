"""Charts as pipelines install them: with values from beside the chart, and more on the command line."""

import pytest
from support import ends, named, require
from support.layouts import chart, deployment, peaks, places, said, scan

IMAGE = "registry.example/app:1"


@pytest.fixture(autouse=True)
def helm():
    require("helm")


def with_image(expression, **settings):
    files = chart(**settings)
    files["chart/templates/app.yaml"] = files["chart/templates/app.yaml"].replace(IMAGE, expression)
    return files


def test_an_image_that_only_the_pipeline_gives_is_no_gap(tmp_path):
    scanned = scan(tmp_path, with_image("{{ .Values.image.repository }}:{{ .Values.image.tag }}"))
    assert (scanned["status"], peaks(scanned)) == ("ok", {"default": 10})
    assert places(scanned) == ("chart/values.yaml:1", "chart/values.yaml:2")


def test_a_required_value_leaves_the_figures_and_a_gap_that_set_closes(tmp_path):
    files = with_image('{{ required "give a build" .Values.build }}')
    scanned = scan(tmp_path, files)
    assert (scanned["status"], peaks(scanned)) == ("incomplete", {"default": 10})
    assert "give a build" in said(scanned, "render-failed")
    config = "environments: {prod: {helm: [{chart: chart, values: [], set: {build: b7}}]}}"
    assert scan(tmp_path, files, config=config)["status"] == "ok"


def test_a_size_below_a_missing_map_is_unknown(tmp_path):
    scanned = scan(tmp_path, chart() | {"chart/templates/app.yaml": deployment("api", "{{ .Values.web.replicas }}")})
    assert ends(named(scanned, "workload", "api")["instances"]) == (1, None)
    assert said(scanned, "render-failed")


def test_nothing_stands_in_for_a_switch(tmp_path):
    files = chart() | {"chart/templates/more.yaml": "{{ if .Values.autoscaling.enabled }}{{ end }}"}
    scanned = scan(tmp_path, files)
    assert said(scanned, "render-failed")
    assert not any(environment["workloads"] for environment in scanned["environments"])


def test_a_template_of_an_absent_library_is_left_empty_and_stays_a_gap(tmp_path):
    needs = "dependencies: [{name: logs, version: 1.0.0, repository: 'https://charts.example'}]"
    scanned = scan(tmp_path, with_image(IMAGE + '{{ include "logs.suffix" . }}', extra=needs))
    assert (scanned["status"], peaks(scanned)) == ("incomplete", {"default": 10})


def test_a_chart_renders_without_the_names_and_variables_of_an_absent_dependency(tmp_path):
    files = chart(extra="dependencies: [{name: base, version: 1.0.0, repository: 'https://charts.example'}]")
    head = deployment('{{ include "base.fullname" . }}-jobs', 3).partition("          env:")[0]
    files["chart/templates/jobs.yaml"] = head + '{{- include "pod.envs" . | nindent 10 }}'
    scanned = scan(tmp_path, files)
    jobs = named(scanned, "workload", "api-jobs")
    assert (ends(jobs["instances"]), ends(jobs["connections"][0]["pool"])) == ((3, 3), (0, None))
    assert said(scanned, "render-failed")


def test_values_files_beside_the_only_chart(tmp_path):
    files = chart("deploy/api") | {
        "deploy/values-prod.yaml": "replicas: 9\n",
        "deploy/values-integration.yaml": "replicas: 3\n",
    }
    assert peaks(scan(tmp_path, files)) == {"prod": 45, "integration": 15}


def test_values_files_beside_two_charts_are_a_gap(tmp_path):
    files = chart("deploy/api") | chart("deploy/web", "web") | {"deploy/values-prod.yaml": "replicas: 9\n"}
    assert "deploy/values-prod.yaml" in said(scan(tmp_path, files), "orphan-values")


@pytest.mark.parametrize(
    ("guard", "status"),
    [
        ('{{ .Values.password | required (printf "give %s" "one") }}{{ required "and" .Values.apiToken }}', "ok"),
        ("{{ .Values.password | b64enc }}", "ok"),
        ('{{ if not .Values.token }}{{ fail "a token is needed" }}{{ end }}', "ok"),
        ('{{ if not .Values.url }}{{ "give the database\'s URL" | fail }}{{ end }}', "incomplete"),
        ('{{ if gt (int .Values.replicas) 1 }}{{ fail "more replicas need a cache" }}{{ end }}', "incomplete"),
    ],
)
def test_a_guard_hides_no_figure_and_is_no_gap_if_it_asks_for_a_credential(tmp_path, guard, status):
    scanned = scan(tmp_path, with_image(f"{IMAGE} # {guard}"))
    assert (scanned["status"], peaks(scanned)) == (status, {"default": 10})


def test_defaults_that_only_production_would_keep_are_a_gap(tmp_path):
    files = chart(values="replicas: 8\npool: 5\n") | {"chart/values-staging.yaml": "replicas: 2\n"}
    assert "chart/values.yaml" in said(scan(tmp_path, files), "orphan-values")
    scanned = scan(
        tmp_path, files, config="environments: {prod: {helm: [{chart: chart}]}}\nexclude: [values-staging.yaml]"
    )
    assert (scanned["status"], peaks(scanned)) == ("ok", {"prod": 40})


def test_a_values_file_to_fill_in_is_no_unit(tmp_path):
    assert peaks(scan(tmp_path, chart() | {"chart/values-template.yaml": "replicas: 0\n"})) == {"default": 10}


def test_an_empty_value_that_a_function_refuses_leaves_the_figures(tmp_path):
    files = with_image("app:{{ b64enc .Values.build }}")
    files["chart/values.yaml"] += "\nbuild: ~\n"
    scanned = scan(tmp_path, files)
    assert (scanned["status"], peaks(scanned)) == ("incomplete", {"default": 10})


def test_a_chart_on_bitnamis_absent_library_is_read_in_full(tmp_path):
    needs = "dependencies: [{name: common, version: 2.x.x, repository: 'oci://registry-1.docker.io/bitnamicharts'}]"
    files = chart(extra=needs)
    head = deployment('{{ include "common.names.fullname" . }}-jobs', 3).partition("          env:")[0]
    files["chart/values.yaml"] += "\nfullnameOverride: shop\nfirst: [{name: DB_POOL, value: '{{ add 3 4 }}'}]\n"
    files["chart/values.yaml"] += "more: '- {name: DATABASE_URL, value: \"postgres://db.example/app\"}'\n"
    rendered = '{{{{- include "common.tplvalues.render" (dict "value" .Values.{} "context" $) | nindent 12 }}}}\n'
    files["chart/templates/jobs.yaml"] = f"{head}          env:\n{rendered.format('first')}{rendered.format('more')}"
    scanned = scan(tmp_path, files)
    jobs = named(scanned, "workload", "shop-jobs")
    assert (ends(jobs["instances"]), ends(jobs["connections"][0]["pool"])) == ((3, 3), (7, 7))
    assert not said(scanned, "render-failed")
