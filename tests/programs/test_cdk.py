"""CDK apps: how a count reaches a construct, which environments there are, and what cannot be followed."""

import json

import pytest
from support import commit, ends, named, report, rules, run, write

from connguard.programs.cdk import Cdk

HEAD = """
import * as cdk from 'aws-cdk-lib';
import * as ecs from 'aws-cdk-lib/aws-ecs';
import * as fs from 'fs';
import * as path from 'path';
class Web extends cdk.Stack {
  constructor(scope, id, props) {
    super(scope, id, props);
    const taskDefinition = new ecs.FargateTaskDefinition(this, 'Task');
    taskDefinition.addContainer('app', {
      image: ecs.ContainerImage.fromRegistry('registry.example/web:1'),
      environment: { DATABASE_URL: 'postgres://db.example/app', DB_POOL_MAX: '10' },
    });
    this.service = new ecs.FargateService(this, 'Api', { taskDefinition, desiredCount: props.count });
  }
}
const app = new cdk.App();
"""
PYTHON_HEAD = """
import json, os, yaml
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
import aws_cdk as cdk
from aws_cdk import aws_ecs as ecs
from pydantic import BaseModel
class Web(cdk.Stack):
    def __init__(self, scope, construct_id, count, **kwargs):
        super().__init__(scope, construct_id, **kwargs)
        ecs.FargateService(self, id="Api", desired_count=count, task_definition=ecs.FargateTaskDefinition(self, "T"))
app = cdk.App()
"""


def app(code, **files):
    return {"cdk.json": '{"app": "npx ts-node bin/app.ts"}', "bin/app.ts": HEAD + code, **files}


def counts(scanned):
    return {env["name"]: ends(one["instances"]) for env in scanned["environments"] for one in env["workloads"][:1]}


@pytest.mark.parametrize(
    ("count", "files", "expected"),
    [
        ("JSON.parse(fs.readFileSync(path.join(__dirname, '../n.json'), 'utf8')).n", {"n.json": '{"n": 4}'}, (4, 4)),
        ("require('js-yaml').load(fs.readFileSync('n.yaml')).n", {"n.yaml": "n: 4"}, (4, 4)),
        ("(({a, ...rest}) => rest.n)({a: 1, n: 4})", {}, (4, 4)),
        ("app.node.tryGetContext('tasks') ?? 4", {}, (4, 4)),
        ("app.node.tryGetContext('tasks')", {}, (1, None)),
        ("Number(app.node.tryGetContext('tasks') ?? 4)", {"deploy.sh": "cdk deploy -c tasks=9"}, (9, 9)),
        ("Number(app.node.tryGetContext('tasks') ?? 4)", {"deploy.sh": "cdk deploy -c tasks=$1"}, (1, None)),
        ("Number(process.env.TASKS ?? 4)", {}, (1, None)),
        ("Number(process.env.TASKS ?? 4)", {"deploy.sh": "cdk deploy"}, (4, 4)),
        ("Number(process.env.TASKS ?? 4)", {"deploy.sh": "TASKS=6 npx cdk deploy --all"}, (6, 6)),
        ("(require('dotenv').config(), +process.env.TASKS)", {".env": "TASKS=5"}, (5, 5)),
        ("luck() ? 2 : 8", {}, (2, 8)),
        ("luck() ? 8 : undefined", {}, (1, 8)),
        ("new cdk.CfnParameter(app, 'N', {default: 3}).valueAsNumber", {}, (1, None)),
    ],
)
def test_where_a_count_comes_from(tmp_path, count, files, expected):
    write(tmp_path, app(f"new Web(app, 'Web', {{ count: {count} }});", **files))
    assert counts(report(tmp_path)) == {"default": expected}


