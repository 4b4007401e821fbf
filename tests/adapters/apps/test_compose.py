"""Compose and Swarm services, from files that are surely deployed."""

import json
import shutil
import subprocess

import pytest
from support import ends, write

from connguard.adapters.apps.compose import Stack, container_of, load
from connguard.files.tree import Tree
from connguard.model.containers import EnvFrom

CEILING = ("--max-connections", "500")
URL = "postgres://app@db.example.com/app"
API = f"services:\n  api:\n    image: example/api\n    environment: {{DATABASE_URL: '{URL}', DB_POOL: 5}}\n"
ROLLING = API + "    deploy:\n      replicas: 6\n      update_config: {order: start-first, parallelism: AT_ONCE}\n"
FEATURES = {
    ".env": "POOL=7\nEMPTY=\nDERIVED=${POOL}0\n",
    "common/base.yaml": """
        services:
          app:
            image: example/app:${TAG:-${POOL}}
            env_file: [app.env]
            environment: [FROM_BASE=1]
            command: serve --threads "2 4"
    """,
    "common/app.env": "FROM_FILE=$POOL\nFROM_BASE=0\n",
    "extra/compose.yaml": "services:\n  cache: {image: redis, environment: {SIZE: '${DERIVED}'}}\n",
    "compose.yaml": """
        include: [extra/compose.yaml]
        services:
          api:
            extends: {file: common/base.yaml, service: app}
            environment:
              UNSET: ${NONE-a}${EMPTY-b}${EMPTY:-c}${POOL:+d}${NONE:+e}
              POOL:
          jobs: {image: example/app, command: [work, fast], environment: {A: "1", B: "2"}}
          mail: {image: example/mail, environment: {KEPT: "1", DROPPED: "1"}}
          debug: {image: example/debug, profiles: [debug]}
    """,
    "compose.prod.yaml": """
        services:
          mail:
            environment: {DROPPED: !reset null}
          jobs: {command: [work], environment: !override {C: "3"}}
    """,
}
MERGED = {
    "api": (
        "example/app:7",
        ["serve", "--threads", "2 4"],
        {"FROM_FILE": "7", "FROM_BASE": "1", "UNSET": "acd", "POOL": "7"},
    ),
    "jobs": ("example/app", ["work"], {"C": "3"}),
    "mail": ("example/mail", [], {"KEPT": "1"}),
    "cache": ("redis", [], {"SIZE": "70"}),
}


def test_files_are_filled_in_extended_included_and_merged(tmp_path):
    write(tmp_path, FEATURES)
    project = load(tree := Tree(tmp_path, FEATURES), Stack(("compose.yaml", "compose.prod.yaml")), {})
    found = {}
    for name in project.services:
        container, env = container_of(tree, project, name), {}
        for entry in container.env:
            env |= entry.variables.entries() if isinstance(entry, EnvFrom) else {entry.name: entry.value}
        words = [word.text() for word in container.arguments]
        found[name] = container.image.text(), words, {key: value.text() for key, value in env.items()}
    assert found == MERGED


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not installed")
def test_docker_compose_merges_them_alike(tmp_path):
    write(tmp_path, FEATURES)
    command = ["docker-compose", "-f", "compose.yaml", "-f", "compose.prod.yaml", "config", "--format", "json"]
    services = json.loads(subprocess.run(command, cwd=tmp_path, check=True, capture_output=True).stdout)["services"]
    assert {name: (one["image"], one["command"] or [], one["environment"]) for name, one in services.items()} == MERGED


@pytest.mark.parametrize(("at_once", "peak"), [("2", 8), ("0", 12), ("9", 12)])
def test_swarm_starts_some_tasks_first(scan, at_once, peak):
    files = {"stack.yml": ROLLING.replace("AT_ONCE", at_once), "up.sh": "docker stack deploy -c stack.yml shop"}
    assert scan(files, *CEILING).peak_instances("api") == (peak, peak)


