"""What could make a ranking mislead: position, length, lost verdicts, gaps in who met whom."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from voirdire.audits.base.checks import LEAST_COVERAGE, MEND_LOSSES, excludes
from voirdire.audits.base.display import number, shown
from voirdire.audits.base.result import Finding, Metric, Result
from voirdire.audits.ranking.evidence import Tournament
from voirdire.audits.ranking.figures import Figures, without_lengths
from voirdire.audits.ranking.naming import MOST_NAMED, named, with_rates
from voirdire.stats.bradley_terry import Strengths, expit
from voirdire.stats.estimate import Estimate
from voirdire.stats.standings import Standings
from voirdire.wording import counted, first_few

# A slot that wins more often than this decides more verdicts than the answers do.
_BLIND = 0.85
BOTH_ORDERS = "Judge the answers in both orders: give this command a `--model`."


def _as_chance(fit: Strengths, n: int) -> Estimate:
    """What the fit's `extra` is worth between equal systems, as the chance of a win."""
    return fit.estimate(fit.contrast(-1), n).mapped(lambda odds: float(expit(odds)))


def _sorted(fit: Strengths, standings: Standings) -> list[list[int]]:
    return [sorted(league, key=lambda s: -fit.values[s].round(7)) for league in standings.leagues]


def add_position(result: Result, contest: Tournament, standings: Standings) -> None:
    if contest.graded:
        return
    fit = standings.seated
    if not fit.shows(fit.contrast(-1)):
        blind = [pair for pair in standings.neighbours if standings.by_slot(*pair)]
        message = (
            "No system changed slots against its opponents, so a liking for one slot would pass "
            "for a lead."
        )
        if blind:
            message += f" That concerns {_pairs(blind, contest.names)}."
        finding = Finding("position", "Bias by answer order", message, advice=BOTH_ORDERS)
        result.findings.append(replace(finding, brief="one order only", untested=True))
        return
    first = _as_chance(fit, result.counts.items)
    result.metrics["first_slot_wins"] = Metric("Wins of the first slot, between equals", first)
    message = f"Between equal systems, the answer shown first wins {shown(first)} of the time."
    seats = contest.games.table()
    uneven = not np.array_equal(seats, seats.T)
    if uneven:
        message += (
            " The systems did not sit first equally often, so a lead counts only if it also holds "
            "with the slot allowed for."
        )
    else:
        message += " Each pair was judged in both orders, so that favours no system."
    if swayed := uneven and excludes(first, 0.5):
        order = "; ".join(named(league, contest.names, ", ") for league in _sorted(fit, standings))
        message += f" The win rates do not allow for it. The order that does: {order}."
    advice = BOTH_ORDERS if swayed else ""
    if first.low is not None and first.high is not None and max(first.low, 1 - first.high) > _BLIND:
        message += " It goes mostly by the slot, which hides real differences."
        advice = "Try another judge, and check it with `voirdire audit pairwise`."
    finding = Finding(
        name="position",
        title="Bias by answer order",
        message=message,
        metric="first_slot_wins",
        status="inconclusive" if advice else None,
        advice=advice,
    )
    result.findings.append(finding)


def _pairs(pairs: Sequence[tuple[int, int]], names: Sequence[str]) -> str:
    told = [f"{named([one], names)} over {named([other], names)}" for one, other in pairs]
    return first_few(told, 3, "and")


def add_length(
    result: Result,
    contest: Tournament,
    standings: Standings,
    fit: Strengths | None,
    figures: Figures,
) -> None:
    title = "Ranking at equal length"
    if fit is None:
        why = "The lengths differ too little to matter, or to be told from the systems."
        advice = ""
        if without_lengths(contest.judged):
            why = "Too few of the answers' texts are in the data."
            advice = "Add the texts, to see whether longer answers win for their length."
        finding = Finding("equal_length", title, why, advice=advice, untested=True)
        result.findings.append(finding)
        return
    longer = _as_chance(fit, result.counts.items)
    if (longer.low or 0) < 1 - _BLIND and (longer.high or 1) > _BLIND:
        message = (
            "The order at equal length is not known: the verdicts are too few, or go too closely "
            "with length, to measure its worth."
        )
        result.findings.append(Finding("equal_length", title, message, brief="not known"))
        return
    result.metrics["longer_wins"] = Metric("Wins of a much longer answer, between equals", longer)
    leagues = _sorted(fit, standings)
    rates = figures["win_rate_at_equal_length"]
    if contest.forfeit.any():  # The fit is of the answers that were given.
        leagues = [sorted(one, key=lambda s: -(rates[s].value or 0)) for one in standings.leagues]
    told = "; ".join(with_rates(league, contest.names, rates) for league in leagues)
    message = f"The order {'stays' if leagues == standings.leagues else 'changes'}: {told}."
    message += f" Between equal systems, a much longer answer wins {shown(longer)} of the time."
    if excludes(longer, 0.5):
        message += " Length may also bring real merit, which this ranking takes away too."
    result.findings.append(Finding("equal_length", title, message, "longer_wins"))


def gaps(contest: Tournament, standings: Standings) -> Iterator[Finding]:
    games = contest.judged.games
    read = games.read
    names = contest.names
    if len(leagues := standings.leagues) > 1:
        sets = "; ".join(named(league, names) for league in leagues[:MOST_NAMED])
        yield Finding(
            name="unconnected",
            title="Systems that never met",
            message=(
                f"No chain of verdicts connects these {len(leagues):,} sets, so each is ranked by "
                f"itself, and no figure compares one with another: {sets}."
            ),
            status="inconclusive",
            advice="Judge a system of each set against one of another, on the same questions.",
            brief=counted(len(leagues), "set"),
        )
    due = games.played.sum(axis=1)
    kept = np.where(due, read.played.sum(axis=1) / np.maximum(due, 1), 1)
    if short := [s for s in np.argsort(kept).tolist() if kept[s] < LEAST_COVERAGE]:
        yield Finding(
            name="unread_replies",
            title="Lost verdicts",
            message=(
                f"Many verdicts on {named(short, names)} are missing or could not be read: up to "
                f"{number(1 - kept[short[0]])}. They count in no figure, and may not be like the "
                "rest."
            ),
            status="inconclusive",
            advice=MEND_LOSSES,
            brief=f"up to {number(1 - kept[short[0]])}",
        )


def remarks(contest: Tournament, standings: Standings) -> Iterator[str]:
    read = standings.fit.games
    if read.separated:
        unbeaten = [s for s in standings.order if read.played[s].any() and not read.won[:, s].any()]
        who = (
            f"{named(unbeaten, contest.names)} lost nothing"
            if unbeaten
            else "Some systems lost nothing to the rest"
        )
        yield (
            f"{who}, so no strength is high enough. The strengths count an imaginary tie for each "
            "system, and the true gaps may be wider than their intervals."
        )
    if any((read.played[np.ix_(one, one)] == 0).sum() > len(one) for one in standings.leagues):
        yield (
            "Not every system met every other, so a win rate depends on who its opponents were. "
            "The order goes by strength, which allows for that."
        )
