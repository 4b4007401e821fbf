"""`source:` for workloads whose containers are not in sight."""

from support import ends, named, report, write

CODE = {
    "app/package.json": '{"dependencies": {"pg": "8"}}',
    "app/db.js": "const {Pool} = require('pg')\nnew Pool({max: process.env.SLOTS ?? 8})",
}
DATABASE = "databases: {main: {max_connections: 500}}\n"


def pool(root, name):
    return [ends(connection["pool"]) for connection in named(report(root), "workload", name)["connections"]]


def test_a_workload_without_a_manifest_may_be_given_any_variable(tmp_path):
    write(tmp_path, CODE | {"connguard.yaml": DATABASE + "workloads: {site: {instances: 2, source: app}}"})
    assert pool(tmp_path, "site") == [(8, None)]


def test_a_module_that_is_not_read_hands_its_variables_on(tmp_path):
    module = 'module "site" {\nsource = "acme/service/aws"\nenv = { DB_HOST = "db.internal", SLOTS = 21 }\n}'
    config = DATABASE + "workloads: {module.site: {instances: 2, source: app}}"
    write(tmp_path, CODE | {"main.tf": module, "connguard.yaml": config})
    assert pool(tmp_path, "module.site") == [(21, 21)]
