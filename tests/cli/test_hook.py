import os
import shutil
import subprocess
import sys

import pytest
from support import commit, git, write
from support.runner import PROJECT
from support.shop import scaler, service, shop

PACKAGE = (".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE")


@pytest.fixture(scope="session")
def hook_repository(tmp_path_factory):
    """The working tree as a repository of its own, so that what is tested need not be committed."""
    root = tmp_path_factory.mktemp("hook")
    for folder in ("src", "docs/rules"):
        shutil.copytree(PROJECT / folder, root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    commit(root, {name: (PROJECT / name).read_bytes() for name in PACKAGE})
    return root


@pytest.mark.parametrize(
    ("staged", "code", "said"),
    [({"k8s/hpa.yaml": scaler(32)}, 1, "maxReplicas 31 → 32, +8"), ({"notes.md": "words"}, 0, "Passed")],
    ids=["overrun", "unrelated"],
)
def test_try_repo(tmp_path, hook_repository, staged, code, said):
    root = tmp_path / "shop"
    commit(root, shop(31))
    git(write(root, staged), "add", "-A")
    write(root, {"k8s/untracked.yaml": service("untracked", 500)})
    command = [sys.executable, "-m", "pre_commit", "try-repo", hook_repository, "connguard"]
    variables = {**os.environ, "PRE_COMMIT_HOME": str(tmp_path / "home")}
    done = subprocess.run(command, cwd=root, env=variables, capture_output=True, encoding="utf-8")
    assert done.returncode == code and said in done.stdout, done.stdout + done.stderr


def hooked(root, arguments=""):
    hook = root / ".git/hooks/pre-commit"
    write(root, {hook: f'#!/bin/sh\nexec "{sys.executable}" -m connguard scan --staged {arguments}\n'})
    hook.chmod(0o755)
    return root


def refusal(root, *arguments):
    with pytest.raises(subprocess.CalledProcessError) as raised:
        git(root, "commit", "-m", "change", *arguments)
    return raised.value.stderr


def test_commit_all_and_partial_commit(tmp_path):
    commit(tmp_path, {**shop(), "notes.md": "words"})
    write(hooked(tmp_path), {**shop(31), "notes.md": "more words"})
    assert "120 → 312" in refusal(tmp_path, "-a")
    assert "120 → 312" in refusal(tmp_path, "k8s/hpa.yaml")
    git(tmp_path, "add", "-A")
    git(tmp_path, "commit", "-m", "only the notes", "notes.md")


def test_commit_that_only_deletes(tmp_path):
    commit(tmp_path, shop())
    git(hooked(tmp_path), "rm", "-q", "--cached", "connguard.yaml")
    assert "max_connections is not known" in refusal(tmp_path)


def test_first_commit(tmp_path):
    git(tmp_path, "init", "-q")
    git(write(hooked(tmp_path), shop(31)), "add", "-A")
    assert "starts at 312 of 149" in refusal(tmp_path)


def test_linked_worktree_with_a_second_repository(tmp_path):
    commit(tmp_path / "mail", {"mail.yaml": service("mail", 5)})
    commit(tmp_path / "shop", shop())
    git(hooked(tmp_path / "shop", ". ../mail"), "worktree", "add", "-q", "../topic")
    assert "130 → 322" in refusal(write(tmp_path / "topic", shop(31)), "-a")
