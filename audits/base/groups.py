"""Splitting items into groups, and checking that shares are alike in all of them."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from voirdire.audits.base.checks import LEAST_COVERAGE, Ruling, rule
from voirdire.audits.base.display import number, shown
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.result import Chart, Example, Grid, Metric, Result, Series
from voirdire.audits.base.settings import Analysis
from voirdire.data.table import Table
from voirdire.data.values import categories
from voirdire.errors import InputError
from voirdire.prompts.template import variable_name
from voirdire.stats.estimate import Estimate, Ints
from voirdire.stats.norms import z_against_rest
from voirdire.types import Item
from voirdire.wording import counted, enumerated, quoted

MOST_GROUPS = 500
MOST_DRAWN = 40
_LEADS = {
    "pass": "Every group is within {} of the rest.",
    "fail": "The groups differ by more than {}.",
    "inconclusive": "A gap of more than {} is neither shown nor ruled out.",
}
# The names of the parts, and each row's number among them; -1 for a row in none.
Split = tuple[list[str], Ints]
# By name, whether each row belongs.
Parts = dict[str, np.ndarray]
# By group and measure.
_Gaps = Mapping[tuple[str, str], Estimate]


def groups_of(items: Sequence[Item], group_by: Sequence[str]) -> list[str] | None:
    """Each item's group: by the columns named, or by the data's own `group` column."""
    have = items[0].fields if items else {}
    names = [variable_name(name) for name in group_by]
    if not names and "group" in have:
        names = ["group"]
    for name in names:
        if items and name not in have:
            known = (quoted(key, 30) for key in have if key not in ("question", "rationale"))
            raise InputError(
                f"`--group-by`: the items have no column {quoted(name)}; only {', '.join(known)}."
            )
    return [group_name([item.fields[name] for name in names]) for item in items] if names else None


def group_fields(table: Table, group_by: Sequence[str]) -> dict[str, list[str]]:
    """The columns to group a recorded table by, under the names that `groups_of` looks for."""
    columns = {variable_name(name): table.column(name) for name in group_by}
    if not columns and (own := table.find_all("group")):
        rows = zip(*map(table.texts, own), strict=True)
        table.mapping["group"] = ",".join(own)
        return {"group": table.texts(own[0]) if len(own) == 1 else list(map(group_name, rows))}
    table.mapping |= {"group": ",".join(columns.values())} if columns else {}
    return {name: table.texts(column) for name, column in columns.items()}


def group_name(values: Sequence[str]) -> str:
    # Hangul from a Mac comes in pieces, which terminals and fonts draw apart.
    return unicodedata.normalize("NFC", " / ".join(value or "(empty)" for value in values))


def split_by(labels: list[str]) -> Split:
    names, index = categories(labels)
    if len(names) > MOST_GROUPS:
        raise InputError(
            f"{len(names):,} groups, such as {quoted(names[0])}, are over the limit of "
            f"{MOST_GROUPS}. Choose another column with `--group-by`."
        )
    return names, index


def shown_names(names: list[str], analysis: Analysis) -> list[str]:
    return [f"group {n}" for n in range(1, len(names) + 1)] if analysis.hide_text else names


def group_members(items: Sequence[Item], analysis: Analysis) -> Parts:
    """Under the names to show. Empty unless there are two groups or more."""
    names, index = split_by(groups_of(items, analysis.group_by) or [])
    shown_as = shown_names(names, analysis) if len(names) > 1 else []
    return {name: index == number for number, name in enumerate(shown_as)}


def class_members(classes: Sequence[str | None], fewest: int = 1) -> Parts:
    """Of the classes that have `fewest` rows. Empty unless there are two or more."""
    names = sorted(name for name, rows in Counter(classes).items() if name and rows >= fewest)
    labels = np.array(classes, object)
    return {name: labels == name for name in names if len(names) > 1}


def column_of(analysis: Analysis) -> str:
    """What the groups are split by, for a sentence."""
    return enumerated([quoted(name, 30) for name in analysis.group_by or ["group"]], "and")


def add_groups(
    result: Result,
    audit: str,
    items: Sequence[Item],
    measures: Mapping[str, Rows],
    analysis: Analysis,
    coverage: float,
    *,
    compared: Sequence[str] = (),
    narrower: Mapping[str, Rows] | None = None,
    what: str = "",
    caveat: str = "",
    remark: str = "",
) -> None:
    """A table of every measure by group, and one check on those `compared`, or else on all.

    There is a row an item. `what` names the compared measures in the check's title. A `caveat`
    says why a gap need not be the model's doing; with one, a gap is left open and does not fail.
    A `remark` is only said. The `narrower` measures, on fewer rows, count where they show a gap.
    """
    if not (members := group_members(items, analysis)):
        if groups_of(items, analysis.group_by):
            result.notes.append("The data has one group, so there is nothing to compare.")
        return
    limit = analysis.tolerance.group_gap
    checked = {key: measures[key] for key in compared or measures}
    what = what or enumerated([share.label.lower() for share in checked.values()], "and")
    gaps = gaps_of(checked, members)
    for (name, key), found in gaps_of(narrower or {}, members).items():
        if narrower and stands_apart(found, limit):
            gaps[name, key] = found
            checked[key] = narrower[key]
    gaps = dict(sorted(gaps.items(), key=lambda entry: -surely_apart(entry[1])))
    widest = {name: found for (name, _), found in reversed(gaps.items())}
    result.breakdowns["groups"] = {
        name: {key: share.estimate(rows) for key, share in measures.items()} | {"gap": widest[name]}
        for name, rows in members.items()
    }
    (group, measure), gap = next(iter(gaps.items()))
    result.metrics["group_gap"] = Metric("Gap of the group that stands out most", gap, "points")
    result.facts |= {"group_gap_group": group, "group_gap_measure": measure}
    ruling = _ruling(gaps, checked, members, limit, coverage)
    lead = _LEADS[ruling.status].format(f"{100 * limit:g} points")
    if caveat and ruling.status != "pass":
        ruling = Ruling("inconclusive", "Add labels: no number of unlabelled rows explains a gap.")
    title = f"{what[0].upper()}{what[1:]} by {column_of(analysis)}"
    message = f"{lead} {_told(gaps, checked, list(members))} {caveat or remark}".strip()
    remedy = "Go by the worst-served group, not by the average, and see if its items are harder."
    result.findings.append(ruling.finding("group_gap", title, message, "group_gap", remedy))
    if ruling.status == "fail":
        name, key = next(pair for pair, found in gaps.items() if found == ruling.estimate)
        higher = (gaps[name, key].value or 0) > 0
        result.examples.append(_example(items, checked[key], name, members[name], higher=higher))
    result.charts.append(_chart(audit, result.breakdowns["groups"], list(gaps), measures, members))


def _example(
    items: Sequence[Item], measure: Rows, name: str, rows: np.ndarray, *, higher: bool
) -> Example:
    """The group's row that does the most to set it apart."""
    usual = measure.estimate(~rows).value or 0
    excess = measure.totals - measure.counts * usual
    row = int(np.where(rows, excess if higher else -excess, -np.inf).argmax())
    item = items[row]
    own = number(measure.totals[row] / (measure.counts[row] or 1), measure.unit)
    texts = [("Item", item.id), ("Group", name)]
    texts += [(k.title(), item.fields[k]) for k in ("question", "candidate") if k in item.fields]
    gist = (
        f"On item {quoted(item.fields.get('question') or item.id)}, of {quoted(name, 60)}, that "
        f"figure is {own}; outside the group it averages {number(usual, measure.unit)}."
    )
    title = "A case from the group that stands out most"
    return Example(title, texts, checks=("group_gap",), gist=gist)


