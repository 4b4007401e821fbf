"""A fallback holds only if the variable that overrides it is not set, which an unread environment leaves open."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from connguard import catalog
from connguard.clients.settings.sql_evidence import has_a_place
from connguard.clients.settings.sql_variables import sql_variables
from connguard.containers.flags import or_more
from connguard.containers.start_commands import line_of
from connguard.containers.variable_names import Role, classify
from connguard.containers.visible_files import Workspace
from connguard.model.address import DASHBOARD
from connguard.model.containers import Pool, Runtime
from connguard.model.patterns import regex
from connguard.model.ranges import Range
from connguard.model.source import Origin, Source
from connguard.scripts.shell import Command

_SHELL_DEFAULT = regex(r"\$\{\w+:?[-=]")


def as_a_fallback(size: Range, unset: Iterable[str], runtime: Runtime, commands: Sequence[Command]) -> Range:
    """`unset` are the variables that the pool would read. A secret beside a database's host holds only credentials."""
    if all(classify(name).role in (Role.URL, Role.HOST) for name in unset):
        return size
    lines = " ".join(line_of(command.words) for command in commands)
    if injector := re.search(catalog.table("deploy_time")["injectors"], lines):
        why = f"`{injector[0]}` brings in its variables"
    elif size.origin is Origin.DEFAULT and all(DASHBOARD in source.refs for source in runtime.unread_env):
        return size  # a variable that only the library knows of, where no file hints that anything is set
    elif runtime.unread_env and not has_a_place(sql_variables(runtime.env)):
        why = runtime.unread_env[0].reason
    else:
        return size
    return size if size.is_open or size.is_unlimited else or_more(size, f"{why}, and may set the pool")


def with_image_defaults(pool: Pool, runtime: Runtime, commands: Sequence[Command], workspace: Workspace) -> Pool:
    """A Dockerfile's ENV and a script's `${NAME:-5}` are fallbacks too."""
    if not (commands and runtime.unread_env):
        return pool
    cited = {leaf.source for leaf in pool.size.leaves()}
    unset = [
        name
        for name, value in commands[-1].env.items()
        if name not in runtime.env and value.source and value.source in cited and _yields(value.source, workspace)
    ]
    return replace(pool, size=as_a_fallback(pool.size, unset, runtime, commands)) if unset else pool


def _yields(source: Source, workspace: Workspace) -> bool:
    line = "".join(workspace.text(source.file).spelling().split("\n")[source.line - 1 : source.line])
    return source.file == workspace.dockerfile or bool(_SHELL_DEFAULT.search(line))
