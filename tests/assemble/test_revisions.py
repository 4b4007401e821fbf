"""A service that names a family of which the files hold two task definitions."""

import pytest
from support.layouts import peaks, scan

REVISION = """
resource "aws_ecs_task_definition" "{}" {{
  family = "api"
  container_definitions = jsonencode([
    {{ name = "logs", image = "registry.example/logs" }},
    {{ name = "app", image = "registry.example/api", environment = [
      {{ name = "DATABASE_URL", value = "postgres://db.internal/app" }}, {{ name = "DB_POOL", value = "{}" }}] }},
  ])
}}
"""
SERVICE = """
resource "aws_ecs_service" "api" {
  name            = "api"
  task_definition = "api"
  desired_count   = 2
}
"""


@pytest.mark.parametrize(("pools", "peak"), [((2, 50), (8, 200)), ((50, 2), (8, 200)), ((5, 5), 20)])
def test_either_may_run(tmp_path, pools, peak):
    text = "".join(REVISION.format(label, pool) for label, pool in zip(("blue", "green"), pools, strict=True))
    assert peaks(scan(tmp_path, {"main.tf": text + SERVICE})) == {"default": peak}
