"""A stack's clients, invokers and scalers beside its functions and services."""

import pytest
from support.layouts import template

URL = "postgres://db.internal/app"


SCRIPT = {"Fn::Base64": f"#!/bin/sh\nexport DATABASE_URL={URL}\n"}


QUEUE = {"Type": "SQS", "Properties": {"ScalingConfig": {"MaximumConcurrency": 5}}}


FUNCTION = {"Type": "AWS::Serverless::Function", "Properties": {"Events": {"Jobs": QUEUE}}}


@pytest.mark.parametrize(
    ("type", "properties"),
    [
        ("AWS::EC2::Instance", {"UserData": SCRIPT}),
        ("AWS::EC2::LaunchTemplate", {"LaunchTemplateData": {"UserData": SCRIPT}}),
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


def test_a_beanstalk_environment_grows_to_four_instances(scan):
    properties = {"OptionSettings": [{"OptionName": "DB_HOST", "Value": "db.internal"}]}
    found = scan(template(Api={"Type": "AWS::ElasticBeanstalk::Environment", "Properties": properties}))
    assert (found.instances("Api"), found.target("Api")) == ((4, 4), "db.internal")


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
