"""The steps of a CI file: GitHub, GitLab, CircleCI, Travis, Cloud Build, Azure, Bitbucket and their like."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from connguard.formats import yaml
from connguard.formats.fragments import Fragments, joined, substituted
from connguard.model.patterns import regex
from connguard.model.values import List, Map, Scalar, Unknown, Value
from connguard.scripts.matrix import jobs_of
from connguard.scripts.parts import Outcome, Part, Section, assignments, run
from connguard.scripts.shell import Command, Shell, command_of
from connguard.scripts.shell.assignments import HOLE, Defaulted, Scope, bounded, likely, variable
from connguard.scripts.shell.places import locator
from connguard.scripts.steps import Steps

_EXPRESSION = r"\$\{\{\s*+(.{1,2000}?)\s*+\}\}|<< *+((?:pipeline\.)?parameters\.[\w-]++) *+>>"
_MACRO = r"|\$\(([\w.]++)\)"  # Azure's
_OUTPUT = regex(r"needs\.[\w.-]++")
_CONDITION = regex(r" if: [^\n]*+")  # it is never worked out
_VARIABLES = ("substitutions", "variables", "vars", "environment", "env")
_SCRIPTS = (
    *("before_install", "install", "before_script", "run", "script", "after_script", "after_success", "before_deploy"),
    *("after_deploy", "command", "commands", "cmds", "cmd", "bash", "inlineScript"),
)
_HOLDS_JOBS = ("jobs", "stages", "steps", "pipelines", "branches", "custom", "tasks", "runs", "step")
_FOLDERS = ("working-directory", "working_directory", "workingDirectory", "dir")
_FLAGS = ("flags", "args", "arguments", "extra_args", "extraArgs", "commandOptions")  # an action's, as shell words


class _Place(NamedTuple):
    """What a step inherits."""

    scope: Scope
    folder: str = "."
    repeats: bool = False
    job: str = ""


def steps(text: str, path: str, given: Scope) -> Iterator[Part | Section]:
    document = yaml.document(text, path)
    return _Pipeline(text, path, given).walk(document, _Place(_parameters(document) | given))


def _parameters(document: Value) -> Scope:
    """What whoever starts the pipeline may set."""
    groups = [("inputs", each.child("inputs")) for each in (document, *document.child("on").entries().values())]
    groups += [(name, document.child("parameters")) for name in ("parameters", "pipeline.parameters")]
    scope: Scope = {}
    for prefix, group in groups:
        entries = group.entries() or {each.child("name").spelling(): each for each in group.elements()}
        for key, entry in entries.items():
            if default := re.sub(_EXPRESSION, HOLE, entry.child("default").spelling()):
                scope[f"{prefix}.{key}"] = [Defaulted(f"{prefix}.{key}", default, entry.source)]
    return scope


class _Pipeline:
    def __init__(self, text: str, path: str, given: Scope) -> None:
        self.text, self.path = text, path
        self.escapes_dollars = "runs-on" not in text and not path.endswith("gitlab-ci.yml")
        holes = _EXPRESSION + (_MACRO if re.search(r"vmImage:|- task:|(?:^|/)\.?azure", f"{path} {text}") else "")
        self.holes, self.references = re.compile(holes), re.compile(rf"{holes}|\$\{{(\w+)\}}|\$(\w+)")
        self.fixed = given  # outranks the file
        self.outputs: Scope = {}  # of the jobs so far
        self.used = set(_OUTPUT.findall(_CONDITION.sub("", text)))

    def walk(self, node: Value, outer: _Place) -> Iterator[Part | Section]:
        if isinstance(node, List):
            yield from self._steps(node, outer).sections
        elif isinstance(node, Map):
            jobs, repeats = jobs_of(node)
            for job in jobs:
                scope = outer.scope | job | (self.outputs if "needs" in node.items else {})
                if own := self._variables(node, scope):
                    yield assignments(own)
                target = node.child("environment").text() or node.get("environment", "name").text()
                name = f"{outer.job} {likely(joined(self._expand(Scalar(target), scope)))}" if target else outer.job
                place = _Place(scope, self._folder(node, scope) or outer.folder, outer.repeats or repeats, name)
                yield from self._step(node, place)
                yield from self._children(node, place, outer.job)

    def _children(self, node: Map, place: _Place, job: str) -> Iterator[Part | Section]:
        for key, child in node.items.items():
            if key == "strategy" or not isinstance(child, Map | List):
                continue
            inner = place._replace(job=place.job or ("" if key in _HOLDS_JOBS else key))
            if key == "steps" and isinstance(child, List):
                steps = self._steps(child, inner)
                yield from steps.sections
                for output, text in node.child("outputs").entries().items():
                    if (name := f"needs.{job}.outputs.{output}") in self.used:
                        self.outputs[name] = self._expand(text, steps.scope_for(text.spelling()))
            else:
                yield from self.walk(child, inner)

    def _steps(self, steps: List, place: _Place) -> Steps:
        def walk(step: Value, scope: Scope) -> Iterator[Part | Section]:
            return self.walk(step, place._replace(scope=scope))

        return Steps(steps.items, place.scope, self.fixed, walk, self._expand)

    def _variables(self, node: Value, scope: Scope) -> Scope:
        """Sets those of the node in `scope`, and gives them back."""
        own: Scope = {}
        for group in (node.child(key) for key in _VARIABLES if key in node.entries()):
            listed = group.child("global") if isinstance(group.child("global"), List) else group  # Travis
            entries = dict(listed.entries())
            for item in listed.elements() if isinstance(listed, List) else ():
                name, is_pair, value = item.spelling().partition("=")
                entries |= {name: Scalar(value, item.source)} if is_pair else {}
                entries |= {item.child("name").spelling(): item.child("value")} if item.child("value").present else {}
            for name, text in entries.items():
                scope[name] = own[name] = self.fixed.get(name) or self._expand(text, scope)
        return own

    def _folder(self, node: Value, scope: Scope) -> str:
        written = (each.child(key) for each in (node, node.get("defaults", "run")) for key in _FOLDERS)
        folder = next((likely(joined(self._expand(each, scope))) for each in written if each.text()), "")
        return "" if folder.startswith(("~", "/")) else folder  # where the repository is checked out

    def _expand(self, text: Value, scope: Scope) -> Fragments:
        if text.text() is None:
            return [Unknown("a computed variable", source=text.source)]
        return bounded(
            substituted(text, self.references, lambda name: variable(name.removeprefix("env."), scope, text.source))
        )

    def _step(self, step: Map, place: _Place) -> Iterator[Part]:
        for name, inputs in (("uses", "with"), ("task", "inputs"), ("pipe", "variables")):
            if step.child(name).text():
                given = (f"{key} {value.spelling()}" for key, value in step.child(inputs).entries().items())
                work = partial(self._action, step.child(name), step.child(inputs), place)
                yield Part(" ".join((f"{name}:", step.child(name).spelling(), *given)), place.scope, work)
        given_scripts = (step.child(key) for key in _SCRIPTS if key in step.items)
        scripts = [line for each in given_scripts for line in each.elements() or [each] if line.text()]
        arguments = step.child("args").elements()
        if arguments and re.fullmatch(r"-\w*c", arguments[0].spelling()):
            scripts += arguments[1:2]
        elif arguments:
            image = posixpath.basename(step.child("entrypoint").otherwise(step.child("name")).spelling())
            program = "gcloud" if re.search("gcloud|cloud-?sdk", image) else re.split("[:@]", image)[0]
            words = [Scalar(program, arguments[0].source), *arguments]
            yield Part(" ".join(each.spelling() for each in words), place.scope, partial(self._words, words, place))
        if scripts:
            yield self._part(scripts, place)
        for name, script in step.child("scripts").entries().items():  # of a package.json
            yield self._part([script], place._replace(job=name))

    def _part(self, scripts: Sequence[Value], place: _Place) -> Part:
        text = "\n".join(script.spelling() for script in scripts)
        return Part(text, place.scope, partial(self._scripts, scripts, place))

    def _words(self, words: Sequence[Value], place: _Place) -> Outcome:
        return Outcome([_placed(command_of([self._expand(word, place.scope) for word in words]), place)])

    def _scripts(self, scripts: Sequence[Value], place: _Place) -> Outcome:
        shell = Shell(place.scope, None)
        commands = [_placed(each, place) for script in scripts for each in self._run(script, shell)]
        return Outcome(commands, shell.broken, shell.scope)

    def _action(self, name: Value, given: Value, place: _Place) -> Outcome:
        shell = Shell(place.scope, None)
        lines = (self._run(given.child(key), shell, "_ ") for key in _FLAGS)
        flags = [word for commands in lines if commands for word in commands[-1].fragments[1:]]
        inputs = {key: self._input(value, place.scope) for key, value in given.entries().items() if key not in _FLAGS}
        command = command_of([[name], *flags])._replace(inputs=inputs or {"": []})
        return Outcome([_placed(command, place)], shell.broken)

    def _input(self, value: Value, scope: Scope) -> Fragments:
        """Each line of a block is located on its own line of the file."""
        lines = value.spelling().splitlines(keepends=True)
        if value.source is None or "\n" not in value.spelling():
            return self._expand(value, scope)
        places = (value.source._replace(line=value.source.line + number) for number in range(1, len(lines) + 1))
        return [part for line, at in zip(lines, places, strict=True) for part in self._expand(Scalar(line, at), scope)]

    def _run(self, script: Value, shell: Shell, prefix: str = "") -> list[Command]:
        """With a prefix, the text is the arguments of that command."""
        if not (text := script.text() or ""):
            return []
        text = text.replace("$$", "$") if self.escapes_dollars else text
        locate = locator(self.text, self.path, text, script.source)
        text = prefix + text.replace("\\\n", "  ").replace("\n", " ") if prefix else text
        return run(shell, text, lambda offset: locate(offset - len(prefix)), self.holes)


def _placed(command: Command, place: _Place) -> Command:
    folder = posixpath.normpath(posixpath.join(place.folder, command.folder))
    return command._replace(folder=folder, repeats=command.repeats or place.repeats, job=place.job)
