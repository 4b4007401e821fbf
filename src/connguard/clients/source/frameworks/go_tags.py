"""Go structs that a library fills from env variables, by the tags of their fields."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from connguard.clients.source.project import Project, once
from connguard.code.builtins import as_number, or_else
from connguard.code.interpreter import Interpreter
from connguard.code.languages import traits
from connguard.code.texts import holding, matching, text_of
from connguard.files.seen import question
from connguard.formats.lines import numbered_matches
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import Scalar, Unknown, Value

_TAGGED_NUMBER = regex(r"(?m)^[ \t]*+(\w++) ++u?int\d*+ ++`([^`\n]*+)`")
_VARIABLE = regex(r'\b(?:env|envconfig):"(\w*+)')
_FALLBACK = regex(r'(?:\b(?:default|envDefault|env-default):"|, *default=)(-?\d++)')
_FROM_A_FILE = regex(r"\b(?:yaml|toml|mapstructure|koanf):")


class _Field(NamedTuple):
    tag: str
    file: str


def tagged(project: Project, reader: Interpreter, name: str) -> Value | None:
    """A field goes by its name alone, so it has to be the only one with that name and be set in no other way."""
    fields = fields_of(project).get(name, [])
    if len({one.tag for one in fields}) != 1 or is_written(project, name):
        return None
    tag, source = fields[0].tag, place_of(project, name)
    named, fallback = _VARIABLE.search(tag), _FALLBACK.search(tag)
    if not (named or "split_words" in tag):
        return None
    ending = (named and named[1]) or re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).upper()
    variables = [one for one in reader.env if f"_{one}".endswith(f"_{ending}")]  # a struct around it may add a prefix
    if len(variables) > 1 or (not variables and _FROM_A_FILE.search(tag)):
        return None
    unset = Scalar(int(fallback[1][:18]), source) if fallback else Unknown(ending, "is not set", source)
    return as_number(or_else(reader.variable(next(iter(variables), ending), source), unset), source, traits.named("go"))


@once
def fields_of(project: Project) -> Mapping[str, list[_Field]]:
    found = defaultdict(list)
    for path, fields in project.tree.search(project.sources("go"), _tagged_numbers).items():
        for name, tag in fields:
            found[name].append(_Field(tag, path))
    return found


@question
def _tagged_numbers(text: str) -> list[tuple[str, str]]:
    return _TAGGED_NUMBER.findall(text) if "`" in text else []


def place_of(project: Project, name: str) -> Source:
    path = fields_of(project)[name][0].file
    declared = numbered_matches(_TAGGED_NUMBER, text_of(project.tree, path))
    return Source(path, next(line for line, field in declared if field[1] == name))


@once
def is_written(project: Project, name: str) -> bool:
    """By anything but a copy from a field of the same name."""
    write = rf"(?:\.{name} *+[-+*/]?=(?!=)|(?<![\w.\"]){name}:)(?![^\n]*\.{name}\b)|&[\w.]+\.{name}\b"
    return bool(matching(project.tree, holding(project.tree, project.sources("go"), name), write))
