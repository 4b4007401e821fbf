"""A remote module, chart or release as a workload, as far as its inputs tell."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from connguard import catalog
from connguard.adapters.kubernetes.surge import max_surge
from connguard.adapters.rollouts import doubling
from connguard.assemble.pods import Pod
from connguard.assemble.scaling import Size
from connguard.clients.settings.by_convention import Input, instances_among, runs_something, sizes_among
from connguard.clients.settings.unread_inputs import (
    endpoints_among,
    image_among,
    leaves_of,
    makes_a_server,
    settings_among,
)
from connguard.model import ranges
from connguard.model.containers import Container, Runtime
from connguard.model.facts import Surge, Unread, Workload, no_surge
from connguard.model.values import ABSENT, List, Map, Unknown, Value

_RELEASE = "Helm release"


class Remotes:
    """Those of one environment. One module may hold a service's variables, and others run and scale it."""

    def __init__(self, unread: Sequence[Unread]) -> None:
        self._by_id = {each.id: each for each in unread}
        self._unread = unread

    def with_settings(self, unread: Unread) -> Unread:
        """With the inputs of the modules that make its ConfigMap or secret."""
        held = [each.inputs for each in self._settings_of(unread)]
        return replace(unread, inputs=Map({"": List(held), **unread.inputs.entries()})) if held else unread

    def pod_of(self, unread: Unread, unit: str) -> Pod:
        runtime, workload = container_of(unread)
        return Pod(workload, unit, self._size_of(unread), [runtime], [], False)

    def only_holds_settings(self, unread: Unread) -> bool:
        return unread.id in self._holders

    @cached_property
    def _holders(self) -> set[str]:
        return {holder.id for each in self._unread for holder in self._settings_of(each)}

    def _settings_of(self, unread: Unread) -> list[Unread]:
        refs = (ref for source in _unread_env(unread) for ref in source.refs if _is("settings", ref.key))
        others = {ref.name: self._by_id[ref.name] for ref in refs if ref.name in self._by_id}.values()
        holders = [each for each in others if endpoints_among(each.inputs) and not _runs_code(each)]
        return holders if holders and _runs_code(unread) else []

    def _size_of(self, unread: Unread) -> Size:
        inputs = sizes_of(unread)
        if unread.kind == "module" and endpoints_among(unread.inputs):
            inputs += (size for other in self._companions(unread) for size in sizes_of(other))
        known = _rollout(unread, inputs)
        # Beside a declared count, `peak_instances` states the rollout of a platform that is not known.
        declared = max_surge(ABSENT) if unread.kind == _RELEASE else no_surge
        if (instances := instances_among(inputs, unread.why)) is None:
            unknown = ranges.unknown("instances", unread.why, unread.source)
            return Size(unknown, known or (lambda count: ranges.ZERO if count is unknown else declared(count)))
        instances = instances if unread.copies is ranges.ONE else instances * unread.copies
        share = replace(ranges.unknown("rollout", unread.why, unread.source, at_least=0), high=1)
        least = min(leaf.low for leaf in instances.leaves())
        rest = ranges.assumed(min(least, 1), "instances at rest", unread.why, unread.source)
        surge = known or (lambda count: count * share if count is instances else declared(count))
        return Size(instances, surge, rest=rest)

    def _companions(self, unread: Unread) -> list[Unread]:
        names = (value.spelling() for key, value in unread.inputs.entries().items() if _is("own_name", key))
        return list({other.id: other for mark in (unread.id, *names) for other in self._serving.get(mark, ())}.values())

    @cached_property
    def _serving(self) -> dict[str, list[Unread]]:
        """Modules that are no clients, by the service that they name and the task definition that they refer to."""
        found = defaultdict(list)
        for other in self._unread:
            marks = list(_served_by(other)) if other.kind == "module" else []
            if marks and not endpoints_among(self.with_settings(other).inputs):
                for mark in marks:
                    found[mark].append(other)
        return found


@lru_cache(maxsize=8192)
def _is(kind: str, key: str) -> bool:
    return bool(re.search(catalog.table("clues")["inputs"][kind], key))


def _rollout(unread: Unread, sizes: Sequence[Input]) -> Surge | None:
    """Where the names of its inputs give its platform away."""
    keys = [*unread.inputs.entries(), *(size.key for size in sizes)]
    if any(_is("lambda", key) for key in keys):
        return no_surge
    if any(_is("ecs", key) for key in keys):
        return doubling(ranges.assumed(1, "rollout", "its inputs are those of ECS, which doubles", unread.source))
    return None


def _served_by(unread: Unread) -> Iterator[str]:
    inputs = unread.inputs.entries()
    for key in inputs:
        if _is("service_name", key) and inputs[key].spelling():
            yield inputs[key].spelling()
        elif _is("service", key):
            yield from (ref.name for ref in inputs[key].refs)


def sizes_of(unread: Unread) -> list[Input]:
    if makes_a_server(unread.inputs):
        return []
    settings = dict(leaves_of(unread.inputs))  # of two layers of values the later wins
    return sizes_among(settings.items())


def _runs_code(unread: Unread) -> bool:
    is_a_function = any(_is("function", key) for key in unread.inputs.entries())
    return not makes_a_server(unread.inputs) and (is_a_function or runs_something(unread.inputs))


def may_run_an_application(unread: Unread, runtime: Runtime, by_its_source: bool) -> bool:
    """An image alone may be a registry's or a machine's, so its source counts only beside variables or a count."""
    if makes_a_server(unread.inputs):
        return False
    if by_its_source:
        return runtime.image.present and bool(runtime.unread_env or instances_among(sizes_of(unread), unread.why))
    return unread.kind == _RELEASE or runs_something(unread.inputs)


def _unread_env(unread: Unread) -> tuple[Unknown, ...]:
    """Secrets and ConfigMaps that it is given whole."""
    found = (value.rest() for key, value in unread.inputs.entries().items() if _is("settings", key))
    leaves = ((path, value) for path, value in leaves_of(unread.inputs) if not _is("no_variables", path))
    named = (value for path, value in leaves if _is("settings", path.rpartition(".")[2]))
    sources = (each for each in (*found, *named) if isinstance(each, Unknown) and each.refs)
    return tuple({each.refs: each for each in sources}.values())


def _words(inputs: Value, keys: Sequence[str]) -> tuple[Value, ...]:
    return next((tuple(words.items) for key in keys if isinstance(words := inputs.child(key), List)), ())


def container_of(unread: Unread) -> tuple[Runtime, Workload]:
    """Its inputs as the variables of one container."""
    settings = settings_among(unread.inputs)
    image = image_among(settings)
    words = tuple(word for keys in catalog.table("clues")["command"]["parts"] for word in _words(unread.inputs, keys))
    container = Container(unread.name, unread.source, image)
    workload = Workload(unread.id, unread.name, unread.kind, unread.source, ranges.ONE, containers=(container,))
    return Runtime(unread.name, unread.source, image, settings, _unread_env(unread), words), workload