@pytest.mark.parametrize(
    ("code", "files", "expected"),
    [
        (
            "const s = process.env.STAGE ?? 'dev'; new Web(app, 'Web', { count: s === 'production' ? 9 : 1 })",
            {},
            {"prod": 9, "dev": 1},
        ),
        (
            "new Web(app, 'Web', { count: { dev: 1, prd: 9 }[app.node.tryGetContext('target') || 'dev'] })",
            {},
            {"prod": 9, "dev": 1},
        ),
        (
            "new Web(app, 'Web', app.node.tryGetContext(app.node.tryGetContext('env')))",
            {"cdk.json": '{"app": "node dist/bin/app.js", "context": {"qa": {"count": 2}, "prod": {"count": 9}}}'},
            {"prod": 9, "qa": 2},
        ),
        (
            "new Web(app, 'Web', require(`../config/${process.env.ENV}.json`))",
            {"config/prod.json": '{"count": 9}', "config/staging.json": '{"count": 2}'},
            {"prod": 9, "staging": 2},
        ),
        (
            "new Web(app, 'Web', { count: app.node.tryGetContext('env') === 'dev' ? 1 : 9 })",
            {"cdk.json": '{"app": "npx tsx bin/app.ts", "context": {"env": "dev"}}'},
            {"prod": 9, "dev": 1},
        ),
        (
            "new Web(app, 'Web-beta', { count: 2 }); new Web(app, 'Web-prod', { count: 9 })",
            {},
            {"prod": 9, "beta": 2},
        ),
        ("new Web(app, 'ShopDemo', { count: 2 })", {}, {"default": 2}),
        ("new Web(app, 'WebDev', { count: 2 }); new Web(app, 'Web', { count: 9 })", {}, {"prod": 9, "dev": 2}),
        (
            "for (const [id, count] of [['Staging', 2], ['Prod', 9]]) new Web(new cdk.Stage(app, id), 'Web', {count})",
            {},
            {"prod": 9, "staging": 2},
        ),
        (
            "new Web(app, 'Web', { count: process.env.SITE === 'blue' ? 9 : 1 })",
            {"connguard.yaml": "environments: {prod: {env: {SITE: blue}}, qa: {env: {SITE: green}}}"},
            {"prod": 9, "qa": 1},
        ),
    ],
)
def test_environments(tmp_path, code, files, expected):
    write(tmp_path, app(code, **files))
    assert counts(report(tmp_path)) == {name: (count, count) for name, count in expected.items()}


@pytest.mark.parametrize(
    "code",
    [
        "Web(app, 'Web', yaml.safe_load(open(Path(__file__).parent / 'n.yaml'))['n'])",
        "with open(os.path.join(os.path.dirname(__file__), 'n.yaml')) as f:\n  Web(app, 'Web', yaml.load(f)['n'])",
        "@dataclass\nclass C:\n  name: str\n  n: int = 2\nWeb(app, 'Web', C('a', n=4).n)",
        "@dataclass\nclass C:\n  n: int\n  m: int = field(default=3)\nWeb(app, 'Web', C(1).n + C(1).m)",
        "class B(BaseModel):\n  n: int\nclass C(B):\n  m: int = 1\nWeb(app, 'Web', C(n=4, **luck()).n)",
        "class C(BaseModel):\n  n: int\nWeb(app, 'Web', C.model_validate(yaml.safe_load(open('n.yaml'))).n)",
        "class C:\n  @staticmethod\n  def n(k):\n    return k * 2\nWeb(app, 'Web', C.n(2))",
        "class C:\n  def __init__(self, n):\n    self.n = n\n  @classmethod\n  def of(cls):\n    return cls(4)\n"
        "Web(app, 'Web', C.of().n)",
        "class E(Enum):\n  A = 'a'\nmatch E('a'):\n  case E.A:\n    Web(app, 'W', 4)\n  case _:\n    Web(app, 'W', 1)",
        "def main():\n  Web(app, 'Web', 4)\nif __name__ == '__main__':\n  main()",
    ],
)
def test_python(tmp_path, code):
    write(tmp_path, {"cdk.json": '{"app": "uv run app.py"}', "app.py": PYTHON_HEAD + code, "n.yaml": "n: 4"})
    assert counts(report(tmp_path)) == {"default": (4, 4)}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("if (luck()) new Web(app, 'Web', { count: 3 })", (0, 3)),
        ("luck().forEach((id) => new Web(app, id, { count: 3 }))", (0, None)),
        ("later({ make: () => new ecs.FargateService(new cdk.Stack(app, 'S'), 'A', {}) })", (0, None)),
        ("later(() => new Web(app, 'Web', { count: 3 }))", (0, None)),
        (
            "w = new Web(app, 'W', { count: 3 }); if (luck()) w.service.autoScaleTaskCount({maxCapacity: 7})",
            (3, 7),
        ),
        ("(async () => { await luck(); new Web(app, 'Web', { count: 3 }) })().catch(console.error)", (3, 3)),
    ],
)
def test_what_may_be_made_is_a_range(tmp_path, code, expected):
    write(tmp_path, app(code))
    assert counts(report(tmp_path)) == {"default": expected}


@pytest.mark.parametrize(
    ("code", "files"),
    [
        ("import { forEachAccount } from '@acme/cdk'; forEachAccount(app, Web)", {}),
        ("import { More } from './absent'; new More(app, 'More', {})", {}),
        ("import { More } from './broken'; new More(app, 'More', {})", {"bin/broken.ts": "class { new Job( ]]"}),
        ("function again(n) { new Web(app, `W${n}`, { count: 0 }); if (luck()) again(n + 1) }; again(0)", {}),
    ],
)
def test_what_is_not_followed_is_a_gap(tmp_path, code, files):
    write(tmp_path, app(f"{code}; new Web(app, 'Web', {{ count: 1 }})", **files))
    scanned = report(tmp_path, "--max-connections", "500")
    assert (scanned["status"], "unreadable-file" in rules(scanned)) == ("incomplete", True)


