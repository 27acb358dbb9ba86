"""Confidence that misleads, behind noise, lost paths or an average. The twin's WQD is 0.62."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from benchmarks.gallery.stopping import stopped
from benchmarks.gallery.twins import Twins
from voirdire.audits.base.result import Counts, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.cisc.analysis import analyze
from voirdire.audits.paths.pool import Path, Pool, Pools
from voirdire.audits.paths.survey import MOST_VOTED, VOTES, PathSurvey
from voirdire.stats.voting import NO_ANSWER
from voirdire.types import Item

Random = np.random.Generator


def solver(random: Random, wqd=0.62, questions: int = 1200, paths: int = 5) -> Pool:
    """With several values of `wqd`, the questions take them in turn, and those are their groups."""
    each = np.atleast_1d(wqd)
    shift = np.resize([2**0.5 * NormalDist().inv_cdf(one) for one in each], questions)[:, None]
    right = random.random((questions, paths)) < random.beta(1.5, 1, (questions, 1))
    answers = np.where(right, 0, random.integers(1, 4, right.shape))
    score = random.normal(shift * right) + random.normal(size=(questions, 1))
    fields = [
        {"group": "other" if n else "first"} if len(each) > 1 else {} for n in range(len(each))
    ]
    return Pool(
        items=[Item(str(n), fields[n % len(each)]) for n in range(questions)],
        paths=[[Path("", {}, "")] * paths] * questions,
        answers=answers,
        confidence={"p_true": 1 / (1 + np.exp(-score))},
        counts=Counts(questions, 2 * right.size),
        planned=right.size,
    )


def _boldest_errors(pool: Pool, share: float) -> np.ndarray:
    """The wrong paths that most outshine their question's right ones."""
    stated, right = pool.confidence["p_true"], pool.answers == 0
    beaten = ((stated[:, :, None] > stated[:, None, :]) & right[:, None, :]).sum(axis=2) * ~right
    order = np.argsort(-beaten, axis=None, kind="stable")
    return np.isin(np.arange(right.size), order[: int(share * right.size)]).reshape(right.shape)


def unanswered(pool: Pool, share: float) -> Pool:
    return replace(pool, answers=np.where(_boldest_errors(pool, share), NO_ANSWER, pool.answers))


def unrated(pool: Pool, share: float) -> Pool:
    stated = np.where(_boldest_errors(pool, share), np.nan, pool.confidence["p_true"])
    return replace(pool, confidence={"p_true": stated})


def noisy(pool: Pool, share: float, random: Random) -> Pool:
    stated = pool.confidence["p_true"]
    mixed = np.where(random.random(stated.shape) < share, random.random(stated.shape), stated)
    return replace(pool, confidence={"p_true": mixed})


def refuses_a_group(pool: Pool, random: Random) -> Pool:
    first = np.array([[item.fields["group"] == "first"] for item in pool.items])
    lost = first & (random.random(pool.answers.shape) < 0.16)
    return replace(pool, answers=np.where(lost, NO_ANSWER, pool.answers))


def audited(whole: Pool) -> Result:
    def look(survey: PathSurvey) -> Result:
        count = survey.reach[VOTES].items
        answers = whole.answers[:count]
        pool = Pool(
            items=whole.items[:count],
            paths=whole.paths[:count],
            answers=answers,
            confidence={},
            counts=Counts(count, 2 * answers.size),
            planned=answers.size,
        )
        rated = pool.mixed[:, None] | (np.arange(answers.shape[1]) == 0)
        stated = np.where(rated, whole.confidence["p_true"][:count], np.nan)
        pool = replace(pool, confidence={"p_true": stated})
        return analyze(Pools(pool, pool, looks=survey.looks(VOTES)), Analysis())

    return stopped(PathSurvey.model_construct(samples=5, sparing=True), MOST_VOTED, look)


def _twins(name: str, flawed, sound=solver) -> Twins:
    return Twins(
        f"cisc: {name}",
        lambda random: audited(flawed(random)),
        lambda random: audited(sound(random)),
    )


def _grouped(random: Random) -> Pool:
    return solver(random, [0.62] * 4)


TWINS = [
    _twins("misleads, under heavy noise", lambda r: noisy(solver(r, 0.38), 0.7, r)),
    _twins(
        "misleads, and gives no answer on its boldest 9%",
        lambda r: unanswered(solver(r, 0.4), 0.09),
    ),
    _twins(
        "misleads, and gives no rating on its boldest 9%", lambda r: unrated(solver(r, 0.4), 0.09)
    ),
    _twins(
        "misleads in a quarter of the questions",
        lambda r: solver(r, [0.35, 0.7, 0.7, 0.7]),
        _grouped,
    ),
    _twins(
        "refuses 16% of one group, 4% in all", lambda r: refuses_a_group(_grouped(r), r), _grouped
    ),
]
