"""The Serverless Framework's ${source:address, fallback} variables."""

from collections.abc import Mapping

from connguard.adapters.platforms.choices import any_of, entry
from connguard.adapters.platforms.env_entries import in_secret
from connguard.adapters.platforms.text import as_unknown
from connguard.files.tree import Tree, folder_of
from connguard.formats import yaml
from connguard.formats.fragments import Fragments, joined, split_fragments
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Scalar, Unknown, Value, alternatives, with_leaves

_BRACES = regex(r"(\$\{|\})")
_SOURCE = regex(r"\s*(\w+)(?:\((.*)\)(?::|\s*$)|:(?!:))")
_LITERAL = regex(r"'([^']*)'|\"([^\"]*)\"|(-?\d+|true|false)")
_MOST_STEPS = 2 * limits.EXPANSION


class Variables:
    def __init__(self, tree: Tree, path: str, env: Mapping[str, Value]) -> None:
        self.tree, self.path, self.env = tree, path, env
        self.document = tree.parsed(path, yaml.document)
        self._active: set[int] = set()
        self._steps = 0

    def at(self, key: str) -> Value:
        return self._resolve(self.document.child(key))

    def _resolve(self, value: Value) -> Value:
        return with_leaves(value, self._string)

    def _string(self, text: Value) -> Value:
        if not (isinstance(text, Scalar) and isinstance(text.value, str)):
            return text
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise UnreadableError(f"its variables expand past the limit of {_MOST_STEPS:,} values", text.source)
        if "${" not in text.spelling():
            return text
        if id(text) in self._active:
            return Unknown("a variable", "refers to itself", text.source)
        self._active.add(id(text))
        # Innermost first: each open brace starts a list of fragments, and its closing brace turns them into one.
        nested: list[list[Value]] = [[]]
        for token in _BRACES.split(text.spelling()):
            if token == "${":
                nested.append([])
            elif token == "}" and len(nested) > 1:
                inner = nested.pop()
                nested[-1].append(self._variable(inner, text.source))
            elif token:
                nested[-1].append(Scalar(token, text.source))
        self._active.remove(id(text))
        if len(nested) > 1:
            return Unknown("a variable", "has no closing brace", text.source)
        return nested[0][0] if len(nested[0]) == 1 else joined(nested[0], text.source)

    def _variable(self, fragments: Fragments, source: Source | None) -> Value:
        written = joined(fragments).spelling()
        if not _SOURCE.match(written):
            return Scalar(f"${{{written}}}", source)  # for Fn::Sub
        found: Value = ABSENT
        for alternative in split_fragments(fragments, ","):
            cases = alternatives(found)
            if all(case.present for case in cases):
                break
            fallback = self._alternative(alternative, source)
            found = (
                any_of(found, [case.otherwise(fallback) for case in cases]) if isinstance(found, Unknown) else fallback
            )
        return found

    def _alternative(self, fragments: Fragments, source: Source | None) -> Value:
        parts = [fragment for fragment in fragments if fragment.text() is None or fragment.spelling().strip()]
        written = joined(parts).spelling().strip()
        named = _SOURCE.match(written)
        if not named:
            if literal := _LITERAL.fullmatch(written) if "${" not in written else None:
                return Scalar(literal[literal.lastindex or 0], parts[0].source)
            return ABSENT if written == "null" else parts[0] if len(parts) == 1 else joined(parts, source)
        kind, address = named[1], written[named.end() :]
        steps = [joined(step) for step in split_fragments(split_fragments(parts, ":", 1)[-1], ".")] if address else []
        unknown = Unknown(f"{kind}:{address}", "is set at deploy time", source)
        if kind == "self":
            return self._walk(self.document, steps)
        if kind == "file":
            return self._walk(self._file(named[2] or "", source), steps)
        if kind == "ssm":
            return in_secret(Scalar(address.partition("~")[0].removeprefix("/aws/reference/secretsmanager"), source))
        if kind == "param":
            return self.env.get(address) or self._parameter(address, source)
        if address == "stage" and kind in ("opt", "sls"):
            return self._stage(source)
        return self.env.get(address, unknown) if kind in ("opt", "env", "aws") else unknown

    def _stage(self, source: Source | None) -> Value:
        return self.env.get("stage") or self.env.get("STAGE") or Unknown("sls:stage", "is set at deploy time", source)

    def _parameter(self, name: str, source: Source | None) -> Value:
        stages = {stage: each.child("params") for stage, each in self.document.child("stages").entries().items()}
        stages |= self.document.child("params").entries()
        default, stage = stages.get("default", ABSENT).child(name), self._stage(source)
        chosen = stages.values() if stage.text() is None else [stages.get(stage.spelling(), ABSENT)]
        values = [self._resolve(each.child(name).otherwise(default)) for each in chosen]
        found = any_of(as_unknown(stage, "the stage", "is not known"), values) if values else ABSENT
        return found.otherwise(Unknown(f"param:{name}", "is set at deploy time", source))

    def _walk(self, value: Value, steps: Fragments) -> Value:
        """Resolves only what lies on the path, since the rest may refer back to it."""
        for step in steps:
            key = Scalar(step.spelling().strip()) if step.text() is not None else step
            if key.text() is None or not isinstance(value, Map | List):
                value = self._resolve(value)
            value = entry(value, key, as_unknown(key, "a key", "is not known"))
        return self._resolve(value)

    def _file(self, reference: str, source: Source | None) -> Value:
        path = self.tree.resolve(folder_of(self.path), reference.strip("'\" "))
        if path and path.endswith((".yml", ".yaml", ".json")) and self.tree.is_file(path):
            return self.tree.parsed(path, yaml.document)
        return Unknown(f"the file {reference}", "is not YAML or JSON in the repository", source)
