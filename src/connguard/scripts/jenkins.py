"""The `sh` steps of a Jenkinsfile."""

import re
from collections.abc import Iterator
from functools import partial

from connguard.formats.fragments import Fragments, substituted
from connguard.formats.lines import numbered_matches
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import Scalar, Unknown
from connguard.scripts.parts import Part, assignments, shell_part
from connguard.scripts.shell.assignments import Scope, bounded, choice, variable
from connguard.scripts.shell.places import locator

_STRING = r"""(?P<quote>'''|\"\"\"|'|")(?P<text>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)"""
_STEP = regex(rf"^(?![ \t]*+//)[^\n]{{0,200}}?\bsh[ (]\s*+(?:[^\n]{{0,100}}?script: *+)?{_STRING}", re.M | re.S)
_ASSIGNMENT = regex(r"""^[ \t]*+(?:def +|env\.)?(\w++) *+= *+(?:["']([^"'\n]*+)["'][ \t]*+$|(\d++)|.)""", re.M)
_HOLE = regex(r"(?<!\\)\$\{((?:env|params)\.\w++)\}")
_REFERENCE = regex(r"\$\{?(?:env\.)?([\w.]++)\}?")


def steps(text: str, path: str, given: Scope) -> Iterator[Part]:
    written: dict[str, list[Fragments]] = {}
    scope = dict(given)
    for line, found in numbered_matches(_ASSIGNMENT, text):
        name, literal, source = found[1], found[2] or found[3], Source(path, line)
        value = Scalar(literal, source) if literal else Unknown(name, "is computed", source)
        lookup = partial(variable, scope=scope, source=source)
        written.setdefault(name, []).append(bounded(substituted(value, _REFERENCE, lookup)) if literal else [value])
        scope[name] = given.get(name) or [choice(Unknown(name, "is set more than once", source), written[name][-300:])]
    yield assignments(scope)
    for line, found in numbered_matches(_STEP, text):
        before = text[found.start() : found.start("text")]
        start = Source(path, line + before.count("\n"), len(before.rpartition("\n")[2]) + 1)
        script = found["text"].replace("\\\\", "\\").replace("\\$", "$").replace('\\"', '"')
        yield shell_part(script, scope, partial(locator, text, path, script, start), _HOLE)
