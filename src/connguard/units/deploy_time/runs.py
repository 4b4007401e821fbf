"""Which commands deploy something that lasts, and to which environment."""

from collections.abc import Iterator

from connguard.catalog.sizes import Sort, sort_of
from connguard.model.patterns import regex
from connguard.scripts import index
from connguard.scripts.calls import Call
from connguard.units.deploy_time.deployers import is_lasting
from connguard.units.find.scope import Scope
from connguard.units.path_words import environment_in

_ENVIRONMENT_VARIABLE = regex(r"(?:DEPLOY_|TARGET_)?(?:ENV|ENVIRONMENT|STAGE)")


def lasting(scope: Scope, program: str, *mentioning: str, in_file: str = "") -> Iterator[Call]:
    """The calls of a program, less those of tests and of excluded files. They may lie outside the scanned paths."""
    for call in index.running(scope.tree, program, *mentioning, in_file=in_file):
        is_rehearsal = any(word.spelling().startswith("--dry-run") for word in call.command.words)
        if not is_rehearsal and is_lasting(scope, call.file, call.command.job):
            yield call


def environment_of(call: Call, *places: str) -> str:
    """By its file, its job, the variables that name one, and then what it is told. Empty if nothing says."""
    env = call.command.env
    told = (env[name].text() or "" for name in env if _ENVIRONMENT_VARIABLE.fullmatch(name))
    return environment_in(call.file, call.command.job, *told, *places)


def is_size(*keys: str) -> bool:
    return bool(sort_of(*keys) & ~Sort.MINIMUM)
