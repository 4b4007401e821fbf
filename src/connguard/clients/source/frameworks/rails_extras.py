"""What a Rails application has beside config/database.yml: `Settings`, Action Cable and models with their own pool."""

import re
from collections.abc import Iterator
from functools import reduce

from connguard.clients.source.openings import Context
from connguard.code.config_programs import erb_yaml, ruby_reader
from connguard.code.texts import holding, text_of
from connguard.code.values import Call, read_from, settled, unfollowed
from connguard.files.tree import join
from connguard.model import ranges
from connguard.model.patterns import regex
from connguard.model.ranges import ZERO, Range
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Value, merged

_OWN_POOL = regex(r"(?m)^[ \t]*(?:self\.)?establish_connection[ (]")
_OPTION = r"""(?m)^[ \t]*config\.{} *= *["':]?([\w.-]+)"""
_NO_CABLE = regex(r"sidekiq|good_job|jobs\b|rake|resque|solid_queue|\bdb:")


def settings_of(context: Context, config: str, stage: str) -> Value:
    """The config gem's, from the folder `config`."""
    tree, names = context.project.tree, ("settings.yml", f"settings/{stage}.yml", f"environments/{stage}.yml")
    paths = filter(tree.is_file, (join(config, name) for name in names))
    layers = [layer for path in paths if (layer := erb_yaml(tree, path, context.env, context.node_cpus)).present]
    setup = text_of(tree, join(config, "initializers/config.rb"))

    def option(name: str, default: str) -> str:
        return next(iter(re.findall(_OPTION.format(name), setup)), default)

    prefix, separator = option("env_prefix", "Settings"), option("env_separator", ".")
    for name, value in context.env.items() if layers and option("use_env", "false") == "true" else ():
        if name.startswith(prefix + separator):
            keys = name[len(prefix + separator) :].lower().split(separator)
            layers.append(reduce(lambda inner, key: Map({key: inner}), reversed(keys), read_from(value, name)))
    return reduce(merged, layers, ABSENT)


def cable_listener(context: Context, config: str, stage: str) -> Range:
    """Its PostgreSQL adapter listens on a connection outside the pool, in each process that serves sockets."""
    tree, path = context.project.tree, join(config, "cable.yml")
    if not tree.is_file(path) or _NO_CABLE.search(" ".join(context.command)):
        return ZERO
    adapter = erb_yaml(tree, path, context.env, context.node_cpus).get(stage, "adapter")
    return ranges.written(1, "Action Cable's listener", adapter.source) if adapter.text() == "postgresql" else ZERO


def own_connections(context: Context) -> Iterator[tuple[Value, Source]]:
    """What each model class hands to `establish_connection`: a key of database.yml, a URL or a hash."""
    project = context.project
    paths = [path for path in project.own_files if path.endswith(".rb") and re.search("(^|/)(models|lib)/", path)]
    for path in holding(project.tree, paths, "establish_connection"):
        text = text_of(project.tree, path)
        if not (places := list(_OWN_POOL.finditer(text))):
            continue
        reader, calls = ruby_reader(project.tree, context.env, context.node_cpus), list[Call]()
        reader.policy.hooks |= dict.fromkeys(("establish_connection", ".establish_connection"), calls.append)
        reader.module((path,))
        for call in calls:
            yield settled(call.arguments[0] if call.arguments else call.keywords), call.source
        if len(calls) < len(places):  # in a method
            source = Source(path, text.count("\n", 0, places[-1].end()) + 1)
            yield unfollowed(source, "what a method connects to"), source
