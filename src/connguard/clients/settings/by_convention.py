"""The sizes of a chart or module that cannot be read, taken from its inputs by the usual key names."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from connguard.catalog import table
from connguard.catalog.sizes import Sort, sort_in_context
from connguard.catalog.words import split
from connguard.clients.settings.pool_sizes import size_of
from connguard.clients.settings.unread_inputs import image_among, leaves_of
from connguard.containers.flags import Setting, or_more
from connguard.model import ranges
from connguard.model.containers import Pool, Usage
from connguard.model.ranges import Range, Role
from connguard.model.source import Origin
from connguard.model.values import Value

_COUNTS = Sort.INSTANCES | Sort.MINIMUM | Sort.MAXIMUM
_SHARES = (["PCT"], ["PERCENT"], ["PERCENTAGE"])


class Input(NamedTuple):
    path: str
    sort: Sort
    value: Value

    @property
    def key(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def component(self) -> frozenset[str]:
        """What is left of its name without the words of scaling: `worker` of worker.autoscaling.maxReplicas.

        A schedule scales the thing that it stands under, whatever it is called.
        """
        own = takewhile(lambda word: not word.startswith("SCHEDULE") or word == "SCHEDULER", split(self.path))
        return frozenset(own).difference(table("sizes")["of_scaling"])


def sizes_among(settings: Iterable[tuple[str, Value]]) -> list[Input]:
    """A switch or an empty string under such a key sizes nothing. An unknown may."""
    numbers = ((path, value) for path, value in settings if value.present)
    found = (Input(path, sort_in_context(*path.split(".")), value) for path, value in numbers)
    return [each for each in found if each.sort and (each.value.text() is None or each.value.integer() is not None)]


def runs_something(inputs: Value) -> bool:
    """It is given an image or a count."""
    settings = dict(leaves_of(inputs))
    return image_among(settings).present or any(each.sort & _COUNTS for each in sizes_among(settings.items()))


def instances_among(sizes: Sequence[Input], why: str) -> Range | None:
    """Any of several components may be the client, or all of them."""
    components = defaultdict(list)
    for size in sizes:
        if size.sort & _COUNTS and (size.value.integer() or 0) >= 0 and split(size.key)[-1:] not in _SHARES:
            components[size.component].append(size)
    counts = [_instances(inputs, why) for inputs in components.values()]
    return _any_or_all(counts) if counts else None


def _instances(inputs: Sequence[Input], why: str) -> Range:
    figures = [_as_given(each.value.count(each.key), why) for each in inputs]
    most = ranges.largest(figures)
    if any(each.sort is Sort.MAXIMUM for each in inputs):
        return most
    return or_more(most.chosen(), f"{why}; {most.chosen().label} is read by convention, and it may scale further")


def _any_or_all(figures: Sequence[Range]) -> Range:
    return figures[0] if len(figures) == 1 else ranges.one_of((*figures, ranges.total(figures)))


def usage_among(usage: Usage, sizes: Sequence[Input], env: Mapping[str, Value], why: str, is_whole: bool) -> Usage:
    """`usage` took the inputs for a container's variables. `is_whole`: nothing is likely to set further ones."""
    given = {value.source for value in env.values()}
    named = [_as_given(size_of(Setting(each.key, each.value), ""), why) for each in sizes if Sort.POOL in each.sort]

    def sized(pool: Pool) -> Pool:
        if not pool.size.is_open and any(leaf.source in given and _is_set(leaf) for leaf in pool.size.leaves()):
            return replace(pool, size=pool.size.substitute(lambda leaf: _as_given(leaf, why)))
        if named:
            return replace(pool, size=_any_or_all(named))
        return pool if is_whole and not pool.size.is_open else replace(pool, size=_unsure(pool.size, why))

    processes = usage.processes
    counts = [each.value.count(each.key) for each in sizes if each.sort is Sort.PROCESSES]
    if counts and processes.origin is Origin.ASSUMED:
        processes = ranges.one_of(_as_given(count, why) for count in counts).playing(Role.GIVEN)
    return replace(usage, pools=tuple(map(sized, usage.pools)), processes=processes)


def _unsure(size: Range, why: str) -> Range:
    return or_more(size, why).named("pool")


def _is_set(figure: Range) -> bool:
    return figure.origin is Origin.WRITTEN and not figure.operands


def _as_given(figure: Range, why: str) -> Range:
    if not _is_set(figure):
        return figure
    return replace(figure, origin=Origin.ASSUMED, note=f"{figure.label} is read by convention, as {why}")
