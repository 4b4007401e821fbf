"""Units that have been read, grouped into environments."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from connguard.model.facts import Alias, Database, Environment, Fact, Scaler, Unit, Unread, Workload
from connguard.model.findings import Declaration, Finding, Kind, gap
from connguard.model.names import some_of
from connguard.model.rules import Rule
from connguard.units.environments.splitting import Member, Variant, split
from connguard.units.path_words import DEFAULT
from connguard.units.plan import Plan, Tool


@dataclass(slots=True)
class Found:
    plan: Plan
    facts: Sequence[Fact]
    deployed_elsewhere: Sequence[Fact] = ()  # those of `facts` that stand for its Flux and Argo CD objects
    deploys: set[Hashable] = field(init=False)  # no other unit of its environment may deploy any of these
    is_copy: bool = False  # see Member

    def __post_init__(self) -> None:
        self.deploys = {key for fact in self.facts if (key := _identity(fact))}
        if self.plan.tool is Tool.TERRAFORM:
            self.deploys.add(self.plan.path)

    def member(self) -> Member:
        configures = frozenset(key for fact in self.facts for key in _settings(fact))
        return Member(self.plan.place, frozenset(self.deploys), configures, bool(self.plan.environment), self.is_copy)


def _identity(fact: Fact) -> Hashable:
    identity = fact.identity if isinstance(fact, Workload | Database) else None
    if identity is None or "${" in identity.name:
        return None
    return identity._replace(scope="") if identity.scope == "default" else identity


def _settings(fact: Fact) -> Sequence[Hashable]:
    if isinstance(fact, Alias):
        return fact.addresses[:1]
    return (fact.id,) if isinstance(fact, Scaler | Unread) else ()


def environments_of(name: str, units: Sequence[Found]) -> tuple[list[Environment], list[Finding]]:
    """One environment, or several if some of its units deploy the same thing."""
    variants = sorted(split([unit.member() for unit in units]), key=lambda variant: bool(_labels(variant, name)))
    made = [Unit(unit.plan.label, unit.facts) for unit in units]
    environments: dict[str, Environment] = {}
    for number, variant in enumerate(variants, 1):
        labels = _labels(variant, name)
        title = "/".join(labels if name == DEFAULT and labels else [name, *labels])
        title += f"#{number}" if title in environments else ""
        environments[title] = Environment(title, [made[index] for index in sorted(variant.members)], name)
    findings = []
    if len(variants) > 1:
        message = f"{some_of(environments, 6)} deploy some of the same things, so each is judged on its own."
        if copies := [unit.plan.label for unit in units if unit.is_copy]:
            message += (
                f" What has no namespace, such as {copies[0]}, is taken for a copy. If it runs too, give `paths`."
            )
        findings.append(Finding(Kind.NOTE, Rule.INFERRED_ENVIRONMENTS, name, message))
    if not all(variant.exhaustive for variant in variants):
        message = f"{name} has too many alternatives to judge every combination. Say which paths are deployed together."
        findings.append(gap(Rule.TOO_MANY_ALTERNATIVES, name, message, None, naming(name, "<folder>")))
    return list(environments.values()), findings


def _labels(variant: Variant, environment: str) -> list[str]:
    return [label for label in variant.labels if label not in ("", environment)]


def naming(environment: str, path: str) -> Declaration:
    return Declaration("environments", environment, (("paths", f'["{path}"]'),))
