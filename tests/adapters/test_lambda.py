import pytest

FUNCTION = """
resource "aws_lambda_function" "jobs" {
  function_name = "jobs"
  %s
  environment {
    variables = { DB_HOST = "db.internal", DB_POOL_MAX = 1 }
  }
}
"""
QUEUE = """
resource "aws_lambda_event_source_mapping" "queue" {
  function_name    = aws_lambda_function.jobs.arn
  event_source_arn = "arn:aws:sqs:eu-west-1:111111111111:jobs"
  scaling_config { maximum_concurrency = 20 }
}
"""


def mapping(arguments):
    return f'resource "aws_lambda_event_source_mapping" "other" {{\n{arguments}\n}}'


@pytest.mark.parametrize(
    ("reserved", "expected"), [("-1", 20), ("null", 20), ("8", 8), ("500", 20), ("0", 0), ('"12"', 12)]
)
def test_the_lower_of_reservation_and_queue_applies(scan, reserved, expected):
    scanned = scan(FUNCTION % f"reserved_concurrent_executions = {reserved}" + QUEUE)
    assert scanned.instances("jobs") == (expected, expected)


@pytest.mark.parametrize(
    "other",
    [
        mapping('function_name = "jobs"'),
        mapping('function_name = "arn:aws:lambda:eu-west-1:111111111111:function:jobs:live"'),
        'resource "aws_lambda_permission" "api" { function_name = aws_lambda_function.jobs.function_name }',
        'resource "aws_lambda_function_url" "url" { function_name = "jobs" }',
        'resource "aws_cloudwatch_event_target" "tick" { arn = aws_lambda_function.jobs.arn }',
        'resource "aws_sns_topic_subscription" "news" { endpoint = aws_lambda_function.jobs.arn }',
        'resource "aws_sfn_state_machine" "flow" { definition = jsonencode({ R = aws_lambda_function.jobs.arn }) }',
        """resource "aws_lambda_alias" "live" { function_name = aws_lambda_function.jobs.function_name }
           resource "aws_apigatewayv2_integration" "api" { integration_uri = aws_lambda_alias.live.invoke_arn }""",
        """resource "aws_iam_policy" "caller" {
             policy = jsonencode({
               Statement = [{ Action = "lambda:InvokeFunction", Resource = [aws_lambda_function.jobs.arn] }]
             })
           }""",
        """module "api" {
             source = "example/gateway/aws"
             routes = { "/" = aws_lambda_function.jobs.invoke_arn }
           }""",
    ],
)
def test_any_other_invoker_lifts_the_queues_limit(scan, other):
    assert scan(FUNCTION % "" + QUEUE + other).instances("jobs") == (1000, 1000)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (mapping('function_name = "jobs"\nenabled = false'), (20, 20)),
        (mapping('function_name = "unrelated"'), (20, 20)),
        ('resource "aws_sns_topic_subscription" "mail" { endpoint = "ops@example.com" }', (20, 20)),
        (mapping('function_name = "jobs"\nscaling_config { maximum_concurrency = 5 }'), (25, 25)),
        (
            mapping(
                'function_name = "jobs"\nevent_source_arn = "arn:aws:sqs:eu-west-1:1:b"\n'
                "provisioned_poller_config { maximum_pollers = 3 }"
            ),
            (50, 50),
        ),
        (
            'variable "queues" {}\n'
            + mapping('for_each = var.queues\nfunction_name = "jobs"\nscaling_config { maximum_concurrency = 5 }'),
            (25, 1000),
        ),
        ('variable "name" {}\n' + mapping("function_name = var.name"), (20, 1000)),
        (
            """resource "aws_lambda_provisioned_concurrency_config" "warm" {
                 function_name                     = "jobs"
                 provisioned_concurrent_executions = 35
               }""",
            (35, 35),
        ),
    ],
)
def test_queue_limits_add_up(scan, other, expected):
    assert scan(FUNCTION % "" + QUEUE + other).instances("jobs") == expected


@pytest.mark.parametrize("block", ["capacity_provider_config {}", 'tenancy_config { mode = "PER_TENANT" }'])
def test_concurrency_does_not_bound_every_kind_of_function(scan, block):
    assert scan(FUNCTION % f"reserved_concurrent_executions = 5\n{block}").instances("jobs")[1] is None


def test_the_archive_leads_to_the_source(scan):
    files = {
        "infra/main.tf": """
            data "archive_file" "code" {
              source_dir  = "${path.module}/../handlers/orders"
              output_path = "orders.zip"
            }
            resource "aws_lambda_function" "orders" {
              filename = data.archive_file.code.output_path
              environment { variables = { DB_HOST = "db.internal" } }
            }
        """,
        "handlers/orders/package.json": '{"dependencies": {"pg": "8"}}',
        "handlers/orders/index.js": "const { Pool } = require('pg');\nconst pool = new Pool({ max: 3 });\n",
    }
    assert scan(files).pool("orders") == (3, 3)


OWNER = """
terraform {
  backend "s3" { key = "jobs.tfstate" }
}
resource "aws_lambda_function" "other" { function_name = "other" }
output "jobs" { value = aws_lambda_function.jobs.arn }
output "other" { value = aws_lambda_function.other.arn }
"""
CALLER = """
variable "arn" {}
data "aws_lambda_function" "jobs" { function_name = "jobs" }
data "terraform_remote_state" "jobs" {
  backend = "s3"
  config  = { key = "jobs.tfstate" }
}
data "aws_iam_policy_document" "caller" {
  statement {
    actions   = ["lambda:InvokeFunction"]
    resources = [%s]
  }
}
provider "aws" {}
"""


@pytest.mark.parametrize(
    ("arn", "expected"),
    [
        ('"arn:aws:lambda:eu-west-1:111111111111:function:jobs"', (1000, 1000)),
        ("data.aws_lambda_function.jobs.arn", (1000, 1000)),
        ("data.terraform_remote_state.jobs.outputs.jobs", (1000, 1000)),
        ("data.terraform_remote_state.jobs.outputs.other", (20, 20)),
        ("var.arn", (20, 1000)),
    ],
)
def test_an_invoker_in_another_root(scan, arn, expected):
    files = {"jobs/main.tf": FUNCTION % "" + QUEUE + OWNER, "web/main.tf": CALLER % arn}
    assert scan(files).instances("jobs") == expected
