"""Splitting items into groups, and checking that shares are alike in all of them."""

import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from voirdire.audits.base.checks import Ruling, rule
from voirdire.audits.base.display import shown
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.result import Chart, Grid, Metric, Result, Series
from voirdire.audits.base.settings import Analysis
from voirdire.data.table import Table
from voirdire.data.values import categories
from voirdire.errors import InputError
from voirdire.prompts.template import variable_name
from voirdire.stats.estimate import Estimate, Ints
from voirdire.stats.norms import simultaneous_z
from voirdire.types import Item
from voirdire.wording import counted, enumerated, quoted

MOST_GROUPS = 500
MOST_DRAWN = 40
# The names of the parts, and each row's number among them; -1 for a row in none.
Split = tuple[list[str], Ints]
# By group and measure.
_Gaps = Mapping[tuple[str, str], Estimate]


def groups_of(items: Sequence[Item], group_by: Sequence[str]) -> list[str] | None:
    """Each item's group: by the columns named, or by the data's own `group` column."""
    have = items[0].fields if items else {}
    names = [variable_name(name) for name in group_by] or ["group"] * ("group" in have)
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
    what: str = "",
    caveat: str = "",
    remark: str = "",
) -> None:
    """A table of every measure by group, and one check on those `compared`, or else on all.

    There is a row an item. `what` names the compared measures in the check's title. A `caveat`
    says why a gap need not be the model's doing; with one, a gap is left open and does not fail.
    A `remark` is only said.
    """
    if not (labels := groups_of(items, analysis.group_by)):
        return
    names, index = split_by(labels)
    if len(names) < 2:
        result.notes.append("The data has one group, so there is nothing to compare.")
        return
    members = {name: index == n for n, name in enumerate(shown_names(names, analysis))}
    checked = {key: measures[key] for key in compared or measures}
    z = simultaneous_z(len(checked) * (len(names) if len(names) > 2 else 1))
    gaps = {
        (name, key): measure.gap(rows, z)
        for key, measure in checked.items()
        for name, rows in members.items()
    }
    gaps = dict(sorted(gaps.items(), key=lambda entry: -surely_apart(entry[1])))
    widest = {name: found for (name, _), found in reversed(gaps.items())}
    result.breakdowns["groups"] = {
        name: {key: share.estimate(rows) for key, share in measures.items()} | {"gap": widest[name]}
        for name, rows in members.items()
    }
    result.metrics["group_gap"] = Metric(
        "Gap of the group that stands out most", next(iter(gaps.values())), "points"
    )
    ruling = _ruling(gaps, checked, members, analysis.tolerance.group_gap, coverage)
    if caveat and ruling.status == "fail":
        ruling = Ruling("inconclusive")
    what = what or enumerated([share.label.lower() for share in checked.values()], "and")
    title = f"{what[0].upper()}{what[1:]} by {column_of(analysis)}"
    message = f"{_told(gaps, checked, analysis.tolerance.group_gap)} {caveat or remark}".strip()
    remedy = "Report these groups apart; their items may also differ in difficulty."
    result.findings.append(ruling.finding("group_gap", title, message, "group_gap", remedy))
    result.charts.append(_chart(audit, result.breakdowns["groups"], list(gaps), measures, members))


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
        if ruling.status != "pass":
            return ruling
    return Ruling("pass")


def _told(gaps: _Gaps, measures: Mapping[str, Rows], limit: float) -> str:
    among = f"of {counted(len(gaps) // len(measures), 'group')}"
    sentences = []
    for key, measure in measures.items():
        odd = {name: e for (name, of), e in gaps.items() if of == key and surely_apart(e) > 0}
        parts = "; ".join(f"{quoted(n, 60)} by {shown(odd[n], 'points')}" for n in list(odd)[:6])
        verb = "differs" if len(odd) == 1 else "differ"
        found = f"{len(odd)} {among} {verb} from the rest: {parts}"
        none = f"none {among} is shown to differ from the rest"
        sentences.append(f"{measure.label}: {found if odd else none}.")
    sentences.append(f"The limit is {100 * limit:g} points. This allows for the number of groups.")
    return " ".join(sentences)


def _chart(
    audit: str,
    found: Mapping[str, Mapping[str, Estimate]],
    ranked: list[tuple[str, str]],
    measures: Mapping[str, Rows],
    members: Mapping[str, np.ndarray],
) -> Chart:
    """Draws the share on which a group stands out most."""
    keys = [*(key for _, key in ranked), *measures]
    key = next(key for key in keys if measures[key].unit == "share")
    foremost = list(dict.fromkeys(name for name, _ in ranked))[:MOST_DRAWN]
    drawn = [name for name in members if name in foremost]
    caption = "Lines are 95% intervals."
    if len(drawn) < len(members):
        caption += f" The figure shows the {len(drawn)} that stand out most."
    title = f"{measures[key].label}, by group"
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
        series=[Series.of(measures[key].label, (found[name][key] for name in drawn))],
        table=Grid(title, ("Group", "Rows", *(share.label for share in measures.values())), rows),
        categories=drawn,
        style="rows",
    )
