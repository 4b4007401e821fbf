"""Finding the base and reading it from git."""

import pytest
from support import commit, git, run, write
from support.shop import CONFIG, change, compared, peaks, scaler, service, shop

from connguard.model import limits


def snapshot(root):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize("arguments", [("--base", "HEAD"), ("--staged",)])
def test_nothing_is_written(tmp_path, arguments):
    change(tmp_path, shop(), shop(31))
    git(tmp_path, "add", "-A")
    (tmp_path / "k8s/api.yaml").touch()
    before = snapshot(tmp_path)
    assert run(tmp_path, "scan", *arguments, "--format", "github").exit_code == 1
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("ref", "said"),
    [
        ("origin/main", "git fetch origin main:refs/remotes/origin/main"),
        ("HEAD~3", "git fetch --deepen"),
        ("--output=written", "was not found"),
        ("HEAD:k8s", "was not found"),
        ("", "--base is empty"),
    ],
)
def test_missing_base_is_a_wrong_call(tmp_path, ref, said):
    commit(tmp_path, shop())
    done = run(tmp_path, "scan", f"--base={ref}")
    assert done.exit_code == 2 and said in done.stderr
    assert git(tmp_path, "status", "--porcelain") == ""


@pytest.mark.parametrize("argument", ["--base=HEAD", "--staged"])
def test_outside_git(tmp_path, argument):
    done = run(write(tmp_path, shop()), "scan", argument)
    assert done.exit_code == 2 and "not in a git repository" in done.stderr


def test_base_that_moved_on_hides_nothing(tmp_path):
    fork = commit(tmp_path, shop())
    trunk = commit(tmp_path, shop(60))
    git(tmp_path, "switch", "-q", "--detach", fork)
    commit(tmp_path, shop(31))
    code, comparison = compared(tmp_path, "--base", trunk)
    assert (code, peaks(comparison)) == (1, [(120, 312)])


def test_first_commit(tmp_path):
    git(tmp_path, "init", "-q")
    git(write(tmp_path, {"notes.md": "words"}), "add", "-A")
    assert compared(tmp_path, "--staged")[0] == 0
    git(write(tmp_path, shop(31)), "add", "-A")
    code, comparison = compared(tmp_path, "--staged")
    assert (code, peaks(comparison)) == (1, [(None, 312)]) and "first commit" in comparison["notes"][0]


def test_path_that_is_new(tmp_path):
    code, comparison = compared(change(tmp_path, {"connguard.yaml": CONFIG}, shop(31)), "k8s")
    assert (code, comparison["notes"]) == (1, ["k8s is not in the base, so all that it holds counts as new."])
    assert compared(tmp_path, "k8s")[1]["loosenings"] == []


def test_named_config_that_is_new(tmp_path):
    change(tmp_path, shop(config=""), {**shop(config=""), "ci.yaml": CONFIG})
    code, comparison = compared(tmp_path, "--config", "ci.yaml")
    assert code == 0 and "ci.yaml is not in the base" in comparison["notes"][0]


@pytest.mark.parametrize("config", ["../ci.yaml", "ignored.yaml"])
@pytest.mark.parametrize("mode", [(), ("--staged",)])
def test_config_without_history_holds_for_both(tmp_path, config, mode):
    root = tmp_path / "repository"
    commit(root, {**shop(31, config=""), ".gitignore": "ignored.yaml\n"})
    code, comparison = compared(write(root, {config: CONFIG}), "--config", config, *mode)
    assert (code, comparison["base_status"], comparison["changes"]) == (0, "over", [])


@pytest.mark.parametrize("broken", ["databses: {}\n", "a: [\n", CONFIG + "workloads: {gone: {pool: 1}}\n"])
@pytest.mark.parametrize(("most", "expected"), [(31, 0), (32, 1)])
def test_repairing_the_config_keeps_old_debts_old(tmp_path, broken, most, expected):
    code, comparison = compared(change(tmp_path, shop(31, config=broken), shop(most)))
    assert code == expected and "scanned with the new config" in comparison["notes"][0]


def test_base_that_cannot_be_scanned_excuses_nothing(tmp_path):
    config = CONFIG + "workloads: {mail: {pool: 8}}\n"
    after = {**shop(31, config=config), "k8s/mail.yaml": service("mail")}
    code, comparison = compared(change(tmp_path, shop(40, config="databses: {}\n"), after))
    assert code == 1 and "could not be scanned" in comparison["notes"][0]


def test_environment_that_the_base_lacks(tmp_path):
    change(tmp_path, shop(31, folder="prod"), shop(31, folder="prod") | shop(20, folder="qa"))
    assert [compared(tmp_path, "--env", name)[0] for name in ("prod", "qa")] == [0, 1]


