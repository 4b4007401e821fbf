"""The memory and CPUs behind an RDS class, a Cloud SQL tier or an Azure SKU."""

from typing import NamedTuple

from connguard.catalog import table
from connguard.model.patterns import regex

GIB = 2**30

_RDS_CLASS = regex(r"db\.(?P<family>[a-z0-9]+)\.(?P<size>micro|small|medium|large|(?P<times>\d{1,2})?xlarge)")
_CUSTOM_TIER = regex(r"db-custom-(?:n4-)?(?P<vcpus>\d{1,3})-(?P<mib>\d{1,7})")
_SIZED_TIER = regex(r"(?P<series>db-.+)-(?P<vcpus>\d{1,3})")
_AZURE_SKU = regex(r"(?:(?:b|gp|mo)_)?standard_(?P<size>(?P<series>[bde])(?P<vcpus>\d{1,3})[a-z]*)(?:_v\d)?")


class Machine(NamedTuple):
    provider: str
    memory: float  # nominal, in GiB
    vcpus: int


def machine_named(name: str) -> Machine | None:
    name = name.strip().lower()
    return _rds(name) or _cloud_sql(name) or _azure(name)


def _rds(name: str) -> Machine | None:
    if not (found := _RDS_CLASS.fullmatch(name)):
        return None
    facts, family, size = table("ceilings")["rds"], found["family"], found["size"]
    vcpus = {"medium": 1, "large": 2}.get(size, 4 * int(found["times"] or 1))
    if family.startswith("t"):
        memory = facts["burstable"].get(size)
        return Machine("RDS", memory, vcpus if size.endswith("xlarge") else 2) if memory else None
    prefixes = [prefix for prefix in facts["gib_per_vcpu"] if family.startswith(prefix)]
    if not prefixes or size in ("micro", "small") or not vcpus:
        return None
    return Machine("RDS", vcpus * facts["gib_per_vcpu"][max(prefixes, key=len)], vcpus)


def _cloud_sql(name: str) -> Machine | None:
    facts = table("ceilings")["cloud_sql"]
    if tier := facts["tiers"].get(name):
        return Machine("Cloud SQL", tier["memory"], tier["vcpus"])
    if found := _CUSTOM_TIER.fullmatch(name):
        return Machine("Cloud SQL", int(found["mib"]) / 1024, int(found["vcpus"]))
    if (found := _SIZED_TIER.fullmatch(name)) and (each := facts["gib_per_vcpu"].get(found["series"])):
        return Machine("Cloud SQL", each * int(found["vcpus"]), int(found["vcpus"]))
    return None


def _azure(name: str) -> Machine | None:
    if not (found := _AZURE_SKU.fullmatch(name)):
        return None
    facts, vcpus = table("ceilings")["azure"], int(found["vcpus"])
    return Machine("Azure", facts["small"].get(found["size"], vcpus * facts["gib_per_vcpu"][found["series"]]), vcpus)
