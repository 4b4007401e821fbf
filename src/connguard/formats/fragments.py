"""One string, in pieces that were written in different places and may be only partly known."""

import re
from collections.abc import Callable, Sequence

from connguard.model.source import Source
from connguard.model.values import Partial, Scalar, Value, concatenate

Fragments = Sequence[Value]


def split_fragments(fragments: Fragments, separator: str, most: int = -1) -> list[list[Value]]:
    pieces: list[list[Value]] = [[]]
    for fragment in fragments:
        for part in fragment.parts if isinstance(fragment, Partial) else (fragment,):
            text = part if isinstance(part, str) else part.text()
            texts = (text or "").split(separator, most - len(pieces) + 1 if most >= 0 else -1)
            if len(texts) == 1 and not isinstance(part, str):
                pieces[-1].append(part)
            else:
                first, *others = ([Scalar(each, fragment.source)] for each in texts)
                pieces[-1] += first
                pieces += map(list, others)
    return pieces


def joined(fragments: Fragments, source: Source | None = None) -> Value:
    """A lone fragment stays itself, so that a number keeps the line on which it was written."""
    if len(fragments) == 1 and fragments[0].spelling():
        return fragments[0]
    kept = [fragment for fragment in fragments if fragment.spelling()]
    return kept[0] if len(kept) == 1 else concatenate(kept, source or (fragments[0].source if fragments else None))


def substituted(text: Value, pattern: re.Pattern[str], lookup: Callable[[str], Fragments]) -> list[Value]:
    """Replaces each match by what `lookup` gives for its one group that took part."""
    fragments: list[Value] = []
    written, position = text.spelling(), 0
    for found in pattern.finditer(written):
        fragments += Scalar(written[position : found.start()], text.source), *lookup(found[found.lastindex or 0])
        position = found.end()
    return [*fragments, Scalar(written[position:], text.source)] if fragments else [text]
