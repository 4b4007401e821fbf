"""A program's props with their keys as Terraform, Kubernetes or CloudFormation spell them."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from connguard.adapters.cloudformation.stack import snake_case
from connguard.catalog import table
from connguard.model.patterns import regex
from connguard.model.values import List, Map, Unknown, Value
from connguard.programs.things import plain

_Keys = Callable[[str, Value], Iterable[str]]  # how an entry is spelled
_IDENTIFIER = regex(r"[a-z]\w*")


def camel_case(name: str) -> str:
    return re.sub(r"_(\w)", lambda found: found[1].upper(), name.rstrip("_"))


def as_terraform(props: Value) -> Value:
    """Pulumi names a list of blocks in the plural, and Terraform in the singular."""

    def keys(key: str, value: Value) -> Iterable[str]:
        name = snake_case(key)
        is_plural = name.endswith("s") and isinstance(value, List | Unknown)
        return (name, re.sub(r"(?<=ss)es\Z|s\Z", "", name)) if is_plural else (name,)

    return _respelled(props, keys)


def in_snake_case(props: Value) -> Value:
    return _respelled(props, lambda key, value: (snake_case(key),))


def as_kubernetes(props: Value) -> Value:
    return _respelled(props, lambda key, value: (camel_case(key),))


def as_cloudformation(props: Value) -> Value:
    return _respelled(props, lambda key, value: (key[0].upper() + camel_case(key)[1:],))


def _respelled(whole: Value, keys: _Keys) -> Value:
    @cache  # the options of an unknown share their parts
    def respelled(value: Value) -> Value:
        return _with_keys(value, keys, respelled)

    return respelled(whole)


def _with_keys(value: Value, keys: _Keys, respelled: Callable[[Value], Value]) -> Value:
    if isinstance(value, Unknown) and value.options:
        copy = value.with_refs(())
        copy.options = tuple(map(respelled, value.options))
        return copy
    if isinstance(value, List):
        rest = value.unlisted and respelled(value.unlisted)
        items = [respelled(item) for item in value.items if item.present]
        return List(items, value.source, value.refs, rest if isinstance(rest, Unknown) else None)
    if not isinstance(value, Map):
        return value
    entries: dict[str, Value] = {}
    for key, item in value.items.items():
        is_verbatim = plain(key) in table("programs")["verbatim"] and (not isinstance(item, List) or "ontainer" in key)
        if item.present:
            spelled = item if is_verbatim else respelled(item)
            entries |= dict.fromkeys(keys(key, item) if _IDENTIFIER.fullmatch(key) else (key,), spelled)
    return Map(entries, value.source, value.refs, value.unlisted)
