"""Signs of SQL in what is handed to a chart or module that cannot be read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from connguard.catalog.words import split
from connguard.clients.settings.connections import fallback, sign_among, targets_of, without_foreign
from connguard.clients.settings.sql_variables import sql_variables
from connguard.containers.variable_names import Role, classify
from connguard.formats.secret_names import secret_in
from connguard.model import limits
from connguard.model.address import KUBERNETES_SECRET, Address
from connguard.model.containers import Endpoint
from connguard.model.patterns import regex
from connguard.model.values import ABSENT, List, Map, Unknown, Value
from connguard.terraform.decoding import decode_json

_ABOUT_A_DATABASE = regex(r"(?:^|[._])(?:iam|polic(?:y|ies)|statements?|alarms?|tags)(?:[._]|\Z)|\broles/")
# A module that is told how to store data, or whom to tunnel through, and is given nothing to run is no client.
_MAKES_A_SERVER = regex(
    r"allocated_storage|instance_class|backup_retention|(?:db|database|rds)_(?:tier|engine_version)"
    r"|serverless(?:_?v2)?_(?:capacity|scaling)|(?:gateway|bastion|ssh)_(?:host|user)"
)
_RUNS_CODE = regex(
    r"image|container|task|lambda|function|handler|env(?:ironment)?_var|app(?![a-z])|service|desired|replicas"
)
_OF_A_SERVER = regex(r"(?:^|\.)(?:db|database)\.(?:master|primary|writer|replica|reader)\Z")
_HOST = regex(r"[a-z][a-z0-9-]*+(?:\.[a-z0-9-]++)++")
_SECRET_REFERENCES = ("secretRef", "secretKeyRef")
_JSON = regex(r'\s*(?:\[\s*)?\{\s*"')
_INSTANCE_KEY = regex(r'\["(\w+)"\]\Z')
_IMAGE = regex(r"(?:^|[._])image(?:[._]?(?:repository|ur[il]|name|package))?\Z", re.IGNORECASE)
_SECRET_NAMES = ("existingSecret", "existingSecretName", "secretName", "envFromSecret")


@lru_cache(maxsize=4096)  # environments and the base share their modules' inputs
def endpoints_among(inputs: Value) -> Sequence[Endpoint]:
    """Empty without a sign. A nested key counts by its whole path, so `database.host` is DATABASE_HOST."""
    if makes_a_server(inputs):
        return []
    variables = without_foreign(sql_variables(settings_among(inputs)))
    if not sign_among(variables, ()):
        return []
    return [target.endpoint for target in targets_of(variables) or [fallback(variables, ())]]


def settings_among(inputs: Value) -> dict[str, Value]:
    found = ((name, value) for name, value in leaves_of(inputs) if not _ABOUT_A_DATABASE.search(name))
    return {f"{name}.host" if _is_a_host(name, value) else name: value for name, value in found}


def image_among(settings: Mapping[str, Value]) -> Value:
    """The outermost: a sidecar's is nested deeper."""
    paths = sorted(filter(_IMAGE.search, settings), key=lambda path: path.count("."))
    return settings[paths[0]] if paths else ABSENT


def _is_a_host(name: str, value: Value) -> bool:
    """As in `db: {master: sql.default.svc}`, where no key says so."""
    return bool(_OF_A_SERVER.search(name) and _HOST.fullmatch(value.spelling()))


def makes_a_server(inputs: Value) -> bool:
    return any(map(_MAKES_A_SERVER.search, inputs.entries())) and not any(map(_RUNS_CODE.search, inputs.entries()))


@lru_cache(maxsize=4096)
def leaves_of(inputs: Value) -> Sequence[tuple[str, Value]]:
    return tuple(flattened(inputs, "", 0))


def flattened(value: Value, path: str, depth: int) -> Iterator[tuple[str, Value]]:
    if depth > limits.NESTING_DEPTH or (isinstance(value, Map) and value.get("enabled").flag() is False):
        return
    if isinstance(value, List):
        for index, item in enumerate(value.elements()):
            yield from flattened(item, f"{path}.{index}" if index else path, depth + 1)
    elif _JSON.match(value.spelling()) and isinstance(decoded := decode_json(value), List | Map):
        yield from flattened(decoded, path, depth + 1)  # such as container definitions
    elif not isinstance(value, Map):
        yield path, value
    elif _key_of(value).present and (held := _held_by(value)) and (name := _name_of(value, held)):
        yield from flattened(held, name, depth + 1)
    else:
        for key, item in value.entries().items():
            inner = key if _stands_alone(key, path) else f"{path}.{key}"
            yield from flattened(_reference(key, item) or item, inner, depth + 1)


def _stands_alone(key: str, path: str) -> bool:
    """An environment variable's name says all, wherever a chart keeps it."""
    return not path or (key.isupper() and len(split(key)) > 1 and classify(path).role is not Role.FOREIGN)


def _name_of(entry: Value, held: Value) -> str | None:
    """A name that is computed from a parameter's ARN is the key that the parameter was made under."""
    keys = (key for ref in held.refs for key in _INSTANCE_KEY.findall(ref.name))
    return _key_of(entry).text() or next(keys, None)


def _key_of(entry: Value) -> Value:
    return entry.get("name").otherwise(entry.get("option_name"))


def _held_by(entry: Value) -> Value | None:
    """The value of a `{name, value}` or `{name, valueFrom}` pair."""
    held = entry.get("value").otherwise(entry.get("valueFrom")).otherwise(entry.get("value_from"))
    if isinstance(held, Map):
        return _reference("secretKeyRef", held.get("secretKeyRef")) or Unknown("a reference", source=held.source)
    return held if held.present else None


def _reference(key: str, value: Value) -> Value | None:
    name = value.get("name").text() if key in _SECRET_REFERENCES else value.text() if key in _SECRET_NAMES else None
    if not name:
        return None
    address = secret_in(name) or Address(KUBERNETES_SECRET, name, key=value.get("key").text() or "")
    return Unknown(f"the secret {name}", "is not in the scanned files", value.source, (address,))
