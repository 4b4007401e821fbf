"""Regular expressions that are compiled when they are first used. A scan loads hundreds, and needs half of them."""

import re
from typing import AnyStr, cast


class _Waiting:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> object:
        setattr(self, name, found := getattr(re.compile(self.pattern, self._flags), name))
        return found


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """For a module's constant. Call its methods: the functions of `re` do not take it."""
    return cast(re.Pattern[AnyStr], _Waiting(pattern, flags))
