"""The job's checkout, which is usually one commit deep, and fetching what it lacks."""

import subprocess
from base64 import b64encode
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import field
from pathlib import Path

from connguard.files import git
from connguard.files.revisions import find_commit, merge_base
from connguard.model.errors import UsageError
from connguard.model.records import record

_DEPTHS = (50, 500, 2**31 - 1)  # the last is git's own word for all history
_FETCH_SECONDS = 600


@record
class Checkout:
    root: Path
    server_url: str
    token: str = field(repr=False)
    variables: Mapping[str, str] = field(repr=False)  # the environment that git runs in

    def head(self) -> str:
        return find_commit(self.root, "HEAD") or ""

    def parents(self) -> list[str]:
        """Read from the commit itself, because a shallow clone's history hides them."""
        header = git.run(self.root, "cat-file", "commit", "HEAD").partition(b"\n\n")[0]
        return [line.split()[1].decode() for line in header.splitlines() if line.startswith(b"parent ")]

    def obtain(self, commit: str) -> str | None:
        if not commit:
            return None
        if not find_commit(self.root, commit):
            self._fetch(1, commit)
        return find_commit(self.root, commit)

    def fork_from(self, ref: str) -> str | None:
        """Where HEAD left a branch or commit of the remote."""
        tip = find_commit(self.root, "FETCH_HEAD") if self._fetch(1, ref) else self._local(ref)
        if tip is None:
            return None
        for depth in _DEPTHS:
            if merge_base(self.root, tip) or not self._is_shallow() or not self._fetch(depth, tip, self.head()):
                break
        return merge_base(self.root, tip)

    def signed_in(self) -> AbstractContextManager[None]:
        """In a sparse or filtered checkout, any git command may fetch what it lacks."""
        is_needed = self.token and not self._has_stored_credentials()
        return git.using({"GIT_TERMINAL_PROMPT": "0", **(self._credentials() if is_needed else {})})

    def _has_stored_credentials(self) -> bool:
        """GitHub refuses a request with two such headers."""
        with suppress(UsageError):
            headers = git.run(self.root, "config", "--get-urlmatch", "http.extraheader", f"{self.server_url}/")
            return b"authorization:" in headers.lower()
        return False

    def _local(self, ref: str) -> str | None:
        return find_commit(self.root, ref.replace("refs/heads/", "refs/remotes/origin/", 1))

    def _is_shallow(self) -> bool:
        return git.run(self.root, "rev-parse", "--is-shallow-repository").strip() == b"true"

    def _fetch(self, depth: int, *refs: str) -> bool:
        # A depth would cut a full clone's history short for the job's later steps.
        options = ["--quiet", "--no-tags", "--no-recurse-submodules", *([f"--depth={depth}"] * self._is_shallow())]
        command = git.command(self.root, "fetch", *options, "--", "origin", *refs)
        return self._succeeds(command, {}) or (bool(self.token) and self._succeeds(command, self._credentials()))

    def _credentials(self) -> dict[str, str]:
        """For `persist-credentials: false`. Git sends the header to this server alone, and no command line holds it."""
        secret = b64encode(f"x-access-token:{self.token}".encode()).decode()
        taken = int(self.variables.get("GIT_CONFIG_COUNT") or 0)
        return {
            "GIT_CONFIG_COUNT": str(taken + 1),
            f"GIT_CONFIG_KEY_{taken}": f"http.{self.server_url}/.extraheader",
            f"GIT_CONFIG_VALUE_{taken}": f"Authorization: Basic {secret}",
        }

    def _succeeds(self, command: list[str], settings: Mapping[str, str]) -> bool:
        variables = {**self.variables, "GIT_TERMINAL_PROMPT": "0", **settings}
        try:
            done = subprocess.run(command, cwd=self.root, env=variables, capture_output=True, timeout=_FETCH_SECONDS)
        except subprocess.TimeoutExpired:
            return False
        return done.returncode == 0
