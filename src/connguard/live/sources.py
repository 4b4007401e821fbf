"""What the flags name. Nothing else is contacted."""

from dataclasses import field

from connguard.model.records import frozen_record


@frozen_record
class Cluster:
    kubeconfig: str  # one path, or several as KUBECONFIG lists them
    context: str | None = None
    namespaces: tuple[str, ...] = ()  # none: all


@frozen_record
class Account:
    profile: str | None = None
    region: str | None = None


@frozen_record
class SqlServer:
    name: str  # of a database or pooler in the report
    dsn: str = field(repr=False)


@frozen_record
class Prometheus:
    url: str = field(repr=False)
    token: str = field(repr=False)
    series: tuple[tuple[str, str], ...] = ()  # the name of a database or pooler, and the labels of its series


@frozen_record
class Sources:
    cluster: Cluster | None
    account: Account | None
    servers: tuple[SqlServer, ...]
    timeout: int  # seconds, for each request
    prometheus: Prometheus | None = None
    days: int = 0  # of history
