"""The containers that gcloud's flags describe."""

from collections.abc import Iterator, Sequence

from connguard.adapters.gcloud.commands import Deployment
from connguard.adapters.platforms.choices import any_of
from connguard.adapters.platforms.env_entries import in_secret, mapped
from connguard.adapters.platforms.text import as_unknown, split
from connguard.files.tree import Tree
from connguard.formats import yaml
from connguard.formats.fragments import Fragments, joined
from connguard.model.containers import Container, EnvFrom, EnvVar
from connguard.model.values import ABSENT, Unknown, Value
from connguard.scripts.calls import Call, pairs

_REPLACING = ("--set-env-vars", "--env-vars-file", "--clear-env-vars")
_VARIABLES = (*_REPLACING, "--update-env-vars", "--set-secrets", "--update-secrets")


def sets_variables(command: Deployment) -> bool:
    return any(flag in _VARIABLES for flag, _ in command.flags)


def containers_of(commands: Sequence[Deployment], tree: Tree) -> tuple[Container, ...]:
    flags: dict[str, list[list[tuple[str, Fragments]]]] = {}  # by container, then by command
    for command in commands:
        own: dict[str, list[tuple[str, Fragments]]] = {}
        name = next((joined(value).spelling() for flag, value in command.flags if flag == "--container"), "container")
        for flag, value in command.flags:
            name = joined(value).spelling() if flag == "--container" else name
            own.setdefault(name, []).append((flag, value))
        for container, given in (own or {name: []}).items():
            flags.setdefault(container, []).append(given)
    return tuple(_container(name, given, commands[0], tree) for name, given in flags.items())


def _container(name: str, commands: list[list[tuple[str, Fragments]]], first: Deployment, tree: Tree) -> Container:
    last = {flag: joined(value) for flags in commands for flag, value in flags}
    unread: list[EnvFrom] = []
    if first.verb != "create" and not any(flag in last for flag in _REPLACING):
        unread.append(EnvFrom(Unknown("its other variables", "keep their live values", first.source)))
    # Commands may be alternatives, so a variable to which they give different values has any of them.
    values: dict[str, list[Value]] = {}
    for flags in commands:
        entries = [entry for flag, value in flags for entry in _variables(flag, value, tree, first.call)]
        unread += [entry for entry in entries if isinstance(entry, EnvFrom)]
        for key, value in {entry.name: entry.value for entry in entries if isinstance(entry, EnvVar)}.items():
            values.setdefault(key, []).append(value)
    variables = [
        EnvVar(key, any_of(Unknown(key, "differs between the commands that set it", given[0].source), given))
        for key, given in values.items()
    ]
    return Container(
        name,
        first.source,
        last.get("--image", ABSENT),
        (*unread, *variables),
        tuple(split(last.get("--command", ABSENT), ",")),
        tuple(split(last.get("--args", ABSENT), ",")),
        cpu_limit=last.get("--cpu", ABSENT),
    )


def _variables(flag: str, value: Fragments, tree: Tree, call: Call) -> Iterator[EnvVar | EnvFrom]:
    if flag == "--env-vars-file":
        name = joined(value)
        file = call.path(tree, name, tree.is_file) if name.text() else None
        content = tree.parsed(file, yaml.document) if file and not file.endswith(".env") else ABSENT
        unread = as_unknown(name, "its file of variables", "is not YAML in the repository")
        yield from mapped(content if content.entries() else unread)
    elif flag in _VARIABLES:
        for key, content in pairs(value):
            if (text := key.text()) is None:
                yield EnvFrom(as_unknown(key, "a variable's name", "is not known"))
            elif not text.startswith("/"):
                yield EnvVar(text, in_secret(content) if flag.endswith("secrets") else content)
