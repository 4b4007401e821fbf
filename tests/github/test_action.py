import json
import os
import sys
from pathlib import Path

import pytest
from support import git, require, write
from support.github import TOKEN, Fault
from support.runner import Remote
from support.shop import scaler, service, shop

OVERRUN = {"k8s/hpa.yaml": scaler(31)}


@pytest.fixture(scope="session")
def runner_temp(tmp_path_factory):
    """Shared, so that the Action installs itself once."""
    return tmp_path_factory.mktemp("runner temp")


@pytest.fixture
def remote(tmp_path, github, runner_temp):
    return Remote(tmp_path, shop(), github, runner_temp)


def test_comment_is_posted_updated_and_cleared(remote, github):
    remote.push("topic", OVERRUN)
    run = remote.pull_request({"sarif-file": "out/budget.sarif"}, workspace := remote.checkout(remote.merge()))
    assert (run.exit_code, run.outputs["status"], run.outputs["change"]) == (1, "over", "over"), run.log
    (error,) = run.commands("error")
    assert error.startswith("::error file=k8s/hpa.yaml,line=8,") and "from 120 to 312 of 149" in error
    assert "```mermaid" in run.summary and "The whole budget" in run.summary
    assert json.loads(Path(run.outputs["report"]).read_text())["comparison"]["status"] == "over"
    assert json.loads((workspace / "out/budget.sarif").read_text())["runs"][0]["results"][0]["ruleId"] == "over-budget"
    assert "from 120 to 312" in github.comments[0]["body"]
    assert TOKEN not in run.log + run.summary

    remote.push("topic", {"k8s/hpa.yaml": scaler(20)})
    assert remote.pull_request().exit_code == 1
    assert "from 120 to 200" in github.comments[0]["body"]

    remote.push("topic", {"k8s/hpa.yaml": scaler(12)})
    run = remote.pull_request()
    assert (run.exit_code, run.outputs["status"], run.commands("error")) == (0, "ok", [])
    (comment,) = github.comments
    assert "All clear" in comment["body"]
    assert (github.count("POST"), github.count("PATCH")) == (1, 2)


def test_other_peoples_changes_are_not_blamed_and_get_no_comment(remote, github):
    remote.push("main", OVERRUN)
    remote.push("topic", {"README.md": "words"})
    run = remote.pull_request()
    assert (run.exit_code, run.outputs["status"], run.outputs["change"]) == (0, "over", "ok"), run.log
    assert github.comments == [] and not run.commands("error")
    assert "an earlier overrun remains" in run.commands("notice")[0]


def test_annotation_and_suggestion_have_the_branchs_own_line_number(remote, github):
    remote.push("main", {"k8s/hpa.yaml": f"# one\n# two\n{scaler()}"})
    tip = remote.push("topic", OVERRUN)
    assert remote.pull_request().commands("error")[0].startswith("::error file=k8s/hpa.yaml,line=8,")
    (review,) = github.reviews
    (suggestion,) = review["comments"]  # the pool would do too, but its line did not change
    assert (review["commit_id"], review["event"]) == (tip, "COMMENT")
    assert (suggestion["path"], suggestion["line"], suggestion["side"]) == ("k8s/hpa.yaml", 8, "RIGHT")
    assert suggestion["body"].endswith("```suggestion\n  maxReplicas: 14\n```")


def test_suggestion_is_posted_once(remote, github):
    remote.push("topic", OVERRUN)
    remote.pull_request()
    remote.push("topic", {"k8s/hpa.yaml": f"# moved\n{scaler(31)}"})
    remote.pull_request()
    assert len(github.reviews) == 1


def test_refused_review_loses_nothing_else(remote, github):
    github.refuses_reviews = True
    remote.push("topic", OVERRUN)
    run = remote.pull_request()
    assert run.exit_code == 1 and "maxReplicas 31 → 14" in github.comments[0]["body"]
    assert "The review with suggestions was not written" in run.commands("warning")[0]


def test_line_that_may_hold_a_credential_is_not_suggested(remote, github):
    text = service("mail", None, host="app:hunter2@db.internal").replace("/app\n", "/app?connection_limit=90\n")
    remote.push("topic", {"k8s/mail.yaml": text})
    run = remote.pull_request()
    assert run.exit_code == 1 and "connection_limit" in github.comments[0]["body"]
    assert "hunter2" not in json.dumps([github.reviews, github.comments, run])


def test_comment_on_page_three_is_found_and_a_copy_of_it_is_left_alone(remote, github):
    remote.push("topic", OVERRUN)
    remote.pull_request()
    ours = github.comments.pop()["body"]
    for _ in range(230):
        github.add(ours, "copycat[bot]")
    github.add(ours, github.login)
    remote.push("topic", {"k8s/hpa.yaml": scaler(20)})
    remote.pull_request()
    assert [comment["id"] for comment in github.comments if comment["body"] != ours] == [231]
    assert len(github.comments) == 231


