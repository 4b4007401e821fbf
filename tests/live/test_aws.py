import json
import re
from pathlib import Path

import pytest
from support import ends, named, report, write

from live import CONFIG, aws, live, placed, said

URL = "postgres://app:hunter2@db.internal/app"
FUNCTION = """
resource "aws_lambda_function" "api" {
  function_name                  = "api"
  reserved_concurrent_executions = 20
  environment {
    variables = { DATABASE_URL = "postgres://app@db.internal/app", DB_POOL_MAX = "2" }
  }
}
"""
QUEUE = """
resource "aws_lambda_event_source_mapping" "jobs" {
  function_name    = aws_lambda_function.api.arn
  event_source_arn = "arn:aws:sqs:us-east-1:123456789012:jobs"
  scaling_config { maximum_concurrency = 5 }
}
"""
SERVICE = """
resource "aws_ecs_service" "web" {
  name            = "web"
  cluster         = "shop"
  desired_count   = 2
  task_definition = aws_ecs_task_definition.web.arn
}
resource "aws_appautoscaling_target" "web" {
  resource_id  = "service/shop/web"
  max_capacity = 6
}
resource "aws_ecs_task_definition" "web" {
  family = "web"
  container_definitions = jsonencode([{
    name        = "app"
    environment = [{ name = "DB_POOL", value = "5" }]
    secrets     = [{ name = "DATABASE_URL", valueFrom = "/shop/database-url" }]
  }])
}
"""
DATABASE = """
resource "aws_db_instance" "orders" {
  identifier     = "orders"
  engine         = "postgres"
  instance_class = "db.r6g.large"
}
""" + FUNCTION.replace('DATABASE_URL = "postgres://app@db.internal/app"', "DB_HOST = aws_db_instance.orders.address")
SCALED = {"ServiceNamespace": "ecs", "ResourceId": "service/shop/web", "ScalableDimension": "ecs:service:DesiredCount"}
LOGIN = {"MasterUsername": "app", "MasterUserPassword": "test-only-password"}


@pytest.fixture
def shop(tmp_path):
    return write(tmp_path, CONFIG | {"main.tf": FUNCTION})


def figure(scanned, key, name="main"):
    return ends(named(scanned, "database", name)[key])


def definition(pool):
    secrets = [{"name": "DATABASE_URL", "valueFrom": "/shop/database-url"}]
    app = {"name": "app", "image": "shop/web", "memory": 64, "secrets": secrets}
    return {"family": "web", "containerDefinitions": [app | {"environment": [{"name": "DB_POOL", "value": str(pool)}]}]}


def service(account, name="web", pool=5, percent=200):
    ecs = account.client("ecs")
    ecs.create_cluster(clusterName="shop")
    arn = ecs.register_task_definition(**definition(pool))["taskDefinition"]["taskDefinitionArn"]
    ecs.create_service(cluster="shop", serviceName=name, taskDefinition=arn, desiredCount=2)
    account.deployment = {"deploymentConfiguration": {"maximumPercent": percent}}


def uncapped_queue(account):
    account.client("sqs").create_queue(QueueName="jobs")
    queue = "arn:aws:sqs:us-east-1:123456789012:jobs"
    account.client("lambda").create_event_source_mapping(FunctionName="api", EventSourceArn=queue)


def instance(account, name="orders", size="db.r6g.large", max_connections=None):
    """Returns its host."""
    rds, group = account.client("rds"), {}
    if max_connections:
        group = {"DBParameterGroupName": name}
        rds.create_db_parameter_group(DBParameterGroupFamily="postgres16", Description="tuned", **group)
        setting = {"ParameterName": "max_connections", "ParameterValue": max_connections, "ApplyMethod": "immediate"}
        rds.modify_db_parameter_group(Parameters=[setting], **group)
    made = rds.create_db_instance(DBInstanceIdentifier=name, DBInstanceClass=size, Engine="postgres", **LOGIN, **group)
    return made["DBInstance"]["Endpoint"]["Address"]


def test_a_raised_reservation_is_over_and_a_function_on_the_second_page_is_found(shop, account):
    account.function("api", 70, DATABASE_URL=URL, DB_POOL_MAX="2")
    account.function("images", 300, BUCKET="images")
    account.function("report", 10, DATABASE_URL=URL, DB_POOL_MAX="3")
    scanned = live(shop, "--aws")
    assert (report(shop)["status"], scanned["exit"], figure(scanned, "peak")) == ("ok", 1, (170, 170))
    assert placed(scanned, "drift") == [("api: instances is 20 in the files, and 70 live.", "main.tf", 3)]
    assert named(scanned, "workload", "aws_lambda_function.api")["instances"]["origin"] == "live"
    assert len(said(scanned, "not-in-files")) == 1 and account.calls.count("lambda:ListFunctions") == 2
    assert "hunter2" not in str(scanned) and aws.SECRET_KEY not in str(scanned)


