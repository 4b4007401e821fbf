"""The images that a script or a pipeline builds."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from connguard.files.tree import Tree, folder_of, upward
from connguard.formats.fragments import joined
from connguard.scripts import index
from connguard.scripts.calls import Call, call_of
from connguard.scripts.shell.assignments import HOLE, likely

_SWITCHES = r"-q|-D|--(?:push|load|pull|no-cache|quiet|rm|force-rm|squash|compress|debug|check|layers)"
# Reusable workflows and in-house actions have no common interface, but they name their inputs alike.
_BUILDER = "build|docker|image|container|publish"
_IMAGE = r"(docker.|ecr.)?(image(.name)?|repo(sitory)?(.name)?|package)"
_CONTEXT = r"(docker.|build.)*context(.path)?"
_DOCKERFILE = r"(docker.?|build.)?file(.path)?"


class Step(NamedTuple):
    image: str
    context: str
    dockerfile: str  # relative to the same folder as the context
    target: str = ""  # its stage


def scripted(tree: Tree) -> Iterator[tuple[Step, list[str]]]:
    """Each with the folders that its paths may start from."""
    builds = r"(?:docker|podman)\S*\s.*build|context|dockerfile|build-push"
    for path, command in index.commands(tree, builds, f"{_BUILDER}|podman"):
        call = call_of(path, command, _BUILDER if command.inputs else "docker|podman")
        if call and HOLE not in command.folder:
            for step in _of_action(call) if command.inputs else _of_command(call):
                yield step, _bases(tree, call)


def _bases(tree: Tree, call: Call) -> list[str]:
    """A script that may be run in its own folder or at the top may as well be run in between, as `tools/build.sh`."""
    bases = list(call.paths(tree, "."))
    return list(upward(tree, bases[0])) if len(bases) > 1 and bases[0] == folder_of(call.file) else bases


def _of_action(call: Call) -> Iterator[Step]:
    context, dockerfile = (likely(call.input(names)) for names in (_CONTEXT, _DOCKERFILE))
    target = likely(call.input("target"))
    if "build-push-action" in call.program:
        for tag in re.split(r"[\s,]+", likely(call.input("tags")).strip()):
            yield Step(tag, context or ".", dockerfile, target)
    elif (image := likely(call.input(_IMAGE))) and (context or dockerfile):
        yield Step(image, context or ".", dockerfile, target)


def _of_command(call: Call) -> Iterator[Step]:
    arguments = call.arguments(_SWITCHES)
    operands = [likely(word) for word in arguments.operands]
    if "build" in operands[:2]:
        words = [likely(joined(word)) for word in call.words]
        context = "." if "." in words else operands[-1]
        dockerfile, target = likely(arguments.flag("-f", "--file")), likely(arguments.flag("--target"))
        for tag in arguments.all("-t", "--tag"):
            yield Step(likely(joined(tag)), context, dockerfile, target)
