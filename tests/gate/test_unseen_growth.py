"""Growth that no single number shows."""

import pytest
from support import ends, named, report, write
from support.shop import CONFIG, change, compared, service

PG = "const { Pool } = require('pg');\n"
NODE = {
    "connguard.yaml": CONFIG,
    "k8s/api.yaml": service(pool=None),
    "Dockerfile": 'FROM node\nCOPY . .\nCMD ["./start.sh"]',
    "start.sh": "#!/bin/sh\nexec node main.js",
    "package.json": '{"dependencies": {"pg": "8", "express": "4"}}',
    "main.js": PG + "const pool = new Pool({ max: 4 });",
}


def per_instance(root, files):
    client = named(report(write(root, NODE | files)), "workload", "api")
    return [ends(each["per_instance"]) for each in client["connections"]]


@pytest.mark.parametrize(
    ("script", "most"),
    [
        ("for i in $(seq 1 3); do node main.js & done; wait", 12),
        ("for i in {1..5}; do node main.js & done; wait", 20),
        ("for queue in $QUEUES; do node main.js & done; wait", None),
        ("while true; do node main.js; done & wait", 4),
    ],
)
def test_a_loop_that_starts_programs_in_the_background_multiplies_them(tmp_path, script, most):
    assert per_instance(tmp_path, {"start.sh": f"#!/bin/bash\n{script}"}) == [(4, most)]


def test_a_pool_that_moves_into_a_handler_fails_behind_a_declaration(tmp_path):
    start = (
        "const { Pool } = require('pg');\nconst app = require('express')();\nconst open = () => new Pool(lookUp());\n"
    )
    files = NODE | {"connguard.yaml": f"{CONFIG}workloads:\n  api: {{pool: 10}}\n"}
    shared = f"{start}const pool = open();\napp.get('/', (req, res) => pool.query('x'));"
    own = f"{start}app.get('/', (req, res) => open().query('x'));"
    assert compared(change(tmp_path, files | {"main.js": shared}, files | {"main.js": own}))[0] == 3


def test_pools_whose_urls_are_not_followed_are_not_all_claimed_for_each_url(tmp_path):
    second = "            - {name: AUDIT_DATABASE_URL, value: 'postgres://audit.internal/log'}\n"
    source = PG + "const open = (name) => new Pool({ connectionString: lookUp(name), max: 4 });\n"
    files = {
        "k8s/api.yaml": service(pool=None, host="main.internal") + second,
        "main.js": f"{source}open('a');\nopen('b');\nif (lookUp('c')) open('c');",
    }
    assert sum(low for low, _ in per_instance(tmp_path, files)) == 8


def test_a_make_targets_env_file_sizes_a_production_stack(tmp_path):
    stack = "services:\n  api:\n    image: shop/api\n    deploy: {replicas: '${N:-2}'}\n    environment: [PGHOST=db]\n"
    make = "up:\n\tdocker compose --env-file live.env -f compose.prod.yml up -d\n"
    scanned = report(write(tmp_path, {"compose.prod.yml": stack, "live.env": "N=12\n", "Makefile": make}))
    assert ends(named(scanned, "workload", "api")["instances"]) == (12, 12)


@pytest.mark.parametrize(("before", "after", "code"), [(1, 3, 1), (3, 1, 0)])
def test_a_function_grows_though_another_fills_the_accounts_limit(tmp_path, before, after, code):
    def files(pool):
        function = "  %s:\n    handler: a.b\n    url: true\n    environment: {PGHOST: db, DB_POOL: %d}\n"
        functions = function % ("api", 5) + function % ("mail", pool)
        return {
            "connguard.yaml": CONFIG,
            "serverless.yml": f"service: shop\nprovider: {{name: aws}}\nfunctions:\n{functions}",
        }

    assert compared(change(tmp_path, files(before), files(after)))[0] == code


@pytest.mark.parametrize(("added", "code"), [("echo done", 0), ("kubectl set env deploy/api DB_POOL=80", 3)])
def test_a_count_that_is_set_at_deploy_time_blocks_only_growth(tmp_path, added, code):
    script = "kubectl scale deploy/api --replicas $WANTED\n"
    files = {"connguard.yaml": CONFIG, "k8s/api.yaml": service(), "deploy.sh": script}
    assert compared(change(tmp_path, files, files | {"deploy.sh": script + added}))[0] == code


@pytest.mark.parametrize(
    ("added", "declared", "code"),
    [
        ("if (lookUp('audit')) new Pool();", 10, 3),
        ("for (const each of tenants()) new Pool(lookUp(each));", 10, 3),
        ("const audit = new Pool({ max: lookUp('audit') });", 10, 3),
        ("if (lookUp('audit')) new Pool();", 20, 0),
        ("pool.query('select 1');", 10, 0),
    ],
)
def test_a_further_pool_with_no_number_behind_a_declaration(tmp_path, added, declared, code):
    def files(pool, source):
        return NODE | {"connguard.yaml": f"{CONFIG}workloads:\n  api: {{pool: {pool}}}\n", "main.js": source}

    first = PG + "const pool = new Pool({ max: lookUp('main') });\n"
    assert compared(change(tmp_path, files(10, first), files(declared, f"\n{first}{added}")))[0] == code
