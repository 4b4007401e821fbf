"""Whether two units deploy the same thing: one kind, namespace, name and image."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeGuard

from connguard.clients.settings.sql_evidence import has_own_sign
from connguard.clients.settings.unread_inputs import endpoints_among
from connguard.containers.images import is_application, is_bystander
from connguard.files.tree import folder_of
from connguard.model.address import RESOURCE, Address
from connguard.model.facts import Alias, Database, Fact, Pooler, Scaler, Template, Unread, Workload
from connguard.scripts.kinds import is_script
from connguard.units.environments.by_path import is_idle, plain_name
from connguard.units.environments.splitting import Member
from connguard.units.found import Found
from connguard.units.path_words import stem
from connguard.units.plan import Tool


def members_of(units: Sequence[Found]) -> list[Member]:
    namesakes: dict[tuple[str, str], list[Workload]] = defaultdict(list)
    for workload in (workload for unit in units for workload in unit.workloads):
        if identity := identity_of(workload):
            namesakes[identity.kind, identity.name].append(workload)
    images: dict[Address | None, set[str]] = defaultdict(set)  # of the workloads that only their images can tell apart
    for workload in (workload for alike in namesakes.values() if alike[1:] for workload in alike):
        images[identity_of(workload)] |= _image_names(workload)

    def keys(workload: Workload) -> set[Hashable]:
        """An image that is not known may be any of them."""
        identity = identity_of(workload)
        if not images.get(identity):
            return {identity} if identity else set()
        return {(identity, each) for each in _image_names(workload) or images[identity]}

    members = []
    for unit in units:
        if is_idle(unit):
            members.append(Member(unit.plan, frozenset()))
            continue
        originals = _originals(unit, namesakes)
        deploys = unit.stands_for.union(*map(keys, filter(_may_matter, (*unit.workloads, *originals))))
        deploys |= {identity for fact in unit.facts if isinstance(fact, Database) and (identity := identity_of(fact))}
        deploys |= {fact.id for fact in unit.facts if _is_release(fact) and endpoints_among(fact.inputs)}
        if unit.plan.tool is Tool.TERRAFORM and not _is_service_template(unit):
            deploys.add(unit.plan.path)
        configures = frozenset(key for fact in unit.facts for key in _settings(fact))
        members.append(Member(unit.plan, frozenset(deploys), configures, bool(originals)))
    return members


def identity_of(fact: Workload | Database) -> Address | None:
    identity = fact.identity
    if identity is None or "${" in identity.name:
        return None
    return identity._replace(scope="") if identity.scope == "default" else identity


def likenesses(units: Iterable[Found]) -> set[object]:
    """What they deploy, whatever the environment: equal for api, api-staging and staging/api."""
    facts = [fact for unit in units for fact in unit.facts]
    identities = (identity_of(fact) for fact in facts if isinstance(fact, Workload))
    releases = {plain_name(fact.name) for fact in facts if _is_release(fact)}
    return {*releases, *((identity.kind, plain_name(identity.name)) for identity in identities if identity)}


def plain_paths(units: Iterable[Found]) -> set[object]:
    """Equal for all units of one root, chart or file, and for deploy.sh and deploy-staging.sh."""
    plans = (unit.plan for unit in units if any(isinstance(fact, Workload | Unread | Database) for fact in unit.facts))
    paths = (plan.path for plan in plans if not plan.parent)
    return {(folder_of(path), plain_name(stem(path))) if is_script(path) else path for path in paths}


def _may_matter(workload: Workload) -> bool:
    """Two caches of one name are not worth two environments."""
    containers = workload.containers
    return not containers or any(not is_bystander(each.image.spelling()) or has_own_sign(each) for each in containers)


def _is_release(fact: Fact) -> TypeGuard[Unread]:
    return isinstance(fact, Unread) and fact.kind == "Helm release"


def _is_service_template(unit: Found) -> bool:
    """A root that only runs what its var file names. One that makes a database too is a whole system."""
    is_system = any(isinstance(fact, Database | Pooler) for fact in unit.facts)
    return bool(unit.workloads) and all(map(identity_of, unit.workloads)) and not is_system


def _settings(fact: Fact) -> Sequence[Hashable]:
    if isinstance(fact, Alias):
        return fact.addresses[:1]
    return (fact.id,) if isinstance(fact, Scaler) or (isinstance(fact, Unread) and endpoints_among(fact.inputs)) else ()


def _originals(unit: Found, namesakes: dict[tuple[str, str], list[Workload]]) -> list[Workload]:
    """Manifests with no namespace are a copy, if another unit deploys each of their workloads in one."""
    if unit.plan.tool in (Tool.TERRAFORM, Tool.TERRAGRUNT):
        return []
    unsaid = ("",) if unit.plan.tool is Tool.FILE else ("", "default")  # a renderer fills that in
    originals = []
    for own in unit.workloads:
        alike = namesakes[own.identity[:2]] if own.identity and own.identity.scope in unsaid else ()
        placed = (other for other in alike if other.namespace not in ("", "default"))
        if not (found := [other for other in placed if _runs_all_of(own, other)]):
            return []
        originals += found
    return originals


def _runs_all_of(workload: Workload, other: Workload) -> bool:
    """Whatever the registry or tag. One sidecar in common, or a placeholder for both images, shows nothing."""
    return all(
        "${" not in own and any(own.endswith(image) or image.endswith(own) for image in _images(other))
        for own in _images(workload)
    )


def _image_names(workload: Workload) -> set[str]:
    """Of its applications, without proxies and agents. None, if one is not known."""
    everything = list(_images(workload))
    names = {image.rpartition("/")[2] for image in list(filter(is_application, everything)) or everything}
    return set() if any("${" in name or not name for name in names) else names


def _images(workload: Workload) -> Iterator[str]:
    for container in workload.containers:
        *path, name = container.image.spelling().split("/")
        yield "/".join(("", *(step for step in path if "." not in step), name.partition("@")[0].partition(":")[0]))


def kept_apart(units: Sequence[Found]) -> Iterator[Sequence[Fact]]:
    """Each unit's facts. Where other things go by one address, each keeps the scalers and templates of its own unit."""
    held = [{address for fact in unit.facts for address in _held(fact)} for unit in units]
    counts = Counter(address for addresses in held for address in addresses)
    for unit, addresses in zip(units, held, strict=True):
        contested = {address[:3] for address in addresses if counts[address] > 1}
        yield [_rescoped(fact, contested, unit) for fact in unit.facts] if contested else unit.facts


def _held(fact: Fact) -> Sequence[Address]:
    if isinstance(fact, Workload) and not fact.unless:
        return [address for address in fact.addresses if address.kind == RESOURCE or address == fact.identity]
    return [address for address in fact.addresses if address.kind == RESOURCE] if isinstance(fact, Template) else ()


def _rescoped(fact: Fact, contested: set[tuple[str, str, str]], unit: Found) -> Fact:
    def own(addresses: Sequence[Address]) -> tuple[Address, ...]:
        """The plain address stays behind it, for a scaler in a file of its own."""
        scoped = (address._replace(scope=unit.plan.label) for address in addresses if address[:3] in contested)
        return (*scoped, *addresses)

    if isinstance(fact, Workload):
        is_repeated = unit.plan.tool is Tool.TERRAFORM and unit.plan.inputs
        id = f"{stem(unit.plan.inputs[-1])}:{fact.id}" if is_repeated else fact.id
        return replace(fact, id=id, addresses=own(fact.addresses), template=own(fact.template))
    if isinstance(fact, Template):
        return replace(fact, addresses=own(fact.addresses))
    return replace(fact, target=own(fact.target)) if isinstance(fact, Scaler) else fact
