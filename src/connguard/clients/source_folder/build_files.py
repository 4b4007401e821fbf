"""The images that Compose, Skaffold and Bake files build."""

import posixpath
from collections.abc import Callable, Iterator

from connguard.catalog.paths import is_own_file
from connguard.clients.source_folder.build_steps import Step
from connguard.files.seen import matches
from connguard.files.tree import Tree, folder_of
from connguard.formats import yaml
from connguard.model.patterns import regex
from connguard.model.values import Value, located

_WITH_DEFAULT = regex(r"\$\{\w++:?-([\w./-]++)\}")


def in_build_files(tree: Tree) -> Iterator[tuple[Step, list[str]]]:
    """Each with the folder that its paths start from."""
    for name, read in _READERS.items():
        for path in filter(is_own_file, tree.where(None, matches, rf"(?:^|/){name}\Z")):
            yield from ((step, [folder_of(path)]) for step in tree.parsed_or(path, read, []))


def _compose(text: str, file: str) -> list[Step]:
    steps = []
    for name, service in yaml.document(_WITH_DEFAULT.sub(r"\1", text), file).get("services").entries().items():
        build = service.get("build")
        if build.present:
            context = build.text() or build.get("context").text() or "."
            steps.append(_within(service.get("image").text() or name, context, build))
    return steps


def _skaffold(text: str, file: str) -> list[Step]:
    steps = []
    for config in (found for found in yaml.documents(text, file) if isinstance(found, Value)):
        for holder in (config, *config.get("profiles").elements()):
            for artifact in holder.get("build", "artifacts").elements():
                context = posixpath.join(
                    artifact.get("context").text() or ".", artifact.get("jib", "project").spelling()
                )
                steps.append(_within(artifact.get("image").spelling(), context, artifact.get("docker")))
    return steps


def _within(image: str, context: str, settings: Value) -> Step:
    dockerfile, target = settings.get("dockerfile").spelling(), settings.get("target").spelling()
    return Step(image, context, dockerfile and posixpath.join(context, dockerfile), target)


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
        tags = target.attributes.get("tags", ("",))
        for tag in tags[2] if tags[0] == "tuple" and "inherits" not in settings else ():
            steps.append(_within(spelled(tag), settings.get("context", "."), located(settings, None)))
    return steps


_READERS: dict[str, Callable[[str, str], list[Step]]] = {
    r"(?:docker-)?compose[\w.-]*\.ya?ml": _compose,
    r"skaffold[\w.-]*\.ya?ml": _skaffold,
    r"docker-bake\.hcl": _bake,
}
