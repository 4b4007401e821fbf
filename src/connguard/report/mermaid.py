"""Who connects to what, as a Mermaid flowchart."""

from collections.abc import Iterator, Sequence

from connguard.model import ranges
from connguard.model.names import title_of
from connguard.model.patterns import regex
from connguard.model.result import EnvironmentResult, Result, Share, Status
from connguard.report.page import shortened
from connguard.report.text import clean, counted, short

_CLIENTS_SHOWN = 12  # for one database or pooler
_MOST_EDGES, _MOST_CHARACTERS = 500, 45_000  # Mermaid's own limits, less room for the line ends
_STROKES = {Status.OK: "#1a7f37", Status.INCOMPLETE: "#9a6700", Status.OVER: "#cf222e"}
_SYNTAX = regex(r"[^\w ,-]|_|^-")


def flowchart(result: Result, most: int) -> list[str]:
    """With fewer and fewer clients, and then environments, until Mermaid can draw it. Empty if nothing connects."""
    environments = sorted(result.environments, key=lambda env: -env.status.severity)
    most = min(most, _CLIENTS_SHOWN)
    while environments:
        lines = [line for position, env in enumerate(environments) for line in _subgraph(env, f"e{position}", most)]
        if left := len(result.environments) - len(environments):
            lines.append(f'  left["{counted(left, "more environment")}"]')
        if sum("-->" in line for line in lines) <= _MOST_EDGES and sum(map(len, lines)) <= _MOST_CHARACTERS:
            styles = (f"  classDef {status} stroke:{colour},stroke-width:3px" for status, colour in _STROKES.items())
            return ["flowchart LR", *lines, *styles] if lines else []
        most, environments = (most // 2, environments) if most else (0, environments[: len(environments) // 2])
    return []


def _subgraph(env: EnvironmentResult, prefix: str, most: int) -> list[str]:
    body = [f"    {line}" for line in dict.fromkeys(_environment(env, prefix, most))]
    return [f'  subgraph {prefix}["{_text(env.name)}"]', "    direction LR", *body, "  end"] if body else []


def _environment(env: EnvironmentResult, prefix: str, most: int) -> Iterator[str]:
    numbers: dict[tuple[str, str], int] = {}

    def node(key: str, owner: str = "") -> str:
        return f"{prefix}n{numbers.setdefault((key, owner), len(numbers))}"

    def edges(target: str, shares: Sequence[Share]) -> Iterator[str]:
        clients = [share for share in shares if not share.proxy or share.environment]
        for share in clients[:most]:
            name = f"{share.environment} - {share.name}" if share.environment else share.name
            yield f'{node(share.id, share.environment or "client")}["{_text(name)}"]'
            yield _edge(node(share.id, share.environment or "client"), share.peak, node(target))
        if hidden := clients[most:]:
            yield f'{node(target, "others")}["{counted(len(hidden), "other" if most else "client")}"]'
            yield _edge(node(target, "others"), ranges.total(share.peak for share in hidden), node(target))
        poolers = (share for share in shares if share.proxy and not share.environment)
        yield from (_edge(node(share.id), share.peak, node(target)) for share in poolers)

    for judged in env.servers:
        label = _label(title_of(judged.server), judged.peak, judged.budget)
        yield f'{node(judged.server.id)}[("{label}")]:::{judged.status}'
        yield from edges(judged.server.id, judged.shares)
    for pooler in env.proxies:
        label = _label(pooler.proxy.name, pooler.clients, pooler.client_limit)
        yield f'{node(pooler.proxy.id)}(["{label}"]):::{pooler.status}'
        yield from edges(pooler.proxy.id, pooler.shares)


def _label(name: str, peak: ranges.Range, budget: ranges.Range) -> str:
    return f"{_text(name)}: {_text(f'{short(peak)} of {short(budget)}')}"


def _edge(start: str, peak: ranges.Range, end: str) -> str:
    return f'{start} -->|"{_text(short(peak))}"| {end}'


def _text(name: str) -> str:
    """Whatever could be syntax, markup or a link becomes an entity."""
    return _SYNTAX.sub(lambda found: f"#{ord(found[0])};", shortened(clean(name), 60)) or " "
