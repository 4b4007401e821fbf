"""No gap is closed by leaving production out."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from connguard.catalog.environments import PRODUCTION
from connguard.model.findings import Finding
from connguard.model.fleet import Fleet
from connguard.model.patterns import regex
from connguard.units.find.scope import above
from connguard.units.path_words import environment_in

_OFFER = regex(r",? or exclude its?\b[^.]*")


class Production:
    def __init__(self, fleets: Sequence[Fleet]) -> None:
        """With no environment of that name, it is the first."""
        self._fleets = [each for each in fleets if each.name.partition("/")[0] == PRODUCTION] or fleets[:1]

    def kept_in(self, findings: Iterable[Finding]) -> tuple[Finding, ...]:
        return tuple(self._kept(each) if _OFFER.search(each.message) else each for each in findings)

    def _kept(self, finding: Finding) -> Finding:
        """A message that says "and exclude it" has it declared first, so only "or exclude it" is withdrawn."""
        silent = replace(finding, message=_OFFER.sub("", finding.message))
        if not (excluded := dict(finding.closed_by.settings if finding.closed_by else ()).get("exclude")):
            return silent if finding.source and environment_in(finding.source.file) == PRODUCTION else finding
        path = excluded[2:-2]
        would_go = environment_in(path.rpartition("/")[2]) == PRODUCTION or path in self._counted
        return replace(silent, closed_by=None) if would_go else finding

    @cached_property
    def _counted(self) -> set[str]:
        """The files that its clients and servers are written in, and the folders above them."""
        clients = [each for fleet in self._fleets for each in fleet.clients if each.connections]
        sources = [source for each in clients for source in (each.source, each.instances.source)]
        sources += (each.source for fleet in self._fleets for each in fleet.servers.values() if not each.match)
        files = {source.file for source in sources if source}
        return files | {folder for file in files for folder in above(file)}
