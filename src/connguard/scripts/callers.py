"""What one file's command passes to the script, reusable workflow or action that it calls."""

import posixpath
import re

from connguard.files.tree import Tree
from connguard.scripts.calls import Call
from connguard.scripts.shell import Command
from connguard.scripts.shell.assignments import Scope, likely, scope_of, set_arguments

_STARTS_A_SCRIPT = ("sh", "bash", "zsh", "exec", "source", ".")


def name_called_by(tree: Tree, path: str, text: str) -> str:
    """What the text of a caller must hold. Empty if the file is not of a kind that is called."""
    if path.endswith((".yml", ".yaml")):
        own = re.sub(r"/action\.ya?ml\Z", "", path.removeprefix(f"{tree.repository_of(path)}/"))
        return f"./{own}" if "workflow_call" in text or "composite" in text else ""
    if path.endswith("sh"):
        return posixpath.basename(path)
    return "/".join(path.split("/")[-2:]) if text.startswith("#!") else ""


def passed_to(tree: Tree, path: str, caller: str, command: Command) -> Scope | None:
    """Its inputs, or its arguments and the variables that it inherits. None if the command does not call it."""
    if command.inputs:
        called = posixpath.normpath(posixpath.join(tree.repository_of(path), command.words[0].spelling()))
        is_called = called in (path, posixpath.dirname(path))
        return {f"inputs.{key}": value for key, value in command.inputs.items()} if is_called else None
    if not any(word.spelling().endswith(("}", posixpath.basename(path))) for word in command.words):
        return None
    words = (at for at, word in enumerate(command.words) if word.text() not in _STARTS_A_SCRIPT)
    at = next((at for at in words if not command.words[at].spelling().startswith("-")), None)
    if at is None or path not in Call(caller, "", (), command, None).paths(tree, likely(command.words[at])):
        return None
    scope = scope_of(command.env)
    set_arguments(scope, command.fragments[at + 1 :])
    return scope
