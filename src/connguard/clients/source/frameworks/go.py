"""Go: its source, with the sizes that come from struct tags, flags and viper."""

import re
from functools import partial

from connguard.clients.source.frameworks import go_tags
from connguard.clients.source.frameworks.viper import Viper
from connguard.clients.source.openings import Context, Opening
from connguard.clients.source.pool_calls import Sites
from connguard.clients.source.pool_search import read_source
from connguard.code.builtins import as_number
from connguard.code.languages import traits
from connguard.code.values import Call, either, read_from
from connguard.model.values import Scalar, Unknown, Value

_WIDTHS = ("Int", "Int32", "Int64", "Uint", "Uint32", "Uint64")


def read(context: Context) -> list[Opening]:
    return read_source(context, "go", partial(_prepare, context))


def _prepare(context: Context, sites: Sites) -> None:
    project = context.project
    sites.hooks |= {f".{width}{short}": partial(_flag, context) for width in _WIDTHS for short in ("", "P")}
    sites.by_field = tagged = partial(go_tags.tagged, project, sites.reader)
    if project.version("go", r"(spf13/viper)"):
        viper = Viper(project, sites.reader)
        sites.hooks |= {f".Get{width}": viper.get for width in _WIDTHS}
        sites.by_field = lambda name: tagged(name) or viper.field(name)


def _flag(context: Context, call: Call) -> Value | None:
    """`flag.Int(name, default, usage)`, or pflag's with a letter after the name."""
    names = [one.text() for one in call.arguments[:-2]]
    if len(names) != 1 + call.name.endswith("P") or not names[0]:
        return None
    spellings = "|".join(re.escape(name) for name in names if name)
    given = re.findall(rf"(?:^| )--?(?:{spellings})[= ](\S+)", " ".join(context.command))
    variable = re.sub(r"\W", "_", names[0]).upper()
    stated = next((name for name in context.env if f"_{name}".endswith(f"_{variable}")), None)
    value = read_from(context.env[stated], stated) if stated else None
    if given and not (value and value.text() == given[-1]):
        value = Scalar(given[-1], call.source) if given[-1].isdigit() else Unknown(f"-{names[0]}", source=call.source)
    elif not given:  # some libraries fill flags from variables
        value = either([call.arguments[-2], *filter(None, [value])], call.source)
    return value and as_number(value, call.source, traits.named("go"))
