"""Where this copy of connguard came from, so that the files it writes can point back there."""

import json
from importlib.metadata import distribution
from typing import NamedTuple

from connguard.config.validation import SCHEMA
from connguard.model.patterns import regex

_GITHUB = regex(r"github\.com[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?$")


class Home(NamedTuple):
    repository: str  # owner/name
    commit: str


def github_home() -> Home | None:
    origin = json.loads(distribution("connguard").read_text("direct_url.json") or "{}")
    found, commit = _GITHUB.search(origin.get("url", "")), origin.get("vcs_info", {}).get("commit_id")
    return Home(found[1], commit) if found and commit else None


def schema_url(home: Home | None) -> str:
    if home is None:
        return SCHEMA.as_uri()
    return f"https://raw.githubusercontent.com/{home.repository}/{home.commit}/src/connguard/config/{SCHEMA.name}"
