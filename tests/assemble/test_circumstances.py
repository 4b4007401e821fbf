"""Who is a client, when its own variables do not say or say too much."""

import pytest
from support import ends, named, report, write
from support.manifests import container, deployment, pod, resource, scan_objects

NO_SQL = {"DATABASE_URL": None, "DB_POOL": None}


def pools(scanned, name):
    return [ends(each["pool"]) for each in named(scanned, "workload", name)["connections"]]


def secret(name, key):
    return {"valueFrom": {"secretKeyRef": {"name": name, "key": key}}}


@pytest.mark.parametrize(
    ("fields", "is_client"),
    [
        ({"image": "shop/app:2", "envFrom": [{"secretRef": {"name": "other"}}]}, True),
        ({"image": "shop/app:2"}, False),
        ({"envFrom": [{"secretRef": {"name": "shared"}}]}, True),
        ({"envFrom": [{"secretRef": {"name": "other"}}]}, False),
        ({"env": {"STORE": secret("shared", "primary")}}, True),
        ({"env": {"TOKEN": secret("shared", "token")}}, False),
        ({"env": {"LEDGER_DSN": secret("other", "ledger")}}, True),
        ({"env": {"MAILER_DSN": secret("other", "mail")}}, False),
        ({"env": {"AZURE_STORAGE_CONNECTION_STRING": secret("other", "files")}}, False),
    ],
)
def test_what_it_shares_with_a_client_makes_a_client_that_may_open_nothing(tmp_path, fields, is_client):
    api = deployment("api", env={"DATABASE_URL": secret("shared", "primary")})
    own = container(**{"image": "shop/other:1", **fields, "env": NO_SQL | fields.get("env", {})})
    scanned = scan_objects(tmp_path, api, deployment("other", template=pod(own)))
    assert pools(scanned, "other") == [(0, None)] * is_client


FUNCTION = """
resource "aws_iam_role" "NAME" {}
resource "aws_lambda_function" "NAME" {
  function_name = "NAME"
  role          = aws_iam_role.NAME.arn
  vpc_config { security_group_ids = [aws_security_group.apps.id] }
  environment { variables = VARIABLES }
}
"""
GROUPS = """
resource "aws_security_group" "apps" {}
resource "aws_security_group" "store" {
  ingress {
    from_port       = PORT
    security_groups = [aws_security_group.apps.id]
  }
}
"""
RIGHT = """
resource "aws_iam_role_policy" "login" {
  role   = aws_iam_role.quiet.id
  policy = jsonencode({ Statement = [{ Effect = "Allow", Action = ["rds-db:connect"], Resource = "*" }] })
}
"""
PARAMETER = 'resource "aws_ssm_parameter" "url" {\nname = "/shop/live/DATABASE_URL"\nvalue = "x"\n}\n'


def function(name, variables="{}"):
    return FUNCTION.replace("NAME", name).replace("VARIABLES", variables)


@pytest.mark.parametrize(
    ("port", "variables", "more", "is_client"),
    [
        (5432, "{}", "", True),
        (6379, "{}", "", False),
        (5432, "{}", function("told", '{ DB_HOST = "db" }'), False),
        (443, "{}", RIGHT, True),
        (443, '{ SSM_PREFIX = "/shop/live/" }', PARAMETER, True),
        (443, '{ SSM_PREFIX = "/shop/l" }', PARAMETER, False),
    ],
)
def test_a_rule_a_right_or_a_parameter_path_lets_it_in(tmp_path, port, variables, more, is_client):
    text = GROUPS.replace("PORT", str(port)) + function("quiet", variables) + more
    assert pools(report(write(tmp_path, {"main.tf": text})), "quiet") == [(0, None)] * is_client


@pytest.mark.parametrize(
    ("code", "is_client"),
    [
        ("module.exports = () => 'page';", False),
        ("module.exports = require('@shop/kit').open(process.env.DB_HOST);", True),
        ("module.exports = require('@shop/db');", True),
    ],
)
def test_source_without_sql_outweighs_inherited_variables(tmp_path, code, is_client):
    write(tmp_path, {"site/Dockerfile": "FROM node:22", "site/package.json": "{}", "site/index.js": code})
    site = container(image="shop/site:1", env=NO_SQL, envFrom=[{"configMapRef": {"name": "all"}}])
    settings = resource("ConfigMap", "all", data={"DB_HOST": "db"})
    scanned = scan_objects(tmp_path, settings, deployment("api"), deployment("site", template=pod(site)))
    assert bool(pools(scanned, "site")) == is_client


def test_variables_of_its_own_are_believed_over_its_source(tmp_path):
    write(tmp_path, {"site/Dockerfile": "FROM node:22", "site/package.json": "{}", "site/index.js": "run();"})
    scanned = scan_objects(tmp_path, deployment("site", template=pod(container(image="shop/site:1"))))
    assert pools(scanned, "site") == [(1, 1)]


@pytest.mark.parametrize(("match", "peaks"), [("b.internal", [6, 6]), ("elsewhere", [6, 0])])
def test_every_host_of_a_url_is_charged_once(tmp_path, match, peaks):
    api = deployment("api", 2, {"DATABASE_URL": "postgres://app@a.internal,b.internal:5433/shop", "DB_POOL": 2})
    first = ["a.internal", *["b.internal"] * (match == "elsewhere")]
    databases = {"a": {"max_connections": 99, "match": first}, "b": {"max_connections": 99, "match": match}}
    scanned = scan_objects(tmp_path, api, databases=databases)
    assert [named(scanned, "database", name)["peak"]["high"] for name in "ab"] == peaks


def test_a_servers_auth_method_is_no_host(tmp_path):
    scanned = scan_objects(tmp_path, deployment("api", env=NO_SQL | {"POSTGRES_HOST_AUTH_METHOD": "trust"}))
    assert pools(scanned, "api") == []
