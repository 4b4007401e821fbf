"""What one container opens toward SQL databases."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from connguard.clients import client_tools, stock_products
from connguard.clients.custom_application import OwnApplication
from connguard.clients.inherited import Heirs, has_no_sql
from connguard.clients.settings.from_flags import settings_of
from connguard.clients.settings.sql_evidence import Evidence, evidence_in, has_own_sign, is_bystander, over_image
from connguard.clients.source_folder.finder import SourceFinder, stage_of
from connguard.containers import images
from connguard.containers.flags import last_flag
from connguard.containers.start_commands import Launcher, program, start_line
from connguard.containers.visible_files import FileNames, Workspace
from connguard.files.tree import Tree
from connguard.model import ranges
from connguard.model.containers import EnvFrom, Pool, Runtime, Stage, Usage
from connguard.model.facts import Workload
from connguard.model.ranges import Range
from connguard.model.values import ABSENT


class UsageReader:
    def __init__(self, tree: Tree, workloads: Sequence[Workload]) -> None:
        self._tree = tree
        self._workloads = workloads
        self._names, self._heirs = FileNames(tree), Heirs(workloads)
        self._finder = SourceFinder(tree, workloads)

    def read(self, runtime: Runtime, workload: Workload, code: str | None, node_cpus: Range | None) -> Usage | None:
        """None: no sign of SQL. `code` is the folder that the config names as its source."""
        found = self._finder.find(runtime, workload, code)
        if found.folder is None and code is None:
            found = self._finder.find_for_client(
                runtime, found, is_client=lambda: bool(evidence_in(runtime.env, runtime, workload).sign)
            )
        image = stage_of(self._tree, found.dockerfile)
        workspace = Workspace(self._tree, self._names, found.folder, runtime.files, node_cpus, found.dockerfile)
        start = start_line(runtime, image, over_image(image.env, runtime))
        commands = Launcher(workspace).programs(start)
        only_waits = bool(start.words) and all(program(command.words[0]) == "pg_isready" for command in commands)
        if only_waits and runtime.stage is Stage.INIT:
            return None
        if tool := client_tools.recognise(runtime, image.base, commands):
            return _of_tool(tool, evidence_in(settings_of({**start.env, **tool.settings}, commands), runtime, workload))
        if code is None and is_bystander(runtime, image.base, workload, only_waits):
            return None
        if code is None and (
            product := stock_products.recognise(self._baked(runtime), image.base, commands, node_cpus)
        ):
            return _of_product(product, evidence_in(settings_of(product.env, commands), runtime, workload), workload)
        handler = (runtime.arguments or image.command or image.entrypoint or (ABSENT,))[-1].spelling()
        own = OwnApplication(runtime, workload, workspace, start.env, commands, handler)
        if code is None and own.evidence.sign and found.folder is not None and self._heirs.only_inherits(workload):
            names = [variable.name for variable in own.evidence.variables]
            serves_files = images.is_web_server(image.base) and not (image.command or image.entrypoint)
            if serves_files or has_no_sql(self._tree, found.folder, handler if workload.is_function else "", names):
                return None
        may_be_silent = not own.evidence.sign and code is None
        usage = own.usage(needs_a_host=may_be_silent and self._is_left_out(runtime, found.folder))
        if usage:
            usage.code_candidates = found.candidates
        return usage

    def possible_source(self, runtime: Runtime, workload: Workload) -> str | None:
        """A folder that uses SQL and may be the source of a container whose settings must all be in its image."""
        is_bare = not (runtime.env or runtime.unread_env or runtime.files) and runtime.image.present
        return next(iter(self._unclaimed_clients), None) if is_bare and self._lacks_source(runtime, workload) else None

    def _lacks_source(self, runtime: Runtime, workload: Workload) -> bool:
        return images.is_application(runtime.image.spelling()) and not self._finder.find(runtime, workload, None).folder

    @cached_property
    def _unclaimed_clients(self) -> list[str]:
        """Empty while a container that names a database lacks a source, as that is the likelier owner."""
        if not self._finder.unclaimed or any(
            has_own_sign(one) and self._lacks_source(Runtime(one.name, one.source, one.image), workload)
            for workload in self._workloads
            for one in workload.containers
        ):
            return []
        from connguard.clients.source.project import project_at

        return [folder for folder in self._finder.unclaimed if project_at(self._tree, folder).dependencies]

    def _baked(self, runtime: Runtime) -> Runtime:
        """A product's config file that is not mounted was copied in by the Dockerfile that rebuilds the product."""
        product = images.row_for("products", runtime.image.spelling())
        path = last_flag((*runtime.entrypoint, *runtime.arguments), "--config").text() if product else None
        if not (product and path) or runtime.files or len(folders := self._finder.rebuilds_of(product)) != 1:
            return runtime
        workspace = Workspace(self._tree, self._names, folders[0], {}, None)
        file = workspace.locate(path)
        return replace(runtime, files={path: workspace.text(file)}) if file else runtime

    def _is_left_out(self, runtime: Runtime, folder: str | None) -> bool:
        """Whether others built from the folder are told of a database and this one is not, as a front end would be."""
        if folder is None or runtime.unread_env:
            return False
        return bool(self._told_of_a_database[folder] - {images.repository(runtime.image.spelling())})

    @cached_property
    def _told_of_a_database(self) -> Mapping[str | None, set[str | None]]:
        """By folder: None if a container names a database, and the images of those that may get one by envFrom."""
        told: dict[str | None, set[str | None]] = defaultdict(set)
        for workload in self._workloads:
            for container in workload.containers:
                bare = Runtime(container.name, container.source, container.image)
                marks = told[self._finder.find(bare, workload, None).folder]
                if None not in marks and has_own_sign(container):
                    marks.add(None)
                elif any(isinstance(entry, EnvFrom) for entry in container.env):
                    marks.add(images.repository(container.image.spelling()))
        return told


def _of_tool(tool: client_tools.Tool, evidence: Evidence) -> Usage:
    pools = tuple(Pool(target.endpoint, tool.connections) for target in evidence.targets)
    processes = ranges.default(1, "processes", "a client tool", tool.connections.source)
    return Usage(pools, processes, tool.sign, migrates=tool.migrates)


def _of_product(product: stock_products.Product, evidence: Evidence, workload: Workload) -> Usage | None:
    sign = product.sign(evidence.sign, len(workload.containers) == 1)
    return Usage(tuple(product.pools(evidence.targets)), product.processes(), sign, product.extra()) if sign else None
