import json
import random

import pytest
from support import report, run, write
from support.layouts import CONFIG, chart, deployment, function, peaks, places, said, scan

from connguard.units.environments.splitting import Member, split
from connguard.units.path_words import environment_in
from connguard.units.plan import Plan, Tool


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("deploy/Production/api.yaml", "prod"),
        ("staging/values-prd.yaml", "prod"),
        ("envs/pre-prod/main.tf", "preprod"),
        ("live/non-prod/api", "nonprod"),
        ("live/non-prod/qa/api", "qa"),
        ("ci/deployStaging.yml", "staging"),
        ("clusters/dev2/app.yaml", "dev"),
        ("prod/load-test/main.tf", "prod"),
        ("prod/values-test.yaml", "test"),
        ("products/latest/device.yaml", ""),
    ],
)
def test_environment_words(path, name):
    assert environment_in(path) == name


def test_a_unit_without_a_name_joins_the_nearest_environments(tmp_path):
    files = {
        "shop/prod/api.yaml": deployment(replicas=10),
        "shop/staging/api.yaml": deployment(replicas=2),
        "shop/worker.yaml": deployment("worker", 1),
        "lab/dev/api.yaml": deployment(replicas=1),
        "mailer.YML": deployment("mailer", 4),
    }
    assert peaks(scan(tmp_path, files)) == {"prod": 75, "staging": 35, "dev": 25}


def test_alternatives_take_along_their_folder_and_share_the_rest(tmp_path):
    files = {
        "prod/east/api.yaml": deployment(replicas=10),
        "prod/east/worker.yaml": deployment("worker", 2),
        "prod/west/api.yaml": deployment(replicas=4),
        "prod/mailer.yaml": deployment("mailer", 1),
    }
    assert peaks(scan(tmp_path, files)) == {"prod/east": (65, 85), "prod/west": (25, 85)}


def test_alternatives_of_one_name_go_together_and_others_are_crossed(tmp_path):
    files = {
        f"{name}-{side}.yaml": deployment(name, replicas)
        for name, side, replicas in [("api", "east", 1), ("api", "west", 2), ("job", "east", 4), ("job", "west", 8)]
    }
    assert peaks(scan(tmp_path, files)) == {"east": (25, 75), "west": (50, 75)}
    files = {"mail/small.yaml": deployment("mail", 0), "mail/big.yaml": deployment("mail", 16)}
    apart = {"connguard.yaml": "databases: {main: {max_connections: 200, shared: false}}"}
    assert sorted(peaks(scan(tmp_path, files | apart)).values()) == [25, 50, 105, 130]


def test_too_many_combinations_are_a_gap(tmp_path):
    files = {f"{app}/{app}{side}.yaml": deployment(app, 1) for app in "abcdef" for side in "xy"}
    scanned = scan(tmp_path, files)
    assert scanned["status"] == "incomplete"
    assert said(scanned, "too-many-alternatives")
    assert len(scanned["environments"]) <= 16


def test_no_unit_is_dropped_and_no_rivals_are_added():
    chance = random.Random(7)
    for _ in range(300):
        paths = ["/".join(chance.choices("abc", k=chance.randint(0, 3))) or "." for _ in range(8)]
        plans = [Plan(Tool.FILE, path, alone="prod" if chance.random() < 0.2 else "") for path in paths]
        members = [Member(plan, frozenset(chance.sample(range(9), chance.randrange(3)))) for plan in plans]
        variants = split(members)
        assert {index for variant in variants for index in variant.members} == set(range(8))
        for variant in variants:
            deployed = [key for index in variant.members for key in members[index].deploys]
            assert len(deployed) == len(set(deployed))


def test_namespaces_and_unknown_names_add_up(tmp_path):
    files = {
        "a.yaml": deployment(namespace="a"),
        "b.yaml": deployment(namespace="b"),
        "c.tmpl": deployment("${NAME}"),
        "d.tmpl": deployment("${NAME}"),
    }
    assert peaks(scan(tmp_path, files)) == {"default": 40}


def test_examples_are_skipped_unless_named(tmp_path):
    scanned = scan(tmp_path, {"api.yaml": deployment(), "examples/big/api.yaml": deployment("big", 20)})
    assert peaks(scanned) == {"default": 10}
    assert "examples" in said(scanned, "left-out")
    assert peaks(report(tmp_path, "examples")) == {"default": 100}


def test_var_files_make_units_and_common_ones_apply_to_all(tmp_path):
    files = {
        "infra/app/main.tf": function(concurrency="var.limit + var.spare", variables=("limit", "spare")),
        "infra/vars/common.tfvars": "spare = 1\nlimit = 1",
        "infra/vars/prod.tfvars": "limit = 90",
        "infra/vars/research.tfvars": "limit = 5",
        "infra/vars/backends/qa.tfvars": 'bucket = "state"',
    }
    assert peaks(scan(tmp_path, files, "infra/app")) == {"prod": 91, "research": 6}


