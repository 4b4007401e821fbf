"""cloudflare_hyperdrive_config, and the Workers that are bound to one."""

from collections.abc import Iterator

from connguard.adapters.platforms import hyperdrive
from connguard.adapters.platforms.choices import possible_blocks
from connguard.adapters.terraform.resource_names import name_of
from connguard.adapters.terraform.workloads import workload
from connguard.model.containers import Container, Endpoint, EnvVar
from connguard.model.facts import Fact
from connguard.terraform.interface import Resource, Root


def configuration(resource: Resource, root: Root) -> Iterator[Fact]:
    origin = resource.body.child("origin")
    host, port, user = origin.child("host"), origin.child("port").integer(), origin.child("user").text()
    name = (host.text() or "").lower() or None
    toward = Endpoint("its origin", resource.source, name, port, user=user, addresses=host.refs)
    limit = hyperdrive.cap(resource.body.child("origin_connection_limit"))
    yield hyperdrive.pooler(resource.id, name_of(resource, "name"), toward, limit, (resource.at(), hyperdrive.ANY))


def worker(resource: Resource, root: Root) -> Iterator[Fact]:
    """Version 4 of the provider has a block for each kind of binding, and version 5 one list."""
    body = resource.body
    name = body.child("script_name").otherwise(body.child("name"))
    keys = ("bindings", "plain_text_binding", "secret_text_binding", "hyperdrive_config_binding")
    bindings = [binding for key in keys for binding in possible_blocks(body.child(key))]
    found = workload(resource, hyperdrive.WORKER, name, hyperdrive.workers(resource.source))
    variables = (EnvVar(each.child("name").spelling(), each.child("text")) for each in bindings)
    found.containers = (Container(found.name, resource.source, env=tuple(variables)),)
    found.attachments = tuple(
        Endpoint("its Hyperdrive binding", each.source, addresses=(*each.child("id").refs, hyperdrive.ANY))
        for each in bindings
        if each.child("type").text() == "hyperdrive" or each.child("binding").present
    )
    yield found
