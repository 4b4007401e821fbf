"""Setting values in connguard.yaml by changing only their own characters, so that comments and layout stay."""

import json
from collections.abc import Iterator, Mapping

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from connguard.model.errors import UsageError
from connguard.report.declarations import yaml_key

Settings = Mapping[str, "_Setting"]
_Setting = Settings | list[object] | int | str
_Change = tuple[int, int, str]  # from, to, and the text that takes that place


def with_answers(text: str, answers: str) -> str:
    """`answers` is a config too."""
    settings = YAML(typ="safe", pure=True).load(answers)
    return with_settings(text, settings) if settings else text


def with_settings(text: str, settings: Settings) -> str:
    """Lists are added to."""
    newline = "\r\n" if "\r\n" in text else "\n"
    text += newline * (text != "" and not text.endswith("\n"))
    top = YAML(typ="safe", pure=True).compose(text)
    changes = (
        list(_changes(text, top, settings))
        if isinstance(top, MappingNode)
        else [(len(text), len(text), _block(settings, 0))]
    )
    pieces: list[str] = []
    done = 0
    for start, end, new in sorted(changes, key=lambda change: change[0]):  # at one place, the innermost came first
        pieces += text[done:start], new.replace("\n", newline)
        done = end
    return "".join((*pieces, text[done:]))


def _changes(text: str, node: MappingNode, settings: Settings) -> Iterator[_Change]:
    present = {key.value: value for key, value in node.value if isinstance(key, ScalarNode)}
    for key, wanted in settings.items():
        if (child := present.get(key)) is None:
            continue
        if child.anchor:
            raise UsageError(f"{key} is shared through the anchor &{child.anchor}. Add this by hand: {_flow(wanted)}")
        if isinstance(child, MappingNode) and isinstance(wanted, Mapping):
            yield from _changes(text, child, wanted)
        elif isinstance(child, SequenceNode) and isinstance(wanted, list):
            yield _appended(text, child, wanted)
        else:
            wanted = [child.value, *wanted] if isinstance(wanted, list) and child.value else wanted
            start, end = child.start_mark.index, _end(text, child)
            yield start, end, " " * (start == end) + _flow(wanted)
    if missing := {key: wanted for key, wanted in settings.items() if key not in present}:
        yield _appended(text, node, missing)


def _appended(text: str, node: MappingNode | SequenceNode, more: Settings | list[object]) -> _Change:
    if node.flow_style:
        at = _end_of_items(text, node) if node.value else node.end_mark.index - 1
        return at, at, ", " * bool(node.value) + _flow(more)[1:-1]
    at = text.index("\n", _end(text, node)) + 1
    if isinstance(more, list):
        return at, at, "".join(f"{' ' * node.start_mark.column}- {_flow([item])[1:-1]}\n" for item in more)
    return at, at, _block(more, node.value[0][0].start_mark.column)


def _end(text: str, node: Node) -> int:
    """Where its last character is. A block's own end lies beyond the comments that follow it."""
    if isinstance(node, ScalarNode) or node.flow_style:  # type: ignore[attr-defined]
        return len(text[: node.end_mark.index].rstrip())
    return _end_of_items(text, node)


def _end_of_items(text: str, node: Node) -> int:
    ends = (_end(text, each) for item in node.value for each in (item if isinstance(item, tuple) else (item,)))
    return max(ends)  # an alias has the place of its anchor, so the last item need not end last


def _block(settings: Settings, indent: int) -> str:
    return "".join(
        f"{' ' * indent}{yaml_key(key)}:"
        + (f"\n{_block(value, indent + 2)}" if isinstance(value, Mapping) else f" {_flow(value)}\n")
        for key, value in settings.items()
    )


def _flow(value: _Setting) -> str:
    if not isinstance(value, Mapping):
        return json.dumps(value, ensure_ascii=False)
    return "{" + ", ".join(f"{yaml_key(key)}: {_flow(each)}" for key, each in value.items()) + "}"
