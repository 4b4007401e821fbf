"""Compose files as one set of services: filled in, extended, included and merged.

Settings with several spellings come out in one, and each path as a path in the tree (null if it lies outside).
"""

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import field
from functools import partial, reduce

from connguard.adapters.apps.compose.variables import filled, in_env_file
from connguard.adapters.apps.parts import facts_about
from connguard.adapters.platforms.text import split
from connguard.config import listed
from connguard.files.tree import Tree, folder_of, join
from connguard.formats import yaml
from connguard.formats.shapes import checked
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.records import record
from connguard.model.values import ABSENT, List, Map, Partial, Scalar, Unknown, Value, with_leaves

_REPLACED = ("command", "entrypoint", "test")  # every other list is appended to
_RESET, _OVERRIDE = "!reset", "!override"


@record
class Loader:
    tree: Tree
    variables: Mapping[str, Value]
    used: set[str] = field(default_factory=set)  # the files that were read
    included: set[str] = field(default_factory=set)
    _filled: dict[str, list[Value]] = field(default_factory=dict)

    def project(self, files: Sequence[str], folder: str = "") -> Value:
        """Relative paths start at `folder`, or else at the first file's."""
        folder = folder or folder_of(files[0])
        layers = [layer for file in files for layer in self._layers(file, folder)]
        return reduce(overlaid, layers, ABSENT)

    def _layers(self, file: str, folder: str) -> Iterator[Value]:
        for written in self._documents(file):
            for entry in written.child("include").elements():
                yield self._included(entry, folder)
            services = {
                name: self._service(written, file, name, folder) for name in written.child("services").entries()
            }
            configs = {
                name: self._with_path(one, "file", folder) for name, one in written.child("configs").entries().items()
            }
            yield Map({**written.entries(), "services": Map(services), "configs": Map(configs)}, written.source)

    def _documents(self, file: str) -> list[Value]:
        self.used.add(file)
        if file not in self._filled:
            fill = partial(filled, variables=self.variables)
            written = self.tree.parsed(file, yaml.sound_documents)
            self._filled[file] = [with_leaves(_well_formed(each), fill) for each in written]
        return self._filled[file]

    def _file(self, written: Value, folder: str) -> str:
        path = self.tree.resolve(folder, written.spelling())
        if not (path and self.tree.is_file(path)):
            raise UnreadableError("it includes or extends a file that is not in the repository", written.source)
        return path

    def _included(self, entry: Value, folder: str) -> Value:
        files = [self._file(path, folder) for path in listed(entry.child("path") if isinstance(entry, Map) else entry)]
        if not files or self.included.issuperset(files):
            return ABSENT
        self.included.update(files)
        named = entry.child("project_directory").text()
        home = (self.tree.resolve(folder, named) if named else None) or folder_of(files[0])
        given = [self.tree.resolve(folder, path.spelling()) or "" for path in listed(entry.child("env_file"))]
        stored = (path for path in given or [join(home, ".env")] if self.tree.is_file(path))
        own = {name: value for path in stored for name, value in in_env_file(self.tree, path, self.variables).items()}
        return Loader(self.tree, {**own, **self.variables}, self.used, self.included).project(files, home)

    def _service(self, document: Value, file: str, name: str, folder: str, depth: int = 0) -> Value:
        written = document.get("services", name)
        own = _unless_tagged(written, partial(self._normal, folder=folder))
        if not (extends := written.child("extends")).present:
            return own
        if depth > limits.MODULE_DEPTH:
            raise UnreadableError("its services extend each other without end", extends.source)
        if (other := extends.child("file")).present:
            file = self._file(other, folder)
            document, folder = reduce(overlaid, self._documents(file), ABSENT), folder_of(file)
        base = extends.text() or extends.child("service").spelling()
        if base not in document.child("services").entries():
            raise UnreadableError("it extends a service that is not there", extends.source)
        return overlaid(self._service(document, file, base, folder, depth + 1), own)

    def _normal(self, service: Value, folder: str) -> Value:
        shapes: dict[str, Callable[[Value], Value]] = {
            "environment": _pairs,
            "depends_on": _pairs,
            "networks": _pairs,
            "build": partial(self._build, folder=folder),
            "env_file": lambda files: List([self._with_path(each, "path", folder) for each in _items(files)]),
            "volumes": lambda volumes: Map(dict(self._volume(each, folder) for each in volumes.elements())),
        }
        entries = service.entries().items()
        return Map(
            {key: _unless_tagged(item, shapes[key]) if key in shapes else item for key, item in entries}, service.source
        )

    def _path(self, written: Value, folder: str) -> Value:
        text = written.spelling().replace("${PWD}", ".")
        is_local = written.present and not text.startswith("~") and "://" not in text and "${" not in text
        return Scalar(self.tree.resolve(folder, text) if is_local else None, written.source)

    def _with_path(self, entry: Value, key: str, folder: str) -> Value:
        """The long form of an entry whose short form is a path."""
        entries = entry.entries() if isinstance(entry, Map) else {key: entry}
        return Map({**entries, key: self._path(entries[key], folder)} if key in entries else entries, entry.source)

    def _build(self, build: Value, folder: str) -> Value:
        """`within` is the context when no file names one."""
        within = {"within": Scalar(folder, build.source)}
        return (
            Map({**within, **self._with_path(build, "context", folder).entries()}, build.source)
            if build.present
            else build
        )

    def _volume(self, volume: Value, folder: str) -> tuple[str, Value]:
        """By its target. A bind mount has a `source`."""
        if isinstance(volume, Map):
            source, target = volume.child("source"), volume.child("target")
        else:
            source, target, *_ = (*pieces, ABSENT) if (pieces := split(volume, ":"))[1:] else (ABSENT, volume)
        is_bound = volume.child("type").text() == "bind" or source.spelling().startswith((".", "/", "~", "${"))
        bound = {"source": self._path(source, folder)} if is_bound else {}
        return posixpath.normpath(target.spelling()), Map(
            {"target": target, **bound, "bind": Scalar(is_bound)}, volume.source
        )


