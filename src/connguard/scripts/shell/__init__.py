"""The commands that a shell script would run, worked out without running it."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from connguard.formats.fragments import Fragments, joined, split_fragments
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import Scalar, Unknown, Value
from connguard.scripts.shell.assignments import (
    FOLDER,
    HOLE,
    LOOPED,
    READ,
    Defaulted,
    Environment,
    Scope,
    appended,
    bounded,
    either,
    likely,
    set_arguments,
)
from connguard.scripts.shell.places import Locate, line_locator
from connguard.scripts.shell.words import Words

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_LONGEST = 1_000_000  # characters in a script
_MOST_STEPS = 5 * limits.EXPANSION
_SHELLS = ("ssh", "sh", "bash")
_STEP_FILE = regex("GITHUB_(?:OUTPUT|ENV)")  # what is written there is kept as FILE.name
_COUNTED = regex(r"\$\(seq (?:1 )?(\d{1,3})\)|\{1\.\.(\d{1,3})\}")
_HOLDS_COMMANDS = regex(r"[$<>]\(|`")
_ONLY_WORDS = ("comment", "test_command", "file_redirect", "string", "word", "concatenation")
_BRANCHES = ("elif_clause", "else_clause")


class Command(NamedTuple):
    words: tuple[Value, ...]
    env: Mapping[str, Value]
    in_background: bool = False
    is_aside: bool = False  # run for its output, or as a condition
    repeats: bool = False  # in a loop over something that is not known
    fragments: Sequence[Fragments] = ()  # each word in its pieces, which may have been written in different places
    folder: str = "."  # relative to where its script starts
    inputs: Mapping[str, Fragments] = {}  # those of a pipeline's action, whose name is the first word
    redirects: Mapping[str, Fragments] = {}  # the file after <, > or >>, and the text after <<
    job: str = ""  # the pipeline's job, the target or the npm script that it is part of

    def all_words(self) -> list[Fragments]:
        """With each of an action's inputs as a flag and its words."""
        words = list(self.fragments)
        for name, text in self.inputs.items():
            lines = split_fragments(text, "\n")
            words += [Scalar(f"--{name}")], *(word for line in lines for word in split_fragments(line, " "))
        return words


def command_of(fragments: Sequence[Fragments], env: Mapping[str, Value] = {}) -> Command:
    return Command(tuple(map(joined, fragments)), env, fragments=fragments)


def assignment(name: str, value: Fragments) -> Command:
    """A command of no words, for a variable that programs in other files may inherit."""
    return Command((), Environment({name: value}))


