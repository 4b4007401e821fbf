import json

import pytest
from support import ends, named, report, write

UNKNOWN = (1, None)


def service(folder, size, dockerfile="Dockerfile"):
    return {
        f"{folder}/{dockerfile}": "FROM node",
        f"{folder}/package.json": '{"dependencies": {"pg": "8"}}',
        f"{folder}/db.js": f"const {{Pool}} = require('pg')\nmodule.exports = new Pool({{max: {size}}})",
    }


@pytest.mark.parametrize(
    "build",
    [
        {"compose.yaml": "services: {x: {image: acme/shop, build: ./apps/b}}"},
        {"ops/docker-compose.yml": "services: {shop: {build: {context: .., dockerfile: apps/b/Dockerfile}}}"},
        {"skaffold.yaml": "build: {artifacts: [{image: shop, context: apps/b}]}"},
        *(
            {".github/workflows/ci.yml": f"jobs: {{a: {job}}}"}
            for job in (
                "{steps: [{run: cd apps/a}, {run: docker build -t shop apps/b}]}",
                "{steps: [{run: cd b && docker build -t shop ., working-directory: apps}]}",
                "{defaults: {run: {working-directory: apps/b}}, steps: [{run: docker build -f Dockerfile -t shop .}]}",
            )
        ),
        {"Makefile": "image:\n\tdocker build -t $(REGISTRY)/shop:$(TAG) \\\n apps/b\n"},
        {
            ".github/workflows/ci.yml": "jobs: {a: {steps: [{uses: docker/build-push-action@v6, "
            "with: {context: apps/b, tags: 'ghcr.io/acme/shop:${{ github.sha }}'}}]}}"
        },
    ],
)
def test_a_build_step_names_the_folder(scan, build):
    assert scan(files=service("apps/a", 3) | service("apps/b", 8) | build).pool == (8, 8)


def test_a_folder_named_like_the_image_or_the_workload(scan):
    files = service("apps/shop", 8) | service("apps/till", 3) | service("node_modules/shop", 99)
    assert scan(files=files, image="acme/till@sha256:0f").pool == (3, 3)
    assert scan(files=files, image="acme/other").pool == (8, 8)


def test_two_candidates_are_both_offered(scan):
    found = scan(files=service("old/shop", 3) | service("new/shop", 8))
    assert found.pool == UNKNOWN
    assert all(folder in json.dumps(found.report) for folder in ("old/shop", "new/shop"))
    assert scan(config="workloads: {shop: {source: new/shop}}").pool == (8, 8)


def test_the_root_dockerfile_needs_a_single_application_image(scan):
    assert scan(files=service(".", 8), beside=[{"name": "front", "image": "nginx"}]).pool == (8, 8)
    assert scan(beside=[{"name": "other", "image": "acme/other"}]).pool == UNKNOWN


def test_source_alone_makes_a_client(scan):
    assert scan(files=service("shop", 8), url=None).pool == (8, 8)


def test_a_variable_that_the_source_does_not_mention(scan):
    assert scan({"DB_POOL": "20"}, service("shop", 8)).pool == (8, 20)
    assert scan({"DB_POOL": "2"}, service("shop", 8)).pool == (2, 8)


def test_a_front_end_that_shares_the_folder_is_no_client(scan):
    builds = {"compose.yaml": "services: {shop: {build: all}, front: {build: all}}"}
    assert scan(files=service("all", 8) | builds, beside=[{"name": "front", "image": "acme/front"}]).opens == (8, 8)


def test_the_images_stand_in_database_is_no_second_connection(scan):
    assert scan(files=service("shop", 8) | {"shop/Dockerfile": "FROM node\nENV PGHOST localhost"}).opens == (8, 8)


def test_a_fallback_is_a_lower_bound_beside_a_config_map_that_is_not_there(scan):
    files = service("shop", "process.env.SLOTS ?? 8")
    assert scan(files=files).pool == (8, 8)
    assert scan(envFrom=[{"configMapRef": {"name": "tuning"}}]).pool == (8, None)


def test_a_functions_archive_names_its_folder(tmp_path):
    text = """
    resource "aws_lambda_function" "mail" {
      function_name = "mail"
      filename      = "../code/dist/mailer.zip"
    }
    """
    scanned = report(write(tmp_path, {"infra/main.tf": text} | service("code/mailer", 3, "README")), "infra")
    assert ends(named(scanned, "workload", "mail")["connections"][0]["pool"]) == (3, 3)


def mounting(name, text):
    data = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": {name: text}}
    mount = {
        "volumeMounts": [{"name": "c", "mountPath": "/config"}],
        "volumes": [{"name": "c", "configMap": {"name": "c"}}],
    }
    return {"k8s/c.json": json.dumps(data)}, mount


