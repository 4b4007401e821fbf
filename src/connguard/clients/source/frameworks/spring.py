"""Spring Boot: the active profiles' properties, and data sources that the application declares itself."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from connguard.catalog.libraries import library
from connguard.clients.source.frameworks import quartz
from connguard.clients.source.frameworks.jvm_config import (
    Properties,
    bound_numbers,
    config_folders,
    read_sources,
    relaxed,
)
from connguard.clients.source.openings import FOREIGN, Context, Opening, is_foreign, parameter, size_of
from connguard.clients.source.pool_calls import Sites
from connguard.clients.source.project import Project
from connguard.code.languages.syntax import Function
from connguard.code.texts import first_match, text_of
from connguard.code.values import Call, Turn, variables_of, with_number
from connguard.formats.layers import Layer, layers_in
from connguard.model import ranges
from connguard.model.ranges import INFINITE
from connguard.model.values import ABSENT, Scalar, Unknown, Value

_CONFIG_SERVER = r"spring-cloud-(starter-)?(config|consul-config|kubernetes[\w-]*-config)|nacos-config"
_SIZE_KEY = r"(?im)^spring.datasource.hikari.maximum.?pool"
_OTHER_POOL = r"druid|commons-dbcp2|tomcat-jdbc"
_ELSEWHERE = (
    "spring.config.import",
    "spring.config.location",
    "spring.config.additional-location",
    "spring.config.name",
)
_REDUCTIONS = (  # in order of precedence
    *(("!0", "1"), ("!1", "0"), ("(0)", "0"), ("(1)", "1")),
    *((f"{a}&{b}", str(a & b)) for a in (0, 1) for b in (0, 1)),
    *((f"{a}|{b}", str(a | b)) for a in (0, 1) for b in (0, 1)),
)
_AUTOMATIC = {"hikari": ".DataSourceAutoConfiguration", "r2dbc": ".R2dbcAutoConfiguration"}
_KEYS = {
    "hikari": ("spring.datasource.hikari.maximum-pool-size", "spring.datasource.url"),
    "r2dbc": ("spring.r2dbc.pool.max-size", "spring.r2dbc.url"),
}


def read(context: Context) -> Iterator[Opening]:
    project = context.project
    configs = {home: _active(context, files) for home, files in config_folders(project).items()}
    about_sql = {home: found for home, found in configs.items() if any("datasource" in key for key in found[0].keys)}
    for home, (config, profiles, doubt) in (about_sql or dict(list(configs.items())[:1])).items():
        declared = read_sources(context, partial(_bind, project, config, profiles))
        yield from declared
        for name in _KEYS:
            is_used = name in project.dependencies or (name == "r2dbc" and config.get(_KEYS[name][1]).present)
            if is_used and not _has_own_bean(
                project, [one for one in declared if (one.library == "r2dbc") == (name == "r2dbc")]
            ):
                yield from _automatic(context, name, config, doubt, (Turn((home, name)),))
        yield from quartz.read(context, config)
        if declared:
            return


def _has_own_bean(project: Project, declared: Sequence[Opening]) -> bool:
    """A data source bean of the application's own turns the automatic one off."""
    roots = [opening.way[0].fork for opening in declared if opening.way]
    texts = [text_of(project.tree, root.source.file) for root in roots if isinstance(root, Function)]
    return any("@Bean" in text and "@Conditional" not in text for text in texts)


def _automatic(
    context: Context, name: str, config: Properties, doubt: Value, way: tuple[Turn, ...]
) -> Iterator[Opening]:
    project, row = context.project, library(name)
    size_key, url_key = _KEYS[name]
    size, url = config.get(size_key), config.get(url_key)
    url = config.get("spring.datasource.hikari.jdbc-url").otherwise(url) if name == "hikari" else url
    is_off = _AUTOMATIC[name] in config.get("spring.autoconfigure.exclude").spelling() and not doubt.present
    if (is_foreign(url) and not variables_of(url)) or (is_off and not url.present):
        yield FOREIGN
        return
    size = parameter(url, "maxSize").otherwise(size) if name == "r2dbc" else size
    pooling = config.get("spring.r2dbc.pool.enabled")
    if name == "r2dbc" and pooling.flag() is False and ":pool:" not in url.spelling():
        yield Opening(name, ranges.written(INFINITE, "spring.r2dbc.pool.enabled", pooling.source), way, url)
        return
    kind = config.get("spring.datasource.type") if name == "hikari" else ABSENT
    other = project.mention("jvm", _OTHER_POOL) if name == "hikari" and not kind.present else None
    if other or (kind.present and "Hikari" not in kind.spelling()):
        size = Unknown("the pool", "is not HikariCP's", other or kind.source)
    elif doubt.present and not config.is_in_env(size_key):
        size = doubt
    is_written = url.present and not variables_of(url)
    missing = row.default_size(url.source if is_written else project.dependencies.get(name, url.source))
    yield Opening(name, size_of(row, size, missing), way, url, consumed=variables_of(size))


