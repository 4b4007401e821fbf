"""A container's mounted configuration files and variables, with what is missing from the repository kept unknown."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from connguard.capacity.server_settings import Unseen, unseen
from connguard.formats.lines import place_of_line
from connguard.formats.masked import HOLE, Mask
from connguard.model.containers import Runtime
from connguard.model.patterns import regex
from connguard.model.values import ABSENT, Unknown, Value

_SECTION = regex(r"\[([^\]]*)\]")
_INCLUDE = regex(r"[%!]?include(?P<folder>_?dir)?(?P<optional>_if_exists)?[\s=]+'?(?P<path>[^'#\s]+)", re.IGNORECASE)
_SETTING = regex(r'("[^"]*"|[^\s=]+)\s*=?\s*(.*)')
_PLACEHOLDER = regex(rf"(?:{HOLE.pattern}|\$\{{?\w+\}}?|\{{\{{.*\}}\}})\s*")
_BARE = regex(r"""\s*['"]?([^'"#\s]*)""")
_DEEPEST_INCLUDE = 10  # PostgreSQL's own limit


class Line(NamedTuple):
    """Without a key, the value stands for lines that could not be read."""

    section: str
    key: str
    value: Value
    headers: int  # how many section headers came before it


def mounted(runtime: Runtime, pattern: str) -> list[tuple[str, Value]]:
    """The files that fit a glob, in order of name, and any unknown folder that could hold one."""
    return [
        (path, content)
        for path, content in sorted(runtime.files.items())
        if fnmatchcase(posixpath.normpath(path), pattern)
        or (isinstance(content, Unknown) and pattern.startswith(f"{posixpath.normpath(path)}/"))
    ]


def named_file(runtime: Runtime, path: Value) -> list[tuple[str, Value]]:
    """A file that the server is told to read. One that is not mounted is in the image."""
    name = posixpath.normpath(path.spelling())
    return mounted(runtime, name) or [(name, Unknown("its configuration file", "is not in the files", path.source))]


def read_lines(runtime: Runtime, files: Sequence[tuple[str, Value]], suffix: str = ".conf") -> Iterator[Line]:
    """The lines of postgresql.conf, my.cnf or pgbouncer.ini, which differ little, with their includes in place."""
    seen: set[str] = set()
    section, headers = "", 0

    def read(path: str, content: Value, depth: int) -> Iterator[Line]:
        nonlocal section, headers
        seen.add(path)
        mask = Mask()
        for number, line in enumerate(mask.hide(content).removeprefix("\ufeff").splitlines()):
            line, source = line.strip(), place_of_line(content, number)
            if not line or line[0] in "#;":
                continue
            if found := _SECTION.match(line):
                section, headers = found[1].strip().lower(), headers + 1
            elif found := _INCLUDE.match(line):
                target = posixpath.join(posixpath.dirname(path), found["path"])
                for name, text in _included(runtime, found, mask.restore(target, source), suffix):
                    if name not in seen and depth < _DEEPEST_INCLUDE:
                        yield from read(name, text, depth + 1)
            elif _PLACEHOLDER.fullmatch(line):
                yield Line(section, "", unseen(mask.restore(line, source)), headers)
            elif found := _SETTING.fullmatch(line):
                key = mask.restore(found[1].strip('"'), source).spelling()
                yield Line(section, key, mask.restore(found[2], source), headers)

    for path, content in files:
        section = ""
        yield from read(path, content, 0)


def _included(runtime: Runtime, directive: re.Match[str], target: Value, suffix: str) -> list[tuple[str, Value]]:
    path = posixpath.normpath(target.spelling())
    if directive["folder"]:
        return mounted(runtime, f"{path}/*{suffix}")
    return mounted(runtime, path) if directive["optional"] else named_file(runtime, target)


def bare(value: Value) -> Value:
    """Without quotes or a comment."""
    mask = Mask()
    found = _BARE.match(mask.hide(value))
    return mask.restore(found[1] if found else "", value.source)


def split(value: Value, separators: str = ",") -> list[Value]:
    if isinstance(value, Unknown):
        return [value]
    mask = Mask()
    pieces = (piece.strip() for piece in re.split(f"[{separators}]", mask.hide(value)))
    return [mask.restore(piece, value.source).with_refs(value.refs) for piece in pieces if piece]


def variable(runtime: Runtime, *names: str) -> Value:
    """The last of these variables that is set and not empty, itself or through its _FILE form."""
    for name in reversed(names):
        if (path := runtime.env.get(f"{name}_FILE", ABSENT)).spelling():
            return named_file(runtime, path)[0][1]
        if (value := runtime.env.get(name, ABSENT)).spelling():
            return value
    return Value(runtime.source)


def unread_variables(runtime: Runtime, secrets_too: bool = False) -> Unseen | None:
    """A missing source of variables that could size the server. A Secret is normally there for the password."""
    sources = (each for each in runtime.unread_env if secrets_too or not any(ref.is_secret for ref in each.refs))
    return next(map(unseen, sources), None)
