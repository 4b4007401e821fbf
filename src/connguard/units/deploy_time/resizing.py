"""Commands that scale a workload or change its variables: kubectl, kustomize, yq, sed, cloud tools and actions."""

import re
from collections.abc import Iterator, Mapping, Sequence

from connguard import catalog
from connguard.catalog.sizes import sort_of
from connguard.formats.fragments import Fragments, joined
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import Scalar, Unknown, Value
from connguard.scripts.calls import Arguments, Call, pairs
from connguard.scripts.shell import Command
from connguard.scripts.shell.assignments import HOLE, likely
from connguard.units.deploy_time import ansible
from connguard.units.deploy_time.changes import ANY, COUNTS, Change
from connguard.units.deploy_time.runs import environment_of, is_size, lasting
from connguard.units.find.scope import Scope
from connguard.units.path_words import is_thrown_away

_EDITS_A_SIZE = r"(?:yq|sed) (?:.|\\\n){0,300}?(?:replica|pool|max_?conn|workers|concurrency)"
_KUBECTL = "kubectl|oc"
# A key with its value, as JSON, YAML, a JSON patch, a shorthand or an expression of yq or sed writes them.
_SETTING = regex(
    r"""([A-Za-z_][\w-]*+)["'\]]*+(?:[,\s]++"?value"?)?\s*+\|?[:=]\s*+"""
    r"""["']?+(\d++(?![\w.])|\$\{|(?:str)?env\()"""
)
_NAMED_VALUE = regex(r"""name["']?\s*+(?::|==)\s*+["']?(\w++)["')]*+[\s,.|]*+["']?value""")


def changes_in(scope: Scope) -> list[Change]:
    table = catalog.table("deploy_time")
    found = [
        each for call in lasting(scope, _KUBECTL, r"scale\s|patch\s|set +env") for each in _of_kubectl(scope, call)
    ]
    found += (
        each
        for call in lasting(scope, "kustomize", "edit (?:set replicas|.*literal)")
        for each in _of_kustomize(scope, call)
    )
    found += (each for call in lasting(scope, "yq|sed", _EDITS_A_SIZE) for each in _of_edit(scope, call))
    for row in table["commands"]:
        calls = lasting(scope, row["program"], *row["verb"].split(" ")[:2])
        found += (each for call in calls for each in _of_row(call, row))
    for path, task in ansible.tasks(scope, "k8s_scale"):
        call, name = Call(path, "k8s_scale", (), Command((), {}), task.source), task.child("name").spelling()
        count = task.child("replicas") if task.child("replicas").integer() is not None else Unknown("replicas")
        found.append(
            Change(
                call.file,
                call.source,
                environment_of(call),
                {"replicas": count},
                name=re.sub(r"\{\{.*\}\}", HOLE, name),
            )
        )
    kept = (change for change in found if change.settings and not _restores(change, found))
    return [_with_patterns(change) for change in kept if not is_thrown_away(change.environment)]


def _with_patterns(change: Change) -> Change:
    return change._replace(name=change.name.replace(HOLE, ANY), namespace=change.namespace.replace(HOLE, ANY))


def _restores(change: Change, changes: Sequence[Change]) -> bool:
    """A script that stops something and then gives it a count that it has worked out puts the old one back."""
    return all(value.text() is None for value in change.settings.values()) and any(
        (other.file, other.kind) == (change.file, change.kind)
        and any(value.integer() == 0 for value in other.settings.values())
        for other in changes
    )


def _sizes_in(*texts: Fragments) -> dict[str, Value]:
    """The sizes that patches, expressions or lists of pairs set. The last value of a key counts."""
    found: dict[str, Value] = {}
    for text in texts:
        whole = joined(text)
        spelled = _NAMED_VALUE.sub(r"\1", whole.spelling())
        for key, number in (pair for pair in _SETTING.findall(spelled) if is_size(pair[0])):
            source = next((part.source for part in text if part.spelling().strip() == number), whole.source)
            found[key] = Scalar(number, source) if number.isdecimal() else Unknown(key, "is not known", source)
    return found


