"""An AWS Copilot service or job, in each environment of its workspace."""

from collections.abc import Iterator
from functools import partial

from connguard.adapters import rollouts
from connguard.adapters.apps import builds, parts
from connguard.adapters.apps.deployment import Deployment, Variables
from connguard.adapters.cloudformation.facts import read as read_template
from connguard.adapters.cloudformation.inputs import stacks_of
from connguard.adapters.cloudformation.stack import snake_case
from connguard.adapters.platforms import setting
from connguard.adapters.platforms.env_entries import in_secret, mapped
from connguard.adapters.platforms.text import split
from connguard.catalog.environments import canonical
from connguard.files.tree import Tree, folder_of, join
from connguard.formats import dotenv, placeholders, shapes, yaml
from connguard.model import ranges
from connguard.model.address import EXPORT, Address
from connguard.model.containers import Container, EnvFrom, EnvVar
from connguard.model.facts import Fact, Workload
from connguard.model.values import ABSENT, Map, Scalar, Unknown, Value, merged

_MANIFEST = "manifest.yml"


def find(tree: Tree, path: str) -> Iterator[Deployment]:
    workspace = folder_of(folder_of(path))
    if _manifest(tree, path, {}).child("type").text() == "Environment":
        name = folder_of(path).rpartition("/")[2]
        yield Deployment("Copilot", path, partial(_shared_addons, tree, workspace, name), canonical(name))
        return
    names = list(_manifest(tree, path, {}).child("environments").entries())
    for other in (file for file in tree.below(workspace) if file.endswith(f"/{_MANIFEST}")):
        if folder_of(folder_of(other)) == join(workspace, "environments"):
            names.append(folder_of(other).rpartition("/")[2])
        elif folder_of(folder_of(other)) == workspace:
            names += tree.parsed_or(other, yaml.document, ABSENT).child("environments").entries()
    # Overrides alone do not list the environments: production may well be the one that needs none.
    is_listed = tree.is_folder(join(workspace, "environments")) or "prod" in map(canonical, names)
    for name in dict.fromkeys(names if names and is_listed else ["", *names]):
        yield Deployment("Copilot", path, partial(_facts, tree, path, name), canonical(name), name)


def _manifest(tree: Tree, path: str, env: Variables) -> Value:
    found = next(iter(placeholders.documents(tree.read(path), path, Map(env))), ABSENT)
    if isinstance(found, yaml.Broken):
        raise found.error
    return shapes.checked(found, *parts.facts_about("copilot")["shapes"])


def _facts(tree: Tree, path: str, environment: str, env: Variables) -> Iterator[Fact]:
    workspace = folder_of(folder_of(path))
    given = _names(tree, workspace, environment, "COPILOT_APPLICATION_NAME", "COPILOT_ENVIRONMENT_NAME")
    top = _manifest(tree, path, {**given, **env})
    manifest, home = merged(top, top.get("environments", environment)), folder_of(workspace)
    name, kind = top.child("name"), top.child("type").spelling()
    parameters = {**_names(tree, workspace, environment, "App", "Env"), "Name": name, **env}
    injected = (*(EnvVar(*entry) for entry in given.items()), *_addon_outputs(tree, folder_of(path), parameters))
    main = _container(tree, home, name, manifest, injected)
    sidecars = [
        _container(tree, home, Scalar(key, sidecar.source), sidecar, ())
        for key, sidecar in manifest.child("sidecars").entries().items()
    ]
    title = name.spelling() or folder_of(path).rpartition("/")[2]
    found = parts.workload(path, f"Copilot {kind.rpartition(' ')[2].lower()}", title, ranges.ONE, main, *sidecars)
    _size(found, kind, manifest)
    if not main.image.present:
        build = manifest.get("image", "build")
        named = build.child("dockerfile").otherwise(build)
        code = parts.folder_at(tree, home, build.child("context").otherwise(Scalar(folder_of(named.spelling()))))
        builds.build(tree, found, code, parts.file_at(tree, named, home), build.child("target"))
    yield found
    yield from _addons(tree, folder_of(path), parameters)


