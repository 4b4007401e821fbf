"""The environments of one run, where a CDK app makes its stacks once for each."""

from collections.abc import Callable, Sequence

from connguard.catalog.environments import PRODUCTION, canonical, listed
from connguard.model.patterns import regex
from connguard.programs.cdk import is_stack
from connguard.programs.inputs import names_a_stage
from connguard.programs.things import Thing

EnvironmentIn = Callable[[str], str]  # the environment that a name holds; empty if none
_WORD = regex(r"[A-Z]?[a-z]+\d*|[A-Z]+\d*(?![a-z])|\d+")


def by_environment(things: Sequence[Thing], stage: str, environment_in: EnvironmentIn) -> dict[str, list[Thing]]:
    """What is in a stack that names no environment is in all of them."""
    stacks = [thing for thing in things if thing.is_construct and is_stack(thing)]
    names = {stack: environment_in("-".join(stack.path)) or _stated(stack, environment_in) for stack in stacks}
    _name_twins(names, environment_in)
    found = list(dict.fromkeys(filter(None, names.values())))
    if len(found) < 2:
        is_general = found and (found[0] == PRODUCTION or (all(names.values()) and found[0] not in listed("everyday")))
        return {stage or (found[0] if is_general else ""): list(things)}

    def name_of(thing: Thing) -> str:
        """A pipeline's stack holds those that it deploys, so the innermost counts."""
        return next((names[one] for one in reversed(thing.lineage) if names.get(one)), "")

    return {name: [thing for thing in things if name_of(thing) in ("", name)] for name in found}


def _stated(stack: Thing, environment_in: EnvironmentIn) -> str:
    for key, value in stack.props.entries().items():
        if (text := value.text()) and names_a_stage(key):
            return environment_in(text) or canonical(text.lower())
        if text and key in ("stackName", "stack_name") and (name := environment_in(text)):
            return name
    return ""


def _name_twins(names: dict[Thing, str], environment_in: EnvironmentIn) -> None:
    """Beside Api-prod, an Api-beta of the same class is in beta. Beside Api-dev alone, Api is in production."""
    stated = {stack: name for stack, name in names.items() if name}
    for stack in (stack for stack, name in names.items() if not name):
        twins = {other: name for other, name in stated.items() if _class_of(other) == _class_of(stack)}
        for other in twins:
            own, theirs = ([word.lower() for word in _WORD.findall("-".join(one.path))] for one in (stack, other))
            extra = [word for word in own if word not in theirs]
            if all(environment_in(word) for word in theirs if word not in own) and len(extra) < 2:
                unnamed = "default" if PRODUCTION in twins.values() else PRODUCTION
                names[stack] = extra[0] if extra else unnamed


def _class_of(stack: Thing) -> object:
    return stack.own.source
