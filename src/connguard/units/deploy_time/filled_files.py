"""Manifests that a command fills in (envsubst, oc process), or that it holds itself."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from textwrap import dedent

from connguard import catalog
from connguard.adapters.loose import holds_loose
from connguard.catalog.environments import PRODUCTION, is_lower
from connguard.files.tree import Tree, folder_of
from connguard.formats import placeholders
from connguard.formats.fragments import joined
from connguard.model.values import Map, Unknown, Value, alternatives, one_of, with_leaves
from connguard.scripts import index
from connguard.scripts.calls import Call, pairs
from connguard.scripts.shell.assignments import likely
from connguard.units.deploy_time import ansible
from connguard.units.deploy_time.runs import Scripted, environment_of, is_lasting, is_thrown_away, lasting, replacing
from connguard.units.find.scope import Scope
from connguard.units.path_words import environment_in, stem, words
from connguard.units.plan import Plan, Tool

_RUNS_ONCE = ("Pod", "Job")  # the allowance for migrations and consoles covers those
_Filling = tuple[str, Sequence[str], Mapping[str, Value], Sequence[str]]  # environment, files, values, parameter files


def with_fillings(scope: Scope, plans: Sequence[Plan]) -> list[Plan]:
    files: dict[str, list[Plan]] = defaultdict(list)
    for plan in (plan for plan in plans if plan.tool is Tool.FILE and not isinstance(plan, Scripted)):
        files[plan.path].append(plan)
    given: dict[str, dict[str, list[tuple[Mapping[str, Value], Sequence[str]]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for environment, paths, values, inputs in (*_substituted(scope, list(files)), *_processed(scope, list(files))):
        for path in paths if not is_thrown_away(environment) else ():
            used = scope.tree.parsed_or(path, _names, frozenset[str]())
            own = {name: value for name, value in values.items() if name in used}
            given[path][environment_in(path) or environment].append((own, inputs))
    changed = {path: made for path in given if (made := _filled(path, given[path]))}
    kept = [plan for plan in plans if plan.tool is not Tool.FILE or plan.path not in changed]
    return [*kept, *(plan for path in changed for plan in replacing(files[path], changed[path])), *_inline(scope)]


def _names(text: str, path: str) -> frozenset[str]:
    return frozenset(re.findall(r"\$\{*+(\w++)", text))


def _filled(path: str, runs: Mapping[str, Sequence[tuple[Mapping[str, Value], Sequence[str]]]]) -> list[Plan]:
    """None unless some command passes a number or a parameter file. Names alone would change no figure."""
    everything = [run for own in runs.values() for run in own]
    options = (option for values, _ in everything for value in values.values() for option in alternatives(value))
    if not any(option.integer() is not None for option in options) and not any(inputs for _, inputs in everything):
        return []
    plans: list[Plan] = []
    for environment, own in runs.items():
        values: dict[str, Value] = {}
        for name in {name for each, _ in own for name in each}:
            doubt = Unknown(name, "differs between the commands that pass it")
            values[name] = one_of(doubt, [each.get(name, doubt) for each, _ in own], lambda each: each.spelling())
        plans.append(Scripted(Tool.FILE, path, tuple(own[-1][1]), environment, values=(Map(values),)))
    return plans


def _substituted(scope: Scope, files: Sequence[str]) -> Iterator[_Filling]:
    """Its input follows < or -i, or comes from the `cat` before it."""
    previous = ""
    for call in lasting(scope, "envsubst|cat", "envsubst"):
        operands = [likely(word) for word in call.arguments("").operands]
        if call.program == "cat":
            previous = operands[0] if operands else ""
            continue
        written = likely(joined(call.command.redirects.get("<", ())).otherwise(Value())) or previous
        written = likely(call.arguments("").flag("-i").otherwise(call.input("input.*|files?"))) or written
        yield environment_of(call), call.matches(scope.tree, written, files), call.command.env, ()


def _processed(scope: Scope, files: Sequence[str]) -> Iterator[_Filling]:
    for call in lasting(scope, "oc|deployer-openshift", "process|new-app|deployer-openshift"):
        as_flags = call._replace(words=call.command.all_words()[1:]) if call.command.inputs else call
        arguments = as_flags.arguments(catalog.table("deploy_time")["kubectl"]["switches"] + "|--parameters")
        if call.command.inputs or {"process", "new-app"} & {word.text() for word in arguments.operands[:1]}:
            texts = (*arguments.all("-p", "--param", "-v"), *([word] for word in arguments.operands[1:]))
            values = {key.spelling(): value for text in texts for key, value in pairs(text, "\n")}
            named = (call.path(scope.tree, joined(each), scope.tree.is_file) for each in arguments.all("--param-file"))
            inputs = tuple(filter(None, named))
            paths = call.matches(scope.tree, likely(arguments.flag("-f", "--filename", "--file")), files)
            zone = [value.spelling() for value in values.values() if value.spelling().isalpha()]
            namespace = likely(arguments.flag("-n", "--namespace"))
            yield environment_of(call, *zone, namespace, *inputs), paths, values, inputs


def _inline(scope: Scope) -> Iterator[Plan]:
    """Workloads in a here-document or in an Ansible task."""
    found: dict[tuple[str, str], dict[tuple[str, ...], Value]] = defaultdict(dict)
    for path, environment, document in (*_in_scripts(scope), *_in_tasks(scope)):
        kind, spec = document.child("kind").spelling(), document.child("spec")
        is_sized = spec.entries().keys() & {"template", "jobTemplate", "scaleTargetRef"}
        if is_sized and kind not in _RUNS_ONCE and scope.holds(path) and not is_thrown_away(environment):
            name = (document.get("metadata", key).spelling() for key in ("namespace", "name"))
            found[path, environment][kind, *name] = document
    for (path, environment), documents in found.items():
        yield Scripted(Tool.FILE, path, alone=environment, content=tuple(documents.values()))


def _in_scripts(scope: Scope) -> Iterator[tuple[str, str, Value]]:
    for path, command in index.commands(scope.tree, "<<", "apiversion", r"(?:kubectl|oc)\b.*(?:apply|create|replace)"):
        text = joined(command.redirects.get("<<", ()))
        if "apiVersion" in text.spelling() and text.source and is_lasting(scope, path, command.job):
            padded = "\n" * (text.source.line - 1) + dedent(" " * (text.source.column - 1) + text.spelling())
            environment = environment_of(Call(path, "", (), command, None))
            yield from (
                (path, environment, each) for each in placeholders.documents(padded, path) if isinstance(each, Value)
            )


def _in_tasks(scope: Scope) -> Iterator[tuple[str, str, Value]]:
    def filled(leaf: Value) -> Value:
        return Unknown("a template", "is not filled in", leaf.source) if "{{" in leaf.spelling() else leaf

    for path, task in ansible.tasks(scope, "k8s"):
        for document in task.child("definition").otherwise(task.child("resource_definition")).elements():
            yield path, environment_in(path), with_leaves(document, filled)


def beside_lesser_twins(tree: Tree, plans: Sequence[Plan]) -> list[Plan]:
    """cloudbuild.yaml beside cloudbuild-staging.yaml, with none for production, is production's."""
    scripts = [plan for plan in plans if plan.tool is Tool.FILE and index.is_script(plan.path)]
    twins: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for plan in scripts:
        twins[_without_environment(plan.path)].add(plan.environment)
    lone = {
        plan
        for plan in scripts
        if not plan.environment
        and any(map(is_lower, named := twins[_without_environment(plan.path)]))
        and PRODUCTION not in named
        and tree.parsed_or(plan.path, _deploys, False)
    }
    return [replace(plan, alone=PRODUCTION) if plan in lone else plan for plan in plans] if lone else list(plans)


def _deploys(text: str, path: str) -> bool:
    return "cloud" in text and holds_loose(text)


def _without_environment(path: str) -> tuple[str, ...]:
    return (folder_of(path), *(word for word in words(stem(path)) if not environment_in(word)))
