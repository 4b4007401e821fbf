"""What differs between languages once they are lowered. Each is a row in catalog/source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from connguard import catalog


@dataclass(frozen=True, slots=True, eq=False)
class Language:
    name: str = ""
    suffixes: Sequence[str] = ()
    grammar: str = ""  # ast-grep's name for it, if that is another
    grammars: Mapping[str, str] = field(default_factory=dict)  # for single suffixes
    imports: str = ""  # what an import names: a "script", a "module", a "package", or a "class" by its bare name
    declares: str = ""  # matches the declaration of `{name}`, if a file need not be named for what it declares
    coerces_to_numbers: bool = False  # text is converted where a number is needed, and a failure gives NaN
    declares_outer_writes: bool = False  # a function cannot assign to an outer variable without saying so
    empty_collections_are_false: bool = False
    frameworks_take_results: bool = False  # what a function returns matters even if no call of it is in sight
    has_data_classes: bool = False  # a class without a constructor takes its fields as keywords
    has_exports: bool = False  # `module.exports`
    has_package_scope: bool = False  # the files of a folder share their names, which hold in any order
    only_nil_is_false: bool = False  # 0 and "" are true
    returns_errors: bool = False  # a call gives its result and an error; an unset variable is ""

    @property
    def imports_files(self) -> bool:
        """So what a file imports shows which others it can use."""
        return self.imports in ("module", "package", "script")


@cache
def named(name: str) -> Language:
    return Language(name, **catalog.table("source")["languages"].get(name, {}))


@cache
def language_of(path: str) -> str:
    return _by_suffix().get(path[path.rfind(".") :], "")


def traits_of(path: str) -> Language:
    return named(language_of(path))


@cache
def _by_suffix() -> Mapping[str, str]:
    return {suffix: name for name, row in catalog.table("source")["languages"].items() for suffix in row["suffixes"]}
