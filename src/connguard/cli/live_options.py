"""The flags that name live sources, for every command that takes them."""

import os
import re
from collections.abc import Callable, Sequence
from functools import wraps
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import click

from connguard.cli.inputs import with_options
from connguard.model.errors import UsageError
from connguard.model.patterns import regex

if TYPE_CHECKING:
    from connguard.live.sources import Prometheus, Sources

_NAME = regex(r"[\w][\w.:/\[\]\"#-]*")
_VARIABLE = regex(r"[A-Za-z_]\w*")
_NAMESPACE = regex(r"[a-z0-9][a-z0-9-]*")
_URL = regex(r"https?://([^\s/?#\[\]]*@)?([\w.-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?(/[\w.~%@:+/-]*)?", re.ASCII)
_LABELS = regex(r'(\s*\w+\s*(=|!=|=~|!~)\s*"(\\.|[^"\\])*"\s*(,|\Z))+')
_LIBRARIES = {"kubernetes": ("kubernetes",), "aws": ("boto3",), "sql": ("psycopg", "pymysql"), "prometheus": ()}
_NEEDS = {"context": "kubernetes", "namespace": "kubernetes", "profile": "aws", "region": "aws", "series": "prometheus"}

_OPTIONS = (
    click.option("--kubernetes", is_flag=True, help="Read the cluster of the kubeconfig's context."),
    click.option("--context", metavar="NAME", help="The kubeconfig's context. Default: the current one."),
    click.option("--namespace", multiple=True, metavar="NAME", help="Read only this namespace. Default: all."),
    click.option("--aws", is_flag=True, help="Read Lambda, ECS and RDS in one region."),
    click.option("--profile", metavar="NAME", help="The AWS profile."),
    click.option("--region", metavar="NAME", help="The AWS region. Default: the profile's."),
    click.option(
        "--sql",
        multiple=True,
        metavar="NAME=ENV_VAR",
        help="Ask this database or pooler itself, by the DSN in that environment variable.",
    ),
    click.option("--prometheus", metavar="URL", help="Read the exporters' history. A token goes in PROMETHEUS_TOKEN."),
    click.option(
        "--series",
        multiple=True,
        metavar="NAME=LABELS",
        help="Which series in Prometheus are this database's or pooler's: orders='job=\"pg\"'.",
    ),
    click.option(
        "--days",
        type=click.IntRange(0, 14),
        default=14,
        metavar="N",
        help="How much history to read from CloudWatch and Prometheus. Default: 14.",
    ),
    click.option(
        "--timeout",
        type=click.IntRange(1, 3600),
        default=15,
        metavar="SECONDS",
        help="How long to wait for each answer. Default: 15.",
    ),
)


def live_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the flags, and hands them on as one parameter, `live`, which is None when they name no source."""

    @wraps(command)
    def with_sources(*arguments: Any, timeout: int, days: int, **options: Any) -> Any:
        flags = {name: options.pop(name) for name in (*_LIBRARIES, *_NEEDS)}
        return command(*arguments, live=_sources(flags, timeout, days), **options)

    return with_options(with_sources, _OPTIONS)


def _sources(flags: dict[str, Any], timeout: int, days: int) -> "Sources | None":
    for flag, source in _NEEDS.items():
        if flags[flag] and not flags[source]:
            raise UsageError(f"--{flag} has no effect without --{source}. Add that, or leave it out.")
    named = [source for source in _LIBRARIES if flags[source]]
    if not named:
        return None
    _prepare_libraries(named)
    from connguard.live.sources import Account, Cluster, Sources, SqlServer

    if not all(map(_NAMESPACE.fullmatch, flags["namespace"])):
        raise UsageError("--namespace takes one namespace's name. Repeat the flag for several.")
    kubeconfig = os.environ.get("KUBECONFIG") or "~/.kube/config"
    cluster = Cluster(kubeconfig, flags["context"], tuple(dict.fromkeys(flags["namespace"])))
    return Sources(
        cluster if flags["kubernetes"] else None,
        Account(flags["profile"], flags["region"]) if flags["aws"] else None,
        tuple(SqlServer(name, dsn) for name, dsn in _dsns(flags["sql"]).items()),
        timeout,
        _prometheus(flags["prometheus"], flags["series"], days) if flags["prometheus"] else None,
        days,
    )


def _prometheus(url: str, series: Sequence[str], days: int) -> "Prometheus":
    """The URL may hold a password, so it is not quoted."""
    from connguard.live.sources import Prometheus

    token = os.environ.get("PROMETHEUS_TOKEN", "").strip()
    pairs = [(name, labels.strip().strip("{}")) for name, _, labels in (each.partition("=") for each in series)]
    if not _URL.fullmatch(url):
        raise UsageError("--prometheus takes a URL such as https://prometheus.example.com, with no query.")
    if not re.fullmatch(r"[!-~]*", token):
        raise UsageError("PROMETHEUS_TOKEN has characters that no token has. Export the token alone.")
    if not days:
        raise UsageError("--prometheus reads only history, which --days 0 turns off. Leave one of them out.")
    if not all(_NAME.fullmatch(name) and _LABELS.fullmatch(labels) for name, labels in pairs):
        raise UsageError("""--series takes NAME=LABELS, such as orders='job="postgres",namespace="shop"'.""")
    return Prometheus(url, token, tuple(pairs))


def _prepare_libraries(sources: Sequence[str]) -> None:
    import logging

    for source in sources:
        if missing := [name for name in _LIBRARIES[source] if not find_spec(name)]:
            raise UsageError(
                f"--{source} needs {' and '.join(missing)}. Install the extra connguard[live]: "
                "run `pip install '.[live]'` in a checkout of connguard."
            )
    logging.basicConfig(handlers=[logging.NullHandler()])  # what they log may quote a credential


def _dsns(arguments: Sequence[str]) -> dict[str, str]:
    """A wrong argument may well be the DSN itself, so it is not quoted."""
    dsns: dict[str, str] = {}
    for argument in arguments:
        name, _, variable = argument.partition("=")
        if "://" in argument or not (_NAME.fullmatch(name) and _VARIABLE.fullmatch(variable)):
            raise UsageError("--sql takes NAME=ENV_VAR. Put the DSN in an environment variable, and give its name.")
        if not os.environ.get(variable, "").strip():
            raise UsageError(f"the variable that --sql names for {name} is empty or not set. Export the DSN in it.")
        if name in dsns:
            raise UsageError(f"--sql names {name} twice. Give one DSN for it.")
        dsns[name] = os.environ[variable]
    return dsns
