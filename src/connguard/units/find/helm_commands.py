"""`helm upgrade` and `helm install` in scripts and pipelines, where they deploy more than the chart's units do.

Such a command may as well be a test's or a laptop's, so it makes a gap and never a unit.
"""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import reduce
from typing import NamedTuple

from connguard.files.tree import Tree, folder_of, join
from connguard.formats.fragments import joined
from connguard.model.facts import Unread, Workload
from connguard.model.findings import Declaration, Finding, gap
from connguard.model.names import some_of
from connguard.model.rules import Rule
from connguard.model.source import Source
from connguard.model.values import Map, Scalar, Value, keyed_leaves
from connguard.render.numbers import digest_of_sizes
from connguard.scripts import index
from connguard.scripts.calls import Call, pairs
from connguard.scripts.shell.assignments import HOLE, likely
from connguard.units.environments.grouping import Found
from connguard.units.find import helm
from connguard.units.find.scope import Scope
from connguard.units.find.variants import SIZING
from connguard.units.path_words import DEFAULT, environment_in

_SWITCHES = (
    r"-i|--(?:install|atomic|wait.*|debug|force.*|devel|create-namespace|cleanup-on-fail|dependency-update|no-hooks"
    r"|re(?:use|set).*-values|skip-.*|dry-run|rollback-on-failure|take-ownership)"
)
_THROWAWAY = ("test", "demo", "local", "ephemeral", "preview", "review", "integration")


class _Command(NamedTuple):
    source: Source
    release: str  # `$` stands for a variable, here and below
    chart: str
    files: list[str]
    settings: dict[str, str]
    environment: str


def find_overrides(scope: Scope, units: Mapping[str, Sequence[Found]], used: Set[str]) -> Iterator[Finding]:
    """`units` are those of each chart that is judged as it stands in the files. `used` are their values files."""
    tree = scope.tree
    commands: dict[tuple[str, str, str], list[_Command]] = defaultdict(list)
    for command in filter(None, map(_command, index.running(tree, "helm3?", "upgrade|install"))):
        for chart in _charts(tree, command, units.keys()) if command.environment not in _THROWAWAY else ():
            commands[command.source.file, chart, command.environment].append(command)
    for (_, chart, environment), own in commands.items():
        judged = [unit for unit in units[chart] if unit.plan.environment in ("", environment)] or units[chart]
        if any(isinstance(fact, Workload | Unread) for unit in judged for fact in unit.facts):
            yield from _gap(tree, chart, own, judged, used)


def _gap(
    tree: Tree, chart: str, commands: Sequence[_Command], units: Sequence[Found], used: Set[str]
) -> Iterator[Finding]:
    raised = {key: value for each in commands for key, value in _raised(tree, chart, each, units, used)}
    releases = {each.release: each for each in commands if "$" not in each.release}
    source, environment = commands[0].source, commands[0].environment
    if len(releases) > len({frozenset(unit.deploys) for unit in units}):
        cause = f"installs {chart} as {some_of(sorted(releases))}, which are not added up"
    elif raised:
        cause = f"gives {chart} values that are not counted: {some_of(sorted(raised))}"
        source = next(iter(raised.values())).source or source
    else:
        return
    entries = ", ".join(_entry(tree, chart, each) for each in releases.values() or commands[:1])
    closed_by = Declaration("environments", environment or DEFAULT, (("helm", f"[{entries}]"),))
    path = commands[0].source.file
    message = f"{path} {cause}. Configure its releases, or exclude it if it deploys nothing that lasts."
    finding = gap(Rule.UNREAD_VALUES, f"{path} {chart} {environment}".strip(), message, source, closed_by)
    finding.inputs = digest_of_sizes([Map(raised), Map({"replicas": Scalar(len(releases))})])
    yield finding


