"""One Helmfile for one environment: its bases and parts in order, its values, and the Helmfiles that it includes."""

import re
from collections.abc import Iterator
from contextlib import suppress

from connguard.files.tree import Tree, folder_of
from connguard.formats import yaml
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Scalar, Value, merged, plain, with_leaves
from connguard.units.find.scope import files_matching
from connguard.units.read.helmfile.templates import Context, Page, Templates

_PART = regex(r"^---[ \t]*+\r?$", re.MULTILINE)
_SECTION = regex(r"^(?=\w++:)", re.MULTILINE)
_HEADS = ("environments:", "bases:", "values:")


class State:
    def __init__(self, templates: Templates, path: str, given: Value = ABSENT, above: tuple[str, ...] = ()) -> None:
        """`given` are the values that the Helmfiles `above` hand down."""
        self.templates, self.path, self._given, self._above = templates, path, given, (*above, path)
        self.body: Value = ABSENT
        self.context = Context(folder_of(path), given)
        self.environments: dict[str, None] = {}
        self._own: dict[str, Value] = {}  # the layers of values, by where each is written

    def load(self) -> None:
        self._load(self.path, self._above, only_heads=False)

    def find_environments(self) -> None:
        self._load(self.path, self._above, only_heads=True)
        if not self.environments and "helmfiles:" in self.templates.read(self.path):
            self.load()
            for child in self.children():
                child.find_environments()
                self.environments |= child.environments

    @property
    def is_for_the_environment(self) -> bool:
        """Helmfile passes over a file that has environments, and not this one."""
        return self.templates.environment in ("default", *self.environments) or not self.environments

    def children(self) -> Iterator["State"]:
        for entry in self.body.child("helmfiles").elements():
            written = entry.child("path").otherwise(entry)
            if not (paths := files_at(self.templates.tree, self.context.folder, written.spelling())):
                raise UnreadableError("it includes a Helmfile that is not in the repository", written.source)
            given = ABSENT
            for layer in (layer for item in entry.child("values").elements() for layer in self._layers(item)):
                given = merged(given, layer)
            for path in paths:
                _check_depth(path, self._above)
                yield State(self.templates, path, merged(self._given, given), self._above)

    def _load(self, path: str, above: tuple[str, ...], only_heads: bool) -> None:
        """A part may use the environment that it defines itself, so that is read ahead."""
        line = 0
        for part in _PART.split(self.templates.read(path)):
            sections = _SECTION.split("\n" * line + part)
            heads = [each if each.startswith(_HEADS) else "\n" * each.count("\n") for each in sections]
            line += part.count("\n")
            if only_heads or ("{{" in part and "".join(heads).strip() not in ("", part.strip())):
                with suppress(UnreadableError):
                    self._take(self._document("".join(heads), path), above, only_heads)
            if not only_heads:
                self._take(self._document("".join(sections), path), above, only_heads)

    def _document(self, text: str, path: str) -> Value:
        """Without .gotmpl, a template that is also YAML belongs to a release, and is rendered with it."""
        if "{{" not in text or not (path.endswith(".gotmpl") or re.search(r"""^[^"'#\n]*\{\{|`""", text, re.M)):
            return yaml.document(text, path)
        return self.templates.document(Page(text, path, self.context))

    def _take(self, part: Value, above: tuple[str, ...], only_heads: bool) -> None:
        for base in part.child("bases").elements():
            if not (paths := files_at(self.templates.tree, self.context.folder, base.spelling())):
                raise UnreadableError("one of its bases is not in the repository", base.source)
            _check_depth(paths[0], above)
            self._load(paths[0], (*above, paths[0]), only_heads)
        self.environments |= dict.fromkeys(part.child("environments").entries())
        if only_heads:
            return
        self.body = _joined(self.body, part)
        environment = part.get("environments", self.templates.environment)
        for rank, items in enumerate((part.child("values"), environment.child("values"), environment.child("secrets"))):
            for item in items.elements():
                self._add_values(rank, item)

    def _add_values(self, rank: int, item: Value) -> None:
        """The file's own defaults are weakest, wherever they stand."""
        for layer in self._layers(item):
            self._own[f"{rank} {item.source} {layer.source}"] = layer
            values = ABSENT
            for key in sorted(self._own, key=lambda key: key[0]):
                values = merged(values, self._own[key])
            self.context = self.context._replace(values=merged(values, self._given))

    def _layers(self, item: Value) -> Iterator[Value]:
        if isinstance(item, Map):
            yield item
            return
        paths = files_at(self.templates.tree, self.context.folder, item.spelling())
        if not paths and "*" not in item.spelling():
            self.context = self.context._replace(is_partial=True)
        for path in paths:
            text = self.templates.read(path)
            is_template = path.endswith(".gotmpl") and "{{" in text
            layer = self.templates.document(Page(text, path, self.context)) if is_template else values_in(text, path)
            yield from [layer] if isinstance(layer, Map) else ()


def values_in(text: str, path: str) -> Value:
    """What SOPS has encrypted is a placeholder."""

    def opened(leaf: Value) -> Value:
        return Scalar("${secret}", leaf.source) if leaf.spelling().startswith(("ENC[", "ref+")) else leaf

    return with_leaves(yaml.document(text, path), opened)


def files_at(tree: Tree, folder: str, written: str) -> list[str]:
    """A file, or those that fit a glob."""
    path = tree.resolve(folder, written) if written and "://" not in written else None
    if path is None or "*" not in path:
        return [path] if path and tree.is_file(path) else []
    return files_matching(tree, path)


def _joined(body: Value, part: Value) -> Value:
    """Lists add up from part to part."""
    lists = {
        key: List([*body.child(key).elements(), *(each for each in item.items if _is_new(each, body.child(key)))])
        for key, item in part.entries().items()
        if isinstance(item, List)
    }
    return merged(body, Map({**part.entries(), **lists}))


def _is_new(item: Value, earlier: Value) -> bool:
    """A base is met twice when its part is read ahead."""
    return all(repr(plain(item)) != repr(plain(other)) for other in earlier.elements())


def _check_depth(path: str, above: tuple[str, ...]) -> None:
    if path in above or len(above) > limits.MODULE_DEPTH:
        raise UnreadableError(
            f"it includes itself, or nests past the limit of {limits.MODULE_DEPTH} levels", Source(path)
        )