def test_jobs_keep_separate_comments(remote, github):
    remote.push("topic", OVERRUN)
    for variables in ({}, {"GITHUB_JOB": "other"}, {"MATRIX": '{"region": "eu"}'}, {}):
        remote.pull_request(**variables)
    assert (len(github.comments), github.count("PATCH")) == (3, 0)


def test_read_only_token_loses_only_the_comment(remote, github):
    github.faults = [Fault("POST", 403, message="Resource not accessible by integration")]
    remote.push("topic", OVERRUN)
    run = remote.pull_request()
    assert (run.exit_code, len(run.commands("error")), github.count("POST")) == (1, 1, 1)
    assert "pull-requests: write" in run.commands("warning")[0] and "from 120 to 312" in run.summary


@pytest.mark.parametrize(
    "fault",
    [
        Fault("GET", 429, (("Retry-After", "1"),)),
        Fault("POST", 403, (("Retry-After", "1"),)),
        Fault("GET", 500),
        Fault("POST", 500),
        Fault("POST", 502, takes_effect=True),
    ],
    ids=lambda fault: f"{fault.method}-{fault.status}",
)
def test_one_comment_gets_through_a_passing_fault(remote, github, fault):
    github.faults = [fault]
    remote.push("topic", OVERRUN)
    run = remote.pull_request()
    assert (run.exit_code, len(github.comments), github.faults, run.commands("warning")) == (1, 1, [], [])


def test_inputs_stay_data_and_the_workspace_is_never_imported(remote, github):
    folder = "a $(touch pwned) folder"
    shadows = dict.fromkeys(("click.py", "connguard/__init__.py", "sitecustomize.py"), "open('pwned', 'w')\n")
    remote.push("topic", {**shadows, f"{folder}/big.yaml": service("big", replicas=8)})
    workspace = remote.checkout(remote.merge())
    inputs = {"paths": f"k8s\n'{folder}'", "max-connections": "200", "fail-on": "never", "comment": "false"}
    run = remote.pull_request(inputs, workspace, PYTHONPATH=str(workspace))
    assert (run.exit_code, run.outputs["status"], github.requests) == (0, "over", []), run.log
    assert git(workspace, "status", "--porcelain") == ""


def test_broken_config_replaces_an_earlier_verdict(remote, github):
    remote.push("topic", {"k8s/hpa.yaml": scaler(13)})
    assert remote.pull_request().exit_code == 0 and "All clear" in github.comments[0]["body"]
    remote.push("topic", {"connguard.yaml": "databses: {}\n"})
    run = remote.pull_request()
    assert (run.exit_code, run.outputs["status"]) == (2, "error")
    assert run.commands("error")[0].startswith("::error file=connguard.yaml,line=1,")
    assert "could not judge" in github.comments[0]["body"]


@pytest.mark.parametrize("name", ["max-connections", "fail-on", "comment", "config", "paths"])
def test_wrong_input_is_named(remote, name):
    remote.push("topic", OVERRUN)
    run = remote.pull_request({name: "it's wrong"})
    assert run.exit_code == 2 and f"the input {name} is wrong" in run.commands("error")[0]


def test_sarif_file_is_not_written_through_a_link(remote, tmp_path):
    remote.push("topic", OVERRUN)
    workspace = remote.checkout(remote.merge())
    (workspace / "out.sarif").symlink_to(write(tmp_path, {"mine": "kept"}) / "mine")
    assert remote.pull_request({"sarif-file": "out.sarif"}, workspace).exit_code == 2
    assert (tmp_path / "mine").read_text() == "kept"


@pytest.mark.parametrize("depth", [1, 0])
def test_checkout_of_the_branch_is_judged_from_where_it_forked(remote, depth):
    remote.push("topic", {"k8s/hpa.yaml": scaler(20)})
    remote.push("topic", {"README.md": "words"})
    remote.push("main", OVERRUN)
    workspace = remote.checkout("topic", depth)
    run = remote.pull_request(workspace=workspace)
    assert run.exit_code == 1 and "from 120 to 200" in run.commands("error")[0]
    assert depth or git(workspace, "rev-parse", "--is-shallow-repository") == "false"


def test_checkout_without_the_pull_request_is_refused(remote):
    remote.push("topic", OVERRUN)
    run = remote.pull_request(workspace=remote.checkout("main"), event="pull_request_target")
    assert run.exit_code == 2 and "refs/pull/7/merge" in run.commands("error")[0]
    assert "allow-unsafe-pr-checkout" in run.commands("error")[0]