def test_mounted_spring_config_is_weaker_than_a_variable(scan):
    text = "spring.datasource:\n  url: jdbc:mysql://db/shop\n  hikari: {maximum-pool-size: '${SLOTS:21}'}\n"
    files, mount = mounting("application.yml", text)
    assert scan(files=files, url=None, **mount).opens == (21, 21)
    assert scan({"SLOTS": "6"}, url=None, **mount).opens == (6, 6)
    assert scan({"SPRING_DATASOURCE_HIKARI_MAXIMUMPOOLSIZE": "3"}, url=None, **mount).opens == (3, 3)


def test_a_mounted_file_may_replace_the_sources(scan):
    files, mount = mounting("knexfile.js", "module.exports = {pool: {max: 50}}")
    assert scan(files=files | service("shop", 8), **mount).pool == UNKNOWN


WORKFLOW = """
on: {workflow_call: {inputs: {image: {default: "%s"}}}}
env: {FOLDER: apps/b}
jobs:
  image:
    steps:
      - uses: docker/build-push-action@v6
        with:
          context: ${{ env.FOLDER }}
          tags: ghcr.io/${{ inputs.image }}:latest
"""


@pytest.mark.parametrize(
    "build",
    [
        {".github/workflows/ci.yml": WORKFLOW % "acme/big-shop"},
        {".github/workflows/ci.yml": WORKFLOW % "${{ github.repository }}-shop"},
        {"docker-bake.hcl": 'target "x" {\n context = "apps/b"\n tags = ["${REGISTRY}/big-shop:${TAG}"]\n}\n'},
        {"Makefile": "x:\n\tdocker build -f ops/Dockerfile -t big-shop .", "ops/Dockerfile": "COPY apps/b /app"},
    ],
)
def test_a_build_step_that_names_its_image_or_folder_indirectly(scan, build):
    files = service("apps/a", 3) | service("apps/b", 8) | build
    assert scan(files=files, image="ghcr.io/acme/big-shop:1").pool == (8, 8)


def test_a_partly_known_name_that_fits_two_images_names_neither(scan):
    files = service("apps/b", 8) | {".github/workflows/ci.yml": WORKFLOW % "${{ github.repository }}-shop"}
    assert scan(files=files, image="big-shop", beside=[{"name": "other", "image": "small-shop"}]).pool == UNKNOWN


OWN = {"BASKET_TTL": "1", "COUPON_SALT": "2", "TAX_TABLE": "3"}
READS = "const {BASKET_TTL, COUPON_SALT, TAX_TABLE, NODE_ENV, LOG_LEVEL, DB_PORT} = process.env"


@pytest.mark.parametrize(
    ("env", "readers", "expected"),
    [
        (OWN, ["b"], (8, 8)),
        (OWN, ["a", "b"], UNKNOWN),
        (OWN | {f"ELSE_{letter}": "1" for letter in "WXYZ"}, ["b"], UNKNOWN),
        ({"NODE_ENV": "production", "LOG_LEVEL": "info", "DB_PORT": "5432"}, ["b"], UNKNOWN),
    ],
)
def test_the_project_that_reads_its_variables(scan, env, readers, expected):
    files = service("apps/a", 3) | service("apps/b", 8) | {f"apps/{name}/settings.js": READS for name in readers}
    assert scan(env, files).pool == expected


def test_a_config_file_that_is_built_into_a_products_image(scan):
    files = {
        "login/Dockerfile": "FROM ghcr.io/zitadel/zitadel:v4\nCOPY *.yaml /app/",
        "login/z.yaml": "MaxOpenConns: 17",
    }
    found = scan(files=files, image="registry.test/zitadel:1", args=["start", "--config", "/app/z.yaml"])
    assert found.pool == (17, 17)


def function(tmp_path, arguments, files, beside=""):
    text = f'resource "aws_lambda_function" "f" {{\nfunction_name = "f"\n{arguments}\n}}\n{beside}'
    connections = named(report(write(tmp_path, {"infra/main.tf": text} | files), "infra"), "workload", "f")[
        "connections"
    ]
    return [ends(connection["pool"]) for connection in connections]


def test_an_ecr_repository_names_the_image(tmp_path):
    repository = 'resource "aws_ecr_repository" "x" { name = "acme/till" }'
    image = 'image_uri = "${aws_ecr_repository.x.repository_url}:1"'
    assert function(tmp_path, image, service("apps/till", 3) | service("apps/x", 8), repository) == [(3, 3)]


