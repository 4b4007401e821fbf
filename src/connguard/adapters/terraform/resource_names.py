"""How Terraform resources of one root name each other."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from connguard.adapters.terraform.references import referenced
from connguard.model.address import Address
from connguard.model.facts import Alias
from connguard.model.values import ABSENT, Unknown, Value
from connguard.terraform.interface import Resource, Root


def name_of(resource: Resource, attribute: str) -> str:
    return resource.body.child(attribute).text() or resource.name


def named(kind: str, name: Value, key: str = "") -> tuple[Address, ...]:
    """The address of a name, an ARN or a connection name, if it is known."""
    return (Address(kind, _last_part(name), key=key),) if name.text() else ()


def pointing(kind: str, name: Value) -> tuple[Address, ...]:
    """Where an argument that names another resource leads, the most direct reference first."""
    return (*name.refs, *named(kind, name))


def referent(value: Value, root: Root, resource_type: str, attribute: str) -> Resource | None:
    """The resource that a value refers to, or whose `attribute` it spells."""
    referred = referenced(value, root, resource_type)
    spelling = _last_part(value)
    if len(referred) == 1 or not spelling:
        return next(iter(referred), None)
    if referred:
        return next((each for each in referred if _last_part(each.body.child(attribute)) == spelling), referred[0])
    return _by_name(root, resource_type, attribute).get(spelling)


@lru_cache(maxsize=64)
def _by_name(root: Root, resource_type: str, attribute: str) -> dict[str, Resource]:
    return {_last_part(each.body.child(attribute)): each for each in reversed(root.resources(resource_type))}


def parts_of(owner: Resource, attribute: str, root: Root, part_type: str, argument: str) -> Sequence[Resource]:
    """The resources whose `argument` names the owner."""
    return _by_owner(root, owner.type, attribute, part_type, argument).get(owner.id, ())


@lru_cache(maxsize=16)
def _by_owner(root: Root, owner_type: str, attribute: str, part_type: str, argument: str) -> dict[str, list[Resource]]:
    parts = defaultdict(list)
    for part in root.resources(part_type):
        if owner := referent(part.body.child(argument), root, owner_type, attribute):
            parts[owner.id].append(part)
    return parts


def _last_part(name: Value) -> str:
    return name.spelling().rpartition(":")[2].lower()


def leading(addresses: tuple[Address, ...], resource: Resource, to: tuple[Address, ...]) -> Alias:
    """Lets references to `addresses` arrive at `to`."""
    return Alias(addresses, lambda: Unknown(resource.address, "is known only after apply", resource.source, to))


def chain_above(replica: Resource, root: Root, argument: str, attribute: str) -> list[Resource]:
    """An instance, then each primary above it that is in this root."""
    chain = [replica]
    while (name := chain[-1].body.child(argument)).present:
        above = referent(name, root, replica.type, attribute)
        if above is None or any(above.id == each.id for each in chain):
            break
        chain.append(above)
    return chain


def inherited(chain: Sequence[Resource], attribute: str) -> Value:
    return next((value for each in chain if (value := each.body.child(attribute)).present), ABSENT)
