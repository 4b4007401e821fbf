"""Every deployment file is read, or named. This names the rest."""

from collections.abc import Iterable, Iterator, Sequence

from connguard.config import Config
from connguard.model.facts import Database, Pooler, Unread, Workload
from connguard.model.findings import Finding
from connguard.units.find.scope import Scope
from connguard.units.found import Found
from connguard.units.plan import Tool
from connguard.units.unread.no_reader import files_without_a_reader
from connguard.units.unread.out_of_reach import out_of_reach


def not_read(scope: Scope, units: Iterable[Found], findings: Sequence[Finding], config: Config) -> Iterator[Finding]:
    """A file is accounted for if something was read from it, or a finding is about it."""
    claimed = {finding.subject for finding in findings}
    for unit in units:
        if unit.plan.tool not in (Tool.KUSTOMIZE, Tool.HELM, Tool.TERRAFORM, Tool.TERRAGRUNT):
            claimed.add(unit.plan.path)
        claimed.update(unit.plan.inputs)
        things = (fact for fact in unit.facts if isinstance(fact, Workload | Unread | Database | Pooler))
        claimed.update(fact.source.file for fact in things if fact.source)
    yield from files_without_a_reader(scope, claimed, _added_by(config))
    yield from out_of_reach(scope)


def _added_by(config: Config) -> set[str]:
    layers = (config.top, *config.top.child("environments").entries().values())
    entries = (entry for layer in layers for entry in layer.child("workloads").entries().items())
    return {
        name for name, entry in entries if entry.child("instances").present and {"pool", "source"} & {*entry.entries()}
    }
