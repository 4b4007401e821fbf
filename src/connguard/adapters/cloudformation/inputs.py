"""Where a template's parameters get their values: a parent stack, the config, samconfig, or their defaults."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

from connguard.adapters.cloudformation.stack import Stack
from connguard.adapters.platforms.choices import any_of, for_each_option
from connguard.adapters.platforms.env_entries import in_secret
from connguard.adapters.platforms.overrides import overridden
from connguard.adapters.platforms.text import split
from connguard.catalog.environments import is_lower
from connguard.files.seen import matches
from connguard.files.tree import Tree, folder_of, join
from connguard.formats import toml, yaml
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Scalar, Unknown, Value

NESTED = {"AWS::CloudFormation::Stack": "TemplateURL", "AWS::Serverless::Application": "Location"}
_MOST_USES = 200


def stacks_of(tree: Tree, path: str, env: Mapping[str, Value], children: tuple[str, ...] = ()) -> list[Stack]:
    """One stack for each use of a nested template, or else one for the template itself."""
    document = tree.parsed(path, yaml.document)
    uses = list(islice(_uses(tree, path, env, (*children, path)), _MOST_USES + 1))
    if len(uses) > _MOST_USES or len(children) > limits.MODULE_DEPTH:
        raise UnreadableError(f"it is nested past the limit of {_MOST_USES} uses", Source(path))
    if uses:
        return [Stack(document, path, _parameters(document, [given], None), prefix) for prefix, given in uses]
    configured = [Map({**overrides.entries(), **env}) for overrides in _sam_overrides(tree, path) or [ABSENT]]
    return [Stack(document, path, _parameters(document, configured, tree))]


def nested_template(tree: Tree, path: str, resource: Value) -> str | None:
    """The file that a nested stack is made from, if it is in the repository."""
    location = resource.get("Properties", NESTED.get(resource.child("Type").spelling(), ""))
    written = location.text() or resource.get("Metadata", "aws:asset:path").text()
    found = tree.resolve(folder_of(path), written) if written else None
    return found if found and tree.is_file(found) else None


def _uses(tree: Tree, path: str, env: Mapping[str, Value], children: tuple[str, ...]) -> Iterator[tuple[str, Value]]:
    for parent in _parents_above(tree, path):
        nested = {} if parent in children else tree.parsed_or(parent, _nested_stacks, {})
        for name, resource in nested.items():
            if nested_template(tree, parent, resource) != path:
                continue
            for stack in stacks_of(tree, parent, env, children):
                if stack.condition(resource.child("Condition").spelling()) is not False:
                    yield f"{stack.prefix}{name}.", stack.resolve(resource.get("Properties", "Parameters"))


def _parents_above(tree: Tree, path: str) -> Iterator[str]:
    """The templates that nest any other, in this one's folder and in the folders above it."""
    steps = path.split("/")
    for folder in ("/".join(steps[:depth]) or "." for depth in range(len(steps))):
        yield from tree.derived((_parents_in, folder), partial(_parents_in, folder))


def _parents_in(folder: str, tree: Tree) -> list[str]:
    names = (name for name in tree.names_in(folder) if name.endswith((".yaml", ".yml", ".json", ".template")))
    return list(tree.search([join(folder, name) for name in names], matches, "|".join(NESTED)))


def _nested_stacks(text: str, path: str) -> Mapping[str, Value]:
    resources = yaml.document(text, path).child("Resources")
    return {name: each for name, each in resources.entries().items() if each.child("Type").text() in NESTED}


def _parameters(document: Value, alternatives: Sequence[Value], callers: Tree | None) -> dict[str, Value]:
    """`callers` may hold scripts that deploy the template, unless it is nested."""
    parameters = {}
    for name, declaration in document.child("Parameters").entries().items():
        cause = Unknown(f"the parameter {name}", "differs between deployments", declaration.source)
        default = _default(name, declaration)
        if callers and default.text() is not None:
            default = overridden(name, default, callers)
        value = any_of(cause, [given.child(name).otherwise(default) for given in alternatives])
        parameters[name] = _typed(value, declaration.child("Type").spelling())
    return parameters


def _default(name: str, declaration: Value) -> Value:
    """A default that names a lower environment never stands in for production."""
    default = declaration.child("Default")
    if default.present and not is_lower(default.spelling()):
        return default
    allowed = tuple(declaration.child("AllowedValues").elements())
    return Unknown(f"the parameter {name}", "is set at deploy time", declaration.source, options=allowed)


def _typed(value: Value, type: str) -> Value:
    if type.startswith("AWS::SSM::Parameter::Value"):
        return for_each_option(value, in_secret)
    if "List" in type and value.text() is not None:
        return List(split(value, ","), value.source)
    return value


def _sam_overrides(tree: Tree, path: str) -> list[Value]:
    """The parameter overrides of each environment in the samconfig file beside a template."""
    for name in ("samconfig.toml", "samconfig.yaml", "samconfig.yml"):
        if tree.is_file(file := join(folder_of(path), name)):
            environments = tree.parsed(file, toml.file if name.endswith(".toml") else yaml.document).entries().values()
            sections = [
                each.get("deploy", "parameters", "parameter_overrides").otherwise(
                    each.get("global", "parameters", "parameter_overrides")
                )
                for each in environments
                if each.child("deploy").present or each.get("global", "parameters", "parameter_overrides").present
            ]
            return [_overrides(section, tree.read(file)) for section in sections]
    return []


def _overrides(section: Value, text: str) -> Value:
    found: dict[str, Value] = {}
    for item in section.elements() or [section]:
        found |= item.entries()
        try:
            words = shlex.split(item.spelling())
        except ValueError:
            raise UnreadableError("its parameter_overrides have an unclosed quote", item.source) from None
        for word in words:
            name, _, value = word.removeprefix("ParameterKey=").replace(",ParameterValue=", "=").partition("=")
            # One string may hold several, on as many lines.
            at = re.search(rf"\b{re.escape(name)}\W+(?:ParameterValue\W+)?{re.escape(value)}(?!\w)", text)
            line = text.count("\n", 0, at.start()) + 1 if at else 1
            found[name] = Scalar(value, item.source and item.source._replace(line=line))
    return Map(found)
