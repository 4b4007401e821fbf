"""Auto Scaling groups and Beanstalk environments in Terraform."""

import pytest

GROUP = """
resource "aws_db_instance" "main" {
  engine         = "postgres"
  instance_class = "db.m6g.large"
}
resource "aws_launch_template" "web" {
  user_data = base64encode(<<-EOT
    SCRIPT
  EOT
  )
}
resource "aws_autoscaling_group" "web" {
  max_size = 10
  launch_template {
    id = aws_launch_template.web.id
  }
  MORE
}
"""
EXPORTS = "export DB_HOST=${aws_db_instance.main.address} DB_POOL=4"


def group(script=EXPORTS, more=""):
    return GROUP.replace("SCRIPT", script).replace("MORE", more)


def test_the_launch_template_is_counted_once_as_its_group(scan):
    scanned = scan(group())
    assert (scanned.names, scanned.pool("web"), scanned.target("web")) == (["web"], (4, 4), "main")


def test_a_container_keeps_its_own_flags(scan):
    script = "docker run -d -e DB_HOST=${aws_db_instance.main.address} -e DB_POOL=4 example/web gunicorn -w 3 app"
    assert scan(group(script)).workload("web")["connections"][0]["per_instance"]["high"] == 12


@pytest.mark.parametrize(("percent", "peak"), [(100, (10, 11)), (125, (12, 13)), (200, (20, 20)), (-1, (10, 10))])
def test_a_refresh_may_launch_machines_first(scan, percent, peak):
    policy = f"instance_maintenance_policy {{\n max_healthy_percentage = {percent}\n }}"
    assert scan(group(more=policy)).peak_instances("web") == peak


def test_predictive_scaling_may_pass_the_maximum(scan):
    policy = """
    resource "aws_autoscaling_policy" "ahead" {
      autoscaling_group_name = aws_autoscaling_group.web.name
      predictive_scaling_configuration {
        max_capacity_breach_behavior = "IncreaseMaxCapacity"
      }
    }
    """
    assert scan(group() + policy).instances("web") == (10, None)


def test_the_nodes_of_a_cluster_are_no_workload(scan):
    assert scan(group("echo ECS_CLUSTER=main >> /etc/ecs/ecs.config")).names == []


def test_a_single_beanstalk_instance_reaches_its_coupled_database(scan):
    settings = [
        ("aws:elasticbeanstalk:environment", "EnvironmentType", "SingleInstance"),
        ("aws:rds:dbinstance", "DBEngine", "postgres"),
        ("aws:rds:dbinstance", "DBInstanceClass", "db.t4g.micro"),
    ]
    blocks = "".join(f'setting {{\n namespace = "{a}"\n name = "{b}"\n value = "{c}"\n}}\n' for a, b, c in settings)
    scanned = scan(f'resource "aws_elastic_beanstalk_environment" "shop" {{\n{blocks}}}\n')
    assert (scanned.instances("shop"), scanned.target("shop")) == ((1, 1), "shop-db")
    assert scanned.database("shop-db")["max_connections"]["high"] == 112


@pytest.mark.parametrize(("group", "target"), [("app", "main"), ("web", "none")])
def test_a_launch_templates_security_group_shows_a_client(scan, group, target):
    scanned = scan(f"""
resource "aws_db_instance" "main" {{}}
resource "aws_security_group" "app" {{}}
resource "aws_security_group" "web" {{}}
resource "aws_vpc_security_group_ingress_rule" "db" {{
  from_port                    = 5432
  referenced_security_group_id = aws_security_group.app.id
}}
resource "aws_launch_template" "baked" {{ vpc_security_group_ids = [aws_security_group.{group}.id] }}
resource "aws_autoscaling_group" "fleet" {{
  max_size = 4
  launch_template {{ id = aws_launch_template.baked.id }}
}}
""")
    assert (scanned.target("fleet") if scanned.workload("fleet")["connections"] else "none") == target
