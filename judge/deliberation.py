"""How much work a case needs: both orders, then more samples, then a stronger model or a panel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from voirdire.judge.hearing import Hearing
from voirdire.stats import stopping, voting
from voirdire.stats.estimate import Floats
from voirdire.types import SUBJECT, Callee, Request


class Seat(NamedTuple):
    """One hearing to hold."""

    helper: Callee
    order: int
    # 0 is the greedy reply.
    sample: int

    @property
    def name(self) -> str:
        return f"{self.helper or 'judge'}, order {self.order + 1}, sample {self.sample}"


@dataclass(frozen=True)
class Vote:
    seat: Seat
    # In the case's own terms, whichever order was shown.
    outcome: int
    shares: Floats
    text: str
    # With neither logprobs nor a stated confidence, `shares` only marks the outcome.
    bare: bool = False


class VoteCount(NamedTuple):
    # None where the best two are level.
    outcome: int | None
    # The leader's margin, in votes of average weight.
    lead: float
    # The leader's probability, with bare votes discounted.
    sure: float


def tally(votes: Sequence[Vote], temperature: float = voting.USUAL_TEMPERATURE) -> VoteCount:
    """Greedy replies are averaged. With samples, each votes weighted by its confidence (CISC)."""
    # A grade between two labels adds an outcome, of which earlier votes know nothing.
    width = max(len(vote.shares) for vote in votes)
    shares = np.array([np.pad(vote.shares, (0, width - len(vote.shares))) for vote in votes])
    picks = [vote.outcome for vote in votes]
    sampled = any(vote.seat.sample for vote in votes)
    bare = np.array([vote.bare for vote in votes])
    sure = np.where(bare, np.nan, shares[np.arange(len(votes)), picks])
    weights = voting.softmax_weights(sure[None], temperature if sampled else np.inf)[0]
    counted = np.bincount(picks, weights, shares.shape[1]) / weights.mean()
    averaged = weights @ shares / weights.sum()
    scores = (counted if sampled else averaged).round(9)
    best = int(scores.argmax())
    lead = float(counted[best] - np.delete(counted, best).max())
    # Laplace's rule of succession: four bare votes that agree give 5/6, not certainty.
    discounted = (len(votes) * averaged[best] + bare.mean()) / (len(votes) + 2 * bare.mean())
    outcome = best if (scores == scores[best]).sum() == 1 else None
    return VoteCount(outcome, lead, float(min(averaged[best], discounted)))


def measures_confidence(votes: Sequence[Vote]) -> bool:
    """A bare greedy reply is the same whether the model is 51% sure or 100%. Samples differ."""
    return any(vote.seat.sample for vote in votes) or not any(vote.bare for vote in votes)


@dataclass(frozen=True)
class Rules:
    # 2 for a pair, 1 for a single answer.
    orders: int
    outcomes: int
    # The probability at which replies that agree need no more.
    sure: float
    samples: int
    # The roles of the models to escalate to.
    panel: tuple[Callee, ...]
    calls: int
    # The defaults are the rules of runs and fits that were stored without these two.
    # Whether a verdict with no logprobs and no stated confidence counts as certain.
    trusts_bare: bool = True
    # At temperature 0 a sample is a copy.
    samples_vary: bool = True

    @property
    def greedy_seats(self) -> list[Seat]:
        return [Seat(SUBJECT, order, 0) for order in range(self.orders)]

    @property
    def sample_seats(self) -> list[list[Seat]]:
        """Two at a time."""
        count = self.samples if self.samples_vary else 0
        seats = [Seat(SUBJECT, n % self.orders, n // self.orders + 1) for n in range(count)]
        return [seats[start : start + 2] for start in range(0, count - 1, 2)]

    @property
    def panel_seats(self) -> list[Seat]:
        return [Seat(helper, order, 0) for helper in self.panel for order in range(self.orders)]


@dataclass
class Deliberation:
    due: list[Request] = field(default_factory=list)
    # Those that the verdict rests on.
    votes: list[Vote] = field(default_factory=list)
    # The greedy reply in each order, which is what one call would have given.
    first: list[Vote] = field(default_factory=list)
    settled: bool = False
    escalated: bool = False
    # The outcome that the judge's own model settled on, where there is a panel to check it.
    alone: int | None = None
    # Whether it was escalated for that check, and the outcome that the panel then gave.
    checked: bool = False
    second: int | None = None
    calls: int = 0
    reasks: int = 0
    steps: list[str] = field(default_factory=list)


def deliberate(
    rules: Rules, hear: Callable[[Seat, int], Hearing], *, check: bool = False
) -> Deliberation:
    """`hear` holds one hearing, as far as the records go, within so many calls.

    With `check`, a case goes to the panel even if it is settled.
    """
    found = Deliberation()
    panel = rules.panel_seats

    def sit(seats: list[Seat], step: str, kept_back: int) -> tuple[list[Vote], bool] | None:
        # Shared out beforehand, so that no hearing's length depends on another's.
        allowance = (rules.calls - found.calls - kept_back) // len(seats)
        if found.due or found.settled or allowance < 1:
            return None
        hearings = [hear(seat, allowance) for seat in seats]
        found.due = [request for hearing in hearings for request in hearing.due]
        found.calls += sum(hearing.calls for hearing in hearings)
        found.reasks += sum(hearing.reasks for hearing in hearings)
        found.steps += [step, *(line for hearing in hearings for line in hearing.steps)]
        votes = [_vote(s, h, rules) for s, h in zip(seats, hearings, strict=True) if h.ruling]
        return votes, all(hearing.ruling and hearing.ruling.direct for hearing in hearings)

    asked = "Asked in both orders." if rules.orders == 2 else "Asked once."
    votes, direct = sit(rules.greedy_seats, asked, len(panel)) or ([], False)
    found.first = votes
    found.votes = list(votes)
    found.settled = not found.due and _settles(votes, rules)
    # Samples of a verdict whose probabilities are known would only estimate those again.
    for seats in [] if direct else rules.sample_seats:
        if sat := sit(seats, "Sampled two more, and voted by confidence.", len(panel)):
            found.votes += sat[0]
            found.settled = not found.due and _settles(found.votes, rules)
    if panel and found.settled:
        found.alone = tally(found.votes).outcome
        found.checked = check
        found.settled = not check
    step = "Escalated, to check a settled verdict." if found.checked else "Escalated."
    if panel and (sat := sit(panel, step, 0)):
        found.escalated = True
        found.votes = sat[0] or found.votes
        votes = sat[0]
    else:
        votes = found.votes
    if found.checked and votes and not found.due:
        found.second = tally(votes).outcome
    # A check that finds nothing against a verdict does not unsettle it.
    stands = found.checked and (not votes or found.second == found.alone)
    # With nobody left to ask, replies that agree stand, though with no confidence.
    found.settled = not found.due and (stands or _settles(votes, rules, last=True))
    return found


def _vote(seat: Seat, hearing: Hearing, rules: Rules) -> Vote:
    assert hearing.ruling
    outcome, given, *_ = hearing.ruling
    certain = np.eye(max(rules.outcomes, outcome + 1))[outcome]
    shares = np.array(given or certain, float)
    back = [1, 0, 2] if seat.order else list(range(len(shares)))
    return Vote(seat, back[outcome], shares[back], hearing.text, not (given or rules.trusts_bare))


def _settles(votes: Sequence[Vote], rules: Rules, *, last: bool = False) -> bool:
    """Always at the usual temperature: a fitted one must not change which calls are made."""
    if len({vote.seat.order for vote in votes}) < rules.orders:
        return False
    outcome, lead, sure = tally(votes)
    if outcome is None or len({v.seat.order for v in votes if v.outcome == outcome}) < rules.orders:
        return False
    agree = all(vote.outcome == outcome for vote in votes)
    if not measures_confidence(votes):
        return (last or rules.sure == 0) and (agree or lead >= stopping.LEAD - 1e-9)
    return (agree and sure >= rules.sure - 1e-9) or lead >= stopping.LEAD - 1e-9
