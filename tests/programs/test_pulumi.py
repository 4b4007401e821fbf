"""Pulumi, CDK for Terraform and SST."""

import pytest
from support import ends, named, report, write

ENVIRONMENT = "[{ name: 'DATABASE_URL', value: 'postgres://db.example/app' }, { name: 'DB_POOL_MAX', value: '3' }]"


def sized(scanned, name, environment=None):
    workload = named(scanned, "workload", name, environment)
    return ends(workload["instances"]), [ends(link["pool"]) for link in workload["connections"]]


@pytest.mark.parametrize(
    ("count", "stack", "expected"),
    [
        ("config.requireNumber('n')", "config: {shop:n: '6'}", (6, 6)),
        ("new pulumi.Config('web').getNumber('n')", "config: {web:n: 6}", (6, 6)),
        ("config.getNumber('n') ?? 2", "config: {}", (2, 2)),
        ("config.getNumber('n') ?? 2", "environment: [shared]", (1, None)),
        ("config.requireSecretNumber('n')", "config: {shop:n: {secure: abc}}", (1, None)),
        ("config.getBoolean('big') ? 6 : 2", "config: {shop:big: 'false'}", (2, 2)),
        ("new pulumi.StackReference('a/b/c').getOutput('n')", "config: {}", (1, None)),
        ("undefined", "config: {}", (1, 1)),
    ],
)
def test_an_awsx_service_and_its_configuration(tmp_path, count, stack, expected):
    code = f"""
    import * as awsx from '@pulumi/awsx';
    import * as pulumi from '@pulumi/pulumi';
    const config = new pulumi.Config();
    export = async () => new awsx.ecs.FargateService('web', {{
      desiredCount: {count},
      taskDefinitionArgs: {{ container: {{ image: 'registry.example/web:1', environment: {ENVIRONMENT} }} }},
    }});
    """
    write(tmp_path, {"Pulumi.yaml": "{name: shop, runtime: nodejs}", "Pulumi.prod.yaml": stack, "index.ts": code})
    assert sized(report(tmp_path), "web", "prod") == (expected, [(3, 3)])


def test_a_pooler_whose_settings_an_init_container_fills_in(tmp_path):
    code = r"""
    import pulumi_kubernetes as k8s
    from pulumi_kubernetes.core.v1 import ConfigMap, ContainerArgs
    lines = ["[databases]", "app = host=db.example user=${USER}", "[pgbouncer]", "max_client_conn = 70"]
    settings = ConfigMap("settings", data={"pgbouncer.ini.in": "\n".join(lines)})
    init = ContainerArgs(
        name="fill", image="busybox", command=["sh", "-c", "envsubst < /in/pgbouncer.ini.in > /out/pgbouncer.ini"],
        volume_mounts=[{"name": "in", "mount_path": "/in"}, {"name": "out", "mount_path": "/out"}])
    main = ContainerArgs(
        name="bouncer", image="ghcr.io/cloudnative-pg/pgbouncer:1.24.1",
        volume_mounts=[{"name": "out", "mount_path": "/etc/pgbouncer"}])
    volumes = [{"name": "in", "config_map": {"name": settings.metadata.name}}, {"name": "out", "empty_dir": {}}]
    pod = {"init_containers": [init], "containers": [main], "volumes": volumes}
    k8s.apps.v1.Deployment("bouncer", spec={"replicas": 2, "template": {"spec": pod}})
    """
    write(tmp_path, {"Pulumi.yaml": "{name: shop, runtime: {name: python}}", "__main__.py": code})
    assert ends(named(report(tmp_path), "pooler", "bouncer")["client_limit"]) == (140, 140)


def test_cdk_for_terraform(tmp_path):
    code = f"""
    import {{ App, Fn, TerraformStack }} from 'cdktf';
    import {{ EcsService }} from '@cdktf/provider-aws/lib/ecs-service';
    import {{ EcsTaskDefinition }} from './.gen/providers/aws/ecs-task-definition';
    const stack = new TerraformStack(new App(), 'shop');
    const containerDefinitions = Fn.jsonencode([{{ image: 'registry.example/web:1', environment: {ENVIRONMENT} }}]);
    const task = new EcsTaskDefinition(stack, 'task', {{ family: 'web', containerDefinitions }});
    new EcsService(stack, 'service', {{ name: 'web', desiredCount: 5, taskDefinition: task.arn }});
    """
    write(tmp_path, {"cdktf.json": '{"app": "npx ts-node main.ts"}', "main.ts": code})
    assert sized(report(tmp_path), "web") == ((5, 5), [(3, 3)])


