"""Spring's and Quarkus's layers of properties, with their relaxed names and ${...} placeholders."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from connguard import catalog
from connguard.clients.source.openings import Context, Opening
from connguard.clients.source.pool_calls import Sites
from connguard.clients.source.pool_search import read_source
from connguard.clients.source.project import Project
from connguard.code.texts import holding, text_of
from connguard.code.values import from_variables, read_from, variables_of
from connguard.files.seen import question
from connguard.files.tree import folder_of
from connguard.formats.layers import Layer
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, Scalar, Unknown, Value, spliced

_FILE = regex(r"application(?:-([\w.-]+))?\.(?:ya?ml|properties)")
_BOUND_CLASS = regex(r"""@ConfigurationProperties\((?:\w+ *= *)?"([\w.-]+)"[^{=]{0,300}?\b(?:class|record) """)
_NUMBER_FIELD = regex(
    r"(?:private (?:final )?(?:int|Integer) (?P<java>\w+)|va[lr] (?P<kotlin>\w+): Int\??)"
    r"(?: = (?P<first>\d{1,9}))?(?=\s*[;,)\n])"
)
_DEEPEST_PLACEHOLDER = 8
_LONGEST = 4096


def relaxed(key: str) -> str:
    return re.sub(r"[^a-z0-9%]", "", key.lower())


def read_sources(context: Context, prepare: Callable[[Sites], None]) -> list[Opening]:
    languages = catalog.table("source")["ecosystems"]["jvm"]["languages"]
    return [opening for language in languages for opening in read_source(context, language, prepare)]


def bound_numbers(project: Project, config: "Properties") -> dict[str, Value]:
    """The whole-number fields of @ConfigurationProperties classes, by name. Not those whose name another class has."""
    paths = (*project.sources("java"), *project.sources("kotlin"))
    texts = {path: text_of(project.tree, path) for path in holding(project.tree, paths, "@ConfigurationProperties")}
    prefixes = {path: bound[1] for path, text in texts.items() if (bound := _BOUND_CLASS.search(text))}
    named = project.tree.search(paths, _number_fields) if prefixes else {}
    declared = Counter(name for names in named.values() for name in names)
    found: dict[str, Value] = {}
    for path, prefix in prefixes.items():
        for field in _NUMBER_FIELD.finditer(text := texts[path]):
            name, start = field["java"] or field["kotlin"], relaxed(prefix)
            keys = {relaxed(key) for key in config.keys if relaxed(key).startswith(start)}
            is_nested = len(re.findall(r"\b(?:class|record) [A-Z]", text)) > 1
            keys = {key for key in keys if key.endswith(relaxed(name))} if is_nested else keys & {start + relaxed(name)}
            source = Source(path, text.count("\n", 0, field.start()) + 1)
            value = config.get(min(keys)) if keys else Scalar(field["first"], source)
            if declared[name] == 1 and len(keys) < 2 and (number := value.integer()) is not None:
                found[name] = Scalar(number, value.source, value.refs)
    return found


@question
def _number_fields(text: str) -> list[str]:
    return [one["java"] or one["kotlin"] for one in _NUMBER_FIELD.finditer(text)]


def config_folders(project: Project) -> Mapping[str, Sequence[tuple[str, str]]]:
    """For each module, its config files with their profiles, weakest first."""
    found: dict[str, list[tuple[str, str]]] = {}
    for path in project.own_files:
        if named := _FILE.fullmatch(posixpath.basename(path)):
            home = re.sub(r"(^|/)(src/main/resources(/config)?|config)$", "", folder_of(path)) or "."
            if home == project.folder or ("src/main/resources" in path and home != folder_of(path)):
                found.setdefault(home, []).append((path, named[1] or ""))

    def strength(entry: tuple[str, str]) -> tuple[bool, ...]:
        return "src/main/" not in entry[0], folder_of(entry[0]).endswith("config"), entry[0].endswith(".properties")

    return {home: sorted(files, key=strength) for home, files in found.items()} or {project.folder: []}


class Properties:
    """The env wins over every layer, and a later layer over an earlier one."""

    def __init__(self, env: Mapping[str, Value], layers: Sequence[Layer]) -> None:
        self._env = env
        self._variables = {relaxed(name): name for name in env}
        self._written = {relaxed(key): value for layer in layers for key, value in layer.items()}
        self.keys = [*(key for layer in layers for key in layer), *env]
        self._resolved: dict[str, Value] = {}

    def get(self, key: str, depth: int = 0) -> Value:
        if key not in self._resolved:
            name = key if key in self._env else self._variables.get(relaxed(key))
            value = read_from(self._env[name], name) if name else self._written.get(relaxed(key), ABSENT)
            self._resolved[key] = Unknown(key, "refers to itself", value.source)
            self._resolved[key] = self.resolve(value, depth)
        return self._resolved[key]

    def is_in_env(self, key: str) -> bool:
        return relaxed(key) in self._variables

    def resolve(self, value: Value, depth: int = 0) -> Value:
        text = value.text() or ""
        if "${" not in text:
            return value
        if depth > _DEEPEST_PLACEHOLDER or len(text) > _LONGEST:
            return Unknown("the property", "has too many placeholders", value.source)
        pieces: list[str | Value] = []
        done = 0
        for start, end in _placeholders(text):
            name, colon, fallback = text[start + 2 : end - 1].partition(":")
            found = self.get(name, depth + 1)
            if not found.present:
                place = value.source and value.source._replace(column=value.source.column + start + len(name) + 3)
                unset = Unknown(name, "is not set", value.source)
                found = from_variables(self.resolve(Scalar(fallback, place), depth + 1) if colon else unset, [name])
            pieces += [text[done:start], found]
            done = end
        return from_variables(spliced([*pieces, text[done:]], value.source), variables_of(value))


def _placeholders(text: str) -> Iterator[tuple[int, int]]:
    """The outermost ones."""
    starts = []
    for mark in re.finditer(r"\$\{|\}", text):
        if mark[0] != "}":
            starts.append(mark.start())
        elif starts:
            start = starts.pop()
            if not starts:
                yield start, mark.end()
