"""The files that may deploy something by themselves, told from a look at their text."""

from connguard.adapters.loose import holds_loose, may_be_loose
from connguard.files.seen import question
from connguard.model.errors import UnreadableError
from connguard.units import kinds
from connguard.units.file_names import may_be_manifest
from connguard.units.find.scope import Scope, kept_by_scope


@kept_by_scope
def loose_files(scope: Scope) -> list[str]:
    """With those that are named, Helmfiles, and those that cannot be read."""
    return [path for path in scope.files if path in scope.named or _may_be_one(scope, path)]


def _may_be_one(scope: Scope, path: str) -> bool:
    try:
        is_manifest = may_be_manifest(path)
        return (is_manifest or may_be_loose(path)) and ("helmfile" in path or scope.tree.ask(path, _shows_a_sign))
    except UnreadableError:
        return True


@question
def _shows_a_sign(text: str) -> bool:
    return kinds.mentions_kind(text) or kinds.is_terraform_output(text) or holds_loose(text)