def test_sst_modules_links_and_transforms(tmp_path):
    files = {
        "sst.config.ts": """
        import { readdirSync } from 'fs';
        export default $config({
          app: () => ({ name: 'notes' }),
          async run() {
            $transform(sst.aws.Function, (args) => { args.timeout ??= '3 minutes' });
            for (const name of readdirSync('./infra/')) await import('./infra/' + name);
          },
        });
        """,
        "infra/data.ts": """
        export const db = new sst.aws.Postgres('Notes', {
          proxy: true,
          transform: { parameterGroup: { parameters: [{ name: 'max_connections', value: '300' }] } },
        });
        """,
        "infra/apps.ts": """
        import { db } from './data';
        const own = { link: [db], environment: { DB_POOL_MAX: '2' } };
        new sst.aws.Cluster('C').addService('Web', {
          ...own, scaling: { max: $app.stage === 'production' ? 6 : 1 },
          transform: { service: (args) => { args.deploymentMaximumPercent = 150 } },
        });
        new sst.aws.Queue('Inbox').subscribe({ ...own, handler: 'a.b' }, {
          transform: { eventSourceMapping: { scalingConfig: { maximumConcurrency: 7 } } },
        });
        new sst.aws.Cron('Sweep', { schedule: 'rate(1 minute)', function: { ...own, handler: 'a.c' } });
        """,
    }
    scanned = report(write(tmp_path, files))
    (prod,) = scanned["environments"]
    assert {one["name"]: ends(one["peak_instances"]) for one in prod["workloads"]} == {
        "Web": (9, 9),
        "Inbox/subscribe": (7, 7),
        "Sweep": (3, 3),
    }
    assert {link["target"] for one in prod["workloads"] for link in one["connections"]} == {prod["poolers"][0]["id"]}
    assert (prod["name"], ends(prod["databases"][0]["max_connections"])) == ("prod", (300, 300))


def test_a_company_s_library_takes_a_list_of_applications(tmp_path):
    code = f"""
    import {{ deploySuite }} from '@acme/pulumi';
    const apps = [{{ maxReplicas: 8 }}, {{ nameSuffix: 'jobs', maxReplicas: 2 }}];
    deploySuite({{ name: 'shop', env: {ENVIRONMENT}, apps }});
    """
    scanned = report(write(tmp_path, {"Pulumi.yaml": "{name: shop, runtime: nodejs}", "index.ts": code}))
    assert [sized(scanned, name)[0] for name in ("shop", "shop/jobs")] == [(8, 8), (2, 2)]


@pytest.mark.parametrize("has_file", [True, False])
def test_a_company_s_library_reads_the_stack_s_settings(tmp_path, has_file):
    code = """
    import acme
    acme.FargateApp(name=f"{'web'}", **acme.Project().config["web"])
    """
    files = {"Pulumi.yaml": "{name: shop, runtime: python}", "Pulumi.prod.yaml": "{}", "__main__.py": code}
    settings = {"config.prod.yaml": "web: {max_capacity: 4, environment: {DATABASE_URL: 'postgres://db/app'}}"}
    scanned = report(write(tmp_path, files | (settings if has_file else {})))
    assert sized(scanned, "web")[0] == ((4, 4) if has_file else (1, None))
    assert any("settings that are not known" in one["message"] for one in scanned["findings"]) != has_file


