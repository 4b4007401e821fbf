"""A job that runs action.yml's own steps, in a checkout made the way actions/checkout makes it."""

import json
import os
import re
import subprocess
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML

from support import commit, git
from support.github import TOKEN

PROJECT = Path(__file__).parents[2]
ACTION = YAML(typ="safe").load(PROJECT / "action.yml")


class Run(NamedTuple):
    exit_code: int
    log: str
    outputs: dict
    summary: str

    def commands(self, name):
        return [line for line in self.log.splitlines() if line.startswith(f"::{name} ")]


class Remote:
    """A repository with a main branch and pull request 7."""

    def __init__(self, folder, files, github, runner_temp):
        self.folder, self.github, self.runner_temp = folder, github, runner_temp
        self.origin = folder / "origin"
        self.origin.mkdir()
        git(self.origin, "init", "-q", "-b", "main")
        self.first = commit(self.origin, files)
        git(self.origin, "branch", "topic")
        self._jobs = count()

    def push(self, branch, files):
        git(self.origin, "switch", "-q", branch)
        return commit(self.origin, files)

    def merge(self):
        git(self.origin, "switch", "-q", "--detach", "main")
        git(self.origin, "merge", "-q", "--no-ff", "-m", "test merge", "topic")
        git(self.origin, "update-ref", "refs/pull/7/merge", "HEAD")
        return git(self.origin, "rev-parse", "HEAD")

    def checkout(self, ref, depth=1, options=()):
        workspace = self.folder / f"workspace-{next(self._jobs)}"
        workspace.mkdir()
        git(workspace, "init", "-q")
        git(workspace, "remote", "add", "origin", self.origin.as_uri())
        git(workspace, "fetch", "-q", *options, *([f"--depth={depth}"] if depth else []), "origin", ref)
        git(workspace, "checkout", "-q", "FETCH_HEAD")
        return workspace

    def pull_request(self, inputs=None, workspace=None, event="pull_request", **variables):
        workspace = workspace or self.checkout(self.merge())
        sides = {"base": {"ref": "main", "sha": self.first}, "head": {"sha": git(self.origin, "rev-parse", "topic")}}
        return self.job(workspace, event, {"pull_request": {"number": 7, **sides}}, inputs, **variables)

    def job(self, workspace, event, payload, inputs=None, **variables):
        files = self.folder / f"job-{next(self._jobs)}"
        files.mkdir()
        (files / "event.json").write_text(json.dumps(payload))
        (files / "summary").touch()
        environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "GITHUB_"))},
            "no_proxy": ",".join(filter(None, ("127.0.0.1", os.environ.get("no_proxy")))),
            "GITHUB_ACTION_PATH": str(PROJECT),
            "GITHUB_API_URL": self.github.api_url,
            "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(files / "event.json"),
            "GITHUB_STEP_SUMMARY": str(files / "summary"),
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_SHA": variables.get("GITHUB_SHA") or git(workspace, "rev-parse", "HEAD"),
            "GITHUB_WORKFLOW": "checks",
            "GITHUB_JOB": "budget",
            "RUNNER_TEMP": str(self.runner_temp),
            **variables,
        }
        code, log, outputs = _run_steps(workspace, files, environment, inputs or {})
        return Run(code, log, outputs, (files / "summary").read_text("utf-8"))


def _run_steps(workspace, files, environment, inputs):
    context = {"github.token": TOKEN, "toJSON(matrix)": environment.get("MATRIX", "null")}

    def expand(text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: context.get(found[1], ""), text)

    assert inputs.keys() <= ACTION["inputs"].keys()
    for name, declared in ACTION["inputs"].items():
        context[f"inputs.{name}"] = inputs.get(name, expand(declared["default"]))
    log = ""
    for step in ACTION["runs"]["steps"]:
        assert step["shell"] == "bash" and "${{" not in step["run"]
        output = files / step["id"]
        output.touch()
        own = {name: expand(value) for name, value in step.get("env", {}).items()}
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=workspace,
            env={**environment, **own, "GITHUB_OUTPUT": str(output)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        log += done.stdout
        for line in output.read_text().splitlines():
            name, _, value = line.partition("=")
            context[f"steps.{step['id']}.outputs.{name}"] = value
        if done.returncode:
            break
    return done.returncode, log, {name: expand(output["value"]) for name, output in ACTION["outputs"].items()}
