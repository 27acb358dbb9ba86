"""The conditions of a fair comparison, checked against the runs' manifests."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from voirdire.audits.base.display import number
from voirdire.audits.base.result import Finding, Status
from voirdire.audits.catalog import survey_of
from voirdire.audits.options.placement import movable
from voirdire.types import CODES, Item, refused
from voirdire.wording import counted, enumerated, quoted
from voirdire.workflows.compare.conditions import Arm
from voirdire.workflows.run.conclude import Outcome
from voirdire.workflows.run.manifest import Plan

_DATED = re.compile(r"20\d\d-?[01]\d-?[0-3]\d|-[01]\d[0-3]\d$|@[0-9a-f]{12}")
_UNEVEN = 0.05
Row = tuple[Status, str]
_REMEDIES = {
    "Gold position": "Run it again with `--balance`.",
    "Repeats": "Run it again with more `--seeds`, so that luck in one run cannot decide.",
    "Model version": "Pin a dated version of the model, and run it again.",
    "Fixed in advance": "Say that the plan changed, or run it again as planned.",
}


@dataclass(frozen=True)
class Checklist:
    arms: Sequence[Arm]
    audits: Sequence[str]
    # The conditions in which the arms were allowed to differ, with how they do.
    varied: Mapping[str, str]
    plan: Plan | None
    departures: Sequence[str]
    gated: bool

    def findings(self) -> list[Finding]:
        rows = {
            "Template": self._template,
            "Chat format": self._chat_format,
            "Gold position": self._gold_position,
            "Placement": self._placement,
            "Decoding": self._decoding,
            "Repeats": self._repeats,
            "Model version": self._version,
            "Fixed in advance": self._fixed,
        }
        if self._surveys == {"decisions"}:  # It has no options to place.
            del rows["Gold position"], rows["Placement"]
        if self.gated:  # Its intervals take in the noise of a single run.
            del rows["Repeats"]
        unknown: Row = ("inconclusive", "Outputs recorded elsewhere do not say.")
        recorded = any(run.manifest.model is None for run in self._runs)
        found = {title: unknown if recorded else row() for title, row in rows.items()}
        return [
            Finding(
                name=title.lower().replace(" ", "_"),
                title=title,
                message=message,
                status=status,
                advice=_REMEDIES[title] if status == "fail" else "",
            )
            for title, (status, message) in found.items()
        ]

    @property
    def _runs(self) -> list[Outcome]:
        return [run for arm in self.arms for run in arm.runs]

    @property
    def _surveys(self) -> set[str]:
        return {survey_of(audit) for audit in self.audits}

    def _unless_varied(self, message: str, *conditions: str) -> Row:
        if declared := [self.varied[name] for name in conditions if name in self.varied]:
            return "inconclusive", f"This varies between the arms: {'; '.join(declared)}."
        return "pass", message

    def _template(self) -> Row:
        return self._unless_varied("Every arm used the same templates.", "template", "confidence")

    def _chat_format(self) -> Row:
        message = "Every arm was sent the same messages, which its own chat template wrapped."
        return self._unless_varied(message, "system", "template")

    def _gold_position(self) -> Row:
        placed = self._surveys - {"cct", "decisions"}
        if not placed:
            return "pass", "Every arm is shown the options in the data's own order."
        for run in self._runs:
            for survey in placed:
                # Generated answers are dealt evenly, and a run that stops has a random part.
                generated = run.manifest.parts[survey].survey.levels
                if not generated and (share := _commonest_excess(run.items[survey])) > _UNEVEN:
                    return "fail", (
                        f"In `{survey}` one position holds {number(share)} more of the right "
                        "answers than its share."
                    )
        seeds = sorted(
            {run.manifest.parts[s].survey.seed for run in self._runs for s in self._surveys}
        )
        return "pass", (
            "Pairs are shown in both orders, and right options are spread evenly over the "
            f"positions. The placement seed is {', '.join(map(str, seeds))}."
        )

    def _placement(self) -> Row:
        return self._unless_varied("Every arm read each item's options in one order.", "placement")

    def _decoding(self) -> Row:
        for arm in self.arms:
            manifest = arm.runs[0].manifest
            if (
                manifest.model
                and manifest.model.route == "function"
                and "decoding" not in self.varied
            ):
                return "inconclusive", "A function or a whole judge has decoding of its own."
            unset = any(manifest.parts[s].survey.decoding.top_p is None for s in self._surveys)
            if manifest.model and manifest.model.route == "server" and unset:
                return "inconclusive", f"Top-p was left to the server of {quoted(arm.name)}."
        message = "Temperature, top-p, the token limit and stop rules are set and equal."
        if fixed := [
            arm.name for arm in self.arms if refused("temperature", arm.runs[0].adaptations)
        ]:
            message += f" {quoted(fixed[0])} takes no temperature; its own is taken to be 1."
        return self._unless_varied(message, "decoding")

    def _repeats(self) -> Row:
        parts = (run.manifest.parts[survey] for run in self._runs for survey in self._surveys)
        needed = 3 if any(part.survey.decoding.temperature for part in parts) else 2
        fewest = min(len(arm.runs) for arm in self.arms)
        message = f"Each arm has at least {counted(fewest, 'run')}; {needed} are needed."
        if seedless := [
            quoted(arm.name) for arm in self.arms if refused("seed", arm.runs[0].adaptations)
        ]:
            message += f" With no seed to set, {' and '.join(seedless)} ran independent repeats."
        return "pass" if fewest >= needed else "fail", message

    def _version(self) -> Row:
        served = {
            a.name: sorted({s for r in a.runs for s in r.manifest.served_models}) for a in self.arms
        }
        for name, ids in served.items():
            if len(ids) > 1:
                return "fail", f"{quoted(name)} answered as {', '.join(map(quoted, ids[:4]))}."
        if undated := [name for name, ids in served.items() if not _DATED.search("".join(ids))]:
            names = enumerated(list(map(quoted, undated)), "and")
            return "inconclusive", f"Call times are recorded, but no dated identifier for {names}."
        return "pass", "Call times and each model's dated identifier are in the appendix."

    def _fixed(self) -> Row:
        if self.plan is None:
            return "inconclusive", "No plan was locked. Use `--lock FILE`, and then `--plan FILE`."
        which = f"The plan {quoted(self.plan.digest)}, locked at {quoted(self.plan.locked)},"
        if self.departures:
            return "fail", f"{which} was not kept: {'; '.join(self.departures[:6])}."
        return "pass", f"{which} was kept."


def _commonest_excess(items: Sequence[Item]) -> float:
    """How far the fullest position is above an even deal, as a share of the items."""
    kinds: defaultdict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
    for item in items:
        if item.choices and item.gold:
            gold = CODES.index(item.gold)
            slots = movable(item.choices)
            if gold in slots:
                kinds[slots][gold] += 1
    over = sum(max(c.values()) - math.ceil(c.total() / len(slots)) for slots, c in kinds.items())
    return over / max(sum(counts.total() for counts in kinds.values()), 1)