def test_an_archive_in_a_projects_build_output(tmp_path):
    assert function(tmp_path, 'filename = "../mailer/.dist/out.zip"', service("mailer", 3, "README")) == [(3, 3)]


HANDLERS = {
    "code/requirements.txt": "sqlalchemy",
    "code/orders.py": "from store.engine import engine",
    "code/ping.py": "import json\nmessage = 'the database is up'",
    "code/plugins.py": "import importlib\nimportlib.import_module(name)",
    "code/reset.py": "from sqlalchemy import create_engine\ne = create_engine('postgresql://db/x', pool_size=2)",
    "layer/store/engine.py": "import sqlalchemy as s\nengine = s.create_engine('postgresql://db/x', pool_size=7)",
}


@pytest.mark.parametrize(("handler", "pools"), [("orders", [(7, 7)]), ("ping", []), ("plugins", [(7, 9)])])
def test_a_function_opens_what_its_handler_imports(tmp_path, handler, pools):
    assert function(tmp_path, f'filename = "../code"\nhandler = "{handler}.run"', HANDLERS) == pools


def test_an_archive_that_is_named_like_a_project_elsewhere(tmp_path):
    assert function(tmp_path, 'filename = "out/mail-er.zip"', service("a/b/mail_er", 3, "README")) == [(3, 3)]


def test_a_folder_that_a_buildpack_builds(scan):
    assert scan(files=service("apps/shop", 8, "Procfile") | service("apps/till", 3)).pool == (8, 8)


def test_a_dockerfile_deep_within_its_project(scan):
    build = {
        "Makefile": "x:\n\tdocker build -f b/docker/app/Dockerfile -t shop .",
        "b/docker/app/Dockerfile": "FROM node",
    }
    assert scan(files=service("a", 3) | service("b", 8, "README") | build).pool == (8, 8)


def test_a_folder_without_a_dockerfile_makes_no_client(scan):
    assert scan(files=service("apps/shop", 8, "Procfile"), url=None).connections == []


@pytest.mark.parametrize(
    ("image", "others", "reads", "pool"),
    [
        ("acme/till-backend-prod", [], "DATABASE_URL", (8, 8)),
        ("acme/${PROJECT}-backend", [], "DATABASE_URL", (8, 8)),
        ("acme/till-backend", [], "OTHER_URL", UNKNOWN),
        ("acme/till-backend", ["acme/stock-backend"], "DATABASE_URL", UNKNOWN),
        ("acme/backend-mailer", [], "DATABASE_URL", UNKNOWN),
    ],
)
def test_a_folder_named_like_one_word_of_the_image(scan, image, others, reads, pool):
    files = service("backend", 8) | service("mailer", 3) | {"backend/url.js": f"process.env.{reads}"}
    assert scan(files=files, image=image, beside=[{"name": "b", "image": other} for other in others]).pool == pool


def test_a_dockerfile_with_an_underscore(scan):
    files = service("a", 3) | service("b", 8, "README") | {"docker/dockerfile_shop": "FROM node\nCOPY ./b /app"}
    assert scan(files=files).pool == (8, 8)


@pytest.mark.parametrize(("readers", "pool"), [("b", (8, 8)), ("ab", UNKNOWN), ("", UNKNOWN)])
def test_the_project_that_holds_a_functions_handler(tmp_path, readers, pool):
    arguments = 'filename = "out.zip"\nhandler = "db.run"\nenvironment {\nvariables = { DB_HOST = "db.internal" }\n}'
    files = service("a", 3) | service("b", 8) | {f"{folder}/host.js": "process.env.DB_HOST" for folder in readers}
    assert function(tmp_path, arguments, files) == [pool]


@pytest.mark.parametrize(
    ("tag", "env", "is_doubted"), [("$(IMAGE)", {}, True), ("till", {}, False), ("$(IMAGE)", {"PORT": "80"}, False)]
)
def test_a_bare_container_may_be_built_from_a_folder_that_uses_sql(scan, tag, env, is_doubted):
    found = scan(env, service("cms", 8) | {"Makefile": f"x:\n\tdocker build -t {tag} cms"}, url=None)
    assert found.connections == []
    assert ("may be built from the folder cms" in json.dumps(found.report)) == is_doubted


