"""The programs that a container ends up running, with shells, wrappers and start scripts seen through."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from connguard import catalog
from connguard.containers.flags import last_flag
from connguard.containers.visible_files import Workspace
from connguard.files.kept import kept
from connguard.files.tree import Tree
from connguard.formats import dotenv, yaml
from connguard.formats.lines import place_of_line
from connguard.model.containers import Runtime
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.values import ABSENT, Scalar, Value
from connguard.scripts.dockerfile import Image
from connguard.scripts.shell import Command, Shell
from connguard.scripts.shell.assignments import scope_of

_MOST_SCRIPTS = 20  # followed for one container
_ASSIGNMENT = regex(r"(?s)([A-Za-z_]\w*)=(.*)")
_SHELL_LINE = regex(r"#!.*\b(?:ba|a|da|z)?sh\b")
_MAY_BE_A_SCRIPT = regex(r"(\.sh|\.bash|/[\w-]+|entrypoint)\Z")
_MOST_WRAPPER_WORDS = 12
_PACKAGE_MANAGERS = ("npm", "yarn", "pnpm")
_SOURCES = (".", "source")
_NODE_TASK = regex(r"(?:npm|yarn|pnpm|bun):(.+)")
# The flags of concurrently that take a value.
_TAKES_A_VALUE = regex(r"-[ncpstml]|--(names|prefix[\w-]*|success|restart-\w+|max-\w+|timestamp-format|hide)")


def listed(kind: str) -> Sequence[str]:
    names: Sequence[str] = catalog.table("runners")["commands"][kind]
    return names


def program(word: Value) -> str:
    return posixpath.basename(word.spelling())


def line_of(words: Sequence[Value]) -> str:
    return " ".join(word.spelling()[:200] for word in words[:50])


def is_a(kind: str, command: Command) -> bool:
    """`kind` names a list of patterns in runners.toml, such as "tasks" or "migrations"."""
    return _pattern(kind).search(line_of(command.words)) is not None


@cache
def _pattern(kind: str) -> re.Pattern[str]:
    return re.compile("|".join(listed(kind)))


def start_line(runtime: Runtime, image: Image, env: Mapping[str, Value]) -> Command:
    """As Kubernetes and ECS have it: an entrypoint of the container's own drops the image's command too."""
    entrypoint = runtime.entrypoint or image.entrypoint
    is_replaced = runtime.entrypoint or (image.command and is_a("development", Command(image.command, env)))
    arguments = runtime.arguments or (() if is_replaced else image.command)
    if not arguments and not runtime.entrypoint:
        spelled = image.base or runtime.image.spelling()
        line = next((line for base, line in _base_images() if base.fullmatch(spelled)), "")
        arguments = tuple(Scalar(word, runtime.source) for word in line.split())
    return Command((*entrypoint, *arguments), env)


@cache
def _base_images() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(base), line) for base, line in catalog.table("runners")["base_images"].items()]


def programs_of(start: Command, workspace: Workspace) -> list[Command]:
    """Without the shell utilities. A command that cannot be seen through stays as it is."""
    if not start.words and not workspace.own("Procfile"):
        return []
    start = unwrapped(start if start.words else start._replace(words=(Scalar("web"),)))
    launcher = _Launcher(workspace)
    if not (start.words and (launcher.scripts(start.words) or launcher.wrapped_at(start.words))):
        return list(launcher.expand(start))
    place = workspace.folder, dict(workspace.mounted), workspace.node_cpus, workspace.dockerfile
    return kept(workspace.tree, f"the scripts of {workspace.folder}", _through_scripts, _plain(start), *place)


def _through_scripts(tree: Tree, label: str, start: Command, *place: Any) -> list[Command]:
    workspace = Workspace(tree, *place)
    # What a script in a manifest sets is cited by that manifest's lines, so the result depends on all of it.
    for source in {each.source for each in (*start.words, *workspace.mounted.values())}:
        workspace.text(source.file if source and tree.is_file(source.file) else None)
    return list(map(_plain, _Launcher(workspace).expand(start)))


def _plain(command: Command) -> Command:
    return Command(command.words, dict(command.env), command.in_background, command.is_aside, command.repeats)


class _Script(NamedTuple):
    code: Value
    arguments: Sequence[Value] = ()
    env: Mapping[str, Value] = {}  # beyond its caller's


class _Launcher:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._scripts_left = _MOST_SCRIPTS

    def expand(self, command: Command) -> Iterator[Command]:
        command = unwrapped(command)
        if not command.words or program(command.words[0]) in listed("utilities"):
            return
        scripts = self.scripts(command.words) if self._scripts_left > 0 else []
        self._scripts_left -= len(scripts)
        if not scripts and self._scripts_left > 0 and (at := self.wrapped_at(command.words)):
            yield command._replace(words=command.words[:at])  # it may bring in variables
            yield from self.expand(command._replace(words=command.words[at:]))
        elif not scripts:
            yield command
        for script, arguments, env in scripts:
            caller = command._replace(env={**command.env, **env}) if env else command
            yield from self._run(caller, script, arguments, command.in_background or len(scripts) > 1)

    def _run(self, command: Command, script: Value, arguments: Sequence[Value], beside: bool) -> list[Command]:
        try:
            steps = Shell(scope_of(command.env), arguments, self._workspace.cpus).run(from_its_first_line(script))
        except UnreadableError:
            return [command]
        steps = [step for step in steps if not step.is_aside]
        # A file that is sourced on the way only sets things up.
        steps = [step for step in steps if step is steps[-1] or step.words[0].text() not in _SOURCES]
        if own := _own_variables(steps, command, script):
            steps = [step._replace(env={k: v for k, v in step.env.items() if k not in own}) for step in steps]
        found = [
            one for step in steps for one in self.expand(step._replace(in_background=step.in_background or beside))
        ]
        # A wrapper such as wait-for-it.sh passes its arguments on in ways that cannot be followed.
        is_lost = len(arguments) > 1 and not any(arguments[-1] in step.words for step in steps)
        return [*found, command] if is_lost else found

    def scripts(self, words: Sequence[Value]) -> list[_Script]:
        """The shell code that these words stand for. Several run side by side."""
        names = [program(word) for word in words]
        if file := self._script_file(words[0], False):
            return [_Script(file, words[1:])]
        for at, name in enumerate(names[:-1]):
            if name in listed("shells") or (at == 0 and name in _SOURCES):
                return self._under_shell(words[at + 1 :])
        if names[0] in _PACKAGE_MANAGERS:
            task = next((name for name in names[1:] if name != "run" and not name.startswith("-")), "")
            return [_Script(script) for script in [self._package().get("scripts", task)] if script.text()]
        if names[0] in listed("side_by_side"):
            return [_Script(script) for script in self._side_by_side(words)]
        if names[0] == "supervisord":
            return self._supervised(words)
        if len(words) == 1 and " " in words[0].spelling():
            return [_Script(words[0])]
        processes = self._procfile()
        if names[:2] in (["foreman", "start"], ["honcho", "start"]):
            return [_Script(line) for name, line in processes.items() if name != "release"]
        return [_Script(processes[names[0]])] if names[0] in processes and len(words) == 1 else []

    def wrapped_at(self, words: Sequence[Value]) -> int:
        """Where a script starts behind some other program, as in `chamber exec app -- ./start.sh`. 0 if none does."""
        for at, word in enumerate(words[1:_MOST_WRAPPER_WORDS], 1):
            if re.fullmatch("|".join(listed("interpreters")), program(words[at - 1])):
                break
            is_a_command = program(word) in _PACKAGE_MANAGERS or _MAY_BE_A_SCRIPT.search(word.spelling())
            if is_a_command and not re.search("^-| ", word.spelling()) and self.scripts(words[at:]):
                return at
        return 0

    def _side_by_side(self, words: Sequence[Value]) -> Iterator[Value]:
        tasks, takes_lines = self._package().get("scripts").entries(), program(words[0]).startswith("conc")
        for before, word in pairwise(words):
            text = word.spelling()
            if text.startswith("-") or (takes_lines and _TAKES_A_VALUE.fullmatch(before.spelling())):
                continue
            if takes_lines and not _NODE_TASK.fullmatch(text):
                yield word
            else:
                wanted = _NODE_TASK.sub(r"\1", text).partition(" ")[0]
                yield from (script for name, script in tasks.items() if fnmatchcase(name, wanted))

    def _supervised(self, words: Sequence[Value]) -> list[_Script]:
        found: list[_Script] = []
        for keys in supervised_programs(words, self._workspace):
            copies = keys.get("numprocs", Scalar(1)).integer()
            if copies is None or copies > _MOST_SCRIPTS:
                return []
            line = Scalar(re.sub(r"%\(ENV_(\w+)\)s", r"${\1}", keys["command"].spelling()), keys["command"].source)
            own = keys.get("environment", ABSENT)
            pairs = re.findall(r"""(\w+)=(?:"([^"]*)"|'([^']*)'|([^,\s]*))""", own.spelling())
            env = {name: Scalar("".join(texts), own.source) for name, *texts in pairs if "%(" not in "".join(texts)}
            found += [_Script(line, (), env)] * copies
        return found

    def _under_shell(self, words: Sequence[Value]) -> list[_Script]:
        for at, word in enumerate(words):
            if re.fullmatch(r"-[a-z]*c[a-z]*", word.spelling()):
                rest = [word for word in words[at + 1 :] if word.text() != "--"]
                return [_Script(script, rest[2:]) for script in rest[:1]]
            if not word.spelling().startswith("-") and (file := self._script_file(word, True)):
                return [_Script(file, words[at + 1 :])]
        return []

    def _script_file(self, word: Value, is_shell_code: bool) -> Value | None:
        path, workspace = word.spelling(), self._workspace
        if not (is_shell_code or _MAY_BE_A_SCRIPT.search(path)):
            return None
        content = workspace.mounted_at(path).otherwise(workspace.text(workspace.locate(path)))
        text = content.text()
        return content if text and (is_shell_code or path.endswith(".sh") or _SHELL_LINE.match(text)) else None

    def _package(self) -> Value:
        path = self._workspace.own("package.json")
        return self._workspace.tree.parsed_or(path, yaml.document, ABSENT) if path else ABSENT

    def _procfile(self) -> Mapping[str, Value]:
        path = self._workspace.own("Procfile")
        return dotenv.sections(self._workspace.text(path).text() or "", path)[""] if path else {}


