import pytest
from support import commit, git, run, write

from connguard.catalog import FOLDER, table
from connguard.catalog.modules import stand_in

LIST = '[{ name = "DB_HOST", value = "db.internal" }, { name = "DB_POOL_MAX", value = "7" }]'
MAP = '{ DB_HOST = "db.internal", DB_POOL_MAX = "7" }'
CONTAINERS = f"container_definitions = {{ app = {{ environment = {LIST} }} }}"
ECS = "terraform-aws-modules/ecs/aws"
RUN = "GoogleCloudPlatform/cloud-run/google"


def module(name, source, *inputs):
    return "\n".join((f'module "{name}" {{', f'source = "{source}"', *inputs, "}\n"))


@pytest.mark.parametrize(
    ("source", "version", "expected"),
    [
        ("terraform-aws-modules/rds-aurora/aws", None, "rds-aurora"),
        ("terraform-aws-modules/rds-aurora/aws", "~> 5.2", "rds-aurora-5"),
        ("terraform-aws-modules/rds-aurora/aws", ">= 4.0, < 6.0.0", "rds-aurora-5"),
        ("terraform-aws-modules/rds-aurora/aws", ">= 4.0", "rds-aurora"),
        ("terraform-aws-modules/rds-aurora/aws", "99.0.0", None),
        ("terraform-aws-modules/rds-aurora/aws", ">= 99", None),
        ("tfr:///terraform-aws-modules/rds-aurora/aws?version=5.3.0", None, "rds-aurora-5"),
        ("registry.terraform.io/terraform-aws-modules/lambda/aws", "7.1.0", "lambda"),
        ("git::https://github.com/terraform-aws-modules/terraform-aws-lambda.git?ref=v7.2.0", None, "lambda"),
        (
            "git@github.com:terraform-aws-modules/terraform-aws-ecs.git//modules/service?ref=4712fe0",
            None,
            "ecs-service",
        ),
        ("github.com/cloudposse/terraform-null-label?ref=tags/0.25.0", None, "cloudposse-label"),
        ("terraform-aws-modules/lambda/aws//modules/alias", None, None),
        ("app.terraform.io/terraform-aws-modules/lambda/aws", None, None),
        ("github.com/someone/terraform-aws-lambda", None, None),
    ],
)
def test_spellings_and_versions(source, version, expected):
    found = stand_in(source, version)
    assert (found and found.name) == expected


def test_every_row_has_a_stand_in_that_evaluates_without_inputs(scan):
    rows = table("modules")["module"]
    assert {row["stand_in"] for row in rows} == {folder.name for folder in (FOLDER / "stand_ins").iterdir()}
    calls = (module(f"m{at}", row["sources"][0], f'version = "{row["majors"][1]}.0.0"') for at, row in enumerate(rows))
    assert "unreadable-file" not in scan("".join(calls)).rules


@pytest.mark.parametrize(
    ("source", "inputs", "peak"),
    [
        (f"{ECS}//modules/service", [CONTAINERS], 20),
        (f"{ECS}//modules/service", [CONTAINERS, "autoscaling_max_capacity = null"], 20),
        (f"{ECS}//modules/service", [CONTAINERS, "enable_autoscaling = false"], 2),
        (f"{ECS}//modules/service", [CONTAINERS, "desired_count = 14"], 28),
        (f"{ECS}//modules/service", [CONTAINERS, "autoscaling_scheduled_actions = { a = { max_capacity = 30 } }"], 60),
        (
            f"{ECS}//modules/service",
            ["container_definitions = { app = {} }", f"container_definition_defaults = {{ environment = {LIST} }}"],
            20,
        ),
        (ECS, [f"services = {{ api = {{ {CONTAINERS}, autoscaling_max_capacity = 3 }} }}"], 6),
        (
            "terraform-aws-modules/lambda/aws",
            [
                f"environment_variables = {MAP}",
                "event_source_mapping = { queue = { scaling_config = { maximum_concurrency = 15 } } }",
            ],
            15,
        ),
        (
            "terraform-aws-modules/lambda/aws",
            [
                f"environment_variables = {MAP}",
                "event_source_mapping = { queue = { scaling_config = { maximum_concurrency = 15 } } }",
                'allowed_triggers = { web = { service = "apigateway" } }',
            ],
            1000,
        ),
        (RUN, [f"env_vars = {LIST}"], 4),
        (RUN, [f"env_vars = {LIST}", 'template_annotations = { owner = "shop" }'], 200),
        (
            f"{RUN}//modules/v2",
            [f"containers = [{{ env_vars = {MAP} }}]", "template_scaling = { max_instance_count = 6 }"],
            12,
        ),
        (f"{RUN}//modules/job-exec", [f"env_vars = {LIST}", "task_count = 5"], 5),
        (f"{RUN}//modules/secure-cloud-run", [f"env_vars = {LIST}", 'service_name = "api"'], 4),
        ("cloudposse/ecs-web-app/aws", ['name = "api"', f"container_environment = {LIST}"], 2),
        ("cloudposse/ecs-web-app/aws", ['name = "api"', f"environment = {LIST}", "autoscaling_enabled = true"], 4),
    ],
)
def test_compute_module(scan, source, inputs, peak):
    scanned = scan(module("api", source, *inputs))
    assert (scanned.names, scanned.peak_instances("api"), scanned.pool("api")) == (["api"], (peak, peak), (7, 7))


