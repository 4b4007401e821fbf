"""What adapters emit: statements about one resource each, joined later by their addresses."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field
from enum import Enum, auto
from typing import NamedTuple

from connguard.model.address import Address
from connguard.model.containers import Container, Endpoint
from connguard.model.findings import Finding
from connguard.model.pooling import Traits
from connguard.model.ranges import ONE, ZERO, Range
from connguard.model.records import record
from connguard.model.source import Source
from connguard.model.values import ABSENT, Value

Surge = Callable[[Range], Range]  # from the steady instance count to the instances that a rollout adds


def no_surge(instances: Range) -> Range:
    return ZERO


class Scale(Enum):
    """Where a workload's count comes from when the workload itself does not hold it."""

    PER_NODE = auto()  # `nodes` in the config
    ACCOUNT = auto()  # what reservations leave of `lambda_account_limit`


@record
class Workload:
    id: str  # the same from run to run; a Terraform id ends with the resource's address
    name: str  # the deployed name when it is known, else the name in the file
    kind: str  # for people: "Deployment", "Lambda function"
    source: Source | None
    instances: Range | Scale
    surge: Surge = no_surge
    containers: tuple[Container, ...] = ()
    addresses: tuple[Address, ...] = ()  # by which scalers find it
    identity: Address | None = None  # two units that share one deploy the same thing; None if the name is unknown
    aliases: tuple[str, ...] = ()  # further names that the config may use for it
    namespace: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)  # of its pods
    template: tuple[Address, ...] = ()  # the Template or Workload that holds its containers, when it has none
    unless: tuple[Address, ...] = ()  # it is left out if another workload has one of these, or runs it
    fewest: Range | None = None  # the minimum that is set beside its maximum; None: `instances` is a fixed count
    is_job: bool = False  # it runs to completion, so not at rest
    drifts: str = ""  # why something else may raise its count, if no scaler is in sight
    copies: Range = ONE  # when a count or for_each is unknown, or it runs in several regions
    attachments: tuple[Endpoint, ...] = ()  # databases that the platform connects it to
    admissions: Callable[[], Sequence[Endpoint]] = tuple  # rights and network rules that let it in; slow to find
    code: tuple[str, ...] = ()  # folders or files that its manifest builds or packs it from
    dockerfile: str | None = None  # what builds `code`. None: the usual one in that folder; empty: a buildpack
    in_cluster: bool = True  # false: a database that it runs may be that of any client that names none
    is_function: bool = False  # serves one request at a time
    reserves: Range = ZERO  # what it takes out of the account's shared limit
    region: str = ""  # each has a limit of its own; with ${...} when it is not known, and empty when nothing says
    requests: Range | None = None  # how many one instance serves at once, where that is written


@record
class Template:
    """Containers kept apart from the workloads that run them, such as an ECS task definition."""

    addresses: tuple[Address, ...]
    containers: tuple[Container, ...]


class Effect(Enum):
    RAISES = auto()  # the count is the largest of the workload's own and every such maximum
    TRIGGERS = auto()  # the count is at most the sum of all triggers; an unbounded one has an unlimited maximum
    SCHEDULES = auto()  # a trigger that leaves it idle at rest


@record
class Scaler:
    """A target whose name is not known has no addresses, and leaves a gap if it could raise a count."""

    id: str
    source: Source | None
    target: tuple[Address, ...]  # alternatives, the likeliest first
    maximum: Range = ZERO
    effect: Effect = Effect.RAISES
    fewest: Range | None = None  # the minimum that is set beside the maximum
    is_additional: bool = False  # it may come on top of another scaler of its target, as a scheduled action does
    wrap_surge: Callable[[Surge], Surge] | None = None  # for a controller that changes how the target rolls out


@record
class Callers:
    """Triggers that are slow to find, and are asked for only if some function has a queue's limit to lose."""

    find: Callable[[Callable[[Value], Iterable[Value]]], Iterable[Scaler]]  # given a way to see through aliases


