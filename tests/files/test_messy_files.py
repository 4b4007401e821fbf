"""Files as editors and merges leave them give the clean result, or a message that names the cause."""

import json

import pytest
from support import ends, named, report, require, run, write
from support.inputs import CEILING, CHART, function, manifest

DEFAULTED = {"main.tf": 'variable "size" { default = 1 }\n' + function("var.size")}
SERVERLESS = """service: shop
provider:
  name: aws
  environment: {DB_POOL: 1}
functions:
  hook:
    reservedConcurrency: 400
"""
# Each peaks at 400. The first file is the one that is saved in another way.
REPOSITORIES = {
    "manifest": {"api.yaml": manifest(replicas=64)},
    "terraform": {"main.tf": function(400)},
    "automatic var file": {"terraform.tfvars": "size = 400\n", **DEFAULTED},
    "named var file": {"large.tfvars": "size = 400\n", **DEFAULTED},
    "terragrunt": {"terragrunt.hcl": "inputs = {\n  size = 400\n}\n", **DEFAULTED},
    "serverless": {"serverless.yml": SERVERLESS},
    "script": {"deploy.sh": "N=200\ngcloud run deploy api \\\n  --set-env-vars DB_POOL=1 --max-instances $N\n"},
    "config": {"connguard.yaml": "workloads:\n  api:\n    pool: 80\n", "api.yaml": manifest()},
    "chart": {"chart/templates/api.yaml": manifest(replicas=64), **CHART},
}
SAVINGS = {
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "lone CR": lambda text: text.replace("\n", "\r").encode(),
    "converted twice": lambda text: f"\ufeff{text}".replace("\n", "\r\r\n").encode("utf-8-sig"),
}


def saved(root, name, save):
    require("helm")
    (path, text), *others = REPOSITORIES[name].items()
    return write(root / "mon dépôt", {path: save(f"# café\n{text}"), **dict(others)})


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", REPOSITORIES)
def test_line_ends_and_marks_change_nothing(tmp_path, name, saving):
    scanned = report(saved(tmp_path, name, SAVINGS[saving]), *CEILING)
    assert ends(named(scanned, "database", "database")["peak"]) == (400, 400)


@pytest.mark.parametrize("name", REPOSITORIES)
def test_utf_16_is_named(tmp_path, name):
    done = run(saved(tmp_path, name, lambda text: text.encode("utf-16")), "scan", *CEILING, "--format", "json")
    assert (done.exit_code in (2, 3), "UTF-16" in done.output) == (True, True)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"api.yaml": manifest().replace("  replicas", "\treplicas")}, r"'\t'"),
        ({"api.yaml": manifest().replace("  ", "\xa0\xa0")}, "no-break space"),
        ({"terraform.tfvars.json": '{\n\xa0\xa0"size": 400\n}', **DEFAULTED}, "no-break space"),
        ({"api.yaml": manifest().replace("kind: ", 'kind:" ')}, "api.yaml could not be read"),
        ({"api.yaml": manifest().replace("replicas", "Replicas")}, "spelled replicas"),
        ({"api.yaml": manifest().partition("env:")[0] + "env: DB_POOL=5"}, "`env` has to be a list"),
        ({"all.yaml": manifest(replicas=400) + manifest("small")}, "kind appears twice"),
        ({"prod.tfvars": "version https://git-lfs.github.com/spec/v1\nsize 12\n", **DEFAULTED}, "Git LFS"),
    ],
)
def test_a_cause_is_named(tmp_path, files, cause):
    scanned = report(write(tmp_path, files | {"fits.yaml": manifest("fits")}), *CEILING)
    assert scanned["status"] == "incomplete"
    assert any(cause in finding["message"] for finding in scanned["findings"])


@pytest.mark.parametrize(
    "neighbours",
    [
        {"empty.yaml": "", "empty.tf": "", "empty.json": "", "connguard.yaml": ""},
        {"logo.yaml": bytes(range(256)), "data.json": bytes(range(256)), "tool.sh": bytes(range(256))},
        {"api.yaml": manifest() + "...\n%UNKNOWN directive\n---\ntext\n"},
        {".gitignore": "ends-in-a-backslash\\\n[z-a]\n"},
        {"api.yaml": manifest().replace("replicas: 4", "replicas: 1\n  replicas: '4'")},
    ],
    ids=["empty", "binary", "directive", "gitignore", "duplicate key"],
)
def test_what_changes_nothing(tmp_path, neighbours):
    scanned = report(write(tmp_path, {"api.yaml": manifest(), **neighbours}), *CEILING)
    assert (scanned["status"], ends(named(scanned, "database", "database")["peak"])) == ("ok", (25, 25))


def test_the_config_is_found_in_any_letter_case(tmp_path):
    files = {"api.yaml": manifest(), "ConnGuard.YAML": "workloads: {api: {pool: 80}}"}
    assert report(write(tmp_path, files), *CEILING)["status"] == "over"


@pytest.mark.parametrize("pattern", ["a/" * 50_000, "ends-in-a-backslash\\"], ids=["long", "invalid"])
def test_an_impossible_pattern_is_a_wrong_config(tmp_path, pattern):
    files = {"api.yaml": manifest(), "connguard.yaml": json.dumps({"exclude": [pattern]})}
    assert run(write(tmp_path, files), "scan").exit_code == 2
