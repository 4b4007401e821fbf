import pytest
from support.layouts import deployment, function, peaks, places, said, scan

WORKFLOW = ".github/workflows/ship.yml"
DEFAULTED = function(concurrency="var.max_instances", variables=()) + 'variable "max_instances" { default = 1 }\n'
TEMPLATE = """apiVersion: template.openshift.io/v1
kind: Template
parameters: [{name: COUNT, value: "1"}]
objects:
  - kind: Deployment
    apiVersion: apps/v1
    metadata: {name: api}
    spec:
      replicas: ${{COUNT}}
      strategy: {type: Recreate}
      template:
        spec:
          containers: [{name: app, env: [{name: DB_HOST, value: db}, {name: DB_POOL, value: "5"}]}]
"""


def test_a_workspace_that_a_pipeline_selects(tmp_path):
    main = function(concurrency="{ prod = 40, staging = 4 }[terraform.workspace]", variables=())
    script = "for each in staging prod; do\n  terraform workspace select $each\n  terraform apply\ndone"
    assert peaks(scan(tmp_path, {"main.tf": main, "ship.sh": script})) == {"prod": 40, "staging": 4}


def test_a_variable_that_names_the_environment(tmp_path):
    main = function(concurrency='var.stage == "prod" ? 40 : 4', variables=("stage",))
    job = (
        "{strategy: {matrix: {s: [dev, prod]}}, steps: [{run: 'terraform -chdir=tf apply -var stage=${{ matrix.s }}'}]}"
    )
    assert peaks(scan(tmp_path, {"tf/main.tf": main, WORKFLOW: f"jobs: {{a: {job}}}"})) == {"prod": 40, "dev": 4}


@pytest.mark.parametrize("name", ["${{ vars.FILE }}", "${{ vars.FILE || 'prod.tfvars' }}"])
def test_a_var_file_that_is_a_variable_adds_no_unit(tmp_path, name):
    workflow = f"jobs:\n  a:\n    steps:\n      - run: cd tf && terraform apply -var-file={name}"
    files = {"tf/main.tf": DEFAULTED, "tf/prod.tfvars": "max_instances = 40", WORKFLOW: workflow}
    assert peaks(scan(tmp_path, files)) == {"prod": 40}


def test_a_var_file_that_only_the_command_connects_to_its_root(tmp_path):
    files = {"tf/main.tf": DEFAULTED, "sizes/large.vars": "max_instances = 40\n"}
    files["Makefile"] = "apply:\n\tcd tf && terraform apply -var-file ../sizes/large.vars\n"
    assert peaks(scan(tmp_path, files)) == {"default": 40}


@pytest.mark.parametrize(
    ("name", "config", "status"),
    [
        ("prod.tfvars", "", "incomplete"),
        ("$FILE", "", "incomplete"),
        ("secrets.tfvars", "", "ok"),
        ("prod.tfvars", "environments: {prod: {vars: {max_instances: 9}}}", "ok"),
    ],
)
def test_a_var_file_that_the_repository_lacks(tmp_path, name, config, status):
    report = scan(tmp_path, {"main.tf": DEFAULTED, "ship.sh": f"terraform apply -var-file={name}"}, config=config)
    assert report["status"] == status
    assert ("not in the repository" in said(report, "unread-values")) == (status == "incomplete")


@pytest.mark.parametrize(("name", "environment"), [("terraform.tfvars", "default"), ("prod.tfvars", "prod")])
def test_a_var_file_that_git_ignores(tmp_path, name, environment):
    files = {"main.tf": DEFAULTED, ".gitignore": "*.tfvars\n", name: "max_instances = 40\n"}
    assert peaks(scan(tmp_path, files)) == {environment: 40}


