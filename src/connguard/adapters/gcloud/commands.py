"""gcloud's own command line: what it deploys, and with which flags."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from connguard.adapters.platforms import cloud_run
from connguard.formats.fragments import Fragments, joined, split_fragments
from connguard.model.source import Source
from connguard.model.values import ABSENT, Scalar, Value
from connguard.scripts.shell import Command

PROGRAM = "gcloud"
_KINDS = {
    "run deploy": cloud_run.SERVICE,
    "run services update": cloud_run.SERVICE,
    "functions deploy": cloud_run.FUNCTION,
    **{f"run jobs {verb}": cloud_run.JOB for verb in ("deploy", "create", "update", "execute")},
    **{f"run worker-pools {verb}": cloud_run.WORKER_POOL for verb in ("deploy", "update")},
}
# Flags that take no value, so that the word after them is the name.
_SWITCH = re.compile(
    r"-q|--(?:no-.*|clear-.*|allow-unauthenticated|async|cpu-boost|cpu-throttling|default-url|deploy-health-check|execute-now"
    r"|gen2|iap|invoker-iam-check|quiet|retry|session-affinity|trigger-http|use-http2|wait)"
)


@dataclass(slots=True)
class Deployment:
    kind: str
    verb: str
    name: Value
    source: Source | None
    flags: list[tuple[str, Fragments]]
    repeats: bool

    def flag(self, *names: str) -> Value:
        """The last one given."""
        return next((joined(value) for name, value in reversed(self.flags) if name in names), ABSENT)


def deployments(commands: Iterable[Command]) -> Iterator[Deployment]:
    for command in commands:
        spellings = [word.spelling() for word in command.words]
        if spellings[:1] in (["echo"], ["printf"]):
            continue
        starts = [at for at, word in enumerate(spellings) if "gcloud" in word.lower() and not word.startswith("-")]
        positional, flags = _arguments(command.fragments[starts[0] + 1 :] if starts else ())
        while positional and positional[0].text() in ("alpha", "beta", "gcloud"):
            del positional[0]
        for length in (2, 3):
            path = [word.spelling() for word in positional[:length]]
            if kind := _KINDS.get(" ".join(path)):
                name, source = next(iter(positional[length:]), ABSENT), positional[length - 1].source
                yield Deployment(kind, path[-1], name, source, flags, command.repeats)
                break


def _arguments(words: Sequence[Fragments]) -> tuple[list[Value], list[tuple[str, Fragments]]]:
    positional, flags = [], []
    remaining = iter(words)
    for word in remaining:
        if not joined(word).spelling().startswith("-"):
            positional.append(joined(word))
            continue
        flag, *value = split_fragments(word, "=", 1)
        name = joined(flag).spelling()
        flags.append((name, value[0] if value else [Scalar(True)] if _SWITCH.fullmatch(name) else next(remaining, [])))
    return positional, flags


def pairs(value: Fragments) -> Iterator[tuple[Value, Value]]:
    """KEY=VALUE,... in which ^X^ at the start chooses another separator than the comma."""
    separator = ","
    if joined(value).spelling().startswith("^") and len(parts := split_fragments(value, "^", 2)) == 3:
        separator, value = joined(parts[1]).spelling() or separator, parts[2]
    for entry in split_fragments(value, separator):
        key, *content = split_fragments(entry, "=", 1)
        name = joined(key)
        if name.text() is None:
            yield name, name
        elif content:
            yield Scalar(name.spelling().strip(" \t\n\"'"), name.source), _trimmed(joined(content[0]))


def _trimmed(value: Value) -> Value:
    return Scalar(text.strip().strip("\"'"), value.source, value.refs) if (text := value.text()) else value
