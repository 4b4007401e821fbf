"""A first connguard.yaml: answers as settings, and open questions as comments."""

import textwrap
from collections.abc import Iterator
from dataclasses import field

from connguard.model.findings import Declaration
from connguard.model.records import record
from connguard.report.declarations import yaml_key
from connguard.report.text import clean

_HEADER = """\
# yaml-language-server: $schema={schema}
# Only what connguard cannot read from the files belongs here.
"""
_TO_DO = "# To close a gap, uncomment its lines and fill in N or the <placeholder>.\n"


@record
class _Node:
    children: dict[str, "_Node"] = field(default_factory=dict)
    value: str = ""
    is_answered: bool = False  # it, or something below it
    comment: str = ""


class Starter:
    def __init__(self, schema: str) -> None:
        self._schema = schema
        self._top = _Node()
        self._has_open_lines = False

    def add(self, declaration: Declaration, environment: str, comment: str, is_answered: bool) -> None:
        path = [*(("environments", environment) if environment else ()), declaration.section, declaration.name]
        parents = [self._top]
        for key in filter(None, path):
            parents.append(parents[-1].children.setdefault(key, _Node()))
        for key, value in declaration.settings:
            leaf = parents[-1].children.setdefault(key, _Node())
            if leaf.is_answered and not is_answered:
                continue
            both_lists = leaf.value.startswith("[") and leaf.is_answered == is_answered and leaf.value != value
            leaf.value = f"{leaf.value[:-1]}, {value[1:]}" if both_lists else value
            for node in (*parents, leaf):
                node.is_answered |= is_answered
            commented = parents[-1] if declaration.name else leaf
            if comment not in commented.comment:
                commented.comment = f"{commented.comment} {comment}".strip()
        self._has_open_lines |= not is_answered

    def __str__(self) -> str:
        sections = ("\n".join(_lines(key, node, "")) for key, node in self._top.children.items())
        body = "".join(f"\n{section}\n" for section in sections)
        return _HEADER.format(schema=self._schema) + (_TO_DO if self._has_open_lines else "") + body


def _lines(key: str, node: _Node, indent: str) -> Iterator[str]:
    off = "" if node.is_answered else "# "
    for line in textwrap.wrap(clean(node.comment), 100 - len(indent), break_on_hyphens=False):
        yield f"{off}{indent}# {line}"
    start = clean(f"{off}{indent}{yaml_key(key)}:")
    children = node.children
    if not children:
        yield f"{start} {clean(node.value)}"
    elif all(not child.children and child.is_answered == node.is_answered for child in children.values()):
        yield f"{start} {{{clean(', '.join(f'{name}: {child.value}' for name, child in children.items()))}}}"
    else:
        yield start
        for name, child in children.items():
            yield from _lines(name, child, f"{indent}  ")
