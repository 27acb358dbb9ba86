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
from voirdire.audits.marking.withholding import withhold_all, withhold_checks, withhold_praise
from voirdire.stats.estimate import Floats, pooled_mean
from voirdire.wording import counted

UNSURE_FILE = "unsure_answers.jsonl"
# With more unreadable than this, the reading probably does not fit the form of the replies.
_MOST_UNREAD = 0.2
_SAMPLES = 3
# With more counted right in doubt than this, no conclusion is drawn from the marks.
_MOST_LENIENT = 0.25
_SETTLE = (
    "Add to the accepted answers, or have another model settle them in a live run, with `--grader`."
)
# Raters of trivia overturn about a fifth of the rule's best readings. A model that overturns most
# of them in its own work, either way, flatters itself or cannot mark.
_MOST_OVERRULED = 2 / 3
_FEWEST_SELF_GRADED = 10


def review(
    result: Result, marks: Marks, analysis: Analysis, others: Iterable[list[Finding]] = ()
) -> Result:
    """`others` are the checks as they would stand under other marks for the doubtful answers."""
    add_classes(result, marks, analysis)
    marking = _marking(result, marks, analysis)
    if marking:
        result.findings.append(marking)
    if guard(result, marks, floor=True) or not marking:
        return result
    in_doubt = doubtful(marks)
    lenient = float(np.mean(in_doubt & [row.mark.code == 0 for row in marks.rows]))
    if lenient > _MOST_LENIENT:
        message = f"{marking.message} Too much rests on them for any conclusion."
        withhold_all(
            result, replace(marking, message=message, status="inconclusive", advice=_SETTLE)
        )
    elif in_doubt.any():
        advice = f"The {number(in_doubt.mean())} of answers in doubt could overturn this. {_SETTLE}"
        withhold_checks(result, _overturned(result, others), advice)
        if open_ := withhold_praise(result, lenient, analysis):
            message = f"{marking.message} They leave open {' and '.join(open_)}."
            told = replace(marking, message=message, advice=_SETTLE)
            result.findings[result.findings.index(marking)] = told
    return result


def doubtful(marks: Marks) -> np.ndarray:
    """For each row, whether its mark may well be wrong."""
    if _marks_itself_oddly(marks):
        return np.array([not row.mark.sure or row.mark.overruled is not None for row in marks.rows])
    return np.array([not row.mark.sure for row in marks.rows], bool)


def other_markings(favoured: Floats) -> Iterator[np.ndarray]:
    """Which doubtful answers might be right: all, none, or the more or the less `favoured`."""
    yield np.ones(len(favoured), bool)
    yield np.zeros(len(favoured), bool)
    favoured = np.nan_to_num(favoured, nan=0.5)
    if np.ptp(favoured) > 0:
        yield favoured < favoured.mean()
        yield favoured >= favoured.mean()
    yield np.random.default_rng(0).random(len(favoured)) < favoured


def _marks_itself_oddly(marks: Marks) -> bool:
    settled = (
        [r.mark for r in marks.rows if r.mark.overruled is not None] if marks.self_graded else []
    )
    for by_rule in (True, False):
        overruled = [
            bool(m.overruled) for m in settled if ((m.code == 0) != m.overruled) == by_rule
        ]
        if len(overruled) >= _FEWEST_SELF_GRADED and np.mean(overruled) > _MOST_OVERRULED:
            return True
    return False


def _marking(result: Result, marks: Marks, analysis: Analysis) -> Finding | None:
    """Who marked the answers that were not clear. Their metrics and their list go to the result."""
    open_rows = [row for row in marks.rows if not row.mark.sure or row.mark.overruled is not None]
    if not open_rows:
        return None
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
    if _marks_itself_oddly(marks):
        sentences.append(
            "It overrules the rule on so much of its own work that its labels stay in doubt."
        )
    if (in_doubt := doubtful(marks)).any():
        counted_right = np.array([row.mark.code == 0 for row in marks.rows])
        read = sum(row.answer is not None for row in marks.rows)
        least, most = (counted_right & ~in_doubt).sum(), (counted_right | in_doubt).sum()
        sentences.append(
            f"So between {number(least / read)} and {number(most / read)} of the answers that "
            "were read are right."
        )
    if not analysis.hide_text:
        result.files[UNSURE_FILE] = _listed(open_rows)
        sentences.append(f"`{UNSURE_FILE}` lists them.")
    metric = "unsure" if unsure.value else "model_labelled"
    brief = f"{number(result.metrics[metric].estimate.value or 0)} {metric.replace('_', '-')}"
    return Finding("marking", "Free-form answers", " ".join(sentences), metric, brief=brief)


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


def _overturned(result: Result, others: Iterable[list[Finding]]) -> set[str]:
    standing = {
        check.name: check.status for check in result.checks if check.status != "inconclusive"
    }
    firm = set(standing)
    for checks in others if firm else ():
        firm -= {check.name for check in checks if check.status != standing.get(check.name)}
        if not firm:
            break
    return standing.keys() - firm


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
    chance = guessing([row.item for row in read])
    if unparsed > _MOST_UNREAD:
        symptom = f"No answer could be read in {number(unparsed)} of the replies."
        samples = unread
    elif floor and wrong and accuracy <= chance + FLOOR_MARGIN:
        symptom = (
            f"Only {number(accuracy)} of the answers match their gold, where guessing gives "
            f"{number(chance)}."
        )
        samples = wrong
    else:
        return False
    advice = (
        "Compare the examples with their gold. `--reply-field` names the answer in a JSON reply, "
        "`--column` the columns, and `--gold-as` how the gold names an option. If the reading is "
        "right, the model cannot do this task."
    )
    message = f"{symptom} The reading may be at fault, so no check passes or fails on it."
    title, brief = "Reading of the replies", f"{counted(len(samples), 'reply', 'replies')} in doubt"
    withhold_all(result, Finding("reading", title, message, None, "inconclusive", advice, brief))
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
