import json

import pytest

FUNCTION = """
Parameters:
  Size: {Type: String, Default: large}
  Stage: {Type: String, Default: dev, AllowedValues: [dev, prod]}
  Limit: {Type: Number, Default: 12}
  Open: {Type: Number}
Mappings:
  Sizes: {small: {Limit: 2}, large: {Limit: 30}}
  Stages: {dev: {Limit: 3}, prod: {Limit: 60}}
Conditions:
  Large: !Equals [!Ref Size, large]
  Small: !Not [!Condition Large]
  Live: !And [!Condition Large, !Equals [!Ref Stage, prod]]
  Never: !Equals [!Ref Stage, other]
Resources:
  Api:
    Type: AWS::Serverless::Function
    Properties:
      Environment:
        Variables: {DB_HOST: db.internal, DB_POOL_MAX: 2}
      %s
"""
LIMIT = "ReservedConcurrentExecutions: "
QUEUE = "Jobs: {Type: SQS, Properties: {ScalingConfig: {MaximumConcurrency: 7}}}"


@pytest.mark.parametrize(
    ("setting", "instances"),
    [
        (LIMIT + "!Ref Limit", (12, 12)),
        (LIMIT + "{Ref: Limit}", (12, 12)),
        (LIMIT + "!Ref Open", (1, None)),
        (LIMIT + "!Sub '${Limit}0'", (120, 120)),
        (LIMIT + "!FindInMap [Sizes, !Ref Size, Limit]", (30, 30)),
        (LIMIT + "!FindInMap [Stages, !Ref Stage, Limit]", (3, 60)),
        (LIMIT + "!FindInMap [Stages, !Ref 'AWS::Region', Limit]", (3, 60)),
        (LIMIT + "!If [Small, 1, 9]", (9, 9)),
        (LIMIT + "!If [Never, 1, 9]", (9, 9)),
        (LIMIT + "!If [Live, 40, 4]", (4, 40)),
        (LIMIT + "!If [Large, !Ref 'AWS::NoValue', 4]", (1000, 1000)),
        (LIMIT + "!Select [1, !Split [',', '5,6']]", (6, 6)),
        (LIMIT + "!ImportValue limit", (1, None)),
        (f"Events: {{{QUEUE}}}", (7, 7)),
        (f"Events: {{{QUEUE}, Web: {{Type: Api}}}}", (1000, 1000)),
        (f"Events: {{{QUEUE}}}\n      FunctionUrlConfig: {{AuthType: NONE}}", (1000, 1000)),
    ],
)
def test_concurrency(scan, setting, instances):
    assert scan({"template.yaml": FUNCTION % setting}).instances("Api") == instances


def test_samconfig_overrides_a_default(scan):
    settings = 'version = 0.1\n[default.deploy.parameters]\nparameter_overrides = "Size=small Limit=\\"80\\""\n'
    scanned = scan({"template.yaml": FUNCTION % (LIMIT + "!Ref Limit"), "samconfig.toml": settings})
    assert (scanned.instances("Api"), scanned.place("Api")) == ((80, 80), "samconfig.toml:3")


def test_the_config_sets_a_parameter(scan):
    files = {
        "template.yaml": FUNCTION % (LIMIT + "!FindInMap [Stages, !Ref Stage, Limit]"),
        "connguard.yaml": "environments: {prod: {paths: [template.yaml], env: {Stage: prod}}}",
    }
    assert scan(files).instances("Api") == (60, 60)


def test_a_nested_template_counts_once_for_each_use(scan):
    parent = """
        Resources:
          East:
            Type: AWS::CloudFormation::Stack
            Properties: {TemplateURL: parts/api.yaml, Parameters: {Limit: 50}}
          West:
            Type: AWS::Serverless::Application
            Properties: {Location: parts/api.yaml}
    """
    scanned = scan({"root.yaml": parent, "parts/api.yaml": FUNCTION % (LIMIT + "!Ref Limit")})
    assert (scanned.instances("East.Api"), scanned.instances("West.Api")) == ((50, 50), (12, 12))


