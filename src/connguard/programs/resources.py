"""The things that a program makes, as the resources of a Terraform root."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from connguard.adapters.cloudformation.root import StackRoot
from connguard.adapters.cloudformation.stack import Stack, snake_case
from connguard.catalog import table
from connguard.code.values import Turn, either
from connguard.model import ranges
from connguard.model.ranges import ONE, Range
from connguard.model.source import Origin
from connguard.model.values import ABSENT, List, Map, Scalar, Unknown, Value, merged
from connguard.programs import spelling, wrappers
from connguard.programs.admissions import admitted
from connguard.programs.cdk import is_stack
from connguard.programs.detached import Detacher
from connguard.programs.outcome import Made, Outcome
from connguard.programs.recording import Recording
from connguard.programs.templates import Filling, part_id
from connguard.programs.things import Reference, Thing, parts_of, plain, prop, things_in

_FUNCTION = "aws_lambda_function"
_SERVERS = ("aws_db_instance", "aws_rds_cluster", "aws_db_proxy")
_SCALERS = ("aws_appautoscaling_target", "aws_appautoscaling_scheduled_action")


def outcome_of(run: Recording, things: Sequence[Thing]) -> Outcome:
    found, detacher = _Resources(run, things), Detacher()

    def detached(made: Iterable[Made]) -> list[Made]:
        return [one._replace(body=detacher.detached(one.body), region=detacher.detached(one.region)) for one in made]

    servers = {one.id for one in found.made if one.type in _SERVERS}
    hidden = [
        Unknown(thing.path[-1], "is given settings that are not known", thing.source)
        for thing in filter(wrappers.hides_its_props, things)
    ]
    lost = {one.name: detacher.unknown(one) for one in (*run.lost, *hidden)}
    return Outcome(
        run.inputs.launch,
        frozenset(address.name for address in run.inputs.asked),
        run.folder,
        detached(found.made),
        detached(found.wrappers()),
        admitted(things, servers),
        list(lost.values()),
    )


class _Resources:
    def __init__(self, run: Recording, things: Sequence[Thing]) -> None:
        self._run = run
        self.made: list[Made] = []
        self._names = Counter(_below_stack(thing) for thing in things if thing.is_resource)
        self._unread: dict[Thing, list[Value]] = {thing: [] for thing in things if wrappers.is_unread(thing)}
        for thing in things:
            owner = next((one for one in things_in(thing.owner) if one in self._unread), None)
            if owner and "proxy" not in thing.row.get("makes", ()):
                self._unread[owner].append(thing.props)
            elif thing.row:
                self.made += self._made_by(thing)
        self._add_templates([thing for thing in things if "cloudformation" in thing.row])
        self._add_invokers(things)

    def wrappers(self) -> Iterator[Made]:
        for thing, later in self._unread.items():
            for name, inputs in wrappers.inputs_of(thing, later):
                whole = self._resource(thing, f"{thing.id}/{name}".rstrip("/"), thing.kind, inputs)
                yield whole._replace(name=f"{whole.name}/{name}".rstrip("/"))

    def _made_by(self, thing: Thing) -> Iterator[Made]:
        if "kubernetes" in thing.row:
            own = {"apiVersion": Scalar(thing.row["kubernetes"]), "kind": Scalar(thing.kind.rpartition(".")[2])}
            manifest = merged(Map(own), spelling.as_kubernetes(thing.props))
            yield self._resource(thing, thing.id, thing.row["type"], Map({"manifest": manifest}, thing.source))
        elif "type" in thing.row:
            yield self._resource(thing, thing.id, thing.row["type"], spelling.as_terraform(thing.props))
        filling = Filling(thing, thing.props)
        for name in thing.row.get("makes", ()):
            part = table("programs")["parts"][name]
            items = filling.fill([part["each"]]).elements() if "each" in part else [ABSENT]
            for position, item in enumerate(items if filling.holds(part) else ()):
                body = filling._replace(item=item, position=position).fill(part.get("arguments", {}))
                if "shape" in part:
                    body = merged(filling.fill(table("programs")["shapes"][part["shape"]]), _present(body))
                if "with" in part:
                    body = merged(spelling.as_terraform(filling.fill(part["with"])), _present(body))
                body = merged(body, spelling.as_terraform(thing.overrides.get(f"@{name}", ABSENT)))
                yield self._resource(thing, part_id(thing, name, position), part["type"], _overridden(body, thing))

    def _resource(self, thing: Thing, id: str, type: str, body: Value) -> Made:
        outer = {turn for owner in things_in(thing.owner) for turn in owner.way}
        is_own = not outer or ("is_named" in thing.row and type not in _SCALERS)
        turns = [turn for turn in thing.way[1:] if is_own or turn not in outer]
        if type == _SCALERS[0] and turns and outer:  # the service may be left without it
            body = merged(body, Map({"max_capacity": either([prop(body, "max_capacity"), Scalar(0)], thing.source)}))
        if ignored := thing.added.get("ignored"):
            body = merged(body, Map({"lifecycle": Map({"ignore_changes": List(ignored)})}, body.source))
        name = _below_stack(thing)
        name = name if self._names[name] < 2 else "/".join(thing.path)
        region = next(
            (one for each in thing.lineage if (one := prop(prop(each.props, "env"), "region")).text()), ABSENT
        )
        address = id.removeprefix(f"{self._run.file}:")
        return Made(id, address, type, name, body, thing.source, _copies(turns), region)

    def _add_templates(self, things: Sequence[Thing]) -> None:
        """Constructs that are CloudFormation's own resources."""
        types = {plain(row["type"]): row["type"] for row in table("cloudformation")["resource"]}
        known = {thing.id.partition(":")[2]: thing for thing in things if thing.row["cloudformation"] in types}
        declared = {
            name: Map(
                {
                    "Type": Scalar(types[thing.row["cloudformation"]]),
                    "Properties": spelling.as_cloudformation(merged(thing.props, Map(thing.overrides, thing.source))),
                },
                thing.source,
            )
            for name, thing in known.items()
        }
        self._from_templates = {thing.id for thing in known.values()}
        root = StackRoot(Stack(Map({"Resources": Map(declared)}), self._run.file, {}), self._run.tree)
        for type in dict.fromkeys(row["as"] for row in table("cloudformation")["resource"]) if known else ():
            for resource in root.resources(type):
                own = self._resource(known[resource.name], resource.id, type, resource.body)
                self.made.append(own._replace(address=resource.address, source=resource.source))

    def _add_invokers(self, things: Sequence[Thing]) -> None:
        """Whatever is handed a function may invoke it, unless the catalog knows better."""
        functions = {one.id for one in self.made if one.type == _FUNCTION}
        harmless = re.compile(table("programs")["invokes_nothing"])
        idle = _rights_of_schedules(things) if functions else set()
        for thing in things if functions else ():
            is_known = "names" in thing.row or "type" in thing.row or thing.id in self._from_templates
            if is_known or thing.own.present or thing in idle or harmless.search(plain(thing.kind)):
                continue
            actions = [one.spelling().lower() for one in prop(thing.props, "actions").elements()]
            if thing.kind.endswith("PolicyStatement") and not any(
                re.search(r"invoke|:\*|^[*$]", one) for one in actions
            ):
                continue
            props = [item for key, item in thing.props.entries().items() if plain(key) != "environment"]
            given = [*(one for one in thing.arguments if not isinstance(one, Map)), *props]
            for one in (part for value in given for part in parts_of(value) if isinstance(part, Reference)):
                if one.thing.id in functions and "".join(map(plain, one.attributes)) in ("", "functionarn", "arn"):
                    body = Map({"function_name": one}, thing.source)
                    self.made.append(self._resource(thing, f"{thing.id}.{one.name}", "aws_lambda_permission", body))


