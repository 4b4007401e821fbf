"""Build steps that say which folder an image is made from."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from connguard import catalog
from connguard.catalog.paths import is_own_file
from connguard.clients.source_folder.build_steps import Step, scripted
from connguard.files.tree import Tree, folder_of, is_within, join
from connguard.formats import yaml
from connguard.model.errors import UnreadableError
from connguard.model.values import Scalar, Value

_WITH_DEFAULT = re.compile(r"\$\{\w++:?-([\w./-]++)\}")
_COPIED = re.compile(r"^(?:COPY|ADD)[ \t]++(?!.*--from)(.*)", re.MULTILINE)


class Build(NamedTuple):
    folder: str
    dockerfile: str | None = None


def is_project(tree: Tree, folder: str) -> bool:
    return any(map(_is_project_file, tree.folders.get(folder, ())))


def project_names(tree: Tree, folder: str) -> Iterator[str]:
    """What the project in a folder calls itself."""
    for file, naming in catalog.table("projects")["names"].items():
        if tree.is_file(path := join(folder, file)):
            with suppress(UnreadableError):
                yield from re.findall(naming, tree.read(path), re.MULTILINE)[:1]


def builds_in(tree: Tree) -> Iterator[tuple[str, Build]]:
    for path in tree.files:
        if not (kind := _BUILD_FILE.search(path)) or not is_own_file(path):
            continue
        for step in tree.parsed_or(path, _READERS[kind.lastgroup or ""], []):
            if build := _located(tree, folder_of(path), step):
                yield step.image, build
    for step, bases in scripted(tree):
        builds = [build for base in bases if (build := _located(tree, base, step))]
        buildable = [build for build in builds if build.dockerfile or tree.is_file(join(build.folder, "Dockerfile"))]
        if found := buildable or builds[:1] * (len(set(bases)) == 1):
            yield step.image, found[0]


def _located(tree: Tree, base: str, step: Step) -> Build | None:
    context = tree.resolve(base, step.context)
    if context is None or not tree.is_folder(context):
        return None
    dockerfile = tree.resolve(base, step.dockerfile) if step.dockerfile else None
    if dockerfile is None or not tree.is_file(dockerfile):
        return None if step.dockerfile else Build(context)
    return built_by(tree, dockerfile, context)


def built_by(tree: Tree, dockerfile: str, context: str) -> Build:
    """A monorepo builds each service from its root. The service is around its Dockerfile, or is all that it copies."""
    home = folder_of(dockerfile)
    while not is_project(tree, home) and home != context and is_within(home, context) and folder_of(home) != context:
        home = folder_of(home)
    if is_project(tree, home):
        return Build(home, dockerfile)
    try:
        named = {path for line in _COPIED.findall(tree.read(dockerfile)) for path in line.split()[:-1]}
    except UnreadableError:
        named = set()
    paths = set(filter(None, (tree.resolve(context, path) for path in named)))
    # A project's dependency file is copied ahead of the rest, to cache what it installs.
    copied = {folder_of(path) for path in paths if _is_project_file(posixpath.basename(path))}
    copied = copied or {path for path in paths if is_project(tree, path)}
    if paths == {folder_of(dockerfile)}:  # such as an image of SQL files
        return Build(folder_of(dockerfile), dockerfile)
    return Build(copied.pop() if len(copied) == 1 else context, dockerfile)


def _compose(text: str, file: str) -> list[Step]:
    steps = []
    for name, service in yaml.document(_WITH_DEFAULT.sub(r"\1", text), file).get("services").entries().items():
        build = service.get("build")
        if build.present:
            context = build.text() or build.get("context").text() or "."
            steps.append(_within(service.get("image").text() or name, context, build.get("dockerfile")))
    return steps


def _skaffold(text: str, file: str) -> list[Step]:
    steps = []
    for config in (found for found in yaml.documents(text, file) if isinstance(found, Value)):
        for holder in (config, *config.get("profiles").elements()):
            for artifact in holder.get("build", "artifacts").elements():
                context = posixpath.join(
                    artifact.get("context").text() or ".", artifact.get("jib", "project").spelling()
                )
                steps.append(_within(artifact.get("image").spelling(), context, artifact.get("docker", "dockerfile")))
    return steps


def _within(image: str, context: str, dockerfile: Value) -> Step:
    return Step(image, context, posixpath.join(context, dockerfile.spelling()) if dockerfile.present else "")


def _bake(text: str, file: str) -> list[Step]:
    from connguard.formats.hcl.parser import parse_file
    from connguard.formats.hcl.syntax import Node

    def spelled(node: Node) -> str:
        if node[0] == "template":
            return "".join(map(spelled, node[2]))
        return str(node[2]) if node[0] == "literal" else "$X"

    steps = []
    for target in parse_file(text, file).nested("target"):
        settings = {name: spelled(node) for name, node in target.attributes.items()}
        tags, dockerfile = target.attributes.get("tags", ("",)), Scalar(settings.get("dockerfile"))
        for tag in tags[2] if tags[0] == "tuple" and "inherits" not in settings else ():
            steps.append(_within(spelled(tag), settings.get("context", "."), dockerfile))
    return steps


_BUILD_FILE = re.compile(
    r"(?:^|/)(?:(?P<compose>(?:docker-)?compose[\w.-]*\.ya?ml)|(?P<skaffold>skaffold[\w.-]*\.ya?ml)"
    r"|(?P<bake>docker-bake\.hcl))\Z"
)
_READERS: dict[str, Callable[[str, str], list[Step]]] = {
    "compose": _compose,
    "skaffold": _skaffold,
    "bake": _bake,
}


def _is_project_file(name: str) -> bool:
    return name in catalog.table("projects")["files"] or name.endswith(".csproj")
