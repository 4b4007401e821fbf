"""PHP: in each process, one connection for each that Laravel's or Doctrine's config has in use."""

import re
from collections.abc import Iterator

from connguard.catalog.libraries import library
from connguard.clients.source.openings import FOREIGN, Context, Opening, is_foreign
from connguard.code.config_programs import exported_by
from connguard.code.values import Turn, read_from, variables_of
from connguard.files.seen import question
from connguard.formats import yaml
from connguard.model.patterns import regex
from connguard.model.values import ABSENT, Value

_CHOSEN = regex(r"""(?:(?:::|->)(?:connection|on)\(|\$connection *= *)["'](\w+)["']""")


def read(context: Context) -> Iterator[Opening]:
    dependencies = context.project.dependencies
    name = next(name for name in ("laravel", "doctrine", "pdo") if name in dependencies)
    for url in list(_laravel(context) if name == "laravel" else _doctrine(context)) or [ABSENT]:
        yield (
            FOREIGN
            if url is None
            else Opening(name, library(name).default_size(dependencies[name]), (Turn("php"),), url)
        )


def _laravel(context: Context) -> Iterator[Value | None]:
    """Where each goes; None for SQLite and the like. Its config lists many that nothing uses."""
    project = context.project
    path = project.built_file("config/database.php")
    config = exported_by(project.tree, path, context.env, context.node_cpus) if path else ABSENT
    connections, chosen = config.get("connections").entries(), config.get("default")
    # Its variables are often in a secret, so the default of a variable that is not in sight says nothing.
    if (default := chosen.text()) not in connections or not set(variables_of(chosen)) <= context.env.keys():
        yield ABSENT
        default = ""
    named = project.tree.search(project.sources("php"), _connections_named) if len(connections) > 1 else {}
    used = {name for names in named.values() for name in names}
    for name, connection in connections.items():
        is_stock = name == connection.get("driver").text()  # `DB::connection('mysql')` may well be the default
        if name != default and (name not in used or (is_stock and not default)):
            continue
        sides = [side for key in ("write", "read") if (side := connection.get(key)).present] or [connection]
        for side in sides:
            host = side.get("host").otherwise(connection.get("url")).otherwise(connection.get("host"))
            yield None if is_foreign(connection.get("driver")) else next(iter(host.elements()), host)


@question
def _connections_named(text: str) -> list[str]:
    return _CHOSEN.findall(text) if "onnection" in text or "::on(" in text else []


def _doctrine(context: Context) -> Iterator[Value]:
    path = context.project.built_file("config/packages/doctrine.yaml")
    config = context.project.tree.parsed(path, yaml.document).get("doctrine", "dbal") if path else ABSENT
    for connection in config.get("connections").entries().values():
        named = re.search(r"%env\((?:\w+:)*(\w+)\)%", connection.get("url").spelling())
        yield read_from(context.env[named[1]], named[1]) if named and named[1] in context.env else ABSENT
