"""Which Compose files, Procfiles and bare applications count."""

import pytest
from support import ends, named, report, write

CODE = {
    "package.json": '{"name": "shop", "dependencies": {"next": "15", "pg": "8"}}',
    "index.js": 'new (require("pg").Pool)({ connectionString: process.env.DATABASE_URL, max: 4 });',
    "Dockerfile": "FROM node\n",
}
MANIFEST = {
    "k8s/api.yaml": """
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: api}
        spec:
          template:
            spec:
              containers: [{name: api, image: example/shop, env: [{name: DB_HOST, value: db.example.com}]}]
    """
}
STACK = "services:\n  db: {image: postgres}\n  web:\n    build: .\n    restart: always\n    env_file: .env\n"


@pytest.fixture
def counted(tmp_path):
    """The names of the clients in each environment."""

    def run(files):
        write(tmp_path, files)
        environments = report(tmp_path)["environments"]
        return {
            env["name"]: sorted(one["name"] for one in env["workloads"] if one["connections"]) for env in environments
        }

    return run


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("compose.yaml", STACK),
        ("compose.yaml", "services: [broken"),
        ("docker-compose.prod.yml", STACK),
        ("docker-compose.prod.yml", STACK.replace("  db: {image: postgres}\n", "")),
        ("test-harness/compose.yml", STACK),
        ("Procfile", "web: node index.js"),
        ("app.json", '{"addons": ["heroku-postgresql"], "formation": {"web": {"quantity": 1}}}'),
        ("vercel.json", "{}"),
        ("render.yaml", "services: [{type: web, name: site}]\ndatabases: [{name: db}]"),
    ],
)
def test_another_way_to_run_the_same_code_changes_nothing_and_is_named(counted, tmp_path, file, text):
    assert counted({**CODE, **MANIFEST, file: text}) == {"default": ["api"]}
    scanned = report(tmp_path, "--max-connections", "100")
    assert scanned["status"] == "ok"
    assert [one["file"] for one in scanned["findings"] if one["rule"] == "not-deployed"] == [file]


@pytest.mark.parametrize(("file", "name"), [("vercel.json", "shop"), ("Procfile", "site-web")])
def test_other_code_beside_the_manifests_counts(counted, file, name):
    site = {f"site/{path}": text for path, text in {**CODE, file: "{}"}.items() if path != "Dockerfile"}
    api = {f"shop/{path}": text for path, text in CODE.items()}
    assert counted({**MANIFEST, **api, **site}) == {"default": ["api", name]}


@pytest.mark.parametrize(
    "sign",
    [
        "    volumes: ['.:/app']\n",
        "    command: npm run dev\n",
        "    environment: {NODE_ENV: development}\n",
        "    develop: {watch: []}\n",
        "  mail: {image: axllent/mailpit}\n",
    ],
)
def test_a_developers_file_leaves_the_application_without_a_count(counted, sign):
    assert counted({**CODE, "compose.yaml": STACK + sign}) == {"default": ["shop"]}


def test_a_plain_file_that_restarts_its_app_is_deployed_when_nothing_else_is(counted, tmp_path):
    assert counted({**CODE, "compose.yaml": STACK}) == {"default": ["web"]}
    assert "taken-for-deployed" in {one["rule"] for one in report(tmp_path)["findings"]}


@pytest.mark.parametrize(("job", "names"), [("deploy", ["api", "web"]), ("test", ["api"]), ("deploy-local", ["api"])])
def test_only_a_deploy_job_makes_it_certain(counted, job, names):
    files = {**CODE, **MANIFEST, "compose.yaml": STACK, "Makefile": f"{job}:\n\tdocker compose -f compose.yaml up -d\n"}
    assert counted(files) == {"default": names}


def test_each_overlay_is_an_environment_over_the_base(counted):
    overlay = "services:\n  web: {scale: 2}\n"
    files = {**CODE, "compose.yaml": STACK, "compose.prod.yaml": overlay, "compose.staging.yaml": overlay}
    assert counted(files) == {"prod": ["web"], "staging": ["web"]}


def test_an_overlay_of_no_known_purpose_does_not_hide_its_base(counted, tmp_path):
    counted(
        {**CODE, "compose.yaml": STACK + "    scale: 9\n", "extras/compose.small.yaml": "services: {web: {scale: 1}}"}
    )
    workloads = (one for env in report(tmp_path)["environments"] for one in env["workloads"] if one["name"] == "web")
    assert sorted(one["instances"]["high"] for one in workloads) == [1, 9]


def test_a_file_for_staging_does_not_displace_productions(counted):
    found = counted({**CODE, "compose.yaml": STACK, "compose.staging.yaml": STACK})
    assert (len(found), found["staging"]) == (2, ["web"])


