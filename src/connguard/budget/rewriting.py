"""A fleet with some of its figures exchanged."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from connguard.model.fleet import Client, Connection, Fleet, Proxy
from connguard.model.ranges import ONE, Range

Swap = Callable[[Range], Range]


def rewritten(fleet: Fleet, swap: Swap) -> Fleet:
    return replace(
        fleet,
        clients=tuple(rewritten_client(client, swap) if client.connections else client for client in fleet.clients),
        proxies={id: _proxy(proxy, swap) for id, proxy in fleet.proxies.items()},
        servers={
            id: replace(server, max_connections=server.max_connections.substitute(swap))
            for id, server in fleet.servers.items()
        },
    )


def resized(fleet: Fleet, clients: Iterable[Client]) -> Fleet:
    """With these in place of its clients, in the same order. A pooler follows the workload that runs it."""
    clients = tuple(clients)
    pairs = zip(fleet.clients, clients, strict=True)
    hosts = {old.instances: new for old, new in pairs if new is not old and old.instances is not ONE}
    proxies = {
        id: replace(proxy, instances=host.instances, surge=host.surge)
        if (host := hosts.get(proxy.instances))
        else proxy
        for id, proxy in fleet.proxies.items()
    }
    return replace(fleet, clients=clients, proxies=proxies)


def rewritten_client(client: Client, swap: Swap) -> Client:
    instances, surge = client.instances.substitute(swap), client.surge.substitute(swap)
    connections = tuple(_connection(connection, swap) for connection in client.connections)
    if (instances, surge, connections) == (client.instances, client.surge, client.connections):
        return client
    return replace(client, instances=instances, surge=surge, connections=connections)


def _connection(connection: Connection, swap: Swap) -> Connection:
    per_instance = connection.per_instance.substitute(swap)
    if per_instance is connection.per_instance:
        return connection
    pool, processes = connection.pool.substitute(swap), connection.processes.substitute(swap)
    threads = connection.threads and connection.threads.substitute(swap)
    return replace(connection, pool=pool, processes=processes, per_instance=per_instance, threads=threads)


def _proxy(proxy: Proxy, swap: Swap) -> Proxy:
    def swapped(figure: Range | None) -> Range | None:
        return figure and figure.substitute(swap)

    return replace(
        proxy,
        instances=proxy.instances.substitute(swap),
        surge=proxy.surge.substitute(swap),
        client_limit=swapped(proxy.client_limit),
        outlets=tuple(
            replace(each, cap=swapped(each.cap), share=swapped(each.share), kept=swapped(each.kept))
            for each in proxy.outlets
        ),
    )
