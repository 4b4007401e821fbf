"""All that a report is made from."""

from collections.abc import Callable
from dataclasses import replace

from connguard.budget import status_of
from connguard.budget.verdicts import EATS_HEADROOM
from connguard.model.change import Comparison
from connguard.model.records import frozen_record
from connguard.model.result import Offer, Result, Status
from connguard.model.source import Source
from connguard.report.text import View


def _in_place(source: Source) -> Source:
    return source


@frozen_record
class Content:
    result: Result
    view: View
    comparison: Comparison | None = None
    on_changed_line: Callable[[Source], Source] = _in_place  # from a block's first line to the edit within it

    @property
    def offers(self) -> list[Offer]:
        """With a base, only the remedies for what the change did."""
        if not self.comparison or not self.comparison.decides:
            return self.result.offers
        blamed = [change.load for change in self.comparison.changes if change.blame is Status.OVER]
        targets = {(load.environment, load.target) for load in blamed}
        return [offer for offer in self.result.offers if (offer.environment, offer.target.id) in targets]

    @property
    def background(self) -> Result:
        """Without the gate's findings, which a report with a base has told already."""
        told = {(gap.rule, gap.subject) for gap in self.comparison.new_gaps} if self.comparison else set()
        kept = tuple(each for each in self.result.scan_findings if (each.rule, each.subject) not in told)
        return replace(self.result, scan_findings=kept)

    @property
    def status(self) -> Status:
        """With a base, what the change did."""
        return self.comparison.blame if self.comparison and self.comparison.decides else self.result.status

    @property
    def statuses(self) -> list[tuple[str, Status]]:
        """What `status` is the worst of, each with its environment if it has one.

        Under `fail_on: limit`, an overrun of the headroom alone is left out.
        """
        if self.comparison and self.comparison.decides:
            blamed = [
                (change.load.environment, change.blame)
                for change in self.comparison.changes
                if not (change.load.verdict == EATS_HEADROOM and self._spares_headroom(change.load.environment))
            ]
            blamed += ((hazard.environment, Status.OVER) for hazard in self.comparison.new_hazards)
            return blamed + [(gap.environment, Status.INCOMPLETE) for gap in self.comparison.new_gaps]
        own = [
            (each.name, each.status)
            for each in self.result.environments
            if each.is_past_a_limit or not self._spares_headroom(each.name)
        ]
        return [*own, ("", status_of((), self.result.scan_findings))]

    def _spares_headroom(self, environment: str) -> bool:
        return self.result.fail_on_for(environment) == "limit"
