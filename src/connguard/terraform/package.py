"""The files of one module, indexed by what they declare. Blocks are parsed when they are asked for."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, reduce

from connguard.files.tree import Tree, join
from connguard.formats.hcl.json_syntax import json_outline
from connguard.formats.hcl.outline import Outline, Section, outline, suspects
from connguard.formats.hcl.syntax import Block, Node
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.source import Source

Report = Callable[[str, UnreadableError], None]

_SUFFIXES = (".tf", ".tf.json", ".tofu", ".tofu.json")
_ASSIGNED = regex(r"(?<![\w-])([\w-]++)\s*+=")
_LABEL_COUNTS = {"resource": 2, "data": 2, "module": 1, "variable": 1, "output": 1}
_UNREAD_BLOCKS = ("check", "ephemeral", "import", "moved", "removed", "action", "language")


def is_terraform_file(name: str) -> bool:
    return name.endswith(_SUFFIXES) and not name.rpartition("/")[2].startswith((".", "#"))


def names_in_folder(tree: Tree, folder: str) -> Sequence[str]:
    return tree.names_in(folder) or tree.on_disk(folder)


def terraform_files(tree: Tree, folder: str) -> list[str]:
    """OpenTofu reads x.tofu in place of x.tf."""
    names = {name for name in names_in_folder(tree, folder) if is_terraform_file(name)}
    shadowed = {re.sub(r"\.tofu(\.json)?$", r".tf\1", name) for name in names if ".tofu" in name}
    return [join(folder, name) for name in sorted(names - shadowed)]


def _is_override(path: str) -> bool:
    stem = path.rpartition("/")[2].removesuffix(".json").rpartition(".")[0]
    return stem == "override" or stem.endswith("_override")


class Package:
    """`declared[kind][name]`: a kind is a resource's type, "data.TYPE", or a block's type such as "variable"."""

    def __init__(
        self, tree: Tree, folder: str, files: Iterable[str], report: Report, generated: Mapping[str, Outline] = {}
    ) -> None:
        self.tree, self.folder, self._report = tree, folder, report
        self.declared: dict[str, dict[str, list[Section]]] = {}
        self.errors: dict[str, UnreadableError] = {}
        self._unchecked: dict[str, list[Section]] = {}  # by file
        self._blocks: dict[tuple[str, str], Block | None] = {}
        for path in sorted((*files, *generated), key=_is_override):
            try:
                found = generated.get(path) or tree.parsed(path, json_outline if path.endswith(".json") else outline)
            except UnreadableError as error:
                found = Outline([], error)
            for section in found.sections:
                self._declare(section, path)
                self._unchecked.setdefault(section.place[0], []).append(section)
            if found.error:
                self.errors[found.error.source.file if found.error.source else path] = found.error

    def _declare(self, section: Section, path: str) -> None:
        type, labels = section.type, section.labels
        if type in _UNREAD_BLOCKS:
            return
        if type not in ("locals", "terraform", "provider") and len(labels) != _LABEL_COUNTS.get(type):
            if section.text:
                self._reject(section, "a block has a type or labels that Terraform does not accept")
            return
        kind = labels[0] if type == "resource" else f"data.{labels[0]}" if type == "data" else type
        alike = self.declared.setdefault(kind, {}).setdefault(labels[-1] if type in _LABEL_COUNTS else "", [])
        if alike and type in _LABEL_COUNTS and not _is_override(path):
            self._reject(section, f"{kind}.{labels[-1]} is declared twice")
        else:
            alike.append(section)

    def _reject(self, section: Section, cause: str) -> None:
        self.errors.setdefault(section.place[0], UnreadableError(cause, Source(*section.place)))

    def names(self, kind: str) -> dict[str, list[Section]]:
        return self.declared.get(kind, {})

    def block(self, kind: str, name: str) -> Block | None:
        """With its overrides applied. None if it is not declared, or is broken."""
        if (kind, name) not in self._blocks:
            parts = [self._parse(section) for section in self.names(kind).get(name, ())]
            whole = [part for part in parts if part]
            self._blocks[kind, name] = reduce(_overridden, whole) if whole and len(whole) == len(parts) else None
        return self._blocks[kind, name]

    def check_files_of(self, kind: str) -> None:
        """Reports the slips in the files that declare a kind, even in blocks that nothing will ask for."""
        for first, *_ in self.names(kind).values():
            if sections := self._unchecked.pop(first.place[0], None):
                for section in suspects(sections):
                    self._parse(section)

    def settings(self, containing: str) -> list[Block]:
        """The `terraform` blocks that have some word in them."""
        sections = (one for one in self.names("terraform").get("", ()) if containing in (one.text or containing))
        return [block for section in sections if (block := self._parse(section))]

    def providers(self, type: str) -> list[Block]:
        sections = (one for one in self.names("provider").get("", ()) if one.labels[:1] == (type,))
        return [block for section in sections if (block := self._parse(section))]

    def local(self, name: str) -> Node | None:
        for section in reversed(self._may_set.get(name, ())):
            if (block := self._parse(section)) is None:
                return None
            if name in block.attributes:
                return block.attributes[name]
        return None

    @cached_property
    def _may_set(self) -> dict[str, list[Section]]:
        index: dict[str, list[Section]] = {}
        for section in self.names("locals").get("", ()):
            block = None if section.text else self._parse(section)
            for name in block.attributes if block else set(_ASSIGNED.findall(section.text)):
                index.setdefault(name, []).append(section)
        return index

    def _parse(self, section: Section) -> Block | None:
        try:
            return section.block()
        except UnreadableError as error:
            self._report(section.place[0], error)
            return None


def block_name(block: Block) -> str:
    return block.labels[0] if block.type == "dynamic" and block.labels else block.type


def _overridden(base: Block, over: Block) -> Block:
    blocks = list(over.blocks)
    if lifecycles := base.nested("lifecycle") + over.nested("lifecycle"):
        blocks = [*(block for block in blocks if block.type != "lifecycle"), reduce(_overridden, lifecycles)]
    replaced = {*over.attributes, *map(block_name, blocks)}
    attributes = {name: node for name, node in base.attributes.items() if name not in replaced} | over.attributes
    kept = [block for block in base.blocks if block_name(block) not in replaced]
    return base._replace(attributes=attributes, blocks=kept + blocks)