@pytest.mark.parametrize(
    "files",
    [
        {"hcp/main.tf": 'resource "tfe_variable" "n" {\n  key   = "max_instances"\n  value = "40"\n}\n'},
        {"atmos.yaml": "{}", "stacks/eu.yaml": "components: {terraform: {app: {vars: {max_instances: 40}}}}"},
    ],
)
def test_a_variable_that_a_tool_around_terraform_holds(tmp_path, files):
    assert peaks(scan(tmp_path, {"app/main.tf": DEFAULTED, **files})) == {"default": (1, 40)}


def test_a_variable_that_a_pipeline_gives_to_terragrunt(tmp_path):
    unit = 'inputs = { max_instances = get_env("MOST", "1") }\n'
    files = {"app/main.tf": DEFAULTED, "app/terragrunt.hcl": unit, "ship.sh": "export MOST=40\nterragrunt apply"}
    assert peaks(scan(tmp_path, files)) == {"default": 40}


@pytest.mark.parametrize("command", ["envsubst < k8s/api.yaml", "cat k8s/api.yaml | envsubst"])
def test_placeholders_that_envsubst_fills_in(tmp_path, command):
    job = f"{{env: {{COUNT: %d}}, steps: [{{run: '{command} | kubectl apply -f -'}}]}}"
    files = {"k8s/api.yaml": deployment(replicas="${COUNT}"), WORKFLOW: f"jobs:\n  qa: {job % 1}\n  prod: {job % 8}"}
    report = scan(tmp_path, files)
    assert (peaks(report), places(report, "api", "prod")[0]) == ({"prod": 40, "qa": 5}, f"{WORKFLOW}:3")


@pytest.mark.parametrize("flags", ["-p COUNT=8", "--param-file=sizes/large.env"])
def test_parameters_of_oc_process(tmp_path, flags):
    files = {
        "app.yml": TEMPLATE,
        "sizes/large.env": "COUNT=8\n",
        "ship.sh": f"oc process -f app.yml {flags} | oc apply",
    }
    assert peaks(scan(tmp_path, files)) == {"default": 40}


@pytest.mark.parametrize("start", ["kubectl apply -f - <<EOF", "cat <<EOF | kubectl apply -f -"])
def test_a_manifest_in_a_here_document(tmp_path, start):
    report = scan(tmp_path, {"ship.sh": f"N=8\n{start}\n{deployment(replicas='$N')}EOF\n"})
    assert (peaks(report), places(report)[1]) == ({"default": 40}, "ship.sh:17")


def test_envsubst_over_a_folder(tmp_path):
    script = 'export COUNT=8\nfor file in k8s/*.yaml; do envsubst < "$file" | kubectl apply -f -; done'
    assert peaks(scan(tmp_path, {"k8s/api.yaml": deployment(replicas="${COUNT}"), "ship.sh": script})) == {
        "default": 40
    }


@pytest.mark.parametrize(("names", "peak", "status"), [("acme hooli", 20, "ok"), ("$(cat list)", 10, "incomplete")])
def test_one_manifest_for_each_tenant(tmp_path, names, peak, status):
    script = f"for each in {names}; do TENANT=$each envsubst < api.yaml | kubectl apply -f -; done"
    report = scan(tmp_path, {"api.yaml": deployment('"api-${TENANT}"'), "ship.sh": script})
    assert (peaks(report), report["status"]) == ({"default": peak}, status)


@pytest.mark.parametrize(("kind", "gaps"), [("Deployment", ["ship.sh"]), ("Job", [])])
def test_a_here_document_that_is_no_yaml_before_it_runs_is_a_gap(tmp_path, kind, gaps):
    pod = "    spec:\n      containers:\n        - name: app\n          env:\n$(cat env.yaml)\n            - name: A\n"
    script = f"kubectl apply -f - <<EOF\napiVersion: apps/v1\nkind: {kind}\nspec:\n  template:\n{pod}EOF\n"
    findings = scan(tmp_path, {"ship.sh": script})["findings"]
    assert [each["file"] for each in findings if each["rule"] == "unreadable-file"] == gaps
