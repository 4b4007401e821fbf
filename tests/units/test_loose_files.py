import json

import pytest
from support import named, report, run, write
from support.layouts import CONFIG, deployment, peaks, places, said, scan

from connguard.formats import placeholders, yaml
from connguard.model.values import plain


@pytest.mark.parametrize("hole", ["${N}", "$COUNT", "${N:-1}", "{{ n }}", "{{ .Values.n | int }}", "__N__", "<%= n %>"])
@pytest.mark.parametrize("name", ["api.yaml", "api.yaml.j2", "api.TMPL"])
def test_a_placeholder_is_unknown(tmp_path, name, hole):
    scanned = scan(tmp_path, {name: deployment(replicas=hole)})
    assert peaks(scanned) == {"default": (5, None)}
    assert places(scanned) == (f"{name}:5", f"{name}:15")


def test_what_a_shell_or_an_operator_fills_in_stays_text():
    text = "kind: Pod\nargs: [echo $HOME $$ ${A:-b}]\nfile: |\n  a: ${B}\n  c: d\n---\nkind: Template\nx: ${{C}}\n"
    pod, template = placeholders.documents(text, "a.yaml")
    assert pod.get("args", 0).text() == "echo $HOME $$ ${A:-b}"
    assert pod.child("file").text() == "a: ${B}\nc: d\n"
    assert template.child("x").text() == "${{C}}"


def test_the_process_environment_fills_no_placeholder(tmp_path, monkeypatch):
    monkeypatch.setenv("COUNT", "3")
    assert peaks(scan(tmp_path, {"api.yaml": deployment(replicas="${COUNT}")})) == {"default": (5, None)}


def test_json_with_a_byte_order_mark_and_a_space_in_its_path(tmp_path):
    text = json.dumps(plain(yaml.document(deployment(), "")), indent="\t").replace("\n", "\r\n")
    assert peaks(scan(tmp_path, {"my app/api.JSON": text.encode("utf-8-sig")})) == {"default": 10}


@pytest.mark.parametrize(
    ("text", "is_gap"),
    [
        ("apiVersion: apps/v1\nkind: Deployment\nspec: [", True),
        ("apiVersion: v1\nkind: List\nitems:\n- kind: StatefulSet\n  spec: [", True),
        (deployment("job").replace("spec:\n", "spec:\n{% if big %}\n", 1), True),
        (deployment("job").replace("Deployment", "${KIND}"), True),
        (deployment("job").encode("utf-16"), True),
        ("apiVersion: v1\nkind: VerticalPodAutoscaler\nspec:\n  target:\n    kind: Deployment\n  x: [", False),
        ("steps: [", False),
        (b"\0\1\2", False),
        ("", False),
    ],
)
def test_an_unreadable_document_is_a_gap_only_if_it_matters(tmp_path, text, is_gap):
    scanned = scan(tmp_path, {"api.yaml": deployment(), "other.yaml": text})
    assert peaks(scanned) == {"default": 10}
    assert ("other.yaml" in said(scanned, "unreadable-file")) == is_gap


def test_a_link_out_of_the_repository_is_not_followed(tmp_path):
    root = write(tmp_path / "repository", {"api.yaml": deployment()})
    (root / "link.yaml").symlink_to(write(tmp_path, {"outside.yaml": deployment("outside", 30)}) / "outside.yaml")
    scanned = scan(root, {})
    assert peaks(scanned) == {"default": 10}
    assert "outside the repository" in said(scanned, "unreadable-file")


def test_standard_input(tmp_path):
    done = run(
        write(tmp_path, {"connguard.yaml": CONFIG}), "scan", "-", "--format", "json", input=deployment(replicas=7)
    )
    assert peaks(json.loads(done.stdout)) == {"default": 35}


def test_files_that_only_look_like_deployments_are_no_gap(tmp_path):
    files = {
        "api.yaml": deployment(),
        "config/backend-prod.tf": '# for -backend-config\nbucket  = "state"\nencrypt = true\n',
        "README.md.gotmpl": "# Usage\n\nApply this:\n```\napiVersion: apps/v1\nkind: Deployment\n```\n",
    }
    assert scan(tmp_path, files)["status"] == "ok"


@pytest.mark.parametrize("name", ["shop.md.yaml", "shop.md.example.com/api.yaml"])
def test_md_within_a_path_does_not_hide_a_manifest(tmp_path, name):
    assert peaks(scan(tmp_path, {name: deployment(replicas=7)})) == {"default": 35}


@pytest.mark.parametrize(
    "text", ['bucket = "logs"\ninstances = "40"', 'bucket = "logs"\nclass = "db.t3.micro"', "autoscale = true"]
)
def test_variables_in_a_tf_file_are_not_taken_for_backend_settings(tmp_path, text):
    assert "config/prod.tf" in said(
        scan(tmp_path, {"api.yaml": deployment(), "config/prod.tf": text}), "unreadable-file"
    )


@pytest.mark.parametrize("name", ["live/terragrunt.stack.hcl", "prod.tfdeploy.hcl"])
def test_a_stack_is_a_gap(tmp_path, name):
    assert "is a stack, which is not read" in said(
        scan(tmp_path, {"api.yaml": deployment(), name: ""}), "orphan-values"
    )


def test_a_definition_before_a_workload_moves_no_line(tmp_path):
    definition = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec: {group: [broken\n---\n"
    pod = "{spec: {containers: [{name: api, env: [{name: DB_HOST, value: db}]}]}}"
    api = f"apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: api}}\nspec:\n  replicas: 7\n  template: {pod}\n"
    write(tmp_path, {"all.yaml": definition + api})
    instances = named(report(tmp_path), "workload", "api")["instances"]
    assert (instances["high"], instances["source"]["line"]) == (7, 9)
