"""Setting values in connguard.yaml by changing only their own characters, so that comments and layout stay."""

import json
from collections.abc import Iterator, Mapping

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from connguard.model.errors import UsageError
from connguard.report.declarations import yaml_key

Settings = Mapping[str, "Settings | int | str"]
_Change = tuple[int, int, str]  # from, to, and the text that takes that place


def with_settings(text: str, settings: Settings) -> str:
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
        else:
            start, end = child.start_mark.index, _end(text, child)
            yield start, end, " " * (start == end) + _flow(wanted)
    if not (missing := {key: wanted for key, wanted in settings.items() if key not in present}):
        return
    if node.flow_style:
        at = _end(text, node.value[-1][1]) if node.value else node.end_mark.index - 1
        yield at, at, ", " * bool(node.value) + _flow(missing)[1:-1]
    else:
        at = text.index("\n", _end(text, node)) + 1
        yield at, at, _block(missing, node.value[0][0].start_mark.column)


def _end(text: str, node: Node) -> int:
    """Where its last character is. A block's own end lies beyond the comments that follow it."""
    if isinstance(node, ScalarNode) or node.flow_style:  # type: ignore[attr-defined]
        return len(text[: node.end_mark.index].rstrip())
    ends = (_end(text, each) for item in node.value for each in (item if isinstance(item, tuple) else (item,)))
    return max(ends)  # an alias has the place of its anchor, so the last item need not end last


def _block(settings: Settings, indent: int) -> str:
    return "".join(
        f"{' ' * indent}{yaml_key(key)}:"
        + (f"\n{_block(value, indent + 2)}" if isinstance(value, Mapping) else f" {_flow(value)}\n")
        for key, value in settings.items()
    )


def _flow(value: Settings | int | str) -> str:
    if not isinstance(value, Mapping):
        return json.dumps(value, ensure_ascii=False)
    return "{" + ", ".join(f"{yaml_key(key)}: {_flow(each)}" for key, each in value.items()) + "}"
