"""A slip in a fleet that is over never crashes a scan, and never turns it ok unless the fleet then really fits."""

import random
import re

import hcl2
import pytest
from ruamel.yaml import YAML
from support import report, run, write
from support.inputs import CEILING, function, manifest

BUDGET = 69
SLIPS = [
    lambda line, at: "",
    lambda line, at: line + line,
    lambda line, at: line[:at] + "\n",
    lambda line, at: line.rstrip("\n"),
    lambda line, at: line[1:],
    *(lambda line, at, mark=mark: line[:at] + mark + line[at:] for mark in " \t\"'{}[]:=*&!#\0é"),
]


def damaged(text, chance):
    lines = text.splitlines(keepends=True)
    at = chance.randrange(len(lines))
    lines[at] = chance.choice(SLIPS)(lines[at], chance.randrange(len(lines[at])))
    return "".join(lines)


def manifest_peak(text):
    """By another reader. Raises if the file is not valid."""
    peak = 0
    reader = YAML(typ="safe", pure=True)
    reader.allow_duplicate_keys = True  # as kubectl does
    for document in reader.load_all(text):
        if document.get("kind") == "Deployment" and re.search(r"'env': .*'DB_POOL'", str(document)):
            replicas = int(document["spec"].get("replicas") or 1)
            peak += (replicas + -(-replicas // 4)) * 5
    return peak


def terraform_peak(text):
    resources = (each.get('"aws_lambda_function"', {}) for each in hcl2.loads(text)["resource"])
    bodies = (body for named in resources for body in named.values())
    return sum(
        int(body["reserved_concurrent_executions"]) for body in bodies if "DB_POOL" in str(body.get("environment"))
    )


FLEETS = {
    "all.yaml": (f"{manifest(replicas=40)}---\n{manifest('small', 1)}", manifest_peak),
    "main.tf": (function(400) + function(2).replace("hook", "small"), terraform_peak),
}


@pytest.mark.parametrize("name", FLEETS)
def test_a_damaged_line_is_ok_only_if_the_fleet_fits(tmp_path, name):
    text, true_peak = FLEETS[name]
    assert true_peak(text) > BUDGET
    chance = random.Random(1)
    for _ in range(200):
        broken = damaged(text, chance)
        if report(write(tmp_path, {name: broken.encode()}), *CEILING)["status"] == "ok":
            assert true_peak(broken) <= BUDGET, broken


@pytest.mark.parametrize("name", FLEETS)
def test_a_value_of_the_wrong_shape_is_no_internal_error(tmp_path, name):
    text, _ = FLEETS[name]
    for value in re.finditer(r"(?<=[:=] ).+", text):
        for shape in ("null", "[[1]]", '{"a": {}}', "-1", '""'):
            write(tmp_path, {name: text[: value.start()] + shape + text[value.end() :]})
            assert run(tmp_path, "scan", *CEILING, "--verbose").exit_code in (0, 1, 3)


def test_a_stray_colon_before_a_key_is_a_gap(tmp_path):
    text = FLEETS["all.yaml"][0].replace("          env:", "      :    env:", 1)
    assert "a colon has no key before it" in str(report(write(tmp_path, {"all.yaml": text}), *CEILING)["findings"])


def test_a_broken_line_that_still_names_its_kind_is_a_gap(tmp_path):
    text = FLEETS["all.yaml"][0].replace("kind: ", "kind:é ", 1)
    assert report(write(tmp_path, {"all.yaml": text}), *CEILING)["status"] == "incomplete"