def test_a_root_in_an_environment_takes_only_its_own_var_files(tmp_path):
    files = {
        "dev/main.tf": function(),
        "prod/main.tf": function(),
        "dev.tfvars": "limit = 3",
        "prod.tfvars": "limit = 9",
    }
    assert peaks(scan(tmp_path, files)) == {"prod": 9, "dev": 3}


def test_the_parts_of_one_environment_are_one_unit(tmp_path):
    files = {
        "main.tf": function(concurrency="var.limit * var.zones", variables=("limit", "zones")),
        "envs/prod/app.tfvars": "limit = 20",
        "envs/prod/network.tfvars": "zones = 3",
    }
    assert peaks(scan(tmp_path, files)) == {"prod": 60}


def test_modules_are_no_units(tmp_path):
    files = {
        "main.tf": 'module "api" {\n  source = "./test-runner"\n  limit = 7\n}',
        "test-runner/main.tf": function(),
        "modules/unused/main.tf": function('"unused"'),
    }
    scanned = scan(tmp_path, files)
    assert peaks(scanned) == {"default": 7}
    assert "modules/unused" in said(scanned, "left-out")


@pytest.mark.parametrize(
    ("path", "text", "status"),
    [
        ("other/prod.tfvars", "max_instances = 40", "incomplete"),
        ("other/prod.tfvars", 'region = "north"', "ok"),
        ("other/values-prod.yaml", "autoscaling: {maxReplicas: 40}", "incomplete"),
        ("other/values-prod.yaml", "autoscaling: {enabled: true}", "incomplete"),
        ("other/values-prod.yaml", "apps: [{env: [{name: DB_POOL, value: '9'}]}]", "incomplete"),
        ("other/values-prod.yaml", "ingress: {port: 443}", "ok"),
    ],
)
def test_a_file_that_sizes_something_for_no_unit_is_a_gap(tmp_path, path, text, status):
    assert scan(tmp_path, {"api.yaml": deployment(), path: text})["status"] == status


def test_a_plan_is_not_added_to_its_root(tmp_path):
    values = {
        "function_name": "api-live",
        "reserved_concurrent_executions": 30,
        "environment": [{"variables": {"DATABASE_URL": "postgres://db/app", "DB_POOL_MAX": "1"}}],
    }
    resource = {"address": "aws_lambda_function.this", "mode": "managed", "type": "aws_lambda_function", "name": "this"}
    plan = {"format_version": "1.2", "terraform_version": "1.9.0"}
    plan["planned_values"] = {"root_module": {"resources": [resource | {"values": values}]}}
    files = {"infra/main.tf": function('"api-${var.limit}"', 20), "infra/plan.json": json.dumps(plan)}
    assert sorted(peaks(scan(tmp_path, files)).values()) == [20, 30]


def test_configured_paths_globs_and_var_files(tmp_path):
    files = {
        "tf/main.tf": function(),
        "tf/big.tfvars": "limit = 50",
        "tf/small.tfvars": "limit = 5",
        "k8s/a.tmpl": deployment("a", "${COUNT}"),
        "k8s/b.tmpl": deployment("b", 1),
    }
    config = 'environments: {live: {paths: [tf, "k8s/*.tmpl"], var_files: [tf/big.tfvars], env: {COUNT: 4}}}'
    scanned = scan(tmp_path, files, config=config)
    assert (scanned["status"], peaks(scanned)) == ("ok", {"live": 75})
    assert places(scanned, "a")[0] == "connguard.yaml:2"


def test_a_configured_environment_picks_its_own_var_file(tmp_path):
    files = {"main.tf": function(), "prod.tfvars": "limit = 50", "dev.tfvars": "limit = 5"}
    assert peaks(scan(tmp_path, files, config="environments: {production: {paths: [.]}}")) == {"production": 50}


def test_only_a_client_outside_the_configured_environments_is_a_gap(tmp_path):
    config = "environments: {prod: {paths: [shop]}}"
    files = {"shop/api.yaml": deployment(), "site/web.yaml": deployment("web").partition("          env:")[0]}
    assert scan(tmp_path, files, config=config)["status"] == "ok"
    scanned = scan(tmp_path, {"site/job.yaml": deployment("job")}, config=config)
    assert "job" in said(scanned, "client-in-no-environment")
    assert peaks(scanned) == {"prod": 10}


