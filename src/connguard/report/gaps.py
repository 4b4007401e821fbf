"""Findings grouped for reading, each group with the config that closes it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from connguard.model.findings import Declaration, Finding, Kind
from connguard.model.names import some_of
from connguard.model.records import record
from connguard.model.result import Result
from connguard.model.rules import Rule
from connguard.report.declarations import config_lines
from connguard.report.patterns import patterns

_NAMES_SHOWN = 3
_ROOM_FOR_NAMES = 64  # characters
_ONE_SERVER = "Where these are one server, declare it once, with a `match` for each, so that they add up."


@record
class Group:
    """Findings of one rule that the same kind of line closes."""

    findings: list[Finding]
    declarations: list[Declaration]  # as few as cover them all
    environment: str = ""  # set when the declarations belong under that environment

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def message(self) -> str:
        return message_of(self.findings)

    def config_lines(self, most: int | None = None) -> list[str]:
        return closing_config([self], most)


def closing_config(groups: Iterable[Group], most: int | None = None, width: int | None = None) -> list[str]:
    return config_lines(((group.environment, each) for group in groups for each in group.declarations), most, width)


def grouped(result: Result, *kinds: Kind, findings: Iterable[Finding] | None = None) -> list[Group]:
    """The result's findings of these kinds, or those of `findings`. One that several environments share comes once."""
    several = _has_several_systems(result)
    buckets: dict[tuple[object, ...], dict[object, Finding]] = defaultdict(dict)
    asked: dict[str, set[str]] = defaultdict(set)  # the workloads that each setting is asked of
    for finding in result.findings if findings is None else findings:
        if finding.kind in kinds:
            likeness = topic_of(finding), _keys(finding), _scope(finding, several)
            buckets[likeness].setdefault((finding.subject, finding.closed_by), finding)
            if (closing := finding.closed_by) and closing.section == "workloads":
                for key, _ in closing.settings:
                    asked[key].add(closing.name)
    everyone = [client for env in result.environments for client in env.fleet.clients]
    groups = []
    for alike in (list(bucket.values()) for bucket in buckets.values()):
        declarations = list(dict.fromkeys(finding.closed_by for finding in alike if finding.closed_by))
        if declarations[1:] and (first := declarations[0]).section == "workloads":
            allowed = set.intersection(*(asked[key] for key, _ in first.settings))
            names = patterns([each.name for each in declarations], allowed, everyone)
            declarations = [first._replace(name=name) for name in names]
        groups.append(Group(alike, declarations, _scope(alike[0], several)))
    return groups


def _has_several_systems(result: Result) -> bool:
    """`default` with one more file for development is the same system again."""
    units = [set(env.fleet.units) for env in result.environments]
    return bool(units[1:]) and not (result.environments[0].name == "default" and all(units[0] < u for u in units[1:]))


def _scope(finding: Finding, several: bool) -> str:
    """Sizes and names of servers differ between environments, while the sizes of pools seldom do."""
    closing = finding.closed_by
    is_size = closing and closing.section == "databases" and finding.rule != Rule.NO_CLIENT
    is_name = closing and closing.settings == (("database", "<name>"),)
    return finding.environment if several and (is_size or is_name) else ""


def topic_of(finding: Finding) -> tuple[str, str]:
    stands_alone = finding.kind in (Kind.OVER, Kind.NOTE) or (finding.kind is Kind.GAP and not finding.closed_by)
    return finding.rule, finding.message if stands_alone else ""


def _keys(finding: Finding) -> object:
    closing = finding.closed_by
    if closing and closing.section == "workloads":  # only those with the same answer can share a glob
        return closing.settings
    return closing and (closing.section, tuple(key for key, _ in closing.settings if key != "match"))


def message_of(findings: Sequence[Finding]) -> str:
    """The first one's. Messages of the form "name: statement" share their statement."""
    messages = list(dict.fromkeys(finding.message for finding in findings))
    parts = [message.partition(": ") for message in messages]
    if not all(colon for _, colon, _ in parts):
        return messages[0] + f" ({len(messages) - 1:,} more like it.)" * bool(messages[1:])
    same = dict.fromkeys(name for name, _, statement in parts if statement == parts[0][2])
    others = list(dict.fromkeys(name for name, _, _ in parts if name not in same))
    sentences = [f"{_some_of(list(same))}: {parts[0][2]}"]
    if others:
        sentences.append(f"Similarly {_some_of(others)}.")
    return " ".join(sentences + [_ONE_SERVER] * _may_be_one_server(findings))


def _some_of(names: Sequence[str]) -> str:
    fitting = (most for most in range(_NAMES_SHOWN, 1, -1) if len(", ".join(names[:most])) <= _ROOM_FOR_NAMES)
    return some_of(names, next(fitting, 1))


def _may_be_one_server(findings: Sequence[Finding]) -> bool:
    """A host or secret may be another name for a server, and a ceiling for each name would be that ceiling twice."""
    ceilings = [each for each in findings if each.rule == Rule.UNKNOWN_CEILING and each.closed_by]
    counts = Counter(each.environment for each in ceilings)
    return any(counts[each.environment] > 1 and each.closed_by and each.closed_by.settings[1:] for each in ceilings)
