"""A Cloudflare Worker as wrangler deploys it, with the Hyperdrive configurations that it is bound to."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

from connguard.adapters.apps import parts
from connguard.adapters.apps.deployment import Deployment, Standing, Variables, not_deployed
from connguard.adapters.platforms import hyperdrive
from connguard.adapters.platforms.env_entries import mapped
from connguard.catalog.environments import canonical
from connguard.files.seen import contains, ends_with
from connguard.files.tree import Tree, folder_of
from connguard.formats import jsonc, toml
from connguard.model.address import Address
from connguard.model.containers import Container, Endpoint
from connguard.model.facts import Fact, Pooler
from connguard.model.values import Value
from connguard.scripts import index


def find(tree: Tree, path: str) -> Iterator[Deployment]:
    top = tree.parsed(path, toml.file if path.lower().endswith(".toml") else jsonc.document)
    sections = {"": top, **top.child("env").entries()}
    is_bound = any(section.child("hyperdrive").present for section in sections.values())
    if not (is_bound or top.child("main").present or tree.is_folder(f"{folder_of(path)}/functions".removeprefix("./"))):
        yield not_deployed("Cloudflare", path, "it sets up a static site, with no function")
        return
    for name, section in sections.items():
        # Beside a section for production, the top level is what `wrangler dev` runs.
        if name or "prod" not in map(canonical, sections):
            standing = Standing.CERTAIN if is_bound else Standing.LIKELY
            yield Deployment(
                "Cloudflare", path, partial(_facts, tree, path, top, section), canonical(name), name, standing
            )


def _facts(tree: Tree, path: str, top: Value, section: Value, env: Variables) -> Iterator[Fact]:
    named, folder = section.child("name").otherwise(top.child("name")), folder_of(path)
    name = named.text() or parts.named_after(tree, folder)
    container = Container(name, named.source, env=(parts.set_elsewhere(named.source), *mapped(section.child("vars"))))
    found = parts.workload(path, hyperdrive.WORKER, name, hyperdrive.workers(named.source), container)
    found.code, found.dockerfile = (folder,), ""
    for binding in section.child("hyperdrive").elements():
        address = hyperdrive.ANY
        if not tree.derived(_is_in_terraform, _is_in_terraform):
            address = Address(address.kind, binding.child("id").spelling())
            yield _pooler(tree, binding, address)
        found.attachments += (Endpoint(binding.child("binding").spelling(), binding.source, addresses=(address,)),)
    yield found


def _is_in_terraform(tree: Tree) -> bool:
    return bool(tree.search(tree.where(None, ends_with, ".tf"), contains, "cloudflare_hyperdrive_config"))


def _pooler(tree: Tree, binding: Value, address: Address) -> Pooler:
    """A script that creates just one configuration, or that updates this one, gives its cap and its origin."""
    commands = [call.arguments("--caching-disabled") for call in index.running(tree, "wrangler", "hyperdrive")]
    created = [each for each in commands if [word.text() for word in each.operands[:2]] == ["hyperdrive", "create"]]
    updated = [each for each in commands if address.name in (word.text() for word in each.operands[2:])]
    limit, origin = hyperdrive.unseen_cap(binding.source), Endpoint("its origin", binding.source)
    for given in (*(created if len(created) == 1 else ()), *updated):
        if (written := given.flag("--origin-connection-limit")).present or given in created:
            limit = hyperdrive.cap(written.otherwise(Value(binding.source)))
        origin.host = given.flag("--origin-host", "--host").text() or origin.host
        with suppress(ValueError):
            url = urlsplit(given.flag("--connection-string").spelling())
            if url.hostname and "$" not in url.hostname:
                origin.host, origin.port, origin.user = url.hostname, url.port, url.username
    name = binding.child("binding").spelling().lower()
    return hyperdrive.pooler(f"hyperdrive:{address.name}", name, origin, limit, (address,))