def _names(tree: Tree, workspace: str, environment: str, *keys: str) -> dict[str, Value]:
    """Of the application and the environment, as far as they are known."""
    application = tree.parsed_or(join(workspace, ".workspace"), yaml.document, ABSENT).child("application")
    return {
        key: value for key, value in zip(keys, (application, Scalar(environment or None)), strict=True) if value.present
    }


def _size(found: Workload, kind: str, manifest: Value) -> None:
    count, span = manifest.child("count"), manifest.get("count", "range")
    if kind == "Scheduled Job":
        found.instances, found.is_job = setting(Value(found.source), "tasks", "ecs-task-count"), True
        found.surge = rollouts.second_run(found.source)
        return
    if kind.startswith("Request-Driven"):
        named = ranges.unknown("max_size", "its auto scaling configuration is not in sight", count.source)
        found.instances = named if count.present else setting(count, "max_size", "app-runner-size")
        found.fewest = ranges.ONE
    elif span.present:
        ends = (span.child("min"), span.child("max")) if isinstance(span, Map) else split(span, "-", 1)
        found.fewest, found.instances = ends[0].count("range minimum"), ends[-1].count("range")
    else:
        found.instances = setting(count.child("spot") if isinstance(count, Map) else count, "count", "copilot-count")
    if manifest.get("deployment", "rolling").text() != "recreate":
        found.surge = rollouts.doubling(ranges.default(1, "second set of tasks", "Copilot", found.source))


def _container(tree: Tree, home: str, name: Value, settings: Value, injected: tuple[EnvVar, ...]) -> Container:
    image, env_file = settings.child("image"), settings.child("env_file")
    file = parts.file_at(tree, env_file, home)
    stored = [EnvFrom(Map(tree.parsed(file, dotenv.sections)[""]))] if file else []
    variables = (
        *(stored or ([parts.set_elsewhere(env_file.source)] if env_file.present else [])),
        *injected,
        *mapped(settings.child("variables"), _exported),
        *mapped(settings.child("secrets"), _secret),
    )
    return Container(
        name.spelling(),
        name.source,
        image.child("location") if isinstance(image, Map) else image,
        variables,
        parts.words_of(settings.child("entrypoint")),
        parts.words_of(settings.child("command")),
    )


def _exported(value: Value) -> Value:
    name = value.child("from_cfn").spelling() if isinstance(value, Map) else ""
    return Unknown(f"the export {name}", "is not read", value.source, (Address(EXPORT, name),)) if name else value


def _secret(value: Value) -> Value:
    if not isinstance(value, Map):
        return in_secret(value)
    return _exported(value) if value.child("from_cfn").present else in_secret(value.child("secretsmanager"))


def _templates(tree: Tree, folder: str) -> list[str]:
    return [file for file in tree.below(join(folder, "addons")) if file.endswith((".yml", ".yaml"))]


def _shared_addons(tree: Tree, folder: str, environment: str, env: Variables) -> Iterator[Fact]:
    return _addons(tree, folder, {**_names(tree, folder_of(folder), environment, "App", "Env"), **env})


def _addons(tree: Tree, folder: str, parameters: Variables) -> Iterator[Fact]:
    """Each environment makes its own stack of them."""
    for path in _templates(tree, folder):
        yield from read_template(tree, path, parameters)


def _addon_outputs(tree: Tree, folder: str, parameters: Variables) -> Iterator[EnvVar]:
    """Each output of a service's own add-ons becomes one of its variables."""
    sound = (path for path in _templates(tree, folder) if tree.parsed_or(path, yaml.document, ABSENT).present)
    for stack in (stack for path in sound for stack in stacks_of(tree, path, parameters)[:1]):
        for name, output in stack.document.child("Outputs").entries().items():
            yield EnvVar(snake_case(name).upper(), stack.resolve(output.child("Value")))
