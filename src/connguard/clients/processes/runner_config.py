"""A runner's config file, as a look-up by key."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from connguard.catalog import Row
from connguard.containers.flags import Options
from connguard.containers.visible_files import Workspace
from connguard.files.tree import Tree
from connguard.formats import dotenv, xml, yaml
from connguard.formats.lines import place_of_line, relocated
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Scalar, Unknown, Value, merged
from connguard.scripts.shell import Shell
from connguard.scripts.shell.assignments import scope_of

Lookup = Callable[[str], Value]
_VARIABLE = regex(r"(?:\$\{?|\{\$)(\w+)(?::-?(\w+))?\}?")  # the shell's, Apache's and Caddy's
_COUNT = r"\d+|auto|(?:\$\{?|\{\$)[\w:-]+\}?"


def open_config(where: Row, options: Options, workspace: Workspace) -> Lookup | None:
    """None when a file that may hold settings cannot be seen. `where` is a runner's `config` in the catalog."""
    files = _ConfigFiles(where, options.env, workspace)
    given = named_config(where, options)
    in_files = files.usual() if given is None else files.named(given.spelling())
    inline = options.env.get(where.get("inline", ""), ABSENT)
    build = workspace.text(workspace.dockerfile) if "in_build" in where else ABSENT
    if not (inline.present or (in_files and build.present)):
        return in_files
    return lambda key: _written(inline.otherwise(build), key, options.env).otherwise((in_files or _nothing)(key))


def named_config(where: Row, options: Options) -> Value | None:
    named = options.first(where.get("flags", ()))
    positional = (word for word in options.words[1:] if re.fullmatch(where.get("positional", "$^"), word.spelling()))
    return named.value if named else next(positional, None)


def _nothing(key: str) -> Value:
    return ABSENT


def _environment(env: Mapping[str, Value]) -> str:
    names = (env[name].text() for name in ("RAILS_ENV", "RACK_ENV", "APP_ENV") if name in env)
    return next(names, None) or "production"


def _agreed(values: Sequence[Value], key: str) -> Value:
    found = [value for value in values if value.present]
    if len(found) > 1:
        return Unknown(key, "is set in more than one file", found[0].source, options=tuple(found))
    return found[0] if found else ABSENT


