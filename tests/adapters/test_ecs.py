import pytest

DEFINITION = """
resource "aws_ecs_task_definition" "api" {
  family = "api"
  container_definitions = jsonencode([{
    name        = "api"
    environment = [{ name = "DB_HOST", value = "db.internal" }, { name = "DB_POOL_MAX", value = "4" }]
  }])
}
"""
SERVICE = """
resource "aws_ecs_service" "api" {
  name            = "api"
  cluster         = "shop"
  task_definition = aws_ecs_task_definition.api.arn
  desired_count   = 5
  %s
}
"""


def target(resource_id, namespace="ecs"):
    return f"""
        resource "aws_appautoscaling_target" "api" {{
          service_namespace = "{namespace}"
          resource_id       = "{resource_id}"
          max_capacity      = 12
        }}
    """


@pytest.mark.parametrize(
    ("setting", "peak"),
    [
        ("", (10, 10)),
        ("deployment_maximum_percent = 150", (7, 7)),
        ("deployment_maximum_percent = 100", (5, 5)),
        ('deployment_maximum_percent = 100\ndeployment_controller { type = "CODE_DEPLOY" }', (10, 10)),
        ('deployment_maximum_percent = 100\ndeployment_configuration { strategy = "CANARY" }', (10, 10)),
        ('deployment_maximum_percent = 120\ndeployment_controller { type = "ECS" }', (6, 6)),
        ("deployment_maximum_percent = 100\ndeployment_controller { type = var.type }", (5, 10)),
        ('deployment_controller { type = "EXTERNAL" }', (10, None)),
        ('scheduling_strategy = "DAEMON"', (1, None)),
    ],
)
def test_tasks_during_a_deployment(scan, setting, peak):
    assert scan(DEFINITION + SERVICE % setting + 'variable "type" {}').peak_instances("api") == peak


@pytest.mark.parametrize(
    ("scaling", "instances"),
    [
        (target("service/shop/${aws_ecs_service.api.name}"), (12, 12)),
        (target("service/shop/api"), (12, 12)),
        (target("service/${data.aws_ecs_cluster.any.id}/api"), (12, 12)),
        (target("service/other/api"), (5, 5)),
        (target("service/shop/${aws_ecs_service.api.name}-worker"), (5, 5)),
        (target("table/api", "dynamodb"), (5, 5)),
        (
            target("service/shop/api")
            + """resource "aws_appautoscaling_scheduled_action" "sale" {
                   resource_id = aws_appautoscaling_target.api.resource_id
                   scalable_target_action { min_capacity = 30 }
                 }""",
            (30, 30),
        ),
        (
            target("service/shop/api")
            + """resource "aws_appautoscaling_policy" "forecast" {
                   resource_id = aws_appautoscaling_target.api.resource_id
                   predictive_scaling_policy_configuration { max_capacity_breach_behavior = "IncreaseMaxCapacity" }
                 }""",
            (12, None),
        ),
    ],
)
def test_scaling(scan, scaling, instances):
    assert scan(DEFINITION + SERVICE % "" + scaling + '\ndata "aws_ecs_cluster" "any" {}').instances("api") == instances


def test_a_target_of_unknown_name_is_not_green(scan):
    text = DEFINITION + SERVICE % "" + target("service/shop/${var.name}") + 'variable "name" {}'
    assert scan(text, "--max-connections", "500").status == "incomplete"


@pytest.mark.parametrize("definitions", ["var.containers", 'file("missing.json")', '"[{"'])
def test_unknown_containers_are_not_green(scan, definitions):
    hidden = f"""
        variable "containers" {{}}
        resource "aws_ecs_task_definition" "hidden" {{ container_definitions = {definitions} }}
        resource "aws_ecs_service" "hidden" {{
          task_definition = aws_ecs_task_definition.hidden.arn
          desired_count   = 1
        }}
    """
    assert scan(DEFINITION + SERVICE % "" + hidden, "--max-connections", "500").status == "incomplete"


def test_a_definition_that_nothing_runs_has_an_unknown_count(scan):
    assert scan(DEFINITION).instances("api") == (1, None)


def test_a_definition_in_json_joins_its_service_by_family(scan):
    scanned = scan(
        {
            "main.tf": (SERVICE % "").replace("aws_ecs_task_definition.api.arn", '"shop-api:7"'),
            "ecs/task.json": """
                {"family": "shop-api", "containerDefinitions": [{"name": "api", "image": "<IMAGE>",
                  "environment": [{"name": "DB_POOL_MAX", "value": "6"}],
                  "secrets": [{"name": "DATABASE_URL", "valueFrom": "/shop/url"}]}]}
            """,
        }
    )
    assert (scanned.names, scanned.pool("api")) == (["api"], (6, 6))


@pytest.mark.parametrize(("state", "peak"), [("ENABLED", 6), ("DISABLED", 0)])
def test_scheduled_tasks(scan, state, peak):
    schedule = f"""
        resource "aws_scheduler_schedule" "nightly" {{
          state = "{state}"
          target {{
            ecs_parameters {{
              task_definition_arn = aws_ecs_task_definition.api.arn
              task_count          = 3
            }}
          }}
        }}
    """
    scanned = scan(DEFINITION + schedule)
    assert (scanned.names, scanned.peak_instances("nightly")) == (["nightly"], (peak, peak))


def test_variables_that_depend_on_an_unknown_condition(scan):
    definition = """
        variable "large" {}
        resource "aws_ecs_task_definition" "api" {
          container_definitions = jsonencode([{
            name = "api"
            environment = concat(
              [{ name = "DB_POOL_MAX", value = "4" }],
              var.large ? [{ name = "DB_HOST", value = "db.internal" }, { name = "DB_POOL_MAX", value = "40" }] : [],
            )
          }])
        }
    """
    assert scan(definition + SERVICE % "").pool("api") == (4, 40)


def test_a_pipelines_definition_replaces_the_one_that_terraform_started_with(scan):
    registered = """
        {"family": "api", "containerDefinitions": [{"name": "api",
          "environment": [{"name": "DB_HOST", "value": "db.internal"}, {"name": "DB_POOL_MAX", "value": "30"}]}]}
    """
    service = SERVICE % "lifecycle { ignore_changes = [task_definition] }"
    scanned = scan({"main.tf": DEFINITION + service, "task.json": registered})
    assert (scanned.names, scanned.pool("api")) == (["api"], (30, 30))


@pytest.mark.parametrize(("rule", "tasks"), [("nightly", (1, 1)), ("uploads", (1, None)), ("elsewhere", (1, None))])
def test_only_a_schedule_in_sight_bounds_the_tasks_of_a_rule(scan, rule, tasks):
    text = f"""
resource "aws_cloudwatch_event_rule" "a" {{
  name                = "nightly"
  schedule_expression = "rate(1 day)"
}}
resource "aws_cloudwatch_event_rule" "b" {{
  name          = "uploads"
  event_pattern = "{{}}"
}}
resource "aws_cloudwatch_event_target" "import" {{
  rule = "{rule}"
  ecs_target {{ task_definition_arn = aws_ecs_task_definition.api.arn }}
}}
"""
    assert scan(DEFINITION + text).instances("import") == tasks
