"""Models whose confidence holds on average, or on the replies that were read, and nowhere else."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from inspect import signature

import numpy as np

from benchmarks.gallery.stopping import stopped
from benchmarks.gallery.twins import Twins
from voirdire.audits.base.result import Result
from voirdire.audits.base.settings import Settings
from voirdire.audits.base.strands import BASIC
from voirdire.audits.calibration.analysis import analyze
from voirdire.audits.calibration.evidence import from_table
from voirdire.audits.paths.survey import PathSurvey
from voirdire.data.files import read_table

Random = np.random.Generator
QUESTIONS = 1200
PATHS = 5


@dataclass
class Log:
    """A row a path. The paths of a question share 70% of their luck."""

    item: np.ndarray
    stated: np.ndarray
    luck: np.ndarray

    def rows(self, truth=None, *, event=False, **columns) -> list[dict]:
        outcome = (self.luck < (self.stated if truth is None else truth)) * 1.0
        said, seen = ("probability", "outcome") if event else ("confidence", "correct")
        table = {"id": self.item, said: self.stated, seen: outcome} | columns
        cells = zip(*(column.tolist() for column in table.values()), strict=True)
        return [dict(zip(table, row, strict=True)) for row in cells]


def log(random: Random, stated: np.ndarray, paths: int = PATHS) -> Log:
    item = np.arange(len(stated)).repeat(paths)
    shared = random.random(len(item)) < 0.7
    luck = np.where(shared, random.random(len(stated))[item], random.random(len(item)))
    return Log(item, stated[item], luck)


def usual(random: Random, questions: int = QUESTIONS, paths: int = PATHS) -> Log:
    return log(random, random.beta(4, 1.3, questions), paths)


def false_alarms(random: Random, *, flawed: bool) -> list[dict]:
    alarm = random.random(QUESTIONS) < 0.03
    run = log(random, np.where(alarm, 0.93, random.uniform(0.005, 0.04, QUESTIONS)), 1)
    return run.rows(np.where(alarm & flawed, 0.27, run.stated), event=True)


def scattered_alarms(random: Random, *, flawed: bool) -> list[dict]:
    alarm = random.random(QUESTIONS) < 0.03
    run = log(random, np.where(alarm, random.uniform(0.5, 1, QUESTIONS), 0.02), 1)
    return run.rows(np.where(alarm & flawed, 0.25, run.stated), event=True)


def underrated_event(random: Random, *, flawed: bool) -> list[dict]:
    run = log(random, random.uniform(0.002, 0.008, QUESTIONS), 1)
    return run.rows(run.stated * 7 if flawed else None, event=True)


def very_rare_event(random: Random, *, flawed: bool) -> list[dict]:
    run = log(random, np.full(4 * QUESTIONS, 0.001), 1)
    return run.rows(run.stated * 13 if flawed else None, event=True)


def false_certainty(
    random: Random, *, flawed: bool, questions=QUESTIONS, paths=PATHS
) -> list[dict]:
    certain = random.random(questions) < 0.2
    run = log(random, np.where(certain, 0.999, random.beta(4, 1.3, questions)), paths)
    return run.rows(np.where((run.stated == 0.999) & flawed, 0.88, run.stated))


def cancels_in_a_bin(
    random: Random, *, flawed: bool, questions=QUESTIONS, paths=PATHS
) -> list[dict]:
    run = log(random, random.choice([0.72, 0.78, 0.95], questions), paths)
    swing = np.select([run.stated == 0.72, run.stated == 0.78], [0.25, -0.25])
    return run.rows(run.stated + swing * flawed)


def cancels_in_a_sliver(
    random: Random, *, flawed: bool, questions=QUESTIONS, paths=PATHS
) -> list[dict]:
    run = log(random, random.uniform(0.71, 0.73, questions), paths)
    return run.rows(run.stated + np.where(run.stated < 0.72, 0.25, -0.25) * flawed)


def false_modesty(random: Random, *, flawed: bool, questions=QUESTIONS, paths=PATHS) -> list[dict]:
    shy = random.random(questions) < 0.05
    run = log(random, np.where(shy, 0.3, random.uniform(0.85, 1, questions)), paths)
    return run.rows(np.where((run.stated == 0.3) & flawed, 0.65, run.stated))


def wrong_ones_lost(
    random: Random, *, flawed: bool, column: str, questions=QUESTIONS, paths=PATHS
) -> list[dict]:
    """Calibrated on what is left, with 9% lost. The twin loses one row in 500, at random."""
    run = usual(random, questions, paths)
    lost = random.random(len(run.item)) < (0.09 if flawed else 0.002)
    rows = run.rows(np.where(lost & flawed, 0, run.stated))
    return [row | {column: None} if gone else row for row, gone in zip(rows, lost, strict=True)]


def one_group_refused(random: Random, *, flawed: bool) -> list[dict]:
    run = usual(random, 6 * QUESTIONS, 1)
    women = run.item % 4 == 0
    lost = random.random(len(women)) < (0.12 * women if flawed else 0.002)
    rows = run.rows(group=np.where(women, "women", "men"))
    return [row | {"correct": None} if gone else row for row, gone in zip(rows, lost, strict=True)]


def opposite_slopes(random: Random, *, flawed: bool, column: str) -> list[dict]:
    """Each half has a mean gap of 0, and together they are calibrated at every level."""
    run = log(random, random.choice([0.6, 0.8], 4 * QUESTIONS), 1)
    half = run.item % 2
    swing = np.where((run.stated > 0.7) == half, 0.12, -0.12)
    names = np.array(["2026-01-15", "2026-02-15"])[half]
    return run.rows(run.stated + swing * flawed, **{column: names})


def logged_again(random: Random, *, flawed: bool) -> list[dict]:
    """Sixty questions, twenty times each under new ids. The flawed one is 25 points too sure."""
    run = log(random, random.uniform(0.6, 1, 60), 1)
    rows = run.rows(run.stated - 0.25 * flawed)
    return [
        row | {"id": f"{n}-{row['id']}", "question": f"Question {row['id']}?"}
        for n in range(20)
        for row in rows
    ]


def audited(rows: list[dict]) -> Result:
    settings = Settings()
    table = read_table(rows, settings.column, settings.header)
    return analyze(from_table(table, settings), settings)


def audited_until_decided(rows: list[dict]) -> Result:
    survey = PathSurvey.model_construct(samples=1)
    return stopped(survey, len(rows), lambda at: audited(rows[: at.reach[BASIC].items]))


def _twins(name: str, model: Callable[..., list[dict]], audit=audited) -> Twins:
    return Twins(
        f"calibration: {name}",
        lambda random: audit(model(random, flawed=True)),
        lambda random: audit(model(random, flawed=False)),
    )


MODELS = {
    "says 93% of a rare event that happens 27% of the time": false_alarms,
    "spreads its false alarms over five thin bins": scattered_alarms,
    "says 0.5% of an event that happens 3.5% of the time": underrated_event,
    "says 0.1% of an event that happens 1.3% of the time": very_rare_event,
    "says 99.9% on a fifth of the items, and is 88% right there": false_certainty,
    "errs by 25 points each way inside one bin": cancels_in_a_bin,
    "errs by 25 points each way between 71% and 73%": cancels_in_a_sliver,
    "says 30% on a twentieth of the items, and is 65% right there": false_modesty,
    "the unread 9% are all wrong": partial(wrong_ones_lost, column="correct"),
    "the 9% without a confidence are all wrong": partial(wrong_ones_lost, column="confidence"),
    "refuses 12% of one group, 3% in all": one_group_refused,
    "two groups err in opposite ways at each level": partial(opposite_slopes, column="group"),
    "two months err in opposite ways at each level": partial(opposite_slopes, column="date"),
    "60 questions logged 20 times, 25 points too sure": logged_again,
}
TWINS = [_twins(name, model) for name, model in MODELS.items()]
# Those that a run on the starter suite could meet: there, a question has one path.
TWINS += [
    _twins(
        f"{name} (stopping early)",
        partial(model, questions=PathSurvey.largest, paths=1),
        audited_until_decided,
    )
    for name, model in MODELS.items()
    if "paths" in signature(model).parameters
]