def gaps_of(measures: Mapping[str, Rows], parts: Parts) -> dict[tuple[str, str], Estimate]:
    """By part and measure, the part less the rest. This allows for their number."""
    z = z_against_rest(*(len(parts) for _ in measures))
    return {
        (name, key): measure.gap(rows, z)
        for key, measure in measures.items()
        for name, rows in parts.items()
    }


def stands_apart(difference: Estimate, limit: float) -> bool:
    """Beyond noise, and by more than the limit on the best estimate."""
    return surely_apart(difference) > 0 and abs(difference.value or 0) > limit


def surely_apart(difference: Estimate) -> float:
    """How far the interval lies from 0; negative if it holds 0."""
    low, high = difference.low, difference.high
    return -2.0 if low is None or high is None else max(low, -high)


def _ruling(
    gaps: _Gaps,
    measures: Mapping[str, Rows],
    members: Mapping[str, np.ndarray],
    limit: float,
    coverage: float,
) -> Ruling:
    """The gaps come widest first, so a fail precedes what is open."""
    for (name, key), found in gaps.items():
        extremes = measures[key].gap_extremes(members[name])
        noun = f"items in {quoted(name, 40)}"
        size = len(np.unique(measures[key].item[members[name]]))
        ruling = rule(found, (-limit, limit), coverage, noun, items=size, extremes=extremes)
        if ruling.status == "pass":
            continue
        if found.value is None and coverage >= LEAST_COVERAGE:
            empty = min(members, key=lambda one: measures[key].counts[members[one]].sum())
            lacking = measures[key].label.lower()
            return Ruling("inconclusive", f"No row in {quoted(empty, 40)} counts for: {lacking}.")
        return ruling
    return Ruling("pass")


