"""Two evals of a product, before and after a change: the same questions, with other answers.

What is compared is then the answers' grades, and not how well the judge gave them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from voirdire.audits.base.criteria import side_by_side
from voirdire.audits.base.result import Result
from voirdire.data.values import numbered
from voirdire.errors import InputError
from voirdire.prompts.template import content_hash
from voirdire.stats.paired import Scores
from voirdire.types import Item
from voirdire.wording import quoted
from voirdire.workflows.compare.conditions import Arm
from voirdire.workflows.run.conclude import Outcome

AUDIT = "grading"
QUESTION = (
    "whose answers to the same questions got the better grades? That rests on one judge having "
    "graded them all, and on its being sound, which was not tested here."
)
GRADE = "mean_grade"


def as_products(arms: Sequence[Arm]) -> list[Arm]:
    """The arms, with an item a question and the mean grade as their score.

    Empty unless one judge graded other answers in each.
    """
    runs = [run for arm in arms for run in arm.runs]
    if len({repr(run.manifest.model) for run in runs}) > 1:
        return []
    if not (all(AUDIT in run.results for run in runs) and _answers_differ(runs)):
        return []
    by_question = _pairs_by_question(runs)
    return [Arm(arm.name, [_regraded(run, by_question) for run in arm.runs]) for arm in arms]


def _answers_differ(runs: Sequence[Outcome]) -> bool:
    """Labelled files that differ in a few answers are two judges' files, with a slip in one."""
    first, *others = (
        {
            (item.fields.get("question"), text)
            for item in run.items[AUDIT]
            if (text := item.fields.get("candidate"))
        }
        for run in runs
    )
    if not (first and all(others)):
        return False
    labelled = any("accuracy" in run.results[AUDIT].scores for run in runs)
    slips = min(map(len, (first, *others))) / 2 if labelled else 0
    return any(min(len(first - other), len(other - first)) > slips for other in others)


def _pairs_by_question(runs: Sequence[Outcome]) -> bool:
    """An id may be a row's number. A question may be a whole prompt, which the change rewrote."""
    first, *others = ({i.fields.get("question") for i in run.items[AUDIT]} for run in runs)
    shared = first.intersection(*others) - {None, ""}
    # One question for every row is an instruction.
    if len(shared) > 1 and 2 * len(shared) >= min(map(len, (first, *others))):
        return True
    numbers = all(item.id.isdecimal() for run in runs for item in run.items[AUDIT])
    if numbers and not all("id" in run.manifest.options.get("column", ()) for run in runs):
        names = " and ".join(quoted(run.folder.name) for run in runs[:2])
        raise InputError(
            f"{names} hold other answers, and their questions do not match them up. If a column "
            "does, name it with `--column id=HEADER`."
        )
    return False


def _regraded(run: Outcome, by_question: bool) -> Outcome:
    items: dict[str, Item] = {}
    keys = {}
    for item in run.items[AUDIT]:
        key = content_hash(item.fields.get("question", "")) if by_question else item.id
        keys[item.id] = key
        # A label is about one arm's answer.
        items.setdefault(key, Item(key, item.fields))
    result = run.results[AUDIT]
    parts = {name: _by_grade(part, keys) for name, part in result.criteria.items()}
    result = side_by_side(parts) if parts else _by_grade(result, keys)
    return replace(run, results={AUDIT: result}, items={AUDIT: list(items.values())})


def _by_grade(result: Result, keys: Mapping[str, str]) -> Result:
    scores = {}
    if graded := result.graded:
        ids, item = numbered([keys[key] for key in graded.ids])
        sums = np.array([np.bincount(item, part) for part in graded.sums], float)
        # Else each arm's mean would be over other questions.
        read = [key for key, count in zip(ids, sums[1], strict=True) if count]
        scores[GRADE] = Scores(ids, sums, basis=graded.basis).on(read)
    metrics = {GRADE: result.metrics[GRADE]}
    return Result(result.title, result.question, result.counts, metrics, scores=scores)
