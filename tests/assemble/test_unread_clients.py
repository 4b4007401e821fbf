"""Remote modules and charts that name no database themselves."""

from support import ends, named
from support.layouts import APPLICATION, said, scan

SECRET = 'data "aws_secretsmanager_secret_version" "app" { secret_id = "shop-settings" }\nvariable "image" {}\n'
FROM_THE_SECRET = (
    "[for key, value in jsondecode(data.aws_secretsmanager_secret_version.app.secret_string) :"
    " { name = key, value = value }]"
)
SETTINGS = 'service_name = "shop"\nsecret_variables = { DATABASE_URL = "postgres://db.internal/shop", DB_POOL = 7 }'


def module(name, body, source="git::https://example.com/modules.git//app"):
    return f'module "{name}" {{\nsource = "{source}"\n{body}\n}}\n'


def figures(scanned, name):
    found = named(scanned, "workload", name)
    return ends(found["instances"]), [ends(each["pool"]) for each in found["connections"]]


def service(more=""):
    return SECRET + module(
        "web", f"docker_image = var.image\nmax_capacity = 9\nenvironment = {FROM_THE_SECRET}\n{more}"
    )


def test_a_module_is_a_client_by_the_source_of_its_image(tmp_path):
    scanned = scan(tmp_path, {"main.tf": service(), **APPLICATION})
    assert figures(scanned, "web") == ((9, 9), [(8, 8)])


def test_a_module_whose_source_has_no_sql_is_counted_but_no_client(tmp_path):
    files = {"main.tf": service(), "Dockerfile": "FROM node", "package.json": '{"dependencies": {"express": "4"}}'}
    assert figures(scan(tmp_path, files), "web") == ((9, 9), [])


def test_a_registry_for_the_image_is_no_client(tmp_path):
    files = {"main.tf": service() + module("registry", "image_name = var.image"), **APPLICATION}
    assert not named(scan(tmp_path, files), "workload", "registry")["connections"]


def test_a_fallback_in_the_command_is_a_lower_bound_under_an_unread_secret(tmp_path):
    command = 'command = ["sh", "-c", "DB_POOL=$${DB_POOL:-4} node db.js"]'
    files = {**APPLICATION, "db.js": APPLICATION["db.js"].replace("8", "process.env.DB_POOL")}
    assert figures(scan(tmp_path, {"main.tf": service(command), **files}), "web") == ((9, 9), [(4, None)])


def test_schedules_scale_one_service_and_do_not_add_up(tmp_path):
    schedules = "scheduled_actions = { morning = { max_capacity = 12 }, night = { max_capacity = 3 } }"
    assert figures(scan(tmp_path, {"main.tf": service(schedules), **APPLICATION}), "web")[0] == (12, 12)


def test_vendored_modules_take_their_variables_from_the_module_that_holds_them(tmp_path):
    body = 'service_name = "shop"\nimage = "shop"\nsecret_name = module.settings.secret_name\nmax_replicas = '
    calls = {"settings": SETTINGS, "web": f"{body}6", "worker": f"{body}2"}
    main = "".join(module(name, inputs, "./vendor/modules/aks//app") for name, inputs in calls.items())
    scanned = scan(tmp_path, {"main.tf": main})
    assert [figures(scanned, name) for name in ("web", "worker")] == [((6, 6), [(7, 7)]), ((2, 2), [(7, 7)])]
    assert not named(scanned, "workload", "settings")["connections"]
    assert not said(scanned, "unreadable-module")


def test_a_function_that_another_module_names_stays_a_client(tmp_path):
    caller = 'image = "shop"\nenvironment = { ROLE = module.task.environment_name }'
    main = module("task", f'handler = "main.run"\n{SETTINGS}') + module("web", caller)
    assert named(scan(tmp_path, {"main.tf": main}), "workload", "task")["connections"]


def test_a_module_that_runs_a_clients_image_with_unread_variables_is_a_client(tmp_path):
    web = module("web", 'image = "acme/shop:1"\nenvironment = { DATABASE_URL = "postgres://db.internal/shop" }')
    jobs = module("jobs", f'image = "acme/shop:1"\nmax_capacity = 3\nenvironment = {FROM_THE_SECRET}')
    assert figures(scan(tmp_path, {"main.tf": SECRET + web + jobs}), "jobs") == ((3, 3), [(0, None)])


def test_a_module_that_grants_a_database_role_is_no_client(tmp_path):
    grants = module("grants", 'bindings = { "roles/cloudsql.instanceUser" = ["group:ops@example.com"] }')
    assert not named(scan(tmp_path, {"main.tf": grants}), "workload", "grants")["connections"]


def test_the_name_of_a_database_for_the_server_is_no_host(tmp_path):
    body = 'environment = { DB_HOST = "db.internal", DB_NAME_SERVER = "shop" }'
    scanned = scan(tmp_path, {"main.tf": module("web", body), "connguard.yaml": ""})
    assert [each["name"] for each in scanned["environments"][0]["databases"]] == ["db.internal"]


def test_a_percentage_is_no_count(tmp_path):
    tasks = "tasks_count = { desired_count = 1, min_healthy_pct = 100 }"
    assert figures(scan(tmp_path, {"main.tf": service(tasks), **APPLICATION}), "web")[0] == (9, 9)


def test_a_module_that_is_given_serverless_capacity_is_a_server(tmp_path):
    main = module("store", 'serverless_capacity = { maximum = 16 }\ndatabase = { admin_user = "shop" }')
    assert not named(scan(tmp_path, {"main.tf": main}), "workload", "store")["connections"]
