"""One environment with everything joined: the calculator's only input. It knows no platform."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field, replace
from datetime import date
from typing import NamedTuple

from connguard.model.findings import Finding
from connguard.model.hazards import Hazard, SessionUse
from connguard.model.pooling import Traits
from connguard.model.ranges import ZERO, Range, smallest, total
from connguard.model.records import frozen_record, record
from connguard.model.source import Source
from connguard.model.values import Value

DEFAULT_HEADROOM = 20  # percent


@frozen_record
class Link:
    """Where connections go. With several targets it is one of them, and each is charged [0, the peak]."""

    targets: tuple[str, ...]  # ids of servers or proxies
    why: str = field(default="", compare=False)  # "DB_HOST refers to aws_db_instance.main"
    outlet: int | None = 0  # which of a proxy's outlets; None: any of them
    assumed: bool = False
    limit: Range | None = field(default=None, compare=False)  # what a sidecar tunnel lets through
    login: tuple[str | None, str | None] = field(default=(None, None), compare=False)  # the database and user


@record
class Connection:
    """All that one instance of a client opens over one link."""

    link: Link
    pool: Range  # the main pool: one process's maximum before overflow
    processes: Range
    per_instance: Range
    threads: Range | None = None
    migrates: bool = False
    logins: tuple[tuple[str | None, str | None], ...] = ()  # the database and user of each pool
    refused: tuple[Range, Range] | None = None  # what one instance wants, and the lower limit of its way there
    places: tuple[Source, ...] = ()  # the calls in the source that open its pools


class Account(NamedTuple):
    """A limit on instances that several clients fill together."""

    region: str
    limit: Range
    doubt: Range | None = None  # from 0 to 1, if its region is not known and so may be that of another account


@record
class Client:
    """A workload. One without connections is listed and not counted."""

    id: str
    name: str
    kind: str
    source: Source | None
    instances: Range
    surge: Range = ZERO  # instances that a rollout adds
    connections: tuple[Connection, ...] = ()
    why: str = ""  # why it is counted, or why not
    unit: str = ""
    account: Account | None = None  # the limit that its instances come out of
    shares_limit: bool = False  # that limit is its only cap
    is_function: bool = False
    code: str | None = None  # the folder whose source was read
    code_candidates: tuple[str, ...] = ()
    qualifier: str = ""  # tells it from another of the same name
    aliases: tuple[str, ...] = ()  # further names that the config may use for it
    fewest: int = 0  # no cap may be lower than this
    rest: Range | None = None  # its instances at rest; None: all of them
    rest_surge: Range = ZERO  # what a rollout adds to `rest`
    settings: tuple[Value, ...] = field(default=(), compare=False)  # the variables, arguments, files or inputs it gets
    pointers: Mapping[str, str] = field(default_factory=dict)  # by config key: a pointer to the likely number, as YAML
    requests: Range | None = None  # how many one instance serves at once, where that is written
    # Each with the links that it may take. The first call searches its source.
    session_uses: Callable[[], Sequence[tuple[SessionUse, Sequence[Link]]]] = field(default=tuple, compare=False)

    @property
    def peak_instances(self) -> Range:
        return self.instances if self.surge is ZERO else total((self.instances, self.surge), "instances at peak")

    def at_rest(self) -> "Client":
        """With nothing scaled up and no job running."""
        if self.rest is None:
            return self
        rest = self.rest if self.rest.high <= self.instances.low else smallest((self.instances, self.rest))
        surge = self.rest_surge if self.rest_surge.high <= self.surge.low else smallest((self.surge, self.rest_surge))
        return replace(self, instances=rest, surge=surge, rest=None, shares_limit=False)

    @property
    def targets(self) -> set[str]:
        """The ids of all that it may connect to."""
        return {target for connection in self.connections for target in connection.link.targets}


@record
class Quota:
    name: str
    clients: frozenset[str]  # ids
    limit: Range
    doubtful: frozenset[str] = frozenset()  # ids of those that may count toward it too
    kind: str = ""  # "role" or "database" for a limit that the server enforces

    @property
    def key(self) -> object:
        """The same in all environments that share it. An environment's own entry in the config is its own part."""
        return self.name, self.kind or self.limit.source


@record
class Acceptance:
    peak: Range
    reason: str
    until: date | None


@record
class Server:
    id: str
    name: str
    source: Source | None
    max_connections: Range
    reserved: Range
    headroom: Range
    admin: Range | None = None  # None: it follows max_connections
    others: tuple[Range, ...] = ()  # each labelled with its name
    quotas: tuple[Quota, ...] = ()
    accept: Acceptance | None = None
    engine: str | None = None
    machine: str = ""
    primary: str | None = None  # the writer's id, on a replica
    expects_clients: bool = True
    qualifier: str = ""  # tells it from another of the same name
    ignored: bool = False
    match: tuple[str, ...] = ()  # for one that is known only by a host or secret: the `match` that would declare it
    shared_as: frozenset[str] = frozenset()  # servers of other environments with one of these names are this one
    perhaps_as: frozenset[str] = frozenset()  # those of `shared_as` that may as well mean two servers


@record
class Outlet:
    link: Link
    cap: Range | None = None  # for one process
    share: Range | None = None  # a percentage of the server's ceiling
    kept: Range | None = None  # what one process holds open without demand
    follows: int | None = None  # the outlet whose clients it serves too


@record
class Proxy:
    """A pooler, linked."""

    id: str
    name: str
    source: Source | None
    outlets: tuple[Outlet, ...]
    instances: Range
    surge: Range = ZERO
    client_limit: Range | None = None  # for one process
    is_sidecar: bool = False
    mode: str = ""
    wait_seconds: Range | None = None
    shared_as: frozenset[str] = frozenset()  # as for a Server
    qualifier: str = ""  # likewise
    traits: Traits = field(default_factory=Traits)

    @property
    def targets(self) -> set[str]:
        return {target for outlet in self.outlets for target in outlet.link.targets}

    @property
    def takes_a_share(self) -> bool:
        """Its size moves with the server's ceiling."""
        return any(outlet.share for outlet in self.outlets)


def reached_from(targets: Iterable[str], proxies: Mapping[str, Proxy]) -> set[str]:
    """These ids, and those of all that stands behind the poolers among them."""
    reached = set(pending := list(targets))
    for id in pending:
        further = proxies[id].targets - reached if id in proxies else set()
        reached |= further
        pending += further
    return reached


class Declared(NamedTuple):
    """A figure of connguard.yaml, beside the one that it takes the place of."""

    section: str  # "workloads", "databases" or "poolers"
    id: str
    name: str
    key: str
    figure: Range
    found: Range
    reason: str = ""


@record
class Fleet:
    name: str
    clients: tuple[Client, ...]
    servers: Mapping[str, Server]  # by id
    proxies: Mapping[str, Proxy] = field(default_factory=dict)
    rollouts: Range | None = None  # how many deploy at once, or a percentage of them; None: all
    findings: tuple[Finding, ...] = ()
    units: tuple[str, ...] = ()
    muted: frozenset[str] = frozenset()  # advice rules that are switched off
    placements: Mapping[str, str] = field(default_factory=dict)  # by unit: why it is in this environment
    declared: tuple[Declared, ...] = ()
    site: str = ""  # as for an Environment
    hazards: tuple[Hazard, ...] = ()
