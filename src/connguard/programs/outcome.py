"""What a program deploys to one environment, as plain records that can be kept between runs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from connguard.model.address import Address
from connguard.model.containers import Endpoint
from connguard.model.ranges import Range
from connguard.model.source import Source
from connguard.model.values import Unknown, Value


class Launch(NamedTuple):
    """One way in which a program is deployed."""

    given: Mapping[Address, Value] = {}
    stage: str = ""  # as the program spells it
    is_scripted: bool = False  # a command in the repository runs it, so what no script names is not set
    entry: str = ""  # when the command names it


class Made(NamedTuple):
    """The fields of a Terraform resource."""

    id: str
    address: str
    type: str
    name: str
    body: Value
    source: Source
    copies: Range
    region: Value


class Outcome(NamedTuple):
    launch: Launch
    asked: frozenset[str]  # the names of the inputs that it read
    folder: str  # in which it runs
    resources: Sequence[Made]
    wrappers: Sequence[Made]  # constructs whose code is not in the repository, or that the catalog lacks
    admitted: Mapping[str, Endpoint]  # by id, what a network rule or a grant lets in to a database
    lost: Sequence[Unknown]  # what was not followed, and may make a workload
