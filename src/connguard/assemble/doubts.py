"""Why a workload that shows no sign of SQL may be a client all the same."""

from collections.abc import Iterator

from connguard import catalog
from connguard.assemble.linking import Caller, Linker
from connguard.assemble.pods import Pod
from connguard.catalog.words import split
from connguard.clients.usage import UsageReader
from connguard.formats.secret_names import secret_named
from connguard.model.address import RESOURCE
from connguard.model.containers import Endpoint
from connguard.model.findings import Declaration, Finding, gap
from connguard.model.rules import Rule


def gaps_about(pod: Pod, linker: Linker, reader: UsageReader) -> Iterator[Finding]:
    workload = pod.workload
    if doubt := unseen_in(pod) or _by_secret(pod, linker) or _by_source(pod, reader):
        message = f"{workload.name}: {doubt}, so it may be a client."
        closing = Declaration("workloads", workload.name, (("database", "<name, or none>"), ("pool", "N")))
        yield gap(Rule.UNREAD_CONTAINERS, workload.id, message, workload.source, closing)


def unseen_in(pod: Pod) -> str:
    """Why a sign of SQL could have been missed. A secret or ConfigMap can be judged by its name."""
    if pod.is_unread:
        return "its containers are not in the scanned files"
    sources = (source for runtime in pod.runtimes if not runtime.env for source in runtime.unread_env)
    return next((f"its variables are not known ({source.reason})" for source in sources if not source.refs), "")


def _by_secret(pod: Pod, linker: Linker) -> str:
    """A program that is told where a secret is fetches it itself, whatever the two are called."""
    known, caller = catalog.table("clues")["secrets"], Caller(pod.workload.namespace, pod.unit)
    for name, value in (entry for runtime in pod.runtimes for entry in runtime.env.items()):
        resources = (ref for ref in value.refs if ref.kind == RESOURCE)
        secrets = [ref for ref in resources if any(store in ref.name for store in known["stores"])]
        if (text := value.text()) and set(split(name)).intersection(known["words"]):
            secrets.append(secret_named(text))
        if secrets and (end := linker.destination(Endpoint(addresses=tuple(secrets)), caller)):
            return f"{name} names a secret that leads to {end.name}"
    return ""


def _by_source(pod: Pod, reader: UsageReader) -> str:
    folders = (reader.possible_source(runtime, pod.workload) for runtime in pod.runtimes)
    folder = next(filter(None, folders), "")
    return folder and f"it is given no variables and may be built from the folder {folder}, which uses SQL"
