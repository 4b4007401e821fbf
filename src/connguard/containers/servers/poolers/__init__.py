"""Poolers other than PgBouncer. Each module has `read`, which turns a container into a Reading."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import partial
from importlib import import_module

from connguard.capacity.pool_rules import PoolRule, mode_of, routes_of
from connguard.catalog import Row, table
from connguard.containers.endpoints import read_endpoint
from connguard.containers.servers import image_version, unmodelled
from connguard.containers.servers.commands import Words, commands
from connguard.containers.servers.files import mounted, named_file
from connguard.containers.start_commands import program
from connguard.model import ranges
from connguard.model.containers import Endpoint, Runtime
from connguard.model.errors import UnreadableError
from connguard.model.facts import Login, Pooler, Route, Workload
from connguard.model.findings import Finding
from connguard.model.pooling import Traits
from connguard.model.ranges import Range
from connguard.model.records import record
from connguard.model.values import Unknown, Value


@record
class Reading:
    rules: Sequence[PoolRule]
    port: int | None
    client_limit: Range | None = None
    tracks_prepared: bool | None = None
    settings: Mapping[str, Value] = field(default_factory=dict)  # those in the catalog's `session_settings` are kept
    doubt: str = ""  # why the running pooler may differ from its file
    probe: Login | None = None  # by which its health check, if it has one, logs in


def pooler(runtime: Runtime, workload: Workload, image: Row) -> Iterator[Pooler | Finding]:
    if any(last and program(last[0]) in table("servers")["client_tools"] for last in commands(runtime)[-1:]):
        return  # a job that borrows the image
    kind = image["kind"]
    facts = {**table("poolers")[kind], **image}
    traits = Traits(kind, image_version(runtime.image), pins=facts.get("pins", False))
    try:
        reading: Reading = import_module(f"{__name__}.{kind}").read(runtime, workload, facts)
        if not (routes := routes_of(reading.rules)):
            raise UnreadableError("it names no server", runtime.source)
    except UnreadableError as error:
        yield replace(unmodelled.uncapped(runtime, workload, facts["product"]), traits=traits)
        yield unmodelled.unread(runtime, workload, facts["product"], f"whose configuration was not read: {error.cause}")
        return
    if reading.doubt:
        yield unmodelled.unread(runtime, workload, facts["product"], reading.doubt)
    kept = {
        key: value.spelling() for key, value in reading.settings.items() if key in facts.get("session_settings", ())
    }
    yield Pooler(
        workload.id,
        workload.name,
        workload.source,
        tuple(_probed(route, reading.probe) for route in routes) if reading.probe else routes,
        reading.client_limit,
        mode=mode_of(reading.rules),
        ports=(reading.port,) if reading.port else (),
        namespace=workload.namespace,
        labels=workload.labels,
        traits=replace(traits, tracks_prepared=reading.tracks_prepared, settings=kept),
    )


def _probed(route: Route, probe: Login) -> Route:
    def with_or_without(figure: Callable[[Sequence[Login]], Range], logins: Sequence[Login]) -> Range:
        without, probed = figure(logins), figure([*logins, probe] if logins else ())
        return without if without.ends == probed.ends else ranges.one_of((without, probed), "with its health check")

    cap, kept = (figure and partial(with_or_without, figure) for figure in (route.cap, route.kept))
    return replace(route, cap=cap, kept=kept, further=tuple(_probed(each, probe) for each in route.further))


def every_word(runtime: Runtime) -> Words:
    return [word for command in commands(runtime) for word in command]


def config_file(runtime: Runtime, named: Value, usual: str) -> Value:
    """The file that it is told to read, else the usual one, else any of that name. Absent if none is mounted."""
    path = named.spelling() or usual
    anywhere = f"*/{path.rpartition('/')[2]}"  # a start script or an init container may copy it into place
    places = [*mounted(runtime, path), *mounted(runtime, anywhere), *mounted(runtime, f"{anywhere}.t*pl*")]
    readable = [content for _, content in places if not isinstance(content, Unknown)]
    if (places and not readable) or (named.present and not places):
        raise UnreadableError("it is not in the scanned files", named_file(runtime, named)[0][1].source)
    return readable[0] if readable else Value(runtime.source)


def required(content: Value) -> Value:
    if not content.present:
        raise UnreadableError("it is not in the scanned files", content.source)
    return content


def server_at(host: Value, port: Value, engine: str = "postgres") -> Endpoint:
    endpoint = read_endpoint("its server", host)
    return replace(endpoint, port=port.integer() or endpoint.port or table("poolers")["ports"][engine], engine=engine)
