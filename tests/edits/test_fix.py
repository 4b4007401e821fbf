import pytest
from support import report, run, write
from support.manifests import deployment, stream

from connguard.cli import fix

CEILING = ("--max-connections", "200")
MANIFEST = (
    "\ufeff# café: 10 pods\r\napiVersion: apps/v1\r\nkind: Deployment\r\nmetadata: {name: api}\r\nspec:\r\n"
    "  replicas: 20  # 20 since the launch\r\n  template:\r\n    spec:\r\n      containers:\r\n        - env:\r\n"
    "            - {name: DATABASE_URL, value: 'postgres://app:hunter10@10.0.0.10/app?pool_max_conns=10'}\r\n"
)


@pytest.fixture
def manifest(tmp_path):
    write(tmp_path, {"api.yaml": MANIFEST.encode()})
    (tmp_path / "api.yaml").chmod(0o751)
    return tmp_path / "api.yaml"


def test_without_write_it_shows_a_diff_that_holds_no_credential(manifest):
    done = run(manifest.parent, "fix", *CEILING)
    assert "-…pool_max_conns=10'…\n+…pool_max_conns=7'…\n" in done.output
    assert "hunter" not in done.output
    assert manifest.read_bytes() == MANIFEST.encode()


@pytest.mark.parametrize(
    ("pick", "old", "new"),
    [(("--pick", "2"), "conns=10", "conns=5"), (("--pick", "3"), "replicas: 20", "replicas: 11")],
)
def test_only_the_digits_change(manifest, pick, old, new):
    assert run(manifest.parent, "fix", *CEILING, *pick, "--write").exit_code == 0
    assert manifest.read_bytes() == MANIFEST.replace(old, new).encode()
    assert manifest.stat().st_mode & 0o777 == 0o751
    assert [path.name for path in manifest.parent.iterdir()] == ["api.yaml"]
    assert report(manifest.parent, *CEILING)["status"] == "ok"


def test_files_are_put_back_when_the_rescan_disagrees(manifest, monkeypatch):
    real = fix.on_trial

    def while_someone_adds_a_workload(root, files):
        write(manifest.parent, {"late.yaml": stream(deployment("late", 300))})
        return real(root, files)

    monkeypatch.setattr(fix, "on_trial", while_someone_adds_a_workload)
    done = run(manifest.parent, "fix", *CEILING, "--write")
    assert (done.exit_code, "were put back" in done.stderr) == (2, True)
    assert manifest.read_bytes() == MANIFEST.encode()


def test_the_config_is_never_edited(tmp_path):
    config = "databases: {main: {max_connections: 50}}\nworkloads: {vm: {instances: 9, pool: 9}}\n"
    write(tmp_path, {"connguard.yaml": config})
    assert run(tmp_path, "fix", "--write").exit_code == 1
    assert "by hand" in run(tmp_path, "fix", "--write", "--pick", "1").stderr
    assert (tmp_path / "connguard.yaml").read_text() == config


def test_a_value_shared_with_another_environment_is_called_out(tmp_path):
    terraform = """
        variable "copies" {}
        resource "aws_lambda_function" "api" {
          function_name                  = "api"
          reserved_concurrent_executions = var.copies
          environment {
            variables = { DB_POOL_MAX = 4 }
          }
        }
    """
    write(tmp_path, {"main.tf": terraform, "prod.tfvars": "copies = 70", "dev.tfvars": "copies = 2"})
    assert "(also changes dev)" in " ".join(run(tmp_path, "fix", *CEILING).output.split())


def test_a_line_that_holds_only_the_variable_is_shown_whole(tmp_path):
    write(
        tmp_path,
        {"api.yaml": MANIFEST.partition("            - {name")[0] + "            - {name: DB_POOL, value: '10'}\n"},
    )
    assert "+            - {name: DB_POOL, value: '7'}\n" in run(tmp_path, "fix", *CEILING).output
