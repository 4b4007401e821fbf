"""What the runner says about the job."""

import json
from collections.abc import Mapping
from pathlib import Path

from connguard.model.errors import UsageError
from connguard.model.records import record
from connguard.model.values import Value, located


@record
class Event:
    name: str
    payload: Value
    repository: str  # owner/name
    sha: str
    server_url: str
    api_url: str
    run_id: str

    def text(self, *path: str) -> str:
        return self.payload.get(*path).text() or ""

    @property
    def pull_request(self) -> int | None:
        return self.payload.get("pull_request", "number").integer()

    @property
    def tip(self) -> str:
        """The last commit of the pull request's branch."""
        return self.text("pull_request", "head", "sha")

    @property
    def run_url(self) -> str:
        return f"{self.server_url}/{self.repository}/actions/runs/{self.run_id}" if self.run_id else ""


def read_event(variables: Mapping[str, str]) -> Event:
    try:
        payload = json.loads(Path(variables["GITHUB_EVENT_PATH"]).read_text("utf-8-sig"))
    except (KeyError, OSError, ValueError):
        raise UsageError("GITHUB_EVENT_PATH names no event. Outside GitHub Actions, run `connguard scan`.") from None
    return Event(
        variables.get("GITHUB_EVENT_NAME", ""),
        located(payload, None),
        variables.get("GITHUB_REPOSITORY", ""),
        variables.get("GITHUB_SHA", ""),
        variables.get("GITHUB_SERVER_URL") or "https://github.com",
        variables.get("GITHUB_API_URL") or "https://api.github.com",
        variables.get("GITHUB_RUN_ID", ""),
    )
