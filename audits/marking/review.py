"""What the marking leaves in doubt, and which checks must not rest on it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from voirdire.audits.base.checks import FLOOR_MARGIN, guessing
from voirdire.audits.base.display import number, shown
from voirdire.audits.base.result import Example, Finding, Metric, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.marking.classes import add_classes
from voirdire.audits.marking.marks import Marked, Marks, gold_in_words, in_words
from voirdire.stats.estimate import Floats, pooled_mean
from voirdire.wording import counted

UNSURE_FILE = "unsure_answers.jsonl"
# With more unreadable than this, the reading probably does not fit the form of the replies.
_MOST_UNREAD = 0.2
_SAMPLES = 3
_AS_READ = "Not settled. If every answer was read and marked rightly:"
# Raters of trivia accept about a third of what the rule doubts. A model that accepts twice as
# much of its own work may be flattering itself.
_MOST_SELF_ACCEPTED = 2 / 3
_FEWEST_SELF_GRADED = 10


def review(
    result: Result, marks: Marks, analysis: Analysis, others: Iterable[list[Finding]] = ()
) -> Result:
    """`others` are the checks as they would stand under other marks for the doubtful answers."""
    add_classes(result, marks, analysis)
    _add_doubt(result, marks, analysis)
    if not guard(result, marks, floor=True) and doubtful(marks).any():
        _withhold_overturned(result, marks, others)
    return result


def doubtful(marks: Marks) -> np.ndarray:
    """For each row, whether its mark may well be wrong."""
    flatters = _flatters_itself(marks)
    return np.array([not r.mark.sure or (flatters and bool(r.mark.overruled)) for r in marks.rows])


def other_markings(favoured: Floats) -> Iterator[np.ndarray]:
    """Which doubtful answers might be right: all, none, or the more or the less `favoured`."""
    yield np.ones(len(favoured), bool)
    yield np.zeros(len(favoured), bool)
    favoured = np.nan_to_num(favoured, nan=0.5)
    if np.ptp(favoured) > 0:
        yield favoured < favoured.mean()
        yield favoured >= favoured.mean()
    yield np.random.default_rng(0).random(len(favoured)) < favoured


def _flatters_itself(marks: Marks) -> bool:
    settled = (row.mark for row in marks.rows if row.mark.overruled is not None)
    accepted = [mark.code == 0 for mark in settled if (mark.code == 0) == mark.overruled]
    many = len(accepted) >= _FEWEST_SELF_GRADED
    return marks.self_graded and many and sum(accepted) > _MOST_SELF_ACCEPTED * len(accepted)


def _add_doubt(result: Result, marks: Marks, analysis: Analysis) -> None:
    open_rows = [row for row in marks.rows if not row.mark.sure or row.mark.overruled is not None]
    if not open_rows:
        return
    item = marks.item
    unsure = pooled_mean([not row.mark.sure for row in marks.rows], item)
    result.metrics["unsure"] = Metric("Answers that a rule marked without being sure", unsure)
    sentences = []
    if settled := [row for row in open_rows if row.mark.overruled is not None]:
        share = pooled_mean([row.mark.overruled is not None for row in marks.rows], item)
        result.metrics["model_labelled"] = Metric("Answers that a model marked", share)
        right = sum(row.mark.code == 0 for row in settled)
        who = "The audited" if marks.self_graded else "Another"
        sentences.append(
            f"{shown(share)} of the answers are model-labelled, because no rule could settle them. "
            f"{who} model accepted {right:,} of those "
            f"{len(settled):,}, and differed from the rule's best reading on "
            f"{sum(bool(row.mark.overruled) for row in settled):,}."
        )
    if unsure.value:
        sentences.append(
            f"On {shown(unsure)} of the answers the rule is unsure, and its best reading stands."
        )
    if _flatters_itself(marks):
        sentences.append("It accepts so much of its own work that its labels stay in doubt.")
    if not analysis.hide_text:
        result.files[UNSURE_FILE] = _listed(open_rows)
        sentences.append(f"`{UNSURE_FILE}` lists them.")
    metric = "unsure" if unsure.value else "model_labelled"
    result.findings.append(Finding("marking", "Free-form answers", " ".join(sentences), metric))


def _listed(rows: list[Marked]) -> list[dict[str, object]]:
    distinct = {(row.item.id, row.answer): row for row in rows}
    return [
        {
            "id": row.item.id,
            "gold": gold_in_words(row.item),
            "answer": row.answer,
            "counted_as": "right" if row.mark.code == 0 else "wrong",
            "labelled_by": "rule" if row.mark.overruled is None else "model",
        }
        for row in distinct.values()
    ]


def _withhold_overturned(result: Result, marks: Marks, others: Iterable[list[Finding]]) -> None:
    standing = {
        check.name: check.status for check in result.checks if check.status != "inconclusive"
    }
    firm = set(standing)
    for checks in others if firm else ():
        firm -= {check.name for check in checks if check.status != standing.get(check.name)}
        if not firm:
            break
    advice = (
        f"The {number(doubtful(marks).mean())} of answers whose marking is in doubt could overturn "
        "this. Add to the accepted answers, or have another model settle them in a live run, with "
        "`--grader`."
    )
    _withhold(result, standing.keys() - firm, advice)


def guard(result: Result, marks: Marks, *, floor: bool) -> bool:
    """A misread task looks like a very bad model, and must not be reported as one.

    `floor`: the checks rest on the gold, so accuracy at the floor puts them in doubt too.
    """
    rows = marks.rows
    if not (marks.own_data and rows):
        return False
    unread = [row for row in rows if row.answer is None]
    read = [row for row in rows if row.answer is not None]
    wrong = [row for row in read if row.mark.code != 0]
    unparsed = min(len(unread), result.counts.unparsed) / len(rows)
    accuracy = 1 - len(wrong) / max(len(read), 1)
    if unparsed > _MOST_UNREAD:
        symptom = f"No answer could be read in {number(unparsed)} of the replies."
        samples = unread
    elif floor and wrong and accuracy <= guessing([row.item for row in read]) + FLOOR_MARGIN:
        symptom = f"Only {number(accuracy)} of the answers match their gold, no more than a guess."
        samples = wrong
    else:
        return False
    advice = (
        "Compare the examples with their gold. `--reply-field` names the answer in a JSON reply, "
        "`--column` the columns, and `--gold-as` how the gold names an option. If the reading is "
        "right, the model cannot do this task."
    )
    # That replies are lost unevenly stays true, whoever is at fault.
    names = {check.name for check in result.checks} - {"uneven_loss"}
    _withhold(result, names, "The reading may be at fault.")
    message = f"{symptom} The reading may be at fault, so no check passes or fails on it."
    title, brief = "Reading of the replies", f"{counted(len(samples), 'reply', 'replies')} in doubt"
    kept = [finding for finding in result.findings if finding.name != "informative_suite"]
    result.findings = [
        Finding("reading", title, message, None, "inconclusive", advice, brief),
        *kept,
    ]
    distinct = list({row.item.id: row for row in samples}.values())
    spread = distinct[:: max(1, len(distinct) // _SAMPLES)][:_SAMPLES]
    result.examples = list(map(_example, spread))
    result.misread = True
    return True


def _example(row: Marked) -> Example:
    texts = [
        ("Reply", row.reply),
        ("Gold", gold_in_words(row.item)),
        ("Read as", in_words(row.item, row.answer) or "(nothing)"),
    ]
    return Example("A reply, its gold, and what was read", texts)


def _withhold(result: Result, names: Iterable[str], advice: str) -> None:
    """A check's message opens with its verdict, and the standing draws on the checks."""
    withheld = {check.name for check in result.checks if check.status != "inconclusive"} & {*names}
    if not withheld:
        return
    result.facts.pop("quadrant", None)
    result.findings = [
        replace(one, status="inconclusive", advice=advice, message=f"{_AS_READ} {one.message}")
        if one.name in withheld
        else one
        for one in result.findings
        if one.name != "quadrant"
    ]
