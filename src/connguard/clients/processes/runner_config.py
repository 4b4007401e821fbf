"""A runner's config file, as a look-up by key."""

import re
from collections.abc import Callable, Mapping, Sequence

from connguard.catalog import Row
from connguard.containers.flags import Options
from connguard.containers.visible_files import Workspace
from connguard.files.tree import Tree
from connguard.formats import dotenv, yaml
from connguard.formats.lines import relocated
from connguard.model.errors import UnreadableError
from connguard.model.values import ABSENT, List, Scalar, Unknown, Value
from connguard.scripts.shell import Shell
from connguard.scripts.shell.assignments import scope_of

Lookup = Callable[[str], Value]


def open_config(where: Row, options: Options, workspace: Workspace) -> Lookup | None:
    """None when a file that may hold settings cannot be seen. `where` is a runner's `config` in the catalog."""
    if (given := named_config(where, options)) is not None:
        return _named(given.spelling(), options.env, workspace)
    names = [name.format(environment=_environment(options.env)) for name in where.get("files", ())]
    pattern = where.get("anywhere")
    for place, content in sorted(workspace.mounted.items(), reverse=True):
        if place.endswith(tuple(names)) or (pattern and re.search(pattern, place)):
            return _mounted(place, content, options.env, workspace)
    if workspace.folder is None:
        return None if names or pattern else _nothing
    paths = workspace.matching(pattern) if pattern else []
    paths = paths or [path for name in names if (path := workspace.own(name))][:1]
    lookups = [_file(workspace.tree, path, options.env, workspace) for path in paths]
    return lambda key: _agreed([lookup(key) for lookup in lookups], key)


def named_config(where: Row, options: Options) -> Value | None:
    named = options.first(where.get("flags", ()))
    positional = (word for word in options.words[1:] if re.fullmatch(where.get("positional", "$^"), word.spelling()))
    return named.value if named else next(positional, None)


def _nothing(key: str) -> Value:
    return ABSENT


def _environment(env: Mapping[str, Value]) -> str:
    return env.get("RAILS_ENV", ABSENT).otherwise(env.get("RACK_ENV", ABSENT)).text() or "production"


def _agreed(values: Sequence[Value], key: str) -> Value:
    found = [value for value in values if value.present]
    if len(found) > 1:
        return Unknown(key, "is set in more than one file", found[0].source, options=tuple(found))
    return found[0] if found else ABSENT


def _named(name: str, env: Mapping[str, Value], workspace: Workspace) -> Lookup | None:
    if name in ("-", "/dev/null"):
        return _nothing
    if name.startswith("python:"):
        name = name.removeprefix("python:").replace(".", "/") + ".py"
    if (content := workspace.mounted_at(name)).present:
        return _mounted(name, content, env, workspace)
    path = workspace.locate(name.removeprefix("file:"))
    return _file(workspace.tree, path, env, workspace) if path else None


def _mounted(name: str, content: Value, env: Mapping[str, Value], workspace: Workspace) -> Lookup | None:
    """What a mounted file sets is cited at the manifest that holds the file."""
    if content.text() is None:
        return None
    path, data = name.lstrip("/"), content.spelling().encode(errors="replace")
    lookup = _file(Tree(workspace.tree.root, ()).overlaid({path: lambda: data}), path, env, workspace)

    def in_manifest(key: str) -> Value:
        value = lookup(key).with_refs(())
        if value.source and value.source.file == path:
            value.source = relocated(value.source, content)
        return value

    return in_manifest


def _file(tree: Tree, path: str, env: Mapping[str, Value], workspace: Workspace) -> Lookup:
    def lookup(key: str) -> Value:
        try:
            return _setting(tree, path, key, env, workspace)
        except UnreadableError as error:
            return Unknown(path, f"could not be read: {error.cause}", error.source)

    return lookup


def _setting(tree: Tree, path: str, key: str, env: Mapping[str, Value], workspace: Workspace) -> Value:
    if path.endswith((".ini", ".conf")):
        values = [section[key] for section in tree.parsed(path, dotenv.sections).values() if key in section]
        return _agreed([_expanded(value, env, workspace) for value in values], key)
    from connguard.code import config_programs  # slow to load, and seldom needed

    if not path.endswith((".yml", ".yaml", ".json")):
        return config_programs.setting_in(tree, path, key, env, workspace.node_cpus)
    top = (
        tree.parsed(path, yaml.document)
        if "<%" not in tree.read(path)
        else config_programs.erb_yaml(tree, path, env, workspace.node_cpus)
    )
    environment = _environment(env)
    for section in (top.get(environment), top.get(f":{environment}"), top):
        if members := section.get("apps").otherwise(section.get("workers")).elements():
            return List([member.get(key).otherwise(Scalar(1, member.source)) for member in members], section.source)
        if (value := section.get(key).otherwise(section.get(f":{key}"))).present:
            return value
    return ABSENT


def _expanded(value: Value, env: Mapping[str, Value], workspace: Workspace) -> Value:
    """uWSGI's $(NAME), %k and %(2 * %k), and PHP's ${NAME}, are all the shell's in another spelling."""
    text = value.spelling()
    if not re.search("[$%]", text):
        return value
    text = re.sub(r"%\((.*)\)", r"$((\1))", re.sub(r"\$\((\w+)\)", r"${\1}", text)).replace("%k", "$(nproc)")
    shell = Shell(scope_of(env), cpus=workspace.cpus)
    shell.run(Scalar(f"it={text}", value.source))
    return shell.env.get("it", value)
