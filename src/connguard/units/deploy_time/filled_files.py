"""Manifests that a command fills in (envsubst, oc process)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from connguard import catalog
from connguard.files.tree import Tree
from connguard.formats.fragments import joined
from connguard.model.findings import Finding, excluding, gap
from connguard.model.patterns import regex
from connguard.model.rules import Rule
from connguard.model.values import Map, Unknown, Value, alternatives, one_of
from connguard.scripts.calls import Call, pairs
from connguard.scripts.shell.assignments import is_looped, likely
from connguard.units.deploy_time.revising import by_path, replacing, revised
from connguard.units.deploy_time.runs import environment_of, lasting
from connguard.units.find.scope import Scope
from connguard.units.path_words import environment_in, is_thrown_away
from connguard.units.plan import Plan, Tool, scripted

_VARIABLE = regex(r"\$\{*+(\w++)")
_NAMING = regex(r"^ *+metadata:(?:.*\n){1,3}", re.MULTILINE)


class _Filling(NamedTuple):
    call: Call
    environment: str
    paths: Sequence[str]
    values: Mapping[str, Value]
    inputs: tuple[str, ...] = ()  # parameter files


def with_fillings(scope: Scope, plans: Sequence[Plan]) -> list[Plan]:
    files = by_path((plan for plan in plans if not plan.is_scripted), Tool.FILE)
    given: dict[str, list[_Filling]] = defaultdict(list)
    for filling in _fillings(scope, files.keys()):
        for path in filling.paths:
            given[path].append(filling._replace(environment=environment_in(path) or filling.environment))
    changed = {path: made for path in given if (made := _filled(scope.tree, path, given[path]))}
    return revised(plans, Tool.FILE, {path: replacing(files[path], made) for path, made in changed.items()})


def filled_among(scope: Scope, files: Set[str]) -> set[str]:
    return {path for filling in _fillings(scope, files) for path in filling.paths}


def _fillings(scope: Scope, files: Set[str]) -> Iterator[_Filling]:
    found = (*_substituted(scope, files), *_processed(scope, files))
    return (filling for filling in found if not is_thrown_away(filling.environment))


def _variables(text: str, path: str) -> tuple[set[str], list[str]]:
    """All that it uses, and those that name its objects."""
    return set(_VARIABLE.findall(text)), sorted(set(_VARIABLE.findall("".join(_NAMING.findall(text)))))


def _filled(tree: Tree, path: str, fillings: Sequence[_Filling]) -> list[Plan]:
    """A job that fills it in under several names deploys each. Otherwise names alone would change no figure."""
    used, naming = tree.parsed_or(path, _variables, (set[str](), list[str]()))

    def name_of(filling: _Filling) -> str:
        return "-".join(filling.values[name].spelling() for name in naming if name in filling.values)

    jobs = Counter(job[:3] for job in {(f.call.file, f.call.command.job, f.environment, name_of(f)) for f in fillings})
    is_several = max(jobs.values()) > 1
    passed = [(name, each.values[name], each.call) for each in fillings for name in used if name in each.values]
    gaps = [_for_each_tenant(call, path) for name, value, call in passed if name in naming and is_looped(value)]
    has_number = any(option.integer() is not None for _, value, _ in passed for option in alternatives(value))
    if not (has_number or is_several or gaps or any(each.inputs for each in fillings)):
        return []
    units: dict[tuple[str, str], list[_Filling]] = defaultdict(list)
    for filling in fillings:
        units[filling.environment, name_of(filling) if is_several else ""].append(filling)
    return [
        scripted(Tool.FILE, path, own[-1].inputs, environment, name, values=(_agreed(own, used),), gaps=tuple(gaps[:1]))
        for (environment, name), own in units.items()
    ]


def _agreed(fillings: Sequence[_Filling], used: Set[str]) -> Value:
    values: dict[str, Value] = {}
    for name in (name for name in sorted(used) if any(name in each.values for each in fillings)):
        doubt = Unknown(name, "differs between the commands that pass it")
        options = [each.values.get(name, doubt) for each in fillings]
        values[name] = one_of(doubt, options, lambda each: each.spelling())
    return Map(values)


def _for_each_tenant(call: Call, path: str) -> Finding:
    message = (
        f"{call.file} deploys {path} once for each of a list that is not known. Declare their sum, and exclude it."
    )
    return gap(Rule.UNREAD_VALUES, f"{call.file} {path}", message, call.source, excluding(call.file))


def _substituted(scope: Scope, files: Set[str]) -> Iterator[_Filling]:
    """Its input follows < or -i, or comes from the `cat` before it."""
    previous = ""
    for call in lasting(scope, "envsubst|cat", "envsubst"):
        operands = [likely(word) for word in call.arguments("").operands]
        if call.program == "cat":
            previous = operands[0] if operands else ""
            continue
        written = likely(joined(call.command.redirects.get("<", ()))) or previous
        written = likely(call.arguments("").flag("-i").otherwise(call.input("input.*|files?"))) or written
        yield _Filling(call, environment_of(call), call.matches(scope.tree, written, files), call.command.env)


def _processed(scope: Scope, files: Set[str]) -> Iterator[_Filling]:
    for call in lasting(scope, "oc|deployer-openshift", "process|new-app|deployer-openshift"):
        as_flags = call._replace(words=call.command.all_words()[1:]) if call.command.inputs else call
        arguments = as_flags.arguments(catalog.table("deploy_time")["kubectl"]["switches"] + "|--parameters")
        if "openshift" in call.program or {"process", "new-app"} & {word.text() for word in arguments.operands[:1]}:
            texts = (*arguments.all("-p", "--param", "-v"), *([word] for word in arguments.operands[1:]))
            values = {key.spelling(): value for text in texts for key, value in pairs(text, "\n")}
            named = (call.path(scope.tree, joined(each), scope.tree.is_file) for each in arguments.all("--param-file"))
            inputs = tuple(filter(None, named))
            paths = call.matches(scope.tree, likely(arguments.flag("-f", "--filename", "--file")), files)
            zone = [value.spelling() for value in values.values() if value.spelling().isalpha()]
            namespace = likely(arguments.flag("-n", "--namespace"))
            yield _Filling(call, environment_of(call, *zone, namespace, *inputs), paths, values, inputs)
