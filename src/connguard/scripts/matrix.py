"""The jobs that a CI matrix makes."""

from collections.abc import Mapping
from itertools import islice, product

from connguard.model.errors import UnreadableError
from connguard.model.values import Map, Value
from connguard.scripts.shell.assignments import Scope

_MOST_JOBS = 256  # GitHub's own limit
_Job = dict[str, Value]


def jobs_of(node: Value) -> tuple[list[Scope], bool]:
    """The variables of each job, and whether there may be more jobs than those."""
    matrix, prefix = node.get("strategy", "matrix"), "matrix."
    if matrix.text() or any(axis.text() for axis in matrix.entries().values()):
        return [{}], True
    if rows := node.get("parallel", "matrix").elements():  # GitLab
        jobs, prefix = [job for row in rows for job in _product(row.entries())], ""
    elif matrix.entries() and all(isinstance(row, Map) for row in matrix.entries().values()):  # Azure
        jobs, prefix = [dict(row.entries()) for row in matrix.entries().values()], ""
    else:
        jobs = _github(matrix)
    if len(jobs) > _MOST_JOBS:
        raise UnreadableError(f"its matrix is past the limit of {_MOST_JOBS} jobs", matrix.source)
    return [_variables(job, prefix) for job in jobs] or [{}], False


def _product(axes: Mapping[str, Value]) -> list[_Job]:
    rows = islice(product(*(axis.elements() or [axis] for axis in axes.values())), _MOST_JOBS + 1)
    return [dict(zip(axes, row, strict=True)) for row in rows] if axes else []


def _github(matrix: Value) -> list[_Job]:
    axes = {name: axis for name, axis in matrix.entries().items() if name not in ("include", "exclude")}
    jobs, added = _product(axes), []
    for extra in (each.entries() for each in matrix.child("include").elements()):
        fitting = [job for job in jobs if all(job[k].spelling() == v.spelling() for k, v in extra.items() if k in axes)]
        for job in fitting:
            job.update(extra)
        added += [] if fitting else [dict(extra)]
    return [*jobs, *added]


def _variables(job: _Job, prefix: str) -> Scope:
    inner = {f"{name}.{key}": item for name, value in job.items() for key, item in value.entries().items()}
    return {prefix + name: [value] for name, value in (job | inner).items()}
