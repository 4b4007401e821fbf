import json
from datetime import UTC, datetime, timedelta

import pytest
from support import run, write

from live import aws, live, said

LOGIN = {"MasterUsername": "root", "MasterUserPassword": "test-only", "AllocatedStorage": 20}
ACTION = "cloudwatch:GetMetricData"


@pytest.fixture
def orders(account, tmp_path):
    """A peak of 40 on a server with a budget of more than 100."""
    made = account.client("rds").create_db_instance(
        DBInstanceIdentifier="orders", DBInstanceClass="db.t4g.small", Engine="postgres", **LOGIN
    )
    account.function("api", 20, DB_HOST=made["DBInstance"]["Endpoint"]["Address"], DB_POOL_MAX="2")
    return write(tmp_path, {"connguard.yaml": "mute: []\n"})


def record(account, metric, dimension, name, values):
    """`values` are by how many days ago they were seen."""
    times = {days: datetime.now(UTC) - timedelta(days) for days in values}
    dimensions = [{"Name": dimension, "Value": name}]
    data = [{"MetricName": metric, "Dimensions": dimensions, "Timestamp": times[n], "Value": values[n]} for n in values]
    account.client("cloudwatch").put_metric_data(Namespace="AWS/RDS", MetricData=data)


def observed(scanned):
    return {mark["measure"]: mark["value"] for mark in scanned["observed"]}


@pytest.mark.parametrize(("most", "findings", "exit_code"), [(40, 0, 0), (41, 1, 0), (190, 1, 3)])
def test_the_mark_of_two_weeks_is_set_against_the_peak(orders, account, most, findings, exit_code):
    record(account, "DatabaseConnections", "DBInstanceIdentifier", "orders", {1: 12, 9: most, 15: 999})
    record(account, "DatabaseConnections", "DBInstanceIdentifier", "another", {1: 500})
    scanned = live(orders, "--aws")
    assert observed(scanned) == {"connections": most}
    assert (len(said(scanned, "observed-above-prediction")), scanned["exit"]) == (findings, exit_code)


def test_the_mark_stands_among_the_rungs(orders, account):
    record(account, "DatabaseConnections", "DBInstanceIdentifier", "orders", {2: 55})
    ladder = run(orders, "live", "--aws").output.partition("orders: the last 14 days\n")[2].partition("\n\n")[0]
    names = [line[:24].strip() for line in ladder.splitlines()]
    assert names[-3:] == ["full scale, deploying", "most observed", "limit"]


def test_a_proxys_clients_pins_and_latency(orders, account):
    target = "<Type>RDS_INSTANCE</Type><RdsResourceId>orders</RdsResourceId>"
    account.canned = {
        "rds:DescribeDBProxies": "<DBProxies><member><DBProxyName>front</DBProxyName></member></DBProxies>",
        "rds:DescribeDBProxyTargetGroups": "<TargetGroups><member/></TargetGroups>",
        "rds:DescribeDBProxyTargets": f"<Targets><member>{target}</member></Targets>",
        "rds:DescribeDBProxyEndpoints": "<DBProxyEndpoints/>",
    }
    account.function("web", 50, DB_HOST="front.proxy-abc.us-east-1.rds.amazonaws.com", DB_POOL_MAX="2")
    figures = {"ClientConnections": 80, "DatabaseConnectionsCurrentlySessionPinned": 7}
    for metric, value in (figures | {"DatabaseConnectionsBorrowLatency": 2500}).items():
        record(account, metric, "ProxyName", "front", {0.5: value})
    scanned = live(orders, "--aws", "--days", "1")
    assert observed(scanned) == {"clients": 80, "pinned sessions": 7, "borrow latency": 3}


def test_no_figures_are_not_a_load_of_zero(orders):
    scanned = live(orders, "--aws")
    assert (scanned["exit"], scanned["observed"]) == (0, [])
    assert said(scanned, "no-history") == ["CloudWatch has no figures for orders from the last 14 days."]


def test_the_mark_on_a_later_page_is_found(orders, account):
    def page(value, **more):
        result = {"Id": "q0", "Values": [value], "Timestamps": [datetime.now(UTC).timestamp()]}
        return json.dumps({"MetricDataResults": [result], **more})

    account.pages[ACTION] = [page(5, NextToken="2"), page(33, NextToken="3"), page(6)]
    assert observed(live(orders, "--aws")) == {"connections": 33}


@pytest.mark.parametrize(("fault", "cause"), [(aws.DENIED, f"Allow {ACTION}"), (aws.THROTTLED, "kept throttling")])
def test_a_refusal_is_a_gap_unless_no_history_is_asked_for(orders, account, fault, cause):
    account.faults[ACTION] = [fault]
    scanned = live(orders, "--aws")
    assert scanned["exit"] == 3 and cause in said(scanned, "live-unread")[0]
    assert not said(scanned, "no-history")
    assert live(orders, "--aws", "--days", "0")["exit"] == 0


@pytest.mark.parametrize("match", ["", ', match: ["orders.*"]'])
def test_a_server_that_the_config_names_otherwise_has_its_history(account, tmp_path, match):
    made = account.client("rds").create_db_instance(
        DBInstanceIdentifier="orders", DBInstanceClass="db.t4g.small", Engine="postgres", **LOGIN
    )
    host = made["DBInstance"]["Endpoint"]["Address"]
    account.function("api", 20, DB_HOST=host, DB_POOL_MAX="2")
    function = f"""resource "aws_lambda_function" "api" {{
      function_name = "api"
      environment {{ variables = {{ DB_HOST = "{host}" }} }}
    }}"""
    write(tmp_path, {"connguard.yaml": f"databases:\n  main: {{max_connections: 170{match}}}\n", "main.tf": function})
    record(account, "DatabaseConnections", "DBInstanceIdentifier", "orders", {1: 190})
    scanned = live(tmp_path, "--aws")
    assert (observed(scanned), scanned["exit"]) == ({"connections": 190}, 3)
