"""Quarkus: a JDBC or reactive pool for the default data source and for each named one."""

import re
from collections.abc import Iterator, Sequence

from connguard.catalog.libraries import library
from connguard.clients.source.frameworks.jvm_config import Properties, config_folders
from connguard.clients.source.openings import Context, Opening, is_foreign, size_of
from connguard.code.values import Turn, variables_of
from connguard.formats.layers import Layer, layers_in
from connguard.model import ranges
from connguard.model.patterns import regex
from connguard.model.values import Unknown

_VERSION = r"""(?i)quarkus\.?platform\.?version\W+(\d[\d.]*)""", r"""(?i)quarkus\.?(?:plugin\.?)?version\W+(\d[\d.]*)"""
_POOL_KEY = regex(r"""(?i)quarkus[._]datasource[._]+(?:"?([\w-]+?)"?[._]+)??(jdbc|reactive)[._](url|max.size)""")
_KINDS = {"jdbc": "quarkus-jdbc-", "reactive": r"quarkus-reactive-\w+-client"}


def read(context: Context) -> Iterator[Opening]:
    project = context.project
    row = library("quarkus", project.version("jvm", *_VERSION))
    for home, files in config_folders(project).items():
        profile = Properties(context.env, []).get("quarkus.profile")
        config = Properties(context.env, _layers(context, files, (profile.text() or "prod").split(",")))
        named = [
            ((found[1] or "").lower(), found[2].lower()) for key in config.keys if (found := _POOL_KEY.fullmatch(key))
        ]
        pools = {(re.sub(r"\W", "_", name), kind) for name, kind in named}
        for name, kind in sorted(pools) or [("", kind) for kind in _KINDS if project.mention("jvm", _KINDS[kind])]:
            prefix = f"quarkus.datasource.{name}.{kind}"
            size, url = config.get(f"{prefix}.max-size"), config.get(f"{prefix}.url")
            if is_foreign(url, config.get(f"quarkus.datasource.{name}.db-kind")):
                continue
            if isinstance(profile, Unknown) and not config.is_in_env(f"{prefix}.max-size"):
                size = profile
            missing = row.default_size(project.dependencies["quarkus"])
            if kind == "reactive":  # it was 20 too, and is not confirmed to have been raised
                missing = library("quarkus").default_size(missing.source) if missing.high > 20 else missing
            figure = size_of(row, size, missing)
            if (pooling := config.get(f"{prefix}.pooling-enabled")).flag() is False:
                figure = ranges.unknown(row.setting, "pooling is turned off", pooling.source)
            yield Opening("quarkus", figure, (Turn(home),), url, consumed=variables_of(size))


def _layers(context: Context, files: Sequence[tuple[str, str]], profiles: Sequence[str]) -> list[Layer]:
    read = [(profile, layer) for path, profile in files for layer in context.project.tree.parsed(path, layers_in)]
    plain = [layer for profile, layer in read if not profile]
    layers: list[Layer] = [{key: value for key, value in layer.items() if key[:1] != "%"} for layer in plain]
    for wanted in profiles:
        for layer in plain:
            marked = ((*key[1:].partition(".")[::2], value) for key, value in layer.items() if key[:1] == "%")
            layers.append({key: value for names, key, value in marked if wanted in names.split(",")})
        layers += [layer for profile, layer in read if profile == wanted]
    return layers