@pytest.mark.parametrize(
    "job",
    [
        "strategy: {matrix: {include: [{n: till, dir: a}, {n: shop, dir: b}]}}\n    steps:\n"
        "    - run: docker build -t ${{ matrix.n }} ${{ matrix.dir }}",
        "strategy: {matrix: {app: [{n: till, dir: a}, {n: shop, dir: b}]}}\n    steps:\n"
        "    - run: docker build -t ${{ matrix.app.n }} ${{ matrix.app.dir }}",
        "uses: ./.github/workflows/build.yml\n    with: {image_name: acme/shop, context: b}",
    ],
)
def test_a_matrix_or_a_reusable_workflow_builds_it(scan, job):
    workflow = {".github/workflows/ci.yml": f"jobs:\n  a:\n    {job}"}
    assert scan(files=service("a", 3) | service("b", 8) | workflow).pool == (8, 8)


def test_a_default_in_a_compose_file(scan):
    compose = {"compose.yaml": "services: {shop: {build: {context: b, dockerfile: 'Dockerfile.${OS:-slim}'}}}"}
    assert scan(files=service("a", 3) | service("b", 8, "Dockerfile.slim") | compose).pool == (8, 8)


@pytest.mark.parametrize("image", ["acme/till-api-${STAGE}", "${TILL_API_IMAGE}"])
def test_what_a_placeholder_leaves_of_the_name(scan, image):
    assert scan(files=service("till-api", 8) | service("other", 3), image=image).pool == (8, 8)


@pytest.mark.parametrize(("readers", "pool"), [("b", (8, 8)), ("ab", UNKNOWN)])
def test_a_nameless_image_is_of_the_only_project_that_reads_its_database(scan, readers, pool):
    reading = {f"{folder}/url.js": "process.env.DATABASE_URL" for folder in readers}
    assert scan(files=service("a", 3) | service("b", 8) | reading, image="${REGISTRY}/${REPO}").pool == pool


def test_an_image_that_ko_builds(scan):
    code = 'package main\nimport "database/sql"\nfunc main() {\ndb, _ := sql.Open("pgx", u)\ndb.SetMaxOpenConns(6)\n}'
    files = {"go.mod": "module acme.test/x\nrequire github.com/lib/pq v1", "cmd/serve/main.go": code}
    assert scan(files=files, image="ko://acme.test/x/cmd/serve").pool == (6, 6)


@pytest.mark.parametrize(("copied", "pool"), [("ops/sql", UNKNOWN), ("b/package.json", (8, 8))])
def test_a_dockerfile_builds_what_it_copies(scan, copied, pool):
    build = {"Makefile": "x:\n\tdocker build -f ops/sql/Dockerfile -t shop .", "ops/sql/Dockerfile": f"COPY {copied} ."}
    assert scan(files=service("a", 3) | service("b", 8, "README") | build).pool == pool


def test_one_application_of_a_monorepo(scan):
    apps = {f"apps/{name}/db.js": service(".", size)["./db.js"] for name, size in (("shop", 8), ("till", 3))}
    root = {"Dockerfile": "FROM node", "package.json": '{"dependencies": {"pg": "8"}}', "nest-cli.json": "{}"}
    assert scan(files=root | apps).pool == (8, 8)


def test_a_web_server_that_is_built_from_the_applications_folder(scan):
    assert scan(files=service("shop", 8) | {"shop/Dockerfile": "FROM nginx:1"}, url=None).connections == []


def test_one_that_is_told_by_flags_leaves_the_other_out(scan):
    agent = {"name": "agent", "args": ["agent"]}
    found = scan(files=service("shop", 8), url=None, args=["serve", "--db-host=orders.internal"], beside=[agent])
    assert found.opens == (8, 8)


@pytest.mark.parametrize(
    ("code", "pool"),
    [
        ("def run(e, c):\n  psycopg2.connect(host=h)", (1, 1)),
        ("def connected():\n  return psycopg2.connect(h)\ndef run(e, c):\n  connected()\n  connected()", (1, 2)),
        ("def run(e, c):\n  for row in e:\n    psycopg2.connect(h)", UNKNOWN),
        ("def run(e, c):\n  ThreadPoolExecutor().map(lambda x: psycopg2.connect(h), e)", UNKNOWN),
    ],
)
def test_a_function_without_a_pool(tmp_path, code, pool):
    files = {"code/requirements.txt": "psycopg2", "code/job.py": f"import psycopg2\n{code}"}
    assert function(tmp_path, 'filename = "../code"\nhandler = "job.run"', files) == [pool]


def test_a_function_that_is_only_told_which_database_to_watch(tmp_path):
    arguments = "environment {\nvariables = { WATCHED = aws_db_instance.x.identifier }\n}"
    assert function(tmp_path, arguments, {}, 'resource "aws_db_instance" "x" { identifier = "x" }') == []


