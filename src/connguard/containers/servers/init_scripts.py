"""The connection limits that a server's first-start scripts give to roles and databases."""

import re
from collections.abc import Iterator
from dataclasses import replace

from connguard.capacity.login_limits import login_limit
from connguard.containers.servers.files import mounted
from connguard.formats.lines import numbered_matches, place_of_line
from connguard.formats.masked import Mask
from connguard.model.containers import Runtime
from connguard.model.facts import LoginLimit

_COMMENT = re.compile(r"^[ \t]*#.*|--\s.*", re.MULTILINE)
_LIMIT = re.compile(
    r"""\b(?:create|alter)\s+(?P<kind>role|user|database)\s+(?:if\s+not\s+exists\s+)?["'`]?(?P<name>[^\s"'`@;]+)"""
    r"[^;]{0,500}?\b(?P<label>connection\s+limit|max_user_connections)[\s=]+(?P<limit>[^\s;\"']+)",
    re.IGNORECASE,
)


def login_limits(runtime: Runtime, server: str, engine: str) -> Iterator[LoginLimit]:
    for _, script in mounted(runtime, "/docker-entrypoint-initdb.d/*"):
        mask = Mask()
        for line, found in numbered_matches(_LIMIT, _COMMENT.sub("", mask.hide(script))):
            kind = "database" if found["kind"].lower() == "database" else "role"
            source = place_of_line(script, line - 1 + found[0].count("\n"))
            written = re.sub(r"\A\$\{?(\w+)\}?\Z", r"\1", found["name"])
            name = runtime.env.get(written) if written != found["name"] else None
            figure, label = mask.restore(found["limit"], source), " ".join(found["label"].split())
            limits = login_limit(kind, name or mask.restore(found["name"], source), figure, label, engine)
            yield from (replace(each, servers=(server,)) for each in limits)
