"""One program: where it starts, and what it deploys to each environment."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from connguard.catalog import Row
from connguard.catalog.environments import canonical
from connguard.code.imports import Imports
from connguard.code.languages.traits import language_of
from connguard.files.tree import join
from connguard.formats import yaml
from connguard.model.address import Address
from connguard.model.patterns import regex
from connguard.model.values import ABSENT, Scalar, Value, alternatives
from connguard.programs import launches
from connguard.programs.cdk import Cdk, is_stack
from connguard.programs.inputs import CONTEXT, STAGE, VARIABLE, Inputs, named
from connguard.programs.outcome import Launch, Outcome
from connguard.programs.pulumi import Pulumi
from connguard.programs.recording import Recording
from connguard.programs.resources import outcome_of
from connguard.programs.stacks import EnvironmentIn, by_environment
from connguard.programs.things import Thing

_LIBRARIES: Mapping[str, type[Recording]] = {"cdk": Cdk, "pulumi": Pulumi}
_SCRIPT = regex(r"(?<![\w./@-])[\w./@-]+\.(?:[cm]?[tj]s|py)\b|(?<=-m )[\w.]+|(?<![\w./@-])[\w.]+/[\w/-]+(?!\S)")
_RUN = regex(r"(?:npm|pnpm|yarn|bun)(?: -\S+)* (?:run )?(?:-\S+ )*([\w:-]+)")
_BUILT = regex(r"^(?:\./)?(?:dist|build|out|lib|bin)/")
_STACK_FILE = regex(r"Pulumi\.(.+)\.ya?ml")


class Program:
    def __init__(self, imports: Imports, file: str, folder: str, tool: Row, environment_in: EnvironmentIn) -> None:
        """`file` is its project file, or its first source file if it has none. It runs in `folder`."""
        self._imports, self._tree, self._file, self._tool = imports, imports.tree, file, tool
        self._folder, self._environment_in = folder, environment_in
        self._settings = self._tree.parsed(file, yaml.document) if file.endswith((".json", "ml")) else ABSENT
        self._runs: list[Recording] = []

    def outcomes(self, folders: Sequence[str], configured: Mapping[str, Value]) -> Iterator[tuple[str, str, Outcome]]:
        """Each with its environment, and what tells it from others there.

        `folders` are those of the tool's programs, and `configured` the config's `env` for each environment.
        """
        found: list[tuple[str, Recording]] = []
        for launch in self._launches(folders):
            for run in self._settled(launch):
                for name in self._environments(run):
                    self._add(name, run, found)
        for name, env in configured.items() if found else ():
            first = found[0][1]
            is_told = any(address.name in env.entries() for address in first.inputs.asked)
            if is_told and canonical(name) not in dict(found):
                launch = _under(Launch(entry=first.inputs.launch.entry, stage=name), env.entries())
                found.append((canonical(name), self._run(launch) or first))
        for name, run in found:
            is_alone = sum(each == name for each, _ in found) == 1
            own = run.inputs.launch.stage if self._stack_names() else min(_stacks(run), default="")
            yield name, name if is_alone else own, self._outcome(run, name)

    def _add(self, name: str, run: Recording, found: list[tuple[str, Recording]]) -> None:
        """Several stacks may be in one environment. A run that no script makes only adds the stages that they lack."""
        launch = run.inputs.launch
        earlier = {at: other for at, (each, other) in enumerate(found) if each == name}
        if self._stack_names():
            is_new = all(other.inputs.launch.stage != launch.stage for other in earlier.values())
        elif not launch.is_scripted:
            is_new = not found or (bool(name) and not earlier)
        else:
            same = {at: other for at, other in earlier.items() if not _stacks(run) or _stacks(other) & _stacks(run)}
            for at, other in same.items():
                found[at] = name, self._run(launches.combined(other.inputs.launch, launch)) or other
            is_new = not same
        if is_new:
            found.append((name, run))

    def _environments(self, run: Recording) -> dict[str, list[Thing]]:
        stage = launches.stage_of(run.inputs.launch, run.inputs.asked)
        return by_environment(run.things, self._environment_in(stage) or stage.lower(), self._environment_in)

    def outcome_under(self, launch: Launch, env: Mapping[str, Value], environment: str) -> Outcome | None:
        run = self._run(_under(launch, env))
        return self._outcome(run, environment) if run else None

    def _outcome(self, run: Recording, name: str) -> Outcome:
        environments = self._environments(run)
        return outcome_of(run, environments.get(name) or next(iter(environments.values())))

    def _stack_names(self) -> list[str]:
        home = self._tree.resolve(self._folder, self._settings.child("stackConfigDir").text() or ".") or "."
        names = self._tree.names_in(home) if self._tool["program"] == "pulumi" else ()
        return [found[1] for found in map(_STACK_FILE.fullmatch, names) if found]

    def _launches(self, folders: Sequence[str]) -> list[Launch]:
        """Each of Pulumi's stack files is deployed, by the commands that name it if there are any."""
        scripted = launches.scripted(self._tree, self._tool, self._folder, folders)
        found = [*scripted, Launch()]
        if names := self._stack_names():
            by_stack: dict[str | None, Launch] = {}
            for launch in scripted:
                name = launch.given.get(STAGE, ABSENT).text()
                by_stack[name] = launches.combined(by_stack.get(name, launch), launch)
            found = []
            for name in names:
                launch = by_stack.get(name) or by_stack.get(None) or Launch()
                found.append(launch._replace(given={**launch.given, STAGE: Scalar(name)}, stage=name))
            found += (launch for name, launch in by_stack.items() if name and name not in names)
        for stack, address, value in launches.sizes_set(self._tree, self._tool, self._folder, folders):
            for at, launch in enumerate(found):
                if stack in (None, launch.given.get(STAGE, ABSENT).text()):
                    found[at] = launches.or_given(launch, address, value)
        return found

    def _settled(self, launch: Launch) -> Iterator[Recording]:
        """A launch that leaves the stage open stands for each stage that the program knows."""
        if not (run := self._run(launch)):
            return
        choices, stage = run.inputs.choices(), launches.stage_of(launch, run.inputs.asked)
        if not choices:
            yield run
        elif stage:
            own = {at: word for at, words in choices.items() for word in words if canonical(word) == canonical(stage)}
            given = {**launch.given, **{at: Scalar(word) for at, word in own.items()}}
            yield self._run(launch._replace(given=given, stage=stage)) or run
        else:
            yield from filter(None, map(self._run, launches.for_each_stage(launch, choices)))

    def _run(self, launch: Launch) -> Recording | None:
        if not (entry := self._entry(launch)):
            return None
        for run in self._runs:
            if run.entry == entry and _same_for(run.inputs, launch):
                return run
        inputs = Inputs(launch, partial(launches.is_in_scripts, self._tree))
        main = self._settings.child("main").text() or "."
        folder = self._tree.resolve(self._folder, main) or "."
        folder = folder if self._tree.is_folder(folder) else self._folder
        run = _LIBRARIES[self._tool["library"]](self._imports, self._file, folder, entry, inputs)
        run.run()
        self._runs.append(run)
        return run

    def _entry(self, launch: Launch) -> str | None:
        """Its first source file. One that is compiled is found by the name of its output."""
        folder = self._folder
        if not self._settings.present:
            return self._file if language_of(self._file) else None
        package = self._tree.parsed_or(join(folder, "package.json"), yaml.document, ABSENT)
        if self._tool["program"] == "pulumi":
            main = self._settings.child("main").text() or "."
            runtime = self._settings.get("runtime", "name").otherwise(self._settings.child("runtime")).spelling()
            scripts = [package.child("main").text() or "index.ts", "index.ts", "index.js"]
            names = {"python": ["__main__.py"], "nodejs": scripts, "bun": scripts}.get(runtime, [])
            written = [main, *(f"{main}/{name}" for name in names)]
        else:
            command = launch.entry if _SCRIPT.search(launch.entry) else self._settings.child("app").spelling()
            scripts = [package.get("scripts", name).spelling() for name in _RUN.findall(command)]
            written = _SCRIPT.findall(" ".join((*scripts, command)))[::-1]
        for name in written:
            stems = (name, _BUILT.sub("", name), _BUILT.sub("src/", name))
            forms = [re.sub(r"(?:\.([cm]?)js)?\Z", r".\1ts", stem, count=1) for stem in stems]
            modules = [f"{name.replace('.', '/')}{ending}" for ending in (".py", "/__main__.py")]
            for form in (*forms, *stems, f"{name}.js", *modules):
                path = self._tree.resolve(folder, form)
                if path and self._tree.is_file(path) and re.search(r"\.(?:[cm]?[tj]s|py)\Z", path):
                    return path
        return None


def _stacks(run: Recording) -> set[str]:
    return {"/".join(thing.path) for thing in run.things if thing.is_construct and is_stack(thing)}


def _under(launch: Launch, env: Mapping[str, Value]) -> Launch:
    """The config's `env` sets variables, and context of the same names."""
    given = {
        named(scope, name): Scalar(value.text(), value.source)
        for name, value in env.items()
        for scope in (VARIABLE, CONTEXT)
    }
    return launch._replace(given={**launch.given, **given})


def _same_for(inputs: Inputs, launch: Launch) -> bool:
    """Whether an earlier run would have gone the same way."""
    earlier = inputs.launch
    return (earlier.stage, earlier.is_scripted) == (launch.stage, launch.is_scripted) and all(
        _spelled(earlier, at) == _spelled(launch, at) for at in inputs.asked
    )


def _spelled(launch: Launch, address: Address) -> list[str]:
    return [one.spelling() for one in alternatives(launch.given.get(address, ABSENT))]
