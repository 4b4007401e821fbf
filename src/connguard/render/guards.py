"""Takes a chart's `fail` and `required` out of its templates, so that what they guard can be counted."""

import re

from connguard.catalog import table
from connguard.catalog.sizes import mention
from connguard.model.patterns import regex
from connguard.render.actions import STRING, VALUES_KEY, with_actions_in_file

_MESSAGE = rf'{STRING}|\((?:{STRING}|\([^()]*+\)|[^()"`])*+\)|\$\w+'
_GUARD = regex(rf"{STRING}|(?<![.$\w])(?:(?P<fail>fail)\b|required\s++(?P<message>{_MESSAGE}))")
_ENCODED = regex(r"(\.Values\.([\w.]++))(?=\s*+\|\s*+b64enc\b)")  # which refuses an empty value


def unguarded(template: bytes, every: bool) -> bytes:
    """Unless `every`, only those go that ask for a credential, an address or an image."""
    return with_actions_in_file(template, lambda action: _disarmed(action, every))


def _disarmed(action: str, every: bool) -> str:
    key = next(iter(re.findall(VALUES_KEY, action)), "")

    def harmless(guard: re.Match[str]) -> str:
        about = action if guard["fail"] or not key else key
        is_passed = _is_passed(about) and not mention().search(about)
        # A `fail` may stand where the database's variables would have been.
        if guard["fail"] and (every or (is_passed and not re.search(table("charts")["of_a_database"], about))):
            return 'and ""'
        if guard["message"] and (is_passed or (every and not mention().search(about))):
            return f'default "${{{key or "required"}}}"'
        return guard[0]

    return _GUARD.sub(harmless, _ENCODED.sub(r'\1 | default "${\2}"', action) if _is_passed(key) else action)


def _is_passed(about: str) -> bool:
    return re.search(table("charts")["passed_by_pipelines"], about) is not None
