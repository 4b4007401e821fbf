"""Which paths hold tests, examples or vendored code."""

import re
from functools import cache

from connguard.catalog import table


def skipped_folder(folder: str, top: str) -> str | None:
    """The first folder below `top`, on the way to `folder`, in which nothing is deployed."""
    steps = folder.split("/")
    for depth in range(0 if top == "." else top.count("/") + 1, len(steps)):
        last_two = "/".join(steps[max(depth - 1, 0) : depth + 1])
        if _folders().search(f"{last_two}/", max(last_two.rfind("/"), 0)) or last_two in table("paths")["not_deployed"]:
            return "/".join(steps[: depth + 1])
    return None


@cache
def is_sample(name: str) -> bool:
    return any(mark in f".{name.lower()}" for mark in table("paths")["sample_marks"])


def is_synthesized(path: str) -> bool:
    """A template that `cdk synth` wrote, by its name."""
    return path.endswith(".template.json")


def is_run(path: str) -> bool:
    """A script here may deploy something."""
    return not _folders("not_run").search(path)


@cache
def is_own_file(path: str) -> bool:
    """Not vendored, generated, an example or a test."""
    return not _folders("not_own").search(path)


@cache
def is_source(path: str) -> bool:
    """Code that an application serves with. The path starts at the application's folder."""
    is_test = re.search(table("paths")["not_source_files"], path, re.IGNORECASE)
    return not (is_test or _folders("not_own", "not_source").search(path))


@cache
def _folders(*more: str) -> re.Pattern[str]:
    names = (name for kind in ("tests", "examples", "vendored", *more) for name in table("paths")[kind])
    return re.compile(f"(?:^|/)(?:{'|'.join(names)})/", re.IGNORECASE)
