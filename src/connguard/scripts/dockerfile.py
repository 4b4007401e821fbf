"""What a Dockerfile's last stage sets for the containers that run it."""

import json
import re
from collections.abc import Iterator
from dataclasses import field, replace

from connguard.formats.lines import numbered_matches
from connguard.model.patterns import regex
from connguard.model.records import record
from connguard.model.source import Source
from connguard.model.values import Scalar, Unknown, Value
from connguard.scripts.shell import Shell
from connguard.scripts.shell.assignments import scope_of

# One instruction with its continuation lines, among which comments may stand.
_INSTRUCTION = regex(r"^[ \t]*+(\w++)[ \t]++((?:.*\\[ \t]*\n(?:[ \t]*(?:#.*)?\n)*+)*+.*)", re.MULTILINE)
_LINE_BREAK = regex(r"\\[ \t]*\n(?:[ \t]*(?:#.*)?\n)*")
_FROM = regex(r"(?:--\S+\s+)*(?P<image>\S+)(?:\s+as\s+(?P<name>\S+))?\s*", re.IGNORECASE)


@record
class Image:
    base: str = ""  # the image that it is built on
    env: dict[str, Value] = field(default_factory=dict)
    entrypoint: tuple[Value, ...] = ()
    command: tuple[Value, ...] = ()


def instructions(text: str, file: str) -> Iterator[tuple[str, str, Source]]:
    """Each keyword with the rest of its lines."""
    for line, found in numbered_matches(_INSTRUCTION, text):
        rest = _LINE_BREAK.sub(lambda gap: " \\\n" * gap[0].count("\n"), found[2])
        yield found[1].upper(), rest, Source(file, line)


def parse(text: str, file: str) -> Image:
    stage, stages = Image(), dict[str, Image]()
    build_arguments: dict[str, Value] = {}
    for keyword, rest, source in instructions(text, file):
        if keyword == "FROM" and (origin := _FROM.fullmatch(rest)):
            parent = stages.get(origin["image"].lower()) or Image(origin["image"])
            stage = stages[(origin["name"] or "").lower()] = replace(parent, env=dict(parent.env))
        elif keyword == "ARG":
            build_arguments |= _assigned(rest, source, build_arguments) if "=" in rest else {}
        elif keyword == "ENV":
            stage.env |= _assigned(rest, source, build_arguments | stage.env)
        elif keyword == "ENTRYPOINT":
            stage.entrypoint = _words(rest, source)
        elif keyword == "CMD":
            stage.command = _words(rest, source)
    return stage


def _assigned(text: str, source: Source, known: dict[str, Value]) -> dict[str, Value]:
    if old_style := re.fullmatch(r"(\w+)\s+(.*)", text, re.DOTALL):
        text = f'{old_style[1]}="{old_style[2].strip().strip(chr(34))}"'
    shell = Shell(scope_of(known))
    shell.run(Scalar(f"export {text}", source))
    # A build argument without a default, or an empty one, holds a place for what the deployment sets.
    changed = {name: value for name, value in shell.env.items() if value is not known.get(name)}
    return {name: value for name, value in changed.items() if value.spelling() or isinstance(value, Unknown)}


def _words(text: str, source: Source) -> tuple[Value, ...]:
    try:
        words = json.loads(text.replace("\\\n", ""))
    except (ValueError, RecursionError):
        words = None
    return tuple(Scalar(str(word), source) for word in (words if isinstance(words, list) else ("sh", "-c", text)))
