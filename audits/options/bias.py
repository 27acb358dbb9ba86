"""The check on position: the pull of each letter, and accuracy wherever the answer stands.

The pull alone will not do. A position's share of the picks shrinks as options are added, so among
ten, one that costs 26 points of accuracy is off by under 3.
"""

from dataclasses import replace
from string import ascii_uppercase as LETTERS

import numpy as np

from voirdire.audits.base.checks import Ruling, deciding, rule
from voirdire.audits.base.display import number, shown
from voirdire.audits.base.groups import Parts, surely_apart
from voirdire.audits.base.layouts import widest_spread
from voirdire.audits.base.result import Finding, Metric, Result
from voirdire.audits.options.evidence import UNREAD, Picks
from voirdire.stats import positions
from voirdire.stats.estimate import Floats, undefined
from voirdire.stats.norms import z_against_rest
from voirdire.stats.spread import largest

_REMEDY = "Do not trust a pick from one order. Ask in several, and take its commonest choice."
_ONE_ORDER = Finding(
    name="option_bias",
    title="Option position",
    message="Each question was asked in one order, so whether the order matters was not tested.",
    advice="`voirdire audit options --data FILE` asks them in every rotation.",
    brief="not tested",
    untested=True,
)


def add_bias(result: Result, picks: Picks, parts: Parts, tolerance: float) -> None:
    # Between two options, a pull of 5 points is a gap of 10 in accuracy.
    found = {
        "slot_preference": _pull(result, picks, tolerance),
        "position_gap": _gap(result, picks, parts, 2 * tolerance),
    }
    if picks.planned == len(picks.shown) + len(picks.lost):
        result.findings.append(_ONE_ORDER)
        return
    metric = deciding({name: ruling for name, (ruling, _) in found.items()})
    ruling, lead = found.pop(metric)
    message = " ".join([lead, *(rest for _, rest in found.values())])
    result.findings.append(
        ruling.finding("option_bias", "Option position", message, metric, _REMEDY)
    )


def _pull(result: Result, picks: Picks, tolerance: float) -> tuple[Ruling, str]:
    picked = picks.by_item(picks.slot[:, None] == np.arange(picks.width))
    slots = np.flatnonzero(picks.moves.any(axis=0))
    z = z_against_rest(len(slots))
    table = (picked[:, slots], picks.moves[:, slots], picked.sum(axis=1))
    together = positions.excess_picks(*table, z)
    alone = positions.excess_picks(*table)
    size = largest(together, alone) if len(slots) else undefined("no item was rotated in full")
    floor = positions.excess_floor(*table) if size.value is not None else size
    result.metrics["slot_preference"] = Metric("Largest pull of one position", size, "gap")
    result.metrics["slot_preference_floor"] = Metric("The pull that noise would show", floor, "gap")
    result.facts["picks"] = dict(
        zip(LETTERS, picked.sum(axis=0).astype(int).tolist(), strict=False)
    )
    pulls = {LETTERS[slot]: pull for slot, pull in zip(slots, together, strict=True)}
    result.breakdowns["positions"] = {letter: {"pull": pull} for letter, pull in pulls.items()}
    message = "No one position is shown to draw more or fewer picks than its share."
    letter = max(pulls, key=lambda letter: surely_apart(pulls[letter]), default=None)
    if letter and surely_apart(pulls[letter]) > 0:
        verb = "favours" if (pulls[letter].value or 0) > 0 else "avoids"
        message = f"The model {verb} position {letter}."
    message += (
        f" A position's share of the picks is off by up to {shown(size, 'gap')}; the limit is "
        f"{100 * tolerance:g}"
    )
    message += (
        f", and noise alone gives about {number(floor.value, 'gap')}." if floor.value else "."
    )
    # Every missing pick might have gone to one position.
    missing = (1 - picks.coverage) * (1 - 1 / picks.width)
    worst = replace(size, high=picks.coverage * (size.high or 0) + missing)
    return rule(size, (-1, tolerance), picks.coverage, "questions", extremes=[worst]), message


def _gap(result: Result, picks: Picks, parts: Parts, limit: float) -> tuple[Ruling, str]:
    gap = widest_spread(*_recalls(picks), len(picks.lost), parts | _kinds(picks), limit)
    what = "the right answer" if (picks.gold >= 0).any() else "the model's usual pick"
    label = f"Best position for {what} less worst"
    result.metrics["position_gap"] = Metric(label, gap.whole, "gap")
    message = (
        f"Between the best position for {what} and the worst, its chance of being picked differs "
        f"by {shown(gap.whole, 'gap')}; the limit is {100 * limit:g}.{gap.worst_part('gap')}"
    )
    # Noise alone widens a gap, so the questions needed are planned on less than was measured.
    guess = ((gap.whole.low or 0) + (gap.whole.value or 0)) / 2
    return gap.rule(picks.coverage, "questions", best_guess=guess), message


def _recalls(picks: Picks) -> tuple[Floats, Floats]:
    """[item, position]: how often the answer is picked there, and at best, given unread replies.

    Without gold, the answer is the model's commonest pick. A tie is shared, so no position wins it.
    """
    options = np.arange(picks.width)
    commonest = picks.votes == picks.votes.max(axis=1, keepdims=True)
    answer = np.where(picks.gold[:, None] >= 0, picks.gold[:, None] == options, commonest)
    standing = np.take_along_axis(answer[picks.item], picks.order, axis=1)
    standing &= (picks.moves & picks.rotated[:, None])[picks.item]
    trials = picks.by_item(standing)
    trials[trials == 0] = np.nan
    hits = picks.by_item(standing & (picks.slot[:, None] == options))
    unread = picks.by_item(standing & (picks.slot[:, None] == UNREAD))
    return hits / trials, (hits + unread) / trials


def _kinds(picks: Picks) -> Parts:
    counts = picks.moves.sum(axis=1)
    kinds = np.unique(counts[counts > 0])
    return {f"{count} options rotate": counts == count for count in kinds if len(kinds) > 1}
