"""The connection limits that a server's first-start scripts give to roles and databases."""

import re
from collections.abc import Iterator
from dataclasses import replace

from connguard.capacity.login_limits import login_limit
from connguard.containers.servers.files import mounted
from connguard.formats.lines import place_of_line
from connguard.formats.masked import Mask
from connguard.formats.sql_limits import limit_statements
from connguard.model.containers import Runtime
from connguard.model.facts import LoginLimit


def login_limits(runtime: Runtime, server: str, engine: str) -> Iterator[LoginLimit]:
    for _, script in mounted(runtime, "/docker-entrypoint-initdb.d/*"):
        mask = Mask()
        for found in limit_statements(mask.hide(script)):
            source = place_of_line(script, found.line - 1)
            variable = re.fullmatch(r"\$\{?(\w+)\}?", found.name)
            name = (variable and runtime.env.get(variable[1])) or mask.restore(found.name, source)
            limits = login_limit(found.kind, name, mask.restore(found.limit, source), found.label, engine)
            yield from (replace(each, servers=(server,)) for each in limits)