class _ConfigFiles(NamedTuple):
    where: Row
    env: Mapping[str, Value]
    workspace: Workspace

    def usual(self) -> Lookup | None:
        workspace, pattern = self.workspace, self.where.get("anywhere")
        names = [name.format(environment=_environment(self.env)) for name in self.where.get("files", ())]
        for place, content in sorted(workspace.mounted.items(), reverse=True):
            if place.endswith(tuple(names)) or (pattern and re.search(pattern, place)):
                return self._mounted(place, content)
        if workspace.folder is None:
            return None if names or pattern else _nothing
        paths = workspace.matching(pattern) if pattern else []
        paths = paths or [path for name in names if (path := workspace.own(name))][:1]
        lookups = [self._file(workspace.tree, path) for path in paths]
        return lambda key: _agreed([lookup(key) for lookup in lookups], key)

    def named(self, name: str) -> Lookup | None:
        if name in ("-", "/dev/null"):
            return _nothing
        if name.startswith("python:"):
            name = name.removeprefix("python:").replace(".", "/") + ".py"
        if (content := self.workspace.mounted_at(name)).present:
            return self._mounted(name, content)
        path = self.workspace.locate(name.removeprefix("file:"))
        return self._file(self.workspace.tree, path) if path else None

    def _mounted(self, name: str, content: Value) -> Lookup | None:
        """What a mounted file sets is cited at the manifest that holds the file."""
        if content.text() is None:
            return None
        path, data = name.lstrip("/"), content.spelling().encode(errors="replace")
        lookup = self._file(Tree(self.workspace.tree.root, ()).overlaid({path: lambda: data}), path)

        def in_manifest(key: str) -> Value:
            value = lookup(key).with_refs(())
            if value.source and value.source.file == path:
                value.source = relocated(value.source, content)
            return value

        return in_manifest

    def _file(self, tree: Tree, path: str) -> Lookup:
        def lookup(key: str) -> Value:
            try:
                return self._setting(tree, path, key)
            except UnreadableError as error:
                return Unknown(path, f"could not be read: {error.cause}", error.source)

        return lookup

    def _setting(self, tree: Tree, path: str, key: str) -> Value:
        env, workspace = self.env, self.workspace
        if "directives" in self.where:
            return _written(Scalar(tree.read(path), Source(path)), key, env)
        if path.endswith((".ini", ".conf")):
            values = [section[key] for section in tree.parsed(path, dotenv.sections).values() if key in section]
            return _agreed([_expanded(value, env, workspace) for value in values], key)
        if name := self.where.get("section"):
            top = tree.parsed(path, xml.document if path.endswith(".xml") else yaml.document)
            return _expanded(top.get(name).otherwise(top).get(key), env, workspace)
        from connguard.code import config_programs  # slow to load, and seldom needed
        from connguard.code.languages import language_of, syntax_error

        if path.endswith((".yml", ".yaml", ".json")):
            is_plain = "<%" not in tree.read(path)
            top = (
                tree.parsed(path, yaml.document)
                if is_plain
                else config_programs.erb_yaml(tree, path, env, workspace.node_cpus)
            )
            return self._in_document(top, key)
        if path.endswith((".py", ".rb")):
            found = config_programs.setting_in(tree, path, key, env, workspace.node_cpus)
        else:
            found = self._in_document(config_programs.exported_by(tree, path, env, workspace.node_cpus), key)
        if not found.present and language_of(path) and (place := tree.parsed(path, syntax_error)):
            raise UnreadableError("it has a syntax error", place)
        return found

    def _in_document(self, top: Value, key: str) -> Value:
        environment = _environment(self.env)
        for section in (top.get(environment), top.get(f":{environment}"), top):
            if members := self._members(section, environment):
                found = ((*map(member.get, key.split("|")), Scalar(1, member.source)) for member in members)
                return List([reduce(Value.otherwise, counts) for counts in found], section.source)
            if (value := section.get(key).otherwise(section.get(f":{key}"))).present:
                return value
        return ABSENT

    def _members(self, section: Value, environment: str) -> Sequence[Value]:
        """The programs that a file lists, or that it names in layers of which the last is an environment's."""
        paths = [path.format(environment=environment).split(".") for path in self.where.get("members", ())]
        if len(paths) < 2:
            listed = section if isinstance(section, List) else section.get(*paths[0]) if paths else ABSENT
            return listed.elements()
        *defaults, own = (section.get(*path) for path in paths)
        own = own.otherwise(section.get(*paths[-1][:-1], "*"))
        named = reduce(merged, (*defaults, own)) if own.present else ABSENT
        return [*named.entries().values(), *filter(None, [named.rest()])]


def _written(content: Value, key: str, env: Mapping[str, Value]) -> Value:
    """The last `key value` or `key = value` outside a comment, as a directive or a `sed` in a Dockerfile has it."""
    text = content.text()
    if text is None:
        return content
    found = list(re.finditer(rf"(?im)^[^#\n]*(?<![\w.])(?:{key})[ \t=]+({_COUNT})", text))
    if not found:
        return ABSENT
    source = place_of_line(content, text.count("\n", 0, found[-1].end()))
    if not (variable := _VARIABLE.fullmatch(found[-1][1])):
        return Scalar(found[-1][1], source)
    name, fallback = variable.groups()
    return env.get(name) or (Scalar(fallback, source) if fallback else Unknown(name, "is not set", source))


def _expanded(value: Value, env: Mapping[str, Value], workspace: Workspace) -> Value:
    """uWSGI's $(NAME), %k and %(2 * %k), and PHP's ${NAME}, are all the shell's in another spelling."""
    text = value.spelling()
    if not re.search("[$%]", text):
        return value
    text = re.sub(r"%\((.*)\)", r"$((\1))", re.sub(r"\$\((\w+)\)", r"${\1}", text)).replace("%k", "$(nproc)")
    shell = Shell(scope_of(env), cpus=workspace.cpus)
    shell.run(Scalar(f"it={text}", value.source))
    return shell.env.get("it", value)
