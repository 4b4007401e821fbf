"""The deployments that Compose files describe."""

from collections.abc import Iterator, Sequence
from functools import partial

from connguard.adapters.apps.compose import Stack, facts_of
from connguard.adapters.apps.deployment import Deployment, Standing, not_deployed
from connguard.catalog.environments import canonical
from connguard.config import Config, listed, texts
from connguard.units.configured import matches
from connguard.units.find.scope import Scope, kept_by_scope
from connguard.units.platforms.compose.weighed import Weighed, is_plain

PLATFORM = "Compose"


def find_compose(scope: Scope, config: Config, files: Sequence[str]) -> Iterator[Deployment]:
    """`files` are those in the scope that are named like Compose's, or that were named to be scanned."""
    for stack, standing, why, source in _weighed(scope, files, list(_configured(config))):
        *others, path = stack.files
        if standing is Standing.NEVER:
            yield not_deployed(PLATFORM, path, why, source)
            continue
        detail = ", ".join(filter(None, (*(f"over {file}" for file in others), stack.environment)))
        read = partial(facts_of, scope.tree, stack)
        yield Deployment(
            PLATFORM, path, read, stack.environment, detail, standing, why, source, tuple(others), not is_plain(path)
        )


@kept_by_scope
def _weighed(scope: Scope, files: Sequence[str], configured: Sequence[Stack]) -> list[Weighed]:
    from connguard.units.platforms.compose.stacks import find_stacks

    return find_stacks(scope, files, configured)


def _configured(config: Config) -> Iterator[Stack]:
    for entry in config.top.child("compose").elements():
        yield Stack(
            tuple(path for written in listed(entry.child("files")) for path in matches(config, written)),
            canonical(entry.child("environment").spelling()),
            set(texts(entry.child("profiles"))),
            env_files=[config.path(path) for path in listed(entry.child("env_files"))] or None,
            is_swarm=bool(entry.child("swarm").flag()),
        )