def _of_kubectl(scope: Scope, call: Call) -> Iterator[Change]:
    table = catalog.table("deploy_time")["kubectl"]
    arguments = call.arguments(table["switches"])
    verb, *operands = [likely(word) for word in arguments.operands] or [""]
    if verb in ("scale", "autoscale"):
        flags = {"replicas": arguments.flag("--replicas"), "maxReplicas": arguments.flag("--max")}
        settings = {key: value for key, value in flags.items() if value.present}
    elif verb == "patch":
        files = (call.path(scope.tree, joined(each), scope.tree.is_file) for each in arguments.all("--patch-file"))
        texts = [*arguments.all("-p", "--patch"), *(scope.tree.parsed_or(f, _as_text, ()) for f in files if f)]
        settings = _sizes_in(*texts)
    elif [verb, *operands[:1]] == ["set", "env"]:
        settings = _sizes_in(*call.words)
        operands = [each for each in operands[1:] if "=" not in each]
    else:
        return
    yield from _targets(scope, call, arguments, operands, settings)


def _as_text(text: str, path: str) -> Fragments:
    return [Scalar(text, Source(path))]


def _targets(
    scope: Scope, call: Call, arguments: Arguments, operands: Sequence[str], settings: Mapping[str, Value]
) -> Iterator[Change]:
    """KIND/NAME..., KIND NAME..., a kind with a selector or --all, or a file."""
    namespace, context = likely(arguments.flag("-n", "--namespace")), likely(arguments.flag("--context"))
    change = Change(call.file, call.source, environment_of(call, context, namespace), settings, namespace=namespace)
    if file := call.path(scope.tree, arguments.flag("-f", "--filename"), scope.tree.is_file):
        yield change._replace(paths=[file])
    elif operands and "/" not in operands[0] and operands[0] != HOLE:
        label = likely(arguments.flag("-l", "--selector")).partition(",")[0].rpartition("=")[2]
        operands = [f"{operands[0]}/{name}" for name in operands[1:] or [f"*{label}*"]]
    for written, _, name in (operand.rpartition("/") for operand in operands if not file):
        kinds = catalog.table("deploy_time")["kubectl"]["kinds"].items()
        for kind, names in kinds:
            if written in ("", HOLE) or re.fullmatch(names, written.lower().partition(".")[0]):
                yield change._replace(kind=kind, name=name)


def _of_kustomize(scope: Scope, call: Call) -> Iterator[Change]:
    words = [joined(word).spelling() for word in call.words]
    folder = call.path(scope.tree, Scalar("."), scope.tree.is_folder) or "."
    change = Change(call.file, call.source, environment_of(call, call.command.folder), {}, paths=[folder])
    if words[:3] == ["edit", "set", "replicas"]:
        for name, count in (pair for word in call.words[3:] for pair in pairs(word)):
            yield change._replace(settings={"replicas": count}, name=likely(name))
    elif words[:1] == ["edit"] and (HOLE not in call.command.folder):
        yield change._replace(settings=_sizes_in(*call.words))


def _of_edit(scope: Scope, call: Call) -> Iterator[Change]:
    """A file that is changed in place."""
    if any(re.fullmatch(r"-\w*i.*|--in-?place.*", joined(word).spelling()) for word in call.words):
        written = (likely(joined(word)) for word in call.words)
        paths = [path for each in written if ".y" in each for path in call.matches(scope.tree, each, scope.files)]
        settings = _sizes_in(*call.words)
        if paths:
            yield Change(call.file, call.source, environment_of(call, paths[0]), settings, paths=paths)


def _of_row(call: Call, row: catalog.Row) -> Iterator[Change]:
    arguments = call.arguments("--(no-.*|force.*|debug|publish)")
    verb = re.match(row["verb"], " ".join(map(likely, arguments.operands)))
    flags = [*((name.lstrip("-"), value) for name, value in arguments.flags), *call.command.inputs.items()]

    def given(field: str) -> list[Fragments]:
        return [value for name, value in flags if field in row and re.fullmatch(row[field], name)]

    if not verb:
        return
    variables = _sizes_in(*given("env"), *call.words) if given("env") else {}
    settings = {key: value for key, value in variables.items() if not sort_of(key) & COUNTS}
    for count in given("counts"):
        settings |= _sizes_in(count) if "=" in joined(count).spelling() else {"instances": joined(count)}
    if row.get("lifts"):
        settings["instances"] = Unknown("its limit", "is taken away", call.source)
    name = verb.groupdict().get("name") or next((likely(joined(each)) for each in given("name")), HOLE)
    environment = environment_of(
        call, *(likely(joined(value)) for flag, value in flags if flag in ("cluster", "profile"))
    )
    yield Change(call.file, call.source, environment, settings, row["kind"], re.split(r"/|:function:", name)[-1])