def test_compose_ignores_the_order_of_updates(scan):
    files = {"compose.yml": ROLLING.replace("AT_ONCE", "2"), "deploy.sh": "docker compose up -d"}
    assert scan(files, *CEILING).peak_instances("api") == (6, 6)


@pytest.mark.parametrize(
    "command", ["docker compose -f compose.prod.yml up -d --scale api=9", "docker service scale shop_api=9"]
)
def test_a_command_sets_the_count(scan, command):
    scanned = scan({"compose.prod.yml": API, "deploy.sh": f"set -e\n{command}\n"}, *CEILING)
    assert (scanned.instances("api"), scanned.place("api")) == ((9, 9), "deploy.sh:2")


def test_a_global_service_runs_on_every_node(scan):
    files = {"stack.yml": API + "    deploy: {mode: global}\n", "connguard.yaml": "nodes: 7"}
    assert scan(files, *CEILING).instances("api") == (7, 7)


def test_a_count_that_the_shell_sets_is_unknown_until_it_is_configured(scan):
    files = {"compose.prod.yml": API + "    scale: ${COUNT}\n"}
    assert scan(files, *CEILING).instances("api") == (1, None)
    files["connguard.yaml"] = "environments: {prod: {env: {COUNT: 4}}}"
    assert scan(files, *CEILING).instances("api") == (4, 4)


def test_the_template_of_an_absent_env_file_gives_the_host_but_no_size(scan):
    scanned = scan(
        {
            "compose.prod.yml": """
            services:
              api: {image: example/api, env_file: .env}
              main: {image: "postgres:17"}
              audit: {image: "postgres:17"}
        """,
            ".env.example": "DB_HOST=audit\nDB_POOL=5\n",
        }
    )
    assert (scanned.target("api"), scanned.pool("api")) == ("audit", (1, None))


def test_a_service_that_waits_for_a_database_is_its_client(scan):
    scanned = scan(
        {
            "compose.prod.yml": """
            services:
              stats: {image: example/stats, depends_on: [audit-db]}
              main-db: {image: "postgres:17"}
              audit-db: {image: "postgres:17"}
        """
        }
    )
    assert scanned.target("stats") == "audit-db"


def test_an_image_that_is_built_on_postgres_is_a_database(scan):
    scanned = scan(
        {
            "compose.prod.yml": API.replace("db.example.com", "store") + "  store: {build: store}\n",
            "store/Dockerfile": 'FROM postgres:17\nCMD ["postgres", "-c", "max_connections=321"]\n',
        }
    )
    assert (scanned.target("api"), ends(scanned.database("store")["max_connections"])) == ("store", (321, 321))


def test_a_build_target_chooses_the_command(scan):
    scanned = scan(
        {
            "compose.prod.yml": API.replace("image: example/api", "build: {context: ., target: web}"),
            "Dockerfile": "FROM python AS web\nCMD gunicorn -w 6 app\nFROM python AS tool\nCMD gunicorn -w 2 app\n",
        }
    )
    assert ends(scanned.workload("api")["connections"][0]["per_instance"]) == (30, 30)


def test_a_stock_image_beside_a_built_one_is_not_the_repositorys_code(scan):
    scanned = scan(
        {
            "compose.prod.yml": "services:\n  api: {build: .}\n  search: {image: example/search}\n",
            "Dockerfile": "FROM node\n",
            "package.json": '{"dependencies": {"pg": "8"}}',
            "index.js": 'new (require("pg").Pool)({ max: 4 });',
        }
    )
    assert (scanned.pool("api"), scanned.workload("search")["connections"]) == ((4, 4), [])


@pytest.mark.parametrize("service", ["{extends: loop}", "{extends: {file: ../outside.yml, service: a}}"])
def test_what_cannot_be_extended_is_a_gap(scan, service):
    assert "unreadable-file" in scan({"compose.prod.yml": f"services:\n  loop: {service}\n"}).rules
