"""How the config and the command line name a workload, database or pooler."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from fnmatch import translate
from functools import cache
from typing import Protocol

from connguard.model.patterns import regex
from connguard.model.source import Source

_TERRAFORM_LABEL = regex(r"(?:^|\.)(?:aws|google|azurerm)_\w+\.([\w-]+)(?:\[.*\])?$")
_GENERATED = regex(
    r"\$?\{\{.*?\}\}|\$\{[^}]*\}?|\$\(\w+\)|\$[A-Za-z_]\w*"  # a placeholder
    r"|(?:(?<=[a-z])(?=[A-F]*\d)[0-9A-F]{8}|(?:^|-)(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{12,})$"  # a hash
    r"|-$"  # where Kubernetes adds one
)
_NO_NAME = regex(  # of files, folders and labels that any service has
    r"(?i)main|this|default|app|deploy(ment)?s?|service|template|templates|workflows|github|scripts?|infra|k8s|cloudbuild"
    r"|kubernetes|manifests?|terraform|makefile|base|overlays|prod(uction)?|ci|cd|release"
)


class Named(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str: ...


def known_name(thing: Named) -> str:
    """Its name as its owner would say it: without placeholders or a generated hash, and else by where it is written."""
    if thing.name and not _GENERATED.search(thing.name):
        return thing.name
    if name := re.sub(r"([-_.])[-_.]+", r"\1", _GENERATED.sub("", thing.name)).strip("-_./: "):
        return name
    label, source = _TERRAFORM_LABEL.search(thing.id.partition(":")[2]), getattr(thing, "source", None)
    places = reversed(source.file.split("/")) if source else ()
    words = (*(label.groups() if label else ()), *(place.lstrip(".").partition(".")[0] for place in places))
    hint = re.search(r"[A-Za-z]\w*(?=\W*$)", thing.name) if "$" in thing.name else None
    return next((word for word in words if word and not _NO_NAME.fullmatch(word)), hint[0].lower() if hint else "app")


def names_of(thing: Named) -> tuple[str, ...]:
    """A Terraform resource also goes by its address alone, and by its label."""
    address = thing.id.partition(":")[2] or thing.id
    label = _TERRAFORM_LABEL.search(address)
    aliases = getattr(thing, "aliases", ())
    return thing.name, thing.id, address, label[1] if label else thing.name, known_name(thing), *aliases


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


@cache
def matcher(pattern: str) -> Callable[[str], object]:
    # Brackets are part of Terraform addresses, so they stand for themselves.
    return re.compile(translate(pattern.replace("[", "[[]"))).match


def matches(patterns: Iterable[str], names: Iterable[str]) -> bool:
    return any(matcher(pattern)(name) for name in names for pattern in patterns)


def some_of(names: Iterable[str], most: int = 3) -> str:
    """Such as "a, b, c and 2 more"."""
    listed = list(names)
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


class Qualified(Named, Protocol):
    @property
    def qualifier(self) -> str: ...
    @property
    def source(self) -> Source | None: ...


def title_of(thing: Qualified) -> str:
    return f"{thing.name} ({thing.qualifier})" if thing.qualifier else thing.name


def key_of(thing: Qualified) -> str:
    """What names it, and nothing else, in connguard.yaml."""
    return thing.id if thing.qualifier else thing.name


def qualifiers(things: Iterable[Qualified]) -> dict[str, str]:
    """For those that share a name, what tells them apart in their ids, or else in their files; by id."""
    by_name: dict[str, list[Qualified]] = defaultdict(list)
    for thing in things:
        by_name[thing.name].append(thing)
    found = {}
    for namesakes in (namesakes for namesakes in by_name.values() if namesakes[1:]):
        spellings = [each.id.partition("#")[0] for each in namesakes]
        if len(set(spellings)) < len(spellings):
            spellings = [str(each.source) for each in namesakes]
        parts = [re.findall(r"[\w-]+", spelling) or [""] for spelling in spellings]
        common = set(parts[0]).intersection(*parts)
        for thing, own in zip(namesakes, parts, strict=True):
            found[thing.id] = "/".join([part for part in own if part not in common][:2]) or own[0]
    return found
