"""Go's viper: a variable wins over the config file, and that over a default. Source: spf13/viper, viper.go (find)."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from connguard.clients.source.frameworks import go_tags
from connguard.clients.source.project import Project, once
from connguard.code.builtins import as_number, or_else
from connguard.code.interpreter import Interpreter
from connguard.code.languages import traits
from connguard.code.texts import holding, text_of
from connguard.code.values import Call, either, unfollowed
from connguard.formats import toml, yaml
from connguard.formats.lines import numbered_matches
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, Scalar, Unknown, Value, keyed_leaves

_SET_UP = regex(
    r"\.(SetDefault|Set|BindEnv|MustBindEnv|BindPFlags?|AutomaticEnv|SetEnvPrefix|SetEnvKeyReplacer|SetConfigName"
    r"|SetConfigFile|(?:Read|Merge)(?:In|Remote)?Config)\(([^\n]{0,300})"
)
_READERS: Mapping[str, Callable[[str, str], Value]] = {
    ".json": yaml.document,
    ".toml": toml.file,
    ".yaml": yaml.document,
    ".yml": yaml.document,
}
Arguments = list[Value]


class Viper:
    def __init__(self, project: Project, reader: Interpreter) -> None:
        self._project, self._reader = project, reader

    def get(self, call: Call) -> Value | None:
        key = call.argument(0).text()
        return self._number(key.lower(), call.source) if key and "Flags()" not in call.name else None

    def field(self, name: str) -> Value | None:
        """A field that `Unmarshal` fills, if just one key ends with its tag."""
        fields = go_tags.fields_of(self._project).get(name, [])
        tags = {found[1].lower() for one in fields if (found := re.search(r'mapstructure:"(\w+)', one.tag))}
        if len(fields) != 1 or len(tags) != 1 or go_tags.is_written(self._project, name):
            return None
        named = (given[0].spelling().lower() for kind in ("SetDefault", "BindEnv") for given in self._calls(kind))
        keys = {
            key for key in (*named, *(key for file in self._files or () for key in file)) if key.split(".")[-1] in tags
        }
        return self._number(keys.pop(), go_tags.place_of(self._project, name)) if len(keys) == 1 else None

    def _number(self, key: str, source: Source) -> Value:
        if self._about("Set", key) or self._about("BindPFlag", key) or self._calls("BindPFlags"):
            return unfollowed(source, f"whether a flag or the code sets {key}")
        defaults = [given[1] for given in self._about("SetDefault", key) if len(given) > 1]
        value = either(defaults or [Unknown(key, "is not set", source)], source)
        if self._files is None:
            value = unfollowed(source, "which config file it reads")
        elif self._files:
            value = either([file.get(key, value) for file in self._files], source)
        for name in reversed(list(self._variables(key))):
            value = or_else(self._reader.variable(name, source), value) if "${" not in name else unfollowed(source, key)
        return as_number(value, source, traits.named("go"))

    def _variables(self, key: str) -> Iterator[str]:
        prefixes = [f"{given[0].spelling()}_" for given in self._calls("SetEnvPrefix")] or [""]
        own = re.sub(r"[.-]", "_", key) if self._calls("SetEnvKeyReplacer") else key
        bound = [*self._about("BindEnv", key), *self._about("MustBindEnv", key)]
        if self._calls("AutomaticEnv") or any(len(given) == 1 for given in bound):
            yield from (f"{prefix}{own}".upper() for prefix in prefixes)
        yield from (name.spelling() for given in bound for name in given[1:])

    @cached_property
    def _files(self) -> list[Mapping[str, Value]] | None:
        """Those that it may read. None if they cannot be told."""
        names = [given[0].text() for kind in ("SetConfigName", "SetConfigFile") for given in self._calls(kind)]
        if None in names or any(self._calls(kind) for kind in ("ReadConfig", "MergeConfig", "ReadRemoteConfig")):
            return None
        stems = {posixpath.splitext(posixpath.basename(name or ""))[0] for name in names or ["config"]}
        paths = ((path, *posixpath.splitext(posixpath.basename(path))) for path in self._project.own_files)
        found = [(path, suffix) for path, stem, suffix in paths if stem in stems and suffix in _READERS]
        documents = (self._project.tree.parsed_or(path, _READERS[suffix], ABSENT) for path, suffix in found)
        is_read = self._calls("ReadInConfig") or self._calls("MergeInConfig")
        return [{".".join(keys).lower(): leaf for keys, leaf in keyed_leaves(one)} for one in documents if is_read]

    def _about(self, kind: str, key: str) -> list[Arguments]:
        return [given for given in self._calls(kind) if given[0].spelling().lower() == key]

    def _calls(self, kind: str) -> list[Arguments]:
        return _set_up(self._project).get(kind, [])


@once
def _set_up(project: Project) -> Mapping[str, list[Arguments]]:
    """It is spread over functions that need not be called in sight, so it is found by text."""
    found: dict[str, list[Arguments]] = {}
    for path in holding(project.tree, project.sources("go"), "viper"):
        for line, call in numbered_matches(_SET_UP, text_of(project.tree, path)):
            words = call[2].partition(")")[0].split(",")
            found.setdefault(call[1], []).append([_literal(word.strip(), Source(path, line)) for word in words])
    return found


def _literal(word: str, source: Source) -> Value:
    return Scalar(word.strip('"'), source) if re.fullmatch(r'-?\d+|"[^"]*"', word) else unfollowed(source, word)
