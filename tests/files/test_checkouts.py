import os

import pytest
from support import commit, git, report, write
from support.shop import compared, service, shop


@pytest.mark.parametrize("folder", ["topic", "trees/fix-1.2"])
@pytest.mark.parametrize("is_moved", [False, True])
def test_a_worktree_inside_the_checkout_is_scanned_only_when_named(tmp_path, folder, is_moved):
    commit(root := tmp_path / "shop", shop())
    alone = report(root)
    git(root, "worktree", "add", "--detach", folder)
    write(root / folder, {"k8s/greedy.yaml": service("greedy", 500)})
    assert report(root, folder)["status"] == "over"
    if is_moved:
        root = root.rename(tmp_path / "mounted")
    assert report(root) == alone
    assert compared(root)[1]["changes"] == []


def test_git_is_never_taken_from_the_repository(tmp_path, monkeypatch):
    commit(tmp_path, {**shop(), "git": "#!/bin/sh\n: >ran\n"})
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")  # as Windows does unasked
    assert report(tmp_path)["status"] == "ok"
    assert not (tmp_path / "ran").exists()
