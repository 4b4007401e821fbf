"""Which gaps a change opened and closed. They are matched by rule and subject, never by line."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace

from connguard.budget import questions
from connguard.budget.compare.pairing import likeness_of, pair
from connguard.model.findings import OPEN_KINDS, Finding, Kind
from connguard.model.result import EnvironmentResult, Result, Status

Key = tuple[str, str]


def compare_gaps(
    before: Result, after: Result, ancestors: Mapping[str, Sequence[EnvironmentResult]], moves: Mapping[str, str]
) -> tuple[tuple[Finding, ...], tuple[Finding, ...]]:
    """The gaps that are new, and those that are gone."""
    groups = [(_gaps(after.scan_findings), _index(before.findings, {}))]
    for env in after.environments:
        known = _index(before.scan_findings, {})
        for ancestor in ancestors[env.name]:
            for key, findings in _index((*ancestor.findings, *_unasked(ancestor)), _renames(ancestor, env)).items():
                known[key] += findings
        groups.append((_gaps(env.findings), known))
    new, continued = [], set[int]()
    for gaps, known in groups:
        for gap in gaps:
            earlier = known[gap.rule, gap.subject]
            continued.update(map(id, earlier))
            if not earlier:
                new.append(gap)
    closed = [gap for gap in _gaps(before.findings) if id(gap) not in continued]
    pairs = pair(closed, new, lambda gap: _as_moved(gap, moves), _as_renamed)
    return tuple(now for was, now in pairs if now and not was), tuple(was for was, now in pairs if was and not now)


def _as_moved(gap: Finding, moves: Mapping[str, str]) -> Hashable:
    """A gap about a file goes with the file."""
    if not gap.source or not ((file := gap.source.file) in moves or file in moves.values()):
        return id(gap)
    return gap.rule, moves.get(file, file), gap.source.line


def _as_renamed(gap: Finding) -> Hashable:
    """Another name in the same place. What a question is about has figures, by which it was paired already."""
    return (gap.rule, gap.environment, gap.source) if gap.source and gap.kind is Kind.GAP else id(gap)


def _gaps(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.kind in OPEN_KINDS]


def _unasked(env: EnvironmentResult) -> list[Finding]:
    """An overrun or a full pooler settles some doubts. When less demand brings them back, they are not new."""
    if env.status is Status.OK:
        return []
    servers = [replace(judged, status=Status.INCOMPLETE) for judged in env.servers if judged.status is not Status.OK]
    return questions.ask(servers, [replace(judged, status=Status.INCOMPLETE) for judged in env.proxies], ())


def _index(findings: Iterable[Finding], renames: Mapping[str, str]) -> dict[Key, list[Finding]]:
    index: dict[Key, list[Finding]] = defaultdict(list)
    for gap in _gaps(findings):
        owner, slash, rest = gap.subject.rpartition("/")  # as in "api/pool"
        for subject in {gap.subject, renames.get(gap.subject, f"{renames.get(owner, owner)}{slash}{rest}")}:
            index[gap.rule, subject].append(gap)
    return index


def _renames(old: EnvironmentResult, new: EnvironmentResult) -> dict[str, str]:
    """An id holds a folder or a namespace, so it changes when the thing only moves."""
    earlier, later = _names(old), _names(new)
    arrived = {name: key for key, name in later.items() if key not in earlier}
    moved = {key: arrived[name] for key, name in earlier.items() if key not in later and name in arrived}
    gone = [client for client in old.fleet.clients if client.id not in later and client.id not in moved]
    come = [client for client in new.fleet.clients if client.id not in earlier and client.id not in moved.values()]
    renamed = {was.id: now.id for was, now in pair(gone, come, likeness_of) if was and now}
    return {old.name: new.name, **moved, **renamed}


def _names(env: EnvironmentResult) -> dict[str, str]:
    return {
        **{client.id: client.name for client in env.fleet.clients},
        **{key: server.name for key, server in env.fleet.servers.items()},
        **{key: proxy.name for key, proxy in env.fleet.proxies.items()},
    }
