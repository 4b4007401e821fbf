"""Running git."""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from connguard.files.executables import locate
from connguard.files.names import UNLISTED
from connguard.model.errors import UsageError

_variables: dict[str, str] = {}


@contextmanager
def using(variables: Mapping[str, str]) -> Iterator[None]:
    """Environment variables that git gets, and no other program."""
    _variables.update(variables)
    try:
        yield
    finally:
        _variables.clear()


def command(repository: Path, *arguments: str) -> list[str]:
    if not (program := locate("git")):
        raise UsageError(f"{repository} is a git repository, but git is not on PATH. Install git.")
    # A container's user does not own the checkout, and a repository's own settings must not start a program.
    options = ["-c", f"safe.directory={repository}", "-c", "core.fsmonitor=false", "--no-optional-locks"]
    return [program, *options, *arguments]


def run(repository: Path, *arguments: str, feed: bytes = b"") -> bytes:
    return _finished(repository, arguments, feed).stdout


def _finished(repository: Path, arguments: Sequence[str], feed: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    variables = {**os.environ, **_variables, "LANGUAGE": "en"}  # a warning is read below
    done = subprocess.run(
        command(repository, *arguments), cwd=repository, env=variables, input=feed, capture_output=True
    )
    if done.returncode:
        raise UsageError(f"git {arguments[0]} failed in {repository}: {done.stderr.decode(errors='replace').strip()}")
    return done


def names(output: bytes) -> list[str]:
    """The paths in the output of a command that was given -z."""
    return output.decode(errors="surrogateescape").split("\0")[:-1]


def working_files(repository: Path) -> list[str]:
    """Tracked files that are on disk, and untracked ones that are not ignored.

    A nested repository is one entry, and a file with a merge conflict several.
    """
    done = _finished(repository, ("ls-files", "-z", "-t", "--cached", "--others", "--deleted", "--exclude-standard"))
    closed = re.findall(r"could not open directory '(.*)': ", done.stderr.decode(errors="surrogateescape"))
    listed = [*names(done.stdout), *(f"? {folder}{UNLISTED}" for folder in closed)]
    deleted = {entry[2:] for entry in listed if entry[0] == "R"}
    return [name for entry in listed if (name := entry[2:].rstrip("/")) not in deleted]


def remotes(repository: Path) -> list[str]:
    """The URLs of its remotes; none if it is no repository."""
    try:
        settings = run(repository, "config", "--local", "--get-regexp", r"^remote\..*\.url$")
    except UsageError:
        return []
    return [line.partition(" ")[2] for line in settings.decode(errors="replace").splitlines()]