def test_scan_from_a_folder_with_odd_names(tmp_path):
    folder = " sp ace\t[é]*"
    change(tmp_path, shop(folder=folder), shop(31, folder=folder))
    assert peaks(compared(tmp_path / folder)[1]) == [(120, 312)]


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_edit_that_git_is_told_not_to_see(tmp_path, mark):
    change(tmp_path, shop(), shop(31))
    git(tmp_path, "update-index", mark, "k8s/hpa.yaml")
    assert peaks(compared(tmp_path)[1]) == [(120, 312)]


def test_large_files_in_the_base(tmp_path, monkeypatch):
    padded = {**shop(), "k8s/hpa.yaml": f"# {'x' * 1_100_000}\n{scaler()}"}
    assert peaks(compared(change(tmp_path, padded, shop(31)))[1]) == [(120, 312)]
    monkeypatch.setattr(limits, "FILE_BYTES", 1_000_000)
    assert compared(tmp_path)[1]["base_status"] == "incomplete"


@pytest.mark.parametrize(("lost", "expected"), [("logo.png", 0), ("k8s/hpa.yaml", 1)])
def test_missing_object_matters_only_if_it_is_read(tmp_path, lost, expected):
    change(tmp_path, {**shop(31), "logo.png": "pixels"}, shop(30))
    name = git(tmp_path, "rev-parse", f"HEAD:{lost}")
    (tmp_path / ".git/objects" / name[:2] / name[2:]).unlink()
    code, comparison = compared(tmp_path)
    assert (code, len(comparison["notes"])) == (expected, expected)


def test_linked_file_is_read_as_it_was(tmp_path):
    write(tmp_path, {"connguard.yaml": CONFIG, "k8s/api.yaml": service(), "shared/hpa.txt": scaler()})
    (tmp_path / "k8s/hpa.yaml").symlink_to("../shared/hpa.txt")
    commit(tmp_path)
    write(tmp_path, {"shared/hpa.txt": scaler(31)})
    assert peaks(compared(tmp_path)[1]) == [(120, 312)]


def test_linked_folder_is_read_as_it_was(tmp_path):
    def module(concurrency):
        body = f'function_name = "api"\nreserved_concurrent_executions = {concurrency}\n'
        body += 'environment {\nvariables = { DB_HOST = "db.internal", DB_POOL_MAX = 1 }\n}\n'
        return {"vendor/api/main.tf": f'resource "aws_lambda_function" "api" {{\n{body}}}\n'}

    write(tmp_path, {"connguard.yaml": CONFIG, "app/main.tf": 'module "api" {\nsource = "./api"\n}\n', **module(10)})
    (tmp_path / "app/api").symlink_to("../vendor/api")
    commit(tmp_path)
    assert peaks(compared(write(tmp_path, module(500)), "app")[1]) == [(10, 500)]


def test_link_out_of_the_repository_stays_unread_in_the_base(tmp_path):
    root = write(tmp_path / "repository", {"connguard.yaml": CONFIG, "k8s/api.yaml": service()})
    (root / "k8s/hpa.yaml").symlink_to(write(tmp_path, {"outside.yaml": scaler(60)}) / "outside.yaml")
    (root / "loop").symlink_to("loop")
    commit(root)
    (root / "k8s/hpa.yaml").unlink()
    assert peaks(compared(write(root, shop(31)))[1]) == [(16, 312)]


@pytest.fixture
def with_submodule(tmp_path):
    commit(tmp_path / "k8s", {"api.yaml": service(), "hpa.yaml": scaler()})
    commit(tmp_path, {"connguard.yaml": CONFIG})
    commit(tmp_path / "k8s", {"hpa.yaml": scaler(31)})
    return tmp_path


def test_submodule_is_read_as_it_was(with_submodule):
    assert peaks(compared(with_submodule)[1]) == [(120, 312)]


def test_submodule_without_its_old_commit(with_submodule):
    git(with_submodule, "update-index", "--cacheinfo", f"160000,{'1' * 40},k8s")
    git(with_submodule, "commit", "-qm", "lost")
    code, comparison = compared(with_submodule)
    assert code == 1 and "git -C k8s fetch" in comparison["notes"][0]


def test_second_repository_counts_in_both(tmp_path):
    commit(tmp_path / "mail", {"mail.yaml": service("mail", 5)})
    root = change(tmp_path / "shop", shop(), shop(31))
    assert peaks(compared(root, ".", "../mail")[1]) == [(130, 322)]


def test_staged_sees_only_the_index(tmp_path):
    change(tmp_path, shop(), {**shop(31), "k8s/mail.yaml": service("mail", 90)})
    assert compared(tmp_path, "--staged")[0] == 0
    git(tmp_path, "add", "k8s/hpa.yaml")
    write(tmp_path, shop())
    assert peaks(compared(tmp_path, "--staged")[1]) == [(120, 312)]
    done = run(tmp_path, "scan", "k8s/mail.yaml", "--staged")
    assert done.exit_code == 2 and "git add" in done.stderr
