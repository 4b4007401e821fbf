"""The commands in a CI file: GitHub workflows, Cloud Build, and any other YAML with scripts in it."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice, product

from connguard.adapters.gcloud.actions import command_of_action
from connguard.adapters.gcloud.commands import PROGRAM
from connguard.adapters.platforms.overrides import overridden
from connguard.files.tree import Tree
from connguard.formats import yaml
from connguard.formats.fragments import Fragments, substituted
from connguard.model.errors import UnreadableError
from connguard.model.values import List, Map, Scalar, Unknown, Value
from connguard.scripts.shell import Command, Shell, command_of
from connguard.scripts.shell.assignments import Scope, bounded, variable
from connguard.scripts.shell.places import locator

_EXPRESSION = re.compile(r"\$\{\{\s*+(.{1,2000}?)\s*+\}\}")
_REFERENCE = re.compile(rf"{_EXPRESSION.pattern}|\$\{{(\w+)\}}|\$(\w+)")
_WRITES_ENV = re.compile(r"\b(\w++)=[^\n]{0,500}>> *[\"']?\$\{?GITHUB_ENV")
_SCRIPTS = (
    "run",
    "script",
    "before_script",
    "after_script",
    "command",
    "commands",
    "cmds",
    "cmd",
    "bash",
    "inlineScript",
)
_MOST_JOBS = 256  # GitHub's own limit on a matrix


def commands_in_pipeline(tree: Tree, path: str, given: Mapping[str, Fragments]) -> list[Command]:
    document = tree.parsed(path, yaml.document)
    numbers = {
        name: each for name, each in document.child("substitutions").entries().items() if each.integer() is not None
    }
    scope: Scope = {**{name: [overridden(name, each, tree)] for name, each in numbers.items()}, **given}
    return list(_Pipeline(tree.read(path), path, scope).walk(document, dict(scope)))


class _Pipeline:
    def __init__(self, text: str, path: str, given: Mapping[str, Fragments]) -> None:
        self.text, self.path, self.is_cloud_build = (
            text,
            path,
            "runs-on" not in text and not path.endswith("gitlab-ci.yml"),
        )
        # The config outranks the file, and so does a value that an earlier step works out.
        self.fixed = {name: [Unknown(name, "is set by an earlier step")] for name in _WRITES_ENV.findall(text)} | dict(
            given
        )

    def walk(self, node: Value, outer: Scope) -> Iterator[Command]:
        if isinstance(node, List):
            for item in node.items:
                yield from self.walk(item, outer)
        elif isinstance(node, Map):
            for combination, repeats in _matrix(node.get("strategy", "matrix")):
                scope = self._scope(node, outer | combination)
                commands = [*self._step(node, scope)]
                for key, child in node.items.items():
                    commands += self.walk(child, scope) if key != "strategy" else ()
                yield from (each._replace(repeats=each.repeats or repeats) for each in commands)

    def _scope(self, node: Value, scope: Scope) -> Scope:
        for key in ("substitutions", "variables", "vars", "env"):
            entries = dict(node.child(key).entries())
            for item in node.child(key).elements():  # Cloud Build's are a list of NAME=value
                name, is_pair, value = item.spelling().partition("=")
                entries |= {name: Scalar(value, item.source)} if is_pair else {}
            for name, text in entries.items():
                scope[name] = self.fixed.get(name) or self._expand(text, scope)
        return scope

    def _expand(self, text: Value, scope: Scope) -> Fragments:
        if text.text() is None:
            return [Unknown("a computed variable", source=text.source)]
        return bounded(
            substituted(text, _REFERENCE, lambda name: variable(name.removeprefix("env."), scope, text.source))
        )

    def _step(self, step: Value, scope: Scope) -> Iterator[Command]:
        if step.child("uses").spelling().startswith("google-github-actions/deploy-cloud"):
            inputs = {name: self._expand(value, scope) for name, value in step.child("with").entries().items()}
            flags = self._script(step.get("with", "flags"), Shell(scope, None), "gcloud ")
            yield from command_of_action(step.child("uses"), inputs, flags[-1].fragments[1:] if flags else [])
        scripts = [line for key in _SCRIPTS for line in step.child(key).elements() or [step.child(key)]]
        arguments = step.child("args").elements()
        if arguments and re.fullmatch(r"-\w*c", arguments[0].spelling()):
            scripts += arguments[1:2]
        elif arguments:
            program = [Scalar("gcloud", arguments[0].source)]
            is_gcloud = re.search(
                "gcloud|cloud-sdk|cloudsdk", step.child("entrypoint").otherwise(step.child("name")).spelling()
            )
            yield command_of([*([program] if is_gcloud else []), *(self._expand(each, scope) for each in arguments)])
        scripts += step.child("scripts").entries().values()  # of a package.json
        if any("gcloud" in script.spelling() for script in scripts):
            shell = Shell(scope, None)
            for script in scripts:
                yield from self._script(script, shell)

    def _script(self, script: Value, shell: Shell, prefix: str = "") -> list[Command]:
        """With a prefix, the text is the arguments of that command."""
        text = (script.text() or "").replace("$$", "$") if self.is_cloud_build else script.text() or ""
        locate = locator(self.text, self.path, text, script.source)

        def as_variable(found: re.Match[str]) -> str:
            # A shell variable of the same length, so that offsets still hold.
            name = f"_{len(shell.scope)}".ljust(len(found[0]) - 3, "_")
            shell.scope[name] = variable(found[1].removeprefix("env."), shell.scope, locate(found.start()))
            return f"${{{name}}}"

        text = _EXPRESSION.sub(as_variable, text.replace("\\\n", "  ").replace("\n", " ") if prefix else text)
        return shell.run(Scalar(prefix + text), lambda offset: locate(offset - len(prefix)), PROGRAM) if text else []


def _matrix(matrix: Value) -> list[tuple[Scope, bool]]:
    """The variables of each job that a matrix makes, and whether there may be more than those."""
    axes = {name: axis for name, axis in matrix.entries().items() if name not in ("include", "exclude")}
    if matrix.text() or any(axis.text() for axis in matrix.entries().values()):
        return [({}, True)]
    jobs = [
        dict(zip(axes, values, strict=True))
        for values in islice(product(*(a.elements() for a in axes.values())), _MOST_JOBS + 1)
    ]
    if len(jobs) > _MOST_JOBS:
        raise UnreadableError(f"its matrix is past the limit of {_MOST_JOBS} jobs", matrix.source)
    added = []
    for extra in (each.entries() for each in matrix.child("include").elements()):
        fitting = [
            job
            for job in jobs
            if axes and all(job[k].spelling() == v.spelling() for k, v in extra.items() if k in axes)
        ]
        for job in fitting:
            job.update(extra)
        added += [] if fitting else [dict(extra)]
    return [(_flattened(job), False) for job in [*(jobs if axes else []), *added] or [{}]]


def _flattened(job: Mapping[str, Value]) -> Scope:
    scope: Scope = {f"matrix.{name}": [value] for name, value in job.items()}
    return scope | {
        f"matrix.{name}.{key}": [item] for name, value in job.items() for key, item in value.entries().items()
    }
