"""Tests that guard the filling of a variable, field or entry, so that what they guard runs once for that place."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from connguard import catalog
from connguard.code.interpreter import Interpreter
from connguard.code.languages.syntax import Node
from connguard.code.operators import truth
from connguard.code.state import Scope
from connguard.code.values import External, Slots, force, identity, unfollowed, variables_of
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Partial, Scalar, Unknown, Value, alternatives

_VARIES = r"^(?!.*Symbol|os\.getpid).*\("  # the result of a call, but for these
_TESTS = ("attempt", "choice", "logic")
_COUNTING = ("<", "<=", ">", ">=", "%")


class Target(NamedTuple):
    owner: Node | None  # None for a variable
    key: Node
    to_the_end: bool  # the test returns early, so it guards the rest of its function
    is_tentative: bool = False  # no write is in sight, but a function that is called may make one
    conditions: tuple[tuple[Node, bool], ...] = ()  # further tests around its only write, each with the outcome needed


@dataclass(slots=True, eq=False)
class Guard:
    """One run of such a test, or of a cached function."""

    place: object
    age: int  # when, by the clock, the place came to be; 0 if it is there for the whole process
    start: int
    depth: int  # of calls
    end: float = math.inf
    at: Source | None = None  # a fork here is taken for granted: something has to be first
    slot: tuple[Slots, str] | None = None
    is_supposed: bool = False  # its object was not seen, and may be one that was
    unless_still: Value | None = None  # a tentative one is none if its slot gains nothing over this value

    def is_idle(self) -> bool:
        if self.unless_still is None or self.slot is None:
            return False
        before, now = alternatives(self.unless_still), alternatives(self.slot[0].get(self.slot[1], ABSENT))
        gained = (one for one in now if one not in before and type(one) not in (Unknown, Value))
        return all(type(one) is Scalar and not one.value for one in gained)


@lru_cache(maxsize=1024)
def guarded_targets(body: Node) -> Mapping[Node, Target]:
    """By test: the place that it asks about and that is then filled."""
    writes, aliases = list(_writes(body)), _aliases(body)
    of_locals = {write for write, owner, key in writes if owner is None and key.value in aliases}
    found: dict[Node, Target] = {}
    for test in (part for part in body.walk() if part.op in _TESTS):
        asked = _asked_about(test.parts[0], aliases)
        inner = set(test.walk())
        returns = any(part.op == "give" for part in inner)
        named = (one for one in writes if _name_of(*one[1:]) in asked)
        fills = [one for one in named if _guards(test, one[0], inner, returns, aliases)]
        fills = [one for one in fills if one[0] not in of_locals] or fills  # a local only carries the value
        for write, owner, key in fills[:1]:
            to_the_end = returns and write.source > test.source and write not in inner
            conditions = tuple(_conditions(body, write, test)) if len(fills) == 1 else ()
            found[test] = Target(owner, key, to_the_end, conditions=conditions)
        if test not in found and test.op != "attempt" and asked and (place := _first_place(test.parts[0])):
            found[test] = Target(*place, to_the_end=returns, is_tentative=True)
    return found


def _guards(test: Node, write: Node, inner: set[Node], returns: bool, aliases: Mapping[object, Node]) -> bool:
    is_after = returns and write.source > test.source
    if test.op == "attempt":  # `try: return all[key]`, and then the write
        return is_after and write not in test.parts[0].walk()
    # `x = x or new()` and `y = x or new(); x = y` guard too
    return write in inner or is_after or test in write.walk() or aliases.get(write.parts[-1].value) is test


def _conditions(body: Node, write: Node, test: Node) -> Iterator[tuple[Node, bool]]:
    """Those that compare an env variable, as in `if (process.env.NODE_ENV !== "production") cache.pool = pool`."""
    for choice in (part for part in body.walk() if part.op == "choice" and part is not test):
        condition, *branches = choice.parts
        parts = list(condition.walk())
        if any(part.value == "env" for part in parts) and all(part.op != "call" for part in parts):
            yield from ((condition, branch is branches[0]) for branch in branches if write in branch.walk())


def _first_place(condition: Node) -> tuple[Node | None, Node] | None:
    """The variable or field that a condition starts with, as its owner and key."""
    while condition.op in ("logic", "operation"):
        condition = condition.parts[0]
    if condition.op == "member" and condition.parts[1].op == "literal":
        return condition.parts[0], condition.parts[1]
    return (None, condition) if condition.op == "name" else None


def _writes(body: Node) -> Iterator[tuple[Node, Node | None, Node]]:
    """Those that fill a place: not counting up, and not emptying it."""
    stores = catalog.table("source")["keyed_stores"]
    for part in body.walk():
        if part.op in ("assign", "declare"):
            targets, value = part.parts
            if value.op in ("nothing", "operation") or (value.op == "literal" and not value.value):
                continue
            for target in targets.parts if targets.op == "list" else (targets,):
                if target.op in ("member", "name"):
                    yield (part, *target.parts) if target.op == "member" else (part, None, target)  # type: ignore[misc]
        elif (
            len(part.parts) > 3
            and part.op == "call"
            and part.parts[0].op == "member"
            and f".{part.parts[0].last_name}" in stores
        ):
            yield part, part.parts[0].parts[0], part.parts[2]


def _aliases(body: Node) -> dict[object, Node]:
    """What each local variable is first set to."""
    aliases: dict[object, Node] = {}
    for target, value in (part.parts for part in body.walk() if part.op == "declare"):
        for name in target.parts if target.op == "list" else (target,):
            aliases.setdefault(name.value, value)
    for shared in (name for part in body.walk() if part.op == "share" for name in part.parts):
        aliases.pop(shared.value, None)
    aliases.pop(None, None)
    return aliases


def _asked_about(condition: Node, aliases: Mapping[object, Node]) -> set[object]:
    parts = list(condition.walk())
    if any(part.op == "operation" and part.value in _COUNTING for part in parts):
        return set()
    parts += [
        inner for part in parts if part.op == "name" and part.value in aliases for inner in aliases[part.value].walk()
    ]
    return {part.value for part in parts if part.op in ("literal", "name")}


def _name_of(owner: Node | None, key: Node) -> object:
    return owner.last_name if owner and key.op != "literal" else key.value


def guard_of(target: Target, reader: Interpreter, scope: Scope, start: int, depth: int) -> Guard | None:
    """None if the place is not known to be the same one next time."""
    for condition, needed in target.conditions:
        if any(truth(one, scope.language) is (not needed) for one in alternatives(reader.value(condition, scope))):
            return None
    if target.owner is None:
        name = str(target.key.value)
        holder = scope.holder(name)
        slots = holder.variables if holder else None
        return _in_slots(slots, name, reader, start, depth) if slots is not None else None
    if any(part.op == "call" and part.parts[0].last_name != "for" for part in target.owner.walk()):
        return None
    owner, key = reader.value(target.owner, scope), reader.value(target.key, scope)
    if not is_fixed(key):
        if isinstance(owner, Map):  # it may be none of the keys that are there
            reader.spread(owner, unfollowed(target.key.source, "an entry"))
        return None
    path = [str(part.value) for part in target.owner.walk() if not part.parts]
    root = owner.unlisted if isinstance(owner, Map) and isinstance(owner.unlisted, External) else owner
    words = catalog.table("source")["per_request"]
    if "app" not in path and (path[0] in words["objects"] or getattr(root, "name", "") in words["objects"]):
        return None
    is_outside = isinstance(root, External)  # such as `globalThis`
    if isinstance(owner, Map) and isinstance(owner.items, Slots) and not is_outside:
        return _in_slots(owner.items, key.spelling(), reader, start, depth)
    return Guard((getattr(root, "name", "") if is_outside else path[-1], key.spelling()), 0, start, depth)


def _in_slots(slots: Slots, key: str, reader: Interpreter, start: int, depth: int) -> Guard | None:
    is_filled = all(isinstance(one, Map) for one in alternatives(slots.get(key, ABSENT)))
    age = reader.memory.age_of(slots)
    return (
        None
        if is_filled
        else Guard((slots.born, key), age, start, depth, slot=(slots, key), is_supposed=slots.born < 0)
    )


def is_fixed(key: Value) -> bool:
    """A literal, an object, a variable, an outside constant or a symbol is one key for the life of a process."""
    if isinstance(key := force(key), Partial):
        return all(isinstance(part, str) or is_fixed(part) for part in key.parts)
    if isinstance(key, Unknown):
        return bool(variables_of(key)) or (isinstance(key, External) and not re.search(_VARIES, key.name))
    return True


def key_of(value: Value) -> object:
    return value.spelling() if isinstance(value, Partial | Scalar) else identity(value)