def test_a_library_that_only_a_lock_file_names_makes_no_client(scan):
    files = {"shop/Dockerfile": "FROM python", "shop/uv.lock": 'name = "sqlalchemy"', "shop/a.py": "database = 1"}
    assert scan(files=files, url=None).connections == []


def test_a_shared_function_that_is_only_passed_on_opens_nothing(tmp_path):
    opening = "def {}_engine():\n  return sqlalchemy.create_engine(u, pool_size={})\n"
    files = {
        "code/job.py": "from store.db import user_engine\ndef run(e, c):\n  user_engine()",
        "layer/store/__init__.py": "from .db import admin_engine, user_engine",
        "layer/store/db.py": "import sqlalchemy, store.more\n" + opening.format("user", 7) + opening.format("admin", 2),
        "layer/store/more.py": "from . import __init__",
    }
    assert function(tmp_path, 'filename = "../code"\nhandler = "job.run"', files) == [(7, 7)]


@pytest.mark.parametrize(("imported", "pools"), [("mysql2/promise", [UNKNOWN]), ("./db", [])])
def test_a_function_that_imports_a_library_from_further_up(tmp_path, imported, pools):
    files = {"package.json": '{"dependencies": {"mysql2": "3"}}', "code/job.js": f"start(require('{imported}'))"}
    assert function(tmp_path, 'filename = "../code"\nhandler = "job.run"', files) == pools


def test_a_folder_of_migrations_under_a_longer_name_is_no_source(scan):
    once = {"shop/database_migrations/1.js": "const {Pool} = require('pg')\nnew Pool({max: 9})"}
    assert scan(files=service("shop", 3) | once).pool == (3, 3)


def test_an_ecs_service_is_built_from_the_folder_of_its_name(tmp_path):
    terraform = """
        variable "image" {}
        resource "aws_ecs_task_definition" "task" {
          container_definitions = jsonencode([{ name = "main", image = var.image }])
        }
        resource "aws_ecs_service" "till" {
          task_definition = aws_ecs_task_definition.task.arn
        }
    """
    files = {"infra/main.tf": terraform} | service("apps/till", 3) | service("apps/other", 8)
    (connection,) = named(report(write(tmp_path, files), "infra"), "workload", "till")["connections"]
    assert ends(connection["pool"]) == (3, 3)


@pytest.mark.parametrize("image", ["acme/till-prod", "acme/staging-till"])
def test_an_environment_in_the_images_name(scan, image):
    assert scan(files=service("till", 8) | service("other", 3), image=image).pool == (8, 8)


def test_a_developers_image_of_tools_is_no_source(scan):
    dev = {"dev/compose.yaml": "services: {shop: {build: .}}", "dev/Dockerfile": "FROM node\nRUN npm i -g nodemon"}
    assert scan(files=service("apps/shop", 8) | service("apps/till", 3) | dev).pool == (8, 8)


def test_a_developers_dockerfile_gives_way_to_productions(scan):
    files = {
        "compose.yaml": "services: {shop: {build: {context: b, dockerfile: Dockerfile.dev}}}",
        "b/Dockerfile.dev": "FROM python\nCOPY . .\nCMD gunicorn shop:app",
        "b/Dockerfile": "FROM python\nCOPY . .\nCMD gunicorn -w 6 shop:app",
    }
    assert scan({"DB_POOL": "1"}, files).opens == (6, 6)


def test_a_folder_of_dependency_files_is_not_the_project(scan):
    files = {
        "Makefile": "x:\n\tdocker build -f b/Dockerfile -t shop b",
        "b/Dockerfile": "FROM python\nCOPY pins/requirements.txt .\nCOPY . .",
        "b/pins/requirements.txt": "asyncpg",
        "b/main.py": "import asyncpg\npool = asyncpg.create_pool(max_size=13)",
    }
    assert scan(files=files).pool == (13, 13)


@pytest.mark.parametrize(("place", "copied"), [("docker/shop", "b"), ("ops/images/shop", "b/package.json")])
def test_a_dockerfile_that_is_kept_apart_from_its_code(scan, place, copied):
    apart = {f"{place}/Dockerfile": f"FROM node\nCOPY {copied} /app/"}
    assert scan(files=service("a", 3) | service("b", 8, "README") | apart).pool == (8, 8)


def test_a_build_script_that_is_run_from_its_project(scan):
    script = {"b/tools/image.sh": "docker build -t shop -f Dockerfile.web ."}
    assert scan(files=service("a", 3) | service("b", 8, "Dockerfile.web") | script).pool == (8, 8)


def test_the_root_dockerfile_does_not_build_a_vendors_image(scan):
    assert scan(files=service(".", 8), image="nvcr.io/nvidia/tritonserver:25", url=None).connections == []
