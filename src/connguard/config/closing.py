"""The lines that close gaps, with their paths written as this config has to have them."""

import json
import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace

from connguard.config import Config
from connguard.model.findings import Declaration, Finding
from connguard.model.patterns import regex

_HOLD_PATHS = ("exclude", "paths", "var_files", "helm")
_QUOTED = regex(r'"([^"]+)"')
_SPECIAL_IN_PATTERNS = regex(r"[\\*?\[]|^[!#]")


def for_config(findings: Iterable[Finding], config: Config) -> tuple[Finding, ...]:
    return tuple(
        replace(finding, closed_by=_rewritten(finding.closed_by, config)) if finding.closed_by else finding
        for finding in findings
    )


def _rewritten(closing: Declaration, config: Config) -> Declaration:
    settings = tuple(
        (key, _with_own_paths(key, text, config) if key in _HOLD_PATHS else text) for key, text in closing.settings
    )
    return closing._replace(settings=settings)


def _with_own_paths(key: str, text: str, config: Config) -> str:
    def own(quoted: re.Match[str]) -> str:
        if not (config.tree.is_file(quoted[1]) or config.tree.is_folder(quoted[1])):
            return quoted[0]
        path = posixpath.relpath(quoted[1], config.folder)
        return json.dumps(_SPECIAL_IN_PATTERNS.sub(r"\\\g<0>", path) if key == "exclude" else path, ensure_ascii=False)

    return _QUOTED.sub(own, text)
