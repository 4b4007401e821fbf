"""What each application platform does beyond its folder in fixtures/platforms."""

import json
import shutil

import pytest
from support import FIXTURES, commit, ends, report, run, write

CEILING = ("--max-connections", "500")
URL = "postgres://app@db.example.com/app"
NODE = {
    "package.json": '{"name": "shop", "dependencies": {"pg": "8"}}',
    "index.js": 'new (require("pg").Pool)({ connectionString: process.env.DATABASE_URL, max: 4 });',
}
SOUND = {"k8s/api.yaml": f"""
    apiVersion: apps/v1
    kind: Deployment
    metadata: {{name: api}}
    spec:
      template:
        spec:
          containers: [{{name: api, env: [{{name: DATABASE_URL, value: "{URL}"}}, {{name: DB_POOL, value: "5"}}]}}]
"""}  # fmt: skip


def per_instance(scanned, name):
    return ends(scanned.workload(name)["connections"][0]["per_instance"])


@pytest.mark.parametrize(
    ("commands", "count"),
    [
        ("fly scale count 3 -a shop", (3, 3)),
        ("fly scale count 3 --region ams\nflyctl scale count 2 -r fra", (5, 5)),
        ("fly scale count 3 -a another", (1, None)),
        ("fly scale count $COUNT", (1, None)),
    ],
)
def test_fly_counts_come_from_its_own_scale_commands(scan, commands, count):
    assert scan({**NODE, "fly.toml": 'app = "shop"', "scale.sh": commands}).instances("shop") == count


def test_fly_files_of_two_environments_are_judged_apart(scan):
    scanned = scan({**NODE, "fly.toml": 'app = "shop"', "fly.staging.toml": 'app = "shop-staging"'})
    assert [[one["name"] for one in env["workloads"]] for env in scanned.result["environments"]] == [
        ["shop"],
        ["shop-staging"],
    ]


def test_flys_autoscaler_bounds_the_app_that_it_scales(scan):
    scaler = 'app = "scaler"\n[build]\nimage = "flyio/fly-autoscaler"\n[env]\nFAS_APP_NAME = "shop"\n'
    scaler += 'FAS_CREATED_MACHINE_COUNT = "min(20, qdepth / 2)"\n'
    assert scan({**NODE, "fly.toml": 'app = "shop"', "scaler/fly.toml": scaler}).instances("shop") == (20, 20)


def test_heroku_scale_commands_give_the_count_the_size_and_preboot(scan):
    scanned = scan(
        {
            "Procfile": "web: gunicorn app\n",
            "app.json": '{"env": {"DB_POOL": "2"}, "addons": ["heroku-postgresql:standard-2"]}',
            "release.sh": "heroku ps:scale web=3:performance-m\nheroku features:enable preboot\n",
        }
    )
    assert (scanned.instances("web"), scanned.peak_instances("web")) == ((3, 3), (6, 6))
    assert (per_instance(scanned, "web"), scanned.status) == ((10, 10), "ok")


def test_a_process_that_reads_no_web_concurrency_is_given_none(scan):
    files = {
        "Procfile": "worker: python work.py\n",
        "app.json": json.dumps({"env": {"DATABASE_URL": URL, "DB_POOL": 2}}),
    }
    assert per_instance(scan(files), "worker") == (2, 2)


def test_phps_children_follow_the_dynos_memory(scan):
    files = {"Procfile": "web: heroku-php-nginx\n", "app.json": json.dumps({"env": {"DB_HOST": "db", "DB_POOL": 1}})}
    assert per_instance(scan(files), "web") == (1, None)


def test_rails_has_a_web_process_that_its_procfile_leaves_out(scan):
    assert scan({"Procfile": "worker: sidekiq\n", "bin/rails": ""}).names == ["web", "worker"]


def test_expos_app_json_deploys_nothing(scan):
    assert scan({"app.json": '{"expo": {"env": {"DATABASE_URL": "x"}}}'}).names == []


def test_heroku_in_terraform_runs_the_procfiles_line_once(scan):
    scanned = scan(
        {
            "Procfile": "web: gunicorn -w 3 app\n",
            "requirements.txt": "psycopg2\n",
            "main.tf": """
            resource "heroku_app" "shop" {
              name        = "shop"
              config_vars = { DB_POOL = 2 }
            }
            resource "heroku_addon" "db" {
              app_id = heroku_app.shop.id
              plan   = "heroku-postgresql:essential-0"
            }
            resource "heroku_formation" "web" {
              app_id   = heroku_app.shop.id
              type     = "web"
              quantity = 4
            }
        """,
        }
    )
    database = scanned.database("db")
    assert (scanned.names, ends(database["steady"]), ends(database["max_connections"])) == (
        ["shop-web"],
        (24, 24),
        (20, 20),
    )


