"""The distinct connections that a container's variables and attachments spell."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from connguard.catalog.words import split, words
from connguard.clients.settings.sql_variables import Variable, is_database_resource, names_a_database, only_mentions
from connguard.containers.endpoints import known, port_number, read_endpoint
from connguard.containers.variable_names import Group, Role
from connguard.formats.secret_names import secret_named
from connguard.model.address import CLOUD_SQL, EXPORT, LOCAL_HOSTS, RESOURCE, Address
from connguard.model.containers import Endpoint
from connguard.model.values import ABSENT, Unknown, Value

_USUAL_PORTS = (None, 5432, 3306)
_NAMES_A_SECRET = frozenset({"NAME", "ID", "ARN", "PATH", "PARAMETER", "PARAM", "SSM"})


@dataclass(slots=True, eq=False)
class Target:
    """One connection, under all the names that spell it."""

    endpoint: Endpoint
    group: Group = frozenset()
    names: tuple[str, ...] = ()
    value: Value = ABSENT  # its connection string, if it has one
    place: frozenset[tuple[str, bool]] = frozenset()  # the database resources that its host refers to
    is_attached: bool = False

    @property
    def is_for_migrations(self) -> bool:
        return bool(self.group & words("migration"))


def without_foreign(variables: Sequence[Variable]) -> list[Variable]:
    """DB_HOST and DB_POOL are Mongo's too, once DB_TYPE says mongodb."""
    foreign = {variable.group for variable in variables if variable.role is Role.FOREIGN}
    if not foreign:
        return list(variables)
    foreign -= {variable.group for variable in variables if _is_certain(variable)}
    return [variable for variable in variables if variable.role is not Role.FOREIGN and variable.group not in foreign]


def _is_certain(variable: Variable) -> bool:
    is_place = variable.role in (Role.HOST, Role.DRIVER)
    by_reference = any(map(is_database_resource, variable.value.refs))
    return variable.role is Role.URL or (is_place and bool(variable.engine or by_reference))


def sign_among(variables: Sequence[Variable], unread: Sequence[Unknown]) -> str:
    """Why these show a client of a SQL database; empty if they do not."""
    for variable in sorted(variables, key=lambda variable: variable.role.value):
        is_weak = variable.role in (Role.PORT, Role.DATABASE) and not variable.engine
        if (
            variable.is_sql
            and not only_mentions(variable)
            and (not is_weak or any(map(names_a_database, variable.value.refs)))
        ):
            return f"{variable.name} is set"
    named = (ref for source in unread for ref in source.refs if names_a_database(ref))
    return next((f"it reads {ref.name}, which is named for a database" for ref in named), "")


def targets_of(
    variables: Sequence[Variable], unread: Sequence[Unknown] = (), attachments: Sequence[Endpoint] = ()
) -> list[Target]:
    """The main connection comes first. Empty if no variable says where one goes; see `fallback`."""
    targets: list[Target] = []
    places = [variable for variable in variables if variable.role in (Role.URL, Role.HOST)]
    for variable in sorted(places, key=lambda variable: (variable.role.value, len(variable.group), variable.name)):
        new = _target(variable, variables)
        if same := next((old for old in targets if _is_same(old, new, variable.role)), None):
            same.endpoint = combined(same.endpoint, new.endpoint)
            same.names += new.names
        else:
            targets.append(new)
    for attachment in attachments:
        _attach(attachment, targets, len(attachments) == 1)
    for target in targets:
        leads = [*_leads(_parts(target.group, variables, targets)), *_named_for_databases(unread, target, targets)]
        target.endpoint.addresses = tuple(dict.fromkeys((*target.endpoint.addresses, *leads)))
    return sorted(targets, key=lambda target: len(target.group))


def fallback(variables: Sequence[Variable], unread: Sequence[Unknown]) -> Target:
    """The one connection of a client that names no host: whatever its secrets and other settings give away."""
    refs = [ref for source in unread for ref in source.refs]
    addresses = (*filter(names_a_database, refs), *_leads(variables), *refs)
    source = next((value.source for value in (*(v.value for v in variables), *unread) if value.refs), None)
    return Target(_completed(Endpoint(source=source, addresses=tuple(dict.fromkeys(addresses))), variables))


def combined(first: Endpoint, second: Endpoint) -> Endpoint:
    return Endpoint(
        label=first.label or second.label,
        source=first.source or second.source,
        host=first.host or second.host,
        port=first.port or second.port,
        database=first.database or second.database,
        user=first.user or second.user,
        engine=first.engine or second.engine,
        addresses=tuple(dict.fromkeys(first.addresses + second.addresses)),
        limit=first.limit or second.limit,
        choices=first.choices or second.choices,
        standbys=first.standbys or second.standbys,
    )


