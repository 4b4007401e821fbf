"""How far each client of a database that fits can scale before something does not."""

from collections.abc import Iterable
from itertools import islice

from connguard.budget.trials import Trials, most_that_fits
from connguard.model.fleet import Client, reached_from
from connguard.model.ranges import Count
from connguard.model.result import EnvironmentResult, Status


def room_left(environment: EnvironmentResult, clients: Iterable[Client], most: int | None = None) -> dict[str, Count]:
    """The largest instance count that fits, by id, each with the other clients as they are. For the first `most`."""
    settled = [each for each in environment.judged if each.status is Status.OK]
    # An accepted overrun leaves no room to speak of.
    roomy = {each.target.id: each for each in settled if all(peak.high <= limit.low for peak, limit in each.demands)}
    trials = Trials([demand for each in roomy.values() for demand in each.demands])
    scalable = (
        client
        for client in {client.id: client for client in clients}.values()
        if client.connections and not client.shares_limit and client.instances.is_exact
        if not client.instances.is_unlimited and reached_from(client.targets, environment.fleet.proxies) <= roomy.keys()
    )
    return {client.id: _most_instances(client, trials) for client in islice(scalable, most)}


def _most_instances(client: Client, trials: Trials) -> Count:
    test = trials.varying([client.instances])
    return most_that_fits(lambda count: test({client.instances: count}), int(client.instances.high)) or 0
