"""Whether a figure rests on a number that it does not cite: change the number, and scan again."""

from connguard.assemble.clients import UNSEEN
from connguard.catalog.sizes import Sort
from connguard.formats.sizes import Size
from connguard.gate import Edit, figures
from connguard.model.errors import UsageError
from connguard.model.result import Result

_MOST_PROBES = 6  # each costs a scan
_LARGE = 701


class Probes:
    def __init__(self, edit: Edit) -> None:
        self._edit, self._left = edit, _MOST_PROBES
        self._opened = frozenset(edit.after.tree.opened)

    def feeds_a_figure(self, size: Size) -> bool:
        """A non-client's count is a figure too, which tells whose size it is."""
        tree, (path, line, column, _) = self._edit.after.tree, size.source
        if path not in self._opened or size.number is None or not self._left:
            return False
        self._left -= 1
        other = str(not size.number).lower() if size.sort is Sort.SWITCH else str(abs(int(size.number)) + _LARGE)
        rows = tree.read(path).split("\n")
        rows[line - 1] = rows[line - 1][: column - 1] + other + rows[line - 1][column - 1 + len(size.text) :]
        try:
            tried = self._edit.rescan(tree.overlaid({path: "\n".join(rows).encode}))
        except UsageError:
            return False
        was, now = _figures(self._edit.after.result), _figures(tried)
        return any(now[name] != each for name, each in was.items() if name in now)


def _figures(result: Result) -> dict[str, list[object]]:
    """By environment. One that has a further gap is left out, as the number may only have broken its render."""
    found: dict[str, list[object]] = {}
    for env in result.environments:
        read = (client.instances for client in env.fleet.clients if not client.why.endswith(UNSEEN))
        all_of_them = (*figures.watched(env.fleet), *read)
        found[f"{env.name}/{len(env.fleet.findings)}"] = [leaf.ends for each in all_of_them for leaf in each.leaves()]
    return found
