"""The output of `cdk synth`, for apps that are not read."""

import json
import shutil

from support import commit, ends, named, report, run, write

CONFIG = "databases: {main: {max_connections: 100}}\nenvironments: {prod: {paths: [cdk.out]}}\n"
VARIABLES = {"DATABASE_URL": "postgres://db.example/app", "DB_POOL_MAX": "2"}
PROGRAM = f"""
const cdk = require('aws-cdk-lib');
new cdk.aws_lambda.Function(new cdk.Stack(new cdk.App(), 'Shop'), 'Report', {{
  reservedConcurrentExecutions: 7, environment: {json.dumps(VARIABLES)},
}});
"""


def output(reserved):
    function = {
        "Type": "AWS::Lambda::Function",
        "Metadata": {"aws:cdk:path": "Shop/Report/Resource"},
        "Properties": {"ReservedConcurrentExecutions": reserved, "Environment": {"Variables": VARIABLES}},
    }
    return {"cdk.out/Shop.template.json": json.dumps({"Resources": {"Report1A2B3C4D": function}}, indent=1)}


def built(folder, reserved):
    files = {".gitignore": "cdk.out\n", "cdk.json": '{"app": "node app.js"}', "app.js": PROGRAM}
    commit(folder, {**files, "connguard.yaml": CONFIG, **output(reserved)})
    return folder


def test_named_output_counts_in_place_of_its_program(tmp_path):
    scanned = report(built(tmp_path, 5))
    assert (scanned["status"], ends(named(scanned, "workload", "Report")["instances"])) == ("ok", (5, 5))


def test_committed_output_gives_way_to_its_program(tmp_path):
    write(tmp_path, {"cdk.json": '{"app": "node app.js"}', "app.js": PROGRAM, **output(5)})
    assert ends(named(report(tmp_path), "workload", "Report")["instances"]) == (7, 7)


def test_an_unrelated_change_passes_with_a_debt(tmp_path):
    write(built(tmp_path, 50), {"README.md": "Hello"})
    assert [run(tmp_path, "scan", *flags).exit_code for flags in ((), ("--base", "HEAD"))] == [1, 0]


def test_a_built_checkout_is_the_base(tmp_path):
    base = built(tmp_path / "base", 5)
    head = shutil.copytree(base, tmp_path / "head")
    assert run(head, "scan", "--base-dir", str(base)).exit_code == 0
    write(head, output(50))
    assert run(head, "scan", "--base-dir", str(base)).exit_code == 1
    write(base, output(60))
    assert run(head, "scan", "--base-dir", str(base)).exit_code == 0
    assert run(head, "scan", "--base-dir", str(base), "--staged").exit_code == 2


def test_fix_leaves_output_alone(tmp_path):
    run(built(tmp_path, 50), "fix", "--write")
    assert [(tmp_path / "cdk.out/Shop.template.json").read_text()] == list(output(50).values())