@record
class Alias:
    """A name that stands for a value: a ConfigMap, secret, parameter, DNS record, data source or output."""

    addresses: tuple[Address, ...]
    value: Callable[[], Value]  # called only when something refers to it


@record
class Service:
    name: str
    namespace: str
    selector: Mapping[str, str]
    ports: Mapping[int, int] = field(default_factory=dict)  # its own port to the pod's, where both are numbers


@record
class Unread:
    """A remote module, chart or release. It is a client of unknown size if its inputs show a sign of SQL."""

    id: str
    name: str
    kind: str
    source: Source | None
    inputs: Value
    why: str  # "its chart is not in the repository"
    namespace: str = ""
    copies: Range = ONE  # as for a Workload


@record
class Database:
    """One server with its own connection slots: a writer, a replica or a reader endpoint."""

    id: str
    name: str
    source: Source | None
    max_connections: Range
    reserved: Range
    engine: str | None = None
    addresses: tuple[Address, ...] = ()
    identity: Address | None = None
    primary: tuple[Address, ...] = ()  # set on a replica
    managed: bool = True  # false inside a cluster, where a client has to name it
    machine: str = ""  # its instance class, tier or plan
    namespace: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)  # of its pods, for Services to select


class Login(NamedTuple):
    """What a pooler keeps a separate pool for. None is a name that could not be read."""

    database: str | None
    user: str | None
    via: str = ""  # the secret or variable behind unknown names: equal ones are the same login


@record
class Route:
    """A pooler's way to one server, capped by `cap`, by `share`, or by neither."""

    endpoint: Endpoint
    databases: tuple[str, ...] = ("*",)  # the names that clients ask for to get here
    cap: Callable[[Sequence[Login]], Range] | None = None  # for one pooler process, given its distinct logins
    share: Range | None = None  # a percentage of the server's ceiling
    kept: Callable[[Sequence[Login]], Range] | None = None  # what one process holds open without demand
    further: tuple["Route", ...] = ()  # to other servers that the same clients reach, such as replicas


@record
class Pooler:
    id: str
    name: str
    source: Source | None
    routes: tuple[Route, ...]
    client_limit: Range | None = None  # for one process; None when there is none
    instances: Range = ONE
    surge: Surge = no_surge
    mode: str = ""  # "session", "transaction" or "statement", when known
    addresses: tuple[Address, ...] = ()
    ports: tuple[int, ...] = ()  # where it listens; this tells it from a server or sidecar at the same address
    passes_through: bool = False  # a tunnel: its clients count as the server's own
    wait_seconds: Range | None = None  # how long a client queues for a server connection
    namespace: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    traits: Traits = field(default_factory=Traits)


@record
class LoginLimit:
    """The connection limit of one role, or of one database within a server."""

    kind: str  # "role" or "database"
    name: str
    limit: Range
    engine: str
    servers: tuple[str, ...] = ()  # ids; none when the files do not say which server has it


Fact = Workload | Template | Scaler | Callers | Alias | Service | Unread | Database | Pooler | LoginLimit | Finding


@record
class Unit:
    """The facts of one thing that is deployed as a whole: a root with its var file, an overlay, a loose file."""

    label: str  # for people, and unique in a scan: "terraform (prod.tfvars)"
    facts: Sequence[Fact]
    why: str = ""  # the rule that put it in its environment


@record
class Environment:
    name: str
    units: Sequence[Unit]
    configured_as: str = ""  # its key under `environments:`, which split environments share; else its name
    overrides: Value = ABSENT  # live figures that take the place of top-level settings
    unassigned: bool = False  # units that no configured environment takes in: a gap if they hold a client
    site: str = ""  # environments with one site are forms of one deployment, and never run together; empty: its name
    cluster_of: str = ""  # the environment that it is one of several clusters or regions of
