"""Manifests with holes that a pipeline fills in: ${VAR}, $VAR, {{ x }} and their like."""

import re
from collections.abc import Mapping

from connguard.formats import branches, conditions, yaml
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Scalar, Unknown, Value, one_of, plain, spliced

_PLACEHOLDER = regex(
    r"\$\$"  # an escaped dollar sign
    r"|\$\{(?P<braced>[A-Za-z_][\w.]{0,200})(?::?[-=](?P<default>[^{}\n]{0,500})|[^{}\n]{0,500})\}"
    r"|\$(?P<bare>[A-Z_][A-Z0-9_]{1,200})(?![a-z])"
    r"|\$?\{\{-?(?P<expression>[^{}\n]{1,500}?)-?\}\}"
    r"|<%=(?P<ruby>(?:(?!%>).){1,500})%>"
    r"|#\{(?P<token>[\w.]{1,200})\}#?|__(?<!\w__)(?P<marked>[A-Z][A-Z0-9_]{0,200}?)__(?!\w)"
)
_SIGNS = ("$", "{{", "<%", "{%", "#{", "__")
# A hole is parsed as private-use characters of the same length, so that positions stay right.
_FIRST, _LAST, _FILL = 0xF0000, 0xFFFFD, "\uf8ff"
_MASK = regex(f"([{chr(_FIRST)}-{chr(_LAST)}]){_FILL}+")
_NAME = regex(r"[A-Za-z_][\w.]*")
# These fill in their own holes, as a container's shell does in a command.
_SELF_FILLING_KINDS = frozenset({"Template", "ExternalSecret", "ClusterExternalSecret", "ApplicationSet"})
_SHELL_KEYS = frozenset({"command", "args"})


def documents(text: str, file: str, env: Value = ABSENT, substitutions: Value = ABSENT) -> list[Value | yaml.Broken]:
    """Each hole becomes its value, or an unknown. ${VAR:-x} falls back on x only when `substitutions` is complete."""
    if not any(sign in text for sign in _SIGNS):
        return yaml.documents(text, file)
    holes = _Holes({**env.entries(), **substitutions.entries()}, substitutions.present and not substitutions.rest())
    found = yaml.documents(_PLACEHOLDER.sub(holes.mask, branches.decided(text, holes.given)), file)
    return [holes.document(document) for document in found] if holes.found else found


class _Holes:
    def __init__(self, given: Mapping[str, Value], defaults: bool) -> None:
        self.given, self.defaults = given, defaults
        self.found: dict[str, re.Match[str]] = {}
        self.masks: dict[str, str] = {}

    def mask(self, hole: re.Match[str]) -> str:
        if hole[0] == "$$":
            return hole[0]
        mask = self.masks.setdefault(hole[0], chr(min(_FIRST + len(self.masks), _LAST)))
        if mask != chr(_LAST):
            self.found[mask] = hole
        return mask.ljust(len(hole[0]), _FILL)

    def document(self, document: Value | yaml.Broken) -> Value | yaml.Broken:
        if isinstance(document, yaml.Broken):
            return document
        return self.fill(document, document.child("kind").spelling() in _SELF_FILLING_KINDS, False)

    def fill(self, value: Value, verbatim: bool, in_shell: bool) -> Value:
        if isinstance(value, Map):
            items = {
                self.text(key, None, True, False).spelling() if _FILL in key else key: (
                    self.fill(item, verbatim, in_shell or key in _SHELL_KEYS)
                )
                for key, item in value.items.items()
            }
            return Map(items, value.source)
        if isinstance(value, List):
            return List([self.fill(item, verbatim, in_shell) for item in value.items], value.source)
        if isinstance(value, Scalar) and isinstance(value.value, str) and _FILL in value.value:
            # A whole file in a ConfigMap is left to whoever reads that file.
            return self.text(value.value, value.source, verbatim or "\n" in value.value.strip(), in_shell)
        return value

    def text(self, text: str, source: Source | None, verbatim: bool, in_shell: bool) -> Value:
        pieces = [
            self.hole(piece, source, verbatim, in_shell) if index % 2 else piece
            for index, piece in enumerate(_MASK.split(text))
            if piece
        ]
        return spliced(pieces, source)

    def hole(self, mask: str, source: Source | None, verbatim: bool, in_shell: bool) -> str | Value:
        if (hole := self.found.get(mask)) is None:
            return Unknown("a placeholder", "has no value", source)
        variable = hole["braced"] or hole["bare"]
        written = (variable or hole["expression"] or hole["ruby"] or hole["token"] or hole["marked"]).strip(" .")
        if written in self.given:
            return self.given[written]
        if self.defaults and hole["default"] is not None:
            return Scalar(hole["default"].strip("\"'"), source)
        if verbatim or (in_shell and variable):
            return hole[0]
        options = tuple(Scalar(outcome, source) for outcome in conditions.outcomes(written, self.given))
        if options and not variable:
            return one_of(Unknown("the setting", "depends on a condition in the template", source), options, plain)
        name = _NAME.search(re.split("[\"']", written)[0])  # the rest of an expression may hold a credential
        return Unknown(name[0] if name else "a placeholder", "is a placeholder with no value under `env`", source)
