"""What belongs to the repository and cannot be looked at: absent submodules, closed folders, broken scripts."""

import re
from collections.abc import Iterator

from connguard import catalog
from connguard.catalog.paths import is_own_file, is_run
from connguard.files.tree import UNLISTED, Tree, folder_of, is_within, join
from connguard.formats.lines import numbered_matches
from connguard.model.errors import UnreadableError
from connguard.model.findings import Finding, Kind, excluding, gap, unreadable
from connguard.model.rules import Rule
from connguard.model.source import Source
from connguard.scripts import dockerfile, index
from connguard.units.deploy_time.deployers import is_lasting
from connguard.units.find.scope import Scope, enclosing

_SUBMODULE = re.compile(r"^[ \t]*+path[ \t]*+=[ \t]*+\"?([^\"\n]++)", re.MULTILINE | re.IGNORECASE)
_DOCKERFILE = re.compile(r"(?i)(?:^|[./])(?:docker|container)file(?:[._-](?!.*ignore)[\w.-]+)?\Z")


def out_of_reach(scope: Scope) -> Iterator[Finding]:
    tree = scope.tree
    for path in scope.files:
        if path.endswith(UNLISTED):
            folder = folder_of(path)
            message = f"{folder} could not be listed. Make it readable, or exclude it if it deploys no database client."
            yield gap(Rule.UNREADABLE_FILE, folder, message, None, excluding(folder))
        elif "file" in path[-40:].lower() and _DOCKERFILE.search(path) and is_own_file(path):
            try:
                tree.parsed(path, dockerfile.parse)
            except UnreadableError as error:
                if "regular file" not in error.cause:
                    yield unreadable(path, error.cause)
    for path, fault in index.unparsed(tree, catalog.table("deploy_time")["sizing_commands"]):
        if is_lasting(scope, path):
            yield unreadable(path, fault.cause, fault.source)
    for home in tree.repositories:
        if tree.is_file(file := join(home, ".gitmodules")):
            for name, source in tree.parsed_or(file, _submodules, []):
                folder = tree.resolve(home, name) or "."
                is_scanned = any(is_within(folder, top) for top in scope.named) and not scope.excludes(folder)
                if is_scanned and not tree.is_folder(folder):
                    yield _absent(tree, folder, source)


def _submodules(text: str, path: str) -> list[tuple[str, Source]]:
    return [(found[1].strip(), Source(path, line)) for line, found in numbered_matches(_SUBMODULE, text)]


def _absent(tree: Tree, path: str, source: Source) -> Finding:
    """One inside an application's folder is a part of that application."""
    words, name = catalog.table("no_reader")["submodules"], path.rpartition("/")[2]
    applications = {folder for folder, names in tree.folders.items() if folder != "." and "Dockerfile" in names}
    is_part = enclosing(path, applications) is not None
    is_deployed = re.search(words["deployed"], name) and not (is_part and re.search(r"(?i)api|app|serv", name))
    said = f"The submodule {path} is not checked out"
    if is_run(f"{path}/") and (is_deployed or not (is_part or re.search(words["library"], path))):
        message = f"{said}. Check it out, or exclude it if it deploys no database client."
        return gap(Rule.UNREADABLE_FILE, path, message, source, excluding(path))
    return Finding(Kind.NOTE, Rule.LEFT_OUT, path, f"{said}. It is taken for a library.", source)
