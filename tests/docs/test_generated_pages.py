"""docs/supported.md and docs/rules.md are written from the catalog and the rule pages. UPDATE_SNAPSHOTS=1 does it."""

import math
from pathlib import Path

from support import match_snapshot

from connguard.adapters.dispatch import KINDS, TYPES
from connguard.catalog import table
from connguard.model.rules import Rule

PROJECT = Path(__file__).parents[2]
RULES = {page.stem: page.read_text() for page in sorted((PROJECT / "docs/rules").glob("*.md"))}


def code(names):
    return ", ".join(f"`{name}`" for name in names)


def rows(headings, cells):
    lines = (f"| {' | '.join(map(str, row))} |" for row in (headings, ["---"] * len(headings), *cells))
    return "\n".join(lines)


def size(figure):
    if isinstance(figure, list):
        return "unknown" if figure[-1] == math.inf else " to ".join(map(size, figure))
    if isinstance(figure, dict) or figure == "cpus":
        return "follows the CPUs"
    return {math.inf: "no limit", None: "see its row"}.get(figure, str(figure))


def supported():
    libraries = [
        (row["title"], size(row["default"]) + (f" + {row['overflow']} overflow" if "overflow" in row else ""))
        for row in table("source")["libraries"].values()
    ]
    products = [
        (row["name"], code(pool["from"][0].lstrip("$") for pool in row.get("pools", ()) if pool.get("from")))
        for row in table("images")["products"]
    ]
    runners = [
        (name, size(row["processes"].get("default")))
        for name, row in table("runners")["runners"].items()
        if "processes" in row
    ]
    modules = [(code(row["sources"]), " to ".join(map(str, row["majors"]))) for row in table("modules")["module"]]
    sections = {
        "Kubernetes kinds": code(sorted({kind.lstrip("/") for kind in KINDS}))
        + "\n\n[Environments](environments.md) covers Helm, Kustomize, Flux and Argo CD.",
        "Terraform resources": code(sorted(TYPES))
        + "\n\n[Platforms](platforms.md) and [databases](databases.md) say how each is counted.",
        "CloudFormation resources": code(sorted({row["type"] for row in table("cloudformation")["resource"]})),
        "Registry modules": "These are read without a download.\n\n" + rows(("Module", "Major versions"), modules),
        "Pool libraries": "Where a default changed between versions, the dependency file decides.\n\n"
        + rows(("Library", "Default pool"), libraries),
        "Process runners": rows(("Runner", "Default processes"), runners),
        "Off-the-shelf images": rows(("Product", "Pool setting"), products),
    }
    body = "".join(f"\n## {title}\n\n{text}\n" for title, text in sections.items())
    return f"# Supported inputs\n\nGenerated from the adapter registries and `src/connguard/catalog/`.\n{body}"


def rule_index():
    cells = [(f"[{rule}](rules/{rule}.md)", " ".join(text.split("\n\n")[1].split())) for rule, text in RULES.items()]
    return (
        "# Rules\n\nEvery finding has a rule id, and `connguard explain RULE` prints its page. Advice never changes "
        f"the exit code, and\n`mute: [RULE]` in connguard.yaml switches it off.\n\n{rows(('Rule', 'Finding'), cells)}\n"
    )


def test_supported_inputs():
    match_snapshot(PROJECT / "docs/supported.md", supported())


def test_rule_index():
    match_snapshot(PROJECT / "docs/rules.md", rule_index())


def test_every_rule_has_a_page_and_is_used():
    source = "".join(path.read_text() for path in (PROJECT / "src").rglob("*.py"))
    assert set(Rule) == RULES.keys()
    assert [rule for rule in Rule if f"Rule.{rule.name}" not in source] == []