class Shell:
    """Unrolls loops over known words and follows calls of the script's own functions.

    A branch whose condition is not known is taken along with the others, and what it assigns becomes a choice.
    `arguments` is None for a script whose caller is not in sight, and so may set any argument or variable.
    """

    def __init__(
        self, variables: Mapping[str, Fragments], arguments: Sequence[Value] | None = (), cpus: Value | None = None
    ) -> None:
        self.scope: Scope = dict(variables)
        self.env = Environment(self.scope)
        self._words = Words(arguments is None, cpus or Unknown("the CPU count"))
        self._steps = 0
        self.broken: list[tuple[str, Source | None]] = []  # what is not valid shell, with the start of its line
        if arguments is not None:
            set_arguments(self.scope, [[argument] for argument in arguments])

    def standing_for(self, value: Fragments, length: int) -> str:
        """Text of that length which is the value wherever it stands, even within single quotes."""
        return self._words.standing_for(value, length)

    def run(self, script: Value, locate: Locate | None = None, with_idle: bool = True) -> list[Command]:
        """`with_idle`: also those of functions that it never calls. Raises UnreadableError past a limit."""
        from ast_grep_py import SgRoot

        text = self._words.mask.hide(script).encode(errors="replace").decode()
        self._words.locate = locate = locate or line_locator(text, script.source)
        if len(text) > _LONGEST:
            raise UnreadableError(f"the script is past the limit of {_LONGEST:,} characters", locate(0))
        program = SgRoot(text, "bash").root()
        for broken in program.find_all(kind="ERROR") if self._words.has_caller else ():
            line = (broken.parent() or broken).text()[:200].partition("\n")[0]
            self.broken.append((f"{line} {broken.text()}", self._words.at(broken)))
        self._functions: dict[str, SgNode] = {}
        self._called: set[str] = set()
        try:
            commands = list(self._walk(program, self.scope))
            # Something that sources the script, or a trap, may call the rest.
            idle = (name for name in list(self._functions) if with_idle and name not in self._called)
            return [*(each for name in idle for each in self._call(name, None, dict(self.scope))), *commands]
        except RecursionError:
            raise UnreadableError("the script nests too deeply", locate(0)) from None

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise UnreadableError(f"it takes more than the limit of {_MOST_STEPS:,} steps", self._words.locate(0))

    def _walk(self, node: "SgNode", scope: Scope) -> Iterator[Command]:
        self._spend(1)
        kind = node.kind()
        if kind == "command":
            yield from self._command(node, scope)
        elif kind == "variable_assignment":
            yield from self._assign(node, scope)
        elif kind == "function_definition":
            if (name := node.field("name")) and (body := node.field("body")):
                self._functions[name.text()] = body
        elif kind == "for_statement":
            yield from self._loop(node, scope)
        elif kind == "while_statement":
            yield from (each._replace(repeats=True) for each in self._either([node.children(), []], node, scope))
        elif kind == "if_statement":
            yield from self._if(node, scope)
        elif kind == "case_statement":
            yield from self._case(node, scope)
        elif kind == "list":
            yield from self._list(node, scope)
        elif kind == "command_substitution":
            yield from self._asides(node.children(), dict(scope))
        elif kind == "redirected_statement" and self._words.has_caller:
            yield from self._redirected(node, scope)
        elif kind == "subshell" and self._words.has_caller:
            yield from self._sequence(node.children(), dict(scope))
        elif kind not in _ONLY_WORDS or _HOLDS_COMMANDS.search(node.text()):
            yield from self._sequence(node.children(), scope)

    def _sequence(self, nodes: Sequence["SgNode"], scope: Scope) -> Iterator[Command]:
        for node, following in zip(nodes, (*nodes[1:], None), strict=False):
            if not node.is_named():
                continue
            if following is None or following.kind() != "&":
                yield from self._walk(node, scope)
                continue
            for each in self._walk(node, scope):
                # In a container, a loop that is itself in the background only restarts its program.
                repeats = each.repeats and (self._words.has_caller or each.in_background)
                yield each._replace(in_background=True, repeats=repeats)

    def _redirected(self, node: "SgNode", scope: Scope) -> Iterator[Command]:
        body, *others = node.children()
        redirects = {}
        for each in (each for each in others if each.kind() in ("file_redirect", "heredoc_redirect")):
            text = next((part for part in each.children() if part.kind() == "heredoc_body"), None)
            redirects[each.children()[0].text()[:2]] = self._words.fragments(text or each.field("destination"), scope)
        for command in self._walk(body, scope):
            yield command._replace(redirects=redirects | dict(command.redirects))
            if ">>" in redirects and command.words and command.words[0].text() == "echo":
                name, *value = split_fragments(command.fragments[-1], "=", 1)
                if value and (file := _STEP_FILE.search(joined(redirects[">>"]).spelling())):
                    scope[f"{file[0]}.{joined(name).spelling()}"] = [joined(value[0])]
            if "<<" in redirects and command.words and command.words[0].text() in _SHELLS:
                yield from self._nested(redirects["<<"], scope)
        yield from self._sequence(others, scope)

    def _nested(self, script: Fragments, scope: Scope) -> list[Command]:
        """What another shell is given to run, here or on another machine."""
        inner, text = Shell(scope, None), joined(script)
        inner._steps = self._steps + 1000
        commands = inner.run(text, line_locator(text.spelling(), text.source))
        self._steps = inner._steps - 1000
        return commands

    def _asides(self, nodes: Sequence["SgNode"], scope: Scope) -> Iterator[Command]:
        return (each._replace(is_aside=True) for each in self._sequence(nodes, scope))

    def _assign(self, node: "SgNode", scope: Scope) -> Iterator[Command]:
        name, value = node.field("name"), node.field("value")
        if value and _HOLDS_COMMANDS.search(value.text()):
            yield from self._walk(value, scope)  # URL=$(gcloud run deploy ...)
        if name:
            new = self._words.fragments(value, scope)
            if node.text().startswith("+=", len(name.text())):
                new = appended(scope.get(name.text(), []), new)
            scope[name.text()] = bounded(new)
            self._spend(len(new) // 50)
            if self._words.has_caller:
                yield assignment(name.text(), scope[name.text()])

    def _command(self, node: "SgNode", scope: Scope) -> Iterator[Command]:
        parts = [(part, part.kind()) for part in node.children() if part.is_named()]
        own = dict(scope) if any(kind == "variable_assignment" for _, kind in parts) else scope
        holds_commands = _HOLDS_COMMANDS.search(node.text())
        words: list[Fragments] = []
        for part, kind in parts:
            if holds_commands or kind == "variable_assignment":
                yield from self._walk(part, own)
            if kind != "variable_assignment" and not kind.endswith("redirect"):
                words += self._words.of(part, scope)
        self._spend(len(parts) + len(words) // 50 + len(own) // 500)
        folder = likely(scope[FOLDER][-1]).split("\n")[-1] if FOLDER in scope else "."
        env = Environment(dict(own) if self._words.has_caller else own)
        command = Command(tuple(map(joined, words)), env, fragments=words, folder=folder)
        first = [word.text() for word in command.words[:2]]
        if first and first[0] in self._functions:
            yield from self._call(first[0], words[1:], own)
        elif first == ["shift"] and "@" in scope:
            set_arguments(scope, [word.elements() for word in scope["@"][0].elements()[1:]])
        elif first == ["set", "--"]:
            set_arguments(scope, words[2:])
        elif first[:1] == ["read"]:
            scope |= {word.spelling(): [Unknown("what it reads", READ, word.source)] for word in command.words[1:]}
        elif first[:1] in (["cd"], ["pushd"], ["popd"]) and self._words.has_caller:
            scope[FOLDER] = [_moved(scope.get(FOLDER, [Scalar(".")])[-1], [likely(word) for word in command.words])]
        elif words:
            yield command
            is_handed_on = first[0] in ("ssh", "eval") or (
                first[0] in _SHELLS and re.fullmatch(r"-\w*c", first[-1] or "")
            )
            if is_handed_on and self._words.has_caller and " " in command.words[-1].spelling():
                yield from self._nested(words[-1], scope)

    def _call(self, name: str, arguments: list[Fragments] | None, scope: Scope) -> Iterator[Command]:
        self._called.add(name)
        body = self._functions.pop(name)  # so that it cannot call itself
        outer = set_arguments(scope, arguments)
        yield from self._walk(body, scope)
        set_arguments(scope, None)
        scope |= outer
        self._functions[name] = body

    def _loop(self, node: "SgNode", scope: Scope) -> Iterator[Command]:
        name, body = node.field("variable"), node.field("body")
        items = [word for each in node.field_children("value") for word in self._words.of(each, scope)]
        counted = _COUNTED.fullmatch(" ".join(each.text() for each in node.field_children("value")))
        if counted and not self._words.has_caller:
            items = [[Scalar(str(turn + 1))] for turn in range(int(counted[1] or counted[2]))]
        if name and body:
            for item in items or [[Unknown("an argument")]]:
                text = joined(item).text()
                is_pattern = text is None or any(mark in text for mark in "*{")
                glob = likely(joined(item)) if "*." in joined(item).spelling() else ""
                scope[name.text()] = [Defaulted(name.text(), glob, None, LOOPED)] if is_pattern else item
                yield from (each._replace(repeats=each.repeats or is_pattern) for each in self._walk(body, scope))

    def _list(self, node: "SgNode", scope: Scope) -> Iterator[Command]:
        """`a && b` or `a || b`. Only in a container is a command that is no test expected to succeed."""
        first, joint, *rest = node.children()
        yield from self._walk(first, scope)
        is_and = joint.kind() == "&&"
        is_plain = is_and and not self._words.has_caller and not first.find(kind="test_command")
        holds = is_plain or self._words.holds(first, scope)
        if holds is None or holds is is_and:
            yield from self._either([rest, []] if holds is None else [rest], node, scope)

    def _if(self, node: "SgNode", scope: Scope) -> Iterator[Command]:
        children, branches = node.children(), []
        clauses = [[each for each in children if each.kind() not in _BRANCHES]]
        for parts in (*clauses, *(each.children() for each in children if each.kind() in _BRANCHES), []):
            then = next((at for at, part in enumerate(parts) if part.kind() == "then"), 0)
            tests = [part for part in parts[:then] if part.is_named()]
            yield from self._asides(tests, scope)
            holds = self._words.holds(tests[0], scope) if len(tests) == 1 else None if tests else True
            branches += [] if holds is False else [parts[then:]]
            if holds:
                break
        yield from self._either(branches, node, scope)

    def _case(self, node: "SgNode", scope: Scope) -> Iterator[Command]:
        subject = joined(self._words.fragments(node.field("value"), scope)).text()
        items = [child for child in node.children() if child.kind() == "case_item"]
        branches = [*(item.children() for item in items), []]
        if subject is not None and not self._words.has_caller:
            patterns = ((item, each.text().strip("\"'")) for item in items for each in item.field_children("value"))
            branches = [item.children() for item, pattern in patterns if fnmatchcase(subject, pattern)][:1]
        yield from self._either(branches, node, scope)

    def _either(self, branches: Sequence[Sequence["SgNode"]], node: "SgNode", scope: Scope) -> Iterator[Command]:
        """Afterwards a variable has any of the values that the branches left it with."""
        outcomes = [scope] if len(branches) == 1 else [dict(scope) for _ in branches]
        self._spend(len(scope) * len(branches) // 100)
        for branch, outcome in zip(branches, outcomes, strict=True):
            yield from self._sequence(branch, outcome)
        changed = (name for outcome in outcomes for name, value in outcome.items() if value is not scope.get(name))
        for name in dict.fromkeys(changed):
            cause = Unknown(name, "depends on a condition in the script", self._words.at(node))
            scope[name] = either(cause, [outcome[name] for outcome in outcomes if name in outcome])


def _moved(folders: Value, words: Sequence[str]) -> Value:
    """`folders` has a line for each folder that has been entered, the present one last."""
    trail = likely(folders).split("\n")[-8:]
    if words[0] == "popd" or words[-1] == "-":
        return Scalar("\n".join(trail[:-1] or ["."]))
    target = words[-1] if len(words) > 1 else HOLE
    return Scalar("\n".join([*trail, target if target.startswith(HOLE) else posixpath.join(trail[-1], target)[-500:]]))
