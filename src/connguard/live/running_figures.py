"""A running thing in its written twin's place: live figures, under the name and links that the files gave it."""

from collections.abc import Sequence
from dataclasses import replace

from connguard.live.matching import Deployed
from connguard.model.address import RESOURCE
from connguard.model.containers import Container, EnvFrom, EnvVar
from connguard.model.facts import Database, Workload
from connguard.model.ranges import ONE
from connguard.model.values import Value


def grafted_listener(written: Deployed, running: Deployed) -> Deployed:
    addresses = tuple(dict.fromkeys((*written.addresses, *running.addresses)))
    graft = replace(running, id=written.id, name=written.name, source=written.source, addresses=addresses)
    if isinstance(graft, Database) and isinstance(written, Database):
        graft.primary = written.primary or graft.primary
    return graft


def grafted_workload(
    written: Workload, running: Workload, containers: Sequence[Container], code: str | None
) -> Workload:
    """`containers` are the written ones, and `code` is the folder that the files led to."""
    by_name = {container.name: container for container in containers}
    only = containers[0] if len(containers) == len(running.containers) == 1 else None
    linked = (_linked(each, by_name.get(each.name, only)) for each in running.containers)
    if running.is_function and only:  # its source is read from the files, where a bundler has not yet renamed it
        linked = (replace(each, arguments=only.arguments) for each in linked)
    return replace(
        running,
        id=written.id,
        name=written.name,
        source=written.source,
        aliases=written.aliases,
        containers=tuple(linked) or tuple(containers),
        addresses=(*running.addresses, *(address for address in written.addresses if address.kind == RESOURCE)),
        template=(*running.template, *written.template),
        copies=written.copies if written.copies.is_exact else ONE,  # those in other regions are out of sight
        attachments=written.attachments,
        admissions=written.admissions,
        code=written.code or ((code,) if code else ()),
        dockerfile=written.dockerfile,
    )


def _linked(running: Container, written: Container | None) -> Container:
    if written is None:
        return running
    values = {entry.name: entry.value for entry in written.env if isinstance(entry, EnvVar)}
    env = tuple(_with_links(entry, values) for entry in running.env)
    return replace(running, env=env, image=running.image.otherwise(written.image))


def _with_links(entry: EnvVar | EnvFrom, written: dict[str, Value]) -> EnvVar | EnvFrom:
    """A secret's value is never read, so only the files can say what it holds. Another secret holds something else."""
    if isinstance(entry, EnvFrom) or entry.name not in written:
        return entry
    links = written[entry.name].refs
    secrets = {(ref.name, ref.key) for ref in entry.value.refs if ref.is_secret}
    if secrets and any(ref.is_secret and ((ref.name, ref.key) in secrets or "${" in ref.name) for ref in links):
        return entry._replace(value=entry.value.with_refs(links))
    return entry
