"""The Compose files that scripts and pipelines start, and with what."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from connguard.adapters.apps import parts
from connguard.adapters.apps.compose import Stack
from connguard.adapters.platforms.text import split
from connguard.catalog import table
from connguard.files.seen import matches
from connguard.files.tree import Tree, join
from connguard.formats.fragments import joined
from connguard.model.source import Source
from connguard.model.values import ABSENT, Scalar, Value
from connguard.scripts import calls, index
from connguard.scripts.calls import Arguments, Call
from connguard.scripts.shell.assignments import likely

_PROGRAM = r"docker|docker[-_]compose|podman(-compose)?"
_SWITCHES = (
    r"-[dVwyq]+|--(detach|build|no-[\w-]+|force-recreate|remove-orphans|wait|quiet(-\w+)?|compatibility|verbose|prune"
    r"|with-registry-auth|renew-anon-volumes|always-recreate-deps|abort-on-[\w-]+|dry-run|yes|watch|timestamps)"
)


class Start(NamedTuple):
    stack: Stack
    deploys: bool  # as opposed to a job or target that tests or develops
    names_its_files: bool
    source: Source | None


def starts(tree: Tree, known: Sequence[str]) -> Iterator[Start]:
    """`known` are the Compose files, among which a path on a server is looked up by its name."""
    exported = list(_exported(tree, known))
    yield from (start for _, start in exported)
    for call in index.running(tree, _PROGRAM, r"compose|stack\s+deploy", r"\b(up|deploy|scale)\b"):
        given = call.arguments(_SWITCHES)
        words = [word.text() for word in given.operands]
        is_swarm = words[:2] == ["stack", "deploy"]
        skipped = 1 if words[:1] == ["compose"] else 0
        if is_swarm or (words[skipped:][:1] in (["up"], ["scale"]) and (skipped or "compose" in call.program)):
            named = [joined(file) for file in given.all(*(("-c", "--compose-file") if is_swarm else ("-f", "--file")))]
            named = named or split(call.command.env.get("COMPOSE_FILE", ABSENT), ":")
            files = [_file(tree, call, file, known) for file in named] or _usual_files(tree, call, known)
            if files and all(files) and (named or call.file not in dict(exported)):
                stack = _stack(tree, call, given, tuple(filter(None, files)), is_swarm)
                yield Start(stack, _deploys(tree, call, is_swarm), bool(named), call.source)


def _exported(tree: Tree, known: Sequence[str]) -> Iterator[tuple[str, Start]]:
    """By its script, each `echo COMPOSE_FILE=...`. It goes to a server's .env, for a command that names no files."""
    for path, command in index.commands(tree, "compose_file="):
        call, line = Call(path, "", (), command, None), command.words[1] if command.words[1:] else ABSENT
        name, *written = re.split("[=:;]", line.spelling())
        files = [_file(tree, call, Scalar(file), known) for file in written] if name == "COMPOSE_FILE" else []
        if files and all(files):
            stack = Stack(tuple(filter(None, files)), parts.environment_named(call.file, call.command.job, *written))
            yield call.file, Start(stack, _deploys(tree, call, False), True, line.source)


def _file(tree: Tree, call: Call, written: Value, known: Sequence[str]) -> str | None:
    alike = [path for path in known if posixpath.basename(path) == posixpath.basename(likely(written))]
    return call.path(tree, written, tree.is_file) or (alike[0] if len(alike) == 1 else None)


def _usual_files(tree: Tree, call: Call, known: Sequence[str]) -> list[str | None]:
    for name in parts.facts_about("compose")["plain"]:
        if base := _file(tree, call, Scalar(name), known):
            stem = base.rpartition(".")[0]
            return [
                base,
                *[path for path in (f"{stem}.override.yml", f"{stem}.override.yaml") if tree.is_file(path)][:1],
            ]
    return []


def _deploys(tree: Tree, call: Call, is_swarm: bool) -> bool:
    """By the name of its job or target, or else of its file. A deployment to `dev` or `test` is still one."""
    other_machine = table("deployment_files")["other_machine"]
    if ".github/workflows/" in call.file and not tree.ask(call.file, matches, other_machine):
        return False
    facts = parts.facts_about("compose")
    for name in (call.command.job, call.file.rpartition("/")[2]):
        words = set(parts.words_in(name))
        doubts = words.intersection(facts["developing_words"])
        if words.intersection(facts["job_words"]):
            return all(map(parts.environment_named, doubts - {"test"}))
        if doubts or parts.environment_named(name):
            return not doubts
    return is_swarm


def _stack(tree: Tree, call: Call, given: Arguments, files: tuple[str, ...], is_swarm: bool) -> Stack:
    named = [joined(file) for file in given.all("--env-file")]
    project = given.operands[-1] if is_swarm else given.flag("-p", "--project-name")
    names = (call.file.rpartition("/")[2], call.command.job, project.text() or "", *map(likely, named))
    stack = Stack(files, parts.environment_named(*names, *files), is_swarm=is_swarm, shell=dict(call.command.env))
    stack.profiles = {likely(joined(profile)) for profile in given.all("--profile")}
    stack.started = {operand.spelling() for operand in given.operands}
    if named:
        stack.env_files = [call.path(tree, file, tree.is_file) or join(".", likely(file)) for file in named]
    elif is_swarm and ".env" not in tree.read(call.file):  # it takes only what the shell has
        stack.env_files = ()
    for scale in (*given.all("--scale"), *([operand] for operand in given.operands if "=" in operand.spelling())):
        for name, count in calls.pairs(scale):
            stack.scales.setdefault(name.spelling(), []).append(count)
    return stack


def swarm_scales(tree: Tree) -> Iterator[tuple[str, Value]]:
    """`docker service scale stack_web=5` and `service update --replicas 5 stack_web`, by the service's own name."""
    for call in index.running(tree, "docker", r"service\s+(scale|update)"):
        given = call.arguments(rf"{_SWITCHES}|--force")
        words, replicas = given.operands, given.flag("--replicas")
        if [word.text() for word in words[:2]] == ["service", "scale"]:
            pairs = (split(word, "=", 1) for word in words[2:])
            yield from ((pair[0].spelling(), pair[1]) for pair in pairs if pair[1:])
        elif replicas.present and words:
            yield words[-1].spelling(), replicas
