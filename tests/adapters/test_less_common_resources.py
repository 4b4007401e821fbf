"""Clients and invokers outside a format's main resource types."""

import json

import pytest

URL = "postgres://db.internal/app"
SCRIPT = {"Fn::Base64": f"#!/bin/sh\nexport DATABASE_URL={URL}\n"}
QUEUE = {"Type": "SQS", "Properties": {"ScalingConfig": {"MaximumConcurrency": 5}}}
FUNCTION = {"Type": "AWS::Serverless::Function", "Properties": {"Events": {"Jobs": QUEUE}}}


def template(**resources):
    return {"template.json": json.dumps({"Resources": resources})}


@pytest.mark.parametrize(
    ("type", "properties"),
    [
        ("AWS::EC2::Instance", {"UserData": SCRIPT}),
        ("AWS::EC2::LaunchTemplate", {"LaunchTemplateData": {"UserData": SCRIPT}}),
        ("AWS::ElasticBeanstalk::Environment", {"OptionSettings": [{"OptionName": "DB_HOST", "Value": "db.internal"}]}),
        (
            "AWS::ECS::ExpressGatewayService",
            {"PrimaryContainer": {"Environment": [{"Name": "DATABASE_URL", "Value": URL}]}},
        ),
        ("Acme::Shop::Api::MODULE", {"DatabaseUrl": URL}),
    ],
)
def test_a_stacks_other_clients(scan, type, properties):
    found = scan(template(Worker=FUNCTION, Api={"Type": type, "Properties": properties}))
    assert (found.instances("Api"), found.target("Api")) == ((1, None), "db.internal")


@pytest.mark.parametrize(("script", "is_client"), [(f"DATABASE_URL={URL} ./serve", True), ("TZ=UTC ./serve", False)])
def test_a_virtual_machine(scan, script, is_client):
    found = scan(f'resource "aws_instance" "web" {{\nuser_data = "{script}"\n}}\n')
    assert bool(found.workload("web")["connections"]) is is_client


def test_a_bastion_is_no_client(scan):
    assert scan(f'resource "aws_instance" "bastion" {{\nuser_data = "DATABASE_URL={URL}"\n}}\n').names == []


def test_appsync_lifts_a_queues_limit(scan):
    settings = {"LambdaConfig": {"LambdaFunctionArn": {"Fn::GetAtt": ["Worker", "Arn"]}}}
    found = scan(template(Worker=FUNCTION, Source={"Type": "AWS::AppSync::DataSource", "Properties": settings}))
    assert found.instances("Worker") == (1000, 1000)


def test_a_scaler_may_be_handed_a_generated_name(scan):
    containers = [{"Name": "app", "Environment": [{"Name": "DATABASE_URL", "Value": URL}]}]
    scaling = {"ResourceId": {"Fn::Join": ["/", ["service", "main", {"Fn::ImportValue": "api"}]]}, "MaxCapacity": 50}
    files = template(
        Task={"Type": "AWS::ECS::TaskDefinition", "Properties": {"ContainerDefinitions": containers}},
        Api={"Type": "AWS::ECS::Service", "Properties": {"TaskDefinition": {"Ref": "Task"}}},
        Scaling={"Type": "AWS::ApplicationAutoScaling::ScalableTarget", "Properties": scaling},
    )
    assert "unlinked-scaler" in scan(files).rules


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
