"""The figures that the terminal's tables and Markdown's have in common, as plain text."""

from collections.abc import Sequence

from connguard.model.fleet import Client, Connection
from connguard.model.ranges import INFINITE, Range, total
from connguard.model.result import ServerResult, Share
from connguard.model.source import Origin
from connguard.report.text import counted, short

HEADINGS = ("workload", "instances", "rollout", "processes", "pool", "peak")


def derivation(result: ServerResult) -> str:
    server = result.server
    taken = f"{short(server.max_connections)} − {short(server.reserved)} reserved − {short(result.admin)} admin"
    return f"{taken}, less {headroom_of(result)}" if server.headroom.high else taken


def headroom_of(result: ServerResult) -> str:
    held = f" on all but the {short(result.held)} that proxies hold" if result.held.high else ""
    return f"{result.server.headroom} headroom{held}"


def cells_of(share: Share) -> tuple[str, ...]:
    """(instances + rollout) × processes × pool is the peak."""
    name, peak = f"{share.environment} · {share.name}" if share.environment else share.name, share.alone or share.peak
    if share.proxy:
        return f"{name} (pooler)", short(share.proxy.instances), _rollout(share.proxy.surge), "", "", short(peak)
    if not (share.client and share.connection and share.each):
        return name, "", "", "", "", short(peak)
    name += " (perhaps)" * (share.is_doubtful or len(share.connection.link.targets) > 1)
    sizes = _sizes(share.connection, share.each)
    return name, _instances(share.client), _rollout(share.client.surge), *sizes, short(peak)


def cells_of_the_rest(shares: Sequence[Share]) -> tuple[str, ...]:
    """Without a peak if they overlap."""
    peak = "" if any(share.alone for share in shares) else short(total(share.peak for share in shares))
    return counted(len(shares), "other"), "", "", "", "", peak


def overlap_among(shares: Sequence[Share]) -> str:
    text = "Functions share their account's limit, so not all of these peak at once."
    return text if any(share.alone for share in shares) else ""


def _instances(client: Client) -> str:
    """From rest to full scale."""
    rest, most = client.at_rest().instances, client.instances
    return f"{rest.low:,}→{short(most)}" if rest.is_exact and rest.low < most.low else short(most)


def _rollout(surge: Range) -> str:
    return f"+{short(surge)}" if surge.high else ""


def _sizes(connection: Connection, each: Range) -> tuple[str, str]:
    """Processes, and what one opens: its pool with overflow, further pools and extras."""
    pool, processes = connection.pool, connection.processes
    if each.is_unlimited or not processes.low:
        return short(processes), short(each if each.is_unlimited else pool)
    if each.low % processes.low or (processes.high != INFINITE != each.high and each.high % processes.high):
        return "", short(each)  # its containers differ
    low = each.low // processes.low
    if processes.high == INFINITE:
        high = low if pool.is_exact else INFINITE
    else:
        high = INFINITE if each.high == INFINITE else each.high // processes.high
    if low > high:
        return "", short(each)
    if low == high > pool.low and pool.is_exact:
        return short(processes), f"({pool}+{low - pool.low:,})"
    return short(processes), short(Range(low, high, Origin.COMPUTED))
