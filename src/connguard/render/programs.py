"""Finds a renderer, and has it run once for the same files."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from hashlib import sha256

from connguard.cache import remembered
from connguard.files.executables import locate
from connguard.model.errors import UnreadableError

_outputs: dict[str, str | UnreadableError] = {}
_failures: list[str] = []  # a key of `_outputs` for each run that failed, other than by refusing the files


class MissingProgramError(UnreadableError):
    pass


def find(*spellings: str) -> list[str]:
    """The first of several commands, such as "kubectl kustomize", that is installed."""
    for spelling in spellings:
        program, *arguments = spelling.split()
        if path := locate(program):
            return [path, *arguments]
    raise MissingProgramError(f"{spellings[0].split()[0]} is not installed")


def run(command: Sequence[str], files: Mapping[str, bytes], online: bool) -> str:
    """The output of `command` among `files`. It is worked out once for the same content."""
    digest = sha256(repr((command, online)).encode())
    for name in sorted(files):
        digest.update(ascii(name).encode() + sha256(files[name]).digest())
    if (key := digest.hexdigest()) not in _outputs:
        try:
            render = partial(_outcome, command, files, online)
            is_rendered, text = render() if online else remembered(("render", key, _build_of(command[0])), render)
            _outputs[key] = text if is_rendered else UnreadableError(text)
        except UnreadableError as error:
            _failures.append(key)
            _outputs[key] = error
    elif key in _failures:
        _failures.append(key)
    if isinstance(output := _outputs[key], UnreadableError):
        raise output
    return output


def failures() -> int:
    """How many runs so far met a limit or a fault of the machine, and so may end otherwise next time."""
    return len(_failures)


def builds() -> tuple[tuple[str, int, int] | None, ...]:
    """Which of the renderers are installed, and what tells each from another version."""
    return tuple(_build_of(path) if (path := locate(name)) else None for name in ("helm", "kustomize", "kubectl"))


def _outcome(command: Sequence[str], files: Mapping[str, bytes], online: bool) -> tuple[bool, str]:
    """A refusal of the files is an outcome, to be remembered. A failure of the machine, or of a wrapper, is not."""
    from connguard.render import sandbox

    try:
        return True, sandbox.run(command, files, online)
    except sandbox.RefusedError as refusal:
        return False, refusal.cause


def _build_of(program: str) -> tuple[str, int, int]:
    """Asking for its version would take as long as a render."""
    status = os.stat(program)
    return os.path.realpath(program), status.st_size, status.st_mtime_ns
