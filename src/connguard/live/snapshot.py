"""What a cluster or an account holds, as facts."""

from dataclasses import field

from connguard.model.facts import Fact
from connguard.model.findings import Finding, gap
from connguard.model.records import record
from connguard.model.rules import Rule
from connguard.model.source import Origin, Source
from connguard.model.values import Value


@record
class Snapshot:
    facts: list[Fact] = field(default_factory=list)
    settings: dict[str, Value] = field(default_factory=dict)  # figures that a scan takes from the config
    listed: set[str] = field(default_factory=set)  # kinds that were read in full: what is missing is not running
    namespaces: tuple[str, ...] = ()  # to which that is limited
    releases: dict[str, set[str]] = field(default_factory=dict)  # by a fact's id: the names of what deployed it

    def __add__(self, other: "Snapshot") -> "Snapshot":
        return Snapshot(
            self.facts + other.facts,
            self.settings | other.settings,
            self.listed | other.listed,
            self.namespaces + other.namespaces,
            self.releases | other.releases,
        )

    def covers(self, kind: str, namespace: str) -> bool:
        return kind in self.listed and (not namespace or not self.namespaces or namespace in self.namespaces)


class SourceError(Exception):
    """A source did not answer. The text is connguard's own, as a library's may quote a credential."""


def live_source(place: str) -> Source:
    return Source(place, origin=Origin.LIVE)


def unread(subject: str, cause: object) -> Finding:
    return gap(Rule.LIVE_UNREAD, subject, f"{subject} could not be read: {cause}.")