def supervised_programs(words: Sequence[Value], workspace: Workspace) -> list[Mapping[str, Value]]:
    """The settings of each program that a supervisord command line starts."""
    path = last_flag(words, "-c").otherwise(last_flag(words, "--configuration")).spelling()
    file = workspace.locate(path or "supervisord.conf")
    sections = dotenv.sections(workspace.text(file).text() or "", file or "")
    return [keys for name, keys in sections.items() if name.startswith("program:") and "command" in keys]


def _own_variables(steps: Sequence[Command], caller: Command, script: Value) -> set[str]:
    """By custom, a script's working variables are in lower case. Its programs do not get them."""
    names = {name for step in steps for name in step.env if name.islower() and name not in caller.env}
    exported = re.findall(r"\w+", " ".join(re.findall(r"\bexport .*", script.spelling())))
    return set() if "set -a" in script.spelling() else names.difference(exported)


def unwrapped(command: Command) -> Command:
    """Less what only starts it, such as `exec`, `gosu app` or an assignment."""
    words, own, start = command.words, _assigned_in(command.words), 0
    while start < len(words):
        if program(words[start]) in listed("switch_user"):
            start += 1
        elif start not in own and program(words[start]) not in listed("wrappers"):
            break
        start += 1
    return command._replace(words=words[start:], env={**command.env, **dict(own.values())} if own else command.env)


def _assigned_in(words: Sequence[Value]) -> dict[int, tuple[str, Value]]:
    """By position: at the start, or behind `env` and its options, whatever runs that."""
    found: dict[int, tuple[str, Value]] = {}
    may_assign, before = True, ""
    for at, word in enumerate(words):
        text = word.spelling()
        if may_assign and (assignment := _ASSIGNMENT.fullmatch(text)) and (words[1:] or " " not in text):
            found[at] = assignment[1], Scalar(assignment[2], word.source)
        else:
            goes_on = text.startswith("-") or before in ("-u", "--unset") or program(word) in listed("wrappers")
            may_assign = program(word) in listed("set_variables") or (may_assign and goes_on)
        before = text
    return found


def from_its_first_line(script: Value) -> Value:
    text = script.text()
    return script if text is None else Scalar(text, place_of_line(script, 0), script.refs)
