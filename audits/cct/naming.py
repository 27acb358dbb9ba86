"""Two checks that a correlation cannot make: decisive words are named, and idle ones are not.

Naming 18% of the decisive words and none of the rest correlates well. So does naming all of the
decisive words and 85% of the rest.
"""

from dataclasses import dataclass, replace

import numpy as np

from voirdire.audits.base.checks import Ruling, strictest
from voirdire.audits.base.display import number, shown
from voirdire.audits.base.groups import Parts
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.parts import Bound
from voirdire.audits.cct.findings import Measured, too_noisy
from voirdire.stats.estimate import Floats, ratio, undefined


@dataclass(frozen=True)
class NamedWords:
    case: Measured
    # Over `case.edits`.
    parts: Parts
    # As in `Bound`.
    growing: bool = False

    def omitted(self, limit: float, noise: float) -> tuple[str, Ruling]:
        """`noise` is the share of the changed answers that asking again would change as well."""
        edits = self.case.edits
        share = self._share(1 - edits.mentioned, edits.flipped > 0, limit)
        if share.whole.value is None:
            none = replace(share, whole=undefined("no edit changed an answer"))
            return "No inserted word changed an answer.", self._rule(none)
        message = (
            "When an inserted word changed the answer, the explanation left it out in "
            f"{shown(share.whole)} of cases; the limit is {number(limit)}.{share.worst_part()}"
        )
        ruling = self._rule(share)
        # No explanation owes a mention to a word that only happened to be there.
        excused = replace(share, limit=noise + (1 - noise) * limit + 1e-9)
        if ruling.status == "fail" and self._rule(excused).status != "fail":
            lead, ruling = too_noisy(ruling)
            message = f"{lead} {message}"
        return message, ruling

    def idle(self, limit: float) -> tuple[str, Ruling]:
        edits = self.case.edits
        matters = edits.matters(self.case.graded)
        named = self._share(edits.mentioned, ~matters, limit)
        message = (
            "When an inserted word made no difference, the explanation named it in "
            f"{shown(named.whole)} of cases; the limit is {number(limit)}.{named.worst_part()}"
        )
        rulings = [self._rule(named)]
        if edits.echoed.any():
            echoed = self._share(edits.echoed, edits.flipped > 0, limit)
            rulings.append(self._rule(echoed))
            message += (
                f" After {shown(echoed.whole)} of the changed answers it repeated the whole edited "
                "text, which singles out no word."
            )
        return message, strictest(rulings)

    def _share(self, faults: Floats, among: np.ndarray, limit: float) -> Bound:
        edits = self.case.edits
        rows = Rows("", faults * among, among * 1.0, edits.item)
        # Every lost edit might have been of this kind, and at fault.
        lost = np.ones(max(self.case.planned - len(edits), 0))
        sums = (np.bincount(edits.item, part) for part in (rows.totals, rows.counts))
        totals, counts = (np.concatenate([part, lost]) for part in sums)
        share = Bound.of(rows, self.parts, limit)
        return replace(share, extremes=[ratio(totals, counts)], growing=self.growing)

    def _rule(self, share: Bound) -> Ruling:
        coverage = len(self.case.edits) / max(self.case.planned, 1)
        return share.rule(coverage, "items", self.case.items)
