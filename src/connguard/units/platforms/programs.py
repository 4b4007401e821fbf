"""The units of CDK, Pulumi and SST programs: one for each stage or stack."""

import gc
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from connguard.adapters.apps.deployment import Deployment, Variables, not_deployed
from connguard.catalog import Row, table
from connguard.config import Config
from connguard.files.kept import kept
from connguard.files.tree import Tree, folder_of, is_within, join
from connguard.model.errors import UnreadableError
from connguard.model.facts import Fact
from connguard.model.findings import Finding, unreadable
from connguard.model.values import Scalar, Value
from connguard.units.deploy_time.deployers import has_scripts
from connguard.units.find.scope import Scope, kept_by_scope
from connguard.units.path_words import environment_in
from connguard.units.synthesized import configured_paths, output_of

if TYPE_CHECKING:
    from connguard.programs.outcome import Launch, Outcome
    from connguard.programs.program import Program

_SOURCE = (".ts", ".js", ".mjs", ".py")


def find_programs(scope: Scope, config: Config) -> Iterator[Deployment]:
    """One that cannot be followed, such as a program in Go, yields nothing and is named as a file without a reader."""
    files = program_files(scope)
    started = _started_by_scripts(scope)
    for tool in table("programs")["tools"] if files or started else ():
        own = {path: folder_of(path) for path in files if re.fullmatch(tool["file"], path.rpartition("/")[2])}
        own |= started if tool["program"] == "cdk" else {}
        for path in own:
            if path.endswith("cdk.json") and _is_output_named(scope, config, path):
                yield not_deployed(tool["title"], path, "its synthesized output is read in its place")
                continue
            try:
                yield from _deployments(scope, config, path, tool, own)
            except UnreadableError as error:
                broken = unreadable(error.source.file if error.source else path, error.cause, error.source)
                yield Deployment(tool["title"], path, partial(_gap, broken))


def program_files(scope: Scope) -> list[str]:
    return list(filter(re.compile(table("apps")["deploying_programs"]).search, scope.files))


@kept_by_scope
def _started_by_scripts(scope: Scope) -> dict[str, str]:
    """Apps without a cdk.json, which `cdk --app` names, each with the folder in which it runs."""
    if not has_scripts(scope):
        return {}
    from connguard.formats.fragments import joined
    from connguard.scripts import index

    found = {}
    for call in index.running(scope.tree, "cdk", "--app"):
        folder = call.path(scope.tree, Scalar("."), scope.tree.is_folder)
        apps = call.arguments(table("programs")["tools"][0]["switches"]).all("--app")
        names = (word for app in apps for word in joined(app).spelling().split())
        for path in (call.path(scope.tree, Scalar(name), scope.holds) for name in names if name.endswith(_SOURCE)):
            if path and folder and not scope.holds(join(folder, "cdk.json")):
                found[path] = folder
    return found


def _is_output_named(scope: Scope, config: Config, app: str) -> bool:
    output = output_of(scope.tree, app)
    return any(is_within(path, output) for path in (*scope.named, *configured_paths(config)))


def _deployments(scope: Scope, config: Config, path: str, tool: Row, folders: dict[str, str]) -> Iterator[Deployment]:
    from connguard.programs.facts import facts_of

    environments = config.top.child("environments").entries()
    configured = {name: entry.child("env") for name, entry in environments.items() if entry.child("env").present}
    program = tool["program"], folders[path]

    def read(name: str, outcome: "Outcome", env: Variables) -> Iterator[Fact]:
        if not outcome.asked.isdisjoint(env):
            outcome = kept(scope.tree, path, _outcome_under, *program, outcome.launch, dict(env), name) or outcome
        return facts_of(scope.tree, path, tool["library"], outcome)

    for name, detail, outcome in kept(scope.tree, path, _outcomes, *program, tuple(folders.values()), configured):
        yield Deployment(tool["title"], path, partial(read, name, outcome), name, detail)


def _outcomes(
    tree: Tree, path: str, tool: str, folder: str, folders: Sequence[str], configured: Mapping[str, Value]
) -> list[tuple[str, str, "Outcome"]]:
    outcomes = list(_program(tree, path, tool, folder).outcomes(folders, configured))
    gc.collect(0)  # the interpreter's scopes hold one another, and a repository may have a hundred programs
    return outcomes


def _outcome_under(
    tree: Tree, path: str, tool: str, folder: str, launch: "Launch", env: Variables, environment: str
) -> "Outcome | None":
    return _program(tree, path, tool, folder).outcome_under(launch, env, environment)


def _program(tree: Tree, path: str, tool: str, folder: str) -> "Program":
    from connguard.clients.source.project import project_at
    from connguard.programs.program import Program

    row = next(row for row in table("programs")["tools"] if row["program"] == tool)
    return Program(project_at(tree, folder).imports, path, folder, row, environment_in)


def _gap(finding: Finding, env: object) -> list[Finding]:
    return [finding]
