"""Compose's ${VARIABLES}, and the files that they come from."""

import re
from collections.abc import Collection, Mapping

from connguard.adapters.apps.parts import facts_about
from connguard.catalog.sizes import sort_of
from connguard.files.tree import Tree, folder_of, join
from connguard.formats import dotenv
from connguard.model.patterns import regex
from connguard.model.values import Scalar, Unknown, Value, interpolate

_INNER = r"(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+"
_VARIABLE = regex(
    rf"\$\$|\$(?P<bare>[A-Za-z_]\w*+)|\$\{{(?P<name>[A-Za-z_]\w*+)(?:(?P<colon>:?)(?P<sign>[-+?])(?P<word>{_INNER}))?\}}"
)


def filled(text: Value, variables: Mapping[str, Value]) -> Value:
    """A variable with no value and no default is unknown, as the deploying shell has to set it."""

    def lookup(found: re.Match[str]) -> str | Value:
        if not (name := found["bare"] or found["name"]):
            return "$"
        value = variables.get(name)
        is_set = value is not None and not (found["colon"] and value.text() == "")
        if found["sign"] == ("+" if is_set else "-"):
            return filled(Scalar(found["word"], text.source), variables)
        if found["sign"] == "+":
            return Scalar("", text.source)
        return value or Unknown(name, "is a variable with no value under `env`", text.source)

    return interpolate(text, _VARIABLE, lookup)


def in_env_file(tree: Tree, path: str, variables: Mapping[str, Value]) -> dict[str, Value]:
    """Its values may refer to `variables`, and to each other."""
    own: dict[str, Value] = {}
    for name, value in tree.parsed(path, dotenv.sections)[""].items():
        own[name] = filled(value, {**own, **variables}) if "$" in value.spelling() else value
    return own


def from_template(tree: Tree, absent: str, services: Collection[str]) -> dict[str, Value]:
    """An env file that is not committed is copied from a template. Its service names stay; its sizes may be edited."""
    own, is_template = absent.rpartition("/")[2], re.compile(facts_about("compose")["env_templates"]).fullmatch
    near = ((home, name) for home in (folder_of(absent), tree.repository_of(absent)) for name in tree.names_in(home))
    path = next((join(home, name) for home, name in near if is_template(name.replace(own, ".env", 1))), None)
    found: dict[str, Value] = {}
    for name, value in tree.parsed(path, dotenv.sections)[""].items() if path else ():
        host = re.split(r"[:/]", value.spelling().rpartition("@")[2])[0]
        if host in services and re.search(r"HOST|SERVER|URL|URI|DSN", name):
            found[name] = value
        elif value.integer() is not None and sort_of(name):
            found[name] = Unknown(name, f"is set in {absent}, which is not in the repository", value.source)
    return found