def test_a_function_that_lost_its_reservation_takes_what_the_account_has_left(shop, account):
    account.limit = 3000
    account.function("api", DATABASE_URL=URL, DB_POOL_MAX="2")
    account.function("images", 300)
    assert figure(live(shop, "--aws"), "peak") == (5400, 5400)


def test_a_live_queue_limit_replaces_the_written_one(shop, account):
    write(shop, {"queue.tf": QUEUE})
    account.function("api", 20, DATABASE_URL=URL, DB_POOL_MAX="2")
    uncapped_queue(account)
    assert (figure(report(shop), "peak"), figure(live(shop, "--aws"), "peak")) == ((10, 10), (40, 40))


def test_a_name_that_the_files_know_only_in_part_is_matched(tmp_path, account):
    text = FUNCTION.replace('= "api"', '= "${var.stage}-api"') + 'variable "stage" {}\n'
    write(tmp_path, CONFIG | {"main.tf": text})
    account.function("blue-api", 30, DATABASE_URL=URL, DB_POOL_MAX="2")
    assert figure(live(tmp_path, "--aws"), "peak") == (60, 60)


def test_a_function_that_cloudformation_named_is_matched(tmp_path, account):
    variables = {"DATABASE_URL": "postgres://app@db.internal/app", "DB_POOL_MAX": "2"}
    properties = {"ReservedConcurrentExecutions": 20, "Environment": {"Variables": variables}}
    template = {"Resources": {"Api": {"Type": "AWS::Lambda::Function", "Properties": properties}}}
    write(tmp_path, CONFIG | {"template.json": json.dumps({"AWSTemplateFormatVersion": "2010-09-09"} | template)})
    account.function("shop-Api-x7Kq2", 30, **variables)
    assert (figure(report(tmp_path), "peak"), figure(live(tmp_path, "--aws"), "peak")) == ((40, 40), (60, 60))


def test_ecs_goes_by_the_running_revision_its_target_and_its_scheduled_actions(tmp_path, account):
    write(tmp_path, CONFIG | {"main.tf": SERVICE})
    service(account, pool=8, percent=150)
    account.client("ecs").register_task_definition(**definition(99))
    scaling = account.client("application-autoscaling")
    scaling.register_scalable_target(MinCapacity=1, MaxCapacity=4, **SCALED)
    assert figure(live(tmp_path, "--aws"), "peak") == (48, 48)
    action = {
        "ScheduledActionName": "sale",
        "Schedule": "cron(0 8 * * ? *)",
        "ScalableTargetAction": {"MaxCapacity": 20},
    }
    scaling.put_scheduled_action(**action, **SCALED)
    scanned = live(tmp_path, "--aws")
    assert (scanned["exit"], figure(scanned, "peak")) == (1, (240, 240))
    assert [line for *_, line in placed(scanned, "drift")] == [9, 15]


def test_a_lone_task_definition_takes_the_count_of_the_service_that_runs_it(tmp_path, account):
    write(tmp_path, CONFIG | {"task-definition.json": json.dumps(definition(5))})
    service(account, "storefront")
    scanned = live(tmp_path, "--aws")
    assert (report(tmp_path)["status"], scanned["status"], figure(scanned, "peak")) == ("incomplete", "ok", (20, 20))


def test_a_resized_database_has_the_ceiling_of_its_new_class(tmp_path, account):
    write(tmp_path, {"main.tf": DATABASE})
    account.function("api", 60, DB_HOST=instance(account, size="db.t4g.micro"), DB_POOL_MAX="2")
    instance(account, "someone-elses")
    scanned = live(tmp_path, "--aws")
    assert scanned["exit"] == 1 and figure(scanned, "max_connections", "orders")[1] < 120
    assert [each["id"] for each in scanned["environments"][0]["databases"]] == ["aws_db_instance.orders"]
    assert placed(scanned, "drift")[0][1:] == ("main.tf", 4)