def _well_formed(document: Value) -> Value:
    facts, keys = facts_about("compose"), document.entries()
    checked(document, *facts["shapes"])
    stray = [key for key in keys if key not in facts["top_level"] and not key.startswith("x-")]
    if stray and "services" not in keys:
        raise UnreadableError("it has no `services`, but keys that Compose does not know", keys[stray[0]].source)
    return document


def _items(value: Value) -> Sequence[Value]:
    return [value] if isinstance(value, Scalar | Partial) and value.present else value.elements()


def _pairs(value: Value) -> Value:
    """A list of NAME=value, or of bare names, as a map."""
    if not isinstance(value, List):
        return value
    pieces = ((*split(item, "=", 1), Scalar(None, item.source)) for item in value.items if item.present)
    return Map({name.spelling(): item for name, item, *_ in pieces if not isinstance(name, Unknown)}, value.source)


def _unless_tagged(value: Value, shape: Callable[[Value], Value]) -> Value:
    if _RESET in value.entries():
        return value
    return Map({_OVERRIDE: shape(value.child(_OVERRIDE))}) if _OVERRIDE in value.entries() else shape(value)


def overlaid(base: Value, over: Value, key: str = "") -> Value:
    if _OVERRIDE in over.entries():
        return overlaid(ABSENT, over.child(_OVERRIDE))
    if isinstance(over, Map):
        items = {**base.entries(), **over.items}
        kept = (name for name, item in items.items() if _RESET not in item.entries())
        both = {name: overlaid(base.entries().get(name, ABSENT), over.items[name], name) for name in over.items}
        return Map({name: both.get(name, items[name]) for name in kept}, base.source or over.source)
    if isinstance(base, List) and isinstance(over, List) and key not in _REPLACED:
        return List([*base.items, *over.items], base.source)
    return base if type(over) is Value or (isinstance(base, Map) and not over.present) else over
