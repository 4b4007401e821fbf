"""Which changed files may hold a size, and which of their sizes can bear on SQL connections."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from connguard.catalog import environments, paths
from connguard.catalog.sizes import Sort, mention
from connguard.catalog.words import split, words
from connguard.files.tree import Tree, folder_of, is_within
from connguard.formats.sizes import Size, Sizes, sizes_in
from connguard.gate.signs import shows

_POOLS = Sort.POOL | Sort.OVERFLOW
COUNTS = Sort.INSTANCES | Sort.MAXIMUM | Sort.MINIMUM | Sort.SURGE


def may_hold_sizes(path: str, scanned: Sequence[str]) -> bool:
    """By its name alone. A folder of examples that was named is none."""
    name, top = path.rpartition("/")[2], next((top for top in scanned if is_within(path, top)), ".")
    is_left_out = paths.skipped_folder(folder_of(path), top) or paths.is_sample(name) or shows("no_sizes", path)
    return not (is_left_out or is_for_development(path))


def is_for_development(path: str) -> bool:
    """By a folder that is called so, or by a part of the file's name. dev-portal is a service."""
    *folders, name = path.lower().split("/")
    dotted = name.lstrip(".").split(".")
    # `review` may as well be a service, except where only an environment would stand.
    certain = [*dotted[1:], *re.split("[-_]", dotted[0])[1:][-1:]]
    certain += (folder for parent, folder in pairwise(folders) if parent.startswith(("env", "overlay")))
    named = [word for word in (*folders, dotted[0], *certain) if word in environments.spellings() or word == "local"]
    if any(map(environments.is_production, named)):
        return False
    return any(map(_is_development, named[-1:])) or not set(certain).isdisjoint(environments.listed("throwaway"))


def _is_development(word: str) -> bool:
    return environments.canonical(word) in ("dev", "test", "local")


