import pytest

SERVICE = """
service: shop
provider:
  name: aws
  environment: {DB_HOST: db.internal, DB_POOL_MAX: 9}
params:
  default: {limit: 4}
  prod: {limit: 44}
custom:
  limit: 15
  stage: ${opt:stage, 'dev'}
  limits: {dev: 2, prod: 50}
  loop: ${self:custom.loop}
functions:
  orders:
    handler: src/orders.handle
    environment: {DB_POOL_MAX: 2}
    %s
"""
LIMIT = "reservedConcurrency: "


@pytest.mark.parametrize(
    ("setting", "unconfigured", "in_production"),
    [
        (LIMIT + "${self:custom.limit}", (15, 15), 15),
        (LIMIT + "${self:custom.missing, 6}", (6, 6), 6),
        (LIMIT + "${self:custom.missing, self:custom.limit}", (15, 15), 15),
        (LIMIT + "${self:custom.limits.${self:custom.stage}}", (2, 50), 50),
        (LIMIT + "${self:custom.limits.${sls:stage}}", (2, 50), 50),
        (LIMIT + "${param:limit}", (4, 44), 44),
        (LIMIT + "${env:LIMIT, 3}", (1, None), 70),
        (LIMIT + "${file(./limits.yml):orders.most}", (21, 21), 21),
        ("events: [{sqs: {arn: queue, maximumConcurrency: 8}}]", (8, 8), 8),
        ("events: [{sqs: {arn: queue, maximumConcurrency: 8}}, {httpApi: '*'}]", (1000, 1000), 1000),
        ("events: [{sqs: queue}]", (1000, 1000), 1000),
    ],
)
def test_concurrency(scan, setting, unconfigured, in_production):
    scanned = scan({"serverless.yml": SERVICE % setting, "limits.yml": "orders: {most: 21}"})
    assert (scanned.instances("orders"), scanned.pool("orders")) == (unconfigured, (2, 2))
    config = "environments: {prod: {paths: [serverless.yml], env: {stage: prod, LIMIT: 70}}}"
    assert scan({"connguard.yaml": config}).instances("orders") == (in_production, in_production)


@pytest.mark.parametrize("variable", ["${self:custom.loop}", "${file(../../limits.yml):a}", "${self:custom"])
def test_what_cannot_be_resolved_is_unknown(scan, variable):
    assert scan({"serverless.yml": SERVICE % (LIMIT + variable)}).instances("orders") == (1, None)


def test_functions_in_a_program_are_a_gap(scan):
    text = "service: shop\nprovider:\n  name: aws\nfunctions: ${file(./functions.js)}\n"
    assert "unreadable-file" in scan({"serverless.yml": text}).rules


def test_a_service_in_typescript_is_a_client_of_unknown_size(scan):
    text = """
        export default {
          service: 'shop',
          provider: {
            name: 'aws',
            environment: { DATABASE_URL: process.env.URL },
          },
          functions: { orders },
        };
    """
    workload = scan({"serverless.ts": text}).workload("serverless.ts")
    assert workload["connections"] and workload["instances"]["high"] is None


@pytest.mark.parametrize(("region", "peak"), [("eu-west-1", 4000), ("us-east-1", 2000)])
def test_services_share_an_account_limit_only_within_a_region(scan, region, peak):
    def service(name, region):
        return (SERVICE % "").replace("shop", name).replace("name: aws", f"name: aws\n  region: {region}")

    files = {"a/serverless.yml": service("a", "us-east-1"), "b/serverless.yml": service("b", region)}
    (database,) = scan(files, "--max-connections", "100").result["environments"][0]["databases"]
    assert database["peak"]["low"] == peak
