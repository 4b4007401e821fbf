"""The many spellings of one cloud secret, brought to one address."""

import re

from connguard.model.address import CLOUD_SECRET, Address
from connguard.model.patterns import regex

_PART = r"(?:\$\{[^}]*\}|[^:])*+"
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        rf"arn:{_PART}:ssm:{_PART}:{_PART}:parameter/?(?P<name>.+)",
        rf"arn:{_PART}:secretsmanager:{_PART}:{_PART}:secret:(?P<name>{_PART})(?::(?P<key>[^:]*).*)?",
        r"(?:secret://|sm://)?projects/[^/]+/secrets/(?P<name>[^/]+).*",
        r"\{\{resolve:ssm(?:-secure)?:(?P<name>[^:]+)(?::\d+)?\}\}",
        r"\{\{resolve:secretsmanager:(?P<name>[^:]+)(?::SecretString:?(?P<key>[^:]*).*)?\}\}",
    )
]
_ARN_SUFFIX = regex(r"-(?![a-z]+\Z)[A-Za-z0-9]{6}\Z")  # Secrets Manager adds six random characters


def spellings_of(name: str) -> set[str]:
    """How a person may write a secret's name."""
    return {name, f"/{name}", without_suffix(name)}


def without_suffix(name: str) -> str:
    return _ARN_SUFFIX.sub("", name)


def secret_named(name: str, key: str = "") -> Address:
    """For text that is known to name a secret: a bare name, or any spelling of `secret_in`."""
    return secret_in(name) or Address(CLOUD_SECRET, name.lstrip("/"), key=key)


def secret_in(text: str) -> Address | None:
    """The secret that an ARN, a resource name or a dynamic reference points at."""
    if len(text) > 2048:  # no provider allows a longer one
        return None
    for spelling in _SPELLINGS:
        if found := spelling.fullmatch(text):
            return Address(CLOUD_SECRET, found["name"].lstrip("/"), key=found.groupdict().get("key") or "")
    return None
