"""How far several raters agree with one another, and the judge with each of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from voirdire.audits.base.display import shown
from voirdire.audits.base.quality import FEWEST_IN_A_CLASS
from voirdire.audits.base.result import Finding, Grid, Metric, Result
from voirdire.data.ratings import is_split
from voirdire.data.values import numbered
from voirdire.stats.agreement import kappa, weighted_kappa
from voirdire.stats.estimate import Estimate, Floats, Ints, pooled_mean
from voirdire.stats.raters import error_rate, peers_of
from voirdire.types import Item
from voirdire.wording import counted

_MOST_TABLED = 6
_JUDGE = "The judge"


@dataclass(frozen=True)
class Raters:
    """An entry for each rating. `one` and `other` pair those of one row, both ways round."""

    row: Ints
    rater: Ints
    names: Sequence[str]
    # An item that holds only the rating, as its `gold`.
    labels: Sequence[Item]
    value: Floats
    one: Ints
    other: Ints
    # The rows on which the vote was split.
    split: int

    @property
    def enough(self) -> bool:
        """A handful of second opinions in a large file say too little to move a limit."""
        again = len(np.unique(self.row[self.one]))
        return again >= min(FEWEST_IN_A_CLASS, len(np.unique(self.row)) / 2)

    def noise(self, step: float = 1) -> float:
        """The share of the ratings that are likely to be wrong."""
        apart = np.abs(self.value[self.one] - self.value[self.other]).round(9) >= step / 2
        return error_rate(float(apart.mean()))


def raters_of(items: Sequence[Item], code: Callable[[str], float | None]) -> Raters | None:
    """None unless some item has two ratings. `code` gives a label's number."""
    given = [item.ratings.get("", {}) for item in items]
    if not any(len(some) > 1 for some in given):
        return None
    row = np.repeat(np.arange(len(items)), [len(some) for some in given])
    names, rater = numbered([name for some in given for name in some])
    labels, label = numbered([text for some in given for text in some.values()])
    holders = [Item("", {}, gold=text) for text in labels]
    one, other = peers_of(row)
    return Raters(
        row=row,
        rater=rater,
        names=names,
        labels=[holders[number] for number in label],
        value=np.array([code(text) for text in labels], float)[label],
        one=one,
        other=other,
        split=sum(map(is_split, given)),
    )


def add_raters(
    result: Result,
    raters: Raters,
    said: Floats,
    item: Ints,
    *,
    hide_text: bool,
    step: float | None = None,
) -> None:
    """`said` is [row, order], coded as the ratings are. A scale has a `step`; classes have none."""

    def agreement(values: Floats, places: Ints) -> dict[str, Estimate]:
        """Of values, which are [place, order], with the ratings at these places."""
        at, order = np.nonzero(~np.isnan(values))
        given = values[at, order]
        label = raters.value[places[at]]
        items = item[raters.row[places[at]]]
        same = np.abs(given - label).round(9) < (step or 0.5) / 2
        beyond = (weighted_kappa if step else kappa)(given, label, items)
        return {"agreement": pooled_mean(same, items), "kappa": beyond}

    own = agreement(raters.value[raters.other, None], raters.one)
    judge = agreement(said[raters.row[raters.one]], raters.one)
    word = "weighted kappa" if step else "kappa"
    for prefix, who, found in (
        ("rater", "two raters", own),
        ("judge_rater", "the judge and a rater", judge),
    ):
        result.metrics[f"{prefix}_agreement"] = Metric(f"Same label from {who}", found["agreement"])
        result.metrics[f"{prefix}_kappa"] = Metric(
            f"{word.capitalize()} of {who}", found["kappa"], "score"
        )
    message = (
        f"Two raters give the same label in {shown(own['agreement'])} of cases, with a {word} of "
        f"{shown(own['kappa'], 'score')}. The judge and a rater do in {shown(judge['agreement'])}, "
        f"with {shown(judge['kappa'], 'score')}. {_account(raters)}"
    )
    result.findings.append(Finding("raters", "The raters' agreement", message, "rater_agreement"))
    parts = {("A rater", "another"): own, (_JUDGE, "a rater"): judge}
    parts |= {
        names: agreement(values, places)
        for names, values, places in _by_name(raters, said, hide_text=hide_text)
    }
    result.breakdowns["raters"] = {" and ".join(names): found for names, found in parts.items()}
    rows = [
        (name, f"{of['agreement'].n:,}", shown(of["agreement"]), shown(of["kappa"], "score"))
        for name, of in result.breakdowns["raters"].items()
    ]
    header = ("Between", "Items", "Same label", word.capitalize())
    result.tables.append(Grid("The raters and the judge", header, rows))


def _account(raters: Raters) -> str:
    sizes = np.bincount(raters.row)
    sizes = sizes[sizes > 0]
    span = " to ".join(map(str, sorted({sizes.min(), sizes.max()})))
    told = f"The {counted(len(sizes), 'labelled row')} have {span} ratings each."
    if lone := int((sizes == 1).sum()):
        told += f" These figures leave out the {lone:,} with one, which count in all others."
    if raters.split:
        told += (
            f" On {raters.split:,} the vote was split; where one label is needed, one of the "
            "leading ones was drawn by lot."
        )
    if not raters.enough:
        told += " Too few were rated twice for the raters' agreement to lower any limit."
    return told


def _by_name(
    raters: Raters, said: Floats, *, hide_text: bool
) -> Iterator[tuple[tuple[str, str], Floats, Ints]]:
    """For the busiest raters: two names, the first one's values, and the other's places."""
    busiest = np.sort(np.argsort(-np.bincount(raters.rater), kind="stable")[:_MOST_TABLED])
    places = {}
    for number in busiest:
        name = str(number + 1) if hide_text else raters.names[number]
        places[f"rater {name}" if name.isdecimal() else name] = np.flatnonzero(
            raters.rater == number
        )
    for first, second in combinations(places, 2):
        rows, others = (raters.row[places[name]] for name in (first, second))
        _, ours, theirs = np.intersect1d(rows, others, return_indices=True)
        if len(ours):
            yield (first, second), raters.value[places[first][ours], None], places[second][theirs]
    for name, own in places.items():
        yield (_JUDGE, name), said[raters.row[own]], own