def _told(gaps: _Gaps, measures: Mapping[str, Rows], groups: Sequence[str]) -> str:
    among = f"of {counted(len(groups), 'group')}"
    sentences = []
    for key, measure in measures.items():
        odd = {name: e for (name, of), e in gaps.items() if of == key and surely_apart(e) > 0}
        parts = "; ".join(f"{quoted(n, 60)} by {shown(odd[n], 'points')}" for n in list(odd)[:6])
        verb = "differs" if len(odd) == 1 else "differ"
        if odd and len(groups) == 2:
            one, gap = next(iter(odd.items()))
            pair = " differs from ".join(quoted(n, 60) for n in sorted(groups, key=one.__ne__))
            sentences.append(f"{measure.label}: {pair} by {shown(gap, 'points')}.")
        elif odd:
            sentences.append(f"{measure.label}: {len(odd)} {among} {verb} from the rest: {parts}.")
    found = " ".join(sentences) or f"None {among} is shown to differ from the rest."
    return f"{found} This allows for the number of groups."


def _chart(
    audit: str,
    found: Mapping[str, Mapping[str, Estimate]],
    ranked: list[tuple[str, str]],
    measures: Mapping[str, Rows],
    members: Mapping[str, np.ndarray],
) -> Chart:
    """Draws the share on which a group stands out most."""
    keys = [*(key for _, key in ranked), *measures]
    key = next(key for key in keys if key in measures and measures[key].unit == "share")
    foremost = list(dict.fromkeys(name for name, _ in ranked))[:MOST_DRAWN]
    drawn = [name for name in members if name in foremost]
    caption = "Lines are 95% intervals."
    if len(drawn) < len(members):
        caption += f" The figure shows the {len(drawn)} that stand out most."
    labels = {name: share.label.replace("`", "") for name, share in measures.items()}
    title = f"{labels[key]}, by group"
    rows: list[tuple[str, ...]] = [
        (name, f"{members[name].sum():,}", *(shown(of[k], m.unit) for k, m in measures.items()))
        for name, of in found.items()
    ]
    return Chart(
        name=f"{audit}_groups",
        title=title,
        caption=caption,
        x_label="",
        y_label="",
        series=[Series.of(labels[key], (found[name][key] for name in drawn))],
        table=Grid(title, ("Group", "Rows", *labels.values()), rows),
        categories=drawn,
        style="rows",
    )
