"""API answers in the shape of Terraform resources, so that the same adapters read both."""

from collections import defaultdict
from collections.abc import Sequence

from connguard.live.snapshot import live_source
from connguard.model.findings import Finding
from connguard.model.values import ABSENT, Value, located
from connguard.terraform.interface import Resource


class LiveRoot:
    folder = "."
    tree = None

    def __init__(self) -> None:
        self._resources: dict[str, list[Resource]] = defaultdict(list)

    def add(self, type: str, place: str, /, **arguments: object) -> Resource:
        """`place` is unique in the region, and ends with the resource's name: "ecs/main/api"."""
        source, name = live_source(f"aws:{place}"), place.rpartition("/")[2]
        body = located({key: value for key, value in arguments.items() if value is not None}, source)
        resource = Resource(source.file, f"{type}.{name}", type, name, body, source)
        self._resources[type].append(resource)
        return resource

    def resources(self, type: str, mentioning: str = "") -> Sequence[Resource]:
        return self._resources.get(type, ())

    def remote_modules(self) -> Sequence[Resource]:
        return ()

    def outputs(self) -> Value:
        return ABSENT

    def backend(self) -> Value:
        return located({"type": "none"}, None)  # an absent one would stand for the state in the top folder

    def findings(self) -> Sequence[Finding]:
        return ()
