"""The units of one environment, split where some of them deploy the same thing."""

from collections.abc import Sequence

from connguard.model.facts import Environment, Unit
from connguard.model.findings import Declaration, Finding, Kind, gap
from connguard.model.names import some_of
from connguard.model.rules import Rule
from connguard.units.environments.splitting import Variant, split
from connguard.units.environments.things import kept_apart, members_of
from connguard.units.found import Found
from connguard.units.path_words import DEFAULT


def environments_of(name: str, units: Sequence[Found]) -> tuple[list[Environment], list[Finding]]:
    members = members_of(units)
    variants = sorted(split(members), key=lambda variant: bool(_labels(variant, name)))
    environments: dict[str, Environment] = {}
    for number, variant in enumerate(variants, 1):
        labels = _labels(variant, name)
        title = "/".join(labels if name == DEFAULT and labels else [name, *labels])
        title += f"#{number}" if title in environments else ""
        chosen = [units[index] for index in sorted(variant.members)]
        made = [Unit(unit.plan.label, facts, unit.why) for unit, facts in zip(chosen, kept_apart(chosen), strict=True)]
        site, cluster_of = "/".join((name, *variant.site)), name if variant.is_cluster else ""
        environments[title] = Environment(title, made, name, site=site, cluster_of=cluster_of)
    findings = []
    if len(variants) > 1:
        message = f"{some_of(environments, 6)} deploy some of the same things, so each is judged on its own."
        if copies := [member.plan.label for member in members if member.is_copy]:
            message += f" What has no namespace, such as {copies[0]}, is taken for a copy. If it runs too, give it one."
        findings.append(Finding(Kind.NOTE, Rule.INFERRED_ENVIRONMENTS, name, message))
    if not all(variant.exhaustive for variant in variants):
        message = f"{name} has too many alternatives to judge every combination. Say which paths are deployed together."
        closed_by = Declaration("environments", name, (("paths", '["<folder>"]'),))
        findings.append(gap(Rule.TOO_MANY_ALTERNATIVES, name, message, None, closed_by))
    return list(environments.values()), findings


def _labels(variant: Variant, environment: str) -> list[str]:
    return [label for label in variant.labels if label not in ("", environment)]
