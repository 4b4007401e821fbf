"""Where a value says that a connection goes."""

import re
from collections.abc import Iterator
from dataclasses import replace

from connguard.containers import connection_strings
from connguard.containers.connection_strings import Connection, Notation
from connguard.containers.variable_names import Role, classify
from connguard.formats.masked import HOLE, HOLES, Mask
from connguard.formats.secret_names import secret_in
from connguard.model.address import CLOUD_SQL, CONFIG_MAP, LOCAL_HOSTS, RDS, SERVICE, Address
from connguard.model.containers import Endpoint
from connguard.model.patterns import regex
from connguard.model.values import Map, Partial, Unknown, Value, concatenate

_MIXED = regex(r"(?=.*[A-Z])(?=.*[a-z])(?=.*[0-9]).*")
_PLAIN_NAME = regex(r"[\w.@+ -]{1,128}")
_SERVICE_WITH_HOLES = regex(rf"(?=.*[a-z])[a-z0-9{HOLES}-]{{1,63}}")  # its own manifest spells it alike
_PARTLY_KNOWN_HOSTS = (
    (SERVICE, re.compile(r"([a-z0-9-]+)\.[^.]+\.svc(?:\..*)?")),
    (RDS, re.compile(r"([a-z0-9-]+)\.(?!cluster-ro-)[^.]+\.[^.]+\.rds\.amazonaws\.com")),
)


def read_endpoint(label: str, value: Value) -> Endpoint:
    """Any URL, DSN, host, socket path, Cloud SQL connection name, JSON secret or reference, known or partly known."""
    mask = Mask()
    secret = secret_in(value.spelling())
    found = Connection(Notation.HOST) if secret else read_connection(value, mask)
    if found.notation is not Notation.URL and _may_be_a_password(label, value.spelling().strip()):
        found = found._replace(host="")
    addresses = (*_addresses(found, mask), *([secret] if secret else ()), *value.refs, *_of_options(value))
    endpoint = Endpoint(
        label=label,
        source=value.source,
        host=known(found.host),
        port=port_number(found.port),
        database=known(found.database),
        user=known(found.user),
        engine=found.engine,
        addresses=tuple(dict.fromkeys(addresses)),
        choices=tuple(read_endpoint(label, choice) for choice in _choices(value, found, mask)),
    )
    endpoint.standbys = tuple(
        replace(endpoint, host=known(host), port=port_number(port), addresses=mask.refs(host), choices=())
        for host, port in found.standbys
        if known(host) or mask.refs(host)
    )
    return endpoint


def _may_be_a_password(label: str, text: str) -> bool:
    """A lone word where a URL belongs, or one that mixes letters and digits as no host does. It must not be printed."""
    is_lone = re.fullmatch(r"[^.:/=${\s]+", text) is not None and text not in LOCAL_HOSTS
    return is_lone and (classify(label).role is Role.URL or bool(_MIXED.fullmatch(text)))


def read_stored(address: Address, value: Value) -> Endpoint:
    """What a secret holds. A lone word is a host only if the secret says so: it may as well be the password."""
    says_where = classify(address.key or address.name.rpartition("/")[2]).role in (Role.URL, Role.HOST)
    if says_where or not (address.is_secret or address.kind == CONFIG_MAP) or read_connection(value, Mask()).is_sql:
        return read_endpoint("", value)
    return Endpoint(addresses=value.refs)


def read_connection(value: Value, mask: Mask) -> Connection:
    if isinstance(value, Map):
        return connection_strings.from_fields((key, mask.hide(field)) for key, field in value.entries().items())
    return connection_strings.parse(mask.hide(value))


def known(name: str | None) -> str | None:
    """A host, database or user name, unless part of it is unknown or a placeholder that nothing filled in."""
    return (
        name if name and (_PLAIN_NAME.fullmatch(name) or re.fullmatch("[0-9a-f]*:[0-9a-f]*:[0-9a-f:]+", name)) else None
    )


def port_number(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch("[0-9]{1,5}", text) else None


def _addresses(found: Connection, mask: Mask) -> Iterator[Address]:
    if known(found.instance):
        yield Address(CLOUD_SQL, found.instance, known(found.project) or "")
    yield from mask.refs(found.instance + found.host)
    if HOLE.search(found.host):
        if _SERVICE_WITH_HOLES.fullmatch(found.host):
            yield Address(SERVICE, mask.restore(found.host, None).spelling())
        yield from (
            Address(kind, name[1]) for kind, host in _PARTLY_KNOWN_HOSTS if (name := host.fullmatch(found.host))
        )


def _choices(value: Value, found: Connection, mask: Mask) -> list[Value]:
    """The value with each of the alternatives for it, or for its host. An empty one opens no connection."""
    if isinstance(value, Partial):
        holes = (mask.restore(hole, None) for hole in HOLE.findall(found.instance + found.host))
        if fork := next((hole for hole in holes if isinstance(hole, Unknown) and hole.options), None):
            return [
                concatenate([option if part is fork else part for part in value.parts], value.source)
                for option in _choices(fork, found, mask)
            ]
    return [option for option in value.options if option.spelling()] if isinstance(value, Unknown) else []


def _of_options(value: Value) -> Iterator[Address]:
    for option in value.options if isinstance(value, Unknown) else ():
        yield from option.refs
