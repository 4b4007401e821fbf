import json

import pytest
from support import named, require, write
from support.layouts import chart, deployment, peaks, places, said, scan

BASE = {"base/kustomization.yaml": "resources: [api.yaml]", "base/api.yaml": deployment()}
REMOTE = "https://user:s3cr3t@git.example/apps//forge?ref=v1"


@pytest.fixture(autouse=True)
def kustomize():
    require("kustomize")


def overlay(text):
    return {**BASE, "prod/kustomization.yaml": f"resources: [../base]\n{text}"}


JSON_PATCH = """patches:
- target: {kind: Deployment}
  patch: |
    - op: replace
      path: /spec/replicas
      value: 9"""
MERGE_PATCH = """patchesStrategicMerge:
- |
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api}
  spec: {replicas: 9}"""
TRANSFORMER = """transformers:
- |
  apiVersion: builtin
  kind: ReplicaCountTransformer
  metadata: {name: count}
  replica: {name: api, count: 9}
  fieldSpecs: [{path: spec/replicas, kind: Deployment}]"""


@pytest.mark.parametrize(
    ("text", "line"), [("replicas:\n- name: api\n  count: 9", 4), (JSON_PATCH, 7), (MERGE_PATCH, 7), (TRANSFORMER, 7)]
)
def test_a_number_is_traced_to_the_overlay(tmp_path, text, line):
    scanned = scan(tmp_path, overlay(text))
    assert peaks(scanned) == {"prod": 45}
    assert places(scanned) == (f"prod/kustomization.yaml:{line}", "base/api.yaml:15")


@pytest.mark.parametrize("kind", ["configMap", "secret"])
def test_a_component_and_a_generator(tmp_path, kind):
    files = overlay("components: [../large]")
    files["base/api.yaml"] = (
        deployment().partition("            - name: DB_POOL")[0] + f"          envFrom: [{{{kind}Ref: {{name: env}}}}]"
    )
    files["large/kustomization.yaml"] = f"kind: Component\n{kind}Generator: [{{name: env, envs: [app.env]}}]"
    files["large/app.env"] = "RETRIES=12\nDB_POOL=12\n"
    scanned = scan(tmp_path, files)
    assert peaks(scanned) == {"prod": 24}
    assert places(scanned)[1] == "large/app.env:2"


def test_a_secret_whose_file_is_not_committed_fails_nothing(tmp_path):
    scanned = scan(tmp_path, overlay("secretGenerator: [{name: db, envs: [secret.env]}]"))
    assert (scanned["status"], peaks(scanned)) == ("ok", {"prod": 10})


def test_an_included_environment_is_a_unit_and_a_stray_manifest_is_not(tmp_path):
    files = {
        **BASE,
        "kustomization.yaml": "resources: [staging, prod]",
        "staging/kustomization.yaml": "resources: [../base]",
        "prod/kustomization.yaml": "resources: [../staging]\nreplicas: [{name: api, count: 8}]",
        "prod/old.yaml": deployment("old", 50),
    }
    scanned = scan(tmp_path, files)
    assert peaks(scanned) == {"prod": 40, "staging": 10}
    assert "prod/old.yaml" in said(scanned, "left-out")


def test_local_and_remote_charts(tmp_path):
    require("helm")
    kustomization = """
        helmGlobals: {chartHome: ../charts}
        helmCharts:
          - {name: api, releaseName: shop, valuesFile: sizes.yaml, valuesInline: {pool: 3}}
          - {name: cache, repo: "https://charts.example", version: 1.0.0, valuesInline: {replicas: 9}}
    """
    files = {**chart("charts/api"), "prod/kustomization.yaml": kustomization, "prod/sizes.yaml": "pool: 7\nreplicas: 6"}
    scanned = scan(tmp_path, files)
    assert (scanned["status"], peaks(scanned)) == ("ok", {"prod": 18})
    assert places(scanned) == ("prod/sizes.yaml:2", "prod/kustomization.yaml:3")


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("", "ok"),
        ("patches: [{path: own.yaml}]", "ok"),
        ("replicas: [{name: forge, count: 30}]", "incomplete"),
        ("patches: [{path: forge.yaml}]", "incomplete"),
        ("configMapGenerator: [{name: forge, behavior: merge, literals: [DB_HOST=db]}]", "incomplete"),
    ],
)
def test_a_remote_base_is_left_out_and_matters_if_it_is_sized_or_given_a_database(tmp_path, text, status):
    files = {**BASE, "prod/kustomization.yaml": f'resources: [../base, "{REMOTE}"]\n{text}'}
    files |= {"prod/own.yaml": deployment(), "prod/forge.yaml": deployment("forge").replace("  replicas: 2\n", "")}
    scanned = scan(tmp_path, files)
    assert scanned["status"] == status
    assert named(scanned, "workload", "api")["instances"]["high"] == 2
    assert not said(scanned, "render-failed")
    assert "s3cr3t" not in json.dumps(scanned)


