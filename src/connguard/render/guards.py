"""Takes a chart's `fail` and `required` out of its templates, so that what they guard can be counted."""

import re

from connguard.catalog.sizes import mention

_ACTION = re.compile(r"\{\{(?!-?\s*/\*)(?:(?!\}\}|\{\{).)*+\}\}", re.DOTALL)
_TEXT = r'"(?:[^"\\]|\\.)*+"|`[^`]*+`'
_MESSAGE = rf'{_TEXT}|\((?:{_TEXT}|\([^()]*+\)|[^()"`])*+\)|\$\w+'
_GUARD = re.compile(rf"{_TEXT}|(?<![.$\w])(?:(?P<fail>fail)\b|required\s++(?P<message>{_MESSAGE}))")
_KEY = re.compile(r"\.Values\.([\w.]+)")
_ENCODED = re.compile(r"(\.Values\.([\w.]++))(?=\s*+\|\s*+b64enc\b)")  # which refuses an empty value
# What a pipeline keeps out of the repository, or makes anew for each release.
_PASSED = re.compile(
    r"(?i)secret|passw|token|key|salt|credential|image|tag|digest|url|uri|host|domain|e-?mail|licen[cs]e"
)
_DATABASE = re.compile(r"(?i)db|database|sql|postgres|maria|dsn")


def unguarded(template: bytes, every: bool) -> bytes:
    """Unless `every`, only those go that ask for a credential, an address or an image."""
    text = template.decode("utf-8", "surrogateescape")
    return _ACTION.sub(lambda action: _disarmed(action[0], every), text).encode("utf-8", "surrogateescape")


def _disarmed(action: str, every: bool) -> str:
    key = next(iter(_KEY.findall(action)), "")

    def harmless(guard: re.Match[str]) -> str:
        about = action if guard["fail"] or not key else key
        is_passed = _PASSED.search(about) and not mention().search(about)
        # A `fail` may stand where the database's variables would have been.
        if guard["fail"] and (every or (is_passed and not _DATABASE.search(about))):
            return 'and ""'
        if guard["message"] and (is_passed or (every and not mention().search(about))):
            return f'default "${{{key or "required"}}}"'
        return guard[0]

    return _GUARD.sub(harmless, _ENCODED.sub(r'\1 | default "${\2}"', action) if _PASSED.search(key) else action)
