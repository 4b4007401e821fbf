"""Results of slow, pure work, found by the content of its inputs. With no store attached, work is simply done."""

import marshal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from typing import Any, Protocol, TypeVar

T = TypeVar("T")
_CANONICAL = 2  # later versions of marshal write equal values differently, by how they are shared


class Store(Protocol):
    def get(self, key: bytes) -> bytes | None: ...
    def put(self, key: bytes, content: bytes) -> None: ...


_stores: list[Store] = []
_endings: list[Callable[[], None]] = []


def _itself(value: Any) -> Any:
    return value


def remembered(
    inputs: tuple[Any, ...],
    work: Callable[[], T],
    pack: Callable[[T], Any] = _itself,
    unpack: Callable[[Any], T] = _itself,
) -> T:
    """`work()`, which must depend only on `inputs` and on installed code. Errors are not remembered.

    `inputs` start with a name for the kind of work. They and the packed result are made of built-in types only.
    """
    if not _stores:
        return work()
    key = key_of(inputs)
    if (entry := _stores[-1].get(key)) is not None:
        return unpack(marshal.loads(entry))
    result = work()
    with suppress(ValueError, RecursionError):  # it nests too deeply
        _stores[-1].put(key, marshal.dumps(pack(result)))
    return result


def key_of(inputs: tuple[Any, ...]) -> bytes:
    return sha256(marshal.dumps(inputs, _CANONICAL)).digest()


def recall(key: bytes) -> Any:
    """None if nothing was kept under it."""
    entry = _stores[-1].get(key) if _stores else None
    return entry and marshal.loads(entry)


def keep(key: bytes, content: Any) -> None:
    if _stores:
        with suppress(ValueError):  # it nests too deeply
            _stores[-1].put(key, marshal.dumps(content))


def at_end(ending: Callable[[], None]) -> None:
    """For what can be kept only once the run is over."""
    if _stores:
        _endings.append(ending)


@contextmanager
def attached(store: Store) -> Iterator[None]:
    _stores.append(store)
    try:
        yield
    finally:
        try:
            while _endings:
                _endings.pop()()
        finally:
            _stores.pop()
