"""Declarations as the YAML that a person pastes into connguard.yaml."""

import json
import re
from collections.abc import Iterable, Iterator
from math import inf

from connguard.model.findings import Declaration, Finding

_Tree = dict[str, "_Tree | list[str]"]  # a leaf has every value that was given for its key


def config_lines(
    scoped: Iterable[tuple[str, Declaration]], most: int | None = None, width: int | None = None
) -> list[str]:
    """One valid document once N and <names> are filled in, with a line for each entry.

    Each declaration comes with the environment that it belongs under, if any. A section keeps `most` entries.
    An entry that is wider than `width` is spread over several lines.
    """
    top: _Tree = {}
    kept: dict[str, set[tuple[str, ...]]] = {}
    left = set()
    for environment, (section, name, settings) in scoped:
        path = tuple(filter(None, (*(("environments", environment) if environment else ()), section, name)))
        entries = kept.setdefault(path[0], set()) if path else set()
        if most and len(entries) >= most and path not in entries:
            left.add(path)
            continue
        entries.add(path)
        for key, value in settings:
            _add(top, (*path, key), value)
    lines = [line for key, node in top.items() for line in _lines(key, node, "", width)]
    return lines + [f"# and {len(left):,} more: see connguard init"] * bool(left)


def closing_lines(finding: Finding) -> list[str]:
    return config_lines([("", finding.closed_by)] if finding.closed_by else [])


def yaml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z<][\w.<>/-]*", name) else json.dumps(name, ensure_ascii=False)


def _add(tree: _Tree, path: tuple[str, ...], value: str) -> None:
    node = tree.setdefault(path[0], {} if path[1:] else [])
    if isinstance(node, dict):
        _add(node, path[1:], value)
    elif value not in node:
        node.append(value)


def _lines(key: str, node: _Tree | list[str], indent: str, width: int | None) -> Iterator[str]:
    start = f"{indent}{yaml_key(key)}:"
    if isinstance(node, list) and len(items := _items(node)) > 1:
        yield from (start, *(f"{indent}  - {item}" for item in items))
    elif isinstance(node, list) or (indent and _entries(node) == 1 and len(f"{start} {_flow(node)}") <= (width or inf)):
        yield f"{start} {_flow(node)}"
    else:
        yield start
        for name, child in node.items():
            yield from _lines(name, child, f"{indent}  ", width)


def _items(values: list[str]) -> list[str]:
    """Lists that were given for one key add up."""
    return [value[1:-1] for value in values if value.startswith("[")]


def _entries(tree: _Tree) -> int:
    has_settings = any(isinstance(child, list) for child in tree.values())
    return has_settings + sum(_entries(child) for child in tree.values() if isinstance(child, dict))


def _flow(node: _Tree | list[str]) -> str:
    if isinstance(node, list):
        return f"[{', '.join(_items(node))}]" if _items(node) else node[0]
    return "{" + ", ".join(f"{yaml_key(key)}: {_flow(child)}" for key, child in node.items()) + "}"
