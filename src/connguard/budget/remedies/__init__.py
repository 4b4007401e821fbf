"""For each server or pooler that is over, the changes that would make it fit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from connguard.budget.loads import Loads
from connguard.budget.remedies.capacity import add_pooler, raise_ceiling, raise_client_limit
from connguard.budget.remedies.case import Case
from connguard.budget.remedies.knobs import Knobs
from connguard.budget.remedies.reservations import reserve
from connguard.budget.remedies.shrinking import shrink
from connguard.model.fleet import Client, Fleet, Server
from connguard.model.remedies import Provider, Remedy
from connguard.model.request import Request
from connguard.model.result import EnvironmentResult, ProxyResult, Result, ServerResult, Status

_Judged = TypeVar("_Judged", ServerResult, ProxyResult)
ProviderOf = Callable[[Server | None, Iterable[Client]], Provider]

_SMALL_SERVER = 500  # up to this max_connections, growing the server is less work than running a pooler


def with_remedies(result: Result, fleets: Sequence[Fleet], request: Request, provider_of: ProviderOf) -> Result:
    """`fleets` are those of all environments, also any that the result leaves out: a setting may size them too."""
    knobs = Knobs(fleets)
    overruns = [id(each) for env in result.environments for each in env.worst_first if each.status is Status.OVER]
    wanted = set(overruns[:1] if request.only_worst_remedies else overruns)
    loads = {env.name: Loads(env.fleet) for env in result.environments if env.status is Status.OVER}

    def remedied(judged: _Judged, env: EnvironmentResult) -> _Judged:
        if id(judged) not in wanted:
            return judged
        remedies = _remedies(Case(judged, env, loads[env.name], knobs, request), provider_of)
        # What few would merge comes last.
        return replace(judged, remedies=tuple(sorted(remedies, key=lambda each: (each.starves, each.is_drastic))))

    environments = tuple(
        replace(
            env,
            servers=tuple(remedied(server, env) for server in env.servers),
            proxies=tuple(remedied(proxy, env) for proxy in env.proxies),
        )
        for env in result.environments
    )
    return replace(result, environments=environments)


def _remedies(case: Case, provider_of: ProviderOf) -> Iterator[Remedy]:
    judged = case.judged
    provider = provider_of(judged.server if isinstance(judged, ServerResult) else None, case.fleet.clients)
    if isinstance(judged, ProxyResult):
        yield from raise_client_limit(case, judged)
    yield from shrink(case)
    yield from reserve(case, provider.always_unreserved)
    if isinstance(judged, ServerResult):
        ways = (raise_ceiling, add_pooler) if judged.needs.low <= _SMALL_SERVER else (add_pooler, raise_ceiling)
        yield from (remedy for way in ways for remedy in way(case, judged, provider))