def test_renders_pooler_and_replica_are_reached_by_their_own_strings(scan):
    scanned = scan(
        {
            "render.yaml": """
            services:
              - type: web
                name: web
                disk: {name: data}
                envVars: [{key: DATABASE_URL, fromDatabase: {name: db, property: connectionPoolString}}]
              - type: worker
                name: reports
                envVars: [{key: DATABASE_URL, fromDatabase: {name: copy, property: connectionString}}]
            databases:
              - {name: db, plan: pro-16gb, connectionPool: pgbouncer, readReplicas: [{name: copy}]}
        """
        }
    )
    assert (scanned.target("web"), scanned.target("reports")) == ("db-pool", "copy")
    assert (scanned.peak_instances("web"), ends(scanned.database("copy")["max_connections"])) == ((1, 1), (400, 400))


def test_cloud_foundry_takes_its_variables_and_strategy_from_the_push(scan):
    scanned = scan(
        {
            **NODE,
            "manifest.yml": "applications:\n- {name: shop, instances: ((count))}\n",
            "push.sh": "cf push --var count=6 --strategy rolling --max-in-flight 2\n",
        }
    )
    assert (scanned.instances("shop"), scanned.peak_instances("shop")) == ((6, 6), (8, 8))


def test_cloud_foundrys_autoscaler_raises_the_count(scan):
    files = {**NODE, "manifest.yml": "applications:\n- {name: shop, instances: 2, services: [shop-autoscaler]}\n"}
    assert scan(files).instances("shop") == (2, None)
    files["push.sh"] = "cf attach-autoscaling-policy shop policy.json"
    schedules = {"timezone": "UTC", "specific_date": [{"instance_max_count": 15}]}
    files["policy.json"] = json.dumps({"instance_min_count": 2, "instance_max_count": 9, "schedules": schedules})
    assert scan(files).instances("shop") == (15, 15)


def test_kamal_destinations_replace_the_hosts(scan):
    scanned = scan(
        {
            **NODE,
            "config/deploy.yml": "service: shop\nimage: shop\nrequire_destination: true\nservers: [a]\n",
            "config/deploy.production.yml": "servers:\n  - a\n  - <%= ENV['SECOND'] %>\n",
        }
    )
    assert (scanned.instances("web"), scanned.peak_instances("web")) == ((2, 2), (4, 4))


def test_a_kamal_accessory_is_not_built_from_the_applications_source(scan):
    accessory = "accessories: {watch: {image: vendor/watch, host: a}}"
    scanned = scan({**NODE, "config/deploy.yml": f"service: shop\nimage: acme/shop\nservers: [a]\n{accessory}\n"})
    assert [bool(scanned.workload(name)["connections"]) for name in ("web", "watch")] == [True, False]


def test_the_kamal_file_of_a_new_rails_app_deploys_nothing(scan):
    scanned = scan({**SOUND, **NODE, "config/deploy.yml": "service: shop\nservers:\n  web: [192.168.0.1]\n"}, *CEILING)
    assert (scanned.names, scanned.status) == (["api"], "ok")


def test_copilot_judges_the_base_when_only_a_lower_environment_overrides_it(scan):
    manifest = "name: api\ntype: Backend Service\ncount: 8\nvariables: {DB_HOST: db}\nenvironments: {dev: {count: 1}}\n"
    environments = scan({"copilot/api/manifest.yml": manifest}).result["environments"]
    assert [env["workloads"][0]["instances"]["low"] for env in environments] == [8, 1]


def test_copilot_builds_from_the_folder_that_it_names_even_without_that_dockerfile(scan):
    manifest = "name: site\ntype: Backend Service\nimage: {build: site/Dockerfile}\n"
    scanned = scan({**NODE, "site/package.json": "{}", "copilot/site/manifest.yml": manifest})
    assert scanned.workload("site")["connections"] == []


def test_each_copilot_environment_has_its_own_addon(scan):
    scanned = scan(
        {
            "copilot/api/manifest.yml": "name: api\ntype: Backend Service\nenvironments: {prod: {count: 3}, dev: {}}\n",
            "copilot/api/addons/db.yml": """
            Parameters: {Env: {Type: String}}
            Mappings: {Sizes: {prod: {Class: db.m6g.large}, dev: {Class: db.t4g.micro}}}
            Resources:
              Db:
                Type: AWS::RDS::DBInstance
                Properties: {Engine: postgres, DBInstanceClass: !FindInMap [Sizes, !Ref Env, Class]}
            Outputs: {DbHost: {Value: !GetAtt Db.Endpoint.Address}}
        """,
        }
    )
    found = [
        (db["steady"]["low"], db["max_connections"]["high"])
        for env in scanned.result["environments"]
        for db in env["databases"]
    ]
    assert found == [(3, 901), (1, 112)]


