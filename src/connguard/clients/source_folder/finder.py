"""Which folder a container's code is in."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from connguard import catalog
from connguard.catalog import Row
from connguard.catalog.environments import spellings
from connguard.catalog.words import squeezed
from connguard.clients.source_folder.archives import packed_from
from connguard.clients.source_folder.builds import Build, built_by, inside, is_project, project_names
from connguard.clients.source_folder.layout import Layout, is_dockerfile, layout_of
from connguard.containers import images
from connguard.containers.images import PLACEHOLDER, name_words
from connguard.containers.stages import image_of, stages_in
from connguard.containers.start_commands import line_of
from connguard.files.kept import kept
from connguard.files.tree import Tree, folder_of, is_within, join
from connguard.model.containers import Runtime, Stage
from connguard.model.facts import Workload
from connguard.scripts.shell import Command

if TYPE_CHECKING:
    from connguard.clients.source_folder.likeness import Likeness


class Code(NamedTuple):
    folder: str | None = None
    dockerfile: str | None = None
    target: str = ""  # the Dockerfile's stage
    candidates: tuple[str, ...] = ()


class SourceFinder:
    def __init__(self, tree: Tree, workloads: Sequence[Workload]) -> None:
        self._tree = tree
        self._workloads = workloads
        self._found: dict[Hashable, Code] = {}

    def find(self, runtime: Runtime, workload: Workload, declared: str | None) -> Code:
        if declared is not None:
            return self._declared(declared)
        image = runtime.image.spelling()
        if (
            key := (image, _main_image(workload), workload.name, workload.code, workload.dockerfile)
        ) not in self._found:
            self._found[key] = self._find(image, workload)
        return self._found[key]

    def _find(self, image: str, workload: Workload) -> Code:
        if image.startswith("ko://") and (package := self._go_package(image)):
            return Code(package)
        if not (workload.code or self._layout.dockerfiles or self._built):
            return Code()
        if not images.is_application(image) and not self._is_built_here(image):
            return Code()
        is_main = images.repository(image) == _main_image(workload)
        if is_main and workload.dockerfile and workload.code:
            return self._with_target(Code(*built_by(self._tree, workload.dockerfile, workload.code[0])), workload)
        if is_main and (
            packed := [each for path in workload.code for each in packed_from(self._tree, self._layout, path)]
        ):
            code = self._one_of(map(Build, packed))
            return code._replace(dockerfile=None) if workload.dockerfile == "" else self._with_target(code, workload)
        return self._one_of(self._by_name(image, workload.name if is_main else ""))

    def find_for_client(
        self, runtime: Runtime, workload: Workload, unsure: Code, is_client: Callable[[], bool]
    ) -> Code:
        """For a client that `find` left without a folder. These ways are too weak, or too slow, to make one."""
        image = runtime.image.spelling()
        if not (self._layout.has_code and images.is_application(image) and is_client()):
            return unsure
        if not unsure.candidates and (builds := self._layout.without_a_dockerfile.get(squeezed(_image_name(image)))):
            return self._one_of(builds)
        if len(others := self._by_image.get(images.repository(image), ())) == 1 and name_words(image):
            return next(iter(others))
        folders = self._likeness.fitting(runtime, workload)
        possible = [folder for folder in folders if not unsure.candidates or folder in unsure.candidates]
        return self._one_of(self._builds_of.get(folder) or Build(folder) for folder in possible) if possible else unsure

    def started_in(self, code: Code, start: Command) -> str | None:
        """Its folder, or the one project inside that it runs."""
        folder = code.folder
        if not (folder and code.dockerfile and (inner := inside(folder, self._layout.projects))):
            return folder
        from connguard.clients.source_folder.started_project import started_project

        return started_project(self._tree, Build(folder, code.dockerfile, code.target), line_of(start.words), inner)

    @cached_property
    def unclaimed(self) -> list[str]:
        """Folders that are built under a name that only the pipeline knows, and are no known workload's source."""
        folders = {one.folder for name, builds in self._built.items() if not name_words(name) for one in builds}
        return sorted(folders and folders - self._taken.keys())

    def rebuilds_of(self, product: Row) -> list[str]:
        """The folders whose Dockerfile builds on a stock product."""
        return [
            folder
            for (folder, _), paths in self._layout.dockerfiles.items()
            if any(images.row_for("products", image_of(self._tree, path).base) is product for path in paths)
        ]

    def _declared(self, path: str) -> Code:
        if self._tree.is_folder(path):
            return self._one_of([self._builds_of.get(path) or Build(path)])
        if self._tree.is_file(path) and is_dockerfile(path):
            return Code(*built_by(self._tree, path, self._tree.repository_of(path)))
        return self._one_of([Build(folder_of(path))] if self._tree.is_file(path) else [])

    def _with_target(self, code: Code, workload: Workload) -> Code:
        """The file that deploys it and names its Dockerfile is also a build file, which names the stage."""
        if not (code.folder and code.dockerfile and len(stages_in(self._tree, code.dockerfile)) > 2):
            return code
        names = squeezed(workload.name), _main_image(workload)
        builds = [each for name in names for each in self._built.get(name, ()) if each.folder == code.folder]
        built = self._layout.deployed(builds) if builds else None
        return code._replace(target=built.target) if built and built.dockerfile == code.dockerfile else code

    def _by_name(self, image: str, workload: str) -> Sequence[Build]:
        if self._is_built_here(image) and name_words(image):
            return self._built[images.repository(image)]
        names = [_image_name(image), _without_holes(image), workload]
        if not name_words(image):  # all that is left is what its placeholder or its workload is called
            names += map(_without_filler, (images.repository(image).rpartition("/")[2], workload))
        for spelled in (names, list(map(_without_environments, names))):
            for index in (self._built, self._layout.named):
                if builds := next(filter(None, (index.get(squeezed(name)) for name in spelled)), None):
                    return builds
        if builds := self._built_under_a_pattern.get(_image_name(image)):
            return builds
        return self._roots.get(_key(image), ()) if image and images.is_application(image) else ()

    def _go_package(self, image: str) -> str | None:
        """ko names an image by the import path of its main package."""
        parts = images.repository(image).split("/")[2:]
        folders = (join(home, "/".join(parts[at:])) for at in range(len(parts)) for home in self._tree.repositories)
        return next((folder for folder in folders if self._tree.is_file(join(folder, "main.go"))), None)

    def _is_built_here(self, image: str) -> bool:
        """An image of the user's own may happen to be called like a well-known one; its whole path tells."""
        return "/" in images.repository(image) and images.repository(image) in self._built

    def _one_of(self, builds: Iterable[Build]) -> Code:
        by_folder = defaultdict(list)
        for build in builds:
            by_folder[build.folder].append(build)
        for outer in [folder for folder in by_folder if not is_project(self._tree, folder)]:
            if any(inner != outer and is_within(inner, outer) for inner in by_folder):  # only a build's context
                del by_folder[outer]
        if len(by_folder) != 1:
            return Code(candidates=tuple(sorted(by_folder)))
        return Code(*self._layout.deployed(*by_folder.values()))

    @cached_property
    def _layout(self) -> Layout:
        return layout_of(self._tree)

    @cached_property
    def _likeness(self) -> "Likeness":
        from connguard.clients.source_folder.likeness import Likeness

        return Likeness(self._tree, self._layout.projects, self._builds_of, self._image_names, self._taken)

    @cached_property
    def _builds_of(self) -> Mapping[str, Build]:
        """By folder: all that some Dockerfile or build step is for."""
        roots = ([Build(folder)] for folder, _ in self._layout.dockerfiles if folder in self._tree.repositories)
        by_folder = defaultdict(set)
        for build in chain(*self._layout.named.values(), *self._built.values(), *roots):
            by_folder[build.folder].add(build)
        return {folder: builds.pop() if len(builds) == 1 else Build(folder) for folder, builds in by_folder.items()}

    @cached_property
    def _taken(self) -> Mapping[str, set[str]]:
        """The folders that containers are known to be built from, with the names of their images and workloads."""
        found = defaultdict[str, set[str]](set)
        for image, workload, code in self._placed():
            found[code.folder or "."].update((workload.name, *name_words(image)))
        return dict(found)

    @cached_property
    def _by_image(self) -> Mapping[str, set[Code]]:
        """One image has one source, though only some of the workloads that run it are named for that."""
        found = defaultdict(set)
        for image, _, code in self._placed():
            found[images.repository(image)].add(code)
        return found

    def _placed(self) -> Iterator[tuple[str, Workload, Code]]:
        for workload in self._workloads:
            for one in workload.containers:
                if (code := self.find(Runtime(one.name, one.source, one.image), workload, None)).folder:
                    yield one.image.spelling(), workload, code

    @cached_property
    def _built(self) -> dict[str, list[Build]]:
        return kept(self._tree, "what is built", _built_by_name)

    @cached_property
    def _built_under_a_pattern(self) -> dict[str, list[Build]]:
        """A step that builds `${PROJECT}-api` builds the deployed image with such a name, if there is just one."""
        found: dict[str, list[Build]] = {}
        widths: dict[str, int] = {}
        for repository, builds in self._built.items():
            literals = PLACEHOLDER.split(repository.rpartition("/")[2])
            if len(literals) in (2, 3, 4) and (width := len(squeezed("".join(literals)))) >= 3:
                pattern = re.compile(".+".join(map(re.escape, literals)))
                fitting = [name for name in self._image_names if len(name) < 200 and pattern.fullmatch(name)]
                if len(fitting) == 1 and width >= widths.get(name := fitting[0], 0):
                    found[name] = [*(found[name] if width == widths.get(name) else ()), *builds]
                    widths[name] = width
        return found

    @cached_property
    def _image_names(self) -> set[str]:
        """Of the applications that are deployed."""
        spelled = (container.image.spelling() for workload in self._workloads for container in workload.containers)
        return {_key(image) for image in spelled if images.is_application(image)} - {""}

    @cached_property
    def _roots(self) -> Mapping[str, list[Build]]:
        """By image. The root Dockerfile builds the one that is named like its project, or else the only application."""
        containers = (container for workload in self._workloads for container in workload.containers)
        spelled = (container.image.spelling() for container in containers if container.stage is not Stage.INIT)
        served = {_key(image) for image in spelled if image and images.is_application(image)}
        found = defaultdict(list)
        for home in self._tree.repositories:
            if usual := self._layout.usual_dockerfile(home):
                names = set(map(squeezed, project_names(self._tree, home)))
                namesakes = {image for image in served if squeezed(image) in names}
                passed_in = {image for image in served if not PLACEHOLDER.sub("", image).strip("/")}  # by its pipeline
                if len(own := namesakes or passed_in or served) == 1:
                    found[min(own)].append(built_by(self._tree, usual, home))
        return found


