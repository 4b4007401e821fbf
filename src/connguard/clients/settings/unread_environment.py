"""A fallback holds only if the variable that overrides it is not set, which an unread environment leaves open."""

import re
from collections.abc import Sequence

from connguard import catalog
from connguard.clients.settings.sql_evidence import has_a_place
from connguard.clients.settings.sql_variables import sql_variables
from connguard.containers.flags import or_more
from connguard.containers.start_commands import line_of
from connguard.model.containers import Runtime
from connguard.model.ranges import Range
from connguard.scripts.shell import Command


def as_a_fallback(size: Range, runtime: Runtime, commands: Sequence[Command]) -> Range:
    """A secret beside variables that name the database is taken to hold only credentials."""
    lines = " ".join(line_of(command.words) for command in commands)
    if injector := re.search(catalog.table("deploy_time")["injectors"], lines):
        why = f"`{injector[0]}` brings in its variables"
    elif runtime.unread_env and not has_a_place(sql_variables(runtime.env)):
        why = runtime.unread_env[0].reason
    else:
        return size
    return size if size.is_open or size.is_unlimited else or_more(size, f"{why}, and may set the pool")