@pytest.mark.parametrize("match", ["", '    match: ["orders.*"]\n'])
def test_a_parameter_group_beats_the_declared_ceiling_of_a_database_in_no_file(shop, account, match):
    write(shop, {"connguard.yaml": CONFIG["connguard.yaml"] + "    others: {bi: 3}\n" + match})
    host = instance(account, max_connections="60")
    write(shop, {"main.tf": FUNCTION.replace("db.internal", host)})
    account.function("api", 20, DATABASE_URL=URL.replace("db.internal", host), DB_POOL_MAX="2")
    scanned = live(shop, "--aws")
    assert (scanned["exit"], figure(scanned, "max_connections"), figure(scanned, "peak")) == (1, (60, 60), (43, 43))
    assert "main: max_connections is 200 in the config, and 60 live." in said(scanned, "drift")


def test_a_parameter_group_that_is_denied_leaves_the_ceiling_unknown(tmp_path, account):
    write(tmp_path, {"main.tf": DATABASE})
    account.function("api", 20, DB_HOST=instance(account, max_connections="60"), DB_POOL_MAX="2")
    account.faults["rds:DescribeDBParameters"] = [(403, "AccessDenied")]
    scanned = live(tmp_path, "--aws")
    assert (scanned["exit"], figure(scanned, "max_connections", "orders")) == (3, (0, None))
    assert "Allow rds:DescribeDBParameters" in said(scanned, "live-unread")[0]


def test_an_aurora_writer_goes_by_its_cluster(tmp_path, account):
    rds, engine = account.client("rds"), {"Engine": "aurora-mysql", "DBClusterIdentifier": "orders"}
    host = rds.create_db_cluster(**engine, **LOGIN)["DBCluster"]["Endpoint"]
    rds.create_db_instance(DBInstanceIdentifier="orders-1", DBInstanceClass="db.t3.medium", **engine)
    account.function("api", 20, DATABASE_URL=f"mysql://app@{host}/app", DB_POOL_MAX="2")
    scanned = live(tmp_path, "--aws")
    assert (scanned["exit"], figure(scanned, "max_connections", "orders")) == (0, (90, 90))


def test_rds_proxy_holds_its_share_of_the_ceiling(tmp_path, account):
    instance(account, max_connections="200")
    account.function("api", 500, DB_HOST="front.proxy-abc.us-east-1.rds.amazonaws.com", DB_POOL_MAX="2")
    pool = "<ConnectionPoolConfig><MaxConnectionsPercent>30</MaxConnectionsPercent></ConnectionPoolConfig>"
    target = "<Type>RDS_INSTANCE</Type><RdsResourceId>orders</RdsResourceId>"
    account.canned = {
        "rds:DescribeDBProxies": "<DBProxies><member><DBProxyName>front</DBProxyName></member></DBProxies>",
        "rds:DescribeDBProxyTargetGroups": f"<TargetGroups><member>{pool}</member></TargetGroups>",
        "rds:DescribeDBProxyTargets": f"<Targets><member>{target}</member></Targets>",
        "rds:DescribeDBProxyEndpoints": "<DBProxyEndpoints/>",
    }
    scanned = live(tmp_path, "--aws")
    assert (scanned["exit"], figure(scanned, "peak", "orders")) == (0, (60, 60))
    assert ends(named(scanned, "pooler", "front")["clients"]) == (1000, 1000)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (aws.DENIED, "Allow ecs:ListClusters"),
        (aws.THROTTLED, "kept throttling"),
        (aws.HANG, "timed out after 2 s"),
        ((403, "ExpiredTokenException"), "rejected the credentials"),
    ],
)
def test_a_call_that_fails_is_a_gap_and_the_others_still_report(shop, account, fault, cause):
    account.function("api", 25, DATABASE_URL=URL, DB_POOL_MAX="2")
    account.faults["ecs:ListClusters"] = [fault]
    scanned = live(shop, "--aws", "--timeout", "2" if fault == aws.HANG else "60")
    assert (scanned["exit"], figure(scanned, "peak")) == (3, (50, 50))
    assert cause in said(scanned, "live-unread")[0]


def test_a_function_that_could_not_be_read_keeps_its_written_figures(shop, account):
    account.function("api", 25, DATABASE_URL=URL, DB_POOL_MAX="2")
    account.faults["lambda:GetFunctionConcurrency"] = [aws.DENIED]
    scanned = live(shop, "--aws")
    assert (scanned["exit"], figure(scanned, "peak"), said(scanned, "not-running")) == (3, (40, 40), [])


def test_brief_throttling_is_retried(shop, account):
    account.function("api", 20, DATABASE_URL=URL, DB_POOL_MAX="2")
    account.faults["lambda:ListFunctions"] = [aws.THROTTLED, None]
    assert live(shop, "--aws")["exit"] == 0


