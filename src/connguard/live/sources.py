"""What the flags name. Nothing else is contacted."""

from dataclasses import dataclass, field


@dataclass(slots=True, frozen=True)
class Cluster:
    kubeconfig: str  # one path, or several as KUBECONFIG lists them
    context: str | None = None
    namespaces: tuple[str, ...] = ()  # none: all


@dataclass(slots=True, frozen=True)
class Account:
    profile: str | None = None
    region: str | None = None


@dataclass(slots=True, frozen=True)
class SqlServer:
    name: str  # of a database or pooler in the report
    dsn: str = field(repr=False)


@dataclass(slots=True, frozen=True)
class Prometheus:
    url: str = field(repr=False)
    token: str = field(repr=False)
    series: tuple[tuple[str, str], ...] = ()  # the name of a database or pooler, and the labels of its series


@dataclass(slots=True, frozen=True)
class Sources:
    cluster: Cluster | None
    account: Account | None
    servers: tuple[SqlServer, ...]
    timeout: int  # seconds, for each request
    prometheus: Prometheus | None = None
    days: int = 0  # of history
