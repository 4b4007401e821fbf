"""Declared figures beside those of the files, and the pointers that are offered in their place."""

import json

import pytest
from support import named, report, run, write
from support.shop import CONFIG, service, shop

PACKAGE = {"Dockerfile": 'FROM node\nCMD ["node", "index.js"]\n', "package.json": '{"dependencies": {"pg": "8"}}'}


def asked(root):
    return " ".join(run(root, "scan", "--verbose").output.split())


def test_a_variable_that_may_be_the_pool_is_offered(tmp_path):
    files = shop() | {"k8s/api.yaml": service().replace("DB_POOL", "POOL_SIZE")}
    assert 'pool: {env: "POOL_SIZE"}' in asked(write(tmp_path, files))


def test_a_number_in_partly_read_source_is_offered(tmp_path):
    source = 'const { Pool } = require("pg");\nconst pool = new Pool({ max: 7, ...overrides });\n'
    offered = asked(write(tmp_path, shop(pool=None) | PACKAGE | {"index.js": source}))
    assert r"""pool: {file: "index.js", pattern: 'max\b[^\d\n]*(\d+)'}""" in offered


@pytest.mark.parametrize(("instances", "peak"), [(4, 6), (9, 14), (2, 6)])
def test_a_declared_peak_grows_with_a_supposed_count(tmp_path, instances, peak):
    write(tmp_path, {"connguard.yaml": CONFIG + "workloads:\n  vm: {instances: 4, peak_instances: 6, pool: 1}\n"})
    scanned = report(tmp_path, "--set", f"vm.instances={instances}")
    assert named(scanned, "workload", "vm")["peak_instances"]["high"] == peak


def test_a_list_of_pools_below_what_was_read_is_stale(tmp_path):
    source = """
        const { Pool } = require("pg");
        const a = new Pool({ max: big() ? 30 : 20 });
        const b = new Pool({ connectionString: process.env.DATABASE_URL, max: wanted() });
        """
    files = shop(2, None, CONFIG + "workloads:\n  api: {pool: [5, 1]}\n") | PACKAGE | {"index.js": source}
    done = run(write(tmp_path, files), "scan", "--format", "json")
    assert "stale-declaration" in [finding["rule"] for finding in json.loads(done.stdout)["findings"]]
