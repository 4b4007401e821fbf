"""The limits that migrations and scripts give to roles and databases, which no sum reads."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from connguard.budget.loads import Loads
from connguard.budget.verdicts import quota_peak
from connguard.capacity.login_limits import with_login_limits
from connguard.files.tree import Tree
from connguard.formats.sql_limits import LimitStatement, limit_statements
from connguard.gate import Edit
from connguard.gate.relevance import is_migration, may_hold_sizes
from connguard.gate.signs import before, shows
from connguard.gate.text import text_of
from connguard.gate.waivers import Waivers
from connguard.model import ranges
from connguard.model.facts import LoginLimit
from connguard.model.findings import Declaration, Finding, gap
from connguard.model.fleet import Server
from connguard.model.names import key_of
from connguard.model.ranges import INFINITE, Count, Range
from connguard.model.result import Result
from connguard.model.rules import Rule
from connguard.model.source import Source

_Limits = dict[tuple[str, str], tuple[str, LimitStatement]]  # by kind and name, each with its file


def passed_login_limits(edit: Edit) -> Iterator[Finding]:
    """A limit that the change sets below its clients' peak, or an earlier one past which it raises that peak."""
    changed = [path for path in edit.changed if is_migration(path, edit.scanned) or _is_a_script(path, edit)]
    is_touched = any(_limits(side.tree, changed) for side in (edit.before, edit.after))
    if not (is_touched or _a_seen_login_grew(edit)):
        return
    old, new = (
        _limits(side.tree, {*changed, *(path for path in side.tree.files if is_migration(path, edit.scanned))})
        for side in (edit.before, edit.after)
    )
    for key, (path, statement) in new.items():
        is_lowered = key not in old or _most(statement) < _most(old[key][1])
        # A client whose login is not in sight may use a role that exists, but hardly one that is made only now.
        counts_doubtful = is_lowered and (key in old or not statement.creates)
        now = list(_beyond(statement, edit.after.result, counts_doubtful))
        was = [] if is_lowered else list(_beyond(statement, edit.before.result, counts_doubtful))
        if now and _excess(now) > _excess(was) and not Waivers(edit).cover(path, (statement.name,)):
            yield _finding(statement, Source(path, statement.line), *now[0])


def _is_a_script(path: str, edit: Edit) -> bool:
    return may_hold_sizes(path, edit.scanned) and (path.endswith(".sql") or not shows("test_source", path))


def _limits(tree: Tree, paths: Iterable[str]) -> _Limits:
    """The last for each, with the files in the order of their numbers."""
    found: _Limits = {}
    for path in sorted(paths, key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(20), path)):
        text = text_of(tree, path)
        if shows("login_limits", text) and not shows("undoing_files", path):
            found |= {(each.kind, each.name): (path, each) for each in limit_statements(before("undoing", text))}
    return found


def _most(statement: LimitStatement) -> Count:
    """-1 is no limit. 0 is none in MySQL, and in PostgreSQL bars a login that is then not in use."""
    return (re.fullmatch("[0-9]{1,12}", statement.limit) and int(statement.limit)) or INFINITE


def _a_seen_login_grew(edit: Edit) -> bool:
    """At a glance, so that most changes read no migration."""

    def peaks(result: Result) -> Counter[tuple[Count, Count]]:
        shares = (share for env in result.environments for judged in env.servers for share in judged.shares)
        return Counter(
            each.peak.ends for each in shares if not each.connection or any(map(any, each.connection.logins))
        )

    return bool(peaks(edit.after.result) - peaks(edit.before.result))


def _beyond(statement: LimitStatement, result: Result, counts_doubtful: bool) -> Iterator[tuple[Server, Range]]:
    """Each server on which those who log in this way may pass the limit, unless a quota of the sum is as strict."""
    most, name = _most(statement), statement.name
    for fleet in (env.fleet for env in result.environments):
        for server in fleet.servers.values():
            if server.ignored or any(quota.name == name and quota.limit.high <= most for quota in server.quotas):
                continue
            limit = LoginLimit(statement.kind, name, ranges.constant(most), "", (server.id,))
            limited = with_login_limits({server.id: server}, [limit], fleet.clients, fleet.proxies)[server.id]
            for quota in (each for each in limited.quotas if each.limit is limit.limit):
                quota = quota if counts_doubtful else replace(quota, doubtful=frozenset())
                if (peak := quota_peak(quota, server, Loads(fleet), ())).high > most:
                    yield server, peak


def _excess(beyond: list[tuple[Server, Range]]) -> tuple[Count, Count]:
    return sum(peak.high for _, peak in beyond), sum(peak.low for _, peak in beyond)


def _finding(statement: LimitStatement, source: Source, server: Server, peak: Range) -> Finding:
    message = (
        f"The {statement.kind} {statement.name} allows {statement.limit} connections, and its peak is {peak}. "
        "Raise the limit, or say which workloads use it."
    )
    quota = f"{{{json.dumps(statement.name)}: {{workloads: [<name>], limit: {statement.limit}}}}}"
    closing = Declaration("databases", key_of(server), (("quotas", quota),))
    return gap(Rule.UNFOLLOWED_SIZE, f"{source.file}:{statement.name}", message, source, closing)
