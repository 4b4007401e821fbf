"""Regular expressions, run by RE2 as in Terraform: a scanned file cannot make one take exponential time."""

from functools import lru_cache
from typing import Any

from connguard.model.patterns import regex
from connguard.terraform.strings import check_length
from connguard.terraform.unknowns import EvaluationError

_GROUP = regex(r"\$(?:(\$)|\{(\w+)\}|(\w+))")


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error:
        raise EvaluationError("has a regular expression that is not valid") from None


def find_all(pattern: str, text: str) -> list[object]:
    return [match.groupdict() or list(match.groups()) or match[0] for match in _compiled(pattern).finditer(text)]


def replace(text: str, old: str, new: str) -> str:
    if len(old) < 2 or not old.startswith("/") or not old.endswith("/"):
        check_length(len(text) + text.count(old) * (len(new) - len(old)))
        return text.replace(old, new)
    written = 0

    def expand(match: Any) -> str:
        nonlocal written
        groups = {str(at): group for at, group in enumerate((match[0], *match.groups()))} | match.groupdict()
        check_length(new.count("$") * len(match[0]))
        made = _GROUP.sub(lambda name: name[1] or groups.get(name[2] or name[3]) or "", new)
        check_length(written := written + len(made))
        return made

    return str(_compiled(old[1:-1]).sub(expand, text))
