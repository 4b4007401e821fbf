"""Ceilings of RDS and Aurora, which follow a memory figure that AWS does not publish."""

import math
from collections.abc import Mapping

from connguard.capacity.ceilings.figures import estimate, family_of, row_for, unknown_ceiling
from connguard.capacity.ceilings.formula import evaluate
from connguard.capacity.ceilings.machines import GIB, Machine
from connguard.catalog import table
from connguard.model.ranges import Range
from connguard.model.source import Source

MEMORY = "DBInstanceClassMemory"
HOW = "between a safe estimate of its usable memory and its nominal memory"


def formula_ends(formula: str, machine: Machine | None, variables: Mapping[str, int]) -> tuple[int, int]:
    """Raises FormulaError."""
    if machine is None:
        return (value := evaluate(formula, variables)), value
    facts, nominal = table("ceilings")["rds"]["memory"], int(machine.memory * GIB)
    safe = nominal * facts["usable_percent"] // 100 - facts["overhead_mib"] * 2**20
    known = {**variables, "DBInstanceVCPU": machine.vcpus} if machine.vcpus else variables
    trials = ((safe, math.log2), (nominal, math.log2), (nominal, _rounded_log))
    values = [evaluate(formula, {**known, MEMORY: memory}, log) for memory, log in trials]
    return min(values), max(values)


def _rounded_log(number: float) -> float:
    return round(math.log2(number))


def class_default(name: str, machine: Machine, engine: str, source: Source | None) -> Range | None:
    facts = table("ceilings")["rds"]
    if engine == "aurora-mysql":
        figure = evaluate(facts["aurora_mysql"]["formula"], {MEMORY: int(machine.memory * GIB)}, _rounded_log)
        return estimate(figure, figure, f"Aurora MySQL on {name}", source) if figure > 0 else None
    if engine not in facts["formulas"]:
        return None
    low, high = formula_ends(facts["formulas"][engine], machine, {})
    return estimate(low, high, f"{engine} on {name}" + (f", {HOW}" if low < high else ""), source)


def serverless_machine(most_acu: float) -> Machine:
    return Machine("RDS", most_acu * table("ceilings")["rds"]["serverless"]["gib_per_acu"], 0)


def serverless_default(engine: str | None, least_acu: float | None, most_acu: float, source: Source | None) -> Range:
    facts, family = table("ceilings")["rds"]["serverless"], family_of(engine)
    whose = f"Aurora Serverless v2 with at most {most_acu:g} ACU"
    if family is None or (figure := row_for(facts[family], most_acu)) is None:
        return unknown_ceiling(f"no default is known for {whose}", source)
    if family == "mysql":
        return estimate(figure, figure, whose, source)
    line, small = facts["postgres_between"], facts["postgres_low_minimum"]
    if most_acu not in dict(facts[family]):
        figure = min(int(line["tenths_per_acu"] * most_acu - line["less_tenths"]) // 10, facts[family][-1][1])
    if figure <= small["cap"] or (least_acu is not None and least_acu > small["acu"]):
        return estimate(figure, figure, whose, source)
    whose += f", held to {small['cap']:,} when the minimum is {small['acu']} ACU or less"
    return estimate(small["cap"], figure if least_acu is None else small["cap"], whose, source)
