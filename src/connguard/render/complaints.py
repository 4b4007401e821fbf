"""A renderer's error message, made safe to print."""

import re
from collections.abc import Iterable

from connguard.model.patterns import regex
from connguard.render.job import without_credentials

_LONGEST = 300
_MOST_LINES = 40
_SHORTEST_SECRET = 4
# From here on, a message tends to quote a patch, a resource or a value.
_QUOTATION = regex(
    r"""\s*(?:\bmap\[|[{`]|\[patch|\bpatch ?: |"[^"]*(?:\\n|=)|\b(?:got|value):? ["'(]"""
    r"|(?<=iterate) over |(?<=literal sources) ).*",
    re.DOTALL,
)
_NESTING = regex(r"\A.*recursed accumulation of path ")  # Kustomize wraps the cause once for each level
_SECRET_SETTING = regex(
    r"(?:pass|pwd|secret|token|credential|auth|salt|key|dsn|url|uri|value)[\w.-]{0,100}"
    r"""["']?[ \t]*[:=][ \t]*["']?([^\s"',}]+)""",
    re.IGNORECASE,
)
_PASSWORD = regex(r"(?i)((?:password|pwd|token)\s*=\s*)\S+|[^\s:/@]+:[^\s@]+@")


def cause_in(complaint: str, inputs: Iterable[str]) -> str:
    lines = [line.strip() for line in complaint.split("\n")]
    first = next((index for index, line in enumerate(lines) if line.lower().startswith(("error", "fatal"))), 0)
    lines = [line for line in lines[first : first + _MOST_LINES] if line and not line.startswith("Use --debug")]
    is_trace = any(line.startswith("error calling") for line in lines)  # Helm 4 puts the cause below the includes
    said = " ".join([lines[0], *lines[-2:]] if is_trace else lines[:4])[:5000]
    said = _NESTING.sub("in ", said)
    secrets = {secret for text in inputs for secret in _SECRET_SETTING.findall(text)}
    for secret in sorted((secret for secret in secrets if len(secret) >= _SHORTEST_SECRET), key=len, reverse=True):
        said = re.sub(rf"(?<![\w./]){re.escape(secret)}(?![\w/])", "...", said) if secret in said else said
    said = _PASSWORD.sub(r"\1...", without_credentials(_QUOTATION.sub("", said)))
    said = re.sub(r"^error: ", "", said, flags=re.IGNORECASE).rstrip(" .:")
    said = said.rstrip('\\"') if said.startswith("in '") else said
    # Kustomize puts the cause last, and Helm the place first.
    return said if len(said) <= _LONGEST else f"{said[: _LONGEST // 3]} ... {said[-2 * _LONGEST // 3 :]}"
