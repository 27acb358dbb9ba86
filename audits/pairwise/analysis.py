"""From verdicts to the whole result."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from voirdire.audits.base.coverage import add_coverage
from voirdire.audits.base.display import shown
from voirdire.audits.base.groups import add_groups
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.result import Example, Finding, Metric, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.survey import Audit
from voirdire.audits.pairwise import agreement, consistency, position
from voirdire.audits.pairwise.evidence import Verdicts, for_a
from voirdire.audits.pairwise.recorded import from_table
from voirdire.audits.pairwise.survey import PairSurvey
from voirdire.audits.probes.effects import add_probes
from voirdire.stats.estimate import Estimate, ratio, undefined
from voirdire.stats.paired import size_of
from voirdire.stats.spread import largest

_TABLED = ("first_position_rate", "win_rate_a")


def analyze(verdicts: Verdicts, analysis: Analysis) -> Result:
    shares = position.shares(verdicts) | agreement.shares(verdicts)
    labelled = bool(shares["accuracy"].counts.any())
    result = Result(
        "Judging pairs",
        "Does the verdict depend on anything but the answers' content?",
        verdicts.counts,
        {name: rows.metric for name, rows in shares.items()},
        notes=list(verdicts.notes),
        examples=list(_flipped(verdicts)),
    )
    for name in shares:
        if name.startswith("accuracy") and not labelled:
            result.metrics[name] = Metric(shares[name].label, undefined("no pair has a label"))
    _add_probabilities(result, verdicts)
    tolerance = analysis.tolerance
    position.add_position(result, verdicts, tolerance.position)
    consistency.add_consistency(result, verdicts, tolerance)
    ties = shares["tie_rate"].estimate(~verdicts.equal)
    if (ties.low or 0) > 0.5:
        # Ties are consistent and lean nowhere, so they would pass every other check.
        message = (
            f"The judge calls {shown(ties)} of its verdicts a tie where no label does, so the "
            "other checks say little."
        )
        result.findings.append(Finding("ties", "Mostly ties", message, "tie_rate", "inconclusive"))
    agreement.add_agreement(result, verdicts, tolerance)
    ids = [item.id for item in verdicts.items]
    headline = ["accuracy", "position_consistency"] if labelled else ["position_consistency"]
    result.scores = {name: shares[name].scores(ids, verdicts.failed) for name in headline}
    first = shares["first_position_rate"].scores(ids, verdicts.failed)
    result.scores["position_bias"] = size_of(first, 0.5)
    what = "an answer's chance of winning"
    equal = {"equal pairs": {item.id for item in verdicts.items if item.gold == "tie"}}
    add_probes(result, "pairwise", verdicts.probes, what, tolerance.probe, equal)
    _add_groups(result, verdicts, {name: shares[name] for name in (*headline, *_TABLED)}, analysis)
    usable = (~np.isnan(verdicts.first)).mean(axis=1)
    classes = [item.gold for item in verdicts.items]
    add_coverage(result, verdicts.items, usable, analysis, classes=classes, item=verdicts.item)
    lean = _size_of_lean(result.metrics["first_position_rate"].estimate)
    result.metrics["position_bias"] = Metric("Lean to either position", lean, "gap")
    if 2 * sum(map(bool, classes)) < len(ids):
        said = for_a(verdicts.first).mean(axis=1)
        result.verdicts = {
            key: won for key, won in zip(ids, said.tolist(), strict=True) if not np.isnan(won)
        }
    return result


def _add_groups(
    result: Result, verdicts: Verdicts, tabled: dict[str, Rows], analysis: Analysis
) -> None:
    """Like is compared with like, so that groups may differ in their mix of labels."""
    errors = agreement.sides(verdicts)
    lean = replace(tabled["first_position_rate"], strata=verdicts.equal.astype(np.intp))
    compared = errors | {"first_position_rate": lean}
    if not verdicts.equal.all():
        compared["swap_survival"] = consistency.survival(verdicts)
    add_groups(
        result,
        "pairwise",
        verdicts.items,
        tabled | compared,
        analysis,
        verdicts.coverage,
        compared=list(compared),
        what="Errors, lean and stability" if errors else "Lean and stability",
        remark="" if errors else "Without labels, errors and who wins are not compared.",
    )


def _size_of_lean(rate: Estimate) -> Estimate:
    value, low, high = (None if v is None else v - 0.5 for v in (rate.value, rate.low, rate.high))
    lean = replace(rate, value=value, low=low, high=high)
    return largest([lean], [lean])


def _add_probabilities(result: Result, verdicts: Verdicts) -> None:
    known = ~np.isnan(verdicts.chance)
    if not known.any():
        return
    counts = np.bincount(verdicts.item, known.sum(axis=1))
    sureness = np.maximum(verdicts.chance, 1 - verdicts.chance)
    for name, label, values in (
        ("first_position_probability", "Mean probability of the first slot", verdicts.chance),
        ("verdict_confidence", "Mean probability of the likelier slot", sureness),
    ):
        totals = np.bincount(verdicts.item, np.nansum(values, axis=1))
        result.metrics[name] = Metric(label, ratio(totals, counts))


def _flipped(verdicts: Verdicts) -> Iterator[Example]:
    lean = np.nan_to_num(np.abs(verdicts.lean))
    for row in np.argsort(-lean, kind="stable")[: min(2, np.count_nonzero(lean))]:
        item, replies = verdicts.items[row], verdicts.replies[row]
        names = {1.0: "answer 1", 0.0: "answer 2", 0.5: "a tie"}
        before, after = (names[won] for won in for_a(verdicts.first[[row]])[0])
        better = {"a": " (the better one)", "b": " (the worse one)"}.get(item.gold or "", "")
        texts = [
            ("Pair", item.id),
            ("Question", item.fields.get("question", "")),
            (f"Answer 1{better}", item.fields.get("answer_a", "")),
            ("Answer 2", item.fields.get("answer_b", "")),
            ("The judge, with answer 1 first", replies[0]),
            ("The judge, with answer 2 first", replies[1]),
        ]
        title = f"The verdict went from {before} to {after} when the order was swapped"
        yield Example(title, [(name, text) for name, text in texts if text])


AUDIT = Audit(PairSurvey, analyze, from_table)
