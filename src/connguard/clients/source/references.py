"""Where a program refers to one of its functions, and by which names."""

import posixpath
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from connguard.clients.source.mentions import (
    default_imports,
    defines_method,
    means_another_main,
    mention_of,
    uses_of,
    word,
)
from connguard.clients.source.program import Program
from connguard.clients.source.project import once
from connguard.code.languages.syntax import CONSTRUCTOR, Function
from connguard.code.languages.traits import named
from connguard.code.texts import holding, matching, text_of
from connguard.files.tree import folder_of

_DISTINCT_NAME = 8  # a name this long is taken to mean one function, wherever it appears
_SEVERAL_WORDS = r"[a-z](?:[A-Z]|_[a-z])"
_MOST_NAMES = 20
_MOST_PASSED_ON = 4  # imports between a function and its user
_PASSES_ALL_ON = (r"export \*", r"import \*", r"\.\.\.require\(", r"exports = require\(")


class References(NamedTuple):
    names: list[str]
    files: list[str]  # those that use it, and do not just import or export it


def references_to(function: Function, program: Program) -> References:
    home, tree = function.source.file, program.tree
    own = [name for name in [function.called_as] if name not in ("", "exports")]
    names = [(name, home) for name in own] + list(_default_names(function, program))
    files: dict[str, None] = {}
    for name, place in names:
        seeing = _able_to_see(name, place, function, program)
        others = tree.search(seeing, means_another_main) if name == "main" else {}
        for path, mention in tree.search(seeing, mention_of, name).items():
            if mention and (path == place or path not in others):
                if _is_used_at_home(function, program) if path == home and name in own else mention.is_used:
                    files[path] = None
                aliases = ((alias, path) for alias in mention.aliases)
                names += [one for one in aliases if one not in names and len(names) < _MOST_NAMES]
    return References(list(dict.fromkeys(name for name, _ in names)), list(files))


def is_known_by_name(function: Function, program: Program) -> bool:
    """A method that no other of the program is named like, nor is a library's likely to be."""
    name = function.called_as
    is_own = function.is_method and not function.is_static and re.search(_SEVERAL_WORDS, name)
    return bool(is_own) and named(program.language).imports_files and _is_defined_once(program, name)


def _is_used_at_home(function: Function, program: Program) -> bool:
    """Anywhere but in its own definition."""
    name = function.called_as
    is_named_inside = not function.class_name and re.match(rf"[^(]*{word(name).pattern}", function.text)
    own = (0 if function.class_name else uses_of(function.text, name)) + (not is_named_inside)
    return uses_of(text_of(program.tree, function.source.file), name) > own


def _able_to_see(name: str, place: str, function: Function, program: Program) -> Collection[str]:
    """The files in which this name, which `place` gives it, may mean the function."""
    home, is_distinct = function.source.file, len(name) >= _DISTINCT_NAME
    if named(program.language).imports_files:
        if is_known_by_name(function, program) or (
            function.is_method and is_distinct and _is_defined_once(program, name)
        ):
            return _naming(program, name)
        importers = _importers(function.class_name if function.is_static else name, place, program)
        paths = [path for path in program.paths if path in importers]
        if not function.is_static:
            return paths
        near = {place, *program.graph.importers(place), *holding(program.tree, paths, function.class_name)}
        return [path for path in paths if path in near]
    naming, stem = _naming(program, name), posixpath.splitext(posixpath.basename(home))[0]
    knowing = naming if is_distinct else holding(program.tree, naming, stem)
    return [path for path in naming if path in knowing or path == place or folder_of(path) == folder_of(home)]


@once
def _naming(program: Program, name: str) -> Collection[str]:
    return holding(program.tree, program.paths, name)


def _is_defined_once(program: Program, method: str) -> bool:
    return len(program.tree.search(_naming(program, method), defines_method, method)) < 2


def _importers(name: str, place: str, program: Program) -> set[str]:
    """The file itself, and those that import it or a file that passes the name on."""
    found = passing = {place}
    for _ in range(_MOST_PASSED_ON):
        latest = {importer for path in passing for importer in program.graph.importers(path)} - found
        passing = {*holding(program.tree, latest, name), *matching(program.tree, latest, *_PASSES_ALL_ON)}
        found = found | latest
    return found


def _default_names(function: Function, program: Program) -> Iterator[tuple[str, str]]:
    """Each importer gives a default export a name of its own."""
    home = function.source.file
    if named(program.language).has_exports and _is_the_default(function, text_of(program.tree, home)):
        importers = [path for path in program.graph.importers(home) if path in program.paths]
        for path, imported in program.tree.search(importers, default_imports).items():
            yield from ((name, path) for name, given in imported if home in program.project.imports.find(given, path))


def _is_the_default(function: Function, text: str) -> bool:
    name = re.escape(function.called_as.replace("exports", ""))
    tails = [text[found.end() :] for found in re.finditer(r"export default |module\.exports = ", text)]
    if any(tail.startswith("class" if function.value == CONSTRUCTOR else function.text) for tail in tails):
        return True
    return bool(name) and any(re.match(rf"(?:(?:abstract|class) )*{name}\b(?![.(])", tail) for tail in tails)
