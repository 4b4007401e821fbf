"""What runs or scales code without an adapter is never passed over."""

import pytest

URL = "postgres://app@db.internal/app"
SERVICE = f"""
resource "aws_ecs_task_definition" "api" {{
  family                = "api"
  container_definitions = jsonencode([{{
    name        = "app"
    environment = [{{ name = "DATABASE_URL", value = "{URL}" }}, {{ name = "DB_POOL", value = "5" }}]
  }}])
}}
resource "aws_ecs_service" "api" {{
  name            = "api"
  task_definition = aws_ecs_task_definition.api.arn
  desired_count   = 2
}}
"""
CEILING = ("--max-connections", "500")
PLATFORMS = {
    "web-app.tf": 'resource "azurerm_linux_web_app" "other" {\n  app_settings = { SETTING = "VALUE" }\n}\n',
    "beanstalk.tf": """
        resource "aws_elastic_beanstalk_environment" "other" {
          setting {
            name  = "SETTING"
            value = "VALUE"
          }
        }
    """,
    "batch.yaml": """
        Resources:
          other:
            Type: AWS::Batch::JobDefinition
            Properties: {ContainerProperties: {Environment: [{Name: SETTING, Value: "VALUE"}]}}
    """,
    "app-runner.yaml": """
        Resources:
          other:
            Type: AWS::AppRunner::Service
            Properties:
              SourceConfiguration:
                ImageRepository: {ImageConfiguration: {RuntimeEnvironmentVariables: [{Name: SETTING, Value: "VALUE"}]}}
    """,
    "other/app.yaml": 'runtime: python313\nenv_variables: {SETTING: "VALUE"}\n',
    "copilot/manifest.yml": 'name: other\ntype: Backend Service\nvariables: {SETTING: "VALUE"}\n',
}


@pytest.mark.parametrize("file", PLATFORMS)
@pytest.mark.parametrize(("name", "value", "status"), [("DATABASE_URL", URL, "incomplete"), ("LOG", "info", "ok")])
def test_another_platform_is_a_client_if_it_is_given_a_database(scan, file, name, value, status):
    scanned = scan(
        {"main.tf": SERVICE, file: PLATFORMS[file].replace("SETTING", name).replace("VALUE", value)}, *CEILING
    )
    assert (scanned.status, bool(scanned.workload("other")["connections"])) == (status, status != "ok")


def test_machines_whose_start_script_refers_to_a_database_are_clients(scan):
    scanned = scan("""
        resource "aws_db_instance" "orders" {
          engine = "postgres"
        }
        resource "aws_launch_template" "workers" {
          user_data = base64encode("export DB=${aws_db_instance.orders.address}")
        }
    """)
    assert (scanned.target("workers"), scanned.instances("workers")) == ("orders", (1, None))


@pytest.mark.parametrize(
    ("source", "inputs", "instances"),
    [
        ("acme/ecs-autoscaling/aws", "name = aws_ecs_service.api.name\nscale_max_capacity = 40", (40, 40)),
        ("git::https://example.com/scaling.git", 'service = "api"\nmax_tasks = 40', (40, 40)),
        ("acme/ecs-autoscaling/aws", "name = aws_ecs_service.api.name", (2, None)),
        ("acme/ecs-autoscaling/aws", 'service = "web"\nmax_tasks = 40', (2, 2)),
        ("acme/ecs-alarms/aws", "name = aws_ecs_service.api.name\nmax_count = 40", (2, 2)),
    ],
)
def test_a_remote_module_that_scales_a_service(scan, source, inputs, instances):
    assert scan(f'{SERVICE}module "extra" {{\nsource = "{source}"\n{inputs}\n}}\n').instances("api") == instances


@pytest.mark.parametrize(
    "starter",
    [
        '"aws_sfn_state_machine" "import" {\ndefinition = jsonencode({ TaskDefinition = ARN })\n}',
        '"aws_pipes_pipe" "import" {\ntarget_parameters {\necs_task_parameters { task_definition_arn = ARN }\n}\n}',
    ],
)
def test_tasks_that_are_started_from_a_services_definition_add_to_it(scan, starter):
    scanned = scan(f"{SERVICE}resource {starter.replace('ARN', 'aws_ecs_task_definition.api.arn')}\n", *CEILING)
    assert (scanned.status, scanned.instances("import"), scanned.pool("import")) == ("incomplete", (1, None), (5, 5))


@pytest.mark.parametrize(
    ("server", "name"),
    [
        ('resource "aiven_pg" "small" {}', "aiven_pg.small"),
        ('module "small" {\nsource = "acme/rds/aws"\ninstance_class = "db.t4g.micro"\n}', "module.small"),
    ],
)
def test_a_client_of_an_unmodelled_server_is_not_charged_to_the_only_known_one(scan, server, name):
    function = """
        resource "aws_lambda_function" "%s" {
          reserved_concurrent_executions = 100
          environment { variables = { DB_HOST = %s, DB_POOL_MAX = 2 } }
        }
    """
    large = 'resource "aws_db_instance" "large" {\nengine = "postgres"\ninstance_class = "db.m7g.2xlarge"\n}\n'
    text = large + server + function % ("a", "aws_db_instance.large.address") + function % ("b", f"{name}.host")
    scanned = scan(text)
    assert (scanned.status, scanned.target("a"), scanned.target("b")) == ("incomplete", "large", name)
    assert scan({"connguard.yaml": f"databases: {{{name}: {{max_connections: 25}}}}"}).status == "over"