def _active(context: Context, files: Sequence[tuple[str, str]]) -> tuple[Properties, list[str], Value]:
    """The properties, the active profiles, and what leaves them in doubt, if anything."""
    project = context.project
    layers = [(profile, layer) for path, profile in files for layer in project.tree.parsed(path, layers_in)]
    base = Properties(context.env, [layer for profile, layer in layers if not profile and not _condition(layer)])
    chosen = base.get("spring.profiles.active").otherwise(base.get("spring.profiles.default"))
    profiles = [*_listed(base.get("spring.profiles.include")), *(_listed(chosen) or ["default"])]
    profiles = [name for one in profiles for name in (one, *_listed(base.get(f"spring.profiles.group.{one}")))]
    active = [layer for wanted in ("", *profiles) for profile, layer in layers if profile == wanted]
    config = Properties(context.env, [layer for layer in active if _holds(_condition(layer), profiles)])
    doubt: Value = ABSENT
    varying = (layer for profile, layer in layers if profile or _condition(layer))
    is_unread = chosen.present and not re.fullmatch(r"[\w, .-]*", chosen.spelling())
    if is_unread and any("pool" in key.lower() for layer in varying for key in layer):
        doubt = Unknown("the active profile", "is not known", chosen.source)
    for key in _ELSEWHERE:
        if (value := config.get(key)).present and not re.fullmatch(r"optional:file:[./]*\.?env\S*", value.spelling()):
            doubt = Unknown(key, "names config that was not read", value.source)
    server = project.mention("jvm", _CONFIG_SERVER)
    if server and config.get("spring.cloud.config.enabled").flag() is not False:
        doubt = Unknown("a config server", "may set the pool size", server)
    resources = [path for path in project.own_files if "/resources/" in path and path.endswith(".properties")]
    if other := first_match(project.tree, [path for path in resources if "/application" not in path], _SIZE_KEY):
        doubt = Unknown("another properties file", "sets a pool size", other)
    return config, profiles, doubt


def _listed(value: Value) -> list[str]:
    return re.findall(r"[\w.-]+", value.text() or "")


def _condition(layer: Layer) -> str:
    keys = ("springconfigactivateonprofile", "springprofiles")
    return next((value.spelling() for key, value in layer.items() if relaxed(key) in keys), "")


def _holds(expression: str, profiles: Sequence[str]) -> bool:
    """A profile expression such as `prod & !eu`, `(a | b) & c` or `a, b`."""
    truths = re.sub(r"[\w.-]+", lambda name: str(int(name[0] in profiles)), expression[:500]).replace(" ", "")
    while step := next((step for step in _REDUCTIONS if step[0] in truths), None):
        truths = truths.replace(*step)
    return not expression or "1" in truths


def _bind(project: Project, config: Properties, profiles: Sequence[str], sites: Sites) -> None:
    """Gives Spring's annotations their meaning."""

    def bound(call: Call) -> Value:
        prefix, bean = call.argument(0).spelling(), call.argument(1)
        for key, names in (("size", ["maximum-pool-size"]), ("url", ["url", "jdbc-url"])):
            for value in (config.get(f"{prefix}.{name}") for name in names):
                if value.present:
                    sites.reader.put(bean, key, value)
        return bean

    fields = bound_numbers(project, config)
    getters = {f".get{name[0].upper()}{name[1:]}": value for name, value in fields.items()}
    sites.by_field = fields.get
    sites.hooks |= dict.fromkeys(getters.keys() - sites.hooks.keys(), lambda call: getters[call.suffix])
    sites.hooks["@ConfigurationProperties"] = bound
    sites.hooks["@Value"] = lambda call: with_number(config.resolve(call.argument(0)))
    sites.hooks["@Profile"] = lambda call: Scalar(_holds(text, profiles)) if (text := call.argument(0).text()) else None
