"""Which hazards a change brought. One that only moved, to another line, file or name, is not new."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from connguard.budget.compare.pairing import likeness_of, pair
from connguard.model.findings import Finding, Kind
from connguard.model.fleet import Client
from connguard.model.hazards import Hazard
from connguard.model.result import EnvironmentResult, Result


def new_hazards(after: Result, ancestors: Mapping[str, Sequence[EnvironmentResult]]) -> tuple[Finding, ...]:
    return tuple(finding for env in after.environments for finding in _new_in(env, ancestors[env.name]))


def _new_in(env: EnvironmentResult, ancestors: Sequence[EnvironmentResult]) -> Iterator[Finding]:
    certain = [hazard for hazard in env.fleet.hazards if not hazard.doubt]
    if not certain:
        return
    findings = dict(zip(map(id, certain), (each for each in env.findings if each.kind is Kind.HAZARD), strict=True))
    earlier = [client for ancestor in ancestors for client in ancestor.fleet.clients]
    keys: tuple[Callable[[Client], object], ...] = (lambda client: client.id, lambda client: client.name, likeness_of)
    for was, now in pair(earlier, list(env.fleet.clients), *keys):
        own = [hazard for hazard in certain if now and hazard.client == now.id]
        known = [each for old in ancestors for each in old.fleet.hazards if was and each.client == was.id]
        pairs = pair([each for each in known if not each.doubt], own, _in_its_place, _in_its_file, _anywhere)
        yield from (findings[id(new)] for old, new in pairs if new and not old)


def _anywhere(hazard: Hazard) -> tuple[object, ...]:
    return hazard.rule, hazard.use.what


def _in_its_file(hazard: Hazard) -> tuple[object, ...]:
    return *_anywhere(hazard), hazard.use.source and hazard.use.source.file


def _in_its_place(hazard: Hazard) -> tuple[object, ...]:
    return *_anywhere(hazard), hazard.use.source