def test_cloudposse_modules_together(scan):
    scanned = scan(
        module("label", "cloudposse/label/null", 'namespace = "Shop"', 'name = "api"')
        + module(
            "container",
            "cloudposse/ecs-container-definition/aws",
            'environment = [{ name = "DB_POOL_MAX", value = "99" }]',
            f"map_environment = {MAP}",
        )
        + module(
            "service",
            "cloudposse/ecs-alb-service-task/aws",
            "context = module.label.context",
            "container_definition_json = module.container.json_map_encoded_list",
        )
        + module(
            "scaling",
            "cloudposse/ecs-cloudwatch-autoscaling/aws",
            'cluster_name = "shop"',
            "service_name = module.service.service_name",
            "max_capacity = 8",
        )
    )
    assert (scanned.instances("shop-api"), scanned.pool("shop-api")) == ((8, 8), (7, 7))


SETTING = '[{ name = "max_connections", value = "321" }]'
AURORA = ("terraform-aws-modules/rds-aurora/aws", 'name = "books"', 'engine = "aurora-postgresql"')
SQL = ("GoogleCloudPlatform/sql-db/google//modules/postgresql", 'name = "books"', 'database_version = "POSTGRES_16"')


@pytest.mark.parametrize(
    ("call", "output", "ceiling"),
    [
        (
            ("terraform-aws-modules/rds/aws", 'identifier = "books"', 'engine = "postgres"', f"parameters = {SETTING}"),
            "db_instance_address",
            321,
        ),
        ((*AURORA, 'instance_class = "db.r6g.8xlarge"', "instances = { one = {} }"), "cluster_endpoint", 5000),
        (
            (
                *AURORA,
                'instance_class = "db.r6g.8xlarge"',
                "instances = { one = {} }",
                f"db_parameter_group_parameters = {SETTING}",
            ),
            "cluster_endpoint",
            5000,
        ),
        (
            (*AURORA, "instances = { one = {} }", f"cluster_parameter_group = {{ parameters = {SETTING} }}"),
            "cluster_endpoint",
            321,
        ),
        ((*AURORA, 'version = "~> 4.0"', 'instance_type = "db.r6g.8xlarge"'), "this_rds_cluster_endpoint", 5000),
        (SQL, "private_ip_address", 25),
        ((*SQL, f"database_flags = {SETTING}"), "private_ip_address", 321),
    ],
)
def test_database_module(scan, call, output, ceiling):
    client = module(
        "api", "terraform-aws-modules/lambda/aws", f"environment_variables = {{ DB_HOST = module.db.{output} }}"
    )
    scanned = scan(module("db", *call) + client + 'resource "aws_db_instance" "other" {}')
    assert (scanned.target("api"), scanned.database("books")["max_connections"]["low"]) == ("books", ceiling)


