"""A row of catalog/hazards as a use, weighed by the code around its place."""

import re
from dataclasses import replace

from connguard.catalog import Row
from connguard.clients.hazards.source_text import SourceText, Span, pattern
from connguard.model.hazards import Need, SessionUse
from connguard.model.source import Source


def use_of(row: Row, source: Source | None, name: str = "", engine: str = "") -> SessionUse:
    return SessionUse(
        Need(row["need"]),
        " ".join(row["what"].replace("{name}", name or "…").removesuffix(" …").split()),
        row["fix"],
        source,
        row.get("breaks", True),
        row.get("pins", True),
        row.get("engine", engine),
        row.get("parameter", name.lower() if row["need"] == Need.SETTING else ""),
        row.get("pinning_fix", ""),
    )


def in_context(use: SessionUse, row: Row, file: SourceText, call: Span, name: str = "") -> SessionUse:
    """What begins and ends within one transaction breaks nothing. It still pins."""
    headers = [file.code[slice(*header)] for header in file.headers(call.start)]
    if any(map(pattern("pooler_test").search, headers)):
        return replace(use, doubt="it runs under a condition that names the pooler")
    function = file.function(call.start)
    before, after = file.code[function.start : call.start], file.code[call.end : function.end]
    if "lasts" in row:
        last = [found.start() for found in re.finditer(rf"\b{re.escape(name)}\b", after) if name][-1:]
        last = last or [len(after) if name else 0]  # it is used elsewhere
    else:
        ending = row.get("undone_by", "(?!)").replace("{name}", re.escape(name))
        last = [found.start() for found in re.finditer(ending, after, re.IGNORECASE)][:1]
    if not last or pattern("commit").search(after, 0, last[0]):
        return use
    if _is_in_a_transaction(headers, before, file.code[slice(*call)]):
        return replace(use, breaks=False)
    if file.path.endswith(".py") and not row.get("on_main") and not pattern("autocommit").search(file.code):
        return replace(use, breaks=False) if "lasts" in row else replace(use, doubt="it is safe within one transaction")
    return use


def _is_in_a_transaction(headers: list[str], before: str, call: str) -> bool:
    # A function's name says nothing, and a block that has been left began a transaction that is over.
    blocks = (re.sub(r"\b(?:def|function|func|class) +\w+.*", "", header) for header in headers)
    since_commit = pattern("commit").split(before)[-1]
    began = pattern("begins").search(since_commit)
    return bool(began or any(map(pattern("transaction").search, blocks)) or pattern("transaction_handle").search(call))
