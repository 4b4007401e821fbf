"""A temporary folder in which repositories are made and whole processes are timed."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.inputs import Files

Command = Sequence[str | Path]

CONNGUARD = Path(sys.executable).with_name("connguard")
MANIFESTS = ("*.tf", "*.yaml")
_VERDICTS = (0, 1, 3)
_SECONDS_EACH = 1.2  # a command is run again until it has had this long
_MOST_RUNS = 7
_GIT = ("git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "commit.gpgsign=false")


class Timing(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.{2 if self.seconds >= 0.1 else 3}f} s"


class Workshop:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # An installed package has its bytecode, which an editable one gets only by writing it.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        self.environment = inherited | {"XDG_CACHE_HOME": str(folder / "cache")}
        self._made = 0

    def repository(self, files: Files) -> Path:
        root = self._new_folder()
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text, "utf-8")
        return self._committed(root)

    def copy(self, tree: Path) -> Path:
        """A repository that holds only a copy of `tree`."""
        root = self._new_folder()
        shutil.copytree(tree, root / tree.name, symlinks=True, ignore=shutil.ignore_patterns(".git", ".terraform"))
        subprocess.run(["chmod", "-R", "u+w", root], check=True)
        return self._committed(root)

    def _new_folder(self) -> Path:
        self._made += 1
        return self.folder / f"repository-{self._made}"

    def _committed(self, root: Path) -> Path:
        for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-q", "-m", "base"]):
            self.git(root, *arguments)
        return root

    def git(self, root: Path, *arguments: str | Path) -> None:
        subprocess.run([*_GIT, *arguments], cwd=root, check=True)

    def connguard(self, root: Path, *arguments: str, before: Callable[[], object] = object) -> Timing:
        return self.best([CONNGUARD, *arguments], root, before)

    def cold(self, root: Path, *arguments: str, before: Callable[[], object] = object) -> Timing:
        return self.connguard(root, *arguments or ["scan"], "--no-cache", before=before)

    def init(self, root: Path) -> Timing:
        """It replaces the repository's config."""
        return self.cold(root, "init", before=(root / "connguard.yaml").unlink)

    def best(self, command: Command, root: Path, before: Callable[[], object] = object) -> Timing:
        """`before` prepares each run, and is not timed."""
        runs: list[Timing] = []
        while len(runs) < _MOST_RUNS and sum(run.seconds for run in runs) < _SECONDS_EACH:
            before()
            runs.append(self.once(command, root))
        return min(runs)

    def once(self, command: Command, root: Path, **variables: str) -> Timing:
        errors, start = self.folder / "errors.txt", time.perf_counter()
        with errors.open("wb") as file:
            environment, nothing = self.environment | variables, subprocess.DEVNULL
            process = subprocess.Popen(command, cwd=root, env=environment, stdin=nothing, stdout=nothing, stderr=file)
            _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        complaint = errors.read_text("utf-8", "replace")
        if process.returncode not in _VERDICTS or "Traceback" in complaint:
            raise SystemExit(f"{' '.join(map(str, command))} ended with status {process.returncode}:\n{complaint}")
        return Timing(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))

    def editor(self, root: Path, stage: bool = False, among: Sequence[str] = MANIFESTS) -> Callable[[], None]:
        """Each call gives one file a content that no run has seen, and moves all its lines."""
        candidates = [path for pattern in among for path in sorted(root.rglob(pattern))]
        file = max(candidates, key=lambda path: path.read_bytes().count(b"DATABASE"))

        def edit() -> None:
            file.write_bytes(f"# edited at {time.time_ns()}\n".encode() + file.read_bytes())
            if stage:
                self.git(root, "add", file)

        return edit