def test_a_wrapper_is_read_by_its_props(tmp_path):
    code = """
    import { AcmeLambda, AcmeApp } from '@acme/cdk';
    const stack = new cdk.Stack(app, 'S');
    const environment = { DATABASE_URL: 'postgres://db.example/app', DB_POOL_MAX: '2' };
    new AcmeLambda(stack, 'Job', { handler: 'a.b', reservedConcurrentExecutions: 6, environment });
    new AcmeApp(stack, 'Site', { scaling: { maxCapacity: 5 }, environment });
    """
    scanned = report(write(tmp_path, app(code)))
    assert [ends(named(scanned, "workload", name)["instances"]) for name in ("Job", "Site")] == [(6, 6), (5, 5)]


def test_a_scheduler_s_own_right_leaves_a_function_bounded(tmp_path):
    code = """
    import { aws_iam as iam, aws_lambda as lambda, aws_scheduler as scheduler } from 'aws-cdk-lib';
    import * as api from 'aws-cdk-lib/aws-apigateway';
    const stack = new cdk.Stack(app, 'S');
    const [job, site] = ['Job', 'Site'].map((id) => new lambda.Function(stack, id, { handler: 'a.b' }));
    const role = new iam.Role(stack, 'R', { assumedBy: new iam.ServicePrincipal('scheduler.amazonaws.com') });
    role.addToPolicy(new iam.PolicyStatement({ actions: ['lambda:InvokeFunction'], resources: [job.functionArn] }));
    new scheduler.CfnSchedule(stack, 'T', { scheduleExpression: 'rate(1 hour)', target: { arn: job.functionArn } });
    new api.RestApi(stack, 'A').root.addMethod('GET', new api.LambdaIntegration(site, { proxy: true }));
    """
    scanned = report(write(tmp_path, app(code)))
    assert {one["name"]: one["instances"]["low"] for one in scanned["environments"][0]["workloads"]} == {
        "Job": 1,
        "Site": 1000,
    }


def test_a_change_to_the_program_is_judged_and_fixed(tmp_path):
    config = {"connguard.yaml": "databases: {main: {max_connections: 200}}"}
    commit(tmp_path, app("new Web(app, 'Web', { count: 2 })", **config))
    write(tmp_path, app("new Web(app, 'Web', { count: 20 })"))
    assert run(tmp_path, "scan", "--base", "HEAD").exit_code == 1
    run(tmp_path, "fix", "--write")
    assert report(tmp_path)["status"] == "ok"


def test_an_app_in_another_language_stays_a_gap(tmp_path):
    write(tmp_path, {"cdk.json": '{"app": "go run app.go"}', "app.go": 'NewFunction("DATABASE_URL")'})
    assert "no-reader" in rules(report(tmp_path))


@pytest.mark.parametrize(
    "files",
    [
        {
            "infra/package.json": '{"scripts": {"synth": "cdk synth --quiet --app \'npx ts-node bin/app.ts\'"}}',
            "infra/bin/app.ts": HEAD + "import { n } from 'shared/sizes'; new Web(app, 'Web', { count: n })",
            "shared/sizes.ts": "export const n = 4",
        },
        {
            "cdk.json": '{"app": "python3 cdk/app.py"}',
            "cdk/__init__.py": "",
            "cdk/app.py": PYTHON_HEAD + "from sizes import n\nWeb(app, 'Web', n)",
            "cdk/sizes.py": "n = 4",
        },
    ],
)
def test_an_app_and_its_modules_are_found(tmp_path, files):
    assert counts(report(write(tmp_path, files))) == {"default": (4, 4)}


def test_each_deploy_of_other_stacks_adds(tmp_path):
    code = """
    const get = (key) => app.node.tryGetContext(key);
    new Web(app, `Web-${get('site')}`, require(`../${get('sizes')}.json`));
    """
    script = "".join(f"cdk deploy -c sizes=prod -c site={site}\n" for site in ("north", "south", "south"))
    scanned = report(write(tmp_path, app(code, **{"deploy.sh": script, "prod.json": '{"count": 3}'})))
    (prod,) = scanned["environments"]
    assert (prod["name"], ends(prod["databases"][0]["steady"])) == ("prod", (60, 60))


