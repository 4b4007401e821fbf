"""Signs of SQL around a workload whose own settings show none."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

from connguard import catalog
from connguard.assemble.inventory import Inventory
from connguard.assemble.pods import Pod
from connguard.catalog.words import split, words
from connguard.containers import images
from connguard.containers.variable_names import Role, classify
from connguard.files.tree import Tree, folder_of, join
from connguard.formats.secret_names import secret_named
from connguard.model.address import CLOUD_SECRET, Address
from connguard.model.containers import Endpoint, Mount, Runtime, Stage, Usage
from connguard.model.facts import Database
from connguard.model.patterns import regex

_VARIABLE = regex(r"\b[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++\b")


class Circumstances:
    """Each lead is an endpoint whose label says why the workload counts."""

    def __init__(self, inventory: Inventory, clients: Sequence[tuple[Pod, Sequence[Usage]]], tree: Tree) -> None:
        self._inventory, self._clients, self._tree = inventory, clients, tree

    def lead(self, pod: Pod, runtime: Runtime, beside: Sequence[Runtime]) -> Endpoint | None:
        """`beside` are the containers of its pod that have a sign of their own."""
        if runtime.stage is not Stage.MAIN or not images.is_application(runtime.image.spelling() or "application"):
            return None
        ways = (self._shared_secret, self._shared_image, self._parameters, _connection_strings, self._notes)
        leads = chain.from_iterable(way(runtime) for way in ways)
        if not any(each.stage is Stage.MAIN for each in beside):  # which would explain what is true of the whole pod
            of_pod = _started_by_a_client(runtime, beside), self._admissions(pod, runtime), self._namesake(pod, runtime)
            leads = chain(leads, *of_pod)
        return next(leads, None)

    def _notes(self, runtime: Runtime) -> Iterator[Endpoint]:
        """Where a secret cannot be read, the README beside the manifest often lists what it holds."""
        refs = tuple(ref for source in runtime.unread_env for ref in source.refs if ref.is_secret)
        if not (refs and runtime.source):
            return
        path = join(folder_of(runtime.source.file), "README.md")
        text = self._tree.parsed_or(path, lambda text, _: text, "") if self._tree.is_file(path) else ""
        names = ((name, classify(name)) for name in _VARIABLE.findall(text))
        variable = next((name for name, kind in names if kind.is_sql and kind.role in (Role.URL, Role.HOST)), None)
        if variable and (listed := tuple(ref for ref in refs if ref.name in text)):
            yield Endpoint(f"{path} lists {variable} for {listed[0].name}", runtime.source, addresses=listed)

    def _namesake(self, pod: Pod, runtime: Runtime) -> Iterator[Endpoint]:
        """shop, with settings that cannot be read, beside the server shop-db."""
        has_secret_files = any(ref.is_secret for mount in _mounts(pod) for ref in mount.content.refs)
        if runtime.unread_env or has_secret_files:
            for database in self._by_owner.get(tuple(split(pod.workload.name)), ()):
                yield Endpoint(f"{database.name} is named for it", runtime.source, addresses=database.addresses)

    @cached_property
    def _by_owner(self) -> dict[tuple[str, ...], list[Database]]:
        found: dict[tuple[str, ...], list[Database]] = {}
        for database in (each for each in self._inventory.databases if not each.primary):
            *owner, last = split(database.name) or [""]
            if classify(f"{last}_HOST").is_sql:
                found.setdefault(tuple(owner), []).append(database)
        return found

    def _shared_secret(self, runtime: Runtime) -> Iterator[Endpoint]:
        whole = [ref for source in runtime.unread_env for ref in source.refs]
        for ref in (*whole, *(ref for value in runtime.env.values() for ref in value.refs)):
            for name, used in self._secrets.get((ref.kind, ref.name, ref.scope), ()):
                if ref in whole or ref.key == used.key:
                    why = f"it reads {ref.name}, by which {name} connects"
                    yield Endpoint(why, runtime.source, addresses=(used,))

    @cached_property
    def _secrets(self) -> dict[tuple[str, str, str], list[tuple[str, Address]]]:
        found: dict[tuple[str, str, str], list[tuple[str, Address]]] = {}
        for pod, usages in self._clients:
            for endpoint in _endpoints(usages):
                for ref in () if endpoint.host else endpoint.addresses[:1]:
                    if ref.is_secret and (ref.key or ref.kind == CLOUD_SECRET):
                        found.setdefault((ref.kind, ref.name, ref.scope), []).append((pod.workload.name, ref))
        return found

    def _shared_image(self, runtime: Runtime) -> Iterator[Endpoint]:
        refs = tuple(ref for source in runtime.unread_env for ref in source.refs)
        if runtime.unread_env and (name := self._images.get(images.repository(runtime.image.text() or ""))):
            yield Endpoint(
                f"it runs the image of {name}, with variables that are unread", runtime.source, addresses=refs
            )

    @cached_property
    def _images(self) -> dict[str, str]:
        alone = ((pod, pod.runtimes[0].image.text()) for pod, _ in self._clients if len(pod.runtimes) == 1)
        return {images.repository(image): pod.workload.name for pod, image in alone if image}

    def _parameters(self, runtime: Runtime) -> Iterator[Endpoint]:
        """A program that is given a path loads every parameter below it."""
        for name, value in runtime.env.items():
            if (path := value.text()) and words("parameter_store").intersection(split(name)):
                prefix = f"{secret_named(path).name.rstrip('/')}/"
                if below := tuple(each for each in self._database_parameters if each.name.startswith(prefix)):
                    yield Endpoint(f"{name} is the path of {below[0].name}", value.source, addresses=below)

    @cached_property
    def _database_parameters(self) -> list[Address]:
        stored = self._inventory.aliases.addresses(CLOUD_SECRET)
        named = ((each, classify("_".join(each.name.split("/")[-2:]))) for each in stored)
        return [each for each, name in named if name.is_sql and name.role in (Role.URL, Role.HOST, Role.SECRET)]

    def _admissions(self, pod: Pod, runtime: Runtime) -> Iterator[Endpoint]:
        """One that also lets in a workload that is told of the database says nothing about one that is not told."""
        for admission in pod.workload.admissions():
            if runtime.unread_env or admission.source not in self._explained:
                yield admission

    @cached_property
    def _explained(self) -> set[object]:
        return {admission.source for pod, _ in self._clients for admission in pod.workload.admissions()}


def _started_by_a_client(runtime: Runtime, beside: Sequence[Runtime]) -> Iterator[Endpoint]:
    """A pod that migrates a database before it starts goes on to use it."""
    refs = tuple(ref for source in runtime.unread_env for ref in source.refs)
    for first in beside if runtime.unread_env else ():
        why = f"it starts after {first.name}, which connects, and has variables that are unread"
        yield Endpoint(why, runtime.source, addresses=refs)


def _connection_strings(runtime: Runtime) -> Iterator[Endpoint]:
    for name, value in runtime.env.items():
        parts = split(name)
        is_one = any(parts[-len(end) :] == end for end in catalog.table("clues")["connection_strings"]["endings"])
        is_anothers = classify(name).role is Role.FOREIGN or words("other_strings").intersection(parts)
        if is_one and not is_anothers and any(ref.is_secret for ref in value.refs) and value.text() is None:
            yield Endpoint(f"{name} may be a database's", value.source, addresses=value.refs)


def _mounts(pod: Pod) -> Iterator[Mount]:
    return (mount for container in pod.workload.containers for mount in container.mounts)


def _endpoints(usages: Iterable[Usage]) -> Iterator[Endpoint]:
    return (pool.endpoint for usage in usages for pool in usage.pools)