def _rights_of_schedules(things: Sequence[Thing]) -> set[Thing]:
    """The statements of the roles by which a scheduler invokes its targets."""
    waiting = [
        value
        for thing in things
        if prop(thing.owner.otherwise(thing.props), "assumed_by").spelling().startswith(("scheduler.", "events."))
        for value in (thing.props, *thing.arguments)
    ]
    found: set[Thing] = set()
    while waiting:
        held = {
            one.thing for one in parts_of(waiting.pop()) if isinstance(one, Reference) and "Policy" in one.thing.kind
        }
        waiting += (one.props for one in held - found)
        found |= held
    return found


def _below_stack(thing: Thing) -> str:
    stack = next(filter(is_stack, thing.lineage[:-1]), None)
    return "/".join(thing.path[len(stack.path) if stack else 0 :]) or thing.path[-1]


def _present(body: Value) -> Value:
    return Map({key: item for key, item in body.entries().items() if item.present}, body.source)


def _overridden(body: Value, thing: Thing) -> Value:
    """With what was set on the underlying CloudFormation resource."""
    names = {plain(label): name for name, label in table("cloudformation")["labels"].items()}
    names |= {"dbinstanceclass": "instance_class"}
    keys = {key: names.get(plain(key.rpartition(".")[2]), snake_case(key)) for key in thing.overrides}
    given = {name: thing.overrides[key] for key, name in keys.items() if name in body.entries()}
    return Map({**body.entries(), **given}, body.source) if given else body


def _copies(turns: Sequence[Turn]) -> Range:
    if not turns:
        return ONE
    if loop := next((turn for turn in turns if turn.repeats), None):
        return ranges.unknown("copies", "it is made in a loop whose rounds are not known", loop.at, 0)
    at = next((turn.at for turn in turns if turn.at), None)
    return Range(0, 1, Origin.UNKNOWN, "copies", at, "it is made under a condition that is not known")