@pytest.mark.parametrize(("options", "pool"), [("{}", (10, 10)), ("{ max: process.env.POOL ?? 3 }", (3, None))])
def test_a_dashboard_may_set_the_applications_own_variable_but_leaves_a_librarys_default(scan, options, pool):
    scanned = scan(
        {
            "vercel.json": "{}",
            "package.json": '{"name": "shop", "dependencies": {"next": "15", "postgres": "3"}}',
            "db.js": f'import postgres from "postgres";\nexport default postgres(process.env.DATABASE_URL, {options});',
        }
    )
    assert scanned.pool("shop") == pool


def test_netlify_reads_only_the_functions_of_a_static_site(scan):
    scanned = scan(
        {
            "netlify.toml": '[functions]\ndirectory = "fn"\n',
            "package.json": NODE["package.json"],
            "fn/hook.js": NODE["index.js"],
            "build.js": NODE["index.js"].replace("4", "90"),
        }
    )
    assert (scanned.instances("shop"), scanned.pool("shop")) == ((1, None), (4, 4))


def test_a_hyperdrive_that_no_file_configures_has_any_cap_of_the_plans(scan):
    files = {**NODE, "wrangler.jsonc": '{"name": "shop", // a Worker\n"hyperdrive": [{"binding": "DB", "id": "1"}]}'}
    (pooler,) = scan(files, *CEILING).result["environments"][0]["poolers"]
    assert pooler["server"]["high"] == 100


def test_a_worker_is_bound_to_the_hyperdrive_in_terraform(scan):
    scanned = scan(
        {
            **NODE,
            "wrangler.toml": 'name = "shop"\n[[hyperdrive]]\nbinding = "DB"\nid = "1"\n',
            "main.tf": """
            resource "cloudflare_hyperdrive_config" "edge" {
              origin = { host = "ep-calm-1-pooler.eu-central-1.aws.neon.tech" }
            }
        """,
        }
    )
    poolers = {each["name"]: each["server"]["high"] for each in scanned.result["environments"][0]["poolers"]}
    assert (scanned.target("shop"), poolers["edge"], len(poolers)) == ("edge", 60, 2)


def test_a_periodic_nomad_job_may_overlap_itself(scan):
    job = 'job "sweep" {\n type = "batch"\n periodic {}\n task "t" {\n template {\n env = true\n'
    job += 'data = <<E\nDATABASE_URL={{ key "url" }}\nDB_POOL=3\nE\n }\n }\n}\n'
    scanned = scan({"sweep.nomad": job})
    assert (scanned.peak_instances("sweep"), scanned.pool("sweep")) == ((2, 2), (3, 3))


def test_ebextensions_alone_leave_the_count_open_unless_they_set_it(scan):
    files = {**NODE, ".ebextensions/a.config": "packages: {}\n"}
    assert scan(files).instances("shop") == (1, None)
    files[".ebextensions/b.config"] = (
        "option_settings:\n- {namespace: 'aws:autoscaling:asg', option_name: MaxSize, value: 7}"
    )
    assert scan(files).instances("shop") == (7, 7)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("compose.prod.yml", "services:\n  a: b: c\n"),
        ("fly.toml", 'app = "a"\n[env\n'),
        ("wrangler.toml", 'name = "a"\nmain = \n'),
        ("netlify.toml", "[build]\nbase = ?\n"),
        ("vercel.json", '{"a": 1,\n"b": ]}'),
        ("app.json", '{"formation": 1,\n"b": ]}'),
        ("render.yaml", "services:\n  a: b: c\n"),
        ("manifest.yml", "applications:\n  a: b: c\n"),
        ("config/deploy.yml", "service: a\nservers: b: c\n"),
        ("copilot/a/manifest.yml", "type: Backend Service\na: b: c\n"),
        ("a.nomad", 'job "a" {\n = }\n'),
    ],
)
def test_a_malformed_file_is_a_gap_at_its_line_and_the_rest_is_counted(scan, file, text):
    scanned = scan({**SOUND, file: text}, *CEILING)
    gaps = [(one["file"], one["line"]) for one in scanned.result["findings"] if one["rule"] == "unreadable-file"]
    assert (gaps, scanned.pool("api"), scanned.status) == ([(file, 2)], (5, 5), "incomplete")


