"""What the evaluation of one root shares: its files, its gaps and its allowance of work."""

import posixpath
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress

from connguard.files.tree import Tree
from connguard.model import findings
from connguard.model.errors import UnreadableError
from connguard.model.findings import Finding
from connguard.model.patterns import regex
from connguard.model.rules import Rule
from connguard.model.source import Source
from connguard.model.values import Unknown, Value
from connguard.terraform.allowance import Allowance
from connguard.terraform.pipelines import NOTHING, Passed
from connguard.terraform.unknowns import TOO_DEEP, LimitError

# What `-backend-config` takes: where the state lies, and no figure or instance class, which a var file would hold.
_STATE_LOCATION = regex(r"(?m)^ *+(?:bucket|key|prefix|storage_account_name|address) *+=")
_ONLY_SETTINGS = regex(r'(?:\s*+(?:#.*+|\w++ *+= *+(?:"(?!\d++"|db[.-]).*"|true|false)))++\s*+')


class Context(Allowance):
    def __init__(self, tree: Tree, folder: str, workspace: str | None = None, passed: Passed = NOTHING) -> None:
        super().__init__()
        self.tree = tree
        self.folder = folder
        self.workspace = workspace
        self.passed = passed
        self.search_folders = [folder]  # where a relative path is looked for
        self.name_prefix = ""  # sets this root's unknowns apart where values cross between roots
        self.gaps: dict[tuple[str, str], Finding] = {}
        self.module_instances = 0

    def id_of(self, address: str) -> str:
        return address if self.folder == "." else f"{self.folder}:{address}"

    def report(self, gap: Finding) -> None:
        self.gaps.setdefault((gap.rule, gap.subject), gap)

    def report_unreadable(self, path: str, error: UnreadableError) -> None:
        text = ""
        with suppress(UnreadableError):
            text = self.tree.read(path)
        if not (path.endswith(".tf") and _STATE_LOCATION.search(text) and _ONLY_SETTINGS.fullmatch(text)):
            self.report(findings.unreadable(path, error.cause, error.source))

    def report_unreadable_module(self, subject: str, cause: str, source: Source) -> None:
        message = f"{subject} could not be read: {cause}. Correct its source, or exclude the file."
        self.report(findings.gap(Rule.UNREADABLE_MODULE, subject, message, source, findings.excluding(source.file)))

    def report_absent_submodule(self, path: Value) -> None:
        message = f"{path.spelling()} was not read: it is a submodule. Check it out with `git submodule update --init`."
        self.report(findings.gap(Rule.UNREADABLE_MODULE, path.spelling(), message, path.source))

    def report_limit(self, subject: str, error: LimitError, source: Source) -> None:
        message = f"{subject} {error}, so it was not read in full. Make it smaller, or exclude its file."
        self.report(findings.gap(Rule.TERRAFORM_LIMIT, subject, message, source, findings.excluding(source.file)))

    def absolute(self, path: str) -> str:
        """A path in the tree as if the repository lay at the top of the disk, so that no result names the machine."""
        return posixpath.normpath(f"/{self.tree.root.name}/{path}")

    def resolve(self, reference: str, folder: str) -> str | None:
        """The path in the tree that a relative path or the result of `absolute` names."""
        if reference.startswith("/"):
            return self.tree.resolve(".", posixpath.relpath(reference, self.absolute(".")))
        return self.tree.resolve(folder, reference)

    def relative(self, path: str) -> str:
        return posixpath.relpath(self.absolute(path), self.absolute(self.folder))


class OnDemand(Mapping[str, Value]):
    """Named values, each worked out once, when it is first asked for."""

    __slots__ = ("_done", "_names", "_prefix", "_work_out")

    def __init__(self, prefix: str, names: Collection[str], work_out: Callable[[str], Value]) -> None:
        self._prefix, self._names, self._work_out = prefix, names, work_out
        self._done: dict[str, Value | None] = {}

    def __getitem__(self, name: str) -> Value:
        if name in self._done:
            return self._done[name] or Unknown(self._prefix + name, "depends on itself")
        if name not in self._names:
            raise KeyError(name)
        self._done[name] = None
        try:
            value = self._work_out(name)
        except RecursionError:
            del self._done[name]  # it may yet be worked out from a shallower place
            return Unknown(self._prefix + name, TOO_DEEP)
        self._done[name] = value
        return value

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
