"""A ceiling that a command sets for the first time. With no earlier number to compare it to, the fleet's is used."""

from connguard.capacity.ceilings import ceiling_of
from connguard.catalog.sizes import Sort
from connguard.formats.sizes import Size
from connguard.gate.signs import captured
from connguard.gate.text import Text
from connguard.model.result import Result


def leaves_room(size: Size, file: Text, result: Result) -> bool:
    """It is no lower than some server's ceiling and need, or it limits a role that no client is seen to use."""
    number = size.number
    if size.sort is Sort.INSTANCE_CLASS:
        ceiling = ceiling_of(size.text, None, None)
        number = ceiling.max_connections.high if ceiling else None
    servers = [judged for env in result.environments for judged in env.servers if judged.peak.high]
    if number is None or number < 0 or not servers:
        return True
    if role := captured("limited_role", file.row_of(size)):
        connections = (
            each for env in result.environments for client in env.fleet.clients for each in client.connections
        )
        is_used = any(role in login for each in connections for login in each.logins)
        return not is_used or any(number >= judged.peak.high for judged in servers)
    return any(number >= max(judged.server.max_connections.low, judged.needs.low) for judged in servers)
