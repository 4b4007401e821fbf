"""Asking for what could not be read, one question at a time, until there is a verdict."""

import json
import re
from collections.abc import Callable, Iterator
from copy import deepcopy

import click

from connguard.edits.starter import Starter
from connguard.model.errors import UsageError
from connguard.model.findings import OPEN_KINDS, Declaration, Kind
from connguard.model.patterns import regex
from connguard.model.result import Result, Status
from connguard.report.breaking import Bounds
from connguard.report.gaps import Group, grouped
from connguard.report.page import Page
from connguard.report.questions import Ranking
from connguard.report.text import View, clean

_BLANK = regex(r'\bN\b|"?<([^>]+)>"?')
_SKIP, _EACH, _NONE = "skip", "each", "none"
_POINTED = ("instances", "pool", "processes")  # may be offered as a pointer to the number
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
        _introduce(group, Bounds(result), view)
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
    """What stands between the user and a verdict, production's first."""
    undecided = {
        env.name for env in result.environments if any(each.status is Status.INCOMPLETE for each in env.judged)
    }
    findings = [each for each in result.findings if each.kind is Kind.GAP or each.environment in undecided]
    findings.sort(key=Ranking(result).rank)
    return [group for group in grouped(result, *OPEN_KINDS, findings=findings) if group.declarations]


def _introduce(group: Group, bounds: Bounds, view: View) -> None:
    page = Page(view)
    page.paragraph(f"{group.environment} · {group.message}" if group.environment else group.message)
    page.paragraph(bounds.text(group.findings), "  ")
    page.place(group.first.source, 2)
    if where := _WHERE_TO_LOOK.get(group.declarations[0].settings[0][0]):
        page.paragraph(f"To find it: {where}", "  ", dim=True)
    click.echo(f"\n{page}", nl=False)


def _answers(group: Group) -> Iterator[Declaration]:
    first, likely = group.declarations[0], {finding.likely for finding in group.findings}
    if not (_BLANK.search(first.name) or any(key in _POINTED or _BLANK.search(text) for key, text in first.settings)):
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
    nothing = _nothing(declaration)
    words = (*[_NONE] * bool(nothing), _SKIP, *other_words)

    def fill(key: str, text: str, default: str) -> str:
        if pointer := text if key in _POINTED and text.startswith("{") else "":
            text, default = "N", clean(pointer)

        def ask(blank: re.Match[str]) -> str:
            hint = (blank[1] or "").removesuffix(f", or {_NONE}")
            question = f"  {key}{f' ({hint})' if hint else ''}{f' for {name}' if name else ''}"
            while True:
                reply = click.prompt(clean(f"{question} (or {', '.join(words)})"), default or _SKIP).strip()
                if reply in words:
                    raise _Escape(reply)
                if pointer and reply == default:
                    return pointer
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
        return declaration._replace(settings=nothing) if str(escape) == _NONE else str(escape)
    return Declaration(declaration.section, name, settings)


def _nothing(declaration: Declaration) -> tuple[tuple[str, str], ...]:
    """What the answer "none" stands for: a workload that opens no connection, or a database without clients."""
    if declaration.section == "workloads" and not _BLANK.search(declaration.name):
        return (("database", _NONE),)
    return (("ignore", "true"),) if "others" in dict(declaration.settings) else ()
