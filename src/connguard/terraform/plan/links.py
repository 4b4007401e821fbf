"""Recovers which resource a value in a plan or state came from."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property

from connguard import catalog
from connguard.model.address import RESOURCE, Address
from connguard.model.patterns import regex
from connguard.model.values import ABSENT, Refs, Scalar, Value
from connguard.terraform.strings import joined
from connguard.terraform.unknowns import led_by

_INDEX = r'\[(?:"(?:[^"\\]|\\.)*+"|[^\]]*+)\]'
_STEP = regex(rf"([\w-]+)({_INDEX})?")
_WORD = regex(r"((?<![\w-])(?:arn:[\w:/.+=@-]++|[\w-]++(?:\.[\w-]++){2,}+))")


def _split(address: str) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """The module calls that lead to a resource, and its own steps, each with its index."""
    steps, calls = _STEP.findall(address), []
    while len(steps) > 2 and steps[0][0] == "module":
        calls.append(steps[1])
        steps = steps[2:]
    return calls, steps


def _prefix(calls: list[tuple[str, str]]) -> str:
    return "".join(f"module.{name}{index}." for name, index in calls)


class Configuration:
    """Follows the references that a plan lists, through variables and outputs. It does not list those of locals."""

    def __init__(self, root: Value, entries: Mapping[str, Value], file: str) -> None:
        self._root, self._entries, self._file = root, entries, file
        self._resources: dict[int, dict[str, Value]] = {}

    def _module(self, calls: list[tuple[str, str]]) -> Value:
        return self._root.get(*(step for name, _ in calls for step in ("module_calls", name, "module")))

    def expressions(self, address: str) -> Value:
        calls, steps = _split(address)
        listed = self._module(calls).child("resources")
        if not listed.present:
            return ABSENT
        if id(listed) not in self._resources:
            self._resources[id(listed)] = {one.child("address").spelling(): one for one in listed.elements()}
        return self._resources[id(listed)].get(".".join(name for name, _ in steps), ABSENT).child("expressions")

    def refs(self, address: str, expression: Value) -> Refs:
        if "references" not in expression.entries():
            return ()
        calls, steps = _split(address)
        return tuple(dict.fromkeys(self._follow(calls, expression, steps[-1][1] if steps else "", set())))

    def output_refs(self, name: str) -> Refs:
        return self.refs("", self._root.get("outputs", name, "expression"))

    @cached_property
    def _instances(self) -> Mapping[str, list[str]]:
        found: dict[str, list[str]] = {}
        for address in self._entries:
            calls, steps = _split(address)
            found.setdefault(_prefix(calls) + ".".join(name for name, _ in steps), []).append(address)
        return found

    def _follow(self, calls: list[tuple[str, str]], expression: Value, index: str, seen: set[str]) -> Iterator[Address]:
        """`index` is that of the instance which asks: of several, the one with the same index is the likely one."""
        previous = ""
        for written in (reference.spelling() for reference in expression.child("references").elements()):
            # Each reference is followed by its own prefixes.
            is_prefix, previous = previous.startswith((f"{written}.", f"{written}[")), written
            if is_prefix or len(steps := _STEP.findall(written)) < 2 or (key := _prefix(calls) + written) in seen:
                continue
            seen.add(key)
            (kind, _), (name, its_index) = steps[:2]
            if kind == "var" and calls:
                given = self._module(calls[:-1]).get("module_calls", calls[-1][0], "expressions", name)
                yield from self._follow(calls[:-1], given, calls[-1][1], seen)
            elif kind == "module" and len(steps) > 2:
                inner = [*calls, (name, its_index)]
                yield from self._follow(inner, self._module(inner).get("outputs", steps[2][0], "expression"), "", seen)
            else:
                yield from self._resource(_prefix(calls), steps, index)

    def _resource(self, prefix: str, steps: list[tuple[str, str]], index: str) -> Iterator[Address]:
        length = 3 if steps[0][0] == "data" else 2
        name = prefix + ".".join(step for step, _ in steps[:length])
        exact = name + (steps[:length][-1][1] or index)
        attribute = steps[length][0] if len(steps) > length else ""
        for address in [exact] if exact in self._entries else self._instances.get(name, ()):
            yield Address(RESOURCE, f"{self._file}:{address}", key=attribute)


class Identifiers:
    """A state lists no references, but a value that spells a resource's ARN or host name refers to it."""

    def __init__(self, entries: Mapping[str, Value], file: str) -> None:
        self._entries, self._file = entries, file

    @cached_property
    def _owners(self) -> Mapping[str, Address]:
        managed = {
            address: one.child("values") for address, one in self._entries.items() if one.get("mode").text() != "data"
        }
        owners: dict[str, Address] = {}
        for attribute in catalog.table("terraform")["identifying"]:
            texts = {address: values.child(attribute).spelling() for address, values in managed.items()}
            uses = Counter(texts.values())
            for address, text in texts.items():
                if uses[text] == 1 and any(mark in text for mark in ":./"):
                    owners.setdefault(text, Address(RESOURCE, f"{self._file}:{address}", key=attribute))
        return owners

    def _refs(self, text: str, address: str) -> Refs:
        owner = self._owners.get(text)
        return (owner,) if owner and owner.name != f"{self._file}:{address}" else ()

    def linked(self, value: Value, address: str) -> Value:
        if not isinstance(value, Scalar) or not isinstance(text := value.value, str):
            return value
        if refs := self._refs(text, address):
            return led_by(refs, value)
        pieces = [Scalar(word, value.source, self._refs(word, address)) for word in _WORD.split(text)]
        return joined(pieces, value.source).with_refs(value.refs) if any(piece.refs for piece in pieces) else value
