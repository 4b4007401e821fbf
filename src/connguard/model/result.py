"""The judged fleet: what every report is made from."""

from collections.abc import Iterable, Mapping
from dataclasses import field
from enum import StrEnum
from typing import NamedTuple

from connguard.model.findings import Finding, Kind
from connguard.model.fleet import Client, Connection, Fleet, Proxy, Server
from connguard.model.ranges import ZERO, Count, Range
from connguard.model.records import record
from connguard.model.remedies import Remedy
from connguard.model.rules import Rule
from connguard.model.source import Source


class Status(StrEnum):
    OK = "ok"
    INCOMPLETE = "incomplete"
    OVER = "over"

    @property
    def severity(self) -> int:
        return _ORDER.index(self)


_ORDER = tuple(Status)


class Severity(StrEnum):
    """The first rung on which a load is past its limit, in the order of the rungs."""

    REST = "rest"
    DEPLOY = "deploy"
    SCALE = "scale"
    SCALE_AND_DEPLOY = "scale-and-deploy"
    HEADROOM = "headroom"  # none is: only the budget is exceeded


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=lambda status: status.severity, default=Status.OK)


@record
class Share:
    """One row of a sum: a client, a proxy, or one of a server's `others`."""

    id: str
    name: str
    steady: Range
    peak: Range  # with its own rollout under way
    client: Client | None = None
    connection: Connection | None = None
    proxy: Proxy | None = None
    environment: str = ""  # set when the load comes from another environment
    each: Range | None = None  # what one instance of the client opens, when it connects here
    alone: Range | None = None  # its own peak, where it shares a limit and one row is charged for all
    is_doubtful: bool = False  # that environment may have a server of its own
    quotas: tuple[tuple[object, bool], ...] = ()  # the key of each that it counts toward there, and if it surely does

    @property
    def source(self) -> Source | None:
        """The line that sets its size."""
        if holder := self.client or self.proxy:
            return holder.instances.source or holder.source
        return self.peak.source

    @staticmethod
    def of_others(server: Server) -> list["Share"]:
        return [Share(f"others:{other.label}", other.label, other, other) for other in server.others]


class Demand(NamedTuple):
    """A peak and the limit that it has to stay within."""

    peak: Range
    limit: Range


class Tipping(NamedTuple):
    """The instance that finds the limit reached."""

    client: Client
    instance: int
    of: int  # how many it has on that rung
    after: tuple[Client, ...] = ()  # those that have to grow in full first


@record
class ServerResult:
    server: Server
    status: Status
    admin: Range
    usable: Range
    budget: Range
    steady: Range
    peak: Range
    shares: tuple[Share, ...]  # the largest first
    verdict: str = ""  # "eats the headroom", "exceeds the server's limit", ...
    demands: tuple[Demand, ...] = ()  # at each end of the ceiling, and for each quota
    remedies: tuple[Remedy, ...] = ()
    is_over_budget: bool = False  # it may also be over by a quota alone
    held: Range = ZERO  # the part of the peak that needs no headroom
    needs: Range = ZERO  # the least max_connections whose budget holds the peak
    rest: Range = ZERO
    rest_peak: Range = ZERO
    severity: Severity | None = None  # set when it is over
    tipping: Tipping | None = None

    @property
    def rungs(self) -> tuple[Range, ...]:
        return self.rest, self.rest_peak, self.steady, self.peak

    @property
    def limit(self) -> Range:
        return self.usable

    @property
    def can_be_accepted(self) -> bool:
        return self.is_over_budget and not self.peak.is_unlimited

    @property
    def target(self) -> Server:
        return self.server


@record
class ProxyResult:
    proxy: Proxy
    status: Status
    clients: Range  # at peak
    client_limit: Range
    server: Range  # at peak
    shares: tuple[Share, ...]
    remedies: tuple[Remedy, ...] = ()
    steady: Range = ZERO  # of its clients, like the next two
    rest: Range = ZERO
    rest_peak: Range = ZERO
    severity: Severity | None = None
    tipping: Tipping | None = None

    @property
    def rungs(self) -> tuple[Range, ...]:
        return self.rest, self.rest_peak, self.steady, self.clients

    @property
    def limit(self) -> Range:
        return self.client_limit

    @property
    def target(self) -> Proxy:
        return self.proxy

    @property
    def demands(self) -> tuple[Demand, ...]:
        return (Demand(self.clients, self.client_limit),)


Judged = ServerResult | ProxyResult


def _is_idle(each: Judged) -> bool:
    opens = each.server.high if isinstance(each, ProxyResult) else 0
    return each.status is Status.OK and not (each.rungs[-1].high or opens)


def _trouble(each: Judged) -> tuple[Count, ...]:
    peak, limit = each.rungs[-1], each.limit
    fill = peak.low if limit.is_open else 0 if limit.is_unlimited else peak.low / max(1, limit.low)
    earliness = -list(Severity).index(each.severity) if each.severity else 0
    is_loaded = bool(each.shares) or each.status is Status.OVER
    return is_loaded, each.status.severity, earliness, isinstance(each, ServerResult), fill, peak.high


@record
class EnvironmentResult:
    fleet: Fleet
    status: Status
    servers: tuple[ServerResult, ...]
    proxies: tuple[ProxyResult, ...]
    findings: tuple[Finding, ...]

    @property
    def name(self) -> str:
        return self.fleet.name

    @property
    def judged(self) -> tuple[Judged, ...]:
        return *self.servers, *self.proxies

    @property
    def worst_first(self) -> list[Judged]:
        """Without what is idle and fits."""
        return sorted((each for each in self.judged if not _is_idle(each)), key=_trouble, reverse=True)

    @property
    def is_past_a_limit(self) -> bool:
        """Whether any overrun is of more than the headroom."""
        mild = {(Rule.OVER_BUDGET, each.server.id) for each in self.servers if each.severity is Severity.HEADROOM}
        return any(each.kind is Kind.OVER and (each.rule, each.subject) not in mild for each in self.findings)


class Offer(NamedTuple):
    """A remedy as a report lists it."""

    number: int  # what `fix --pick` takes
    environment: str
    target: Server | Proxy
    remedy: Remedy


@record
class Result:
    status: Status
    environments: tuple[EnvironmentResult, ...]
    scan_findings: tuple[Finding, ...] = ()  # those that belong to no environment
    files_read: int = 0
    fail_on: str = "incomplete"
    fail_on_in: Mapping[str, str] = field(default_factory=dict)  # by environment, where the config sets it

    def fail_on_for(self, environment: str) -> str:
        return self.fail_on_in.get(environment, self.fail_on)

    @property
    def offers(self) -> list[Offer]:
        remedies = [
            (env.name, each.target, remedy)
            for env in self.environments
            for each in env.worst_first
            for remedy in each.remedies
        ]
        return [Offer(number, *remedy) for number, remedy in enumerate(remedies, 1)]

    @property
    def findings(self) -> list[Finding]:
        return [*self.scan_findings, *(finding for env in self.environments for finding in env.findings)]
