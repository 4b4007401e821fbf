"""Heroku and Scalingo: a Procfile or heroku.yml, with app.json or scalingo.json and the scale commands of scripts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from connguard.adapters import rollouts
from connguard.adapters.apps import parts
from connguard.adapters.apps.deployment import Deployment, Standing, Variables
from connguard.adapters.apps.mounts import content_of
from connguard.adapters.apps.plans import database_of
from connguard.adapters.platforms.text import split
from connguard.files.seen import ends_with
from connguard.files.tree import Tree, folder_of, join
from connguard.formats import shapes, yaml
from connguard.formats.lines import numbered_matches
from connguard.model import ranges
from connguard.model.containers import Container, EnvVar
from connguard.model.facts import Fact, Workload
from connguard.model.patterns import regex
from connguard.model.records import record
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Scalar, Unknown, Value, concatenate
from connguard.scripts import index
from connguard.scripts.calls import Arguments

_FILES = ("scalingo.json", "app.json", "heroku.yml", "procfile")  # the first that a folder has speaks for the others
_PROCESS = regex(r"^[ \t]*+([\w-]++)[ \t]*+:[ \t]*+(\S.*)", re.MULTILINE)
_SCALES = regex(r"((ps|dyno):)?scale")
_PREBOOT = ["features:enable", "preboot"]
_SWITCHES = r"-s|--(synchronous|json)"


def find(tree: Tree, path: str) -> Iterator[Deployment]:
    folder = folder_of(path)
    files = {name.lower(): join(folder, name) for name in tree.names_in(folder) if name.lower() in _FILES}
    if path != files.get("app.json") and not _is_manifest(tree, files.get("app.json")):
        files.pop("app.json", None)
    own = path.rpartition("/")[2].lower()
    if own not in _FILES[:2] and own != next(name for name in _FILES if name in files):
        return
    manifest = tree.parsed(path, yaml.document) if own in _FILES[:2] else Value(Source(path))
    if own == "app.json" and not _is_manifest(tree, path):
        return
    commands = {name: list(_commands(tree, folder, name)) for name in ("Heroku", "Scalingo")}
    is_scalingo = own == _FILES[0] or "amount" in manifest.get("formation", "web").entries()
    platform = "Scalingo" if is_scalingo or (commands["Scalingo"] and not commands["Heroku"]) else "Heroku"
    by_app: dict[str, list[Arguments]] = defaultdict(list)
    for given in commands[platform]:
        by_app[given.flag("-a", "--app", "-r", "--remote").text() or ""].append(given)
    is_button = any(manifest.child(key).present for key in parts.facts_about("procfile")["button_keys"])
    is_own = (manifest.child("formation").present and not is_button) or own == "heroku.yml"
    standing = Standing.CERTAIN if by_app else Standing.LIKELY if is_own else Standing.POSSIBLE
    for name, own_commands in by_app.items() or [("", [])]:
        app = _App(tree, path, platform, files, manifest, own_commands)
        yield Deployment(
            platform,
            path,
            partial(_facts, app),
            parts.environment_named(name),
            name,
            standing,
            others=tuple(file for file in files.values() if file != path),
        )


def _is_manifest(tree: Tree, path: str | None) -> bool:
    """Expo, translations and others keep an app.json too."""
    keys = tree.parsed_or(path, yaml.document, Map({"env": ABSENT})).entries().keys() if path else set()
    is_beside_a_procfile = path is not None and tree.is_file(join(folder_of(path), "Procfile"))
    return bool(keys & {"formation", "addons", "buildpacks", *(("env", "stack") if is_beside_a_procfile else ())})


def _commands(tree: Tree, folder: str, platform: str) -> Iterator[Arguments]:
    """A command belongs to the application in its working folder, or else to the only one."""
    for call in index.running(tree, platform.lower(), "scale|preboot"):
        homes = (home for home in call.paths(tree, ".") if tree.is_file(join(home, "Procfile")))
        others = (each for each in tree.where(None, ends_with, "Procfile") if folder_of(each) != folder)
        if next(homes, None) == folder or not any(others):
            yield call.arguments(_SWITCHES)


@record
class _App:
    tree: Tree
    path: str
    platform: str
    files: Mapping[str, str]
    manifest: Value
    commands: Sequence[Arguments]

    def scaled(self, process: str) -> Iterator[tuple[Value, Value]]:
        """The count and size in each `web=3:standard-2x`, which Scalingo spells `web:3:L`."""
        for given in self.commands:
            if given.operands and _SCALES.fullmatch(given.operands[0].spelling()):
                for operand in given.operands[1:]:
                    name, *rest = (piece for part in split(operand, "=") for piece in split(part, ":"))
                    if name.text() == process and rest:
                        yield rest[0], rest[1] if rest[1:] else ABSENT

    @property
    def preboot(self) -> Value:
        switches = (given.operands for given in self.commands)
        return next((words[1] for words in switches if [w.text() for w in words[:2]] == _PREBOOT), ABSENT)


def _facts(app: _App, env: Variables) -> Iterator[Fact]:
    shapes.checked(app.manifest, *parts.facts_about("procfile")["shapes"])
    docker = app.tree.parsed(app.files["heroku.yml"], yaml.document) if "heroku.yml" in app.files else ABSENT
    variables = [
        EnvVar(name, value if (value := _value(setting)).spelling() else parts.secret(name, setting.source).value)
        for settings in (docker.get("setup", "config"), app.manifest.child("env"))
        for name, setting in settings.entries().items()
        if _value(setting).spelling() or setting.child("required").flag() is not False
    ]
    addons = (*docker.get("setup", "addons").elements(), *app.manifest.child("addons").elements())
    attached: dict[str, Value] = {}
    for name, database in filter(None, (database_of(addon, app.path) for addon in addons)):
        yield database
        attached.setdefault(name, Unknown(name, "is set by its add-on", database.source, database.addresses))
    variables += (EnvVar(*entry) for entry in attached.items())
    for process, line in _processes(app, docker).items():
        if not re.fullmatch(parts.facts_about("procfile")["one_off"], process.lower()):
            yield _workload(app, process, line, variables, docker)


def _value(setting: Value) -> Value:
    return setting.child("value") if isinstance(setting, Map) else setting


def _processes(app: _App, docker: Value) -> Mapping[str, Value]:
    """heroku.yml takes the Procfile's place. Without either, the buildpack or image starts `web`."""
    lines: dict[str, Value] = {
        name: Value(file.source) for name, file in docker.get("build", "docker").entries().items()
    }
    for name, run in docker.child("run").entries().items():
        words = run.child("command").elements()
        lines[name] = concatenate([piece for word in words for piece in (word, " ")], run.source) if words else run
    if not lines and "procfile" in app.files:
        lines = dict(app.tree.parsed(app.files["procfile"], procfile))
    formed = {name: Value(entry.source) for name, entry in app.manifest.child("formation").entries().items()}
    web = (
        _default_web(app, is_alone=not lines) if not any("web" in name for name in lines) and not docker.present else {}
    )
    return (web | lines if lines else formed | web) or {"web": Value(app.manifest.source)}