def test_names_that_are_not_known_are_not_taken_for_one(tmp_path):
    code = f"""
    import * as k8s from '@pulumi/kubernetes';
    import {{ hash }} from 'hashes';
    const template = {{ spec: {{ containers: [{{ image: 'registry.example/web:1', env: {ENVIRONMENT} }}] }} }};
    for (const [id, maxReplicas] of [['web', 30], ['beat', 2]]) {{
      const name = hash(id);
      new k8s.apps.v1.Deployment(id, {{ metadata: {{ name }}, spec: {{ template }} }});
      const spec = {{ scaleTargetRef: {{ kind: 'Deployment', name }}, maxReplicas }};
      new k8s.autoscaling.v2.HorizontalPodAutoscaler(id, {{ spec }});
    }}
    """
    scanned = report(write(tmp_path, {"Pulumi.yaml": "{name: shop, runtime: nodejs}", "index.ts": code}))
    assert [sized(scanned, name)[0] for name in ("web", "beat")] == [(30, 30), (2, 2)]


def test_props_that_double_at_each_step_are_cut_short(tmp_path):
    steps = "".join(f"const a{at + 1} = {{ a: a{at}, b: a{at}, c: a{at}, d: a{at} }};" for at in range(30))
    code = f"""
    import * as aws from '@pulumi/aws';
    const a0 = {{}}; {steps}
    new aws.lambda.Function('job', {{ reservedConcurrentExecutions: 3, more: a30 }});
    """
    scanned = report(write(tmp_path, {"Pulumi.yaml": "{name: shop, runtime: nodejs}", "index.ts": code}))
    assert sized(scanned, "job")[0] == (3, 3)


def test_a_broken_stack_file_is_named(tmp_path):
    files = {"Pulumi.yaml": "{name: shop, runtime: nodejs}", "Pulumi.prod.yaml": "config: [", "index.ts": ""}
    findings = report(write(tmp_path, files))["findings"]
    assert [one["file"] for one in findings if one["rule"] == "unreadable-file"] == ["Pulumi.prod.yaml"]


def test_each_stack_of_production_has_its_own_database(tmp_path):
    code = """
    import * as aws from '@pulumi/aws';
    import { Config } from '@pulumi/pulumi';
    const db = new aws.rds.Instance('db', { engine: 'postgres', instanceClass: 'db.m6g.large' });
    const environment = { variables: { DB_HOST: db.address, DB_POOL_MAX: '2' } };
    new aws.lambda.Function('job', { reservedConcurrentExecutions: new Config().requireNumber('n'), environment });
    """
    stacks = {f"Pulumi.prod-{place}.yaml": f"config: {{shop:n: {n}}}" for place, n in (("eu", 5), ("us", 30))}
    scanned = report(write(tmp_path, {"Pulumi.yaml": "{name: shop, runtime: nodejs}", "index.ts": code, **stacks}))
    assert sorted(one["peak"]["high"] for env in scanned["environments"] for one in env["databases"]) == [10, 60]


ACTION = "jobs: {a: {steps: [{uses: pulumi/actions@v6, with: {command: up, stack-name: prod, config-map: '%s'}}]}}"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"deploy.sh": "pulumi up -s prod -c tasks=9"}, (9, 9)),
        ({"deploy.sh": "pulumi up -s prod -c shop:tasks=9\npulumi up -s prod"}, (2, 9)),
        ({"deploy.sh": "pulumi config set tasks 9 --stack acme/prod\npulumi up -s prod"}, (2, 9)),
        ({"deploy.sh": "pulumi config set shop:tasks 9"}, (2, 9)),
        ({"deploy.sh": "pulumi config set tasks 9 --stack dev"}, (2, 2)),
        ({".github/workflows/deploy.yml": ACTION % "{tasks: {value: 9}}"}, (9, 9)),
    ],
)
def test_a_setting_that_a_script_passes_or_stores(tmp_path, files, expected):
    code = f"""
    import * as awsx from '@pulumi/awsx';
    import * as pulumi from '@pulumi/pulumi';
    new awsx.ecs.FargateService('web', {{
      desiredCount: new pulumi.Config().requireNumber('tasks'),
      taskDefinitionArgs: {{ container: {{ image: 'registry.example/web:1', environment: {ENVIRONMENT} }} }},
    }});
    """
    project = {"Pulumi.yaml": "{name: shop, runtime: nodejs}", "Pulumi.prod.yaml": "config: {shop:tasks: 2}"}
    write(tmp_path, {**project, "index.ts": code, **files})
    assert sized(report(tmp_path), "web", "prod") == (expected, [(3, 3)])
