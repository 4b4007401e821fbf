"""Environment variables, in the shapes that platforms share."""

from collections.abc import Callable, Iterator

from connguard.adapters.platforms.choices import any_of, settled
from connguard.adapters.platforms.text import as_unknown, fields
from connguard.formats.secret_names import secret_in, secret_named
from connguard.model.address import RESOURCE
from connguard.model.containers import EnvFrom, EnvVar
from connguard.model.values import ABSENT, List, Unknown, Value, alternatives

# From what names a secret to what it holds. A format that can follow references brings its own.
Secrets = Callable[[Value], Value]


def in_secret(reference: Value, name: str = "") -> Unknown:
    """The content of the secret that a name, an ARN or a reference points at. `name` is its name, if that is known."""
    spelling = reference.spelling()
    address = secret_in(spelling)
    if not address:
        # "${secret.arn}:host::" selects a JSON field; Google's "name:latest" only a version.
        head, *tail = fields(spelling, ":")
        address = secret_named(head, tail[0] if len(tail) == 3 else "")
    if name:
        address = secret_named(name)._replace(key=address.key)
    refs = tuple(
        ref._replace(key=f"{ref.key}.{address.key}") if ref.kind == RESOURCE and address.key else ref
        for ref in reference.refs
    )
    return Unknown(f"the secret {address.name}", "is not read", reference.source, (*refs, address))


def listed(
    entries: Value, read: Callable[[Value], Value], named: Callable[[Value], Value] = lambda entry: entry.child("name")
) -> Iterator[EnvVar | EnvFrom]:
    """A list of entries that each name one variable."""
    unread: list[EnvFrom] = []

    def gather(value: Value, known: dict[str, Value]) -> dict[str, Value]:
        if isinstance(value, List):
            for element in value.elements():
                gather(element, known)
        elif isinstance(value, Unknown) and value.options:
            cases = [gather(option, {}) for option in value.options]
            for key in dict.fromkeys(key for case in cases for key in case):
                known[key] = _if_set(any_of(value, [case.get(key) or known.get(key, ABSENT) for case in cases]))
        elif text := (name := named(value)).text():
            known[text] = read(value)
        elif name.present:
            unread.append(EnvFrom(as_unknown(name, "a variable's name", "is not text").with_refs(read(value).refs)))
        return known

    variables = gather(entries, {})
    yield from unread
    yield from (EnvVar(name, _if_set(value)) for name, value in variables.items())


def mapped(variables: Value, read: Callable[[Value], Value] = lambda value: value) -> Iterator[EnvVar | EnvFrom]:
    """A map from names to values, which CloudFormation may write as a list of pairs."""
    variables = settled(variables)
    if isinstance(variables, List):
        yield from listed(variables, lambda entry: read(entry.child("value")))
        return
    if (rest := variables.rest()) and not (rest.options and variables.entries()):  # or else every key is listed
        yield EnvFrom(rest)
    for name, value in variables.entries().items():
        if value.present:
            yield EnvVar(name, read(_if_set(value)))


def _if_set(value: Value) -> Value:
    """A host or URL that may be missing is at its worst when it is there. A number may give way to a larger default."""
    given = [option for option in alternatives(value) if option.present]
    return given[0] if len(given) == 1 and given[0].integer() is None and given[0].flag() is None else value
