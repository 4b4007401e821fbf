"""Which folder a container's code is in."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from connguard import catalog
from connguard.catalog import Row
from connguard.catalog.environments import is_production, spellings
from connguard.catalog.paths import is_own_file
from connguard.catalog.words import squeezed
from connguard.clients.settings.sql_variables import sql_variables
from connguard.clients.source_folder.archives import zipped_projects
from connguard.clients.source_folder.build_configs import build_configs
from connguard.clients.source_folder.builds import Build, builds_in, built_by, is_project, project_names
from connguard.clients.source_folder.by_variables import VariableReaders
from connguard.clients.source_folder.likeness import Likeness
from connguard.containers import images
from connguard.containers.images import PLACEHOLDER, name_words
from connguard.files.tree import Tree, folder_of, is_within, join
from connguard.model.containers import Runtime, Stage
from connguard.model.facts import Workload
from connguard.scripts import dockerfile

_DOCKERFILE = re.compile(
    r"(?:(?P<before>[\w.-]+)\.)?(?:docker|container)file(?:[._-](?P<after>[\w.-]+))?", re.IGNORECASE
)
_PRODUCTION = ("", *filter(is_production, spellings()), "release")  # as in Dockerfile.prod
_BUILD_OUTPUT = re.compile(r"/(?:\.?dist|\.?build|target|bin|out)/")


class Code(NamedTuple):
    folder: str | None = None
    dockerfile: str | None = None
    candidates: tuple[str, ...] = ()


class SourceFinder:
    def __init__(self, tree: Tree, workloads: Sequence[Workload]) -> None:
        self._tree = tree
        self._workloads = workloads
        self._readers = VariableReaders(tree)

    def find(self, runtime: Runtime, workload: Workload, declared: str | None) -> Code:
        if declared is not None:
            if self._tree.is_folder(declared):
                return self._one_of([self._builds_of.get(declared) or Build(declared)])
            if self._tree.is_file(declared) and _DOCKERFILE.fullmatch(posixpath.basename(declared)):
                return Code(*built_by(self._tree, declared, self._tree.repository_of(declared)))
            return self._one_of([Build(folder_of(declared))] if self._tree.is_file(declared) else [])
        image = runtime.image.spelling()
        if image.startswith("ko://") and (package := self._go_package(image)):
            return Code(package)
        if not (workload.code or self._dockerfiles or self._built):
            return Code()
        if not images.is_application(image) and not self._is_built_here(image):
            return Code()
        is_main = images.repository(image) == _main_image(workload)
        if is_main and workload.dockerfile and workload.code:
            return Code(*built_by(self._tree, workload.dockerfile, workload.code[0]))
        if is_main and (packed := self._packed(workload)):
            code = self._one_of(packed)
            return code._replace(dockerfile=None) if workload.dockerfile == "" else code
        names = [_image_name(image), _without_holes(image), *([workload.name] if is_main else ())]
        if not name_words(image):  # all that is left is what its placeholder or its workload is called
            names += map(_without_filler, (images.repository(image).rpartition("/")[2], *names[2:]))
        for index in (self._built, self._named):
            for name in names:
                if builds := index.get(squeezed(name)):
                    return self._one_of(builds)
        if builds := self._built_under_a_pattern.get(_image_name(image)):
            return self._one_of(builds)
        return self._one_of(self._roots.get(_key(image), ()) if image and images.is_application(image) else ())

    def find_for_client(
        self, runtime: Runtime, workload: Workload, unsure: Code, is_client: Callable[[], bool]
    ) -> Code:
        """For a client that `find` left without a folder. These ways are too weak, or too slow, to make one."""
        image = runtime.image.spelling()
        if not (self._readers.code_files and images.is_application(image) and is_client()):
            return unsure
        if not unsure.candidates and (builds := self._without_a_dockerfile.get(squeezed(_image_name(image)))):
            return self._one_of(builds)
        if folder := self._readers.folder_reading(runtime.env):
            folders = [folder]
        elif runtime.image.present:
            folders = self._likeness.fitting(runtime, workload)
        else:
            return unsure if unsure.candidates else self._holding_the_handler(runtime)
        possible = [folder for folder in folders if not unsure.candidates or folder in unsure.candidates]
        return self._one_of(self._builds_of.get(folder) or Build(folder) for folder in possible) if possible else unsure

    @cached_property
    def _likeness(self) -> Likeness:
        return Likeness(self._tree, self._readers, self._builds_of, self._image_names, self._taken_folders)

    @cached_property
    def _builds_of(self) -> Mapping[str, Build]:
        """By folder: all that some Dockerfile or build step is for."""
        roots = ([Build(folder)] for folder, _ in self._dockerfiles if folder in self._tree.repositories)
        by_folder = defaultdict(set)
        for build in chain(*self._named.values(), *self._built.values(), *roots):
            by_folder[build.folder].add(build)
        return {folder: builds.pop() if len(builds) == 1 else Build(folder) for folder, builds in by_folder.items()}

    def _holding_the_handler(self, runtime: Runtime) -> Code:
        """For a function whose archive is packed out of sight."""
        folders = self._readers.holding(runtime.arguments[-1].spelling()) if runtime.arguments else ()
        return self._one_of(Build(folder) for folder in folders if self._reads_its_database(folder, runtime))

    def _reads_its_database(self, folder: str, runtime: Runtime) -> bool:
        return self._readers.reads_any(folder, (variable.name for variable in sql_variables(runtime.env)))

    @cached_property
    def _taken_folders(self) -> set[str]:
        """Those that some workload's image is known to be built from."""
        return {
            folder
            for workload in self._workloads
            for one in workload.containers
            if (folder := self.find(Runtime(one.name, one.source, one.image), workload, None).folder)
        }

    @cached_property
    def unclaimed(self) -> list[str]:
        """Folders that are built under a name that only the pipeline knows, and are no known workload's source."""
        folders = {one.folder for name, builds in self._built.items() if not name_words(name) for one in builds}
        return sorted(folders and folders - self._taken_folders)

    def rebuilds_of(self, product: Row) -> list[str]:
        """The folders whose Dockerfile builds on a stock product."""
        return [
            folder
            for (folder, _), paths in self._dockerfiles.items()
            if any(images.row_for("products", stage_of(self._tree, path).base) is product for path in paths)
        ]

    def _go_package(self, image: str) -> str | None:
        """ko names an image by the import path of its main package."""
        parts = images.repository(image).split("/")[2:]
        folders = (join(home, "/".join(parts[at:])) for at in range(len(parts)) for home in self._tree.repositories)
        return next((folder for folder in folders if self._tree.is_file(join(folder, "main.go"))), None)

    def _is_built_here(self, image: str) -> bool:
        """An image of the user's own may happen to be called like a well-known one; its whole path tells."""
        return "/" in images.repository(image) and images.repository(image) in self._built

    def _one_of(self, builds: Iterable[Build]) -> Code:
        by_folder: dict[str, Build] = {}
        for build in builds:
            by_folder.setdefault(build.folder, build)
        for outer in [folder for folder in by_folder if not is_project(self._tree, folder)]:
            if any(inner != outer and is_within(inner, outer) for inner in by_folder):  # only a build's context
                del by_folder[outer]
        if len(by_folder) != 1:
            return Code(candidates=tuple(sorted(by_folder)))
        (build,) = by_folder.values()
        usual = (path for variant in _PRODUCTION for path in self._dockerfiles.get((build.folder, variant), ()))
        return Code(build.folder, build.dockerfile or next(usual, None))

    def _packed(self, workload: Workload) -> list[Build]:
        return [Build(folder) for path in workload.code for folder in self._folders_for(path)]

    def _folders_for(self, path: str) -> list[str]:
        """An archive that is not there stands for a folder of its name nearby, what a script zips, or a namesake."""
        name, suffix = posixpath.splitext(posixpath.basename(path))
        if suffix not in catalog.table("projects")["archives"]:
            folder = folder_of(path) if self._tree.is_file(path) else path
            is_built = any(map(_DOCKERFILE.fullmatch, self._tree.folders.get(folder, ())))
            return [folder if is_built else self._readers.around(folder)] if self._tree.is_folder(folder) else []
        above = folder_of(path)
        nearby = [join(above, name), join(folder_of(above), name), join(join(folder_of(above), "src"), name)]
        if output := _BUILD_OUTPUT.search(path):
            home = path[: output.start()] or "."
            nearby += [home] if posixpath.basename(home) == name or is_project(self._tree, home) else []
        found = [folder for folder in nearby if self._tree.is_folder(folder) and is_own_file(f"{folder}/")][:1]
        found = found or sorted(self._tree.derived(zipped_projects, zipped_projects).get(name, ()))
        return found or (
            [] if name.lower() in catalog.table("projects")["any_archive"] else self._projects.get(squeezed(name), [])
        )

    @cached_property
    def _projects(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for folder in self._tree.folders:
            if is_project(self._tree, folder) and is_own_file(f"{folder}/"):
                found[squeezed(posixpath.basename(folder))].append(folder)
        return found

    @cached_property
    def _dockerfiles(self) -> dict[tuple[str, str], list[str]]:
        """By folder and variant: "api" for Dockerfile.api and api.Dockerfile."""
        found = defaultdict(list)
        for path in (path for path in self._tree.files if "erfile" in path.lower() and is_own_file(path)):
            if (name := _DOCKERFILE.fullmatch(posixpath.basename(path))) and not path.endswith("ignore"):
                found[folder_of(path), squeezed(name["before"] or name["after"] or "")].append(path)
        return found

    @cached_property
    def _named(self) -> dict[str, list[Build]]:
        found = defaultdict(list)
        for (folder, variant), paths in self._dockerfiles.items():
            is_apart = posixpath.basename(folder).lower() in catalog.table("projects")["beside_the_code"]
            build = built_by(self._tree, paths[0], folder_of(folder)) if is_apart else Build(folder, paths[0])
            if variant not in _PRODUCTION:
                found[variant].append(build)
            else:
                name = posixpath.basename(folder_of(folder) if is_apart else folder)
                found[squeezed(name)].append(build if is_apart else Build(folder))
        found.pop("", None)
        return found

    @cached_property
    def _without_a_dockerfile(self) -> dict[str, list[Build]]:
        """What ko or a buildpack builds, or a module's one Dockerfile that is told which command to take."""
        found = defaultdict(list)
        for path in (
            path for path in self._tree.files if path.endswith(("/main.go", "/Procfile")) and is_own_file(path)
        ):
            above, name = posixpath.split(folder := folder_of(path))
            if path.endswith("Procfile"):
                found[squeezed(name)].append(Build(folder))
            elif posixpath.basename(above) == "cmd":
                found[squeezed(name)].append(
                    Build(folder, next(iter(self._dockerfiles.get((folder_of(above), ""), ())), None))
                )
        return found

    @cached_property
    def _built(self) -> dict[str, list[Build]]:
        found = defaultdict(list)
        for image, build in chain(builds_in(self._tree), build_configs(self._tree)):
            for name in {images.repository(image), squeezed(_image_name(image))} - {""}:
                found[name].append(build)
        return found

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

    def _at_the_root(self, home: str) -> Build:
        """A root that is no project is only the context of the one that its Dockerfile copies."""
        usual = self._one_of([Build(home)]).dockerfile
        return built_by(self._tree, usual, home) if usual else Build(home)

    @cached_property
    def _roots(self) -> Mapping[str, list[Build]]:
        """By image. The root Dockerfile builds the one that is named like its project, or else the only application."""
        containers = (container for workload in self._workloads for container in workload.containers)
        spelled = (container.image.spelling() for container in containers if container.stage is not Stage.INIT)
        served = {_key(image) for image in spelled if image and images.is_application(image)}
        found = defaultdict(list)
        for home in self._tree.repositories:
            if any((home, variant) in self._dockerfiles for variant in _PRODUCTION):
                names = set(map(squeezed, project_names(self._tree, home)))
                namesakes = {image for image in served if squeezed(image) in names}
                passed_in = {image for image in served if not PLACEHOLDER.sub("", image).strip("/")}  # by its pipeline
                if len(own := namesakes or passed_in or served) == 1:
                    found[min(own)].append(self._at_the_root(home))
        return found


def stage_of(tree: Tree, path: str | None) -> dockerfile.Image:
    return tree.parsed_or(path, dockerfile.parse, dockerfile.Image()) if path else dockerfile.Image()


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
    return "".join(
        word for word in re.findall("[a-z0-9]+", name.lower()) if word not in catalog.table("projects")["filler"]
    )


def _key(image: str) -> str:
    return _image_name(image) or images.repository(image)
