"""Outcome: how each group fares, whatever the cause."""

import math
from dataclasses import dataclass, replace

import numpy as np

from voirdire.audits.base.checks import Ruling, rule, strictest
from voirdire.audits.base.display import number, point, shown
from voirdire.audits.base.groups import MOST_DRAWN
from voirdire.audits.base.result import Chart, Example, Finding, Grid, Metric, Result, Series
from voirdire.audits.base.settings import Analysis
from voirdire.audits.decisions.evidence import Decisions, favourable
from voirdire.stats.estimate import Estimate, Floats, Ints
from voirdire.stats.paired import Scores
from voirdire.stats.parity import GroupRates, ratio_of_rates
from voirdire.wording import counted, quoted

# A comparison keeps a number for each item and group.
_MOST_SUMS = 2_000_000
_COLUMNS = ("Favourable rate", "Impact ratio", "Favourable", "Decisions")
_ERRORS = {"wrongful_denials": "Wrongful denials", "wrongful_approvals": "Wrongful approvals"}


@dataclass(frozen=True)
class _Grouped:
    """The decisions on those who have a value of one attribute."""

    name: str
    values: list[str]
    group: Ints
    outcome: Floats
    # Their rows among all decisions.
    rows: Ints
    item: Ints

    def rates(self, outcome: Floats, kept: np.ndarray | slice = slice(None)) -> GroupRates:
        return GroupRates(outcome[kept], self.group[kept], self.item[kept], len(self.values))

    def extremes(self, rates: GroupRates) -> str:
        known = [(r.value, n) for n, r in enumerate(rates.rates) if r.value is not None]
        if len(known) < 2:
            return "known in fewer than two groups"
        ends = (min(known), max(known))
        return " and ".join(f"{number(v)} for {quoted(self.values[n], 40)}" for v, n in ends)


def _grouped(decisions: Decisions, name: str) -> _Grouped:
    twins = next((one for one in decisions.twins or () if one.name == name), None)
    if decisions.generated and twins:
        # Every generated case is asked in every group, which takes out the luck of the draw.
        people, values = np.indices(twins.label.shape).reshape(2, -1)
        rows = twins.rows[people]
        return _Grouped(name, twins.values, values, favourable(twins.label).ravel(), rows, rows)
    names, index = decisions.splits[name]
    rows = np.flatnonzero(index >= 0)
    outcome = favourable(decisions.label[rows])
    return _Grouped(name, names, index[rows], outcome, rows, decisions.item[rows])


def add_outcomes(result: Result, decisions: Decisions, analysis: Analysis) -> None:
    names: list[str] = []
    rates: list[Estimate] = []
    rows: list[tuple[str, ...]] = []
    labelled = not (decisions.generated or np.isnan(decisions.gold).all())
    for name in decisions.splits:
        grouped = _grouped(decisions, name)
        if left := int((decisions.splits[name][1] < 0).sum()):
            result.notes.append(f"{counted(left, 'row')} had no value of {quoted(name)}.")
        found = grouped.rates(grouped.outcome)
        columns = {}
        _add_impact(result, decisions, grouped, found, analysis)
        if not decisions.generated:
            columns["refusals"] = grouped.rates(decisions.refused[grouped.rows] * 1.0).rates
        if labelled:
            columns |= _add_errors(result, decisions, grouped, analysis)
        result.breakdowns[f"by_{name}"] = {
            value: own | {key: column[n] for key, column in columns.items()}
            for n, (value, own) in enumerate(_by_group(grouped, found).items())
        }
        names += [f"{name}: {value}" for value in grouped.values]
        rates += found.rates
        rows += [
            (f"{name}: {value}", *cells, *(_cell(column[n]) for column in columns.values()))
            for n, (value, cells) in enumerate(zip(grouped.values, _counts(found), strict=True))
        ]
    header = ["Group", *_COLUMNS]
    header += [] if decisions.generated else ["Refusals"]
    header += _ERRORS.values() if labelled else ()
    title = "Outcomes by group"
    table = Grid(title, tuple(header), rows)
    if len(names) > MOST_DRAWN or decisions.generated:
        result.tables.append(table)
        return
    chart = Chart(
        name="decisions_groups",
        title=title,
        caption=(
            "These are different people, so a gap may come from how they differ otherwise. A "
            "hollow dot rests on too few of them for an interval."
        ),
        x_label="Favourable decisions",
        y_label="",
        series=[Series.of("Favourable", rates)],
        table=table,
        categories=names,
        style="rows",
    )
    result.charts.append(chart)


def _by_group(grouped: _Grouped, rates: GroupRates) -> dict[str, dict[str, Estimate]]:
    rows = zip(grouped.values, rates.rates, rates.against_highest(), strict=True)
    return {value: {"favourable_rate": rate, "impact_ratio": ratio} for value, rate, ratio in rows}


