import pytest
from support import commit, report, run, write
from support.databases import client, deployment, manifests, resource, secret_key, service

MAIN = "databases:\n  main:\n    max_connections: 500\n"
API = client("api", "postgres://shop@db/orders", 30)
HIDDEN = deployment("api", env={"DATABASE_URL": secret_key("db", "url"), "DB_POOL": 30})


def scan(root, type, name, limit, *apps, config=MAIN):
    block = f'resource "postgresql_{type}" "x" {{\n  name = "{name}"\n  connection_limit = {limit}\n}}\n'
    return report(write(root, {"main.tf": block, "apps.yaml": manifests(*apps), "connguard.yaml": config}))


@pytest.mark.parametrize(
    ("type", "name", "limit", "app", "status"),
    [
        ("role", "shop", 29, API, "over"),
        ("role", "shop", 30, API, "ok"),
        ("role", "shop", -1, API, "ok"),
        ("role", "other", 5, API, "ok"),
        ("database", "orders", 29, API, "over"),
        ("database", "shop", 5, API, "ok"),
        ("role", "shop", 29, HIDDEN, "incomplete"),
        ("role", "shop", 30, HIDDEN, "ok"),
        ("role", "shop_readonly", 5, HIDDEN, "ok"),
    ],
)
def test_a_limit_binds_those_who_log_in_that_way(tmp_path, type, name, limit, app, status):
    assert scan(tmp_path, type, name, limit, app)["status"] == status


def test_the_finding_cites_the_limit_and_leaves_other_users_out(tmp_path):
    scanned = scan(tmp_path, "role", "shop", 10, API, client("jobs", "postgres://jobs@db/orders", 50))
    assert [(each["message"], each["line"]) for each in scanned["findings"] if each["rule"] == "login-limit"] == [
        ("The role shop of main allows 10 connections, and its peak is 30.", 3)
    ]


@pytest.mark.parametrize(("users", "status"), [("api", "over"), ("nobody", "ok")])
def test_a_quota_of_its_name_says_who_uses_it(tmp_path, users, status):
    config = f"{MAIN}    quotas: {{shop: {{workloads: [{users}], limit: 100}}}}\n"
    assert scan(tmp_path, "role", "shop", 10, HIDDEN, config=config)["status"] == status


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("CREATE ROLE shop LOGIN\n  CONNECTION LIMIT 10;\n", "over"),
        ('alter database "orders" connection limit = 10;\n', "over"),
        ("-- ALTER ROLE shop CONNECTION LIMIT 10;\n", "ok"),
        ("CREATE ROLE shop; CREATE ROLE other CONNECTION LIMIT 10;\n", "ok"),
    ],
)
def test_a_first_start_script(kubernetes, script, status):
    server = deployment("db", "postgres", kind="StatefulSet", files={"/docker-entrypoint-initdb.d/a.sql": script})
    assert kubernetes(server, service("db"), API)["status"] == status


def test_crossplanes_role(kubernetes):
    role = resource("postgresql.sql.crossplane.io/v1alpha1", "Role", "shop", {"forProvider": {"connectionLimit": 10}})
    assert kubernetes(role, API, config=MAIN)["status"] == "over"


@pytest.mark.parametrize(("role", "status"), [("app", "over"), ("other", "ok")])
def test_a_role_that_cloudnative_pg_manages_and_names_in_its_secret(kubernetes, role, status):
    spec = {"managed": {"roles": [{"name": role, "connectionLimit": 20}]}}
    api = deployment("api", env={"DATABASE_URL": secret_key("db-app", "uri"), "DB_POOL": 30})
    assert kubernetes(resource("postgresql.cnpg.io/v1", "Cluster", "db", spec), api)["status"] == status


def in_two_environments(config, staging_user="shop", role=""):
    return {
        "prod/apps.yaml": manifests(API),
        "prod/main.tf": role,
        "staging/apps.yaml": manifests(client("api", f"postgres://{staging_user}@db/trials", 20)),
        "connguard.yaml": config,
    }


SHARED = f"{MAIN}    shared: true\n"
QUOTA = "quotas: {ours: {workloads: [api], limit: 40}}"
ROLE = 'resource "postgresql_role" "x" {\n  name = "shop"\n  connection_limit = 40\n}\n'
OWN_PARTS = "environments:\n" + "".join(
    f"  {name}: {{paths: [{name}], databases: {{main: {{{QUOTA}}}}}}}\n" for name in ("prod", "staging")
)


@pytest.mark.parametrize(
    ("files", "messages"),
    [
        (in_two_environments(SHARED, role=ROLE), ["The role shop of main allows 40 connections, and its peak is 50."]),
        (in_two_environments(SHARED, "tester", ROLE), []),
        (in_two_environments(f"{MAIN}    shared: false\n", role=ROLE), []),
        (in_two_environments(f"{SHARED}    {QUOTA}\n"), ["Quota ours of main is exceeded: peak 50, limit 40."]),
        (in_two_environments(SHARED + OWN_PARTS), []),
    ],
)
def test_a_limit_on_a_shared_server_binds_every_environment(tmp_path, files, messages):
    scanned = report(write(tmp_path, files))
    over = [each["message"] for each in scanned["findings"] if each["rule"] in ("login-limit", "quota-exceeded")]
    assert (scanned["status"], over) == ("over" if messages else "ok", messages * 2)


def test_growth_in_another_environment_is_blamed_for_a_shared_quota(tmp_path):
    files = in_two_environments(f"{SHARED}    {QUOTA}\n")
    commit(tmp_path, files | {"staging/apps.yaml": manifests(client("api", "postgres://shop@db/trials", 10))})
    assert run(tmp_path, "scan").exit_code == 0
    assert run(write(tmp_path, files), "scan", "--base", "HEAD").exit_code == 1
