import pytest
from support import ends

DATABASE = {"connguard.yaml": "databases: {main: {max_connections: 5000}}"}


def function(name, settings="", pool=1):
    return f"""
resource "aws_lambda_function" "{name}" {{
  function_name = "{name}"
  {settings}
  environment {{
    variables = {{ DB_HOST = "db.internal", DB_POOL_MAX = {pool} }}
  }}
}}
"""


def rule(name, expression, target="sync"):
    return f"""
resource "aws_cloudwatch_event_rule" "{name}" {{ schedule_expression = {expression} }}
resource "aws_cloudwatch_event_target" "{name}" {{
  rule = aws_cloudwatch_event_rule.{name}.name
  arn  = aws_lambda_function.{target}.arn
}}
resource "aws_lambda_permission" "{name}" {{
  function_name = aws_lambda_function.{target}.function_name
  principal     = "events.amazonaws.com"
  source_arn    = aws_cloudwatch_event_rule.{name}.arn
}}
"""


def url(name):
    return f'resource "aws_lambda_function_url" "{name}" {{ function_name = "{name}" }}\n'


@pytest.mark.parametrize(
    ("timeout", "expression", "runs"),
    [
        ("", '"rate(1 minute)"', (1, 1)),
        ("timeout = 300", '"rate(2 minutes)"', (3, 3)),
        ("timeout = 600", '"cron(0/5 8-17 ? * MON-FRI *)"', (2, 2)),
        ("timeout = 900", '"cron(0,2 3 L * ? *)"', (8, 8)),
        ("timeout = 240", "var.unset", (1, 4)),
        ("timeout = var.unset", '"rate(5 minutes)"', (1, 6)),
        ("timeout = 1800", '"rate(5 minutes)"', (6, 6)),
    ],
)
def test_a_schedule_starts_the_runs_that_overlap(scan, timeout, expression, runs):
    assert scan(function("sync", timeout) + rule("tick", expression)).instances("sync") == runs


def test_schedules_add_up(scan):
    text = function("sync") + rule("day", '"rate(1 day)"') + rule("hour", '"rate(1 hour)"')
    assert scan(text).instances("sync") == (2, 2)


SCHEDULER = """
resource "aws_iam_role" "clock" {}
resource "aws_iam_role" "api" {}
resource "aws_scheduler_schedule" "night" {
  schedule_expression = "rate(1 day)"
  target {
    arn      = aws_lambda_function.sync.arn
    role_arn = aws_iam_role.clock.arn
  }
}
resource "aws_iam_role_policy" "invoke" {
  role   = aws_iam_role.HOLDER.id
  policy = jsonencode({ Statement = [{ Action = "lambda:InvokeFunction", Resource = aws_lambda_function.sync.arn }] })
}
"""


@pytest.mark.parametrize(("holder", "most"), [("clock", 1), ("api", 1000)])
def test_only_the_schedulers_own_right_to_invoke_adds_nothing(scan, holder, most):
    assert scan(function("sync") + SCHEDULER.replace("HOLDER", holder)).instances("sync") == (most, most)


def test_a_schedule_in_serverless_yml(scan):
    text = """
        service: shop
        provider: {name: aws, timeout: 150, environment: {DB_HOST: db.internal}}
        functions:
          sync: {handler: sync.main, events: [{schedule: {rate: [rate(1 minute), rate(1 day)]}}]}
    """
    assert scan({"serverless.yml": text}).instances("sync") == (4, 4)


def test_a_function_that_nothing_invokes_is_in_doubt_only_beside_one_that_something_does(scan):
    assert scan(function("spare")).instances("spare") == (1000, 1000)
    assert scan(function("spare") + function("api") + url("api")).instances("spare") == (1, 1000)


def test_a_costlier_capped_function_takes_its_part_of_the_limit_first(scan):
    text = function("api") + url("api") + function("sync", "timeout = 600", pool=5) + rule("tick", '"rate(1 minute)"')
    assert ends(scan({"main.tf": text, **DATABASE}).database("main")["peak"]) == (1040, 1040)


@pytest.mark.parametrize(("region", "peak"), [("eu-west-1", 2000), ("us-east-1", 1000)])
def test_each_region_has_its_own_limit(scan, region, peak):
    root = f"""
provider "aws" {{ region = "us-east-1" }}
provider "aws" {{
  alias  = "second"
  region = "{region}"
}}
module "far" {{
  source    = "./modules/far"
  providers = {{ aws = aws.second }}
}}
"""
    scanned = scan({"main.tf": root + function("near"), "modules/far/main.tf": function("far"), **DATABASE})
    assert ends(scanned.database("main")["peak"]) == (peak, peak)
