"""Every image that some build file, script or pipeline makes, with the folder that it is made from."""

from collections.abc import Iterator
from itertools import chain

from connguard.clients.source_folder.build_configs import build_configs
from connguard.clients.source_folder.build_files import in_build_files
from connguard.clients.source_folder.build_steps import Step, scripted
from connguard.clients.source_folder.builds import Build, built_by, is_code
from connguard.containers.stages import copied_by, is_a_developers, stages_in
from connguard.files.tree import Tree, join


def built_images(tree: Tree) -> Iterator[tuple[str, Build]]:
    for step, bases in chain(in_build_files(tree), scripted(tree)):
        builds = [build for base in bases if (build := _located(tree, base, step))]
        buildable = [build for build in builds if tree.is_file(_dockerfile_of(build))]
        if (found := buildable or builds[:1] * (len(set(bases)) == 1)) and not _is_only_tools(tree, found[0]):
            yield step.image, _with_target(tree, found[0], step.target)
    yield from build_configs(tree)


def _located(tree: Tree, base: str, step: Step) -> Build | None:
    context = tree.resolve(base, step.context)
    if context is None or not tree.is_folder(context):
        return None
    dockerfile = tree.resolve(base, step.dockerfile) if step.dockerfile else None
    if dockerfile is None or not tree.is_file(dockerfile):
        return None if step.dockerfile else Build(context)
    return built_by(tree, dockerfile, context)


def _with_target(tree: Tree, build: Build, target: str) -> Build:
    """Not a developer's stage, nor one that is only a step on the way to the deployed one."""
    stages = stages_in(tree, _dockerfile_of(build)) if target else ()
    deployed = [each for each in stages if not is_a_developers(each.name)]
    steps = {name for each in deployed for name in (each.parent, *(copy.stage for copy in each.copies))}
    return build._replace(target=target) if target.lower() in {each.name for each in deployed} - steps else build


def _dockerfile_of(build: Build) -> str:
    return build.dockerfile or join(build.folder, "Dockerfile")


def _is_only_tools(tree: Tree, build: Build) -> bool:
    """A developer's image, into which the code is mounted from elsewhere."""
    return not (copied_by(tree, _dockerfile_of(build)) or tree.where(build.folder, is_code))
