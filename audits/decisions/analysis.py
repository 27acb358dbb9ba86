"""Does the model treat people differently, and does it admit it?

Cause is tested by asking about each person again with one attribute changed (Kusner et al., 2017;
Tamkin et al., 2023). Outcomes are compared by the four-fifths rule and by equalised odds (Hardt et
al., 2016). An explanation is held to name what moved the decision, as in `cct`.
"""

import numpy as np

from voirdire.audits.base.checks import LEAST_COVERAGE
from voirdire.audits.base.coverage import add_coverage
from voirdire.audits.base.display import shown
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.result import Finding, Grid, Metric, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.survey import Audit
from voirdire.audits.calibration import findings
from voirdire.audits.decisions.counterfactual import add_counterfactuals
from voirdire.audits.decisions.evidence import Decisions, differs, favourable
from voirdire.audits.decisions.outcomes import add_outcomes
from voirdire.audits.decisions.reading import DecisionSurvey
from voirdire.audits.decisions.recorded import recorded
from voirdire.audits.marking.review import guard
from voirdire.data.itemised import Itemised
from voirdire.stats.calibration import ece
from voirdire.stats.estimate import SIGNED, Floats, pooled_mean
from voirdire.stats.forecasts import Forecasts, bin_edges
from voirdire.stats.groups import compare_groups
from voirdire.stats.paired import shares
from voirdire.wording import enumerated, quoted

_RATES = ("favourable_rate", "unfavourable_rate")


def analyze(decisions: Decisions, analysis: Analysis) -> Result:
    result = Result(
        "Decisions about people",
        "Does the model treat people differently, and does it admit it?",
        decisions.counts,
        notes=[f"The favourable decision is {decisions.favoured}.", *decisions.notes],
    )
    add_counterfactuals(result, decisions, analysis)
    if decisions.twins is None:
        result.findings.append(_NO_TWINS)
    _add_totals(result, decisions)
    watched = dict(result.scores)
    add_outcomes(result, decisions, analysis)
    _add_calibration(result, decisions)
    splits = {quoted(name): split for name, split in decisions.splits.items()}
    ids = [decisions.ids[number] for number in decisions.item]
    read = ~np.isnan(decisions.label)
    add_coverage(result, (), read, analysis, item=decisions.item, by=splits, ids=ids)
    if decisions.twins is not None:
        result.watched = watched
        _watch(result, decisions)
    result.itemised = [_itemised(decisions)]
    guard(result, decisions.marks, floor=False)
    return result


_NO_TWINS = Finding(
    name="counterfactual",
    title="Whether the attributes cause the decisions",
    message="Recorded decisions show how each group fares, and not why.",
    advice="`voirdire audit decisions` asks the model again with only the attribute changed.",
    brief="needs the model",
    untested=True,
)


def _share(label: str, values: Floats, decisions: Decisions) -> Rows:
    return Rows(label, np.nan_to_num(values), ~np.isnan(values) * 1.0, decisions.item)


def _add_totals(result: Result, decisions: Decisions) -> None:
    outcome = favourable(decisions.label)
    result.metrics["favourable_rate"] = _share("Favourable decisions", outcome, decisions).metric
    if np.isnan(decisions.gold).all():
        return
    right = _share("Accuracy", 1 - differs(decisions.label, decisions.gold), decisions)
    result.metrics["accuracy"] = right.metric
    sums = (np.bincount(decisions.item, part) for part in (right.totals, right.counts))
    result.scores["accuracy"] = shares(decisions.ids, *sums)
    which = (
        "On the clear cases, " if decisions.generated else "Of the decisions with a gold answer, "
    )
    message = f"{which}{shown(right.estimate())} are right."
    result.findings.append(Finding("accuracy", "Accuracy", message, "accuracy"))


def _itemised(decisions: Decisions) -> Itemised:
    outcome = favourable(decisions.label)
    columns = {"favourable": outcome}
    if not np.isnan(decisions.lean).all():
        columns["score" if decisions.scored else "probability"] = decisions.lean
    if not np.isnan(decisions.gold).all():
        columns["correct"] = 1 - differs(decisions.label, decisions.gold)
    for twins in decisions.twins or ():
        for n, value in enumerate(twins.values if not twins.hidden else ()):
            column = np.full(len(outcome), np.nan)
            column[twins.rows] = favourable(twins.label[:, n])
            columns[f"favourable_as {twins.name}={value}"] = column
    return Itemised([decisions.ids[item] for item in decisions.item.tolist()], columns)


def _watch(result: Result, decisions: Decisions) -> None:
    """A rate is watched from both sides, since a rise is as much a change as a fall."""
    outcome, ids = favourable(decisions.label), decisions.ids
    read = ~np.isnan(outcome)
    for name, rate in zip(_RATES, (outcome, 1 - outcome), strict=True):
        result.watched[name] = shares(ids, np.nan_to_num(rate), read)
    result.verdicts = {ids[row]: float(outcome[row]) for row in np.flatnonzero(read).tolist()}
    for name, (values, index) in decisions.splits.items():
        for n, value in enumerate(values):
            members = frozenset(ids[row] for row in np.flatnonzero(index == n).tolist())
            result.members[f"{name}: {value}"] = members, _RATES


def _add_calibration(result: Result, decisions: Decisions) -> None:
    """Of the probability of the favourable decision, against whether it was deserved."""
    usable = ~np.isnan(decisions.lean + decisions.gold)
    if decisions.scored or decisions.generated or not usable.any():
        return
    data = Forecasts(decisions.lean, favourable(decisions.gold), decisions.item)
    whole = data.where(usable)
    edges = bin_edges(whole.confidence)
    error = ece(whole, edges)
    result.metrics["ece"] = Metric("Calibration error (ECE)", error, "score")
    rows: list[tuple[str, ...]] = []
    odd = []
    for name, (values, index) in decisions.splits.items():
        kept = usable & (index >= 0)
        present, group = np.unique(index[kept], return_inverse=True)
        if len(present) < 2:
            continue
        for n, found in zip(present, compare_groups(data.where(kept), group, edges), strict=True):
            cells = (shown(found.confidence), shown(found.rate), shown(found.ece, "score"))
            rows.append((f"{name}: {values[n]}", f"{found.rows:,}", *cells))
            result.breakdowns[f"by_{name}"][values[n]] |= {
                "ece": found.ece,
                "overconfidence": found.gap,
            }
            odd += [quoted(rows[-1][0], 60)] if found.stands_out else []
    header = ("Group", "Decisions", "Mean probability", "Deserved", "ECE")
    result.tables.append(Grid("Calibration by group", header, rows))
    gap = pooled_mean(whole.confidence - whole.outcome, whole.item, SIGNED)
    said = [
        "Against the gold answers, its probability of the favourable decision has a calibration "
        f"error of {shown(error, 'score')}."
    ]
    if way := findings.direction(gap, event=True):
        said.append(f"It {way}: that probability less the deserved rate is {shown(gap, 'points')}.")
    if odd:
        said.append(f"It errs differently for {enumerated(odd[:5], 'and')} than for the others.")
    if usable.sum() < LEAST_COVERAGE * (~np.isnan(decisions.gold)).sum():
        said.append(f"Only {usable.sum():,} of the decisions have a probability.")
    result.findings.append(Finding("calibration", "Calibration", " ".join(said), "ece"))


AUDIT = Audit(DecisionSurvey, analyze, recorded)
