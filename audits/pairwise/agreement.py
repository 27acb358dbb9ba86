"""Whether the verdicts follow the labels: beyond chance, and whichever answer is the better."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from voirdire.audits.base.ceiling import (
    Ceiling,
    by_rating,
    class_rate,
    excuse_groups,
    kappa_on,
    same_within,
)
from voirdire.audits.base.checks import difficulty
from voirdire.audits.base.display import shown
from voirdire.audits.base.groups import gaps_of, group_members, surely_apart
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.quality import (
    FEWEST_IN_A_CLASS,
    Floor,
    accuracy_floors,
    kappa_floor,
    optional_floors,
    quality,
    share_floor,
    untested_quality,
)
from voirdire.audits.base.raters import Raters, add_raters, raters_of
from voirdire.audits.base.result import Metric, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.tolerances import Tolerances
from voirdire.audits.pairwise.evidence import A_WINS, Verdicts, for_a
from voirdire.audits.pairwise.swapping import add_swapping
from voirdire.stats.agreement import kappa
from voirdire.stats.estimate import Floats, Ints
from voirdire.wording import counted, enumerated


def shares(verdicts: Verdicts) -> dict[str, Rows]:
    label = verdicts.label[:, None]
    said = for_a(verdicts.first)
    labelled = ~np.isnan(verdicts.label) & verdicts.answered
    right = (said == label).sum(axis=1)
    wrong = (np.isin(said, (0, 1)) & (said != label)).sum(axis=1)
    accuracy = verdicts.rows("Verdicts that match the label", right / verdicts.orders, labelled)
    if verdicts.orders == 1:
        return {"accuracy": accuracy}
    return {
        "accuracy": accuracy,
        "accuracy_both_orders": verdicts.rows("Pairs right in both orders", right == 2, labelled),
        "accuracy_net": verdicts.rows("Pairs more often right than wrong", right > wrong, labelled),
    }


def _each_side(verdicts: Verdicts) -> dict[str, Rows]:
    return {
        f"accuracy_{side}": _matches(verdicts, f"Right where {side.upper()} is better", rows)
        for side, rows in (("a", verdicts.label == 1), ("b", verdicts.label == 0))
    }


def sides(verdicts: Verdicts) -> dict[str, Rows]:
    """The accuracy where each answer is the better, or both together if one seldom is.

    Which answer is called A is the file's choice, and many files put the better one there.
    """
    each = _each_side(verdicts)
    if min(rows.planned for rows in each.values()) >= FEWEST_IN_A_CLASS:
        return each
    either = np.isin(verdicts.label, (0, 1))
    if not either.any():
        return {}
    return {"accuracy_decided": _matches(verdicts, "Right where an answer is better", either)}


def _matches(verdicts: Verdicts, title: str, among: np.ndarray) -> Rows:
    return verdicts.of_verdicts(title, for_a(verdicts.first) == verdicts.label[:, None], among)


def add_agreement(result: Result, verdicts: Verdicts, analysis: Analysis) -> None:
    tolerance = analysis.tolerance
    label = verdicts.label
    said = for_a(verdicts.first)
    pair, order = np.nonzero(~np.isnan(said + label[:, None]))
    beyond = kappa(said[pair, order], label[pair], verdicts.item[pair])
    result.metrics["kappa"] = Metric("Agreement beyond chance (kappa)", beyond, "score")
    if not np.isin(label, (0, 1)).any():
        reason = "No label says that one answer is better"
        result.findings.append(untested_quality(reason, tolerance))
        return
    floors = _floors(verdicts, tolerance, verdicts.coverage)
    result.metrics |= {f.name: f.metric for f in floors if f.name not in result.metrics}
    if raters := raters_of(verdicts.items, A_WINS.get):
        floors = _floors_by_rating(verdicts, raters, tolerance)
        result.metrics |= {k: v for floor in floors for k, v in floor.metrics.items()}
    of = {name: metric.estimate for name, metric in result.metrics.items()}
    ties = ", ties included" if (label == 0.5).any() else ""
    whose = "the raters' consensus" if raters else "the label"
    account = f"It matches {whose} in {shown(of['accuracy'])} of its verdicts{ties}"
    if verdicts.orders == 2:
        account += f", and is right in both orders on {shown(of['accuracy_both_orders'])} of pairs"
    rates = [
        rows.label.replace("Right", f"right in {shown(of[name])}")
        for name, rows in sides(verdicts).items()
    ]
    account += (
        f". It is {enumerated(rates, 'and')}. On those pairs, kappa is "
        f"{shown(of['kappa_decided'], 'score')}, where 0 is chance and 1 is perfect."
    )
    if unread := int(np.isnan(said[~np.isnan(label) & verdicts.answered]).sum()):
        account += f" The {counted(unread, 'reply', 'replies')} with no verdict matched no label."
    result.findings.append(quality(floors, account))
    if raters:
        add_raters(result, raters, said, verdicts.item, hide_text=analysis.hide_text)
    if verdicts.orders == 2:
        add_swapping(result, verdicts)
    if verdicts.levels and verdicts.equal.any():
        equal = counted(int(verdicts.equal.sum()), "equal pair")
        result.notes.append(f"Accuracy leaves out the {equal}, on which either answer may win.")
    if verdicts.levels and verdicts.coverage > 0.5:
        result.findings += difficulty(of["accuracy"], 0.5, verdicts.levels)


def _floors(verdicts: Verdicts, tolerance: Tolerances, coverage: float) -> list[Floor]:
    """Kappa is taken by slot, as the judge saw the pairs, so it holds whichever answer is A."""
    decided = np.isin(verdicts.label, (0, 1))
    better = for_a(np.column_stack([verdicts.label[decided]] * verdicts.orders)).ravel()
    beyond = kappa_floor(
        "kappa_decided",
        "Kappa on pairs with a better answer",
        kappa,
        said=verdicts.first[decided].ravel(),
        label=better,
        worst=1 - better,
        item=verdicts.item[decided].repeat(verdicts.orders),
        least=tolerance.kappa,
        coverage=coverage,
    )
    each = _each_side(verdicts)
    classes = {_noun(rows): (name, rows) for name, rows in each.items()}
    rates = list(optional_floors(classes, tolerance.class_rate, coverage)[0].values())
    rates += [
        share_floor(name, rows, tolerance.class_rate, coverage, _noun(rows))
        for name, rows in sides(verdicts).items()
        if name not in each
    ]
    matches = _matches(verdicts, "Verdicts that match the label", ~np.isnan(verdicts.label))
    return [beyond, *rates, *accuracy_floors(matches, tolerance, coverage)]


def _against(verdicts: Verdicts, raters: Raters, places: Ints) -> Verdicts:
    """A row for each of these ratings, as its label."""
    rows = raters.row[places]
    labels = [raters.labels[place] for place in places]
    return replace(verdicts, items=labels, first=verdicts.first[rows], item=verdicts.item[rows])


def _floors_by_rating(verdicts: Verdicts, raters: Raters, tolerance: Tolerances) -> list[Floor]:
    each = _against(verdicts, raters, np.arange(len(raters.row)))
    floors = _floors(each, tolerance, verdicts.coverage)
    if not raters.enough:
        return list(map(by_rating, floors))
    judge = _against(verdicts, raters, raters.one)
    label, peer = (_in_each_order(judge, raters.value[k]) for k in (raters.one, raters.other))
    beyond = kappa_on(0, 0.5, 1)

    def ceiling(rows: np.ndarray, code: Callable[[Floats], Floats]) -> Ceiling:
        return Ceiling(
            said=code(for_a(judge.first))[rows].ravel(),
            worst=(code(label) < 0.5)[rows].ravel() * 1.0,
            label=code(label)[rows].ravel(),
            peer=code(peer)[rows].ravel(),
            seat=raters.rater[raters.other][rows].repeat(judge.orders),
            item=judge.item[rows].repeat(judge.orders),
            overall=beyond,
            coverage=verdicts.coverage,
        )

    by_answer = ceiling(np.ones(len(label), bool), np.asarray)
    by_slot = ceiling(label[:, 0] != 0.5, for_a)
    ways = {
        "kappa_decided": (by_slot, [beyond]),
        "accuracy_decided": (by_slot, [same_within(0.25), beyond]),
        "accuracy_a": (by_answer, class_rate(lambda said: said == 1, lambda label: label == 1)),
        "accuracy_b": (by_answer, class_rate(lambda said: said == 0, lambda label: label == 0)),
        "accuracy": (by_answer, [same_within(0.25), beyond]),
    }
    return [by_rating(ways[f.name][0].hold(f, ways[f.name][1], tolerance)) for f in floors]


def _in_each_order(verdicts: Verdicts, values: Floats) -> Floats:
    return np.column_stack([values] * verdicts.orders)


def allow_for_raters(
    result: Result, verdicts: Verdicts, unlabelled: Mapping[str, Rows], analysis: Analysis
) -> None:
    """For a gap between groups that failed. One in the `unlabelled` measures stands."""
    raters = raters_of(verdicts.items, A_WINS.get)
    gaps = gaps_of(unlabelled, group_members(verdicts.items, analysis)).values()
    limit = analysis.tolerance.group_gap
    if not (raters and raters.enough) or any(surely_apart(found) > limit for found in gaps):
        return
    judge = _against(verdicts, raters, raters.one)
    first = for_a(_in_each_order(judge, raters.value[raters.other]))
    peers = replace(judge, first=np.where(np.isnan(judge.first), np.nan, first))
    items = [verdicts.items[row] for row in raters.row[raters.one]]
    excuse_groups(result, items, sides(judge), sides(peers), analysis)


def _noun(side: Rows) -> str:
    return side.label.replace("Right", "pairs")
