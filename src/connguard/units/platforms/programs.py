"""The units of CDK, Pulumi and SST programs: one for each stage or stack."""

import re
from collections.abc import Iterator
from functools import partial

from connguard.adapters.apps.deployment import Deployment, not_deployed
from connguard.catalog import Row, table
from connguard.config import Config
from connguard.files.tree import folder_of, is_within
from connguard.model.errors import UnreadableError
from connguard.model.findings import Finding, unreadable
from connguard.units.find.scope import Scope
from connguard.units.path_words import environment_in
from connguard.units.synthesized import configured_paths, output_of

_MAY_BE_ONE = ("cdk.json", "cdktf.json", "Pulumi.yaml", "Pulumi.yml", "sst.config.ts", "sst.config.js")


def find_programs(scope: Scope, config: Config) -> Iterator[Deployment]:
    """One that cannot be followed, such as a program in Go, yields nothing and is named as a file without a reader."""
    files = [path for path in scope.files if path.endswith(_MAY_BE_ONE)]
    for tool in table("programs")["tools"] if files else ():
        own = [path for path in files if re.fullmatch(tool["file"], path.rpartition("/")[2])]
        for path in own:
            if path.endswith("cdk.json") and _is_output_named(scope, config, path):
                yield not_deployed(tool["title"], path, "its synthesized output is read in its place")
                continue
            try:
                yield from _deployments(scope, config, path, tool, [folder_of(one) for one in own])
            except UnreadableError as error:
                yield Deployment(tool["title"], path, partial(_gap, unreadable(path, error.cause, error.source)))


def _is_output_named(scope: Scope, config: Config, app: str) -> bool:
    output = output_of(scope.tree, app)
    return any(is_within(path, output) for path in (*scope.named, *configured_paths(config)))


def _deployments(scope: Scope, config: Config, path: str, tool: Row, folders: list[str]) -> list[Deployment]:
    from connguard.clients.source.project import project_at
    from connguard.programs.program import Program

    environments = config.top.child("environments").entries()
    configured = {name: entry.child("env") for name, entry in environments.items() if entry.child("env").present}
    program = Program(project_at(scope.tree, folder_of(path)).imports, path, tool, environment_in)
    return list(program.deployments(folders, configured))


def _gap(finding: Finding, env: object) -> list[Finding]:
    return [finding]
