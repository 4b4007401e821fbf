"""Google's Auth Proxies, which open one server connection for each client."""

import re
from collections.abc import Iterator, Sequence
from itertools import count, repeat

from connguard.catalog import Row
from connguard.containers.servers.commands import commands
from connguard.containers.servers.files import variable
from connguard.containers.start_commands import program
from connguard.formats.masked import HOLE, Mask
from connguard.model.address import ALLOYDB, CLOUD_SQL, Address
from connguard.model.containers import Endpoint, Runtime
from connguard.model.facts import Pooler, Route, Workload
from connguard.model.patterns import regex
from connguard.model.values import Value

_TAKES_A_VALUE = regex(r"--?(p|port|instances|max[-_]connections|a|address|c|credentials?[-_]file|u|unix-socket|dir)")
_OWN_PORT = regex(r"(?:=tcp:(?:.*:)?|[?&]port=)([0-9]{1,5})")
_INSTANCE = regex(
    r"(?P<project>[^:/]+(?::[^:/]+)?):[^:/]+:(?P<cloud_sql>[^:/]+)|projects/.+/instances/(?P<alloydb>[^/]+)"
)


def tunnel(runtime: Runtime, workload: Workload, image: Row) -> Iterator[Pooler]:
    flags, instances = _arguments(runtime)
    prefix = image["prefix"]
    instances = instances or _from_variables(runtime, prefix + image["instances"]) or [Value(runtime.source)]
    most = flags.get("max_connections") or variable(runtime, f"{prefix}MAX_CONNECTIONS")
    limit = most.count("max-connections") if most.integer() else None
    mask = Mask()
    listed = [(text, each) for each in instances for text in mask.hide(each).split(",")]
    routes = []
    for text, value in listed:
        addresses = (*_named(text), *mask.refs(text), *value.refs)
        routes.append(
            Route(Endpoint("its instance", value.source, port=image["server_port"], addresses=addresses, limit=limit))
        )
    first_port = flags.get("port") or flags.get("p") or variable(runtime, f"{prefix}PORT")
    # Unless told otherwise it listens on loopback, where a Service for its pod does not reach it.
    address = flags.get("address") or flags.get("a") or variable(runtime, f"{prefix}ADDRESS")
    is_reachable = len(workload.containers) < 2 or address.present or any("0.0.0.0" in text for text, _ in listed)
    yield Pooler(
        workload.id,
        workload.name,
        workload.source,
        tuple(routes),
        ports=_ports([text for text, _ in listed], first_port.integer()),
        passes_through=True,
        namespace=workload.namespace,
        labels=workload.labels if is_reachable else {},
    )


def _ports(instances: Sequence[str], first: int | None) -> tuple[int, ...]:
    """One for each instance: its own, or the next from `first`. Empty if any follows from an engine not in sight."""
    counted = count(first) if first else repeat(0)
    ports = tuple(int(own[1]) if (own := _OWN_PORT.search(text)) else next(counted) for text in instances)
    return ports if all(ports) else ()


def _arguments(runtime: Runtime) -> tuple[dict[str, Value], list[Value]]:
    found = commands(runtime)
    words = next(
        (command for command in found if command and "proxy" in program(command[0])), found[0] if found else ()
    )
    flags: dict[str, Value] = {}
    instances = []
    pending = iter(words)
    for word in pending:
        mask = Mask()
        text = mask.hide(word)
        name, equals, rest = text.partition("=")
        if _TAKES_A_VALUE.fullmatch(name):
            value = mask.restore(rest, word.source).with_refs(word.refs) if equals else next(pending, Value())
            flags[name.lstrip("-").replace("-", "_")] = value
            if name.endswith("instances"):
                instances.append(value)
        elif not text.startswith("-") and (_named(text) or HOLE.search(text)):
            instances.append(word)
    return flags, instances


def _from_variables(runtime: Runtime, name: str) -> list[Value]:
    pattern = re.compile(rf"{name}(_[0-9]+)?|INSTANCES")
    return [value for key, value in sorted(runtime.env.items()) if pattern.fullmatch(key)]


def _named(text: str) -> tuple[Address, ...]:
    found = _INSTANCE.fullmatch(re.split("[=?]", text.strip())[0])
    if not found or HOLE.search(found["cloud_sql"] or found["alloydb"]):
        return ()
    if not found["cloud_sql"]:
        return (Address(ALLOYDB, found["alloydb"]),)
    return (Address(CLOUD_SQL, found["cloud_sql"], "" if HOLE.search(found["project"]) else found["project"]),)