def _entry(tree: Tree, chart: str, command: _Command) -> str:
    sizes = {key: text for key, text in command.settings.items() if _is_sizing(tree, chart, key, text)}
    given = ", ".join(f"{json.dumps(key)}: {'N' if '$' in text else text}" for key, text in sizes.items())
    files = [_file(tree, chart, command, written) or "<file>" for written in command.files]
    fields = {
        "chart": json.dumps(chart),
        "release": "" if "$" in command.release else json.dumps(command.release),
        "values": json.dumps(files) if files else "",
        "set": f"{{{given}}}" if given else "",
    }
    return "{" + ", ".join(f"{key}: {text}" for key, text in fields.items() if text) + "}"


def _raised(
    tree: Tree, chart: str, command: _Command, units: Sequence[Found], used: Set[str]
) -> Iterator[tuple[str, Value]]:
    """What the command may set above what one of the units has."""
    given: dict[str, Value] = {key: Scalar(text, command.source) for key, text in command.settings.items()}
    for file in (_file(tree, chart, command, written) for written in command.files):
        if file and file not in used and not environment_in(file):  # an environment's own is an orphan
            given = {".".join(keys): value for keys, value in keyed_leaves(helm.read(tree, file))} | given
    for key, value in given.items():
        held, number = [_setting(tree, chart, key, unit.plan.inputs) for unit in units], value.integer()
        is_within = all(own.flag() if number is None else number <= (own.integer() or 0) for own in held)
        if _is_sizing(tree, chart, key, value.spelling()) and not is_within:
            yield key, value


def _is_sizing(tree: Tree, chart: str, key: str, text: str) -> bool:
    """A variable may hold anything, so it counts only in place of a number."""
    is_figure = text.isdecimal() or (key.endswith(".enabled") and text.lower() == "true")
    is_open = "$" in text and _setting(tree, chart, key).integer() is not None
    return (is_figure or is_open) and SIZING.search(".".join(key.split(".")[-2:])) is not None


def _setting(tree: Tree, chart: str, key: str, files: Sequence[str] = ()) -> Value:
    strongest_first = (*reversed(files), join(chart, "values.yaml"))
    return reduce(Value.otherwise, (helm.read(tree, file).get(*key.split(".")) for file in strongest_first))


def _file(tree: Tree, chart: str, command: _Command, written: str) -> str | None:
    """The command's working directory is not known."""
    script = command.source.file
    homes = (tree.repository_of(script), folder_of(script), folder_of(chart), chart)
    paths = (tree.resolve(home, written.removeprefix("$/")) for home in homes)
    return next((path for path in paths if path and tree.is_file(path)), None)


def _charts(tree: Tree, command: _Command, charts: Set[str]) -> list[str]:
    """By the end of its path. A variable or `.` is the only chart, and `repository/name` is no folder."""
    written = posixpath.normpath(command.chart)
    if written == "." or "$" in posixpath.basename(written):
        home = folder_of(command.source.file)
        return [home] if home in charts else list(charts) if len(charts) == 1 else []
    tail = re.sub(r"^(?:.*\$/|(?:\.\./)+)", "", written)
    return [chart for chart in sorted(charts) if f"/{chart}".endswith(f"/{tail}")]


def _command(call: Call) -> _Command | None:
    def texts(*flags: str) -> list[str]:
        return [each for value in arguments.all(*flags) for each in likely(joined(value)).replace(HOLE, "$").split(",")]

    arguments = call.arguments(_SWITCHES)
    words = [likely(word).replace(HOLE, "$") for word in arguments.operands if word.text() != "secrets"]
    verb, *operands = words or [""]
    if verb not in ("upgrade", "install") or len(operands) < 2 or arguments.all("--dry-run", "--repo"):
        return None
    given = (pair for name, value in arguments.flags if name.startswith("--set") for pair in pairs(value))
    settings = {key.spelling(): "$" if value.text() is None else value.spelling() for key, value in given}
    files, source = texts("-f", "--values"), Source(call.file, call.source.line if call.source else 1)
    environment = environment_in(call.file, operands[0], *texts("-n", "--namespace", "--kube-context"), *files)
    return _Command(source, operands[0], operands[1], files, settings, environment)