def test_another_region_has_none_of_it(shop, account):
    account.function("api", 25, DATABASE_URL=URL, DB_POOL_MAX="2")
    scanned = live(shop, "--aws", "--region", "eu-west-1")
    assert (figure(scanned, "peak"), len(said(scanned, "not-running"))) == ((40, 40), 1)


def test_an_unreachable_endpoint_and_an_unknown_profile_are_gaps(shop, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    assert {"unreachable" in message for message in said(live(shop, "--aws"), "live-unread")} == {True}
    (message,) = said(live(shop, "--aws", "--profile", "gone"), "live-unread")
    assert "Check --profile" in message


def test_the_documented_policy_allows_every_call(tmp_path, account):
    service(account)
    instance(account, max_connections="60")
    account.function("api")
    live(tmp_path, "--aws")
    manual = (Path(__file__).parents[2] / "docs" / "live.md").read_text(encoding="utf-8")
    policy = json.loads(re.search(r'```json\n(\{\n  "Version".*?)```', manual, re.DOTALL)[1])
    assert len(set(account.calls)) > 12 and set(account.calls) <= set(policy["Statement"][0]["Action"])


def test_one_client_that_moved_does_not_raise_the_ceiling_for_those_that_stayed(shop, account):
    write(shop, {"jobs.tf": FUNCTION.replace('"api"', '"jobs"')})
    account.function("api", 20, DB_HOST=instance(account, max_connections="5000"), DB_POOL_MAX="2")
    account.function("jobs", 90, DATABASE_URL=URL, DB_POOL_MAX="2")
    scanned = live(shop, "--aws")
    assert (scanned["exit"], figure(scanned, "max_connections")) == (1, (200, 200))


def test_the_shared_limit_differs_once_for_all_functions(tmp_path, account):
    unreserved = FUNCTION.replace("reserved_concurrent_executions = 20", "")
    write(tmp_path, CONFIG | {"main.tf": unreserved + unreserved.replace('"api"', '"jobs"')})
    account.limit = 500
    for name in ("api", "jobs"):
        account.function(name, DATABASE_URL=URL, DB_POOL_MAX="2")
    (message,) = said(live(tmp_path, "--aws"), "drift")
    assert "the unreserved concurrency is 1,000 in the files, and 500 live" in message


SCHEDULE = """
resource "aws_scheduler_schedule" "nightly" {
  schedule_expression = "rate(1 day)"
  target { arn = aws_lambda_function.api.arn }
}
"""


def test_a_queue_that_is_in_no_file_adds_to_a_written_schedule(shop, account):
    write(shop, {"schedule.tf": SCHEDULE})
    account.function("api", 20, DATABASE_URL=URL, DB_POOL_MAX="2")
    uncapped_queue(account)
    assert (figure(report(shop), "peak"), figure(live(shop, "--aws"), "peak")) == ((2, 2), (40, 40))


def test_a_running_function_is_read_from_its_handler(tmp_path, account):
    function = FUNCTION.replace(', DB_POOL_MAX = "2"', "").replace(
        "  environment", '  handler = "app.run"\n  filename = "${path.module}/code"\n  environment'
    )
    engine = "import os, sqlalchemy\nsqlalchemy.create_engine(os.environ['DATABASE_URL'], pool_size={}, max_overflow=0)"
    code = {"code/app.py": engine.format(2), "code/other.py": engine.format(30), "code/requirements.txt": "sqlalchemy"}
    write(tmp_path, CONFIG | code | {"main.tf": function})
    account.function("api", 20, DATABASE_URL=URL)
    scanned = live(tmp_path, "--aws")
    assert (figure(report(tmp_path), "peak"), figure(scanned, "peak")) == ((40, 40), (40, 40))
    assert not said(scanned, "drift")


ADMITTED = """
resource "aws_security_group" "api" {}
resource "aws_security_group" "orders" {
  ingress {
    from_port       = 5432
    to_port         = 5432
    security_groups = [aws_security_group.api.id]
  }
}
resource "aws_db_instance" "orders" {
  identifier             = "orders"
  engine                 = "postgres"
  instance_class         = "db.r6g.large"
  vpc_security_group_ids = [aws_security_group.orders.id]
}
resource "aws_lambda_function" "api" {
  function_name                  = "api"
  reserved_concurrent_executions = 20
  vpc_config { security_group_ids = [aws_security_group.api.id] }
}
"""


def test_a_client_that_only_a_security_group_gives_away_is_still_one(tmp_path, account):
    write(tmp_path, {"main.tf": ADMITTED})
    instance(account)
    account.function("api", 70)
    scanned = live(tmp_path, "--aws")
    assert (figure(scanned, "peak", "orders"), scanned["exit"]) == ((0, None), 3)
