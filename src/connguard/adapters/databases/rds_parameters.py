"""Parameter groups of RDS and Aurora, and the ceiling that they give an instance."""

from collections.abc import Callable

from connguard.adapters.terraform.resource_names import referent
from connguard.capacity.ceilings.figures import LABEL, unknown_ceiling
from connguard.capacity.ceilings.formula import FormulaError
from connguard.capacity.ceilings.machines import GIB, Machine, machine_named
from connguard.capacity.ceilings.rds import HOW, formula_ends
from connguard.capacity.server_settings import Unseen, for_any, named_blocks, unseen
from connguard.model.ranges import Range
from connguard.model.source import Origin
from connguard.model.values import ABSENT, Map, Unknown, Value
from connguard.terraform.interface import Root

_READ = (LABEL, "superuser_reserved_connections", "reserved_connections", "rds.rds_reserved_connections")


def group_settings(name: Value, root: Root, group_type: str = "aws_db_parameter_group") -> Value:
    if isinstance(name, Unknown) and name.options:
        return one_of_settings(name, [group_settings(option, root, group_type) for option in name.options])
    if not name.present or name.text() == "" or name.spelling().startswith("default."):
        return ABSENT
    if group := referent(name, root, group_type, "name"):
        return named_blocks(group.body.child("parameter").elements())
    if isinstance(name, Unknown):
        return unseen(name)
    return Unseen("its parameter group", "is not in this Terraform root", name.source)


def one_of_settings(why: Unknown, alternatives: list[Value]) -> Value:
    options = {name: tuple(settings.child(name) for settings in alternatives) for name in _READ}
    return Map(
        {
            name: (Unknown if name == LABEL else Unseen)(why.name, why.why, why.source, options=values)
            for name, values in options.items()
            if any(value.present for value in values)
        }
    )


def rds_ceiling(settings: Value, body: Value, machine: Machine | None, default: Callable[[], Range]) -> Range:
    def of_one(setting: Value) -> Range:
        if not setting.present:
            return default()
        if setting.text() is None or setting.integer() is not None:
            return setting.count(LABEL).from_zero()
        return _formula(setting, body, machine)

    return for_any(settings.child(LABEL), of_one)


def class_machine(instance_class: Value) -> Machine | None:
    return machine_named(instance_class.text() or "")


def _formula(setting: Value, body: Value, machine: Machine | None) -> Range:
    storage, port = body.child("allocated_storage").integer(), body.child("port").integer()
    variables = {"AllocatedStorage": storage and storage * GIB, "EndPointPort": port}
    try:
        low, high = formula_ends(setting.spelling(), machine, {name: n for name, n in variables.items() if n})
    except FormulaError as error:
        return unknown_ceiling(f"its formula {error}", setting.source)
    note = "a formula" if low == high else f"a formula on {machine.memory if machine else 0:g} GiB, {HOW}"
    origin = setting.source.origin if setting.source else Origin.WRITTEN
    return Range(max(low, 0), max(high, 0), origin, LABEL, setting.source, note)
