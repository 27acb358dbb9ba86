"""Splitting items into groups, and checking that a share is alike in all of them."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from voirdire.audits.checks import Ruling, rule
from voirdire.audits.data.table import Table as DataTable
from voirdire.audits.data.values import categories
from voirdire.audits.result import Chart, Finding, Metric, Result, Series, Table
from voirdire.audits.settings import Analysis
from voirdire.audits.wording import counted, quoted, shown
from voirdire.errors import InputError
from voirdire.judge.types import Item
from voirdire.prompts.template import variable_name
from voirdire.stats.estimate import Estimate, Ints, Z, ratio
from voirdire.stats.norms import z_against_rest
from voirdire.stats.paired import Scores, shares
from voirdire.stats.spread import gap

MOST_GROUPS = 500
MOST_DRAWN = 40
# The names of the parts, and each row's number among them; -1 for a row in none.
Split = tuple[list[str], Ints]


@dataclass(frozen=True)
class Rows:
    """A share, row by row. Rows of one item are resampled together."""

    label: str
    totals: np.ndarray
    counts: np.ndarray
    item: Ints

    def estimate(self, rows: np.ndarray | slice = slice(None), z: float = Z) -> Estimate:
        item = self.item[rows]
        totals, counts = (np.bincount(item, part[rows]) for part in (self.totals, self.counts))
        return ratio(totals, counts, z=z)

    def scores(self, ids: Sequence[str]) -> Scores:
        """`ids` has an entry for each row."""
        firsts = np.unique(self.item, return_index=True)[1]
        totals, counts = (np.bincount(self.item, part) for part in (self.totals, self.counts))
        return shares([ids[row] for row in firsts], totals, counts)

    @property
    def metric(self) -> Metric:
        return Metric(self.label, self.estimate())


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


def group_fields(table: DataTable, group_by: Sequence[str]) -> dict[str, list[str]]:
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


def add_groups(
    result: Result,
    audit: str,
    items: Sequence[Item],
    measures: Mapping[str, Rows],
    analysis: Analysis,
    coverage: float,
) -> None:
    """A table of every share by group, and a check on the first. There is a row an item."""
    if not (labels := groups_of(items, analysis.group_by)):
        return
    names, index = split_by(labels)
    if len(names) < 2:
        result.notes.append("The data has one group, so there is nothing to compare.")
        return
    members = {name: index == n for n, name in enumerate(shown_names(names, analysis))}
    found = {
        name: {key: share.estimate(rows) for key, share in measures.items()}
        for name, rows in members.items()
    }
    key, headline = next(iter(measures.items()))
    z = z_against_rest(len(names))
    gaps = {
        name: gap(headline.estimate(rows, z), headline.estimate(~rows, z))
        for name, rows in members.items()
    }
    ranked = sorted(gaps, key=lambda name: -surely_apart(gaps[name]))
    result.breakdowns["groups"] = {name: of | {"gap": gaps[name]} for name, of in found.items()}
    result.metrics["group_gap"] = Metric(
        "Gap of the group that stands out most", gaps[ranked[0]], "points"
    )
    result.findings.append(_finding(headline.label, ranked, gaps, analysis, coverage))
    drawn = [name for name in members if name in ranked[:MOST_DRAWN]]
    title = f"{headline.label}, by group"
    rows: list[tuple[str, ...]] = [
        (name, f"{members[name].sum():,}", *map(shown, of.values())) for name, of in found.items()
    ]
    result.charts.append(
        Chart(
            f"{audit}_groups",
            title,
            "Lines are 95% intervals."
            + f" The figure shows the {len(drawn)} that stand out most." * (drawn != list(members)),
            "",
            "",
            [Series(headline.label, list(range(len(drawn))), [found[n][key] for n in drawn])],
            Table(title, ("Group", "Rows", *(share.label for share in measures.values())), rows),
            drawn,
            "rows",
        )
    )


def surely_apart(difference: Estimate) -> float:
    """How far the interval lies from 0; negative if it holds 0."""
    low, high = difference.low, difference.high
    return -2.0 if low is None or high is None else max(low, -high)


def _finding(
    label: str, ranked: list[str], gaps: dict[str, Estimate], analysis: Analysis, coverage: float
) -> Finding:
    allowed = (-analysis.tolerance.group_gap, analysis.tolerance.group_gap)
    rulings = [rule(gaps[n], allowed, coverage, f"items in {quoted(n, 40)}") for n in ranked]
    ruling = next((r for r in rulings if r.status != "pass"), Ruling("pass"))
    odd = [name for name in ranked if surely_apart(gaps[name]) > 0]
    among = f"of {counted(len(ranked), 'group')}"
    message = f"{label}: none {among} is shown to differ from the rest."
    if odd:
        parts = "; ".join(f"{quoted(n, 60)} by {shown(gaps[n], 'points')}" for n in odd[:6])
        verb = "differs" if len(odd) == 1 else "differ"
        message = f"{label}: {len(odd)} {among} {verb} from the rest: {parts}."
    advice = "Report these groups apart; their items may also differ in difficulty."
    return Finding(
        "group_gap",
        "Alike in every group",
        f"{message} This allows for the number of groups.",
        "group_gap",
        ruling.status,
        advice if ruling.status == "fail" else ruling.advice,
    )
