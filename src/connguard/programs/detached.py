"""Values with nothing of the interpreter left in them."""

from connguard.code.values import Array, Lazy, Slots
from connguard.model.values import List, Map, Partial, Scalar, Unknown, Value
from connguard.programs.things import frozen


class Detacher:
    """What was one value stays one, so that a shared part is neither walked nor stored twice."""

    def __init__(self) -> None:
        self._done: dict[Value, Value] = {}

    def detached(self, value: Value) -> Value:
        if type(value) in (Scalar, Value):
            return value
        if value not in self._done:
            self._done[value] = Unknown("the value", "depends on itself", value.source)
            is_live = isinstance(value, Lazy | Array) or (isinstance(value, Map) and isinstance(value.items, Slots))
            self._done[value] = self._copy(frozen(value) if is_live else value)
        return self._done[value]

    def _copy(self, value: Value) -> Value:
        source, refs = value.source, value.refs
        if isinstance(value, Scalar):
            return Scalar(value.value, source, refs)
        if isinstance(value, Unknown):
            return Unknown(value.name, value.why, source, refs, tuple(map(self.detached, value.options)))
        if isinstance(value, Partial):
            parts = (part if isinstance(part, str) else self.unknown(part) for part in value.parts)
            return Partial(tuple(parts), source, refs)
        rest = value.rest()
        rest = rest and self.unknown(rest)
        if isinstance(value, List):
            return List(list(map(self.detached, value.items)), source, refs, rest)
        if isinstance(value, Map):
            return Map({key: self.detached(item) for key, item in value.items.items()}, source, refs, rest)
        return Value(source, refs)

    def unknown(self, value: Unknown) -> Unknown:
        copy = self.detached(value)
        assert isinstance(copy, Unknown)
        return copy
