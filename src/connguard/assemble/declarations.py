"""Which entries of connguard.yaml apply to what, and when one is too good to take on trust."""

from collections.abc import Sequence
from functools import reduce

from connguard.model.findings import Declaration, Finding, gap
from connguard.model.fleet import Declared
from connguard.model.names import Named, is_glob, matches, names_of
from connguard.model.ranges import Count, Range
from connguard.model.rules import Rule
from connguard.model.source import Origin
from connguard.model.values import ABSENT, Map, Value, merged

_CEILINGS = ("max_connections", "client_connections")
_COUNTS = ("instances", "server_connections")


class Section:
    """One of `workloads`, `databases` and `poolers`."""

    def __init__(self, layers: Sequence[Value], name: str) -> None:
        self.name = name
        sections = [section for layer in layers if (section := layer.child(name)).present]
        self.entries = reduce(merged, sections, ABSENT).entries()
        self.used: set[str] = set()
        self.declared: list[Declared] = []
        self.findings: list[Finding] = []  # about its entries
        self._layers = [
            {key: (position, entry) for position, (key, entry) in enumerate(section.entries().items())}
            for section in sections
        ]
        self._globs = [key for key in self.entries if is_glob(key)]

    def entry_for(self, thing: Named) -> Value:
        """All entries that name it, the later ones winning setting by setting, and an environment's over the rest."""
        if not self.entries:
            return ABSENT
        names = names_of(thing)
        keys = {name for name in names if name in self.entries} | {key for key in self._globs if matches((key,), names)}
        self.used |= keys
        by_layer = ([entry for _, entry in sorted(own[key] for key in keys if key in own)] for own in self._layers)
        return reduce(merged, (_together(entries) for entries in by_layer if entries), ABSENT)

    def settle(self, thing: Named, entry: Value, declared: Range, found: Range, key: str = "") -> Range:
        """The figure that counts. One that is more hopeful than the files leaves a gap; a live reading beats it."""
        if declared is not found:
            reason = entry.child("reason").spelling()
            self.declared.append(
                Declared(self.name, thing.id, thing.name, key or declared.label, declared, found, reason)
            )
        is_lower, is_higher = declared.high < _firm_low(found), declared.low > found.high
        is_unfounded = (is_higher if declared.label in _CEILINGS else is_lower) and not entry.child("reason").present
        if (is_lower or is_higher) and any(
            leaf.source and leaf.source.origin is Origin.LIVE for leaf in found.leaves()
        ):
            # A pool may well be larger than its variable says, but a count or a ceiling is what it is.
            return found if is_unfounded or declared.label in (*_CEILINGS, *_COUNTS) else declared
        if is_unfounded:
            machine = f" for {machine}" if (machine := getattr(thing, "machine", "")) else ""
            message = f"{thing.name}: the config has {declared.label} {declared}, but the files give {found}{machine}."
            closing = Declaration(self.name, thing.name, (("reason", '"<why the files are wrong>"'),))
            subject, advice = f"{thing.id}/{declared.label}", "Correct it, or give the reason."
            self.findings.append(gap(Rule.STALE_DECLARATION, subject, f"{message} {advice}", declared.source, closing))
        return declared


def _firm_low(found: Range) -> Count:
    """The low end of an open range may be a mere default, so only what was read in it holds a declaration up."""
    if not found.is_open:
        return found.low
    read = (leaf for leaf in found.leaves() if leaf.origin is Origin.WRITTEN or (leaf.source and leaf.low < leaf.high))
    return min(found.low, max((leaf.low for leaf in read if not (leaf.unit or leaf.is_open)), default=0))


def _together(entries: Sequence[Value]) -> Value:
    return Map({name: value for entry in entries for name, value in entry.entries().items()}, entries[-1].source)
