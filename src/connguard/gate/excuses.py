"""A change cannot pass by its own edits to connguard.yaml."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from connguard.budget.compare.loosening import FAIL_ON
from connguard.model.change import Loosening
from connguard.model.findings import Declaration, Finding, gap
from connguard.model.names import matches, names_of
from connguard.model.result import Result
from connguard.model.rules import Rule
from connguard.model.values import ABSENT, Map, Value, plain

_WITH_REASONS = ("workloads", "databases", "poolers")
_NO_EXCUSE = ("fail_on", "not_sizes", "accepted_hazards")  # each has a rule of its own, or decides nothing


def with_stricter_fail_on(before: Result, after: Result) -> Result:
    def stricter(name: str) -> str:
        return min(before.fail_on_for(name), after.fail_on_for(name), key=FAIL_ON.index)

    own = {name: stricter(name) for name in {*before.fail_on_in, *after.fail_on_in}}
    return replace(after, fail_on=stricter(""), fail_on_in=own)


def unexcused(
    loosenings: Iterable[Loosening], old: Value, new: Value, before: Result, after: Result
) -> list[Loosening]:
    """Those that could make a change pass, and whose entry gains no reason."""
    gone = _names(before) - _names(after)

    def is_excused(path: Sequence[str]) -> bool:
        reasons = ((_at(new, (*path[:end], "reason")), _at(old, (*path[:end], "reason"))) for end in range(len(path)))
        entry = _entry_of(path)
        left_with_it = (
            bool(entry) and not _at(new, entry).present and (matches(entry[-1:], gone) or _is_renamed(entry, old, new))
        )
        return left_with_it or any(now.present and now.text() != was.text() for now, was in reasons)

    return [each for each in loosenings if each.path and each.path[-1] not in _NO_EXCUSE and not is_excused(each.path)]


def _names(result: Result) -> set[str]:
    """Of what the files define."""
    fleets = [env.fleet for env in result.environments]
    clients = (client for fleet in fleets for client in fleet.clients if client.kind != "declared workload")
    return {name for client in clients for name in names_of(client)}


def _is_renamed(entry: Sequence[str], old: Value, new: Value) -> bool:
    earlier, later = _at(old, entry[:-1]).entries(), _at(new, entry[:-1]).entries()
    return any(
        plain(value) == plain(earlier.get(entry[-1], ABSENT)) for key, value in later.items() if key not in earlier
    )


def _entry_of(path: Sequence[str]) -> tuple[str, ...]:
    start = 2 if path[0] == "environments" else 0
    return tuple(path[: start + 2]) if len(path) > start + 1 and path[start] in _WITH_REASONS else ()


def _at(top: Value, path: Sequence[str]) -> Value:
    for key in path:
        top = top.entries().get(key, ABSENT)
    return top


def undone(loosenings: Iterable[Loosening], old: Value, new: Value) -> Value:
    """The new config with these settings as they were. A block that came or went as a whole does so again."""
    for loosening in loosenings:
        path = loosening.path
        entry = len(_entry_of(path))
        ends = (end for end in range(entry or len(path), len(path)) if not _at(new, path[:end]).present)
        end = next(ends, len(path) - (path[-2:-1] == ("accept",)))
        new = _with(new, path[:end], _at(old, path[:end]))
    return new


def _with(top: Value, path: Sequence[str], value: Value) -> Value:
    if not path:
        return value
    entries = {**top.entries(), path[0]: _with(top.entries().get(path[0], ABSENT), path[1:], value)}
    return Map({key: item for key, item in entries.items() if item.present}, top.source)


def self_excuse(loosening: Loosening) -> Finding:
    entry = _entry_of(loosening.path)
    advice = "Give the reason, or loosen it" if entry else "Loosen it"
    message = f"This change passes only because it also loosens the config: {loosening.setting}, {loosening.edit}."
    closing = Declaration(entry[-2], entry[-1], (("reason", '"<why this is safe>"'),)) if entry else None
    return gap(
        Rule.LOOSENED_CONFIG,
        loosening.setting,
        f"{message} {advice} in a change of its own.",
        loosening.source,
        closing,
    )