def test_container_definitions_that_a_template_joins_into_a_list_are_read(tmp_path):
    code = """
        import { App, TerraformStack } from 'cdktf';
        import { ecsService, ecsTaskDefinition } from '@cdktf/provider-aws';
        const stack = new TerraformStack(new App(), 'shop');
        const env = { DATABASE_URL: 'postgres://db.example/app', DB_POOL_MAX: '6' };
        const environment = Object.entries(env).map(([name, value]) => ({ name, value }));
        const parts = [JSON.stringify({ name: 'app', image: 'registry.example/web:1', environment })];
        const task = new ecsTaskDefinition.EcsTaskDefinition(stack, 'task', { containerDefinitions: `[${parts}]` });
        new ecsService.EcsService(stack, 'api', { name: 'api', taskDefinition: task.arn, desiredCount: 2 });
    """
    write(tmp_path, {"cdktf.json": '{"app": "npx ts-node main.ts"}', "main.ts": code})
    assert ends(named(report(tmp_path), "workload", "api")["connections"][0]["pool"]) == (6, 6)


def test_a_validator_that_completes_a_model_is_run(tmp_path):
    code = """
from pydantic import model_validator
class Sizes(BaseModel):
    least: int
    most: int | None = None
    @model_validator(mode="after")
    def complete(self):
        if self.most is None:
            self.most = self.least * 3
        return self
Web(app, "Web", Sizes(least=int("eu.west.2".rsplit(".", maxsplit=1)[-1])).most)
"""
    write(tmp_path, {"cdk.json": '{"app": "python app.py"}', "app.py": PYTHON_HEAD + code})
    assert counts(report(tmp_path)) == {"default": (6, 6)}


def test_a_program_is_followed_again_only_when_what_it_read_has_changed(tmp_path, cache, monkeypatch):
    root = tmp_path / "repository"
    code = "import { most } from './sizes';\nnew Web(app, 'Web', { count: most });"
    commit(root, app(code, **{"bin/sizes.ts": "export const most = 4;", "notes/other.ts": "1"}))
    runs, follow = [], Cdk.run
    monkeypatch.setattr(Cdk, "run", lambda recording: runs.append(recording.entry) or follow(recording))
    cold = report(root)
    write(root, {"notes/other.ts": "2"})
    assert (report(root), runs) == (cold, ["bin/app.ts"])
    write(root, {"bin/sizes.ts": "export const most = 40;"})
    assert counts(report(root)) == {"default": (40, 40)}


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("cdk deploy -c env=prod -c tasks=3\ncdk deploy -c env=prod -c tasks=30", (3, 30)),
        ("cdk deploy -c env=prod\ncdk deploy -c env=prod -c tasks=30\ncdk deploy -c env=prod -c tasks=50", (2, 50)),
        ("cdk deploy -c env=dev\n" * 20 + "cdk deploy -c env=prod -c tasks=30", (30, 30)),
    ],
)
def test_every_command_that_deploys_a_stack_counts(tmp_path, script, expected):
    code = "const told = (key) => app.node.tryGetContext(key);"
    code += "new Web(app, `Web-${told('env')}`, { count: Number(told('tasks') ?? 2) });"
    write(tmp_path, app(code, **{"deploy.sh": script}))
    assert counts(report(tmp_path))["prod"] == expected


def test_apps_that_only_the_shorthands_of_a_package_name(tmp_path):
    scripts = {name: f"cdk --app 'ts-node bin/{name}.ts'" for name in ("app", "jobs")}
    files = {"cdk.json": '{"context": {}}', "package.json": json.dumps({"scripts": scripts})}
    files["bin/jobs.ts"] = HEAD + "new Web(app, 'Jobs', { count: 5 });"
    write(tmp_path, app("new Web(app, 'Web', { count: 3 });", **files))
    (environment,) = report(tmp_path)["environments"]
    assert sorted(ends(one["instances"]) for one in environment["workloads"]) == [(3, 3), (5, 5)]


def test_each_stage_of_a_pipeline_is_in_its_own_environment_alone(tmp_path):
    code = """
        const pipeline = new cdk.Stack(app, 'Pipeline');
        new Web(new cdk.Stage(pipeline, 'Staging'), 'Web', { count: 2 });
        new Web(new cdk.Stage(pipeline, 'Prod'), 'Web', { count: 9 });
    """
    write(tmp_path, app(code))
    environments = report(tmp_path)["environments"]
    found = {env["name"]: [ends(one["instances"]) for one in env["workloads"]] for env in environments}
    assert found == {"prod": [(9, 9)], "staging": [(2, 2)]}


def test_modules_that_import_one_another_through_their_index_are_followed(tmp_path):
    files = {
        "lib/index.ts": "export * from './plan';\nexport * from './sizes';",
        "lib/plan.ts": "import { most } from './index';\nexport const planned = () => most();",
        "lib/sizes.ts": "export function most() { return 9; }",
    }
    code = "import { planned } from '../lib';\nnew Web(app, 'Web', { count: planned() });"
    write(tmp_path, app(code, **files))
    assert list(counts(report(tmp_path)).values()) == [(9, 9)]
