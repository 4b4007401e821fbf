"""Connections that may lead to several servers, and sizes that another file changes."""

import json

import pytest
from support import ends

A, B = "aws_db_instance.a.address", "aws_db_instance.b.address"
SERVERS = 'variable "x" {}\n' + "".join(
    f'resource "aws_db_instance" "{name}" {{\nidentifier = "{name}"\nengine = "postgres"\n'
    'instance_class = "db.t4g.large"\n}\n'
    for name in "ab"
)


def block(header, *lines):
    return "\n".join((f"{header} {{", *lines, "}\n"))


def function(variable=f"DB_HOST = {A}", count=10):
    variables = block("environment", f"variables = {{ {variable}, DB_POOL = 2 }}")
    return block('resource "aws_lambda_function" "f"', f"reserved_concurrent_executions = {count}", variables)


def secret(content):
    return block('resource "aws_secretsmanager_secret" "s"', 'name = "app"') + block(
        'resource "aws_secretsmanager_secret_version" "s"',
        "secret_id = aws_secretsmanager_secret.s.id",
        f"secret_string = jsonencode({{ {content} }})",
    )


def record(label, target):
    return block(f'resource "aws_route53_record" "{label}"', 'name = "db.shop.internal"', f"records = [{target}]")


@pytest.mark.parametrize(
    "client",
    [
        function(f"DB_HOST = var.x ? {A} : {B}"),
        function(f'DATABASE_URL = "postgres://app@${{var.x ? {A} : {B}}}/app"'),
        function(f"DB_HOST = {{ one = {A}, two = {B} }}[var.x]"),
        function('DB_HOST = "db.shop.internal"') + record("one", A) + record("two", B),
        function("DB_SECRET_ARN = aws_secretsmanager_secret.s.arn") + secret(f"SHOP_DB_HOST = {A}, PAY_DB_HOST = {B}"),
    ],
)
def test_each_possible_server_is_charged(scan, client):
    found = scan(SERVERS + client)
    assert [ends(found.database(name)["peak"]) for name in "ab"] == [(0, 20), (0, 20)]


@pytest.mark.parametrize("host", [f'var.x ? {A} : ""', f"var.x ? {A} : aws_db_instance.a.endpoint"])
def test_ways_to_one_server_are_one_link(scan, host):
    assert ends(scan(SERVERS + function(f"DB_HOST = {host}")).database("a")["peak"]) == (20, 20)


def test_a_literal_alternative_is_a_server_of_its_own(scan):
    found = scan(SERVERS + function(f'DB_HOST = var.x ? {A} : "old.example.com"'))
    assert ends(found.database("old.example.com")["peak"]) == (0, 20)


@pytest.mark.parametrize(("content", "is_gap"), [(f"host = {A}", True), ('token = "x"', False)])
def test_a_secret_that_leads_to_a_server_leaves_a_doubt(scan, content, is_gap):
    variables = block("environment", "variables = { SETTINGS = aws_secretsmanager_secret.s.arn }")
    found = scan(SERVERS + secret(content) + block('resource "aws_lambda_function" "f"', variables))
    assert ("unread-containers" in found.rules) is is_gap


@pytest.mark.parametrize(
    ("files", "instances"),
    [
        ({"Makefile": "apply:\n\tterraform apply -var n=100\n"}, (1, 100)),
        ({"apply.sh": 'terraform apply -var="n=$COUNT"\n'}, (1, None)),
        ({"apply.sh": "terraform apply -var 'n=100'\n", "terraform.tfvars": "n = 5\n"}, (5, 100)),
        ({".github/workflows/apply.yml": "env:\n  TF_VAR_n: 100\n"}, (1, 100)),
        ({"apply.sh": "export TF_VAR_n=100\n", "terraform.tfvars": "n = 5\n"}, (5, 5)),
        ({"apply.sh": "# terraform apply -var n=100\n"}, (1, 1)),
        ({".travis.yml": "script: terraform apply -var n=100\n"}, (1, 100)),
        ({"apply.sh": "TF_VAR_n=100\n", "connguard.yaml": "environments: {default: {vars: {n: 7}}}\n"}, (7, 7)),
    ],
)
def test_a_pipeline_may_set_a_variable(scan, files, instances):
    main = SERVERS + block('variable "n"', "default = 1") + function(count="var.n")
    assert scan({"main.tf": main, **files}).instances("f") == instances


