"""SARIF 2.1.0, with the fields that GitHub's code scanning requires."""

import json
from urllib.parse import quote

from connguard import __version__
from connguard.report.content import Content
from connguard.report.json_report import Json
from connguard.report.marks import NOWHERE, Mark, everything

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_MOST_RESULTS = 5000  # GitHub keeps no more, and refuses a file with five times as many
_SYNTAX = str.maketrans({"{": "{{", "}": "}}", "[": "\\[", "]": "\\]", "\\": "\\\\"})  # placeholders and links
_MEANINGS = {
    "error": "At their peak, the clients open more connections than a database, pooler or quota allows.",
    "warning": "Something stands in the way of a reliable verdict on a database's connections.",
    "note": "Advice on connections, which does not affect the verdict.",
}


def render(content: Content) -> str:
    marks = sorted(everything(content), key=lambda mark: list(_MEANINGS).index(mark.level))[:_MOST_RESULTS]
    rules = {mark.rule: _rule(mark) for mark in marks}
    driver = {"name": "connguard", "semanticVersion": __version__, "rules": list(rules.values())}
    run = {"tool": {"driver": driver}, "results": [_result(mark) for mark in marks]}
    return f"{json.dumps({'$schema': _SCHEMA, 'version': '2.1.0', 'runs': [run]}, indent=2)}\n"


def _rule(mark: Mark) -> Json:
    return {
        "id": mark.rule,
        "shortDescription": {"text": mark.rule.replace("-", " ").capitalize()},
        "fullDescription": {"text": _MEANINGS[mark.level]},
        "help": {"text": f"For what this means and how to close it, run: connguard explain {mark.rule}"},
        "defaultConfiguration": {"level": mark.level},
    }


def _result(mark: Mark) -> Json:
    file, line, column, _ = mark.source or NOWHERE
    region = {"startLine": line, "startColumn": column, "endLine": line, "endColumn": column + 1}
    location = {"artifactLocation": {"uri": quote(file, errors="surrogateescape")}, "region": region}
    return {
        "ruleId": mark.rule,
        "level": mark.level,
        "message": {"text": mark.message.translate(_SYNTAX)},
        "locations": [{"physicalLocation": location}],
        # upload-sarif adds primaryLocationLineHash, and warns about any value but its own.
        "partialFingerprints": {"connguard/v1": mark.fingerprint},
    }
