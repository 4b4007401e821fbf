"""A Helmfile's YAML and templates as one environment sees them, with each number placed where it was written."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

from connguard.catalog.sizes import mention
from connguard.files.tree import Tree
from connguard.formats import yaml
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Scalar, Value, merged, plain
from connguard.render import go_templates
from connguard.render.complaints import cause_in
from connguard.render.numbers import EVERY_LINE, Markers
from connguard.render.tracing import OUTPUT, Tracer
from connguard.units.values_files import nested, sizes_in

_REFERENCE = regex(r"\.(?:State)?Values((?:\.\w+)+)")
_OPEN_CHOICE = regex(
    r'\{\{-?\s*+(?:else\s++)?if\b[^\n]{0,300}?"\$\{(?P<name>\w+)\}"(?P<body>(?:(?!\bend\b).){0,2000})', re.S
)


class Context(NamedTuple):
    folder: str  # from which its paths start
    values: Value = ABSENT
    is_partial: bool = False  # some of the environment's values could not be read
    release: Value = ABSENT


class Page(NamedTuple):
    text: str  # on the lines that it has in its file
    file: str
    context: Context


class Templates:
    def __init__(self, tree: Tree, environment: str, env: Value, opened: set[str]) -> None:
        self.tree, self.environment, self._opened = tree, environment, opened
        self._variables = {name: value.spelling() for name, value in env.entries().items()}
        self.guesses: dict[str, str] = {}  # by file: the unknown variable by which it chooses a size

    def read(self, path: str) -> str:
        self._opened.add(path)
        try:
            return self.tree.read(path)
        except UnreadableError as error:
            raise UnreadableError(error.cause, Source(path)) from None

    def document(self, page: Page) -> Value:
        if isinstance(found := self.documents([page])[0], UnreadableError):
            raise found
        return found

    def documents(self, pages: Sequence[Page]) -> list[Value | UnreadableError]:
        """They are rendered together, and in halves if one of them fails."""
        try:
            documents = [_parsed(text, page) for text, page in zip(self.texts(pages), pages, strict=True)]
        except UnreadableError as error:
            if len(pages) == 1:
                return [error]
            return [*self.documents(pages[: len(pages) // 2]), *self.documents(pages[len(pages) // 2 :])]
        markers, twins = Markers(self.tree, EVERY_LINE), [ABSENT] * len(pages)
        with suppress(UnreadableError):
            if any(map(sizes_in, documents)):
                marked = [_marked(page, markers) for page in pages]
                twins = [_parsed(text, page) for text, page in zip(self.texts(marked), pages, strict=True)]
        return [
            Tracer(self.tree, page.file, markers, document).trace(document, twin)
            for page, document, twin in zip(pages, documents, twins, strict=True)
        ]

    def texts(self, pages: Sequence[Page]) -> list[str]:
        try:
            jobs = [(self._translated(page), self._context(page)) for page in pages]
            return go_templates.render(jobs) if jobs else []
        except UnreadableError as error:
            inputs = [pages[0].text, repr(plain(pages[0].context.values))]
            cause = re.sub(r"(?s).*t/templates/_\d+:(\d+)[:\d]*\)?:?", r"at line \1:", error.cause)
            raise UnreadableError(cause_in(cause, inputs), Source(pages[0].file)) from None

    def _translated(self, page: Page) -> str:
        def read(written: str) -> str | None:
            path = self.tree.resolve(page.context.folder, written)
            return self.read(path) if path and self.tree.is_file(path) else None

        text = go_templates.translated(page.text, go_templates.Outside(self._variables, read))
        for choice in (choice for choice in _OPEN_CHOICE.finditer(text) if mention().search(choice["body"])):
            self.guesses[page.file] = choice["name"]
        return text

    def _context(self, page: Page) -> dict[str, object]:
        _, values, is_partial, release = page.context
        if is_partial:
            keys = sorted({key[1:] for key in _REFERENCE.findall(page.text)}, key=len)
            values = merged(reduce(merged, (nested(key, Scalar(f"${{{key}}}")) for key in keys), ABSENT), values)
        about = {key.title(): plain(release.child(key)) or "" for key in ("name", "namespace", "chart")}
        return {
            "Values": plain(values) or {},
            "Environment": {"Name": self.environment},
            "Release": about | {"Labels": plain(release.child("labels")) or {}},
            "Namespace": "",
        }


def _parsed(text: str, page: Page) -> Value:
    try:
        layers = yaml.documents(text, OUTPUT)
        for broken in (layer for layer in layers if isinstance(layer, yaml.Broken)):
            raise broken.error
    except UnreadableError as error:
        raise UnreadableError(f"once rendered, {error.cause}", Source(page.file)) from None
    return reduce(merged, (layer for layer in layers if isinstance(layer, Map)), ABSENT)


def _marked(page: Page, markers: Markers) -> Page:
    text = markers.file(page.text.encode("utf-8", "replace"), page.file).decode("utf-8", "replace")
    return Page(text, page.file, page.context._replace(values=markers.value(page.context.values)))
