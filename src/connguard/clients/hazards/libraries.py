"""What drivers, frameworks and known images do to a session by themselves, from the rows of catalog/hazards."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import NamedTuple

from connguard import catalog
from connguard.catalog import Row
from connguard.clients.hazards.material import Material
from connguard.clients.hazards.origins import Origin, origin_of
from connguard.clients.hazards.source_text import FILLER, MOST_PLACES, SourceText, Span
from connguard.clients.hazards.uses import in_context, use_of
from connguard.clients.settings.connections import Target
from connguard.containers.start_commands import line_of
from connguard.containers.variable_names import Role, classify
from connguard.model.hazards import SessionUse
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import Partial, Scalar
from connguard.scripts.shell import Command

_VALUE = r"""["'\]]*\s*(?::\s*(?:bool|int)\s*=|=>|[:=(,])?\s*["':]*([\w.?]*)"""
_LONG_LIVED = regex(r"\b(?:while|for)\b")


class _Place(NamedTuple):
    source: Source | None
    target: Target | None = None
    file: SourceText | None = None
    call: Span = Span(0, 0)


def uses_in(material: Material) -> Iterator[SessionUse]:
    for row in _rows(material.has_project):
        if (places := _places(row, material)) and _applies(row, material):
            uses = list(filter(None, (_use_at(place, places, row, material) for place in places)))
            yield from uses[:1] if row.get("once") else uses


@cache
def _rows(has_project: bool) -> Sequence[Row]:
    rows = catalog.table("hazards")["libraries"]
    return [row for row in rows if has_project or not row.keys() & {"dependency", "language"}]


def _places(row: Row, material: Material) -> Sequence[_Place]:
    subject = material.subject
    if "language" in row:
        return list(_calls(row, material))
    if "setting" in row:
        return [_Place(each.source, each.target) for each in material.settings if re.search(row["setting"], each.text)]
    if "command" in row:
        return [_Place(command.words[0].source) for command in _commands(row["command"], material)]
    if "product" in row:
        place = _Place(subject.runtime.image.source or subject.runtime.source)
        return [place] if row["product"].lower() in material.products else []
    source = material.dependency(row["dependency"])
    return [_Place(source)] if source else []


def _calls(row: Row, material: Material) -> Iterator[_Place]:
    if "dependency" in row and not material.dependency(row["dependency"]):
        return
    signs = [row[key].removeprefix(r"\b") for key in ("code", "imported") if key in row]  # which is much faster
    for file in material.files(*signs, language=row["language"]):
        if re.search(row.get("in_file", ""), file.code):
            names = re.findall(row["imported"], file.code) if "imported" in row else []
            calls = [row.get("code", "(?!)"), *(rf"(?<![\w.])(?<!def ){name}\(" for name in names)]
            for found in islice(re.finditer("|".join(calls), file.code), MOST_PLACES):
                at = found.start()
                if file.bare[at] != FILLER or (file.code[at] in "\"'" and file.bare[at - 1] != FILLER):
                    start = file.line_start(at) if file.code[at] == "." else at
                    yield _Place(file.source(at), None, file, Span(start, file.statement_end(at)))


def _commands(wanted: str, material: Material) -> list[Command]:
    """Without those that are given another connection than the container's."""
    env, names = material.subject.env, [name for target in material.subject.targets for name in target.names]
    return [
        command
        for command in material.subject.commands
        if re.search(wanted, line_of(command.words))
        if all(command.env.get(name, env[name]).spelling() == env[name].spelling() for name in names if name in env)
    ]


def _applies(row: Row, material: Material) -> bool:
    subject = material.subject
    is_ruled_out = (
        (row.get("without_source") and (material.has_source or subject.product))
        or ("command" in row and not _commands(row["command"], material))
        or any(re.search(row.get("not_command", "(?!)"), line_of(last.words)) for last in subject.commands[-1:])
        or ("dependency" in row and not material.dependency(row["dependency"]))
        or ("mention" in row and not material.mentions(row["mention"]))
        or ("unless" in row and material.mentions(row["unless"]))
    )
    return not is_ruled_out


def _use_at(place: _Place, places: Sequence[_Place], row: Row, material: Material) -> SessionUse | None:
    origin = _origin(place, row, material)
    if "switch" in row and _is_switched_off(place, places, origin, row, material):
        return None
    use = use_of(row, place.source, engine="postgres")
    if place.file:
        use = in_context(use, row, place.file, place.call)
        use = replace(use, doubt=use.doubt or material.doubt_about(place.file))
    return replace(use, targets=origin.targets, doubt=use.doubt or origin.doubt or _doubt(place, origin, row, material))


def _origin(place: _Place, row: Row, material: Material) -> Origin:
    targets = material.subject.targets
    own = [target for target in targets if target.is_for_migrations and row.get("migrates")]
    if place.file and not (row.get("on_main") or row.get("migrates")):
        return origin_of(material, place.file, place.call)
    if place.file and re.search(r"\busing\b", place.file.bare[slice(*place.call)]):
        return Origin()
    label = (place.target or (own or targets)[0]).endpoint.label
    return Origin((label,) if label else ())


def _is_switched_off(place: _Place, places: Sequence[_Place], origin: Origin, row: Row, material: Material) -> bool:
    """A value that is not plain is taken to be off. A switch of another call, or in another URL, is not this one's."""
    key = row["switch"].replace("_", "_?") if "product" in row else row["switch"]  # a chart has it in camel case
    switch = re.compile(f"(?im)(?:{key}){_VALUE}")
    values = [
        found[1]
        for setting in material.settings
        if not (setting.target and origin.targets) or setting.target.endpoint.label in origin.targets
        for found in switch.finditer(setting.text)
    ]
    for file in material.files(f"(?i){row['switch']}"):
        others = [each.call for each in places if each.file is file and each is not place and not row.get("on_main")]
        found_here = switch.finditer(file.code)
        values += (found[1] for found in found_here if not any(a <= found.start() < b for a, b in others))
    return any(not re.fullmatch(row["on"], value, re.IGNORECASE) for value in values)


def _doubt(place: _Place, origin: Origin, row: Row, material: Material) -> str:
    subject = material.subject
    if row.get("without_source") and not row.get("is_sure"):
        return "its source is not in sight, and may switch that off"
    if "doubted_by" in row and material.mentions(row["doubted_by"]):
        return "its settings may put it in a transaction, or on another connection"
    if row.get("repeats") and (file := place.file) and file.function_header(place.call.start):
        rest = Span(place.call.start, file.function(place.call.start).end)
        if not _LONG_LIVED.search(file.bare, *rest):
            return "it names a query only from its sixth run on a connection"
    own = [target for target in subject.targets if not origin.targets or target.endpoint.label in origin.targets]
    if row.get("in_url") and not all(map(_is_in_sight, own)):
        return "its URL is not in sight, and may switch that off"
    if "product" in row and "switch" in row and subject.runtime.unread_env:
        return "a variable that is not in sight may switch that off"
    return ""


def _is_in_sight(target: Target) -> bool:
    has_url = any(classify(name).role is Role.URL for name in target.names)
    return isinstance(target.value, Scalar | Partial) if has_url else bool(target.names or target.endpoint.host)
