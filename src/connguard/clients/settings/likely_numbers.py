"""Pointers for connguard.yaml to the number that probably is a client's open figure."""

import json
import posixpath
from collections.abc import Iterator, Sequence

from connguard.catalog.sizes import Sort, sort_in_context
from connguard.clients.settings.pointers import follow
from connguard.config import Config
from connguard.formats.sizes import Size, sizes_in
from connguard.model.containers import Runtime
from connguard.model.errors import UnreadableError, UsageError
from connguard.model.fleet import Client
from connguard.model.ranges import Range
from connguard.model.values import located

_SORTS = {"instances": Sort.MAXIMUM, "pool": Sort.POOL, "processes": Sort.PROCESSES}


def pointers_of(client: Client, runtimes: Sequence[Runtime], config: Config) -> dict[str, str]:
    """By config key, where a figure is open and one number of its sort is in sight."""
    main = client.connections[0]
    figures = {"instances": client.instances, "pool": main.pool, "processes": main.processes}
    found = {
        key: _by_variable(_SORTS[key], runtimes) or _in_its_file(_SORTS[key], figure, client, config)
        for key, figure in figures.items()
        if figure.is_open
    }
    return {key: pointer for key, pointer in found.items() if pointer}


def _by_variable(sort: Sort, runtimes: Sequence[Runtime]) -> str:
    variables = (entry for runtime in runtimes for entry in runtime.env.items())
    names = {name for name, value in variables if (value.integer() or 0) > 0 and sort in sort_in_context(name)}
    return f"{{env: {json.dumps(names.pop())}}}" if len(names) == 1 and sort is not Sort.MAXIMUM else ""


def _in_its_file(sort: Sort, figure: Range, client: Client, config: Config) -> str:
    """The file in which reading it failed. The one that defines the client may define others too."""
    source = next(leaf for leaf in figure.leaves() if leaf.is_open or not figure.operands).source
    if not source or (client.source and source.file == client.source.file):
        return ""
    everything = config.tree.parsed_or(source.file, sizes_in, None)
    numbers = [size for size in everything.found if size.number] if everything else []
    sizes = [size for size in numbers if sort in size.sort]
    if sort is Sort.MAXIMUM:  # a variable does not scale its own container; with no maximum, the count that was read
        sizes = [size for size in sizes if not (size.key.isupper() and len(size.path) > 1)]
        sizes = sizes or [size for size in numbers if size.source.line == source.line and Sort.INSTANCES in size.sort]
    return pointer_to(sizes[0], config) if len(sizes) == 1 else ""


def pointer_to(size: Size, config: Config) -> str:
    """As YAML. Empty unless one is found that leads to this very number. It quotes only keys, which hold no secret."""
    file = posixpath.relpath(size.source.file, config.folder)
    for way, text in _ways(size):
        try:
            found = follow(located({"file": file, way: text}, size.source), "size", (), config)
        except (UnreadableError, UsageError):
            continue
        if found.ends == (size.number, size.number) and found.source and found.source.line == size.source.line:
            quoted = f"'{text}'" if way == "pattern" else json.dumps(text, ensure_ascii=False)
            return f"{{file: {json.dumps(file, ensure_ascii=False)}, {way}: {quoted}}}"
    return ""


def _ways(size: Size) -> Iterator[tuple[str, str]]:
    yield "key", ".".join(size.path)
    *outer, key = (step.replace(".", r"\.") for step in size.path)  # no other sign in a key means anything in a pattern
    own = rf"{key}\b[^\d\n]*(\d+)"
    yield "pattern", own
    yield "pattern", rf"{key}\b\D*(\d+)"
    yield from (("pattern", rf"{step}\b(?s:.*?){own}") for step in reversed(outer) if "'" not in step)
