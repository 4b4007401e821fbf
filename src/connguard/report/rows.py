"""The figures that the terminal's tables and Markdown's have in common, as plain text."""

from connguard.model.fleet import Client, Connection
from connguard.model.ranges import INFINITE, ZERO, Range
from connguard.model.result import ServerResult, Share
from connguard.model.source import Origin
from connguard.report.text import short

HEADINGS = ("workload", "instances", "rollout", "processes", "pool", "peak")


def derivation(result: ServerResult) -> str:
    server = result.server
    taken = f"{short(server.max_connections)} − {short(server.reserved)} reserved − {short(result.admin)} admin"
    held = f" on all but the {short(result.held)} that proxies hold" if result.held.high else ""
    return f"{taken}, less {server.headroom} headroom{held}" if server.headroom.high else taken


def cells_of(share: Share) -> tuple[str, ...]:
    """(instances + rollout) × processes × pool is the peak. Factors that would not give it are left out."""
    name = f"{share.environment} · {share.name}" if share.environment else share.name
    if (client := share.client) and share.connection and share.each:
        if share.peak is ZERO or (client.peak_instances * share.each).high == share.peak.high:
            factors = _instances(client), _rollout(client.surge), *_sizes(share.connection, share.each)
            return name, *factors, peak_cell(share.peak)
        name += " and others"
    elif share.proxy:
        return (
            f"{name} (pooler)",
            short(share.proxy.instances),
            _rollout(share.proxy.surge),
            "",
            "",
            short(share.peak),
        )
    return name, "", "", "", "", short(share.peak)


def peak_cell(peak: Range) -> str:
    """Of the clients that share one limit, only the costliest is charged."""
    return "above" if peak is ZERO else short(peak)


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
