"""Runs a renderer in a temporary folder, with nothing of the user's environment."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Timer

from connguard.files.executables import locate
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex

_COMPLAINT_BYTES = 100_000
_OWN_ERROR = regex(r"(?m)^[Ee]rror: ")
_OF_THE_MACHINE = regex(r"no space left|quota exceeded|too many open|temporarily|allocate|input/output|denied")


class RefusedError(UnreadableError):
    """The renderer found fault with the files, and would again."""


def run(command: Sequence[str], files: Mapping[str, bytes], online: bool) -> str:
    with TemporaryDirectory(prefix="connguard-") as temporary:
        home = Path(temporary).resolve()
        git = locate("git") if online else None
        # Without a PATH, neither git nor a plugin can be started.
        environment = {"HOME": str(home), "TMPDIR": str(home), "PATH": os.path.dirname(git) if git else os.devnull}
        if not online:
            environment["KUBECONFIG"] = os.devnull
        try:
            _write(home / "work", files)
            return _capture(command, home / "work", _with_interpreters(command[0], environment))
        except (OSError, ValueError) as error:
            raise UnreadableError(getattr(error, "strerror", None) or "a file's name is not valid") from None


def _with_interpreters(program: str, environment: dict[str, str]) -> dict[str, str]:
    """A wrapper script needs the system's own programs."""
    with open(program, "rb") as file:
        is_script = file.read(2) == b"#!"
    path = os.pathsep.join((environment["PATH"], os.path.dirname(program), os.defpath))
    return environment | {"PATH": path} if is_script else environment


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        path = Path(os.path.normpath(folder / name))
        if not path.is_relative_to(folder):
            raise UnreadableError("a file's name leads out of its folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:  # where letter case is ignored, one file must not replace another
            file.write(content)


def _capture(command: Sequence[str], folder: Path, environment: Mapping[str, str]) -> str:
    with (
        TemporaryFile() as complaints,
        subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=complaints
        ) as process,
    ):
        _limit_memory(process.pid)
        timer = Timer(limits.RENDER_SECONDS, process.kill)
        timer.start()
        try:
            output = process.stdout.read(limits.RENDER_BYTES + 1) if process.stdout else b""
            if len(output) > limits.RENDER_BYTES:
                raise UnreadableError(f"its output is past the limit of {limits.RENDER_BYTES:,} bytes")
            status = process.wait()
        finally:
            timer.cancel()
            process.kill()
        complaints.seek(0)
        complaint = complaints.read(_COMPLAINT_BYTES).decode("utf-8", "replace")
        if status < 0 or (status and "goroutine" in complaint and " memory" in complaint):
            bounds = f"{limits.RENDER_SECONDS} seconds or {limits.RENDER_MEMORY_BYTES:,} bytes of memory"
            raise UnreadableError(f"it was stopped at the limit of {bounds}")
        if status == 1 and _OWN_ERROR.search(complaint) and not _OF_THE_MACHINE.search(complaint):
            raise RefusedError(complaint.replace(f"{folder}/", ""))
        if status:
            raise UnreadableError(complaint.replace(f"{folder}/", "") or f"it ended with status {status}")
    return output.decode("utf-8", "replace").replace("\r\n", "\n")


def _limit_memory(process: int) -> None:
    if sys.platform == "linux":
        import resource

        with suppress(OSError):  # it has ended, or has a lower limit already
            resource.prlimit(process, resource.RLIMIT_DATA, (limits.RENDER_MEMORY_BYTES,) * 2)