def test_the_proxy_module_takes_ninety_percent(scan):
    scanned = scan(
        module("db", "terraform-aws-modules/rds/aws", 'identifier = "books"', f"parameters = {SETTING}")
        + module(
            "proxy",
            "terraform-aws-modules/rds-proxy/aws",
            "target_db_instance = true",
            "db_instance_identifier = module.db.db_instance_identifier",
        )
        + module(
            "api",
            "terraform-aws-modules/lambda/aws",
            "environment_variables = { DB_HOST = module.proxy.proxy_endpoint, DB_POOL_MAX = 1 }",
        )
    )
    assert scanned.database("books")["peak"]["high"] == 288


def collected(name, *inputs):
    return module(name, f"github.com/cds-snc/terraform-modules//{name}?ref=v11.0.0", *inputs)


SCALED = ('service_name = "api"', 'cluster_name = "c"', "enable_autoscaling = true", "autoscaling_max_capacity = 30")


def test_modules_from_a_repository_of_several(scan):
    secrets = '[{ name = "DATABASE_URL", valueFrom = module.rds.proxy_connection_string_arn }]'
    scanned = scan(
        collected("rds", 'name = "orders"')
        + collected("ecs", *SCALED, f"container_secrets = {secrets}")
        + collected("lambda", 'name = "f"', "reserved_concurrent_executions = 4", f"environment_variables = {MAP}")
    )
    assert (scanned.peak_instances("api"), scanned.instances("f")) == ((60, 60), (4, 4))
    assert scanned.target("api") == "orders-proxy"


def test_a_remedy_names_the_input_that_was_written(tmp_path):
    write(tmp_path, {"main.tf": collected("ecs", *SCALED, f"container_environment = {LIST}")})
    assert "autoscaling_max_capacity 30 → " in run(tmp_path, "scan", "--max-connections", "200").output


@pytest.mark.parametrize(
    ("inputs", "is_client"),
    [
        ([f'definition = jsonencode([{{ image = "app", environment = {LIST} }}])'], True),
        (['db_password = "x"', "allocated_storage = 20"], False),
        (['db_password = "x"', "allocated_storage = 20", 'image = "app"'], True),
    ],
)
def test_signs_among_an_unread_modules_inputs(scan, inputs, is_client):
    assert bool(scan(module("m", "acme/thing/aws", *inputs)).workload("m")["connections"]) == is_client


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("git::https://github.com/acme/infra.git//modules/f", (4, 4)),
        ("github.com/Acme/infra//modules/f?ref=main", (4, 4)),
        ("github.com/acme/infra//modules/f?ref=v1.0.0", (1, None)),
        ("github.com/other/infra//modules/f", (1, None)),
    ],
)
def test_a_git_source_in_the_scanned_repository(scan, tmp_path, source, expected):
    function = 'resource "aws_lambda_function" "this" { reserved_concurrent_executions = 4 }'
    commit(tmp_path, {"modules/f/main.tf": function})
    git(tmp_path, "remote", "add", "origin", "git@github.com:acme/infra.git")
    assert scan({"live/main.tf": module("f", source, 'db_host = "db.internal"')}).instances("f") == expected


def test_a_var_file_that_terragrunt_generates(scan):
    function = """
        variable "limit" { default = 1 }
        resource "aws_lambda_function" "f" { reserved_concurrent_executions = var.limit }
    """
    unit = """
        generate "values" {
          path      = "terragrunt.auto.tfvars"
          if_exists = "overwrite"
          contents  = <<-EOF
            image = "${get_env("IMAGE")}"
            limit = 12
          EOF
        }
    """
    scanned = scan({"live/main.tf": function, "live/terragrunt.hcl": unit})
    assert scanned.instances("f") == (12, 12)
    assert "unreadable-module" not in scanned.rules


@pytest.mark.parametrize(("ignores", "count"), [("true", (3, None)), ("false", (3, 3))])
def test_a_module_that_is_told_to_ignore_its_count(scan, ignores, count):
    inputs = 'name = "api"', "desired_count = 3", f"ignore_changes_desired_count = {ignores}"
    assert scan(module("api", "cloudposse/ecs-alb-service-task/aws", *inputs)).instances("api") == count
