"""The conditions of ERB, Jinja and Go templates that compare a variable with a word."""

import re
from collections.abc import Mapping

from connguard.model.patterns import regex
from connguard.model.values import Value

_NAME = r"""(?:ENV\[['"](?P<key>\w+)['"]\]|[@$.]?(?P<name>[A-Za-z_][\w.]*?))(?:\.to_s(?:ym)?)?"""
_WORD = r"""(?P<words>"[^"]*"|'[^']*'|:\w+)"""
_WORDS = r"(?P<words>(?:%w)?[\[(][^\])]*[\])])"
_TESTS = [
    re.compile(form.format(name=_NAME, word=_WORD, words=_WORDS))
    for form in (
        r"{name} *(?:==|(?P<not>!=)) *{word}",
        r"{word} *(?:==|(?P<not>!=)) *{name}",
        r"(?:eq|(?P<not>ne)) +{name} +{word}",
        r"{name} +(?P<not>not +)?in +{words}",
        r"(?P<not>!)?{words}\.include\?[ (]{name}\)?",
    )
]
_CHOICES = (
    re.compile(r"(?P<test>.+?) \? +(?P<then>[^?]+?) : +(?P<otherwise>.+)"),
    re.compile(r"(?P<then>.+?) if (?P<test>.+?) else (?P<otherwise>.+)"),
)
_LITERAL = regex(r"""([0-9]+)|"([^"#]*)"|'([^']*)'""")


def holds(condition: str, given: Mapping[str, Value]) -> bool | None:
    """None if that is not known."""
    for operator, decisive in ((r" \|\| | or ", True), (" && | and ", False)):
        if len(sides := re.split(operator, condition)) > 1:
            verdicts = {holds(side, given) for side in sides} if not re.search(r"(?<![?w])\(", condition) else {None}
            return decisive if decisive in verdicts else None if None in verdicts else not decisive
    text = condition.strip()
    text = text[1:-1] if text.startswith("(") and text.endswith(")") else text
    test = next(filter(None, (form.fullmatch(text) for form in _TESTS)), None)
    if test is None or (value := given.get(test["key"] or test["name"])) is None:
        return None
    return (value.spelling() in re.findall(r"[\w.-]+", test["words"].removeprefix("%w"))) != bool(test["not"])


def outcomes(expression: str, given: Mapping[str, Value]) -> list[str]:
    """What a choice between literals may come to. Empty for any other expression."""
    if literal := _LITERAL.fullmatch(text := expression.strip(" -")):
        return [literal[literal.lastindex or 0]]
    if not (choice := next(filter(None, (form.fullmatch(text) for form in _CHOICES)), None)):
        return []
    verdict = holds(choice["test"], given)
    sides = [
        outcomes(choice[side], given)
        for side, when in (("then", True), ("otherwise", False))
        if verdict in (when, None)
    ]
    return [outcome for side in sides for outcome in side] if all(sides) else []