def test_an_entry_without_paths_amends_the_inferred_environment(tmp_path):
    files = {"prod/api.yaml": deployment(), "dev/api.yaml": deployment(), "job.yaml": deployment("job", "$JOBS")}
    config = "environments: {production: {env: {JOBS: 6}}, dev: {exclude: [job.yaml]}}"
    assert peaks(scan(tmp_path, files, config=config)) == {"production": 40, "dev": 10}


def test_entries_without_paths_make_environments_of_one_root(tmp_path):
    files = {"main.tf": function(), "a.tfvars": "limit = 8", "b.tfvars": "limit = 2"}
    config = "environments: {prod: {var_files: [a.tfvars]}, dev: {var_files: [b.tfvars], vars: {limit: 3}}}"
    assert peaks(scan(tmp_path, files, config=config)) == {"prod": 8, "dev": 3}


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("prod: {paths: [gone]}", "gone matches no file"),
        ("prod: {var_files: [prod]}", "prod is a folder"),
        ("prod: {helm: [{chart: prod}]}", "holds no Chart.yaml"),
        ("prod: {paths: [../..]}", "outside the repository"),
        ("prood: {nodes: 3}", "no environment prood"),
    ],
)
def test_a_config_that_names_nothing_is_refused(tmp_path, entry, cause):
    write(tmp_path, {"prod/api.yaml": deployment(), "connguard.yaml": f"{CONFIG}environments: {{{entry}}}"})
    done = run(tmp_path, "scan")
    assert (done.exit_code, cause in done.output) == (2, True)


def test_exclude_closes_the_gap_of_a_broken_file(tmp_path):
    files = {
        "main.tf": function(concurrency=4),
        "old.tf": 'resource "aws_lambda_function" "x" {',
        "old/a.yaml": deployment(),
    }
    scanned = scan(tmp_path, files, config="exclude: [old.tf, old/]")
    assert (scanned["status"], peaks(scanned)) == ("ok", {"default": 4})


def test_two_repositories_are_one_fleet(tmp_path):
    write(tmp_path / "shop", {"connguard.yaml": CONFIG, "k8s/prod/api.yaml": deployment()})
    write(
        tmp_path / "billing",
        {"k8s/prod/api.yaml": deployment("billing", 4), "k8s/dev/api.yaml": deployment("billing", 1)},
    )
    assert peaks(report(tmp_path / "shop", "k8s", "../billing/k8s")) == {"prod": 30, "dev": 5}


def test_a_split_environment_can_be_amended_by_its_name(tmp_path):
    files = {"east/api.yaml": deployment(), "west/api.yaml": deployment()}
    scanned = scan(tmp_path, files, config="environments: {east: {workloads: {api: {processes: 3}}}}")
    assert peaks(scanned) == {"east": (30, 40), "west": (10, 40)}


def test_an_environment_called_shared_is_no_layer(tmp_path):
    files = {"main.tf": function(), "shared.tfvars": "limit = 70", "prod.tfvars": "limit = 5"}
    assert peaks(scan(tmp_path, files)) == {"prod": 5, "shared": 70}


def test_a_var_file_that_terragrunt_reads_is_no_orphan(tmp_path):
    unit = 'terraform { source = "../../modules/api" }\ninputs = jsondecode(read_tfvars_file("../../prod.tfvars"))'
    files = {"modules/api/main.tf": function(concurrency="var.instances", variables=["instances"])}
    scanned = scan(tmp_path, files | {"prod/api/terragrunt.hcl": unit, "prod.tfvars": "instances = 6"})
    assert (scanned["status"], peaks(scanned)) == ("ok", {"prod": 6})


def test_an_empty_var_file_is_an_environment_with_the_defaults(tmp_path):
    root = function(variables=()) + 'variable "limit" { default = 300 }'
    scanned = scan(tmp_path, {"main.tf": root, "prod.tfvars": "# as the defaults", "dev.tfvars": "limit = 2"})
    assert peaks(scanned) == {"prod": 300, "dev": 2}


def test_a_var_file_that_the_configured_environments_leave_out_is_a_gap(tmp_path):
    files = {"tf/main.tf": function(), "tf/prod.tfvars": "limit = 300", "tf/dev.tfvars": "limit = 2"}
    config = "environments:\n  dev: {paths: [tf], var_files: [tf/dev.tfvars]}\n"
    assert "tf/prod.tfvars" in said(scan(tmp_path, files, config=config), "orphan-values")
    closed = scan(tmp_path, files, config=config + "  prod: {var_files: [tf/prod.tfvars]}\n")
    assert (peaks(closed), said(closed, "orphan-values")) == ({"prod": 300, "dev": 2}, "")


def test_values_for_a_charts_own_tests_are_no_orphan(tmp_path):
    scanned = scan(tmp_path, chart() | {"chart/ci/test-values.yaml": "replicas: 99"})
    assert said(scanned, "orphan-values") == ""
