"""The poolers that a secret's key, such as pgbouncer-host, can lead to when the secret is not in the files."""

from dataclasses import replace

from connguard.assemble.targets import Targets
from connguard.assemble.trails import Trail
from connguard.catalog import table
from connguard.catalog.words import split
from connguard.containers.variable_names import Role, classify
from connguard.model import ranges
from connguard.model.address import Address
from connguard.model.facts import Pooler, Route

_UNSEEN = "pooler:secret:"


def poolers_by_key(trail: Trail, targets: Targets) -> list[Pooler]:
    """Those in sight, else one of unknown size that is added in front of whatever the secret leads to."""
    secret = next((each for each in trail.endpoint.addresses if each.is_secret and _names_a_pooler(each.key)), None)
    if secret is None or isinstance(targets.matching((), trail.secrets), Pooler):
        return []
    unseen = _unseen(trail, secret)
    named = [each for each in targets.named(unseen.name) if isinstance(each, Pooler)]
    others = [each for each in targets.poolers.values() if not (each.passes_through or each.id.startswith(_UNSEEN))]
    if not (named or others):
        targets.add(unseen)
    return named or others or [unseen]


def _names_a_pooler(key: str) -> bool:
    words, facts = set(split(key)), table("poolers")["secret_keys"]
    says_where = classify(key).role in (Role.URL, Role.HOST)
    return says_where and not words.isdisjoint(facts["pooled"]) and words.isdisjoint(facts["direct"])


def _unseen(trail: Trail, secret: Address) -> Pooler:
    source = trail.endpoint.source
    cap = ranges.unknown("server_connections", f"the pooler behind {secret.key} is not in the scanned files", source)
    route = Route(replace(trail.endpoint, port=None, addresses=(secret._replace(key=""),)), cap=lambda logins: cap)
    return Pooler(_UNSEEN + secret.name, f"{secret.name}-pooler", source, (route,))
