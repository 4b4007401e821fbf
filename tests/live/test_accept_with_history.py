"""connguard accept --aws"""

from datetime import UTC, datetime, timedelta

import pytest
from support import run, write

FLEET = """
resource "aws_db_instance" "orders" {
  identifier     = "orders"
  engine         = "postgres"
  instance_class = "db.t4g.small"
}
resource "aws_lambda_function" "api" {
  function_name                  = "api"
  reserved_concurrent_executions = 150
  environment {
    variables = { DB_HOST = aws_db_instance.orders.address, DB_POOL_MAX = "2" }
  }
}
"""


@pytest.fixture
def over(account, tmp_path):
    account.client("rds").create_db_instance(
        DBInstanceIdentifier="orders",
        DBInstanceClass="db.t4g.small",
        Engine="postgres",
        MasterUsername="root",
        MasterUserPassword="test-only",
        AllocatedStorage=20,
    )
    return write(tmp_path, {"main.tf": FLEET})


@pytest.mark.parametrize("given", [(), ("--reason", "pools fill lazily")])
def test_the_highest_count_that_was_seen_is_the_reason(over, account, given):
    seen = datetime.now(UTC) - timedelta(3)
    dimensions = [{"Name": "DBInstanceIdentifier", "Value": "orders"}]
    point = {"MetricName": "DatabaseConnections", "Dimensions": dimensions, "Timestamp": seen, "Value": 61}
    account.client("cloudwatch").put_metric_data(Namespace="AWS/RDS", MetricData=[point])
    assert run(over, "accept", "--aws", *given).exit_code == 0
    config = (over / "connguard.yaml").read_text()
    assert all(part in config for part in ("peak: 300", "61 connections", str(seen.date()), *given[1:]))
    assert run(over, "scan").exit_code == 0


def test_without_history_a_reason_is_needed(over):
    done = run(over, "accept", "--aws")
    assert (done.exit_code, (over / "connguard.yaml").exists()) == (2, False)
    assert "No history of orders was found" in done.output
