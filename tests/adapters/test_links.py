"""A client in one root finds the right one of two databases in another."""

import pytest
from support import named, report, write

DATABASES = """
resource "aws_db_instance" "orders" { identifier = "orders" }
resource "aws_db_instance" "ledger" { identifier = "ledger" }
"""
FUNCTION = """
resource "aws_lambda_function" "api" {
  environment { variables = { DB_HOST = %s } }
}
"""
SERVICE = """
resource "aws_ecs_task_definition" "api" {
  container_definitions = jsonencode([{ name = "api", secrets = [{ name = "DB_HOST", valueFrom = %s }] }])
}
resource "aws_ecs_service" "api" { task_definition = aws_ecs_task_definition.api.arn }
"""
PARAMETER = """
resource "aws_ssm_parameter" "host" {
  name  = "/shop/host"
  value = aws_db_instance.ledger.address
}
"""
SECRET = """
resource "aws_secretsmanager_secret" "hosts" { name = "shop/hosts" }
resource "aws_secretsmanager_secret_version" "hosts" {
  secret_id     = aws_secretsmanager_secret.hosts.id
  secret_string = jsonencode({ first = aws_db_instance.orders.address, second = aws_db_instance.ledger.address })
}
"""
STATE = """
terraform {
  backend "s3" {
    bucket = "states"
    key    = "data.tfstate"
  }
}
output "host" { value = aws_db_instance.ledger.address }
output "hosts" { value = { first = aws_db_instance.orders.address, second = aws_db_instance.ledger.address } }
"""
READS_STATE = """
data "terraform_remote_state" "data" {
  backend = "s3"
  config  = { bucket = "states", key = "data.tfstate" }
}
"""
READS_SECRET = """
data "aws_secretsmanager_secret" "hosts" { name = "shop/hosts" }
data "aws_secretsmanager_secret_version" "hosts" { secret_id = data.aws_secretsmanager_secret.hosts.id }
"""
CASES = {
    "parameter by name": (PARAMETER, SERVICE % '"/shop/host"'),
    "parameter by data source": (
        PARAMETER,
        'data "aws_ssm_parameter" "host" { name = "/shop/host" }' + FUNCTION % "data.aws_ssm_parameter.host.value",
    ),
    "field by ARN": (SECRET, SERVICE % '"arn:aws:secretsmanager:eu-west-1:1:secret:shop/hosts:second::"'),
    "field by reference": (SECRET + SERVICE % '"${aws_secretsmanager_secret.hosts.arn}:second::"', ""),
    "field by data source": (SECRET, READS_SECRET + SERVICE % '"${data.aws_secretsmanager_secret.hosts.arn}:second::"'),
    "decoded field": (
        SECRET,
        READS_SECRET + FUNCTION % "jsondecode(data.aws_secretsmanager_secret_version.hosts.secret_string).second",
    ),
    "remote state": (STATE, READS_STATE + FUNCTION % "data.terraform_remote_state.data.outputs.host"),
    "nested output": (STATE, READS_STATE + FUNCTION % "data.terraform_remote_state.data.outputs.hosts.second"),
    "local state": (
        'output "host" { value = aws_db_instance.ledger.address }',
        """data "terraform_remote_state" "data" {
             backend = "local"
             config  = { path = "../data/terraform.tfstate" }
           }"""
        + FUNCTION % "data.terraform_remote_state.data.outputs.host",
    ),
    "DNS record": (
        """resource "aws_route53_zone" "inner" { name = "shop.internal" }
           resource "aws_route53_record" "db" {
             zone_id = aws_route53_zone.inner.zone_id
             name    = "books"
             type    = "CNAME"
             records = [aws_db_instance.ledger.address]
           }""",
        FUNCTION % '"books.shop.internal"',
    ),
    "registry module": (
        """module "host" {
             source = "terraform-aws-modules/ssm-parameter/aws"
             name   = "/shop/host"
             value  = aws_db_instance.ledger.address
           }""",
        SERVICE % '"/shop/host"',
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_link(scan, case):
    data, application = CASES[case]
    assert scan({"data/main.tf": DATABASES + data, "app/main.tf": application}).target("api") == "ledger"


def test_kubernetes_objects_that_terraform_writes(scan):
    scanned = scan(
        DATABASES
        + """
        resource "kubernetes_secret_v1" "db" {
          metadata { name = "db" }
          data = { DB_HOST = aws_db_instance.ledger.address }
        }
        resource "kubernetes_deployment_v1" "api" {
          metadata { name = "api" }
          spec {
            replicas = 2
            strategy {
              rolling_update { max_surge = 3 }
            }
            template {
              spec {
                container {
                  env_from {
                    secret_ref { name = kubernetes_secret_v1.db.metadata[0].name }
                  }
                  env {
                    name  = "DB_POOL_MAX"
                    value = 7
                  }
                }
              }
            }
          }
        }
        resource "kubernetes_horizontal_pod_autoscaler_v2" "api" {
          metadata { name = "api" }
          spec {
            max_replicas = 9
            scale_target_ref {
              kind = "Deployment"
              name = "api"
            }
          }
        }
        """
    )
    assert (scanned.target("api"), scanned.peak_instances("api"), scanned.pool("api")) == ("ledger", (12, 12), (7, 7))


@pytest.mark.parametrize(("lifecycle", "pool"), [("", (8, 8)), ("lifecycle { ignore_changes = [value] }", (1, None))])
def test_a_number_in_a_parameter_counts_unless_it_is_a_placeholder(scan, lifecycle, pool):
    parameter = f'resource "aws_ssm_parameter" "pool" {{\nname = "/pool"\nvalue = "8"\n{lifecycle}\n}}'
    service = SERVICE.replace("DB_HOST", "DB_POOL_MAX") % "aws_ssm_parameter.pool.arn"
    assert scan(parameter + service).pool("api") == pool


@pytest.mark.parametrize(("key", "is_client"), [("database.url", True), ("ingress.class", False)])
def test_a_helm_release_is_a_client_if_its_values_say_so(scan, key, is_client):
    value = "postgres://db.internal/app" if is_client else "nginx"
    release = f'resource "helm_release" "wiki" {{\nset {{\nname = "{key}"\nvalue = "{value}"\n}}\n}}'
    assert bool(scan(release).workload("wiki")["connections"]) is is_client


def test_the_release_of_a_database_server_is_no_client(scan):
    release = 'resource "helm_release" "db" {\nchart = "postgresql"\nset {\nname = "db.host"\nvalue = "x"\n}\n}'
    assert scan(release).workload("db")["connections"] == []


def test_a_module_whose_secrets_are_named_after_their_parameters(scan):
    terraform = """
        resource "aws_ssm_parameter" "all" {
          for_each = toset(["DB_PASSWORD"])
          name     = "/shop/${each.key}"
        }
        module "api" {
          source  = "git::https://git.test/ecs.git"
          secrets = [for p in aws_ssm_parameter.all : { name = basename(p.arn), valueFrom = p.arn }]
        }
    """
    assert scan(terraform).workload("api")["connections"]


def test_a_size_that_terraform_passes_to_a_local_chart_is_a_gap(scan):
    release = """
        resource "helm_release" "api" {
          chart  = "${path.module}/chart"
          values = [yamlencode({ replicaCount = 50 })]
        }
    """
    assert "unread-containers" in scan(release).rules


def test_a_secret_is_found_by_its_complete_arn(tmp_path):
    terraform = """
        resource "aws_db_instance" "orders" {}
        resource "aws_db_instance" "audit" {}
        resource "aws_secretsmanager_secret" "url" { name = "shop/url" }
        resource "aws_secretsmanager_secret_version" "url" {
          secret_id     = aws_secretsmanager_secret.url.id
          secret_string = "postgres://app@${aws_db_instance.orders.endpoint}/app"
        }
        resource "aws_lambda_function" "api" {
          environment {
            variables = { DB_SECRET_ARN = "arn:aws:secretsmanager:eu-west-1:123456789012:secret:shop/url-x7KqPa" }
          }
        }
    """
    (connection,) = named(report(write(tmp_path, {"main.tf": terraform})), "workload", "api")["connections"]
    assert connection["target"] == "aws_db_instance.orders"
