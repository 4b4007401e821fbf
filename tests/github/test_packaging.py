import re
import subprocess
import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import git, require, write
from support.runner import PROJECT

BIN = Path(sys.executable).parent


def lint(folder, program, *arguments):
    done = subprocess.run([program, *arguments], cwd=folder, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


def test_pins_cover_the_dependencies():
    lines = (PROJECT / "action/requirements.txt").read_text().splitlines()
    pins = dict(line.split()[0].split("==") for line in lines if not line.startswith("#"))
    for needed in map(Requirement, tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]):
        assert pins[canonicalize_name(needed.name)] in needed.specifier


def test_dockerfile():
    lint(PROJECT, BIN / "hadolint", "Dockerfile")


def using(folder, action):
    """A repository with the documented workflow, and a copy of the action."""
    workflow = re.search(r"```yaml\n(name: .*?)```", (PROJECT / "docs/ci.md").read_text("utf-8"), re.DOTALL)[1]
    files = {
        ".github/workflows/budget.yml": re.sub(r"OWNER/connguard@\S+", action, workflow),
        "connguard/action.yml": (PROJECT / "action.yml").read_bytes(),
    }
    git(write(folder, files), "init", "-q")
    return folder


def test_the_documented_workflow_and_its_inputs_are_valid(tmp_path):
    require("actionlint")
    lint(using(tmp_path, "./connguard"), "actionlint")


def test_the_action_and_the_documented_workflow_are_safe(tmp_path):
    lint(using(tmp_path, f"OWNER/connguard@{'1' * 40}"), BIN / "zizmor", "--offline", ".")
