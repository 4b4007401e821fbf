"""A place that opens a pool, and how its size is read."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from connguard.catalog.libraries import Library
from connguard.catalog.words import squeezed
from connguard.clients.source.project import Project, pattern
from connguard.code.values import Turn, from_variables, is_nan, lift, supplier_of, variables_of
from connguard.containers.endpoints import read_connection
from connguard.formats.masked import Mask
from connguard.model import ranges
from connguard.model.findings import Finding, Kind
from connguard.model.ranges import ZERO, Range
from connguard.model.records import record
from connguard.model.rules import Rule
from connguard.model.source import Origin, Source
from connguard.model.values import ABSENT, Partial, Scalar, Unknown, Value, alternatives

CONNECTION = "connection"  # the library of a driver that is used without a pool
PROGRAM = Turn("the program")  # starts the way of what surely runs
REQUEST = "request"  # the kind of turn into a function that is called for each request, message or tick
HANDED = "handed"  # and into one that may be called any number of times for all that is known
STRAY = "stray"  # the kind of a first turn, into a file that nothing imports and that is named like no entry point
USED = "used"  # and into one that has more callers than are read
CALLED_LATER = (HANDED, REQUEST, USED)


class Context(NamedTuple):
    """What a container brings to the reading of its source."""

    project: Project
    env: Mapping[str, Value]
    command: Sequence[str]
    node_cpus: Range | None
    threads: Range | None
    handler: str = ""  # a function's, as `module.name`


@record
class Opening:
    library: str
    size: Range
    way: tuple[Turn, ...]  # the first step is PROGRAM, or names a file or function that may or may not run
    url: Value = ABSENT
    overflow: Range = ZERO
    consumed: Iterable[str] = ()
    at: Source | None = None  # the call that opens it
    unread: str = ""  # the file for which it stands, as that could not be read


FOREIGN = Opening("", ZERO, ())  # what is opened is SQLite or the like


def size_of(row: Library, value: Value, missing: Range) -> Range:
    """What a setting comes to; `missing` when it is not there."""
    value = lift(lambda one: Scalar(None, one.source, one.refs) if is_nan(one) else one, value)
    label = supplier_of(value) or row.setting
    options = alternatives(value)
    sizes = [missing if type(option) is Value else row.size_from(option, label) for option in options]
    return any_of(sizes, value.reason if isinstance(value, Unknown) else "", value.source)


def any_of(sizes: Sequence[Range], why: str, source: Source | None) -> Range:
    return ranges.undecided(sizes, sizes[0].label, why, source or sizes[0].source)


def is_foreign(*values: Value) -> bool:
    """Whether one of these drivers or URLs is certain to be no SQL server's."""
    is_other = pattern("foreign").match
    return any(all(is_other(option.spelling()) for option in alternatives(value)) for value in values)


def parameter(url: Value, *names: str) -> Value:
    """A parameter of a connection string, absent if it is not in sight."""
    mask = Mask()
    options = read_connection(url, mask).options if isinstance(url, Scalar | Partial) else {}
    found = (options[key] for name in names if (key := squeezed(name)) in options)
    text = next(found, None)
    return Value(url.source) if text is None else _as_part_of(url, mask.restore(text, url.source))


def _as_part_of(url: Value, part: Value) -> Value:
    """Of a URL that is built from several variables, it is not known which supplied it."""
    names = variables_of(url)
    return from_variables(part, names) if len(set(names)) > 1 else part.with_refs(url.refs)


def unless_in_url(default: Range, url: Value, name: str) -> Range:
    """A default that the connection string may replace."""
    if isinstance(url, Unknown) and not variables_of(url):
        return ranges.unknown(name, f"the connection string may set {name}, and {url.reason}", url.source)
    if url.text() or isinstance(url, Partial) or default.is_open:
        return default
    why = f"{default.note}'s default, as the connection string is not in the repository and may set {name}"
    return replace(default, origin=Origin.ASSUMED, note=why)


def findings_of(openings: Sequence[Opening]) -> Iterator[Finding]:
    """What there is to say besides the figures: one finding for each file."""
    for opening in {(one.at.file, one.unread): one for one in reversed(openings) if one.at and _matters(one)}.values():
        file = opening.at.file if opening.at else ""
        if opening.unread:
            cost = "It may open a pool" if opening.size.high else "Only what depends on it is unknown"
            yield Finding(Kind.NOTE, Rule.UNREADABLE_SOURCE, file, f"{opening.unread}. {cost}.", opening.at)
        else:
            what = "a connection" if opening.library == CONNECTION else "a new pool"
            message = f"each request opens {what}, so load alone decides how many it holds. Share one pool instead."
            yield Finding(Kind.ADVICE, Rule.PER_REQUEST_POOL, file, message, opening.at)


def _matters(opening: Opening) -> bool:
    return bool(opening.unread) or any(turn.repeats and turn.kind == REQUEST for turn in opening.way)