def test_the_config_corrects_either_way(counted):
    files = {**CODE, **MANIFEST, "compose.dev.yaml": STACK + "    profiles: [site]\n"}
    config = "compose: [{files: compose.dev.yaml, environment: production, profiles: [site]}]"
    assert counted({**files, "connguard.yaml": config}) == {"prod": ["api", "web"]}
    assert counted({"compose.prod.yaml": STACK, "connguard.yaml": "exclude: [k8s, compose.prod.yaml]"}) == {
        "default": ["shop"]
    }


def test_two_platforms_for_one_application_are_not_added_up(counted):
    found = counted({**CODE, "fly.toml": 'app = "shop"', "render.yaml": "services: [{type: web, name: site}]"})
    assert sorted(found.values()) == [["shop"], ["site"]]


def test_a_workspaces_applications_are_clients_and_its_packages_are_not(counted):
    files = {
        "package.json": '{"workspaces": ["apps/*", "packages/*"]}',
        "apps/site/package.json": '{"name": "site", "dependencies": {"store": "*"}}',
        "apps/site/index.js": 'require("store");',
        "apps/docs/package.json": '{"name": "docs"}',
        "packages/store/package.json": '{"name": "store", "dependencies": {"pg": "8"}}',
        "packages/store/index.js": CODE["index.js"],
    }
    assert counted(files) == {"default": ["site"]}


@pytest.mark.parametrize(
    ("entry", "name", "steady"),
    [
        ("shop: {instances: 3}", "shop", (12, 12)),
        ("site: {instances: 3, source: .}", "site", (12, 12)),
        ("vm: {instances: 3, pool: 7}", "vm", (21, 21)),
        ("shop: {instances: 3, pool: unlimited}", "shop", (None, None)),
    ],
)
def test_one_entry_sizes_an_application_with_no_deployment_file(counted, tmp_path, entry, name, steady):
    config = f"databases: {{main: {{max_connections: 100}}}}\nworkloads: {{{entry}}}\n"
    assert counted({**CODE, "connguard.yaml": config}) == {"default": [name]}
    assert ends(named(report(tmp_path), "database", "main")["steady"]) == steady


RELEASED = """
services:
  db: {image: postgres, ports: ["127.0.0.1:5433:5432"]}
  web: {image: example/shop, restart: always, environment: {DB_HOST: SERVER}}
"""


@pytest.mark.parametrize(("host", "names"), [("db", ["web"]), ("host.docker.internal", ["shop"])])
def test_a_loopback_port_shows_a_developers_file_only_if_nothing_in_it_uses_the_server(counted, host, names):
    assert counted({**CODE, "compose.yaml": RELEASED.replace("SERVER", host)}) == {"default": names}


@pytest.mark.parametrize(
    ("runner", "command", "names"),
    [
        ("ubuntu-latest", "docker compose -f compose.yaml up -d", ["api"]),
        ("ubuntu-latest", "ssh vm docker compose -f compose.yaml up -d", ["api", "web"]),
        ("[self-hosted, vm]", "docker compose -f compose.yaml up -d", ["api", "web"]),
    ],
)
def test_a_stack_on_a_hosted_runner_ends_with_its_job(counted, runner, command, names):
    workflow = f"jobs:\n  deploy:\n    runs-on: {runner}\n    steps:\n      - run: {command}\n"
    files = {**CODE, **MANIFEST, "compose.yaml": STACK, ".github/workflows/deploy.yml": workflow}
    assert counted(files) == {"default": names}


def test_a_laptops_imitation_of_production_yields_to_what_deploys_the_same_code(counted):
    files = {
        **CODE,
        "compose.yaml": STACK + "    volumes: ['.:/app']\n",
        "compose.prod.yaml": "services:\n  web: {command: node index.js}\n",
        "Makefile": "up-prod:\n\tdocker compose -f compose.yaml -f compose.prod.yaml up -d\n",
    }
    assert counted(files) == {"prod": ["web"]}
    assert counted(MANIFEST) == {"default": ["api"]}


def test_compose_file_in_a_servers_env_file_names_the_stack(counted, tmp_path):
    script = 'echo "COMPOSE_FILE=compose.yaml:docker/prod.yml" >> .env\ndocker compose up -d\n'
    files = {**CODE, "compose.yaml": STACK, "docker/prod.yml": "services:\n  web: {scale: 6}\n", "deploy.sh": script}
    assert counted(files) == {"prod": ["web"]}
    assert ends(named(report(tmp_path), "workload", "web")["instances"]) == (6, 6)


@pytest.mark.parametrize(
    ("overlay", "status"),
    [
        ("  web: {scale: 90}\n", "incomplete"),
        ("service:\n  web: {scale: 90}\n", "incomplete"),
        ("volumes: {a: {}}", "ok"),
    ],
)
def test_a_production_file_that_lost_its_services_is_a_gap(tmp_path, overlay, status):
    write(tmp_path, {**CODE, **MANIFEST, "compose.prod.yml": overlay})
    assert report(tmp_path, "--max-connections", "100")["status"] == status
