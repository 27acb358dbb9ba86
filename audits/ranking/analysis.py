"""Which of several systems is best, and which differences are more than noise?

The order is by Bradley-Terry strength. Two systems differ where a score test says so, with all
pairs and all looks allowed for, and where neither their slots nor lost verdicts could explain it.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from voirdire.audits.base.display import shown
from voirdire.audits.base.groups import group_members
from voirdire.audits.base.result import Chart, Finding, Grid, Metric, Result, Series
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.survey import Audit
from voirdire.audits.ranking import doubts
from voirdire.audits.ranking.evidence import Tournament
from voirdire.audits.ranking.figures import HEADINGS, Figures, at_equal_length, figures_of
from voirdire.audits.ranking.forfeits import missing_answers
from voirdire.audits.ranking.naming import named, with_rates
from voirdire.audits.ranking.recorded import from_table
from voirdire.audits.ranking.survey import RankSurvey
from voirdire.data.itemised import Itemised
from voirdire.stats.bradley_terry import Strengths
from voirdire.stats.estimate import Estimate
from voirdire.stats.looks import widened
from voirdire.stats.standings import Lead, Standings
from voirdire.stats.win_rates import win_rates
from voirdire.wording import counted, first_few

PAIRS_FILE = "pairs.csv"
_MOST_DRAWN = 40
# Where another system overtakes the first between these two figures.
_CAVEATS = {
    ("mean_grade", "mean_grade_corrected"): "not once the labels correct the judge",
    ("win_rate", "win_rate_corrected"): "not once the labels correct the judge",
    ("win_rate", "win_rate_at_equal_length"): "not at equal length",
}
_DIFFER: dict[Lead, str] = {
    "clear": "yes",
    "chance": "not shown",
    "position": "not shown: their slots could explain it",
    "lost": "not shown: lost verdicts could overturn it",
    "missing": "not shown: only with missing answers as losses",
}


def analyze(contest: Tournament, analysis: Analysis) -> Result:
    if analysis.hide_text:
        contest = replace(contest, names=[f"system {n + 1}" for n in range(len(contest.names))])
    result = Result(
        "Ranking",
        "Which system does the judge prefer, and which differences are more than noise?",
        contest.counts,
        notes=list(contest.notes),
    )
    if not len(contest.judged.games.read.score):
        result.headline = "No verdict could be read, so nothing is ranked."
        return result
    with widened(contest.looks):
        standings = contest.standings()
        levelled = at_equal_length(contest.judged)
        figures = figures_of(contest, standings, levelled)
        _add_order(result, contest, standings, figures)
        if contest.forfeit.any():
            result.findings.append(missing_answers(contest, figures["win_rate_where_answered"]))
        _add_neighbours(result, contest, standings)
        doubts.add_length(result, contest, standings, levelled, figures)
        _add_labels(result, contest, standings, figures)
        doubts.add_position(result, contest.judged, standings.judged)
        result.findings += doubts.gaps(contest, standings)
        _add_groups(result, contest, standings.order, analysis)
    result.headline = _headline(result, contest, standings, figures)
    result.notes += doubts.remarks(contest, standings)
    if contest.looks > 1:
        result.facts["round_robin_calls"] = contest.round_robin
        result.notes.append(
            f"Calls went to the neighbours that were undecided: {contest.counts.calls:,}, where "
            f"`--all-pairs` takes {contest.round_robin:,}. Every opponent counts the same in a win "
            "rate, and the intervals are wider so that they hold after stopping."
        )
    if contest.rows and not analysis.hide_text:
        result.files[PAIRS_FILE] = list(contest.rows)
        result.itemised = _by_question(contest)
    return result


def _headline(result: Result, contest: Tournament, standings: Standings, figures: Figures) -> str:
    if len(standings.leagues) > 1:
        return "No one order: some of the systems never met."
    best, *others = standings.order
    level: list[int] = []
    for above, other in pairwise(standings.order):
        # To beat a system is to beat all that it beats.
        follows = above not in level and standings.beats(above, other)
        if not (follows or standings.beats(best, other)):
            level.append(other)
    doubted = {check.name for check in result.checks if check.status == "inconclusive"}
    if any(standings.lead(best, other) == "missing" for other in level[:1]):
        rival = named(level[:1], contest.names)
        return (
            f"No clear winner: {named([best], contest.names)} leads {rival} only if missing "
            "answers count as losses."
        )
    if level:
        gaps = ", and many answers are missing" if "missing_answers" in doubted else ""
        return f"No clear winner among {named([best, *level], contest.names)}{gaps}."
    lead = f"{named([best], contest.names)} ranks first"
    for (plain, adjusted), caveat in _CAVEATS.items():
        if adjusted in figures and _overtaken(best, figures[plain], figures[adjusted]):
            unsure = adjusted == "win_rate_at_equal_length" and "longer_wins" not in result.metrics
            return f"{lead}, but {'perhaps ' if unsure else ''}{caveat}."
    if doubted == {"missing_answers"}:
        return f"{lead}, but many answers are missing."
    if doubted:
        return f"{lead}, on verdicts that are in doubt."
    if standings.by_slot(best, others[0]):
        return f"{lead}, unless the judge favours its slot."
    return f"{lead}, by more than noise."


def _overtaken(best: int, plain: Sequence[Estimate], adjusted: Sequence[Estimate]) -> bool:
    before, after = (np.array([one.value for one in side], float) for side in (plain, adjusted))
    return bool(((before <= before[best]) & (after > after[best])).any())


def _add_order(result: Result, contest: Tournament, standings: Standings, figures: Figures) -> None:
    names = contest.names
    order = standings.order
    rates = figures["win_rate"]
    result.breakdowns["systems"] = {
        names[system]: {name: found[system] for name, found in figures.items()} for system in order
    }
    result.facts["ranking"] = [names[system] for system in order]
    result.metrics["best_win_rate"] = Metric("Win rate of the first", rates[order[0]])
    message = (
        f"From the best down, with win rates: {with_rates(order, names, rates)}. A win rate is the "
        "chance of beating one of its opponents, and a tie counts half."
    )
    result.findings.append(Finding("ranking", "Order", message, "best_win_rate"))
    rows = []
    for league in standings.leagues:
        for place, system in enumerate(league, 1):
            cells = [shown(found[system], HEADINGS[name][1]) for name, found in figures.items()]
            ahead = next((names[s] for s in league[place:] if standings.beats(system, s)), "")
            rows.append((f"{place}. {names[system]}", cells[0], ahead, *cells[1:]))
    headings = [HEADINGS[name][0] for name in figures]
    drawn = order[:_MOST_DRAWN]
    chart = Chart(
        name="rank_win_rates",
        title="Win rates",
        caption=(
            "Lines are 95% intervals. Two systems can surely differ though theirs overlap. A "
            "strength that is higher by 1 gives odds of 2.7 to 1."
        ),
        x_label="",
        y_label="",
        series=[
            Series.of(HEADINGS[name][0], (found[system] for system in drawn))
            for name, found in figures.items()
            if name.startswith("win_rate")
        ],
        table=Grid("The ranking", ("System", headings[0], "Surely ahead of", *headings[1:]), rows),
        categories=[names[system] for system in drawn],
        style="rows",
    )
    result.charts.append(chart)


def _add_neighbours(result: Result, contest: Tournament, standings: Standings) -> None:
    names = contest.names
    fit = standings.fit
    leads = standings.neighbours
    facts = []
    rows: list[tuple[str, ...]] = []
    for (ahead, behind), lead in leads.items():
        questions = int(fit.games.questions[[ahead, behind]].min())
        gap = fit.estimate(fit.contrast(ahead, behind), questions, standings.z)
        if lead == "clear" and gap.low is not None:
            gap = replace(gap, low=max(gap.low, 0))  # The test is the more exact of the two.
        met = int(fit.games.played[ahead, behind])
        differ = _DIFFER[lead]
        if lead == "clear" and standings.by_slot(ahead, behind):
            differ += ", unless the judge favours a slot"
        facts.append({"ahead": names[ahead], "behind": names[behind], "differ": lead == "clear"})
        rows.append((names[ahead], names[behind], differ, shown(gap, "score"), f"{met:,}"))
    result.facts["neighbours"] = facts
    header = ("Ahead", "Behind", "Do they differ?", "Gap in strength", "Verdicts on the pair")
    result.tables.append(Grid("Neighbours", header, rows))
    close = [pair for pair, lead in leads.items() if lead != "clear"]
    message = "Each system is surely ahead of the next."
    runs: list[list[int]] = []
    for ahead, behind in close:
        if not (runs and runs[-1][-1] == ahead):
            runs.append([ahead])
        runs[-1].append(behind)
    if runs:
        told = first_few([named(run, names) for run in runs], 6)
        message = (
            f"Too close to call, each against the next: {told}. That does not show that "
            "they are equally good."
        )
    finding = Finding(
        name="neighbours",
        title="Which neighbours differ",
        message=message,
        advice="More questions may tell them apart." if close else "",
        brief=f"{len(leads) - len(close):,} of {counted(len(leads), 'pair')}",
    )
    result.findings.append(finding)


def _add_labels(
    result: Result, contest: Tournament, standings: Standings, figures: Figures
) -> None:
    name = "mean_grade_corrected" if contest.graded else "win_rate_corrected"
    values = [found.value for found in figures.get(name, ())]
    known = {system: value for system, value in enumerate(values) if value is not None}
    if not known:
        where = f" in `{PAIRS_FILE}`, and rank that file" if contest.rows else ""
        result.notes.append(
            "These are the judge's preferences. To correct them for its errors, fill in the "
            f"`label` of a few dozen random rows for each system{where}."
        )
        return
    order = sorted(known, key=lambda system: -known[system])
    told = with_rates(order, contest.names, figures[name], HEADINGS[name][1], shown)
    message = (
        f"Corrected for the judge's errors, the {'mean grades' if contest.graded else 'win rates'} "
        f"are: {told}. That holds if the labelled rows are a random sample."
    )
    if lacking := [system for system in standings.order if system not in known]:
        message += f" There are too few labels for {named(lacking, contest.names)}."
    same = order == [system for system in standings.order if system in known]
    brief = "the same order" if same else "another order"
    result.findings.append(Finding("corrected", "Corrected by labels", message, brief=brief))


def _add_groups(
    result: Result, contest: Tournament, order: Sequence[int], analysis: Analysis
) -> None:
    found = {}
    for group, members in group_members(contest.items, analysis).items():
        games = contest.games.take(members[contest.source]).read
        if len(games.score):
            rates = win_rates(Strengths(games))
            found[group] = {contest.names[system]: rates[system] for system in order}
    if found:
        result.breakdowns["groups"] = found
        names = [contest.names[system] for system in order]
        rows = [(group, *map(shown, rates.values())) for group, rates in found.items()]
        result.tables.append(Grid("Win rates by group", ("Group", *names), rows))


def _by_question(contest: Tournament) -> list[Itemised]:
    """Each system's share of its games."""
    games = replace(contest.games, question=contest.source).read
    won = games.by_question(games.score, 1 - games.score).toarray()
    played = games.by_question(np.ones(len(games.score)), np.ones(len(games.score))).toarray()
    shares = np.where(played, won / np.maximum(played, 1), np.nan)
    ids = [item.id for item in contest.items[: len(shares)]]
    return [Itemised(ids, dict(zip(contest.names, shares.T, strict=True)))]


AUDIT = Audit(RankSurvey, analyze, from_table)
