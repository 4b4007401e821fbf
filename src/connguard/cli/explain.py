"""connguard explain"""

from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from importlib.resources import files
from typing import Any

import click

from connguard.cli.inputs import open_inputs, scan_inputs, view_of
from connguard.edits.literals import find_literal, line_of
from connguard.files.tree import Tree
from connguard.model.errors import UsageError
from connguard.model.names import matches, names_of
from connguard.model.ranges import Range
from connguard.model.source import Origin
from connguard.report.excerpts import excerpt
from connguard.report.explanation import Explanation
from connguard.report.page import Page
from connguard.scan import scan

EXAMPLES = """\b
Examples:
  connguard explain api infra    where a workload's figures come from
  connguard explain orders       a database's budget, and who uses it
  connguard explain unknown-pool what a rule means
"""


def _rules() -> dict[str, str]:
    pages = (page for page in files("connguard_rules").iterdir() if page.name.endswith(".md"))
    return {page.name.removesuffix(".md"): page.read_text("utf-8") for page in pages}


def _complete(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    return sorted(rule for rule in _rules() if rule.startswith(start))


@click.command("explain", epilog=EXAMPLES)
@click.argument("name", shell_complete=_complete)
@scan_inputs
def command(name: str, **inputs: Any) -> None:
    """Shows the figures behind a workload, database or pooler, or what a rule means.

    NAME is a name, an id, a glob or a rule id.
    """
    rules = _rules()
    if name in rules:
        click.echo(rules[name], nl=False)
        return
    tree, request = open_inputs(**inputs)
    result = scan(tree, replace(request, with_remedies=False))
    page = Page(view_of(tree))
    explanation = Explanation(page, partial(_quote, tree))
    known = set(rules)
    for environment in result.environments:
        for judged in environment.judged:
            known.add(judged.target.name)
            if matches([name], names_of(judged.target)):
                explanation.judged(environment, judged)
        for client in environment.fleet.clients:
            known.add(client.name)
            if matches([name], names_of(client)):
                explanation.workload(environment, client)
    if not str(page).strip():
        close = get_close_matches(name, sorted(known), cutoff=0.5)
        hint = f"Did you mean {' or '.join(close)}?" if close else "`connguard scan --verbose` lists the names."
        raise UsageError(f"No workload, database, pooler or rule is called {name}. {hint}")
    click.echo(page, nl=False)


def _quote(tree: Tree, figure: Range) -> tuple[str, int, int] | None:
    """Only a line that shows the number itself is quoted."""
    if not figure.source or not figure.is_exact or figure.origin not in (Origin.WRITTEN, Origin.DECLARED):
        return None
    line = line_of(tree, figure.source)
    if not line or not (span := find_literal(line.encode(), figure)):
        return None
    start = len(line.encode()[: span[0]].decode())
    return *excerpt(line, start, start + span[1] - span[0]), span[1] - span[0]
