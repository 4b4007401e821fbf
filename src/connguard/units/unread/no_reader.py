"""Deployment files of kinds that nothing reads. Each is named, and is a gap if it may hold or size a client."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set

from connguard import catalog
from connguard.catalog.environments import is_for_developers
from connguard.catalog.paths import is_source
from connguard.files.seen import matches
from connguard.files.tree import Tree, as_text, folder_of
from connguard.model.findings import Declaration, Finding, Kind, gap
from connguard.model.names import some_of
from connguard.model.rules import Rule
from connguard.model.source import Source
from connguard.units.deploy_time.deployers import is_lasting
from connguard.units.find.scope import Scope, enclosing
from connguard.units.path_words import environment_in

_MOST_PARTS = 300  # files of one program that are searched for a sign


def files_without_a_reader(scope: Scope, claimed: Set[str], declared: Set[str]) -> Iterator[Finding]:
    """`claimed` are the files that units were read from, and the folders of programs that were.

    `declared` are the workloads that the config adds. One that is named like a file or folder stands for it.
    """
    doubted: dict[tuple[str, str], list[tuple[str, Source]]] = defaultdict(list)
    for path, row in _files(scope.tree, [path for path in scope.files if path not in claimed]):
        if "beside" in row and folder_of(path) in claimed:
            continue
        is_kept = is_lasting(scope, path) and not is_for_developers(environment_in(path))
        sign = _sign(scope.tree, path, row) if is_kept and path not in declared else None
        if entry := enclosing(path, declared):
            yield _note(path, row["title"], f"The workload {entry} stands for it.", is_doubted=bool(sign))
        elif sign:
            doubted[row["title"], path if "beside" in row else path.partition("/")[0]].append((path, sign))
        else:
            why = "It shows no sign of a database client." if is_kept else "It is for development or tests."
            yield _note(path, row["title"], why)
    for (title, _), found in doubted.items():
        yield from _gap(title, [path for path, _ in found], found[0][1])


def _gap(title: str, paths: Sequence[str], sign: Source) -> Iterator[Finding]:
    """One for the files of a kind below one top folder, as they are mostly parts of one whole."""
    message = (
        f"{some_of(paths)}: {title} is not read, and may hold or size a database client. "
        "Declare what it runs, or exclude it if it deploys no database client."
    )
    whole = posixpath.commonpath(paths)
    yield gap(Rule.NO_READER, whole, message, sign, _entry_for(whole))
    yield from (_note(path, title, "It is a gap.", is_doubted=True) for path in paths if path != whole)


def _entry_for(path: str) -> Declaration:
    return Declaration("workloads", path, (("instances", "N"), ("pool", "N")))


def _note(path: str, title: str, outcome: str, is_doubted: bool = False) -> Finding:
    """That of a file which may hold a client offers an entry of its own, by which the gate tells it from the others."""
    message = f"{path} is {title}, which is not read. {outcome}"
    return Finding(Kind.NOTE, Rule.NO_READER, path, message, Source(path), _entry_for(path) if is_doubted else None)


def _files(tree: Tree, paths: Sequence[str]) -> Iterator[tuple[str, catalog.Row]]:
    """Each with the first kind that it is of."""
    rows = catalog.table("no_reader")["kinds"]
    any_kind = _ending("|".join(f"(?:{row['path']})" for row in rows))
    for path in (path for path in paths if re.search(any_kind, path)):
        for row in (row for row in rows if re.search(_ending(row["path"]), path)):
            if "holds" not in row or tree.search([path], matches, row["holds"]):
                yield path, row
                break


def _ending(pattern: str) -> str:
    return rf"^(?:.*/)?(?:{pattern})\Z"


def _sign(tree: Tree, path: str, row: catalog.Row) -> Source | None:
    folder = folder_of(path)
    below = (
        file for file in (tree.below(folder) if "beside" in row else ()) if re.search(rf"(?:{row['beside']})\Z", file)
    )
    parts = [path, *(file for file in below if is_source(posixpath.relpath(file, folder)))][:_MOST_PARTS]
    texts = {file: re.sub(r"(?m)^[ \t]*+(?:#(?!@)|//).*", "", tree.parsed_or(file, as_text, "")) for file in parts}
    runs = any(re.search(row.get("runs", ""), text) for text in texts.values())
    for pattern in filter(None, (catalog.table("no_reader")["sql"] if runs else None, row.get("sizes"))):
        for file, text in texts.items():
            if found := re.search(pattern, text):
                return Source(file, text.count("\n", 0, found.start()) + 1)
    return None
