"""What belongs to the repository and cannot be looked at: absent submodules, closed folders, broken scripts."""

import re
from collections.abc import Iterator

from connguard import catalog
from connguard.catalog.paths import is_own_file, is_run
from connguard.files.names import UNLISTED
from connguard.files.tree import Tree, folder_of, is_within, join
from connguard.formats.lines import numbered_matches
from connguard.model.errors import UnreadableError
from connguard.model.findings import Finding, Kind, excluding, gap, unreadable
from connguard.model.patterns import regex
from connguard.model.rules import Rule
from connguard.model.source import Source
from connguard.units.deploy_time.deployers import has_scripts, is_lasting
from connguard.units.find.scope import Scope, above

_SUBMODULE = regex(r"^[ \t]*+path[ \t]*+=[ \t]*+\"?([^\"\n]++)", re.MULTILINE | re.IGNORECASE)
_DOCKERFILE = r"(?i)(?:^|[./])(?:docker|container)file(?:[._-](?!.*ignore)[\w.-]+)?\Z"


def out_of_reach(scope: Scope) -> Iterator[Finding]:
    for folder in (folder_of(path) for path in scope.files if path.endswith(UNLISTED)):
        message = f"{folder} could not be listed. Make it readable, or exclude it if it deploys no database client."
        yield gap(Rule.UNREADABLE_FILE, folder, message, None, excluding(folder))
    yield from _broken_dockerfiles(scope)
    yield from _broken_scripts(scope) if has_scripts(scope) else ()
    yield from _absent_submodules(scope)


def _broken_dockerfiles(scope: Scope) -> Iterator[Finding]:
    for path in scope.files:
        if "file" in path.lower() and re.search(_DOCKERFILE, path) and is_own_file(path):
            from connguard.scripts import dockerfile

            try:
                scope.tree.parsed(path, dockerfile.parse)
            except UnreadableError as error:
                if "regular file" not in error.cause:
                    yield unreadable(path, error.cause)


def _broken_scripts(scope: Scope) -> Iterator[Finding]:
    from connguard.scripts import index

    for path, fault in index.unparsed(scope.tree, catalog.table("deploy_time")["sizing_commands"]):
        if is_lasting(scope, path):
            yield unreadable(path, fault.cause, fault.source)


def _absent_submodules(scope: Scope) -> Iterator[Finding]:
    tree = scope.tree
    for home in tree.repositories:
        file = join(home, ".gitmodules")
        for name, source in tree.parsed_or(file, _submodules, []) if tree.is_file(file) else ():
            folder = tree.resolve(home, name) or "."
            is_scanned = any(is_within(folder, top) for top in scope.named) and not scope.excludes(folder)
            if is_scanned and not tree.is_folder(folder):
                yield _absent(tree, folder, source)


def _submodules(text: str, path: str) -> list[tuple[str, Source]]:
    return [(found[1].strip(), Source(path, line)) for line, found in numbered_matches(_SUBMODULE, text)]


def _absent(tree: Tree, path: str, source: Source) -> Finding:
    """One inside an application's folder is a part of that application."""
    words, name = catalog.table("no_reader")["submodules"], path.rpartition("/")[2]
    is_part = any(folder != "." and tree.is_file(join(folder, "Dockerfile")) for folder in above(path))
    is_deployed = re.search(words["deployed"], name) and not (is_part and re.search(r"(?i)api|app|serv", name))
    said = f"The submodule {path} is not checked out"
    if is_run(f"{path}/") and (is_deployed or not (is_part or re.search(words["library"], path))):
        message = f"{said}. Check it out, or exclude it if it deploys no database client."
        return gap(Rule.UNREADABLE_FILE, path, message, source, excluding(path))
    return Finding(Kind.NOTE, Rule.LEFT_OUT, path, f"{said}. It is taken for a library.", source)
