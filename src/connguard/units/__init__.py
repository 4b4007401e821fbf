"""Finds the units of a scan, has each one read into facts, and groups them into environments."""

from dataclasses import replace

from connguard.config import Config
from connguard.files.tree import Tree
from connguard.model.facts import Alias, Environment, Service, Template
from connguard.model.findings import Finding, distinct
from connguard.model.request import Request
from connguard.units.deploy_time.widening import Widener
from connguard.units.environments.grouping import environments_of
from connguard.units.environments.layout import Layout
from connguard.units.unread import not_read


def read_environments(tree: Tree, config: Config, request: Request) -> tuple[list[Environment], list[Finding]]:
    """The findings are those that belong to no unit."""
    layout = Layout(tree, config, request)
    environments: list[Environment] = []
    findings: list[Finding] = []
    groups, widener = layout.groups(), Widener(layout.scope)
    findings += not_read(layout.scope, (unit for group in groups for unit in group.units), layout.findings, config)
    for group in groups:
        if any(not isinstance(fact, Alias | Service | Template) for unit in group.units for fact in unit.facts):
            made, remarks = environments_of(group.name, widener.widened(group.name, group.units))
            for environment in made:
                key = environment.name if environment.name in layout.entries else group.name
                environments.append(replace(environment, configured_as=key, unassigned=group.unassigned))
            findings += () if group.unassigned else remarks
    return environments, distinct((*findings, *layout.findings, *widener.notes))
