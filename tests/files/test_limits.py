"""Past a limit the verdict is not ok, and the report names the limit."""

import re
from pathlib import Path

import pytest
from support import ends, named, report, require, run, write
from support.inputs import CEILING, function, manifest, variable

from connguard.model import limits

LIMITS = {name: value for name, value in vars(limits).items() if name.isupper()}


def doubled(first, step, times, concurrency):
    chain = "".join(f"a{at + 1} = {step.replace('X', f'local.a{at}')}\n" for at in range(times))
    return {"main.tf": f"locals {{\na0 = {first}\n{chain}}}\n{function(concurrency.replace('X', f'local.a{times}'))}"}


def aliases(levels, leaf="x"):
    return f"a0: &a0 {leaf}\n" + "".join(f"a{at + 1}: &a{at + 1} [*a{at}, *a{at}]\n" for at in range(levels))


def modules(levels, settings=""):
    calls = {f"m{at}/main.tf": f'module "m" {{\n{settings}\nsource = "../m{at + 1}"\n}}' for at in range(levels)}
    return calls | {f"m{levels}/main.tf": function()}


def source(text):
    code = f"import os, sqlalchemy\nsqlalchemy.create_engine(os.environ['DATABASE_URL'], pool_size=2)\n{text}"
    workload = manifest().replace("DB_POOL", "OTHER")
    return {
        "api.yaml": workload,
        "api/Dockerfile": "FROM python",
        "api/requirements.txt": "sqlalchemy",
        "api/db.py": code,
    }


DOUBLING = "".join(variable(f"A{at + 1}", f"$(A{at})$(A{at})") for at in range(30))
SUBSTITUTION = '{"Fn::Sub": ["${a}${a}", {"a": ' * 25 + '"many characters"' + "}]}" * 25
TEMPLATE = f"""Resources:
  Hook:
    Type: AWS::Lambda::Function
    Properties: {{ReservedConcurrentExecutions: {SUBSTITUTION}, Environment: {{Variables: {{DB_POOL: 1}}}}}}
"""
# A limit, the value that it is lowered to for speed, and files that pass it.
PAST = [
    ("FILE_BYTES", 5000, {"api.yaml": manifest() + "#" * 5000}),
    ("NESTING_DEPTH", None, {"api.yaml": manifest() + "x: " + "[" * 9000 + "]" * 9000}),
    ("NESTING_DEPTH", None, {"main.tf.json": '{"locals": {"a": ' + "[" * 9000 + "]" * 9000 + "}}"}),
    ("NESTING_DEPTH", None, {"main.tf": function("1" + " + 1" * 2000)}),
    ("YAML_NODES", None, {"api.yaml": manifest() + aliases(60)}),
    ("YAML_NODES", None, {"api.yaml": manifest() + aliases(12, "x" * 100_000)}),
    ("YAML_NODES", 5000, {"api.yaml": f"{manifest()}x: {[1] * 5000}"}),
    ("YAML_NODES", 5000, {"api.yaml": "---\n".join(manifest(f"api-{at}", 0) + aliases(9) for at in range(9))}),
    ("YAML_DOCUMENTS", None, {"api.yaml": manifest() + "---\n[\n" * 60_000}),
    ("HCL_BLOCK_LENGTH", None, {"main.tf": function(f"length({[1] * 400_000})")}),
    ("NESTED_VALUES", None, doubled("1", "[X, X]", 18, "length(flatten(X))")),
    ("EXPANSION", None, {"main.tf": function(more="count = 1e15")}),
    ("EXPANSION", None, {"main.tf": function("length(range(1e12))")}),
    ("EXPANSION", None, {"main.tf": function("length(setproduct(range(999), range(999), range(999)))")}),
    ("EXPANSION", 9, {"main.tf": function(more="count = 5") + function(more="count = 5").replace("hook", "b")}),
    ("MODULE_DEPTH", None, modules(25)),
    ("MODULE_INSTANCES", 500, modules(9, "count = 10")),
    ("EVALUATION_STEPS", 50_000, doubled("1", "[X, X]", 10, "sum([for at in range(999) : X == X ? 0 : 1])")),
    (
        "EVALUATION_STEPS",
        None,
        doubled('"abcd"', '"${X}${X}"', 19, 'sum([for at in range(999) : strcontains(X, "z") ? 1 : 0])'),
    ),
    ("STRING_LENGTH", None, {"main.tf": function('length(format("%0999999999999d", 1))')}),
    ("STRING_LENGTH", None, doubled('"aaaa"', 'replace(X, "a", X)', 9, "length(X)")),
    ("STRING_LENGTH", None, doubled('"abcd"', "join(X, range(999))", 4, "length(X)")),
    ("STRING_LENGTH", None, {"template.yaml": TEMPLATE}),
    (
        "SUBSTITUTED_LENGTH",
        None,
        {"api.yaml": manifest() + variable("A0", 1) + DOUBLING + variable("DB_POOL", "$(A30)")},
    ),
    ("LARGEST_NUMBER", None, {"api.yaml": manifest(replicas=10**15)}),
]


@pytest.mark.parametrize(("limit", "lowered", "files"), PAST, ids=[row[0] for row in PAST])
def test_a_limit_is_named(tmp_path, monkeypatch, limit, lowered, files):
    monkeypatch.setattr(limits, limit, lowered or LIMITS[limit])
    done = run(write(tmp_path, files | {"fits.yaml": manifest("fits")}), "scan", *CEILING, "--format", "json")
    assert done.exit_code in (1, 3)
    assert f"past the limit of {getattr(limits, limit):,} " in done.output.replace('"', " ").replace(")", " ")


@pytest.mark.parametrize(
    ("text", "status"),
    [("", "ok"), ("a = " + "(" * 9000 + ")" * 9000, "incomplete"), ("a = 1;" * 9000, "incomplete")],
    ids=["plain", "deep", "one line"],
)
def test_source_code_past_a_limit_leaves_the_pool_unknown(tmp_path, text, status):
    assert report(write(tmp_path, source(text)), *CEILING)["status"] == status


def test_flattening_an_unknown_reaches_no_limit(tmp_path):
    files = {"main.tf": 'variable "more" {}\n' + function(more='for_each = toset(flatten([["a", "b"], var.more]))')}
    assert ends(named(report(write(tmp_path, files), *CEILING), "database", "database")["peak"]) == (4, None)


def test_an_alias_bomb_hides_no_other_document(tmp_path):
    scanned = report(write(tmp_path, {"all.yaml": f"{aliases(60)}---\n{manifest()}"}), *CEILING)
    assert ends(named(scanned, "database", "database")["peak"]) == (25, 25)


def test_overlays_that_double_at_each_level(tmp_path):
    require("kustomize")
    files = {"18a/api.yaml": manifest(), "18b/api.yaml": manifest("b")}
    for name in [f"{level}{side}" for level in range(19) for side in "ab"][1:]:
        below = "api.yaml" if name.startswith("18") else "../{0}a, ../{0}b".format(int(name[:-1]) + 1)
        files[f"{name}/kustomization.yaml"] = f"namePrefix: {name}\nresources: [{below}]"
    assert f"limit of {limits.YAML_DOCUMENTS:,} objects" in str(report(write(tmp_path, files), *CEILING))


def test_the_manual_gives_each_limit_its_value():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text("utf-8")
    rows = re.findall(r"^\|.*\| ([\d,]+) \| `(\w+)` \|$", page, re.MULTILINE)
    assert {name: int(value.replace(",", "")) for value, name in rows} == LIMITS
