"""What a host name says about where it leads."""

from collections.abc import Iterator

from connguard.model.address import HOST, RDS, SERVICE, Address
from connguard.model.patterns import regex

_SERVICE_DOMAIN = regex(r"(?:[^.]+\.)?([^.]+)\.([^.]+)\.svc(?:\..*)?")
_RDS = regex(r"([^.]+)\.(cluster-ro-|proxy-)?.*\.rds\.amazonaws\.com(?:\.cn)?")
_RDS_KEYS = {"cluster-ro-": "reader", "proxy-": "proxy", None: ""}
_PRIVATE_DOMAINS = (".internal", ".local", ".lan", ".corp", ".consul", ".example")  # rather than namespaces
# Two labels could be a Service and its namespace, so only the commonest domains count there.
_PUBLIC = regex(r".+\.(?:com|net|org|io)|.+\..+\.(?:[a-z]{2}|cloud|dev|app|tech|gov|edu|biz|info|xyz|build)")


def addresses_of(host: str, namespace: str) -> Iterator[Address]:
    host = host.rstrip(".")
    yield Address(HOST, host)
    labels = host.split(".")
    if found := _RDS.fullmatch(host):
        yield Address(RDS, found[1], key=_RDS_KEYS[found[2]])
    elif found := _SERVICE_DOMAIN.fullmatch(host):
        yield Address(SERVICE, found[1], found[2])
    elif len(labels) <= 3 and not (is_public(host) or host.endswith(_PRIVATE_DOMAINS)):
        yield Address(SERVICE, labels[0], labels[1] if labels[1:] else namespace)
        if labels[1:]:  # a pod under its headless Service
            yield Address(SERVICE, labels[1], labels[2] if labels[2:] else namespace)


def private_address(host: str) -> Address | None:
    """What the name means throughout one network or cluster. A bare Service name means less than that."""
    if is_public(host) or "." not in host.rstrip("."):
        return None
    name, *others = addresses_of(host, "")
    return name if host.replace(".", "").isdecimal() else next((each for each in others if each.kind == SERVICE), name)


def is_public(host: str) -> bool:
    """Whether the name means the same server wherever it is looked up."""
    return bool(_PUBLIC.fullmatch(host.rstrip("."))) and ".svc." not in host
