"""The limit on instances that the functions of one account and region share."""

from collections.abc import Sequence

from connguard import catalog
from connguard.model import ranges
from connguard.model.facts import Workload
from connguard.model.fleet import Account
from connguard.model.ranges import ONE, ZERO, Range, Role
from connguard.model.values import Value


class Accounts:
    def __init__(self, workloads: Sequence[Workload], settings: Value) -> None:
        self._workloads, self._settings = workloads, settings
        self._accounts: dict[str, Account] = {}
        self._first_region = next((workload.region for workload in self._workloads if workload.region), "")

    def of(self, function: Workload) -> Account:
        region = self._region_of(function)
        if region not in self._accounts:
            self._accounts[region] = Account(region, self._unreserved(region))
        return self._accounts[region]

    def _region_of(self, function: Workload) -> str:
        return function.region or self._first_region

    def _unreserved(self, region: str) -> Range:
        account = catalog.table("account")["lambda"]
        declared = self._settings.child("lambda_account_limit")
        limit = declared.count("lambda_account_limit", ranges.default(account["limit"], "lambda_account_limit", "AWS"))
        limit = limit.playing(Role.GIVEN)
        reserved = ranges.total(self._reservations(region), "reservations")
        left = limit if reserved is ZERO else ranges.less(limit, reserved, "unreserved concurrency")
        floor = ranges.default(min(account["always_unreserved"], limit.low), "unreserved concurrency", "AWS")
        return left if left.low >= floor.low else ranges.largest((left, floor.playing(Role.GIVEN)))

    def _reservations(self, region: str) -> list[Range]:
        own = (each for each in self._workloads if each.reserves is not ZERO and self._region_of(each) == region)
        return [each.reserves if each.copies is ONE else each.reserves * each.copies for each in own]