def _built_by_name(tree: Tree, label: str) -> dict[str, list[Build]]:
    """By an image's whole path, and by its own name squeezed."""
    from connguard.clients.source_folder.built_images import built_images

    found = defaultdict(list)
    for image, build in built_images(tree):
        for name in {images.repository(image), squeezed(_image_name(image) or _without_holes(image))} - {""}:
            found[name].append(build)
    return dict(found)


def _main_image(workload: Workload) -> str:
    spelled = (container.image.spelling() for container in workload.containers if container.stage is Stage.MAIN)
    return images.repository(next(filter(images.is_application, spelled), ""))


def _image_name(image: str) -> str:
    name = images.repository(image).rpartition("/")[2]
    return "" if "$" in name else name


def _without_holes(image: str) -> str:
    """`shop-api` of `shop-api-${STAGE}`. One word alone says too little."""
    name = PLACEHOLDER.sub("", images.repository(image).rpartition("/")[2]).strip("-_.")
    return name if len(name_words(name)) > 1 else ""


def _without_filler(name: str) -> str:
    """`api` of `${var.api_image}` and of `api-service`."""
    return _without(catalog.table("projects")["filler"], name)


@lru_cache(maxsize=4096)
def _without_environments(name: str) -> str:
    """`shop-api` of `shop-prod-api`."""
    return _without(spellings(), name)


def _without(words: Container[str], name: str) -> str:
    return "-".join(word for word in images.words_in(name) if word not in words)


def _key(image: str) -> str:
    return _image_name(image) or images.repository(image)