def _target(variable: Variable, variables: Sequence[Variable]) -> Target:
    endpoint = read_endpoint(variable.name, variable.value)
    endpoint.engine = endpoint.engine or variable.engine
    if variable.role is Role.HOST or endpoint.host:
        parts = [part for part in variables if part.group <= variable.group and _agree(part.engine, endpoint.engine)]
        completed = _completed(endpoint, sorted(parts, key=lambda part: -len(part.group)))
        endpoint.user = completed.user  # a URL says all but, in JDBC, the user
        endpoint = completed if variable.role is Role.HOST else endpoint
    value = variable.value if variable.role is Role.URL else ABSENT
    return Target(endpoint, variable.group, (variable.name,), value, _place(endpoint))


def _place(endpoint: Endpoint) -> frozenset[tuple[str, bool]]:
    if endpoint.choices:
        return frozenset(place for choice in endpoint.choices for place in _place(choice))
    resources = [ref for ref in endpoint.addresses if is_database_resource(ref)]
    return frozenset((ref.name, "read" in ref.key.lower()) for ref in resources[:1])


def _completed(endpoint: Endpoint, parts: Sequence[Variable]) -> Endpoint:
    def text(role: Role) -> str | None:
        return next((part.value.text() for part in parts if part.role is role), None)

    engine = next((part.engine for part in parts if part.role is Role.DRIVER and part.engine != "other"), None)
    port, database, user = port_number(text(Role.PORT)), known(text(Role.DATABASE)), known(text(Role.USER))
    return combined(endpoint, Endpoint(port=port, database=database, user=user, engine=engine))


def _agree(first: object, second: object) -> bool:
    return not first or not second or first == second


def _is_same(old: Target, new: Target, role: Role) -> bool:
    one, other = old.endpoint, new.endpoint
    if not (_agree(one.engine, other.engine) and _agree(one.host, other.host) and _agree(old.place, new.place)):
        return False
    if role is Role.HOST and old.group == new.group:
        return True
    ports_agree = _agree(one.port, other.port) if role is Role.HOST else _port(one) == _port(other)
    if not (ports_agree and _agree(one.database, other.database) and _agree(one.user, other.user)):
        return False
    same_server = bool((one.host and other.host) or (old.place and new.place) or _instances(one) & _instances(other))
    if role is Role.HOST:
        return same_server or bool(other.addresses and other.addresses[:1] == one.addresses[:1])
    if same_server and one.database and other.database:
        return _instances(one) == _instances(other)
    if isinstance(old.value, Unknown) and isinstance(new.value, Unknown) and old.value.refs:
        return old.value.refs == new.value.refs
    return old.value.spelling() == new.value.spelling() and old.value.refs == new.value.refs


def _port(endpoint: Endpoint) -> int | None:
    return None if endpoint.port in _USUAL_PORTS else endpoint.port


def _instances(endpoint: Endpoint) -> set[str]:
    return {address.name for address in endpoint.addresses if address.kind == CLOUD_SQL}


def _attach(attachment: Endpoint, targets: list[Target], is_alone: bool) -> None:
    names = {address.name for address in attachment.addresses}
    users = [target for target in targets if names.intersection(ref.name for ref in target.endpoint.addresses)]
    if not users:
        users = [target for target in targets if _may_use(target, attachment)]
        users = users if is_alone else users[:1]
    if not users:
        targets.append(Target(replace(attachment), is_attached=True))
    for target in users:
        by_address = _is_ip(target.endpoint.host) or any("ip_address" in ref.key for ref in target.endpoint.addresses)
        target.endpoint = combined(target.endpoint, replace(attachment, limit=None) if by_address else attachment)
        target.is_attached = True


def _may_use(target: Target, attachment: Endpoint) -> bool:
    """Whether nothing shows that the connection goes elsewhere."""
    host, attached = target.endpoint.host, _place(attachment)
    is_open = not target.is_attached and (host is None or host in LOCAL_HOSTS or _is_ip(host))
    return is_open and _agree(target.place, attached) and _agree(_instances(target.endpoint), _instances(attachment))


def _is_ip(host: str | None) -> bool:
    return host not in LOCAL_HOSTS and re.fullmatch(r"[0-9.]+", host or "") is not None


def _parts(group: Group, variables: Sequence[Variable], targets: Sequence[Target]) -> list[Variable]:
    """The variables of one connection: its own, and those of no other."""
    taken = {target.group for target in targets}
    return [v for v in variables if v.group == group or (v.group < group and v.group not in taken)]


def _leads(variables: Iterable[Variable]) -> Iterable[Address]:
    for variable in variables:
        if variable.role not in (Role.SECRET, Role.USER, Role.DATABASE, Role.PORT):
            continue
        refs = read_endpoint("", variable.value).addresses
        yield from (ref for ref in refs if ref.is_secret or ref.kind in (RESOURCE, EXPORT))
        parts, text = split(variable.name), variable.value.text()
        if text and not refs and "SECRET" in parts and parts[-1] in _NAMES_A_SECRET:
            yield secret_named(text)


def _named_for_databases(unread: Sequence[Unknown], target: Target, targets: Sequence[Target]) -> list[Address]:
    refs = (ref for source in unread for ref in source.refs)
    return list(filter(names_a_database, refs)) if target is targets[0] else []