class Text:
    """One state of one file."""

    def __init__(self, tree: Tree, path: str, text: str, referred_to: Mapping[str, Sort]) -> None:
        self.tree, self.path, self.text, self._referred_to = tree, path, text, referred_to

    @cached_property
    def all_sizes(self) -> Sizes:
        may_hold_one = self._referred_to or mention().search(self.text) or shows("limits", self.text)
        return sizes_in(self.text if may_hold_one else "", self.path, self._referred_to)

    @cached_property
    def is_application(self) -> bool:
        """Source code, other than a program that describes infrastructure."""
        if not (shows("source", self.path) or shows("shebang", self.text)) or shows("infrastructure", self.text):
            return False
        folder = folder_of(self.path)
        while not any(shows("infrastructure_projects", name) for name in self.tree.folders.get(folder, ())):
            if folder in (".", ".."):
                return not shows("infrastructure_folders", self.path)
            folder = folder_of(folder)
        return folder == "." and not shows("infrastructure_folders", self.path)

    @cached_property
    def names_sql(self) -> bool:
        return shows("sql", self.text) or shows("sql", self.path)

    @cached_property
    def _deploys(self) -> bool:
        return shows("deployment", self.text) or shows("infrastructure", self.text) or shows("deployment", self.path)

    def sizes(self) -> Iterator[Size]:
        """With a ceiling told from a pool, where the key alone leaves that open."""
        for size in self.all_sizes.found:
            if sort := self._sort(size):
                yield size._replace(sort=sort)

    def _sort(self, size: Size) -> Sort:
        sort, context = size.sort, " ".join(size.path)
        if "." in size.text and size.number is not None and not shows("capacity_units", context):
            return Sort.NONE  # a version
        if any(_is_development(key.lower()) or shows("of_tests", key) for key in size.path):
            return Sort.NONE
        if self.path.endswith(".sql"):  # ALTER ROLE and ALTER SYSTEM
            return Sort.CEILING if Sort.POOL in sort and "conn" in size.key.lower() else Sort.NONE
        if sort is Sort.INSTANCE_CLASS:
            is_database = shows("sql", context) or shows("database_classes", size.text)
            return sort if is_database and not (self.is_application or "backup" in context) else Sort.NONE
        if Sort.CEILING in sort and Sort.POOL in sort:
            is_server = shows("server_settings", f"{self.path} {context} {self.block_of(size)}")
            sort = Sort.CEILING if is_server and not self.is_application else Sort.POOL
        if (
            sort is Sort.MAXIMUM
            and "capacity" in size.key.lower()
            and shows("serverless_servers", self._module_of(size))
        ):
            return Sort.CEILING
        if sort & COUNTS and self._is_of_a_server(size):
            return Sort.CEILING if shows("capacity_units", context) else Sort.NONE
        return sort if (self._in_source(size) if self.is_application else self._in_settings(size)) else Sort.NONE

    def _module_of(self, size: Size) -> str:
        return self.block_of(size) if size.path[0] == "module" else ""

    def _is_of_a_server(self, size: Size) -> bool:
        is_its_own = size.path[0] == "spec" and shows("server_operators", self.block_of(size))
        return (is_its_own or any(map(_names_a_server, size.path[:-1]))) and not shows("poolers", " ".join(size.path))

    def _in_source(self, size: Size) -> bool:
        """Programs count many things, so the file has to open a pool, start processes, or be their settings."""
        if shows("test_source", self.path):
            return False
        if size.sort & _POOLS:
            is_anothers = shows("other_pools", " ".join(size.path)) and not shows("sql", " ".join(size.path[-2:]))
            is_in_doubt = not self.names_sql and (shows("other_pools", self.text) or shows("other_pools", self.path))
            return not (is_anothers or is_in_doubt) and (self.names_sql or not _is_vague(size))
        if size.sort & (Sort.PROCESSES | Sort.THREADS):
            return shows("runners", self.path) or (Sort.THREADS not in size.sort and shows("runners", self.text))
        return size.key == "instances" and shows("runners", self.path)

    def _in_settings(self, size: Size) -> bool:
        row = self.row_of(size)
        if size.sort & _POOLS and self._is_of_another_store(size):
            return False
        if shows("test_commands", row) or shows("tool_flags", size.key):
            return False
        if shows("pipelines", self.path) and not shows("deploy_commands", self._job_of(size)):
            return False
        if size.path[0] in ("resource", "data") and self.path.endswith(".tf"):
            return shows("runs_code", size.path[1]) and not (size.key == "count" and "?" in row)
        return self._deploys or not _is_vague(size) or (Sort.POOL in size.sort and self.names_sql)

    def _is_of_another_store(self, size: Size) -> bool:
        block = f"{self.path} {self.block_of(size)}"
        return shows("other_stores", block) and not (shows("sql", size.key) or shows("sql_engines", block))

    def _job_of(self, size: Size) -> str:
        """The whole pipeline for what is set at its top."""
        if size.path[0] in ("env", "variables", "on") or not self.path.endswith((".yml", ".yaml")):
            return self.text
        start = re.compile(r" {0,2}\w" if size.path[0] == "jobs" else r"\w")
        rows = self.text.split("\n")
        edges = [0, *(number for number, row in enumerate(rows) if start.match(row)), len(rows)]
        line = min(size.source.line, len(rows))
        return "\n".join(rows[max(at for at in edges if at < line) : min(at for at in edges if at >= line)])

    def row_of(self, size: Size) -> str:
        return self.text.split("\n", size.source.line)[: size.source.line][-1]

    def command_of(self, size: Size) -> str:
        """Its line, after those that a backslash continues."""
        rows = self.text.split("\n")[: size.source.line]
        start = max((at for at, row in enumerate(rows[:-1], 1) if not row.rstrip().endswith("\\")), default=0)
        return " ".join(rows[start:])

    def block_of(self, size: Size) -> str:
        lines = self.lines_around(size.source.line)
        return "\n".join(self.text.split("\n")[lines.start - 1 : lines.stop - 1])

    def lines_around(self, line: int) -> range:
        """The YAML document or the top-level block, or else the whole file."""
        rows = self.text.split("\n")
        line = min(line, len(rows))  # a cap that is gone has its line in the earlier, longer text
        edge = "}" if self.path.endswith((".tf", ".tofu")) else "---"
        ends = [0, *(number for number, row in enumerate(rows, 1) if row.rstrip() == edge), len(rows)]
        return range(max(end for end in ends if end < line) + 1, min(end for end in ends if end >= line) + 1)


def _names_a_server(key: str) -> bool:
    return shows("server_resources", key) or bool(
        (parts := split(key)) and words("sql", "postgres", "mysql") >= {*parts}
    )


def _is_vague(size: Size) -> bool:
    return shows("vague", size.key)
