"""Our own programs, run with the real libraries, give the figures that are read from their source."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from support import commit, ends, report, require, write

HERE = Path(__file__).parent
NODE_PATH = os.environ.get("NODE_PATH", str(Path(sys.prefix, "node_modules")))
TERRAFORM_TYPES = {
    "aws:rds/parameterGroup:ParameterGroup": ("aws_db_parameter_group", "name"),
    "aws:rds/instance:Instance": ("aws_db_instance", "identifier"),
    "aws:ecs/taskDefinition:TaskDefinition": ("aws_ecs_task_definition", "family"),
    "aws:ecs/service:Service": ("aws_ecs_service", "name"),
    "aws:appautoscaling/target:Target": ("aws_appautoscaling_target", "id"),
    "aws:lambda/function:Function": ("aws_lambda_function", "function_name"),
}


def node(folder, package, script, **variables):
    require("node")
    if not Path(NODE_PATH, package).is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{package} is not installed")
    environment = {"PATH": os.environ["PATH"], "NODE_PATH": NODE_PATH, **variables}
    return subprocess.run(["node", script], cwd=folder, env=environment, check=True, capture_output=True).stdout


def figures(scanned):
    """By the first step of each name, as a template names a construct's inner resource."""
    (environment,) = scanned["environments"]
    servers = {one["id"]: one["name"].rpartition("/")[2] for one in environment["databases"] + environment["poolers"]}
    workloads = {
        one["name"].partition("/")[0]: (
            ends(one["instances"]),
            ends(one["peak_instances"]),
            [(servers[link["target"]], ends(link["pool"])) for link in one["connections"]],
        )
        for one in environment["workloads"]
        if not one["name"].startswith(("Custom", "AWS"))
    }
    keys = ("max_connections", "rest", "peak")
    return workloads, {one["name"]: [ends(one[key]) for key in keys] for one in environment["databases"]}


def test_cdk_synthesizes_what_was_read(tmp_path):
    app = shutil.copytree(HERE / "apps/cdk", tmp_path / "app")
    commit(app, {".gitignore": "cdk.out\n"})
    read = figures(report(app))
    context = json.loads((app / "cdk.json").read_text())["context"] | {"aws:cdk:enable-path-metadata": True}
    node(app, "aws-cdk-lib", "app.js", CDK_OUTDIR="cdk.out", CDK_CONTEXT_JSON=json.dumps(context))
    write(app, {"connguard.yaml": "environments: {prod: {paths: [cdk.out]}}"})

    assert figures(report(app)) == read
    assert {name: instances for name, ((_, instances), _, _) in read[0].items()} == {
        "Site": 14, "Mail": 2, "Billing": 7, "Admin": 1, "Machines": 3,
        "Hook": 20, "Open": 969, "Drain": 8, "Sweep": 3, "Patched": 11,
    }  # fmt: skip
    assert read[0]["Site"][2] == [("Orders", (12, 12))]


def test_pulumi_registers_what_was_read(tmp_path):
    app = shutil.copytree(HERE / "apps/pulumi", tmp_path / "app")
    settings = YAML(typ="safe").load(app / "Pulumi.prod.yaml")["config"]
    config = {key: value if isinstance(value, str) else json.dumps(value) for key, value in settings.items()}
    made = json.loads(node(app, "@pulumi/aws", HERE / "with_mocks.js", PULUMI_CONFIG=json.dumps(config)))
    resources = {}
    for one in (one for one in made if one["type"].startswith("aws:")):
        kind, named_by = TERRAFORM_TYPES[one["type"]]
        arguments = {re.sub("[A-Z]", r"_\g<0>", key).lower(): value for key, value in one["inputs"].items()}
        arguments["parameter"] = arguments.pop("parameters", [])
        resources.setdefault(kind, {})[one["name"]] = {named_by: one["name"], **arguments}
    root = write(tmp_path / "root", {"main.tf.json": json.dumps({"resource": resources})})

    read = figures(report(app))
    assert figures(report(root)) == read
    assert read[1]["orders"][2] == (252, 252)  # (16 x 5 + 6 x 7) x 2 + 4 x 2
