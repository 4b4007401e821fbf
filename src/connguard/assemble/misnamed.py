"""A `database` setting that names no database or pooler."""

from collections.abc import Iterator

from connguard.assemble.declarations import Section
from connguard.assemble.targets import Targets
from connguard.config import listed
from connguard.model.findings import Declaration, Finding, gap
from connguard.model.names import some_of
from connguard.model.rules import Rule


def find_misnamed(targets: Targets, workloads: Section) -> Iterator[Finding]:
    """A gap and no error, since it may as well be a server that is still to be declared."""
    if not targets.presumed:
        return
    from difflib import get_close_matches

    found = (each for listeners in (targets.databases, targets.poolers) for each in listeners.values())
    known = sorted({each.name for each in found if each.id not in targets.presumed})
    for section in (workloads, targets.pooler_section):
        for key, entry in section.entries.items():
            named = {each.spelling(): each for each in listed(entry.child("database"))} or entry.child("pool").entries()
            for name in sorted(targets.presumed.intersection(named).difference(known)):
                close = get_close_matches(name, known)
                others = f" The names are: {some_of(known, 5)}." if known else ""
                hint = f" Did you mean {' or '.join(close)}?" if close else others
                message = (
                    f"{section.name}.{key}: no database or pooler is called {name}.{hint} If it is new, declare it."
                )
                closing = Declaration("databases", name, (("max_connections", "N"),))
                yield gap(Rule.UNKNOWN_DATABASE, f"{key}/{name}", message, named[name].source, closing)
