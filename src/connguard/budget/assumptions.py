"""What the verdicts rest on that no file says."""

from collections.abc import Iterator, Sequence

from connguard.budget.questions import shares_behind
from connguard.model.findings import Finding, Kind, distinct
from connguard.model.ranges import Range, Role
from connguard.model.result import ProxyResult, ServerResult, Share
from connguard.model.rules import Rule
from connguard.model.source import Origin


def assumptions(servers: Sequence[ServerResult], proxies: Sequence[ProxyResult]) -> list[Finding]:
    shares = shares_behind([share for result in servers for share in result.shares], proxies)
    return distinct(finding for share in shares for finding in _of_share(share))


def _of_share(share: Share) -> Iterator[Finding]:
    links = [outlet.link for outlet in share.proxy.outlets] if share.proxy else []
    if share.client and share.connection:
        links.append(share.connection.link)
        for figure in (share.client.instances, share.client.surge, share.connection.per_instance):
            yield from (_assumed(share, leaf) for leaf in figure.leaves() if leaf.origin is Origin.ASSUMED)
    for link in links:
        if link.assumed:
            yield Finding(Kind.ASSUMPTION, Rule.ASSUMED_DATABASE, share.id, f"{share.name}: {link.why}.", share.source)


def _assumed(share: Share, figure: Range) -> Finding:
    rule, what = Rule.ASSUMED_FIGURE, figure.note
    if figure.role is Role.PROCESSES:
        rule, what = Rule.ASSUMED_PROCESSES, "one process, as no count is in sight"
    return Finding(Kind.ASSUMPTION, rule, share.id, f"{share.name}: {what}.", figure.source)
