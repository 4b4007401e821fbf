"""A workload that one file defines and a command in another changes."""

from collections.abc import Sequence
from dataclasses import replace

from connguard.adapters.platforms.choices import any_of
from connguard.containers.variable_names import Role, classify
from connguard.model.containers import Container, EnvVar
from connguard.model.facts import Workload
from connguard.model.values import Unknown


def updated(workload: Workload, updates: Sequence[Workload]) -> Workload:
    """Either may have run last, so a size that both set has either value."""
    sizes = [
        entry
        for update in updates
        for container in update.containers
        for entry in container.env
        if isinstance(entry, EnvVar)
        and (entry.value.integer() is not None or classify(entry.name).role in (Role.POOL, Role.OVERFLOW))
    ]
    containers = tuple(_with(container, sizes, at == 0) for at, container in enumerate(workload.containers))
    return replace(workload, containers=containers)


def _with(container: Container, sizes: Sequence[EnvVar], is_first: bool) -> Container:
    for new in sizes:
        old = [entry.value for entry in container.env if isinstance(entry, EnvVar) and entry.name == new.name]
        if old or is_first:
            cause = Unknown(new.name, f"is also set in {new.value.source}", new.value.source)
            value = any_of(cause, [old[-1], new.value]) if old else new.value
            container = replace(container, env=(*container.env, EnvVar(new.name, value)))
    return container
