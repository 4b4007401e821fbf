"""Containers that are defined more than once: by a file and a command that changes them, or by two revisions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from connguard.adapters.platforms.choices import any_of
from connguard.containers.variable_names import Role, classify
from connguard.model.containers import Container, EnvVar
from connguard.model.values import Unknown


def updated(containers: Sequence[Container], updates: Sequence[Container]) -> tuple[Container, ...]:
    """Either may have run last, so a size that both set has either value."""
    sizes = [
        entry
        for update in updates
        for entry in update.env
        if isinstance(entry, EnvVar)
        and (entry.value.integer() is not None or classify(entry.name).role in (Role.POOL, Role.OVERFLOW))
    ]
    return tuple(_with(container, sizes, at == 0) for at, container in enumerate(containers))


def either_revision(containers: Sequence[Container]) -> tuple[Container, ...]:
    """Those of all revisions, with the ones of one name as one."""
    by_name: dict[str, list[Container]] = defaultdict(list)
    for container in containers:
        by_name[container.name].append(container)
    return tuple(updated([first], others)[0] for first, *others in by_name.values())


def _with(container: Container, sizes: Sequence[EnvVar], is_first: bool) -> Container:
    for new in sizes:
        old = [entry.value for entry in container.env if isinstance(entry, EnvVar) and entry.name == new.name]
        if old or is_first:
            cause = Unknown(new.name, f"is also set in {new.value.source}", new.value.source)
            value = any_of(cause, [old[-1], new.value]) if old else new.value
            container = replace(container, env=(*container.env, EnvVar(new.name, value)))
    return container
