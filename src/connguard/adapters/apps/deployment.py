"""What a platform's file deploys to one environment, before it is read."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from connguard.model.facts import Fact
from connguard.model.source import Source
from connguard.model.values import Value

Variables = Mapping[str, Value]


class Standing(Enum):
    """When it counts. Many repositories keep such a file for developers, or for others who host the code themselves."""

    CERTAIN = auto()
    LIKELY = auto()  # unless something surer runs the same code
    POSSIBLE = auto()  # unless something surer may do so
    DOUBTFUL = auto()  # unless anything surer may be a client
    SUPPORTING = auto()  # a database: only beside a file of its platform that counts and has none
    NEVER = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Deployment:
    platform: str
    path: str
    read: Callable[[Variables], Iterable[Fact]]  # given `env` of the config
    environment: str = ""  # when that is not the one that its path names
    detail: str = ""  # tells it from others of the same file
    standing: Standing = Standing.CERTAIN
    why: str = ""  # what its standing rests on, when that was inferred: "api mounts its source"
    source: Source | None = None  # of that sign
    others: tuple[str, ...] = ()  # further files that it is made of
    is_for_one_host: bool = False  # its name may tell it from others beside it, which then run too


def not_deployed(platform: str, path: str, why: str, source: Source | None = None) -> Deployment:
    return Deployment(platform, path, lambda env: (), standing=Standing.NEVER, why=why, source=source)