def _default_web(app: _App, is_alone: bool) -> dict[str, Value]:
    """Ruby's buildpack starts a server that the Procfile does not name. A package.json may only build assets."""
    for name, line in parts.facts_about("procfile")["default_web"].items():
        if app.tree.is_file(join(folder_of(app.path), name)) and (is_alone or name != "package.json"):
            return {"web": Scalar(line, Source(app.path))}
    return {}


def procfile(text: str, path: str) -> Mapping[str, Value]:
    return {found[1]: Scalar(found[2], Source(path, line)) for line, found in numbered_matches(_PROCESS, text)}


def _workload(app: _App, process: str, line: Value, variables: Sequence[EnvVar], docker: Value) -> Workload:
    folder, formation = folder_of(app.path), app.manifest.get("formation", process)
    formation = formation if formation.present else Value(line.source)
    scaled = list(app.scaled(process))
    size = next((size for _, size in reversed(scaled) if size.present), formation.child("size"))
    is_python = re.search(parts.facts_about("procfile")["reads_web_concurrency"], _script(app.tree, folder, line))
    injected: Iterable[EnvVar] = (
        parts.web_concurrency(app.platform, size) if is_python and not docker.get("build", "docker").present else ()
    )
    source = line.source or Source(app.path)
    if re.search(parts.facts_about("procfile")["sizes_itself"], line.spelling()):
        injected = [EnvVar("WEB_CONCURRENCY", Unknown("WEB_CONCURRENCY", "follows the container's memory", source))]
    container = Container(process, source, env=(parts.set_elsewhere(source), *injected, *variables))
    container.entrypoint = parts.in_a_shell(line)
    counts = [count.count("scale") for count, _ in scaled]
    key = "amount" if formation.child("amount").present else "quantity"
    instances = ranges.largest(counts) if counts else formation.child(key).count_or(key, 1, app.platform)
    name = process if folder == "." else f"{folder.rpartition('/')[2]}-{process}"
    found = parts.workload(app.path, f"{app.platform} process", name, instances, container)
    found.id = f"{app.path}:{process}"
    if not counts:
        is_formed = formation.child(key).present
        found.drifts = "the formation only sets up a new app" if is_formed else f"it is set on {app.platform}"
    images = docker.get("build", "docker")
    image = images.child(process).otherwise(images.child(docker.get("run", process, "image").text() or "web"))
    found.dockerfile = parts.file_at(app.tree, image.child("dockerfile").otherwise(image), folder) or ""
    found.code = (folder_of(found.dockerfile) if found.dockerfile else folder,)
    if app.platform == "Scalingo":
        found.surge = rollouts.doubling(ranges.default(1, "second set of containers", "Scalingo", source))
    elif process == "web" and app.preboot.present:
        found.surge = rollouts.doubling(ranges.written(1, "preboot", app.preboot.source))
    return found


def _script(tree: Tree, folder: str, line: Value) -> str:
    """A command with the text of the start scripts that it names."""
    files = (parts.file_at(tree, word, folder) for word in parts.words_of(line))
    return " ".join((line.spelling(), *(content_of(tree, file).spelling() for file in files if file)))
