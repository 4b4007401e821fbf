"""Registry modules that need no download: each has a short stand-in in HCL with the same inputs and outputs."""

from pathlib import Path
from urllib.parse import parse_qs

from connguard.catalog import FOLDER, table
from connguard.model.patterns import regex

_REGISTRY = regex(r"(?:tfr://)?(?:registry\.(?:terraform\.io|opentofu\.org))?/?([\w-]+/[\w-]+/\w+)(?://(.*))?")
_GITHUB = regex(r"(?:git::)?(?:\w+://)?(?:git@)?github\.com[:/]([\w-]+)/terraform-(\w+)-([\w-]+)(?:\.git)?(?://(.*))?")
_COLLECTION = regex(r"(?:git::)?(?:\w+://)?(?:git@)?github\.com[:/]([\w-]+/[\w-]+)(?:\.git)?//(.*)")
_CLAUSE = regex(r"(~>|[<>!]?=?)\s{0,20}v?(\d{1,9})((?:\.\d+)*)")


def stand_in(source: str, version: str | None) -> Path | None:
    """The stand-in for the newest major version that the constraint allows, if that version has been checked."""
    location, _, query = source.strip().lower().partition("?")
    query, slashes, folder = query.partition("//")  # Terraform once took the folder after the version too
    name = _name(location + slashes + folder)
    pins = parse_qs(query)
    pin = pins.get("version", pins.get("ref", [""]))[0].removeprefix("tags/")
    lowest, highest = _majors(version or (pin if _CLAUSE.fullmatch(pin) and "." in pin else ""))
    for row in table("modules")["module"]:  # newest first
        first, last = row["majors"]
        if name in row["sources"] and (lowest <= last if highest is None else first <= highest <= last):
            return FOLDER / "stand_ins" / str(row["stand_in"])
    return None


def _name(location: str) -> str:
    if found := _GITHUB.fullmatch(location):
        module, folder = f"{found[1]}/{found[3]}/{found[2]}", found[4]
    elif found := _COLLECTION.fullmatch(location):
        module, folder = f"github.com/{found[1]}", found[2]
    elif found := _REGISTRY.fullmatch(location):
        module, folder = found[1], found[2]
    else:
        return ""
    folder = (folder or "").strip("./")
    return f"{module}//{folder}" if folder else module


def _majors(constraint: str) -> tuple[int, int | None]:
    lows, highs = [0], []
    for operator, digits, rest in _CLAUSE.findall(constraint):
        major = int(digits)
        if operator.startswith(">"):
            lows.append(major)
        elif operator != "!=":
            highs.append(major - 1 if operator == "<" and not rest.strip(".0") else major)
    return max(lows), min(highs, default=None)