@pytest.mark.parametrize(
    "platform", ["auto-scaling", "beanstalk", "cloud-foundry", "compose", "copilot", "fly", "kamal", "nomad", "render"]
)
def test_fix_ends_the_overrun_and_undoing_it_fails_the_gate(tmp_path, platform):
    folder = FIXTURES / "platforms" / platform
    root = shutil.copytree(folder, tmp_path / "repository")
    commit(root)
    assert run(root, "fix", "--write").exit_code == 0
    assert report(root)["status"] == "ok"
    commit(root)
    write(root, {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()})
    assert run(root, "scan", "--base", "HEAD").exit_code == 1


def test_a_fly_apps_entry_stays_with_its_main_process_when_another_is_added(scan):
    config = 'app = "shop"\n[processes]\nworker = "node index.js"\nweb = "node index.js"\n'
    scanned = scan({**NODE, "fly.toml": config, "connguard.yaml": "workloads: {shop: {instances: 3}}"}, *CEILING)
    assert (scanned.instances("shop-web"), scanned.instances("shop-worker")) == ((3, 3), (1, None))


def test_a_nomad_jobs_entry_stays_with_its_first_group_when_another_is_added(scan):
    task = f'task "app" {{\nenv {{\nDATABASE_URL = "{URL}"\n}}\n}}\n'
    job = f'job "shop" {{\ngroup "web" {{\n{task}}}\ngroup "worker" {{\n{task}}}\n}}\n'
    scanned = scan({"shop.nomad": job, "connguard.yaml": "workloads: {shop: {pool: 3}}"}, *CEILING)
    assert (scanned.pool("web"), scanned.pool("worker")) == ((3, 3), (1, None))


def test_a_push_whose_variables_are_not_known_adds_no_deployment_to_those_that_are(scan):
    files = {
        "manifest.yml": "applications: [{name: shop, instances: ((n)), services: [shop-db], env: {DB_POOL: 5}}]",
        "vars.prod.yml": "n: 4",
        "vars.staging.yml": "n: 1",
        "deploy.sh": "cf push --vars-file vars.prod.yml\ncf push --vars-file vars.$SPACE.yml",
    }
    environments = scan(files, *CEILING).result["environments"]
    assert {each["name"]: ends(each["databases"][0]["peak"]) for each in environments} == {
        "prod": (20, 20),
        "staging": (5, 5),
    }


@pytest.mark.parametrize(("count", "idle", "web"), [("$N", (0, None), (2, None)), ("9", (0, 9), (2, 9))])
def test_scaling_an_app_whose_name_is_not_known_raises_no_lower_bound(scan, count, idle, web):
    manifest = "applications: [{name: idle, instances: 0}, {name: web, instances: 2}]"
    scanned = scan({"manifest.yml": manifest, "scale.sh": f'cf scale "$APP" -i {count}'})
    assert (scanned.instances("idle"), scanned.instances("web")) == (idle, web)


def nomad_group(name, task, image="shop/app"):
    body = f'task "main" {{\nconfig {{ image = "{image}" }}\n{task}\n}}'
    return f'group "{name}" {{\nservice {{ name = "{name}" }}\n{body}\n}}\n'


def nomad_template(text):
    return f"template {{\nenv = true\ndata = <<EOT\n{text}\nEOT\n}}"


@pytest.mark.parametrize(
    "text",
    [
        '{{ range nomadService "ledger" }}\nDB_HOST={{ .Address }}\n{{ end }}',
        '{{ range service "primary.ledger" }}DATABASE_URL=postgres://app@{{ .Address }}:{{ .Port }}/app{{ end }}',
    ],
)
def test_a_nomad_template_leads_to_the_service_that_it_looks_up(scan, text):
    groups = [nomad_group(name, "", "postgres") for name in ("orders", "ledger")]
    job = f'job "shop" {{\n{"".join(groups)}{nomad_group("api", nomad_template(text))}}}\n'
    assert scan({"shop.nomad": job}).target("api") == "ledger"


@pytest.mark.parametrize(("members", "peak"), [("[1, 2, 3]", (30, 30)), ("var.unset", (10, None))])
def test_nomads_dynamic_groups_count(scan, members, peak):
    task = f'task "app" {{\nenv = {{ DATABASE_URL = "{URL}", DB_POOL = 5 }}\n}}'
    job = f'job "shop" {{\ndynamic "group" {{\nfor_each = {members}\ncontent {{\ncount = 2\n{task}\n}}\n}}\n}}\n'
    (database,) = scan({"shop.nomad": 'variable "unset" {}\n' + job}, *CEILING).result["environments"][0]["databases"]
    assert ends(database["peak"]) == peak


def test_the_name_of_one_beanstalk_extension_is_no_environment(scan):
    files = {f".ebextensions/{name}.config": "option_settings: []" for name in ("dev", "site")}
    assert [each["name"] for each in scan({**NODE, **files}).result["environments"]] == ["default"]
