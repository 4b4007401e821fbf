"""A container's variables, arguments and files as it will see them."""

import posixpath
import re
from collections.abc import Iterator

from connguard.assemble.references import References
from connguard.model import limits
from connguard.model.address import CONFIG_MAP
from connguard.model.containers import Container, EnvFrom, Mount, Runtime
from connguard.model.patterns import regex
from connguard.model.values import Map, Unknown, Value, interpolate

_VARIABLE = regex(r"\$\$|\$\(([\w.-]+)\)")


def runtime_of(container: Container, references: References, unit: str) -> Runtime:
    env: dict[str, Value] = {}
    unread: list[Unknown] = []
    substituted = 0

    def variable(found: re.Match[str]) -> str | Value:
        nonlocal substituted
        if not found[1]:
            return "$"
        if substituted > limits.SUBSTITUTED_LENGTH:
            why = f"is past the limit of {limits.SUBSTITUTED_LENGTH:,} substituted characters"
            return Unknown(found[1], why, container.source)
        substituted += len(env[found[1]].spelling()) if found[1] in env else 0
        refs = tuple(ref._replace(key=found[1]) for source in unread for ref in source.refs)
        return env.get(found[1]) or (Unknown(found[1], "is not set", container.source, refs) if unread else found[0])

    for entry in container.env:
        if isinstance(entry, EnvFrom):
            _add_all(entry, references, unit, env, unread)
            continue
        value = references.resolve(entry.value, unit)
        if entry.expands:
            env[entry.name] = interpolate(value, _VARIABLE, variable)
        elif value.present and not (
            entry.optional and value is entry.value and entry.name in env and _is_config_map(value)
        ):
            env[entry.name] = value
        elif not entry.optional and entry.value.present:
            env[entry.name] = Unknown(
                entry.name, "refers to a key that is missing", entry.value.source, entry.value.refs
            )
    return Runtime(
        container.name,
        container.source,
        container.image,
        env,
        tuple(unread),
        tuple(interpolate(word, _VARIABLE, variable) for word in container.entrypoint),
        tuple(interpolate(word, _VARIABLE, variable) for word in container.arguments),
        dict(file for mount in container.mounts for file in _files(mount, references, unit)),
        container.stage,
        container.cpu_limit,
    )


def _is_config_map(value: Value) -> bool:
    return any(ref.kind == CONFIG_MAP for ref in value.refs)


def _add_all(entry: EnvFrom, references: References, unit: str, env: dict[str, Value], unread: list[Unknown]) -> None:
    variables = references.resolve(entry.variables, unit)
    if rest := variables.rest():
        unread.append(rest.with_refs(variables.refs).rest() or rest)
        if isinstance(variables, Unknown) and _is_config_map(variables) and not entry.optional:
            # It has to exist for the pod to start, and tuning is what such a ConfigMap is for.
            for name, earlier in env.items():
                if (
                    name.startswith(entry.prefix)
                    and earlier.integer() is not None
                    and not name.upper().endswith("PORT")
                ):
                    env[name] = Unknown(rest.name, f"{rest.why}, and may override {name}", rest.source)
    secrets = [ref for ref in variables.refs if ref.is_secret]
    for name, stored in variables.entries().items():
        value = references.resolve(stored, unit).otherwise(stored)
        if value.present:
            env[entry.prefix + name] = (
                value.with_refs(tuple(ref._replace(key=name) for ref in secrets)) if secrets else value
            )


def _files(mount: Mount, references: References, unit: str) -> Iterator[tuple[str, Value]]:
    content = references.resolve(mount.content, unit).otherwise(mount.content)
    if not isinstance(content, Map):
        yield mount.path.rstrip("/"), content
        return
    if content.unlisted:
        yield mount.path.rstrip("/"), content.unlisted
    for name, text in content.items.items():
        yield posixpath.join(mount.path, name), references.resolve(text, unit).otherwise(text)
