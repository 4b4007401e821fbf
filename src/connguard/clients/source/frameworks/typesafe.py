"""Typesafe Config's application.conf, and the pools that Play, Slick and ScalikeJDBC make from it."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from connguard import catalog
from connguard.catalog.libraries import library
from connguard.clients.source.openings import Context, Opening, is_foreign, size_of
from connguard.clients.source.pool_calls import Sites
from connguard.code.values import Call, Handle, Turn, from_variables, read_from, variables_of, with_number
from connguard.formats import hocon
from connguard.model.patterns import regex
from connguard.model.values import ABSENT, Scalar, Unknown, Value, spliced

_CHOSEN = regex(r"-Dconfig\.(?:resource|file)=(\S+)")
_PROPERTY = regex(r"-D([\w.-]+)=(\S+)")
_MOST_FILES, _LONGEST = 20, 4096
_GETTERS = (".getInt", ".getLong", ".getString", ".property", ".propertyOrNull", ".tryGetString", ".getOptional")


class Config:
    def __init__(self, context: Context) -> None:
        self._context, self._files_left = context, _MOST_FILES
        self.values: dict[str, Value] = {}
        self.doubt: Value = ABSENT  # set if a file that may override anything was not read
        options = [*(value for name, value in context.env.items() if "OPT" in name), *map(Scalar, context.command)]
        chosen = [name for value in options for name in _CHOSEN.findall(value.spelling())]
        self._load("reference.conf", "", is_needed=False)
        self._load(chosen[-1] if chosen else "application.conf", "", is_needed=bool(chosen))
        for value in options:
            self.values |= {key: Scalar(text, value.source) for key, text in _PROPERTY.findall(value.spelling())}

    def get(self, key: str) -> Value:
        return with_number(self.values.get(key, ABSENT))

    def _load(self, name: str, prefix: str, is_needed: bool) -> None:
        project, wanted = self._context.project, f"/{posixpath.basename(name).removesuffix('.conf')}.conf"
        paths = [path for path in project.own_files if f"/{path}".endswith(wanted)]
        self._files_left -= 1
        if self._files_left < 0 or (is_needed and not paths):
            self.doubt = Unknown(name, "was not read, and may set the pool")
            return
        for key, pieces, source in (one for path in paths for one in project.tree.parsed(path, hocon.assignments)):
            if key.endswith(hocon.INCLUDE):
                self._load("".join(pieces), prefix + key.removesuffix(hocon.INCLUDE), is_needed=False)
                continue
            parts = [self._substituted(piece, prefix + key) if piece.startswith("${") else piece for piece in pieces]
            value = spliced(parts, source) if parts else Unknown(key, "is a list", source)
            if len(parts) == 1 and isinstance(parts[0], Value) and not parts[0].present:
                value = from_variables(self.values.get(prefix + key, ABSENT), variables_of(parts[0]))
            self.values[prefix + key] = (
                value if len(value.spelling()) < _LONGEST else Unknown(key, "is too long", source)
            )

    def _substituted(self, piece: str, into: str) -> Value:
        name = piece[2:-1].lstrip("?")
        inner = [(key, value) for key, value in self.values.items() if key.startswith(f"{name}.")][:_LONGEST]
        if len(self.values) < _LONGEST * _MOST_FILES:
            self.values |= {into + key[len(name) :]: value for key, value in inner}
        if name in self.values:
            return self.values[name]
        given = self._context.env.get(name, ABSENT)
        missing = ABSENT if piece[2] == "?" else Unknown(name, "is not set")
        return read_from(given, name) if given.present else from_variables(missing, [name])

    def bind(self, sites: Sites) -> None:
        """Lets source read the settings."""

        def path_of(call: Call) -> str | None:
            within, key = call.receiver.entries().get("(path)", ABSENT).text(), call.argument(0).text()
            return f"{within}.{key}" if within and key else key

        def setting(call: Call) -> Value | None:
            if not call.arguments:
                return call.receiver
            key = path_of(call) or ""
            # A function may be handed a part of the config.
            fitting = [key] if key in self.values else [one for one in self.values if one.endswith(f".{key}")]
            return self.doubt.otherwise(self.get(fitting[0])) if len(fitting) == 1 else None

        def part(call: Call) -> Value | None:
            return Handle({"(path)": Scalar(path)}, call.source) if (path := path_of(call)) else None

        if self.values:
            sites.hooks |= dict.fromkeys(_GETTERS, setting) | dict.fromkeys((".getConfig", ".config"), part)


def configured_pools(context: Context, config: Config) -> Iterator[Opening]:
    project, taken = context.project, set[str]()
    for rule in catalog.table("source")["configured"]:
        row = library(rule["library"])
        named = project.dependencies.get(row.name) or project.mention("jvm", rule.get("named", "(?!)"))
        found = (re.fullmatch(rule["url"], key) for key in config.values if named)
        for block, url in ((key[1], config.get(key[0])) for key in found if key):
            if block in taken or "test" in block.split(".") or (is_foreign(url) and not variables_of(url)):
                continue
            taken.add(block)
            size = _first(config, [key.format(block) for key in rule["size"]])
            if (pooling := config.get(f"{block}.connectionPool")).text() == "disabled":
                size = Unknown("the pool", "is turned off", pooling.source)
            missing = row.default_size(named if variables_of(url) else url.source)
            figure = size_of(row, config.doubt.otherwise(size), missing)
            yield Opening(row.name, figure, (Turn(block),), url, consumed=variables_of(size))


def _first(config: Config, keys: Sequence[str]) -> Value:
    return next((value for value in map(config.get, keys) if value.present), ABSENT)
