"""Which of a container's connections an expression in its source stands for, found by following its names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from connguard.catalog.words import squeezed
from connguard.clients.hazards.bindings import DEFINITION, bindings_in
from connguard.clients.hazards.material import Material
from connguard.clients.hazards.source_text import FILLER, SourceText, Span, pattern
from connguard.containers.variable_names import Role, classify
from connguard.model.patterns import regex

_MOST_STEPS = 80
_NAME = regex(r"(?<![\w$])[A-Za-z_]\w*+(?!\s*=(?![=>]))")  # and no keyword of a call
_FALLS_BACK = regex(r"\|\||\?\?|\bor\b|\?:|(?:getenv|environ\.get|fetch)\([^()]*,")


class Origin(NamedTuple):
    targets: tuple[str, ...] = ()  # the labels of their endpoints
    doubt: str = ""


def origin_of(material: Material, file: SourceText, expression: Span) -> Origin:
    trace = _Trace(material)
    found = tuple(dict.fromkeys(trace.of_expression(file, expression)))
    if trace.unset and (not found or material.subject.runtime.unread_env):
        return Origin(found, f"it may connect by {trace.unset[0]}, which is not in sight")
    return Origin(found) if found else Origin((), untraced_doubt(material))


def untraced_doubt(material: Material) -> str:
    """A URL that is set aside for such work may be the one."""
    targets = material.subject.targets
    names = (name for target in targets[1:] for name in target.names if pattern("own_url").search(name))
    read = (name for name in names if any(material.files(re.escape(name.lower()), in_lower_case=True)))
    return next((f"it may connect by {name}" for name in read), "")


class _Trace:
    def __init__(self, material: Material) -> None:
        self._material = material
        targets = material.subject.targets
        self._labels = {squeezed(name): target.endpoint.label for target in targets for name in target.names}
        self._seen: set[tuple[str, Span]] = set()
        self.unset: list[str] = []

    def of_expression(self, file: SourceText, span: Span) -> list[str]:
        if (file.path, span) in self._seen or len(self._seen) > _MOST_STEPS:
            return []
        self._seen.add((file.path, span))
        takes_the_first = _FALLS_BACK.search(file.bare, *span) and file.bare.count("\n", *span) < 4
        found: list[str] = []
        for name in _NAME.finditer(file.code, *span):
            found += self._of_name(file, name[0], name.start())
            if found and takes_the_first:
                break
        return found

    def _of_name(self, file: SourceText, name: str, at: int) -> list[str]:
        is_text = file.bare[at] == FILLER and file.code[at - 1] != "{"
        is_variable = is_text or file.code.endswith("env.", 0, at)
        bound = () if is_variable else self._bindings(file, name, at)
        if found := [label for place in bound for label in self.of_expression(*place)]:
            return found
        if label := self._labels.get(squeezed(name)):
            return [label]
        is_a_setting = not bound and (name.isupper() or file.bare.endswith(".", 0, at))
        if is_a_setting and classify(name).role is Role.URL and pattern("own_url").search(name):
            self.unset.append(name)
        return []

    def _bindings(self, file: SourceText, name: str, at: int) -> list[tuple[SourceText, Span]]:
        """The nearest in the functions around it; else all in the file, or in what the file imports."""
        if name in ("self", "this", "await", "new"):
            return []
        is_member, place = file.bare.endswith((".", "->", "@"), 0, at), at
        while not is_member and (header := file.function_header(place)):
            if local := [
                span for span in bindings_in(file).assigned(name) if header.end <= span.start and span.end <= at
            ]:
                return [(file, span) for span in _reaching(file, local, at)]
            if re.search(rf"[(,|]\s*{name}\b|\b{name} *=>", file.bare[slice(*header)]):
                return [(file, span) for span in _given_to(file, header)]
            place = header.start
        for each in (file, *self._material.imported_by(file, name)):
            if spans := bindings_in(each).shared(name):
                return [(each, span) for span in spans]
        return []


def _reaching(file: SourceText, assignments: list[Span], at: int) -> Iterator[Span]:
    """Back to the last that is made whichever branch is taken."""
    around = set(file.headers(at))
    for span in sorted(assignments, reverse=True):
        yield span
        if around.issuperset(file.headers(span.start)):
            return


def _given_to(file: SourceText, header: Span) -> Iterator[Span]:
    """For a parameter: what the function's callers in this file pass, or the call whose callback it is."""
    named = DEFINITION.search(file.bare, *header)
    if not named:
        yield header
        return
    for call in re.finditer(rf"\b{named[1]}\(", file.bare):
        if not header.start <= call.start() < header.end:
            yield Span(call.end(), file.statement_end(call.end()))
