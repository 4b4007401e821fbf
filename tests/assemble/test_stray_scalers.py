"""A scheduled action whose target is not known, beside a service that has an autoscaler."""

import pytest
from support.layouts import said, scan

FLEET = """
variable "target" {{}}
resource "aws_ecs_task_definition" "api" {{
  family = "api"
  container_definitions = jsonencode([{{ name = "app", image = "registry.example/api", environment = [
    {{ name = "DATABASE_URL", value = "postgres://db.internal/app" }}, {{ name = "DB_POOL", value = "2" }}] }}])
}}
resource "aws_ecs_service" "api" {{
  name            = "api"
  task_definition = aws_ecs_task_definition.api.arn
  desired_count   = 2
}}
resource "aws_appautoscaling_target" "api" {{
  service_namespace = "ecs"
  resource_id       = "service/shop/${{aws_ecs_service.api.name}}"
  max_capacity      = 4
}}
resource "aws_appautoscaling_scheduled_action" "sale" {{
  service_namespace = "ecs"
  resource_id       = var.target
  scalable_target_action {{ max_capacity = {} }}
}}
"""


@pytest.mark.parametrize(("most", "status"), [(100, "incomplete"), (4, "ok")])
def test_it_is_a_gap_if_it_could_raise_the_count(tmp_path, most, status):
    scanned = scan(tmp_path, {"main.tf": FLEET.format(most)})
    assert (scanned["status"], "It could be api" in said(scanned, "unlinked-scaler")) == (status, status != "ok")
