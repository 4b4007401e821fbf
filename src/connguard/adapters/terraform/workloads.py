"""What every Terraform workload has in common."""

from connguard.catalog import table
from connguard.model.address import Address
from connguard.model.facts import Scale, Workload
from connguard.model.patterns import regex
from connguard.model.ranges import Range
from connguard.model.values import Value
from connguard.terraform.interface import Resource

_MODULE = regex(r'(?:^|\.)module\.([\w-]+)(?:\["([^"]*)"\])?')
_KEY = regex(r'\["([^"]*)"\]$')


def workload(resource: Resource, kind: str, name: Value, instances: Range | Scale, scope: str = "") -> Workload:
    """Scalers find it by reference or by name. `scope` is its cluster or region, when that is known."""
    by_name = Address(kind, name.spelling(), scope)
    return Workload(
        resource.id,
        name.text() or label_of(resource),
        kind,
        resource.source,
        instances,
        addresses=(resource.at(), by_name) if by_name.name else (resource.at(),),
        identity=by_name if name.text() else None,
    )


def label_of(resource: Resource) -> str:
    """The label in the file; in place of one that says nothing, its for_each key or its nearest module's name."""
    keys, generic = _KEY.findall(resource.address), table("terraform")["generic_labels"]
    if resource.name not in generic:
        return ".".join((resource.name, *keys))
    modules = [key or module for module, key in _MODULE.findall(resource.address)]
    return next((name for name in (*keys, *reversed(modules)) if name not in generic), resource.name)
