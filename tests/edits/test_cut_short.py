"""`fix --write` and `init` under a kill, an interrupt and a full disk."""

import resource
import shutil
import subprocess
import sys

import pytest
from support import report, run, write
from support.shop import service

# The process gets a real signal just before the nth time that it opens or renames a draft.
SIGNALLED = """
import os, signal, sys, connguard.cli
name, wanted, left = sys.argv.pop(1), sys.argv.pop(1), [int(sys.argv.pop(1))]
def hook(event, arguments):
    if event == wanted and str(arguments[0]).endswith(".draft"):
        left[0] -= 1
        if left[0] == 0:
            os.kill(os.getpid(), getattr(signal, name))
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(hook)
connguard.cli.main()
"""
FLEET = {
    "connguard.yaml": "databases:\n" + "".join(f"  {n}: {{max_connections: 50, match: {n}.internal}}\n" for n in "abc"),
    **{f"k8s/{n}.yaml": f"# {'.' * 2000 * (n == 'c')}\n{service(n, 90, host=f'{n}.internal')}" for n in "abc"},
}


def contents(root):
    return {path.relative_to(root).as_posix(): path.read_text() for path in root.rglob("*") if path.is_file()}


def signalled(root, name, event, nth, arguments=("fix", "--write")):
    command = [sys.executable, "-c", SIGNALLED, name, event, str(nth), *arguments]
    return subprocess.run(command, cwd=root, capture_output=True).returncode


def with_room_for(size, root, *arguments):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    command = [sys.executable, "-B", "-m", "connguard", *arguments, "--no-cache"]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, preexec_fn=limit)


def test_a_kill_before_the_drafts_are_whole_changes_nothing(tmp_path):
    assert signalled(write(tmp_path, FLEET), "SIGKILL", "open", 3) == -9
    assert "had changed nothing" in run(tmp_path, "scan").stderr
    assert contents(tmp_path) == FLEET


def test_a_kill_among_the_renames_is_finished_by_the_next_run(tmp_path):
    assert run(whole := write(tmp_path / "whole", FLEET), "fix", "--write").exit_code == 0
    assert signalled(root := write(tmp_path / "killed", FLEET), "SIGKILL", "os.rename", 2) == -9
    assert report(root)["status"] == "ok"
    assert contents(root) == contents(whole)


def test_what_the_user_did_after_a_kill_is_kept(tmp_path):
    signalled(write(tmp_path, FLEET), "SIGKILL", "os.rename", 2)
    assert "was dropped" in run(write(tmp_path, FLEET), "scan").stderr
    assert contents(tmp_path) == FLEET


def test_a_journal_that_came_with_the_repository_replaces_nothing(tmp_path):
    signalled(write(tmp_path / "first", FLEET), "SIGKILL", "os.rename", 1)
    assert report(copy := shutil.copytree(tmp_path / "first", tmp_path / "copy"))["status"] == "over"
    assert contents(copy) == FLEET


@pytest.mark.parametrize("event", ["open", "os.rename"])
def test_an_interrupt_changes_nothing(tmp_path, event):
    assert signalled(write(tmp_path, FLEET), "SIGINT", event, 2) == 130
    assert contents(tmp_path) == FLEET


def test_a_full_disk_changes_nothing(tmp_path):
    done = with_room_for(1000, write(tmp_path, FLEET), "fix", "--write")
    assert (done.returncode, "Nothing was changed" in done.stderr) == (2, True)
    assert contents(tmp_path) == FLEET


@pytest.mark.parametrize("room", [0, 60])
def test_init_on_a_full_disk_leaves_no_config(tmp_path, room):
    done = with_room_for(room, write(tmp_path, {"api.yaml": service()}), "init")
    assert (done.returncode, "connguard.yaml could not be written" in done.stderr) == (2, True)
    assert list(contents(tmp_path)) == ["api.yaml"]


def test_a_killed_init_can_be_run_again(tmp_path):
    assert signalled(write(tmp_path, {"api.yaml": service()}), "SIGKILL", "open", 1, ["init"]) == -9
    assert run(tmp_path, "init").exit_code == 0
    assert sorted(contents(tmp_path)) == ["api.yaml", "connguard.yaml"]
