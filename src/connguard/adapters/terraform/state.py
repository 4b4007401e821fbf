"""One root's outputs, as another reads them through its state."""

import posixpath
from collections.abc import Iterator

from connguard.catalog import table
from connguard.model.address import Address
from connguard.model.facts import Alias, Fact
from connguard.model.values import Unknown, Value
from connguard.terraform.interface import Resource, Root

_STATE = "state"


def root_outputs(root: Root) -> Iterator[Fact]:
    backend = root.backend()
    if address := _address(backend.child("type").text() or "local", backend.child("config"), root):
        yield Alias((address,), root.outputs)


def remote_state(resource: Resource, root: Root) -> Iterator[Fact]:
    yield from _reader(resource, resource.body.child("backend").spelling(), resource.body.child("config"), root)


def tfe_outputs(resource: Resource, root: Root) -> Iterator[Fact]:
    yield from _reader(resource, "remote", resource.body, root)


def _reader(resource: Resource, backend: str, config: Value, root: Root) -> Iterator[Fact]:
    if address := _address(backend, config, root):
        outputs = Unknown(resource.address, "is in another root's state", resource.source, (address,))
        yield Alias((resource.at(),), lambda: outputs)


def _address(backend: str, config: Value, root: Root) -> Address | None:
    if backend == "local":
        path = config.child("path").spelling() or "terraform.tfstate"
        return Address(_STATE, posixpath.normpath(posixpath.join(root.folder, path)), backend)
    facts = table("terraform")
    name = next((text for path in facts["state_names"] if (text := config.get(*path).text())), None)
    holder = next((text for key in facts["state_holders"] if (text := config.child(key).text())), "")
    return Address(_STATE, name.strip("/"), holder) if name else None
