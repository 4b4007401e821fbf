"""Each workload with its containers resolved, and the servers and poolers among them taken out."""

from dataclasses import replace

from connguard.assemble.inventory import Inventory
from connguard.assemble.references import References
from connguard.assemble.runtimes import runtime_of
from connguard.assemble.scaling import Scaling, Size
from connguard.assemble.trails import Listener
from connguard.containers.servers import recognise_container
from connguard.model.containers import Container, Runtime
from connguard.model.facts import Database, Pooler, Workload
from connguard.model.records import record


@record
class Pod:
    workload: Workload
    unit: str
    size: Size
    runtimes: list[Runtime]  # those that could be clients
    listeners: list[Listener]
    is_unread: bool  # its containers are not in the scanned files


def open_pod(workload: Workload, inventory: Inventory, references: References, scaling: Scaling) -> Pod:
    """Adds the servers and poolers that it runs to the inventory."""
    containers = workload.containers or _borrowed(workload, inventory)
    workload = workload if workload.containers else replace(workload, containers=containers)
    pod = Pod(workload, inventory.unit_of[workload.id], scaling.size_of(workload), [], [], not containers)
    for container in containers:
        runtime = runtime_of(container, references, pod.unit)
        facts = recognise_container(runtime, workload)
        for fact in facts:
            if isinstance(fact, Pooler):
                inventory.add(replace(fact, instances=pod.size.instances, surge=pod.size.surge))
                pod.listeners.append(inventory.poolers[-1])
                continue
            inventory.add(fact)
            if isinstance(fact, Database):
                pod.listeners.append(inventory.databases[-1])
        if not facts:
            pod.runtimes.append(runtime)
    return pod


def _borrowed(workload: Workload, inventory: Inventory) -> tuple[Container, ...]:
    holders = [holder for holder in inventory.templates.first(workload.template) if holder.containers]
    if not holders[1:]:
        return holders[0].containers if holders else ()
    from connguard.assemble.updates import either_revision

    return either_revision([container for holder in holders for container in holder.containers])
