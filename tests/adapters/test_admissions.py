"""Rights that show a client which no variable shows."""

import pytest

IN_THE_GROUP = "vpc_config { security_group_ids = [aws_security_group.shared.id] }"
ROOT = f"""
resource "aws_db_instance" "main" {{}}
resource "aws_security_group" "shared" {{}}
resource "aws_vpc_security_group_ingress_rule" "in" {{
  from_port                    = 5432
  referenced_security_group_id = aws_security_group.shared.id
}}
resource "aws_lambda_function" "api" {{
  environment {{ variables = {{ DB_HOST = aws_db_instance.main.address }} }}
  {IN_THE_GROUP}
}}
resource "aws_iam_role" "export" {{}}
resource "aws_iam_role_policy" "export" {{
  role   = aws_iam_role.export.id
  policy = jsonencode({{ Statement = [{{ Action = "secretsmanager:GetSecretValue", Resource = "SECRET" }}] }})
}}
resource "aws_lambda_function" "export" {{
  role = aws_iam_role.export.arn
  NETWORK
}}
"""


@pytest.mark.parametrize(
    ("secret", "network", "is_client"),
    [
        ("shop/db-login", IN_THE_GROUP, True),
        ("shop/db-login", "", False),
        ("shop/mail-key", IN_THE_GROUP, False),
        ("shop/mongo-db", IN_THE_GROUP, False),
    ],
)
def test_a_function_that_may_read_the_databases_secret_and_reach_it(scan, secret, network, is_client):
    text = ROOT.replace("SECRET", f"arn:aws:secretsmanager:*:*:secret:{secret}").replace("NETWORK", network)
    assert bool(scan(text).workload("export")["connections"]) is is_client
