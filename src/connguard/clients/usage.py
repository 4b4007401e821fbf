"""What one container opens toward SQL databases."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from connguard.clients import client_tools, stock_products
from connguard.clients.custom_application import OwnApplication
from connguard.clients.hazards import Subject
from connguard.clients.inherited import Heirs, has_no_sql
from connguard.clients.settings.from_flags import settings_of
from connguard.clients.settings.sql_evidence import Evidence, evidence_in, has_own_sign, is_bystander, over_image
from connguard.clients.settings.unread_environment import with_image_defaults
from connguard.clients.settings.unread_inputs import leaves_of
from connguard.clients.source import libraries_of
from connguard.clients.source_folder.finder import SourceFinder
from connguard.containers import images
from connguard.containers.flags import last_flag, or_more
from connguard.containers.stages import image_of
from connguard.containers.start_commands import program, programs_of, start_line
from connguard.containers.visible_files import Workspace
from connguard.files.tree import Tree
from connguard.model import ranges
from connguard.model.containers import Endpoint, EnvFrom, Pool, Runtime, Stage, Usage
from connguard.model.facts import Workload
from connguard.model.fleet import Client
from connguard.model.ranges import Range
from connguard.model.values import ABSENT, Unknown, Value


class UsageReader:
    def __init__(self, tree: Tree, workloads: Sequence[Workload], remote: Sequence[Workload] = ()) -> None:
        self._tree = tree
        self._workloads, self._remote = workloads, remote
        self._heirs = Heirs(workloads)
        self._finder = SourceFinder(tree, workloads)

    @cached_property
    def of_remotes(self) -> "UsageReader":
        """For remote modules and charts. Their images are mostly other people's, so they take no source from a pod."""
        return UsageReader(self._tree, [*self._workloads, *self._remote]) if self._remote else self

    def read(self, runtime: Runtime, workload: Workload, code: str | None, node_cpus: Range | None) -> Usage | None:
        """None: no sign of SQL. `code` is the folder that the config names as its source."""
        found = self._finder.find(runtime, workload, code)
        if found.folder is None and code is None:
            found = self._finder.find_for_client(
                runtime, workload, found, is_client=lambda: bool(evidence_in(runtime.env, runtime, workload).sign)
            )
        image = image_of(self._tree, found.dockerfile, found.target)
        start = start_line(runtime, image, over_image(image.env, runtime))
        folder = self._finder.started_in(found, start) if code is None else found.folder
        workspace = Workspace(self._tree, folder, runtime.files, node_cpus, found.dockerfile)
        commands = programs_of(start, workspace)
        only_waits = bool(start.words) and all(program(command.words[0]) == "pg_isready" for command in commands)
        if only_waits and runtime.stage is Stage.INIT:
            return None
        if tool := client_tools.recognise(runtime, image.base, commands):
            settings = settings_of({**start.env, **tool.settings}, commands)
            evidence = evidence_in(settings, runtime, workload)
            return _with_session_uses(_of_tool(tool, evidence), Subject(runtime, settings, commands, evidence.targets))
        if code is None and is_bystander(runtime, image.base, workload, only_waits):
            return None
        if code is None and (
            product := stock_products.recognise(self._baked(runtime), image.base, commands, node_cpus)
        ):
            evidence = evidence_in(settings := settings_of(product.env, commands), runtime, workload)
            subject = Subject(runtime, settings, commands, evidence.targets, product=product.name)
            return _with_session_uses(_of_product(product, evidence, workload), subject)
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
            usage.pools = tuple(with_image_defaults(pool, runtime, commands, workspace) for pool in usage.pools)
            if code is not None and usage.code is None:
                usage.pools = tuple(_unread_source(pool, code, found.folder) for pool in usage.pools)
        subject = Subject(runtime, start.env, commands, own.evidence.targets, workspace, handler * workload.is_function)
        return _with_session_uses(usage, subject)

    def of_source(
        self, client: Client, code: str, inputs: Value, endpoints: Sequence[Endpoint], node_cpus: Range | None
    ) -> Usage:
        """For a workload whose containers are not in sight. `inputs` are a module's, and may hold its variables."""
        leaves = ((path.rpartition(".")[2], value) for path, value in leaves_of(inputs))
        env = {name: value for name, value in leaves if name.isupper()}
        runtime = Runtime(client.name, client.source, env=env, unread_env=(Unknown("its environment", "is not known"),))
        workload = Workload(client.id, client.name, client.kind, client.source, client.instances)
        usage = self.read(runtime, replace(workload, attachments=tuple(endpoints) or (Endpoint(),)), code, node_cpus)
        unsized = Pool(Endpoint(), ranges.unknown("pool", "its source shows another kind of store", client.source))
        usage = usage or Usage((unsized,), ranges.one_process(client.source), "")
        return replace(usage, sign="its inputs name a database" if endpoints else "the config names its source")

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
        return [folder for folder in self._finder.unclaimed if libraries_of(self._tree, folder)]

    def _baked(self, runtime: Runtime) -> Runtime:
        """A product's config file that is not mounted was copied in by the Dockerfile that rebuilds the product."""
        product = images.row_for("products", runtime.image.spelling())
        path = last_flag((*runtime.entrypoint, *runtime.arguments), "--config").text() if product else None
        if not (product and path) or runtime.files or len(folders := self._finder.rebuilds_of(product)) != 1:
            return runtime
        workspace = Workspace(self._tree, folders[0], {}, None)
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


def _with_session_uses(usage: Usage | None, subject: Subject) -> Usage | None:
    if usage:
        usage.session_uses = subject.session_uses
    return usage


def _unread_source(pool: Pool, declared: str, folder: str | None) -> Pool:
    """Says why `source:` did not give the size."""
    cause = "is not in the scanned files" if folder is None else "opens no pool of a library that connguard knows"
    size = or_more(pool.size, f"its source, {declared}, {cause}") if pool.size.is_open else pool.size
    return replace(pool, size=size)


def _of_tool(tool: client_tools.Tool, evidence: Evidence) -> Usage:
    pools = tuple(Pool(target.endpoint, tool.connections) for target in evidence.targets)
    processes = ranges.default(1, "processes", "a client tool", tool.connections.source)
    return Usage(pools, processes, tool.sign, migrates=tool.migrates)


def _of_product(product: stock_products.Product, evidence: Evidence, workload: Workload) -> Usage | None:
    sign = product.sign(evidence.sign, len(workload.containers) == 1)
    return Usage(tuple(product.pools(evidence.targets)), product.processes(), sign, product.extra()) if sign else None
