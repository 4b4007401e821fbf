"""Ecto: a pool for each repo that config/*.exs configures."""

import re
from collections.abc import Iterator

from connguard.catalog.libraries import library
from connguard.clients.source.openings import Context, Opening, parameter, size_of
from connguard.code.builtins import or_else
from connguard.code.interpreter import Interpreter
from connguard.code.values import Call, Slots, Turn, field, variables_of
from connguard.files.tree import folder_of, join
from connguard.model import ranges
from connguard.model.ranges import ZERO, Range
from connguard.model.values import ABSENT, Map, Scalar, Unknown, Value, alternatives


def read(context: Context) -> Iterator[Opening]:
    project, row = context.project, library("ecto")
    stage = context.env.get("MIX_ENV", ABSENT).text() or "prod"
    reader = Interpreter(project.imports, context.env, context.node_cpus)
    settings, oban = Map(Slots()), Map(Slots())  # the first by "repo key"

    def configure(call: Call) -> None:
        repo, options = call.argument(1), call.argument(2)
        if isinstance(repo, Unknown) and repo.name == "Oban" and options.present:
            for key in ("repo", "notifier", "engine"):
                if (value := field(options, key)).present:
                    reader.put(oban, key, value)
        elif isinstance(repo, Unknown) and "Repo" in repo.name and options.present:
            for key in ("url", "hostname", "pool_size", "pool_count"):
                if (value := field(options, key)).present or variables_of(value):
                    reader.put(settings, f"{repo.name} {key}", value)

    reader.policy.hooks["config"] = configure
    reader.policy.hooks |= dict.fromkeys(("config_env", "Mix.env"), lambda call: Scalar(stage))
    home = folder_of(min(project.manifests("elixir"), key=len))
    for name in ("config", stage, "releases", "runtime"):
        if project.tree.is_file(path := join(home, f"config/{name}.exs")):
            reader.module((path,))
    for repo in dict.fromkeys(key.partition(" ")[0] for key in settings.items):
        url, size, count = (field(settings, f"{repo} {key}") for key in ("url", "pool_size", "pool_count"))
        size = or_else(parameter(url, "pool_size"), size if size.present else Value(size.source))
        figure = size_of(row, size, row.default_size(project.dependencies["ecto"]))
        figure = figure * count.count("pool_count") if count.present else figure
        place = or_else(url, field(settings, f"{repo} hostname"))
        consumed = (*variables_of(size), *variables_of(url))
        yield Opening("ecto", figure, (Turn(repo),), place, _oban_listener(oban, repo), consumed)


def _oban_listener(oban: Value, repo: str) -> Range:
    """Oban's default notifier listens on a connection outside its repo's pool. The others do not connect."""
    own, notifier, engine = (field(oban, key) for key in ("repo", "notifier", "engine"))
    may_listen = not notifier.present or any("Postgres" in one.spelling() for one in alternatives(notifier))
    if getattr(own, "name", "") != repo or not may_listen or re.search("Lite|Dolphin", engine.spelling()):
        return ZERO
    listener = ranges.default(1, "Oban's listener", "Oban", own.source)
    return listener if len(alternatives(notifier)) == 1 else ranges.one_of([ZERO, listener])
