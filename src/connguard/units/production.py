"""No gap is closed by leaving production out."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from connguard.catalog.environments import PRODUCTION
from connguard.model.findings import Finding
from connguard.model.fleet import Fleet
from connguard.units.path_words import environment_in

_OFFER = re.compile(r",? or exclude its?\b[^.]*")


class Production:
    def __init__(self, fleets: Sequence[Fleet]) -> None:
        """With no environment of that name, it is the first."""
        self._fleets = [each for each in fleets if each.name.partition("/")[0] == PRODUCTION] or fleets[:1]
        self._paths: set[str] | None = None

    def kept_in(self, findings: Iterable[Finding]) -> tuple[Finding, ...]:
        return tuple(
            replace(each, message=_OFFER.sub("", each.message), closed_by=None) if self._would_go(each) else each
            for each in findings
        )

    def _would_go(self, finding: Finding) -> bool:
        closing = finding.closed_by
        excluded = dict(closing.settings).get("exclude") if closing else None
        path = excluded[2:-2] if excluded else ""
        if not path or not _OFFER.search(finding.message):  # others ask for it to be declared first
            return False
        return environment_in(path.rpartition("/")[2]) == PRODUCTION or path in self._counted()

    def _counted(self) -> set[str]:
        """The files that its clients and servers are written in, and the folders above them."""
        if self._paths is None:
            sources = (
                source
                for fleet in self._fleets
                for source in (
                    *(s for each in fleet.clients if each.connections for s in (each.source, each.instances.source)),
                    *(each.source for each in fleet.servers.values() if not each.match),
                )
            )
            files = {source.file for source in sources if source}
            self._paths = files | {str(folder) for file in files for folder in PurePosixPath(file).parents}
        return self._paths