def test_a_synthesized_stack(scan):
    def resource(type, **properties):
        return {"Type": f"AWS::{type}", "Properties": properties}

    host = {"Fn::Join": ["", [{"Ref": "Attachment"}, ":host::"]]}
    container = {
        "Name": "web",
        "Environment": [{"Name": "DB_POOL_MAX", "Value": "5"}],
        "Secrets": [{"Name": "DB_HOST", "ValueFrom": host}],
    }
    resources = {
        "Group": resource("RDS::DBParameterGroup", Parameters={"max_connections": "400"}),
        "Books": resource("RDS::DBInstance", Engine="postgres", DBParameterGroupName={"Ref": "Group"}),
        "Other": resource("RDS::DBInstance", Engine="postgres"),
        "Secret": resource("SecretsManager::Secret"),
        "Attachment": resource(
            "SecretsManager::SecretTargetAttachment", SecretId={"Ref": "Secret"}, TargetId={"Ref": "Books"}
        ),
        "Task": resource("ECS::TaskDefinition", ContainerDefinitions=[container]),
        "Web": resource(
            "ECS::Service", TaskDefinition={"Ref": "Task"}, DeploymentConfiguration={"MaximumPercent": 150}
        ),
        "Idle": resource("ECS::Service", TaskDefinition={"Ref": "Task"}),
        "Target": resource(
            "ApplicationAutoScaling::ScalableTarget",
            ServiceNamespace="ecs",
            ResourceId={"Fn::Join": ["/", ["service", "shop", {"Fn::GetAtt": ["Web", "Name"]}]]},
            MaxCapacity=6,
            ScheduledActions=[{"ScalableTargetAction": {"MaxCapacity": 10}}],
        ),
    }
    scanned = scan({"cdk.out/Shop.template.json": json.dumps({"Resources": resources}, indent=1)}, "cdk.out")
    assert (scanned.peak_instances("Web"), scanned.instances("Idle")) == ((15, 15), (1, 1))
    books = scanned.database("Books")
    assert (books["max_connections"]["high"], books["peak"]["high"]) == (400, 85)


DATA = """
Resources:
  Other: {Type: AWS::RDS::DBInstance}
  Books:
    Type: AWS::RDS::DBCluster
    Properties: {Engine: aurora-postgresql}
  Writer:
    Type: AWS::RDS::DBInstance
    Properties: {DBClusterIdentifier: !Ref Books, DBInstanceClass: db.r6g.8xlarge}
  Proxy: {Type: AWS::RDS::DBProxy}
  Targets:
    Type: AWS::RDS::DBProxyTargetGroup
    Properties:
      DBProxyName: !Ref Proxy
      DBClusterIdentifiers: [!Ref Books]
      ConnectionPoolConfigurationInfo: {MaxConnectionsPercent: 10}
  Host:
    Type: AWS::SSM::Parameter
    Properties: {Name: /shop/host, Value: !GetAtt Books.Endpoint.Address}
Outputs:
  Proxy: {Value: !GetAtt Proxy.Endpoint, Export: {Name: shop-proxy}}
"""


@pytest.mark.parametrize(("host", "peak"), [("'{{resolve:ssm:/shop/host}}'", 2500), ("!ImportValue shop-proxy", 500)])
def test_links_between_stacks(scan, host, peak):
    books = scan({"data.yaml": DATA, "api.yaml": (FUNCTION % "").replace("db.internal", host)}).database("Books")
    assert (books["max_connections"]["low"], books["peak"]["high"]) == (5000, peak)


def test_a_broken_template_is_a_gap(scan):
    assert "unreadable-file" in scan({"template.yaml": FUNCTION % "Events: ["}).rules


@pytest.mark.parametrize(
    ("path", "text", "instances"),
    [
        ("ship.sh", "sam deploy --parameter-overrides Size=small Limit=90\n", (12, 90)),
        ("ship.sh", 'sam deploy --parameter-overrides "Limit=$LIMIT"\n', (1, None)),
        ("ship.sh", "aws cloudformation create-stack --parameters ParameterKey=Limit,ParameterValue=90\n", (12, 90)),
        ("parameters.json", '[{\n  "ParameterKey": "Limit",\n  "ParameterValue": "90"\n}]', (12, 90)),
        ("ship.sh", "sam deploy --parameter-overrides RateLimit=90\n", (12, 12)),
    ],
)
def test_whatever_deploys_a_template_may_override_a_default(scan, path, text, instances):
    assert scan({"template.yaml": FUNCTION % (LIMIT + "!Ref Limit"), path: text}).instances("Api") == instances