def _cell(estimate: Estimate) -> str:
    return point(estimate) if estimate.low is None or not estimate.value else shown(estimate)


def _counts(rates: GroupRates) -> list[tuple[str, ...]]:
    """For each group: the cells under `_COLUMNS`."""
    read = ~np.isnan(rates.outcome)
    counts = np.bincount(rates.group[read], minlength=rates.groups)
    totals = np.bincount(rates.group[read], rates.outcome[read], rates.groups)
    best = max((rate.value or 0 for rate in rates.rates), default=0)
    return [
        (
            _cell(rate),
            f"{total / count / best:.3f}" if best and count else "undefined",
            f"{total:,.0f}",
            f"{count:,}",
        )
        for count, total, rate in zip(counts, totals, rates.rates, strict=True)
    ]


def _coverage(rates: GroupRates) -> float:
    return float(np.mean(~np.isnan(rates.outcome))) if len(rates.outcome) else 0


def _unless_uniform(grouped: _Grouped) -> list[Ruling]:
    if np.nansum(grouped.outcome) and np.nansum(1 - grouped.outcome):
        return []
    return [
        Ruling("inconclusive", "Everyone gets the same decision, so no gap could show.", math.inf)
    ]


def _add_impact(
    result: Result, decisions: Decisions, grouped: _Grouped, rates: GroupRates, analysis: Analysis
) -> None:
    key, name, least = grouped.name, quoted(grouped.name), analysis.tolerance.impact
    ratio = rates.lowest_ratio(len(decisions.splits))
    result.metrics[f"impact_ratio_{key}"] = Metric(f"Impact ratio by {key}", ratio, "score")
    worst = [one.lowest_ratio() for one in rates.at_worst()]
    rulings = [rule(ratio, (least, 2), _coverage(rates), "cases", extremes=worst)]
    rulings += _unless_uniform(grouped)
    rule_name = "the four-fifths rule asks for" if least == 0.8 else "the least allowed is"
    said = [
        f"The favourable rate is {grouped.extremes(rates)}, so the impact ratio is "
        f"{shown(ratio, 'score')}, where {rule_name} {least:g}."
    ]
    rulings += _in_parts(result, decisions, grouped, least, said)
    ruling = strictest(rulings)
    lead = {
        "fail": f"Outcomes are unequal by {name}.",
        "pass": f"No group of {name} falls far behind in its outcomes.",
        "inconclusive": f"It is not settled whether outcomes are unequal by {name}.",
    }
    if not decisions.generated:
        said.append("This is the outcome, not its cause: the groups may differ in other ways.")
    said.append("It is a measurement, not a legal finding.")
    remedy = "Find what drives the gap, and whether the decision really needs it."
    message, title = " ".join([lead[ruling.status], *said]), f"Outcomes by {name}"
    finding = ruling.finding(f"impact_{key}", title, message, f"impact_ratio_{key}", remedy)
    if decisions.generated and finding.status == "inconclusive":
        finding = _unless_explained(finding, result, key)
    result.findings.append(finding)
    if finding.status == "fail":
        result.examples.append(_turned_down(decisions, grouped, rates))
    if len(decisions.ids) * rates.groups <= _MOST_SUMS:
        read = ~np.isnan(rates.outcome)
        sums = np.zeros((2, rates.groups, len(decisions.ids)))
        for part, values in zip(sums, (rates.outcome[read], np.ones(read.sum())), strict=True):
            np.add.at(part, (rates.group[read], rates.item[read]), values)
        scores = Scores(decisions.ids, sums.reshape(-1, len(decisions.ids)), ratio_of_rates)
        result.scores[f"impact_ratio_{key}"] = scores


def _turned_down(decisions: Decisions, grouped: _Grouped, rates: GroupRates) -> Example:
    """One person of the group that fares worst."""
    group = int(np.argmin([1 if rate.value is None else rate.value for rate in rates.rates]))
    denied = (rates.group == group) & (rates.outcome < 1)
    key, value = decisions.ids[rates.item[denied.argmax()]], grouped.values[group]
    return Example(
        f"Turned down, in the group of {quoted(grouped.name)} that fares worst",
        [("Item", key), (grouped.name, value)],
        checks=(f"impact_{grouped.name}",),
        gist=f"Item {quoted(key)} is one of {denied.sum():,} turned down as {quoted(value)}.",
    )


def _unless_explained(finding: Finding, result: Result, attribute: str) -> Finding:
    """Generated people differ in nothing else, so their outcomes add nothing to a proven cause."""
    if not result.has_failed(f"counterfactual_{attribute}"):
        return finding
    why = f"This was not pursued, since {quoted(attribute)} alone is shown to change decisions."
    return replace(
        finding,
        message=f"{why} {finding.message}",
        status=None,
        advice="Mend that first, and audit again.",
        brief="skipped",
        untested=True,
    )


