"""The settings that a person can turn, each with all that it sizes in any environment."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from connguard.model.fleet import Client, Connection, Fleet, Proxy
from connguard.model.ranges import INFINITE, LARGEST, Count, Range, Role
from connguard.model.source import Origin

Setting = tuple[object, ...]

_EDITABLE = (Origin.WRITTEN, Origin.DECLARED, Origin.DEFAULT, Origin.LIVE)
_FIXED = (Role.GIVEN, Role.CLUSTER)
_FUNCTION_POOL = 2  # one request may hold a transaction and ask for one more


def setting_of(leaf: Range) -> Setting:
    """Equal for all figures that one literal or one default gives."""
    if not leaf.source:
        return leaf.label, leaf.note, leaf.low
    return leaf.source, leaf.low, leaf.label if leaf.origin is Origin.DEFAULT else ""


@dataclass(slots=True, eq=False)
class Knob:
    kind: str
    leaf: Range
    lowest: int  # nothing lower can be deployed
    needed: Count = 0  # below this, threads wait for connections
    neediest: str = ""  # whose threads
    ample: Count = 0  # no more than this can be in use
    clients: dict[str, set[str]] = field(default_factory=dict)  # ids, by environment
    rivals: dict["Knob", None] = field(default_factory=dict)  # others in the same maximum, which come down with it
    surges: list[Range] = field(default_factory=list)  # for a rollout setting, what it has to keep above 0


class Knobs:
    def __init__(self, fleets: Sequence[Fleet]) -> None:
        self._by_setting: dict[Setting, Knob] = {}
        for fleet in fleets:
            for client in (client for client in fleet.clients if client.connections):
                self._add_client(client, fleet.name)
            for proxy in fleet.proxies.values():
                self._add(
                    "pooler-size", (leaf for leaf in _sizes(proxy) if not leaf.is_unlimited), fleet.name, proxy.id
                )
                self._add("capacity", proxy.client_limit.leaves() if proxy.client_limit else (), fleet.name, proxy.id)
            for server in fleet.servers.values():
                self._add("capacity", server.max_connections.leaves(), fleet.name, server.id)

    def get(self, leaf: Range) -> Knob | None:
        return None if leaf.operands or not leaf.is_exact else self._by_setting.get(setting_of(leaf))

    def _add_client(self, client: Client, environment: str) -> None:
        for connection in client.connections:
            for knob in self._add(
                "pool", _without(connection.per_instance, connection.processes), environment, client.id
            ):
                needed, ample = _use_of(knob.leaf, connection, client)
                if needed > knob.needed:
                    knob.needed, knob.neediest = needed, client.name
                knob.ample = max(knob.ample, ample)
        caps = self._add("cap", () if client.shares_limit else client.instances.leaves(), environment, client.id)
        for knob in caps:
            if client.instances.operation is LARGEST:
                knob.rivals |= dict.fromkeys(rival for rival in caps if rival is not knob)
            knob.lowest = max(knob.lowest, int(min(knob.leaf.low, client.fewest)))
        for knob in self._add("rollout", _without(client.surge, client.instances), environment, client.id):
            knob.surges.append(client.surge)

    def _add(self, kind: str, leaves: Iterable[Range], environment: str, id: str) -> list[Knob]:
        added = []
        for leaf in leaves:
            if leaf.is_exact and leaf.low and leaf.origin in _EDITABLE and leaf.role not in _FIXED:
                if not (knob := self._by_setting.get(setting := setting_of(leaf))):
                    knob = self._by_setting[setting] = Knob(kind, leaf, 0 if leaf.role is Role.OVERFLOW else 1)
                knob.lowest = max(knob.lowest, leaf.least)
                knob.clients.setdefault(environment, set()).add(id)
                added.append(knob)
        return added


def _use_of(leaf: Range, connection: Connection, client: Client) -> tuple[Count, Count]:
    """What a process's threads need of one setting, and the most that they or its requests can use."""
    users, pool = [each for each in (connection.threads, client.requests) if each], connection.pool
    if not users or any(setting_of(each) == setting_of(leaf) for figure in users for each in figure.leaves()):
        return 0, INFINITE  # where one setting gives both, they come down together
    least = min(each.low for each in users) if connection.threads else 0  # requests may well take turns
    most = max(min(each.high for each in users), _FUNCTION_POOL if client.is_function or client.requests else 0)
    if leaf.role is Role.OVERFLOW:
        return min(leaf.low, max(0, least - pool.low)), max(0, most - pool.low)
    if setting_of(pool.chosen()) == setting_of(leaf):
        return min(leaf.low, least), most
    return 0, INFINITE


def _sizes(proxy: Proxy) -> Iterator[Range]:
    sizes = (figure for outlet in proxy.outlets for figure in (outlet.cap, outlet.share) if figure)
    return (leaf for size in sizes for leaf in size.leaves())


def _without(figure: Range, part: Range) -> Iterator[Range]:
    if figure is not part:
        if not figure.operands:
            yield figure
        for operand in figure.operands:
            yield from _without(operand, part)
