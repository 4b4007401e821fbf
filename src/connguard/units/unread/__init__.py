"""Every deployment file is read, or named. This names the rest."""

from collections.abc import Iterable, Sequence

from connguard.config import Config
from connguard.model.facts import Database, Pooler, Unread, Workload
from connguard.model.findings import Finding
from connguard.units.configured import adds_a_workload, workload_entries
from connguard.units.find.scope import Scope, kept_by_scope
from connguard.units.found import Found
from connguard.units.plan import Tool


def not_read(scope: Scope, units: Iterable[Found], findings: Sequence[Finding], config: Config) -> list[Finding]:
    """A file is accounted for if something was read from it, or a finding is about it."""
    claimed = {finding.subject for finding in findings}
    for unit in units:
        if unit.plan.tool is Tool.FILE:
            claimed.add(unit.plan.path)
        claimed.update(unit.plan.inputs)
        things = (fact for fact in unit.facts if isinstance(fact, Workload | Unread | Database | Pooler))
        claimed.update(fact.source.file for fact in things if fact.source)
    declared = frozenset(name for name, entry in workload_entries(config).items() if adds_a_workload(entry))
    return _not_read(scope, frozenset(claimed), declared)


@kept_by_scope
def _not_read(scope: Scope, claimed: frozenset[str], declared: frozenset[str]) -> list[Finding]:
    from connguard.units.unread.no_reader import files_without_a_reader
    from connguard.units.unread.out_of_reach import out_of_reach

    return [*files_without_a_reader(scope, claimed, declared), *out_of_reach(scope)]
