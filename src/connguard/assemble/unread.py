"""A remote module, chart or release as a workload, as far as its inputs tell."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from connguard.adapters.rollouts import doubling
from connguard.assemble.scaling import Size
from connguard.clients.settings.by_convention import Input, instances_among, sizes_among
from connguard.clients.settings.unread_inputs import endpoints_among, flattened, makes_a_server, settings_among
from connguard.model import ranges
from connguard.model.containers import Container, Runtime
from connguard.model.facts import Surge, Unread, Workload, no_surge
from connguard.model.values import ABSENT, Value

_OWN_NAME = re.compile(r"(?:(?:ecs_)?(?:service|task|app|container)_)?name|family")
_NAMES_A_SERVICE = re.compile(r"(?:ecs_)?service(?:_name)?")
_OF_ECS = re.compile(r"(?:^|_)(?:ecs|fargate|tasks?|desired_count)(?:_|\Z)|desiredCount|[a-z]TaskCount")
_OF_LAMBDA = re.compile("reserved_?concurren", re.IGNORECASE)
_IMAGE = re.compile(r"(?:^|[._])image(?:[._](?:repository|ur[il]|name))?\Z")


class Remotes:
    """Those of one environment. One module may hold a service's variables, and others run and scale it."""

    def __init__(self, unread: Sequence[Unread]) -> None:
        self._unread = unread

    def size_of(self, unread: Unread) -> Size:
        inputs = sizes_of(unread)
        if unread.kind == "module" and endpoints_among(unread.inputs):
            inputs += (size for other in self._companions(unread) for size in sizes_of(other))
        known = _rollout(unread, inputs)
        if (instances := instances_among(inputs, unread.why)) is None:
            return Size(ranges.unknown("instances", unread.why, unread.source), known or no_surge)
        instances = instances if unread.copies is ranges.ONE else instances * unread.copies
        share = replace(ranges.unknown("rollout", unread.why, unread.source, at_least=0), high=1)
        least = min(leaf.low for leaf in instances.leaves())
        rest = ranges.assumed(min(least, 1), "instances at rest", unread.why, unread.source)
        # Beside a declared count, `peak_instances` states the rollout of a platform that is not known.
        return Size(instances, known or (lambda count: count * share if count is instances else ranges.ZERO), rest=rest)

    def _companions(self, unread: Unread) -> list[Unread]:
        names = (value.spelling() for key, value in unread.inputs.entries().items() if _OWN_NAME.fullmatch(key))
        return list({other.id: other for mark in (unread.id, *names) for other in self._serving.get(mark, ())}.values())

    @cached_property
    def _serving(self) -> dict[str, list[Unread]]:
        """Modules that are no clients, by the service that they name and the task definition that they refer to."""
        found = defaultdict(list)
        for other in self._unread:
            if other.kind == "module" and (marks := list(_served_by(other))) and not endpoints_among(other.inputs):
                for mark in marks:
                    found[mark].append(other)
        return found


def _rollout(unread: Unread, sizes: Sequence[Input]) -> Surge | None:
    """Where the names of its inputs give its platform away."""
    keys = [*unread.inputs.entries(), *(size.key for size in sizes)]
    if any(map(_OF_LAMBDA.search, keys)):
        return no_surge
    if any(map(_OF_ECS.search, keys)):
        return doubling(ranges.assumed(1, "rollout", "its inputs are those of ECS, which doubles", unread.source))
    return None


def _served_by(unread: Unread) -> Iterator[str]:
    inputs = unread.inputs.entries()
    for key in inputs:
        if _NAMES_A_SERVICE.fullmatch(key) and inputs[key].spelling():
            yield inputs[key].spelling()
        elif _NAMES_A_SERVICE.match(key) or "task_def" in key or "container_def" in key:
            yield from (ref.name for ref in inputs[key].refs)


def sizes_of(unread: Unread) -> list[Input]:
    if makes_a_server(unread.inputs):
        return []
    settings = dict(flattened(unread.inputs, "", 0))  # of two layers of values the later wins
    return sizes_among(settings.items())


def container_of(unread: Unread) -> tuple[Runtime, Workload]:
    """Its inputs as the variables of one container."""
    settings = settings_among(unread.inputs)
    image: Value = next((value for path, value in settings.items() if _IMAGE.search(path)), ABSENT)
    container = Container(unread.name, unread.source, image)
    workload = Workload(unread.id, unread.name, unread.kind, unread.source, ranges.ONE, containers=(container,))
    return Runtime(unread.name, unread.source, image, settings), workload
