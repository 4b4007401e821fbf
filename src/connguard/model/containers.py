"""A container as a manifest describes it, as it runs, and what it opens toward databases."""

from collections.abc import Mapping
from dataclasses import field
from enum import Enum, auto
from typing import NamedTuple

from connguard.model.address import Address
from connguard.model.findings import Finding
from connguard.model.hazards import SessionUses
from connguard.model.ranges import ZERO, Range
from connguard.model.records import record
from connguard.model.source import Source
from connguard.model.values import ABSENT, Unknown, Value


class Stage(Enum):
    MAIN = auto()
    SIDECAR = auto()  # starts among the init containers and stays
    INIT = auto()


class EnvVar(NamedTuple):
    """A value kept in a ConfigMap, Secret or parameter is an Unknown with that address among its refs."""

    name: str
    value: Value
    optional: bool = False  # if what it refers to is missing, an earlier value survives
    expands: bool = False  # $(VAR) in it is replaced, as Kubernetes does


class EnvFrom(NamedTuple):
    """Many variables at once: a Map, or an Unknown that may refer to one."""

    variables: Value
    prefix: str = ""
    optional: bool = False


class Mount(NamedTuple):
    """A folder of files (a Map by file name) or one file's text, or an Unknown that may refer to either."""

    path: str
    content: Value


@record
class Container:
    name: str
    source: Source | None
    image: Value = ABSENT
    env: tuple[EnvVar | EnvFrom, ...] = ()  # weakest first
    entrypoint: tuple[Value, ...] = ()  # Kubernetes' `command`
    arguments: tuple[Value, ...] = ()  # Kubernetes' `args`
    mounts: tuple[Mount, ...] = ()
    stage: Stage = Stage.MAIN
    cpu_limit: Value = ABSENT


@record
class Runtime:
    """A container with everything that it refers to filled in, as far as the scanned files allow.

    A value that came through a secret keeps that secret's address among its refs.
    """

    name: str
    source: Source | None
    image: Value = ABSENT
    env: Mapping[str, Value] = field(default_factory=dict)
    unread_env: tuple[Unknown, ...] = ()  # sources of further variables whose names are not known
    entrypoint: tuple[Value, ...] = ()
    arguments: tuple[Value, ...] = ()
    files: Mapping[str, Value] = field(default_factory=dict)  # by mounted path; an Unknown may stand for a folder
    stage: Stage = Stage.MAIN
    cpu_limit: Value = ABSENT


@record
class Endpoint:
    """Where a connection goes, as far as it is known. Holds no password."""

    label: str = ""  # the variable or setting that gave it
    source: Source | None = None
    host: str | None = None  # only when fully known, in lower case
    port: int | None = None
    database: str | None = None
    user: str | None = None
    engine: str | None = None  # "postgres" or "mysql"
    addresses: tuple[Address, ...] = ()  # resources and secrets to follow, the likeliest first
    limit: Range | None = None  # most connections that one instance can open this way
    choices: tuple["Endpoint", ...] = ()  # it goes to one of these, by a condition that is not known
    standbys: tuple["Endpoint", ...] = ()  # further hosts, any of which may come to hold all of its connections


@record
class Pool:
    endpoint: Endpoint
    size: Range  # one process's maximum before overflow
    overflow: Range = ZERO
    library: str = ""
    places: tuple[Source, ...] = ()  # the calls in the source that open a pool of it


@record
class Usage:
    """What one client container opens: processes x (the sum of its pools + extra)."""

    pools: tuple[Pool, ...]  # never empty
    processes: Range
    sign: str  # why it counts as a client: "DATABASE_URL is set"
    extra: Range = ZERO  # for each process, outside its pools
    threads: Range | None = None  # for each process
    migrates: bool = False  # its command runs schema migrations
    code: str | None = None  # the folder whose source was read
    code_candidates: tuple[str, ...] = ()  # when more than one folder could be its source
    findings: tuple[Finding, ...] = ()  # about its source; assemble adds the workload's name and id
    session_uses: SessionUses = field(default=tuple, compare=False)
