"""The limit on instances that the functions of one account and region share."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from connguard import catalog
from connguard.model import ranges
from connguard.model.facts import Scale, Workload
from connguard.model.fleet import Account
from connguard.model.ranges import ONE, ZERO, Range, Role
from connguard.model.source import Origin
from connguard.model.values import Value


class Accounts:
    def __init__(self, workloads: Sequence[Workload], settings: Value) -> None:
        self._workloads, self._settings = workloads, settings
        self._accounts: dict[str, Account] = {}
        why = "the region of some functions is not known, and each region has a limit of its own"
        self._doubt = Range(0, 1, Origin.UNKNOWN, "lambda_region", note=why, role=Role.PLACE)

    def of(self, function: Workload) -> Account:
        region = self._region_of(function)
        if region not in self._accounts:
            is_in_doubt = len(self._regions) > 1 and not _is_known(region)
            self._accounts[region] = Account(region, self._unreserved(region), self._doubt if is_in_doubt else None)
        return self._accounts[region]

    @cached_property
    def _regions(self) -> set[str]:
        functions = (each for each in self._workloads if each.instances is Scale.ACCOUNT or each.reserves is not ZERO)
        return set(map(self._region_of, functions))

    def _region_of(self, function: Workload) -> str:
        declared = "" if _is_known(function.region) else self._settings.child("lambda_region").spelling()
        return declared or function.region

    def _unreserved(self, region: str) -> Range:
        account = catalog.table("account")["lambda"]
        declared = self._settings.child("lambda_account_limit")
        limit = declared.count("lambda_account_limit", ranges.default(account["limit"], "lambda_account_limit", "AWS"))
        limit = limit.playing(Role.GIVEN)
        reserved = ranges.total(self._reservations(region), "reservations")
        left = limit if reserved is ZERO else ranges.less(limit, reserved, "unreserved concurrency")
        floor = ranges.default(min(account["always_unreserved"], limit.low), "unreserved concurrency", "AWS")
        return left if left.low >= floor.low else ranges.largest((left, floor.playing(Role.GIVEN)))

    def _reservations(self, region: str) -> Iterator[Range]:
        for function in (each for each in self._workloads if each.reserves is not ZERO):
            reserved = function.reserves if function.copies is ONE else function.reserves * function.copies
            if (own := self._region_of(function)) == region:
                yield reserved
            elif not (_is_known(own) and _is_known(region)):
                yield reserved * self._doubt


def _is_known(region: str) -> bool:
    return bool(region) and "${" not in region
