"""Asking for what could not be read, one question at a time, until there is a verdict."""

import json
import re
from collections.abc import Callable, Iterator
from copy import deepcopy

import click

from connguard.edits.starter import Starter
from connguard.model.errors import UsageError
from connguard.model.findings import OPEN_KINDS, Declaration, Kind
from connguard.model.result import Result, Status
from connguard.model.rules import Rule
from connguard.report.gaps import Group, grouped
from connguard.report.page import Page
from connguard.report.text import View, clean

_BLANK = re.compile(r'\bN\b|"?<([^>]+)>"?')
_SKIP, _EACH = "skip", "each"
_WHERE_TO_LOOK = {
    "max_connections": "SHOW max_connections;  (MySQL: SELECT @@max_connections;)",
    "pool": "the application's database settings; add any overflow",
    "processes": "ps -e in a running instance",
    "instances": "kubectl get hpa, or the service's scaling page",
    "nodes": "kubectl get nodes, or the node pool's maximum",
    "node_cpus": "kubectl get nodes -o custom-columns=:status.capacity.cpu",
    "others": "SELECT usename, count(*) FROM pg_stat_activity GROUP BY 1;",
    "server_connections": "SHOW DATABASES; in the pooler's console",
    "client_connections": "SHOW CONFIG; in the pooler's console",
}


def interview(starter: Starter, result: Result, rescan: Callable[[str], Result], view: View) -> tuple[Starter, Result]:
    """Each answer is scanned at once, since it may settle other questions or raise new ones."""
    asked: set[tuple[str, Declaration]] = set()
    while group := next((g for g in _pressing(result) if (g.environment, g.declarations[0]) not in asked), None):
        asked.update((group.environment, each) for each in group.declarations)
        _introduce(group, view)
        trial = deepcopy(starter)
        if not (answers := list(_answers(group))):
            continue
        for answer in answers:
            trial.add(answer, group.environment, "", is_answered=True)
        try:
            starter, result = trial, rescan(str(trial))
        except UsageError as error:
            click.echo(f"  That was left out: {clean(error.cause)}")
    return starter, result


def _pressing(result: Result) -> list[Group]:
    """What stands between the user and a verdict. A ceiling comes first: it often gives one by itself."""
    undecided = {
        env.name for env in result.environments if any(each.status is Status.INCOMPLETE for each in env.judged)
    }
    findings = [each for each in result.findings if each.kind is Kind.GAP or each.environment in undecided]
    groups = [group for group in grouped(result, *OPEN_KINDS, findings=findings) if group.declarations]
    return sorted(groups, key=lambda group: group.first.rule != Rule.UNKNOWN_CEILING)


def _introduce(group: Group, view: View) -> None:
    page = Page(view)
    page.paragraph(f"{group.environment} · {group.message}" if group.environment else group.message)
    page.place(group.first.source, 2)
    if where := _WHERE_TO_LOOK.get(group.declarations[0].settings[0][0]):
        page.paragraph(f"To find it: {where}", "  ", dim=True)
    click.echo(f"\n{page}", nl=False)


def _answers(group: Group) -> Iterator[Declaration]:
    first, likely = group.declarations[0], {finding.likely for finding in group.findings}
    if not any(_BLANK.search(text) for text in (first.name, *(value for _, value in first.settings))):
        if click.confirm(f"  Add {clean(' '.join(line.strip() for line in group.config_lines(3)))}?", default=False):
            yield from group.declarations
        return
    if group.declarations[1:] and first.section == "workloads":
        shared = _filled(
            first._replace(name=f"all {len(group.declarations)}"), likely.pop() if len(likely) == 1 else "", _EACH
        )
        if shared != _EACH:
            if isinstance(shared, Declaration):
                yield from (shared._replace(name=each.name) for each in group.declarations)
            return
    likely_for = {finding.closed_by: finding.likely for finding in group.findings}
    for declaration in group.declarations:
        if isinstance(answer := _filled(declaration, likely_for.get(declaration, group.first.likely)), Declaration):
            yield answer


class _Escape(Exception):
    """The user typed a word that is no answer."""


def _filled(declaration: Declaration, likely: str, *other_words: str) -> Declaration | str:
    """The declaration with its blanks filled in, or the word that the user typed instead."""
    words = (_SKIP, *other_words)

    def fill(key: str, text: str, default: str) -> str:
        def ask(blank: re.Match[str]) -> str:
            question = f"  {key}{f' ({blank[1]})' if blank[1] else ''}{f' for {name}' if name else ''}"
            while True:
                reply = click.prompt(clean(f"{question} (or {', '.join(words)})"), default or _SKIP).strip()
                if reply in words:
                    raise _Escape(reply)
                if blank[1] or re.fullmatch("[0-9]{1,9}", reply):
                    return json.dumps(reply, ensure_ascii=False) if blank[1] else str(int(reply))
                click.echo("  That has to be a whole number.")

        return _BLANK.sub(ask, text)

    name = ""
    try:
        name = (
            json.loads(fill("name", declaration.name, "")) if _BLANK.fullmatch(declaration.name) else declaration.name
        )
        defaults = {declaration.settings[0][0]: likely} | ({"processes": "1"} if declaration.settings[1:] else {})
        settings = tuple((key, fill(key, text, defaults.get(key, ""))) for key, text in declaration.settings)
    except _Escape as escape:
        return str(escape)
    return Declaration(declaration.section, name, settings)
