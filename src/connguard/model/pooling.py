"""What a pooler does to the sessions that pass through it."""

from collections.abc import Mapping
from dataclasses import field

from connguard.model.records import frozen_record


@frozen_record
class Traits:
    kind: str = ""  # its key in catalog/poolers.toml, such as "pgbouncer" or "rds_proxy"; empty when not known
    version: tuple[int, ...] = ()  # empty when not known
    tracks_prepared: bool | None = None  # named statements follow a client between servers; None when not known
    pins: bool = False  # a client that sets session state keeps its server connection, so nothing breaks
    modes: Mapping[str, str] = field(default_factory=dict)  # by database, where they differ; "*" for the others
    settings: Mapping[str, str] = field(default_factory=dict)  # those written that say what else it keeps
