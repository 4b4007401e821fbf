"""The open questions, one for each cause, in the order in which they bear on the verdict."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from connguard.catalog.environments import is_lower
from connguard.model.findings import OPEN_KINDS, Finding, Kind
from connguard.model.fleet import Client
from connguard.model.names import key_of
from connguard.model.records import record
from connguard.model.result import Result, Status
from connguard.model.rules import Rule
from connguard.report.breaking import Bounds
from connguard.report.declarations import yaml_key
from connguard.report.gaps import Group, grouped, message_of, topic_of
from connguard.units.path_words import environment_in

_SIZES = (Rule.UNKNOWN_INSTANCES, Rule.UNKNOWN_POOL, Rule.UNKNOWN_DATABASE)


@record
class Question:
    findings: list[Finding]  # the most pressing first
    text: str


class Ranking:
    def __init__(self, result: Result) -> None:
        self._result = result
        self._positions = {env.name: position for position, env in enumerate(result.environments)}

    def position(self, finding: Finding) -> int:
        """A file of some lower environment may be reported under production, or under none."""
        position = self._positions.get(finding.environment, 0)
        is_astray = finding.kind is Kind.GAP and finding.source and is_lower(environment_in(finding.source.file))
        return position or len(self._positions) * bool(is_astray)

    def rank(self, finding: Finding) -> tuple[int, int, float]:
        """A ceiling often gives a verdict by itself. What cannot end an overrun comes last."""
        if finding.rule == Rule.UNKNOWN_CEILING:
            tier = 0
        elif finding.kind is Kind.GAP:
            tier = 2 if finding.rule == Rule.NO_CLIENT else 1
        else:
            tier = 3 if finding.rule in _SIZES else 4
        is_open, weight = self._stakes.get((finding.environment, finding.subject), (True, 0))
        return self.position(finding), tier if is_open else tier + 5, -weight

    @cached_property
    def _stakes(self) -> dict[tuple[str, str], tuple[bool, float]]:
        """Whether a verdict waits for each database or client, and how many connections it stands for."""
        stakes: dict[tuple[str, str], tuple[bool, float]] = {}
        for env in self._result.environments:
            for each in env.judged:
                stakes[env.name, each.target.id] = True, each.rungs[-1].low
                for share in (share for share in each.shares if share.client):
                    stake = each.status is not Status.OVER, share.peak.low
                    stakes[env.name, share.id] = max(stake, stakes.get((env.name, share.id), stake))
        return stakes


class Questions:
    def __init__(self, result: Result, bounds: Bounds, each_cause: bool = False) -> None:
        """With `each_cause`, one rule makes a question for each thing that it says, in whichever environments."""
        self._result, self._bounds = result, bounds
        ranking = Ranking(result)
        self._groups: dict[int, list[Group]] = {}
        topics: dict[object, list[Finding]] = defaultdict(list)
        asked: dict[object, int] = {}  # what one line of config answers is asked where it matters most
        for finding in sorted((each for each in result.findings if each.kind in OPEN_KINDS), key=ranking.rank):
            position = ranking.position(finding)
            line = finding.rule, finding.subject, finding.closed_by, finding.rule == Rule.UNKNOWN_CEILING and position
            if each_cause or asked.setdefault(line, position) == position:
                topics[topic_of(finding), finding.message.split(": ", 1)[-1] if each_cause else position].append(
                    finding
                )
        self.all = [Question(findings, self._text(findings)) for findings in topics.values()]
        first = ranking.position(self.all[0].findings[0]) if self.all else 0
        # Those about production, or else about the next environment that has any.
        self.nearest = [each for each in self.all if ranking.position(each.findings[0]) == first]

    def groups_of(self, leading: Sequence[Question]) -> list[Group]:
        """The config that answers the first few."""
        if len(leading) not in self._groups:
            findings = [finding for question in leading for finding in question.findings]
            self._groups[len(leading)] = grouped(self._result, *OPEN_KINDS, findings=findings)
        return self._groups[len(leading)]

    def _text(self, findings: list[Finding]) -> str:
        first = findings[0]
        where = (
            f"{first.environment} · "
            if first.environment and first.environment != self._result.environments[0].name
            else ""
        )
        bound = "" if first.rule == Rule.UNKNOWN_CEILING else self._bounds.text(findings)  # that stands by its database
        return " ".join(filter(None, (f"{where}{message_of(findings)}", bound, self._way_out(first))))

    @cached_property
    def _clients(self) -> dict[tuple[str, str], Client]:
        return {(env.name, each.id): each for env in self._result.environments for each in env.fleet.clients}

    def _way_out(self, finding: Finding) -> str:
        """Where the likely answer is that it does not count. Production is never offered one."""
        name, client = finding.environment.partition("/")[0], self._clients.get((finding.environment, finding.subject))
        if name == "prod" or finding.kind is not Kind.QUESTION:
            return ""
        is_unread = finding.closed_by and {"instances", "pool"} <= dict(finding.closed_by.settings).keys()
        if client and not client.code and (is_unread or len(client.targets) > len(client.connections)):
            return f"If it opens no connection, answer {yaml_key(key_of(client))}: {{database: none}}."
        if is_lower(name) and finding.source and (path := _path_naming(name, finding.source.file)):
            return f"If {name} need not be judged, answer exclude: [{json.dumps(path)}]."
        return ""


def _path_naming(environment: str, file: str) -> str:
    """The topmost folder or file on the way to `file` that belongs to this environment."""
    parts = file.split("/")
    paths = ("/".join(parts[:end]) for end in range(1, len(parts) + 1))
    return (
        next((path for path in paths if environment_in(path) == environment), "")
        if environment_in(file) == environment
        else ""
    )