def definition(name):
    containers = f'[{{ name = "app", environment = [{{ name = "DB_HOST", value = {A} }}] }}]'
    header = f'resource "aws_ecs_task_definition" "{name}"'
    return block(header, f'family = "{name}"', f"container_definitions = jsonencode({containers})")


def service(reference="aws_ecs_task_definition.one.arn"):
    return SERVERS + definition("one") + block('resource "aws_ecs_service" "api"', f"task_definition = {reference}")


def test_the_other_choice_of_task_definition_still_counts(scan):
    either = "var.x ? aws_ecs_task_definition.one.arn : aws_ecs_task_definition.two.arn"
    assert scan(service(either) + definition("two")).instances("two") == (1, None)


@pytest.mark.parametrize(("setting", "is_open"), [("desired_count = 40", True), ('role = "deploy"', False)])
def test_an_unread_module_may_run_a_services_definition(scan, setting, is_open):
    inputs = ('source = "acme/worker/aws"', "task_definition_arn = aws_ecs_task_definition.one.arn", setting)
    assert ("unknown-instances" in scan(service() + block('module "worker"', *inputs)).rules) is is_open


def test_a_scaler_of_either_service_may_raise_each(scan):
    name = "var.x ? aws_ecs_service.api.name : aws_ecs_service.web.name"
    scaler = block(
        'resource "aws_appautoscaling_target" "t"', f'resource_id = "service/c/${{{name}}}"', "max_capacity = 9"
    )
    found = scan(service() + service().split(definition("one"))[1].replace('"api"', '"web"') + scaler)
    assert [found.instances(each) for each in ("api", "web")] == [(0, 9), (0, 9)]


def test_a_choice_of_secrets_charges_both_servers(scan):
    parameters = "".join(
        block(f'resource "aws_ssm_parameter" "{name}"', f'name = "/{name}/host"', f"value = {host}")
        for name, host in (("a", A), ("b", B))
    )
    either = "valueFrom = var.x ? aws_ssm_parameter.a.arn : aws_ssm_parameter.b.arn"
    found = scan(
        service()
        .replace("environment", "secrets")
        .replace(f"value = {A}", either)
        .replace("task_definition =", "desired_count = 1\ntask_definition =")
        + parameters
    )
    assert [ends(found.database(name)["peak"]) for name in "ab"] == [(0, None), (0, None)]


DEPLOY = "gcloud run deploy api --max-instances 5 --set-env-vars DB_HOST=db.internal,DB_POOL=5"


@pytest.mark.parametrize(
    "files", [{"package.json": json.dumps({"scripts": {"ship": DEPLOY}})}, {"justfile": f"ship:\n    {DEPLOY}\n"}]
)
def test_gcloud_in_a_task_runner(scan, files):
    assert scan(files).instances("api") == (5, 5)


def test_gcloud_updates_the_pool_of_another_files_service(scan):
    found = scan({"deploy.sh": DEPLOY, "tune.sh": "gcloud run services update api --update-env-vars DB_POOL=50"})
    assert found.pool("api") == (5, 50)


@pytest.mark.parametrize(("flags", "instances"), [("--tasks 100", (2, 100)), ("--wait", (2, 2))])
def test_an_execution_may_ask_for_more_tasks(scan, flags, instances):
    deploy = "gcloud run jobs deploy load --tasks 2 --set-env-vars DB_HOST=db.internal"
    assert scan({"run.sh": f"{deploy}\ngcloud run jobs execute load {flags}\n"}).instances("load") == instances
