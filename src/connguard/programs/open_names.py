"""Kubernetes objects find each other by name, so two names that are not known must not be spelled alike."""

from connguard.model.values import List, Map, Partial, Unknown, Value


class OpenNames:
    def __init__(self) -> None:
        self._numbered: dict[Unknown, Unknown] = {}

    def told_apart(self, value: Value, key: str = "") -> Value:
        if isinstance(value, Map):
            entries = {key: self.told_apart(item, key) for key, item in value.items.items()}
            return Map(entries, value.source, value.refs, value.unlisted)
        if isinstance(value, List):
            return List([self.told_apart(item) for item in value.items], value.source, value.refs, value.unlisted)
        if key == "name" and isinstance(value, Partial):
            parts = tuple(part if isinstance(part, str) else self._own(part) for part in value.parts)
            return Partial(parts, value.source, value.refs)
        return self._own(value) if key == "name" and isinstance(value, Unknown) else value

    def _own(self, hole: Unknown) -> Unknown:
        """An input or an attribute is the same wherever it is read. The result of a computation is not."""
        if hole.refs or "#" in hole.name:
            return hole
        name = f"{hole.name}#{len(self._numbered)}"
        return self._numbered.setdefault(hole, Unknown(name, hole.why, hole.source, (), hole.options))
