"""Parameters that one file gives a default and another, which deploys it, sets."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from connguard.adapters.platforms.choices import any_of
from connguard.files.seen import matches, question
from connguard.files.tree import Tree
from connguard.formats.fragments import Fragments, joined, split_fragments
from connguard.formats.lines import numbered_matches
from connguard.model.source import Source
from connguard.model.values import Scalar, Unknown, Value
from connguard.scripts import index
from connguard.scripts.calls import pairs

_PASSES_PARAMETERS = "substitutions|parameter-overrides|parameterkey"
_VALUE = r"""["']?+([\w.-]++(?![$:/]))?"""
_SETTINGS = (
    re.compile(rf"""ParameterKey\W{{1,9}}(\w++)\W{{1,80}}?ParameterValue["']?\s*+[:=]\s*+{_VALUE}"""),
    re.compile(rf"""(?<![\w${{-])(\w++)"? *+= *+{_VALUE}"""),
)


def overridden(name: str, default: Value, tree: Tree) -> Value:
    """The default, or any value that a script, pipeline, build trigger or parameter file gives that name."""
    others = tree.derived(_overrides, _overrides).get(name)
    if not others:
        return default
    return any_of(Unknown(name, f"is also set in {others[0].source}", default.source), [default, *others])


def _overrides(tree: Tree) -> Mapping[str, list[Value]]:
    found = defaultdict(list)
    for _, command in index.commands(tree, _PASSES_PARAMETERS):
        for name, value in _passed(command.all_words()):
            found[name].append(value)
    for path in tree.search(tree.where(None, _may_hold_settings), matches, "substitutions|ParameterKey"):
        for name, value in tree.parsed_or(path, _settings, []):
            found[name].append(value)
    return found


@question
def _may_hold_settings(path: str) -> bool:
    is_data = path.endswith((".tf", ".yaml", ".yml")) or (path.endswith(".json") and "param" in path.lower())
    return is_data and "samconfig" not in path


def _passed(words: Sequence[Fragments]) -> Iterator[tuple[str, Value]]:
    """Name=value or ParameterKey=Name,ParameterValue=value, after a flag that takes parameters."""
    flag = ""
    for word in words:
        if joined(word).spelling().startswith("-"):
            name, word, *_ = (*split_fragments(word, "=", 1), [])
            flag = joined(name).spelling()
        for piece in split_fragments(word, " ") if re.search("substitutions|parameter", flag) else ():
            given = {key.spelling(): value for key, value in pairs(piece)}
            if given.keys() >= {"ParameterKey", "ParameterValue"}:
                given = {given["ParameterKey"].spelling(): given["ParameterValue"]}
            yield from given.items()


def _settings(text: str, path: str) -> list[tuple[str, Value]]:
    """In a parameter file, or in Terraform that makes a build trigger or a stack."""
    patterns = _SETTINGS if path.endswith(".tf") else _SETTINGS[:1]
    settings: list[tuple[str, Value]] = []
    for pattern in patterns:
        for line, found in numbered_matches(pattern, text):
            name, source = found[1], Source(path, line + found[0].count("\n"))
            settings.append((name, Scalar(found[2], source) if found[2] else Unknown(name, "is computed", source)))
    return settings
