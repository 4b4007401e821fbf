"""What a machine runs, as far as its start-up script tells."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress

from connguard.catalog import table
from connguard.formats.fragments import Fragments, joined, split_fragments
from connguard.formats.lines import place_of_line
from connguard.model.containers import Container, EnvFrom, EnvVar
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, Scalar, Unknown, Value
from connguard.scripts.calls import Arguments, call_of
from connguard.scripts.shell import Shell
from connguard.terraform.strings import encoded_in, leaves

# In a script, a heredoc, a systemd unit, a cloud-config file or a `docker run` line.
_ASSIGNMENT = regex(r"""\b([A-Z][A-Z0-9_]*+)=["']?""")
_END_OF_VALUE = regex(r"""[\s"';]""")
_LONGEST_VALUE, _MOST_PIECES = 2000, 30  # so that a long script is not copied for each variable in it
_DOCKER_SWITCHES = r"-[dit]+|--(detach|rm|init|privileged|read-only|interactive|tty)"


def start_script(user_data: Value) -> Value:
    if (encoded := encoded_in(user_data)) and encoded[0] == "base64":
        return encoded[1]
    with suppress(ValueError):
        if text := user_data.text():
            return Scalar(base64.b64decode(text, validate=True).decode(), user_data.source)
    return user_data


def is_a_node(script: Value) -> bool:
    """Its containers are an orchestrator's, and are counted there."""
    return re.search(table("platforms")["names"]["joins_a_cluster"], script.spelling()) is not None


def containers_of(name: str, script: Value, source: Source | None) -> tuple[Container, ...]:
    """One for each `docker run` that stays, or else one with every variable that the script sets."""
    variables = tuple(_assignments(script))
    if runs := tuple(_docker_runs(name, script, variables)):
        return runs
    located = [ref for ref in script.refs if not any(ref in entry.value.refs for entry in variables)]
    passed = (EnvVar(f"user_data[{at}]", Unknown("user_data", refs=(ref,))) for at, ref in enumerate(located))
    unread = [EnvFrom(script)] if isinstance(script, Unknown) else []
    return (Container(name, source, env=(*unread, *passed, *variables)),)


def _assignments(script: Value) -> Iterator[EnvVar]:
    """A value that a template filled in keeps the place where it was written."""
    pieces = list(leaves(script))
    for at, piece in enumerate(pieces):
        text = piece.text() or ""
        for found in _ASSIGNMENT.finditer(text):
            source = place_of_line(piece, text.count("\n", 0, found.start()))
            rest = Scalar(text[found.end() : found.end() + _LONGEST_VALUE], source)
            value = _word([rest, *pieces[at + 1 : at + _MOST_PIECES]])
            if (value.text() or "").startswith(("$", "`")):
                value = Unknown(found[1], "is set on the machine", source, value.refs)
            if value.spelling():
                yield EnvVar(found[1], value)


def _word(pieces: Fragments) -> Value:
    taken: list[Value] = []
    for piece in pieces:
        if end := _END_OF_VALUE.search(text := piece.text() or ""):
            return joined([*taken, Scalar(text[: end.start()], piece.source)])
        taken.append(piece)
    return joined(taken)


def _docker_runs(name: str, script: Value, assigned: tuple[EnvVar, ...]) -> Iterator[Container]:
    try:
        commands = Shell({}, None).run(script) if "docker" in script.spelling() else []
    except UnreadableError:
        return
    for call in filter(None, (call_of("", command, "docker|podman") for command in commands)):
        operands = call.arguments(_DOCKER_SWITCHES).operands
        if len(operands) < 2 or operands[0].text() != "run":
            continue
        words = [joined(word) for word in call.words]
        start = next(at for at, word in enumerate(words) if word.spelling() == operands[1].spelling())
        given = call._replace(words=call.words[:start]).arguments(_DOCKER_SWITCHES)
        if given.all("-d", "--detach") or not given.all("--rm"):
            variables = tuple(_passed(given, assigned))
            yield Container(name, call.source, words[start], variables, arguments=tuple(words[start + 1 :]))


def _passed(given: Arguments, assigned: tuple[EnvVar, ...]) -> Iterator[EnvVar]:
    """What the script's text says of a variable has the better place, unless two containers differ in it."""
    yield from assigned if given.all("--env-file") else ()
    for key, *rest in (split_fragments(flag, "=", 1) for flag in given.all("-e", "--env")):
        name, value = joined(key).spelling(), joined(rest[0]) if rest else ABSENT
        alike = (each for each in assigned if each.name == name and value.spelling() in ("", each.value.spelling()))
        yield next(alike, EnvVar(name, value))
