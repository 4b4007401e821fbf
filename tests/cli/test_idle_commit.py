import pytest
from support import commit, git, run, write
from support.shop import scaler, shop

IDLE = "Nothing that is staged can change a connection count.\n"


def staged(root, files, *arguments):
    git(write(root, files), "add", "-A")
    return run(root, "scan", "--staged", *arguments)


def test_prose_pictures_and_tests_need_no_scan(tmp_path):
    commit(tmp_path, shop(40))
    done = staged(tmp_path, {"README.md": "A shop.", "web/logo.SVG": "<svg/>", "api/db_test.go": "package db"})
    assert (done.output, done.exit_code) == (IDLE, 0)


def test_one_manifest_among_them_is_judged(tmp_path):
    commit(tmp_path, shop(31))
    assert staged(tmp_path, {"README.md": "A shop.", "k8s/hpa.yaml": scaler(32)}).exit_code == 1


@pytest.mark.parametrize("name", ["chart/templates/api.md", "pool.txt", "Dockerfile"])
def test_what_a_scan_may_read_is_scanned(tmp_path, name):
    commit(tmp_path, shop(31))
    assert staged(tmp_path, {name: "words"}).output != IDLE


def test_a_page_that_the_config_points_at_is_scanned(tmp_path):
    config = """
        databases: {orders: {max_connections: 100}}
        workloads: {vm: {instances: 2, pool: {file: SIZES.md, pattern: 'pool of (\\d+)'}}}
    """
    commit(tmp_path, {"connguard.yaml": config, "SIZES.md": "a pool of 5"})
    assert staged(tmp_path, {"SIZES.md": "a pool of 50"}).exit_code == 1


def test_other_formats_still_get_their_report(tmp_path):
    commit(tmp_path, shop(31))
    assert staged(tmp_path, {"README.md": "A shop."}, "--format", "json").output.startswith("{")
