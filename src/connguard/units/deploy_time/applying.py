"""The files and folders that `kubectl apply` is given."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set

from connguard import catalog
from connguard.catalog.environments import PRODUCTION
from connguard.files.names import by_folder
from connguard.files.tree import join
from connguard.formats.fragments import joined
from connguard.model.ranges import INFINITE
from connguard.model.source import Source
from connguard.model.values import Value
from connguard.scripts.calls import Arguments, Call
from connguard.scripts.shell.assignments import HOLE, is_looped, likely
from connguard.units.deploy_time.changes import Loop
from connguard.units.deploy_time.filled_files import filled_among
from connguard.units.deploy_time.runs import environment_of, lasting
from connguard.units.find.scope import Scope
from connguard.units.path_words import environment_in, is_thrown_away
from connguard.units.plan import Plan, Tool, scripted

_APPLIES_TO_A_VARIABLE = r"""apply.* -(?:n|-namespace|-context)[ =]\S*\$|-(?:n|-namespace|-context)[ =]\S*\$.* apply"""


def applied_among(scope: Scope, files: Set[str]) -> set[str]:
    """Those that a command applies or fills in: by name, by a glob, or with their folder."""
    found = filled_among(scope, files)
    folders = by_folder(files)
    for call, written, _ in _applied(scope, "-f", "--filename"):
        found.update(call.matches(scope.tree, written, files))
        named = call.matches(scope.tree, written, folders)
        found.update(join(folder, name) for folder in named for name in folders[folder])
    return found


def applied_bases(scope: Scope, bases: Set[str], roots: Sequence[Plan]) -> list[Plan]:
    """A base is a unit too where a command applies it to an environment that has no overlay."""
    covered = {root.environment or PRODUCTION for root in roots}
    plans = (
        scripted(Tool.KUSTOMIZE, base, alone=environment)
        for call, written, environment in _applied(scope, "-k", "--kustomize")
        if HOLE not in written and (environment or PRODUCTION) not in covered
        for base in call.matches(scope.tree, written, bases)
    )
    return list(dict.fromkeys(plans))


def _applied(scope: Scope, *flags: str) -> Iterator[tuple[Call, str, str]]:
    """Each path that follows one of the flags, as it is written, and the environment that it goes to."""
    for call in lasting(scope, "kubectl|oc", "apply|create|replace", rf"\s(?:{'|'.join(flags)})\b"):
        arguments = call.arguments(catalog.table("deploy_time")["kubectl"]["switches"])
        environment = environment_of(call, *map(likely, _places(arguments)))
        if not is_thrown_away(environment) and {"apply", "create", "replace"} & set(map(likely, arguments.operands)):
            yield from ((call, likely(joined(each)), environment) for each in arguments.all(*flags))


def _places(arguments: Arguments) -> tuple[Value, Value]:
    return arguments.flag("--context"), arguments.flag("-n", "--namespace")


def loops_in(scope: Scope) -> list[Loop]:
    """Namespaces that are environments do not count."""
    tree, found = scope.tree, defaultdict[tuple[str, Source], set[str]](set)
    for call in lasting(scope, "kubectl|oc", r"for \w+ in |while |matrix", _APPLIES_TO_A_VARIABLE):
        arguments = call.arguments(catalog.table("deploy_time")["kubectl"]["switches"])
        places = _places(arguments)
        namespace, is_open = "/".join(map(likely, places)), call.command.repeats and any(map(is_looped, places))
        for written in arguments.all("-f", "--filename", "-k", "--kustomize"):
            path = call.path(tree, joined(written), lambda each: tree.is_file(each) or tree.is_folder(each))
            if path and call.source and not environment_in(namespace) and not is_thrown_away(environment_of(call)):
                found[path, call.source].add("" if is_open else namespace)
    loops = (Loop(*key, INFINITE if "" in names else len(names)) for key, names in found.items())
    return [loop for loop in loops if loop.times > 1]
