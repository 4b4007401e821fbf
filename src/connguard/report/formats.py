"""Every output format. Each is imported when it is used."""

import json
from collections.abc import Callable
from importlib import import_module

from connguard.report.content import Content

Render = Callable[[Content], str]


def _terminal(content: Content) -> str:
    from connguard.report import terminal

    if not content.comparison:
        return terminal.render(content.result, content.view)
    from connguard.report import changes_terminal

    lead = f"{changes_terminal.render(content.comparison, content.view)}\n"
    end = changes_terminal.last_word(content.comparison, content.view)
    return lead + terminal.render(content.background, content.view, (lead + end).count("\n")) + end


def _json(content: Content) -> str:
    from connguard.report import changes_json, json_report

    report = json_report.build(content.result, content.view)
    if content.comparison:
        report = {"comparison": changes_json.build(content.comparison, content.view), **report}
    return f"{json.dumps(report)}\n"


def _module(name: str) -> Render:
    return lambda content: str(import_module(f"connguard.report.{name}").render(content))


FORMATS: dict[str, Render] = {
    "terminal": _terminal,
    "json": _json,
    "markdown": _module("markdown"),
    "github": _module("annotations"),
    "sarif": _module("sarif"),
    "gitlab": _module("gitlab"),
}
