"""Which project's code reads the variables that a container is given, for an image whose name leads nowhere."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from connguard import catalog
from connguard.catalog.paths import is_own_file, is_source
from connguard.clients.source_folder.builds import inside, is_code
from connguard.containers.variable_names import is_commonplace
from connguard.files.kept import kept
from connguard.files.seen import question
from connguard.files.tree import Tree, is_within

_VARIABLE = r"""\b(?:[a-z0-9]++(?:_++[a-z0-9]++)++|[a-z0-9]++_(?=["'])|(?:pg|db|dsn)[a-z]*+)"""
_FEWEST = 3  # names of its own that the code has to hold


class VariableReaders:
    def __init__(self, tree: Tree, projects: Sequence[str]) -> None:
        self._tree, self._projects = tree, projects
        self._words: dict[str, frozenset[str]] = {}

    def folder_reading(self, variables: Iterable[str]) -> str | None:
        """The project that names at least half of the uncommon ones, and over twice as many as any other does."""
        own = {name.lower() for name in variables if "_" in name and not is_commonplace(name)}
        if len(own) < _FEWEST:
            return None
        counts = Counter({folder: len(own & self._words_of(folder)) for folder in self._projects})
        (folder, best), (_, second) = (*counts.most_common(2), ("", 0), ("", 0))[:2]
        return folder if best >= max(_FEWEST, len(own) / 2) and best > 2 * second else None

    def reads_any(self, folder: str, variables: Collection[str]) -> bool:
        """With the projects inside it."""
        return any(self.reads_itself(inner, variables) for inner in self._projects if is_within(inner, folder))

    def reads_itself(self, folder: str, variables: Collection[str]) -> bool:
        """A library of settings may put a prefix before each name, so SHOP_DB_HOST is read as DB_HOST."""
        words = self._words_of(folder) if folder in self._projects else frozenset()
        parts = ((name, *name.partition("_")[::2]) for name in map(str.lower, variables))
        return any(name in words or (f"{prefix}_" in words and rest in words) for name, prefix, rest in parts)

    def _words_of(self, project: str) -> frozenset[str]:
        if project not in self._words:
            inner = inside(project, self._projects)
            self._words[project] = frozenset(
                kept(self._tree, f"the words of {project}", _words, project, inner).split()
            )
        return self._words[project]


def _words(tree: Tree, label: str, project: str, inner: Sequence[str]) -> str:
    """Of the code that it serves with. A monorepo's scripts and tools name the variables of all its services."""
    others = tuple(f"{each}/" for each in inner)
    own = (path for path in tree.where(project, is_code) if not path.startswith(others) and is_own_file(path))
    paths = [path for path in own if is_source(path.removeprefix(f"{project}/"))]
    return " ".join({word for words in tree.search(paths, _words_in).values() for word in words.split()})


@question
def _words_in(text: str) -> str:
    text = text.lower()
    only_sets_them = any(name in text for name in catalog.table("projects")["infrastructure_libraries"])
    return "" if only_sets_them else " ".join(sorted(set(re.findall(_VARIABLE, text))))
