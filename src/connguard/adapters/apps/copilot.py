"""An AWS Copilot service or job, in each environment of its workspace."""

import re
from collections.abc import Iterator
from functools import partial

from connguard.adapters import rollouts
from connguard.adapters.apps import parts
from connguard.adapters.apps.deployment import Deployment, Variables
from connguard.adapters.platforms import ecs, setting
from connguard.adapters.platforms.env_entries import in_secret, mapped
from connguard.adapters.platforms.text import split
from connguard.catalog.environments import canonical
from connguard.files.tree import Tree, folder_of, join
from connguard.formats import dotenv, placeholders, yaml
from connguard.model import ranges
from connguard.model.address import Address
from connguard.model.containers import Container, EnvFrom, EnvVar
from connguard.model.facts import Fact, Workload
from connguard.model.values import ABSENT, Map, Scalar, Unknown, Value, merged

_MANIFEST = "manifest.yml"


def find(tree: Tree, path: str) -> Iterator[Deployment]:
    workspace = folder_of(folder_of(path))
    names = list(_manifest(tree, path, {}).child("environments").entries())
    for other in (file for file in tree.below(workspace) if file.endswith(f"/{_MANIFEST}")):
        if folder_of(folder_of(other)) == join(workspace, "environments"):
            names.append(folder_of(other).rpartition("/")[2])
        elif folder_of(folder_of(other)) == workspace:
            names += tree.parsed_or(other, yaml.document, ABSENT).child("environments").entries()
    for name in dict.fromkeys(names or [""]):
        yield Deployment("Copilot", path, partial(_facts, tree, path, name), canonical(name), name)


def _manifest(tree: Tree, path: str, env: Variables) -> Value:
    found = next(iter(placeholders.documents(tree.read(path), path, Map(env))), ABSENT)
    if isinstance(found, yaml.Broken):
        raise found.error
    return found


def _facts(tree: Tree, path: str, environment: str, env: Variables) -> Iterator[Fact]:
    workspace = folder_of(folder_of(path))
    application = tree.parsed_or(join(workspace, ".workspace"), yaml.document, ABSENT).child("application")
    given = {"COPILOT_APPLICATION_NAME": application, "COPILOT_ENVIRONMENT_NAME": Scalar(environment or None)}
    given = {name: value for name, value in given.items() if value.present}
    top = _manifest(tree, path, {**given, **env})
    manifest, home = merged(top, top.get("environments", environment)), folder_of(workspace)
    name, kind = top.child("name"), top.child("type").spelling()
    injected = (*(EnvVar(*entry) for entry in given.items()), *_addon_outputs(tree, folder_of(path), {**given, **env}))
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
        found.dockerfile = parts.file_at(tree, build.child("dockerfile").otherwise(build), home)
        context = parts.folder_at(tree, home, build.child("context"))
        is_beside = found.dockerfile and not build.child("context").present
        found.code = (folder_of(found.dockerfile),) if found.dockerfile and is_beside else context
    yield found


def _size(found: Workload, kind: str, manifest: Value) -> None:
    count, span = manifest.child("count"), manifest.get("count", "range")
    if kind == "Scheduled Job":
        found.instances, found.is_job = setting(Value(found.source), "tasks", "ecs-task-count"), True
        why = "a run may overlap the next, but no more"
        found.surge = rollouts.doubling(ranges.assumed(1, "overlapping runs", why, found.source))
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
        found.surge = ecs.surge(Value(found.source), ABSENT, ABSENT)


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
    from connguard.adapters.cloudformation.stack import EXPORT

    name = value.child("from_cfn").spelling() if isinstance(value, Map) else ""
    return Unknown(f"the export {name}", "is not read", value.source, (Address(EXPORT, name),)) if name else value


def _secret(value: Value) -> Value:
    if not isinstance(value, Map):
        return in_secret(value)
    return _exported(value) if value.child("from_cfn").present else in_secret(value.child("secretsmanager"))


def _addon_outputs(tree: Tree, folder: str, env: Variables) -> Iterator[EnvVar]:
    """Each output of a service's own add-ons becomes one of its variables."""
    from connguard.adapters.cloudformation.inputs import stacks_of
    from connguard.adapters.cloudformation.stack import snake_case

    for path in (file for file in tree.below(join(folder, "addons")) if re.search(r"\.ya?ml\Z", file)):
        if tree.parsed_or(path, yaml.document, ABSENT).child("Outputs").present:
            for stack in stacks_of(tree, path, env)[:1]:
                for name, output in stack.document.child("Outputs").entries().items():
                    yield EnvVar(snake_case(name).upper(), stack.resolve(output.child("Value")))