def test_private_remote_is_fetched_with_the_token_or_says_how(remote, github, tmp_path):
    github.repositories = tmp_path
    remote.push("topic", OVERRUN)
    workspace = remote.checkout(remote.merge())
    git(workspace, "remote", "set-url", "origin", f"{github.url}/origin")
    run = remote.pull_request({"token": ""}, workspace)
    assert run.exit_code == 2 and "fetch-depth: 0" in run.commands("error")[0]
    assert remote.pull_request(workspace=workspace).exit_code == 1
    assert "extraheader" not in (workspace / ".git/config").read_text()


def test_merge_queue_sees_two_changes_that_each_fit(remote, github):
    queued = remote.push("main", {"k8s/mail.yaml": service("mail")})
    remote.push("topic", {"k8s/search.yaml": service("search")})
    payload = {"merge_group": {"base_sha": queued, "base_ref": "refs/heads/main"}}
    run = remote.job(remote.checkout(remote.merge()), "merge_group", payload)
    assert run.exit_code == 1 and "from 136 to 152" in run.commands("error")[0] and github.requests == []


def test_push_is_judged_against_what_came_before(remote):
    over = remote.push("main", OVERRUN)
    remote.push("main", {"README.md": "words"})
    git(remote.origin, "branch", "new")

    def pushed(branch, before):
        payload = {"before": before, "ref": f"refs/heads/{branch}", "repository": {"default_branch": "main"}}
        return remote.job(remote.checkout(branch), "push", payload)

    assert [pushed("main", before).exit_code for before in (remote.first, over, "0" * 40)] == [1, 0, 1]
    assert pushed("new", "0" * 40).exit_code == 0
    lost = pushed("main", "1" * 40)
    assert lost.exit_code == 1 and "could not be fetched" in lost.commands("warning")[0]


def test_schedule_judges_the_whole_tree(remote):
    remote.push("main", OVERRUN)
    run = remote.job(remote.checkout("main"), "schedule", {})
    assert run.exit_code == 1 and "peak 312, budget 149" in run.commands("error")[0]


@pytest.mark.parametrize(("omitted", "is_sparse"), [("blob:none", True), ("tree:0", False)])
def test_private_partial_checkout_without_stored_credentials(remote, github, tmp_path, omitted, is_sparse):
    github.repositories = tmp_path
    git(remote.origin, "config", "uploadpack.allowFilter", "true")
    remote.push("topic", {**OVERRUN, "web/index.html": "words"})
    workspace = remote.checkout(remote.merge(), options=[f"--filter={omitted}"])
    if is_sparse:
        git(workspace, "sparse-checkout", "set", "k8s")
    git(workspace, "remote", "set-url", "origin", f"{github.url}/origin")
    run = remote.pull_request(workspace=workspace)
    assert run.exit_code == 1 and "from 120 to 312" in run.commands("error")[0], run.log
    assert "extraheader" not in (workspace / ".git/config").read_text()


def test_checkout_with_a_path(remote, tmp_path):
    remote.push("topic", OVERRUN)
    checkout, workspace = remote.checkout(merge := remote.merge()), tmp_path / "job"
    (workspace / "src").mkdir(parents=True)
    checkout.rename(workspace / "src/shop")
    for paths in ("", "src/shop/k8s"):
        run = remote.pull_request({"paths": paths}, workspace, GITHUB_SHA=merge)
        assert run.commands("error")[0].startswith("::error file=k8s/hpa.yaml,line=8,"), run.log
    run = remote.pull_request({"paths": "k8s"}, workspace, GITHUB_SHA=merge)
    assert run.exit_code == 2 and "start with src/shop" in run.commands("error")[0]


def test_a_python_without_wheels_is_passed_over(remote, tmp_path):
    too_new = (
        '#!/bin/sh\ncase "$2" in -c) printf "3.99 linux";; *) mkdir -p "$5/bin"; cp "$0.pip" "$5/bin/python";; esac\n'
    )
    write(tmp_path / "bin", {"python3": too_new, "python3.pip": "#!/bin/sh\nexit 1\n"})
    for program in (tmp_path / "bin").iterdir():
        program.chmod(0o755)
    (tmp_path / "bin/python").symlink_to(sys.executable)
    remote.push("topic", OVERRUN)
    run = remote.pull_request(PATH=f"{tmp_path / 'bin'}:{os.environ['PATH']}", RUNNER_TEMP=str(tmp_path))
    assert run.outputs["status"] == "over" and "could not be installed for Python 3.99" in run.log, run.log


def test_allow_remote_lets_a_remote_base_be_fetched(remote, github):
    require("kustomize")
    overlay = f"resources: ['{github.url}/api/base.yaml']\nreplicas: [{{name: web, count: 3}}]\n"
    remote.push("topic", {"extra/kustomization.yaml": overlay})
    assert "allow-remote" in remote.pull_request().log
    assert ("GET", "/api/base.yaml") not in github.requests
    remote.pull_request({"allow-remote": "true"})
    assert ("GET", "/api/base.yaml") in github.requests
