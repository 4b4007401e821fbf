"""Where a program refers to one of its functions, and by which names."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from connguard.clients.source.program import Program
from connguard.code.languages.syntax import CONSTRUCTOR, Function
from connguard.code.languages.traits import named
from connguard.files.tree import folder_of

_DISTINCT_NAME = 8  # a method's name this long is taken to mean one method, wherever it appears
_MOST_NAMES = 20
_PASSES_ALL_ON = re.compile(r"export \*|import \*|\.\.\.require\(|exports = require\(")
_ONLY_NAMING = re.compile(
    r"(?m)^[ \t]*(?:(?:import|export)(?: type)?[ \w,]*\{[^}]*\}|from \S+ import +(?:\([^)]*|.*)|__all__ = [^\]]*"
    r"|module\.exports = \{[\w\s,]*\}|(?:const|let|var) \{[^}]*\} = require|(?://|#|\*).*)"
)
# Other names for `{0}`: in an import, in a destructuring, by assignment, and as a subclass.
_ALIASES = (
    r"\b{0} as (\w+)|[{{,] *{0}: *(\w+)(?=[^{{}}]*\}} *=)|\b(\w++) *= *(?:\w+\.)?{0};?$"
    r"|class (\w+)[^\n{{:]*\b{0}\b"
)


class References(NamedTuple):
    names: list[str]
    files: list[str]  # those that use it, and do not just import or export it


def references_to(function: Function, program: Program) -> References:
    home, texts = function.source.file, program.texts
    own = [name for name in [function.called_as] if name not in ("", "exports")]
    names = [(name, home) for name in own] + list(_default_names(function, program))
    files: dict[str, None] = {}
    for name, place in names:
        word = _word(name)
        seen: dict[str, bool] = {place: True}
        for path in (path for path, text in texts.items() if name in text and word.search(text)):
            if (path == place or not _means_another(name, texts[path])) and _can_see(
                path, name, function, program, seen
            ):
                uses = len(word.findall(_in_use(texts[path])))
                inside = len(word.findall(_in_use(function.text))) if function.class_name == "" else 0
                inside += not re.match(rf"[^(]*{word.pattern}", function.text) or bool(function.class_name)
                files |= dict.fromkeys([path] * (uses > (inside if path == home and name in own else 0)))
                others = ((alias, path) for alias in _aliases(name, texts[path]))
                names += [one for one in others if one not in names and len(names) < _MOST_NAMES]
    return References(list(dict.fromkeys(name for name, _ in names)), list(files))


def _means_another(name: str, text: str) -> bool:
    """`main` is in many a file's comments, paths and own code, so only a call or an alias of it counts."""
    is_own = re.search(r"(?m)^(?:async )?(?:def|function|func) main\(", text) if name == "main" else None
    return name == "main" and not re.search(r"\.main\(|\bmain as " if is_own else r"\bmain(?:[(),]| as )", text)


def _word(name: str) -> re.Pattern[str]:
    """A pattern that starts with the name itself is searched for many times faster."""
    return re.compile(rf"{re.escape(name)}(?<=\b{re.escape(name)})\b")


@lru_cache(maxsize=8192)  # many functions and programs share a file
def _in_use(text: str) -> str:
    return _ONLY_NAMING.sub("", text)


@lru_cache(maxsize=32768)
def _aliases(name: str, text: str) -> tuple[str, ...]:
    return tuple(map("".join, re.findall(_ALIASES.format(re.escape(name)), text, re.MULTILINE)))


def _can_see(path: str, name: str, function: Function, program: Program, seen: dict[str, bool]) -> bool:
    if named(program.language).imports not in ("module", "package", "script"):
        home = posixpath.splitext(posixpath.basename(function.source.file))[0]
        is_near = path in seen or folder_of(path) == folder_of(function.source.file)
        return is_near or len(name) >= _DISTINCT_NAME or home in program.texts[path]
    if function.is_method and len(name) >= _DISTINCT_NAME and _is_defined_once(name, program):
        return True
    return _imports_it(path, name, program, seen, 4)


def _is_defined_once(method: str, program: Program) -> bool:
    if (key := ("defined once", program, method)) not in program.project.memo:
        definition = re.compile(rf"(?m)^[ \t]*(?:(?:\w+ )+|func \([^)]*\) )?{re.escape(method)}\(.*[{{:(]$")
        texts = (text for text in program.texts.values() if method in text)
        program.project.memo[key] = sum(bool(definition.search(text)) for text in texts) < 2
    return bool(program.project.memo[key])


def _imports_it(path: str, name: str, program: Program, seen: dict[str, bool], depth: int) -> bool:
    """From its home, or from files that pass it on."""
    if path not in seen and depth:
        seen[path], texts = False, program.graph.texts
        others = (other for other in program.graph.edges(path) if other in texts)
        passing = (
            other for other in others if seen.get(other) or name in texts[other] or _PASSES_ALL_ON.search(texts[other])
        )
        seen[path] = any(_imports_it(other, name, program, seen, depth - 1) for other in passing)
    return seen.get(path, False)


def _default_names(function: Function, program: Program) -> Iterator[tuple[str, str]]:
    """Each importer gives a default export a name of its own."""
    home, name = function.source.file, re.escape(function.called_as.replace("exports", ""))
    text = program.graph.texts.get(home, "")
    exported = re.compile(r"(?:export default|module\.exports =) ").finditer(text)
    tails = (text[found.end() :] for found in exported if named(program.language).has_exports)
    is_named = re.compile(rf"(?:(?:abstract|class) )*{name}\b(?![.(])").match
    if not any(
        tail.startswith("class" if function.value == CONSTRUCTOR else function.text) or (name and is_named(tail))
        for tail in tails
    ):
        return
    stem = posixpath.basename(folder_of(home) if "/index." in home else posixpath.splitext(home)[0])
    importing = re.compile(r"""(?:import (\w+)[^;"']*from |(\w+) = require\()["']([^"']+)""")
    for path in (path for path, other in program.texts.items() if stem in other):
        for *local, specifier in importing.findall(program.texts[path]):
            if home in program.project.imports.find(specifier, path):
                yield "".join(local), path
