"""As few `workloads` keys as name some workloads and no others."""

from collections import defaultdict
from collections.abc import Sequence, Set
from os.path import commonprefix

from connguard.model.fleet import Client
from connguard.model.names import key_of, matches, names_of
from connguard.model.patterns import regex

_CROWD = 4  # fewer are clearer by name
_SEARCHED = 500  # characters of a name or id, each separator among which makes a glob
_IN_NAMES = regex(r"[-_./:]")
_IN_IDS = regex(r"[:/]|\.(?=module\.|(?:aws|google|azurerm|kubernetes)_)")  # after a path, kind or module


def patterns(keys: Sequence[str], allowed: Set[str], everyone: Sequence[Client]) -> list[str]:
    """Globs and names that cover `keys`, and match no workload whose key is not among `allowed`."""
    others = {name for client in everyone if key_of(client) not in allowed for name in names_of(client)}
    wanted, called, spellings = set(keys), defaultdict(list), defaultdict(set)
    for client in (client for client in everyone if key_of(client) in wanted):
        called[key_of(client)].append(client)
        spellings[client.id if client.qualifier else names_of(client)[2]].add(key_of(client))
    reach: dict[str, set[str]] = defaultdict(set)
    for key, clients in called.items():
        for glob in set.intersection(*(_name_globs(each.name) | _id_globs(each.id) for each in clients)):
            reach[glob].add(key)
    found: dict[str, str] = {}  # by key

    def offer(glob: str, covered: Set[str], fewest: int) -> None:
        if len(fresh := [key for key in covered if key not in found]) >= fewest and not matches([glob], others):
            found.update(dict.fromkeys(fresh, glob))

    offer(_common([client.name for clients in called.values() for client in clients]), called.keys(), _CROWD)
    # Of equals the longest, which is the least likely to take in a later workload.
    for glob in sorted(reach, key=lambda glob: (-len(reach[glob]), bool(_IN_IDS.search(glob)), -len(glob), glob)):
        offer(glob, reach[glob], _CROWD)
    for names in spellings.values():  # one workload whose name varies by environment
        offer(_common(sorted(names)), names, 2)
    return list(dict.fromkeys(found.get(key, key) for key in keys))


def _name_globs(name: str) -> set[str]:
    separators = _IN_NAMES.finditer(name, 0, _SEARCHED)
    return {glob for at in separators for glob in (f"{name[: at.end()]}*", f"*{name[at.start() :]}")}


def _id_globs(id: str) -> set[str]:
    return {f"{id[: at.end()]}*" for at in _IN_IDS.finditer(id, 0, _SEARCHED)}


def _common(names: Sequence[str]) -> str:
    start = commonprefix(names)
    return f"{start}*{commonprefix([name[len(start) :][::-1] for name in names])[::-1]}"