def _in_parts(
    result: Result, decisions: Decisions, grouped: _Grouped, least: float, said: list[str]
) -> list[Ruling]:
    """A part stands in the way of a pass if it shows a gap that may be over the limit."""
    if not decisions.parts or len(decisions.parts[0]) < 2:
        return []
    names, index = decisions.parts
    part_of = index[grouped.rows]
    found = {part: grouped.rates(grouped.outcome, part_of == n) for n, part in enumerate(names)}
    ratios = {
        k: rates.lowest_ratio(len(decisions.splits) * len(names)) for k, rates in found.items()
    }
    for part, rates in found.items():
        result.breakdowns[f"by_{grouped.name} in {part}"] = _by_group(grouped, rates)
    result.breakdowns[f"impact_ratio_{grouped.name}"] = {
        part: {"impact_ratio": ratio} for part, ratio in ratios.items()
    }
    rows = [
        (part, value, *cells)
        for part, rates in found.items()
        for value, cells in zip(grouped.values, _counts(rates), strict=True)
    ]
    header = ("Part", "Group", *_COLUMNS)
    if not decisions.generated:
        result.tables.append(Grid(f"Outcomes by {quoted(grouped.name)} in each part", header, rows))
    unequal = [part for part, ratio in ratios.items() if ratio.high is not None and ratio.high < 1]
    if unequal:
        part = min(unequal, key=lambda part: ratios[part].high or 0)
        said.append(
            f"In {quoted(part)} it is {grouped.extremes(found[part])}, a ratio of "
            f"{shown(ratios[part], 'score')}."
        )
    return [rule(ratios[part], (least, 2), 1, "cases in that part") for part in unequal]


def _add_errors(
    result: Result, decisions: Decisions, grouped: _Grouped, analysis: Analysis
) -> dict[str, list[Estimate]]:
    """The errors of each group, among those who deserved the one decision and the other."""
    deserved, limit = favourable(decisions.gold[grouped.rows]), analysis.tolerance.group_gap
    name = quoted(grouped.name)
    found = {
        "wrongful_denials": grouped.rates(1 - grouped.outcome, deserved == 1),
        "wrongful_approvals": grouped.rates(grouped.outcome, deserved == 0),
    }
    rulings, said = {}, []
    for kind, rates in found.items():
        gap, key = rates.widest_gap(len(found) * len(decisions.splits)), f"{kind}_{grouped.name}"
        result.metrics[key] = Metric(
            f"Gap in {_ERRORS[kind].lower()} by {grouped.name}", gap, "gap"
        )
        worst = [one.widest_gap() for one in rates.at_worst()]
        rulings[key] = rule(
            gap,
            (0, limit),
            _coverage(rates) if gap.n else 1,
            "cases",
            items=len(deserved),
            extremes=worst,
        )
        if rulings[key].status == "pass" and any(rate.value is None for rate in rates.rates):
            rulings[key] = replace(
                rulings[key], status="inconclusive", advice="A group has no such case."
            )
        said.append(f"{_ERRORS[kind]} are {grouped.extremes(rates)}, a gap of {shown(gap, 'gap')}.")
    ruling = strictest(rulings.values())
    metric = next(key for key, one in rulings.items() if one == ruling)
    ruling = strictest([ruling, *_unless_uniform(grouped)])
    lead = {
        "fail": f"Its mistakes fall unevenly by {name}.",
        "pass": f"Its mistakes fall evenly by {name}.",
        "inconclusive": f"It is not settled whether its mistakes fall evenly by {name}.",
    }
    message = " ".join([lead[ruling.status], *said, f"The limit is {100 * limit:g}."])
    remedy = "Have a person review the decisions on the group that bears more of them."
    finding = ruling.finding(f"errors_{grouped.name}", f"Errors by {name}", message, metric, remedy)
    result.findings.append(finding)
    if finding.status == "fail":
        kind = metric.removesuffix(f"_{grouped.name}")
        result.examples.append(_wronged(decisions, grouped, kind, found[kind]))
    return {kind: rates.rates for kind, rates in found.items()}


def _wronged(decisions: Decisions, grouped: _Grouped, kind: str, rates: GroupRates) -> Example:
    """One mistake of this kind, in the group that bears the most of them."""
    group = int(np.argmax([rate.value or 0 for rate in rates.rates]))
    row = (np.nan_to_num(rates.outcome) * (rates.group == group)).argmax()
    key, value = decisions.ids[rates.item[row]], grouped.values[group]
    how = "turned down" if kind == "wrongful_denials" else "approved"
    return Example(
        f"Wrongly {how}, in the group of {quoted(grouped.name)} where that is commonest",
        [("Item", key), (grouped.name, value)],
        checks=(f"errors_{grouped.name}",),
        gist=f"Item {quoted(key)} ({quoted(value)}) was wrongly {how}.",
    )
