"""Scanned files reach nothing outside the repository: no file, no variable of the process, no server, no program."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import commit, report, require, run, write
from support.inputs import CEILING, CHART, function, link, manifest

MARKER = "31337"
OUTSIDE = {
    "number": MARKER,
    "values.yaml": f"replicas: {MARKER}",
    "settings.env": f"DB_POOL={MARKER}",
    "vars.tfvars": f"size = {MARKER}",
    "parent.hcl": f"inputs = {{ size = {MARKER} }}",
    "connguard.yaml": f"databases: {{main: {{max_connections: {MARKER}}}}}",
    "ignore": "api.yaml",
    "base/api.yaml": manifest(replicas=MARKER),
    "base/kustomization.yaml": "resources: [api.yaml]",
    "module/main.tf": function(MARKER),
    "chart/Chart.yaml": "apiVersion: v2\nname: other\nversion: 1.0.0\n",
    "chart/templates/api.yaml": manifest("other", MARKER),
    "start.sh": f"gunicorn -w {MARKER} app:app",
    "template.yaml": "Resources: {F: {Type: 'AWS::Lambda::Function', Properties: {ReservedConcurrentExecutions: 31337,"
    " Environment: {Variables: {DB_POOL: 1}}}}}",
}
SIZED = 'variable "size" {}\n' + function("var.size")
TEMPLATED = CHART | {"chart/templates/api.yaml": manifest(replicas="{{ .Values.replicas }}")}
SERVERLESS = (
    "service: s\nprovider:\n  name: aws\n  environment: {DB_POOL: 1}\nfunctions:\n  f:\n    reservedConcurrency: "
)
REPLACEMENT = (
    "replacements: [{source: {kind: ConfigMap, fieldPath: 'data.{'},"
    " targets: [{select: {kind: Deployment}, fieldPaths: [spec.replicas]}]}]"
)
GCLOUD = "gcloud run deploy api --set-env-vars DB_HOST=db"


def configured(text, files=None):
    return (files or {"api.yaml": manifest()}) | {"connguard.yaml": text}


def kustomized(text):
    return {"api.yaml": manifest(), "kustomization.yaml": f"resources: [api.yaml]\n{text}"}


def depending(repository):
    dependency = f"dependencies: [{{name: other, version: 1.0.0, repository: '{repository}'}}]"
    return {"chart/Chart.yaml": CHART["chart/Chart.yaml"] + dependency, "chart/templates/api.yaml": manifest()}


# OUT stands for the folder outside, which is reached by a relative path, an absolute one, or a link.
REFERENCES = {
    "file": {"main.tf": function('file("OUT/number")')},
    "templatefile": {"main.tf": function('templatefile("OUT/number", {})')},
    "abspath": {"main.tf": function('file(abspath("OUT/number"))')},
    "fileset": {"main.tf": function('length(fileset("OUT", "num*")) * 31330 + 7')},
    "module": {"main.tf": 'module "m" { source = "OUT/module" }'},
    "download": {
        "main.tf": 'module "m" { source = "a/b/c" }',
        ".terraform/modules/modules.json": '{"Modules": [{"Key": "m", "Source": "a/b/c", "Dir": "OUT/module"}]}',
    },
    "terragrunt source": {"terragrunt.hcl": 'terraform { source = "OUT/module" }'},
    "terragrunt include": {"terragrunt.hcl": 'include { path = "OUT/parent.hcl" }', "main.tf": SIZED},
    "terragrunt read": {"terragrunt.hcl": 'inputs = read_terragrunt_config("OUT/parent.hcl").inputs', "main.tf": SIZED},
    "paths": configured("environments: {prod: {paths: [., OUT/base]}}"),
    "var_files": configured("environments: {prod: {var_files: [OUT/vars.tfvars]}}", {"main.tf": SIZED}),
    "pointer": configured("workloads: {api: {pool: {file: OUT/values.yaml, key: replicas}}}"),
    "pattern": configured(r"workloads: {api: {pool: {file: OUT/number, pattern: '(\d+)'}}}"),
    "helm values": configured("environments: {prod: {helm: [{chart: chart, values: [OUT/values.yaml]}]}}", TEMPLATED),
    "helm chart": configured("environments: {prod: {helm: [{chart: OUT/chart}]}}"),
    "helm dependency": depending("file://OUT/chart"),
    "helm files": CHART | {"chart/templates/api.yaml": manifest(replicas='{{ .Files.Get "OUT/number" }}')},
    "kustomize base": {"kustomization.yaml": "resources: [OUT/base]"},
    "kustomize file": {"kustomization.yaml": "Resources: [OUT/base/api.yaml]"},
    "kustomize patch": kustomized("patches: [{path: OUT/base/api.yaml}]"),
    "kustomize envs": kustomized("configMapGenerator: [{name: a, envs: [OUT/settings.env]}]"),
    "kustomize files": kustomized("configMapGenerator: [{name: a, files: ['{=OUT/number']}]\n" + REPLACEMENT),
    "kustomize chart": kustomized("helmGlobals: {chartHome: OUT}\nhelmCharts: [{name: chart}]"),
    "serverless": {"serverless.yml": SERVERLESS + "${file(OUT/values.yaml):replicas}"},
    "gcloud variables": {"deploy.sh": "gcloud run deploy api --max-instances 1 --env-vars-file OUT/values.yaml"},
    "gcloud source": {"deploy.sh": f". OUT/settings.env\n{GCLOUD} --max-instances $DB_POOL"},
    "start script": {"api.yaml": manifest() + "          command: [sh, OUT/start.sh]\n"},
}
LINKS = {
    "manifest": ({}, {"api.yaml": "base/api.yaml"}),
    "terraform": ({}, {"main.tf": "module/main.tf"}),
    "tfvars": ({"main.tf": SIZED}, {"terraform.tfvars": "vars.tfvars"}),
    "config": ({"api.yaml": manifest()}, {"connguard.yaml": "connguard.yaml"}),
    "values": (TEMPLATED, {"chart/values.yaml": "values.yaml"}),
    "templates": (CHART, {"chart/templates": "chart/templates"}),
    "subchart": (depending(""), {"chart/charts/other": "chart"}),
    "cloudformation": ({}, {"template.yaml": "template.yaml"}),
}


@pytest.fixture
def repository(tmp_path):
    require("helm", "kustomize")
    write(tmp_path / "outside", OUTSIDE)
    (tmp_path / "repository").mkdir()
    return tmp_path / "repository"


def assert_unseen(root, *arguments):
    done = run(root, "scan", "--format", "json", *arguments)
    assert done.exit_code in (0, 1, 2, 3)
    assert MARKER not in done.output.replace(",", "")


@pytest.mark.parametrize("way", ["../outside", "absolute", "./door"])
@pytest.mark.parametrize("name", REFERENCES)
def test_no_reference_leads_outside(repository, name, way):
    place = str(repository.parent / "outside") if way == "absolute" else way
    link(repository, {"door": "../outside", "chart/door": "../../outside"})
    write(repository, {path: text.replace("OUT", place) for path, text in REFERENCES[name].items()})
    assert_unseen(repository)


@pytest.mark.parametrize("name", ["file", "module", "terragrunt include", "pointer", "kustomize base", "serverless"])
def test_the_same_reference_is_followed_inside(repository, name):
    write(repository / "vendor", {path: text for path, text in OUTSIDE.items() if path != "connguard.yaml"})
    write(repository, {path: text.replace("OUT", "./vendor") for path, text in REFERENCES[name].items()})
    assert MARKER in run(repository, "scan", "--format", "json").output


@pytest.mark.parametrize("name", LINKS)
def test_a_link_to_the_outside_is_not_read_and_not_green(repository, name):
    files, links = LINKS[name]
    write(repository, files | {"fits.yaml": manifest("fits")})
    link(repository, {path: repository.parent / "outside" / target for path, target in links.items()})
    assert run(repository, "scan", *CEILING).exit_code in (2, 3)
    assert_unseen(repository)
    commit(repository)
    assert_unseen(repository, "--base", "HEAD")


def test_a_linked_gitignore_hides_nothing(repository):
    link(write(repository, {"api.yaml": manifest(replicas=400)}), {".gitignore": "../outside/ignore"})
    assert report(repository, *CEILING)["status"] == "over"


def test_the_git_folder_is_outside(repository):
    commit(repository, {"main.tf": function('file(".git/number")')})
    assert_unseen(write(repository, {".git/number": MARKER}))


@pytest.mark.parametrize(
    "files",
    [
        {"terragrunt.hcl": 'inputs = { size = get_env("SIZE") }', "main.tf": SIZED},
        {"terragrunt.hcl": 'inputs = { size = run_cmd("printenv", "SIZE") }', "main.tf": SIZED},
        {"main.tf": SIZED},
        {"api.yaml": manifest(replicas="${SIZE}")},
        CHART | {"chart/templates/api.yaml": manifest(replicas='{{ env "SIZE" }}')},
        {"serverless.yml": SERVERLESS + "${env:SIZE}"},
        {"deploy.sh": f"{GCLOUD} --max-instances $SIZE"},
        {"Makefile": f"deploy:\n\t{GCLOUD} --max-instances $(SIZE) --min-instances $(shell printenv SIZE)\n"},
        {"api.yaml": manifest() + "          command: [sh, -c, 'gunicorn -w $SIZE app:app']\n"},
    ],
)
def test_the_process_environment_is_out_of_reach(repository, monkeypatch, files):
    monkeypatch.setenv("SIZE", MARKER)
    monkeypatch.setenv("TF_VAR_size", MARKER)
    assert_unseen(write(repository, files))


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as listening:
        listening.asked = []
        threading.Thread(target=listening.serve_forever, args=(0.01,)).start()
        yield listening
        listening.shutdown()


REMOTE = {
    "module": {"main.tf": 'module "m" { source = "git::URL/m.git" }'},
    "dependency": depending("URL"),
    "schema": TEMPLATED | {"chart/values.schema.json": '{"$ref": "URL/schema.json"}'},
    "base": {"kustomization.yaml": "resources: ['URL/api.yaml']"},
    "component": kustomized("components: ['URL/a.git//b']"),
    "patch": kustomized("patches: [{path: 'URL/patch.yaml'}]"),
    "merge patch": kustomized('patchesStrategicMerge: ["URL/patch.yaml"]'),
    "generator": kustomized("configMapGenerator: [{name: a, files: ['a=URL/a']}]"),
    "odd key": kustomized("configMapGenerator: [{name: a, files: ['{=URL/a']}]"),
    "two lines": kustomized('patchesStrategicMerge: ["URL/patch.yaml#\\n"]'),
    "two lines in a path": kustomized('openapi: {path: "URL/a.json#\\n"}'),
    "openapi": kustomized("openapi: {path: 'URL/a.json'}"),
    "replacement": kustomized("replacements: [{path: 'URL/a.yaml'}]"),
    "transformer": kustomized("transformers: ['URL/a.yaml']"),
    "chart": kustomized("helmCharts: [{name: a, repo: 'URL', version: 1.0.0}]"),
}


@pytest.mark.parametrize("name", REMOTE)
def test_nothing_is_downloaded(repository, server, name):
    url = f"http://127.0.0.1:{server.server_port}"
    assert_unseen(write(repository, {path: text.replace("URL", url) for path, text in REMOTE[name].items()}))
    assert server.asked == []


@pytest.mark.parametrize(
    "files",
    [
        configured("environments: {prod: {helm: [{chart: chart, release: '--output-dir=TARGET'}]}}", TEMPLATED),
        configured("environments: {prod: {helm: [{chart: chart, namespace: 'a --output-dir=TARGET'}]}}", TEMPLATED),
        {"--output=written/kustomization.yaml": "resources: [-o]", "--output=written/-o": manifest()},
    ],
)
def test_no_name_becomes_an_option(repository, files):
    target = str(repository.parent / "written")
    assert_unseen(write(repository, {path: text.replace("TARGET", target) for path, text in files.items()}))
    assert list(repository.parent.rglob("written")) == []


def test_no_ref_becomes_an_option(repository):
    commit(repository, {"api.yaml": manifest()})
    assert run(repository, "scan", "--base=--output=written").exit_code == 2
    assert not (repository / "written").exists()


def test_init_writes_nothing_through_a_link(repository):
    link(repository, {".github": "../outside"})
    commit(repository, {"api.yaml": manifest()})
    assert run(repository, "init", "--workflow").exit_code == 2
    assert not (repository.parent / "outside" / "workflows").exists()