@pytest.mark.parametrize(
    "text",
    [
        "resources: [../../outside.yaml]",
        "resources: [OUTSIDE]",
        "Resources: [link.yaml]",
        'resources: [../base]\npatchesStrategicMerge: ["{/../../../../../../..OUTSIDE"]',
        "resources: [../base]\npatches: [{Path: OUTSIDE}]",
        "resources: [../base]\nconfigMapGenerator: [{name: a, files: [key=OUTSIDE]}]",
        'resources: [../base]\ntransformers: ["{apiVersion: builtin, kind: PatchTransformer, path: OUTSIDE}"]',
    ],
)
def test_nothing_outside_the_repository_is_read(tmp_path, text):
    outside = write(tmp_path, {"outside.yaml": deployment(replicas=31337)}) / "outside.yaml"
    root = write(tmp_path / "repository", {**BASE, "prod/kustomization.yaml": text.replace("OUTSIDE", str(outside))})
    (root / "prod/link.yaml").symlink_to(outside)
    scanned = scan(root, {})
    assert "outside the repository" in said(scanned, "render-failed")
    assert "31337" not in json.dumps(scanned)


def test_a_plugin_is_not_run(tmp_path):
    files = overlay("generators: [plugin.yaml]")
    files["prod/plugin.yaml"] = "apiVersion: example.com/v1\nkind: Apps\nmetadata: {name: apps}"
    scanned = scan(tmp_path, files)
    assert peaks(scanned) == {"prod": 10}
    assert "never run" in said(scanned, "render-failed")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a/kustomization.yaml": "resources: [../b]", "b/kustomization.yaml": "resources: [../a]"}, "each other"),
        ({"a/kustomization.yaml": "resources: [gone.yaml]"}, "a/gone.yaml could not be read"),
        ({"a/kustomization.yaml": "resources: ["}, "a/kustomization.yaml could not be read"),
        (overlay("replicas: [{name: gone, count: 3}]"), "resource with name gone does not match"),
    ],
)
def test_a_failed_build_names_the_cause(tmp_path, files, cause):
    assert cause in said(scan(tmp_path, files), "render-failed")


def test_a_failure_deep_in_a_component_is_told_by_its_cause(tmp_path):
    patch = "patches: [{target: {kind: Deployment}, patch: '- {op: replace, path: /spec/gone/x, value: 1}'}]"
    files = {
        "base/app.yaml": deployment(),
        "base/kustomization.yaml": "resources: [app.yaml]\ncomponents: [../part]\n",
        "part/kustomization.yaml": f"kind: Component\n{patch}\n",
        "prod/kustomization.yaml": "resources: [../base]\n",
    }
    message = said(scan(tmp_path, files), "render-failed")
    assert "could not be rendered: in 'part': replace operation does not apply" in message and '"' not in message


def test_a_missing_manifest_is_a_gap_and_the_rest_is_counted(tmp_path):
    whole = {"a/app.yaml": deployment(), "a/kustomization.yaml": "resources: [app.yaml]"}
    expected = peaks(scan(tmp_path / "whole", whole))
    scanned = scan(tmp_path / "part", whole | {"a/kustomization.yaml": "resources: [crd.yaml, app.yaml, role.yaml]"})
    assert peaks(scanned) == expected != {}
    assert "a/crd.yaml and 1 more could not be read" in said(scanned, "render-failed")
