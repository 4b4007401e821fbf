"""Sections of serverless.yml that invoke a function or add a workload."""

import pytest

SERVICE = """
service: shop
provider:
  name: aws
  environment: {DB_HOST: db.internal}
functions:
  job: {handler: job.run, events: [{sqs: {arn: jobs, maximumConcurrency: 5}}]}
"""


@pytest.mark.parametrize(
    ("more", "name", "instances"),
    [
        ("", "job", (5, 5)),
        ("  web: {handler: web.run, events: [{http: {path: /, authorizer: job}}]}", "job", (1000, 1000)),
        ("stepFunctions: {stateMachines: {a: {Resource: !GetAtt JobLambdaFunction.Arn}}}", "job", (1000, 1000)),
        ("appSync: {dataSources: {a: {config: {functionName: job}}}}", "job", (1000, 1000)),
        ("constructs: {mail: {type: queue, worker: job}}", "job", (1000, 1000)),
        ("constructs: {mail: {type: queue, maxConcurrency: 7, worker: {handler: mail.run}}}", "mailWorker", (7, 7)),
        ("fargate: {tasks: {sync: {image: sync}}}", "sync", (1, None)),
        (
            "resources: {extensions: {JobLambdaFunction: {Properties: {ReservedConcurrentExecutions: 3}}}}",
            "job",
            (3, 3),
        ),
    ],
)
def test_serverless_sections(scan, more, name, instances):
    assert scan({"serverless.yml": f"{SERVICE}{more}\n"}).instances(name) == instances
