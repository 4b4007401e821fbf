"""Which calls of a standard library or a validator have a meaning. Their names are in catalog/source."""

from collections.abc import Mapping
from functools import cache

from connguard import catalog
from connguard.code import builtins, collections, schemas
from connguard.code.builtins import Builtin
from connguard.code.values import Call


def meanings_of(call: Call) -> list[Builtin]:
    """In the order in which they are tried."""
    by_name = (table.get(call.name) or table.get(call.suffix) for table in _tables())
    return list(filter(None, (schemas.find(call), *by_name)))


@cache
def _tables() -> list[Mapping[str, Builtin]]:
    return [
        {name: kinds[kind] for kind, names in catalog.table("source")[table].items() for name in names}
        for table, kinds in (("collections", collections.KINDS), ("builtins", builtins.KINDS))
    ]
