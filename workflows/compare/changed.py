"""The items that a later arm fixed and those that it broke: counts, examples and a file of all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voirdire.audits.base.checks import raw_outcome
from voirdire.audits.base.result import Example, Finding, Result
from voirdire.audits.base.survey import question_text
from voirdire.audits.catalog import survey_of
from voirdire.audits.marking.marks import in_words
from voirdire.client.store import RunFolder
from voirdire.stats.estimate import Floats
from voirdire.stats.paired import filled, share
from voirdire.types import Item, Records
from voirdire.wording import counted, quoted
from voirdire.workflows.compare import products
from voirdire.workflows.compare.conditions import Arm
from voirdire.workflows.compare.contest import Contest
from voirdire.workflows.run.conclude import Outcome

CHANGES_FILE = "changes.csv"
# A smaller move is one run in three, or one order in four, which sampling alone brings about.
_LEAST_MOVE = 0.5 - 1e-9
_EXAMPLES = {"broken": 3, "fixed": 2}
_MOST_REPLIES = 2
_TEXTS = ("answer_a", "answer_b", "candidate")


@dataclass
class _Replies:
    outcome: Outcome
    survey: str

    @cached_property
    def items(self) -> dict[str, Item]:
        return {item.id: item for item in self.outcome.items.get(self.survey, ())}

    @cached_property
    def records(self) -> Records:
        folder = RunFolder(self.outcome.folder)
        folder.read_records()
        return folder.records[self.survey]

    def said(self, key: str) -> str:
        """Nothing for outputs that were recorded elsewhere."""
        if not self.outcome.manifest.model or key not in self.items:
            return ""
        planned = self.outcome.manifest.parts[self.survey].survey.plan(self.items[key], {})
        records = self.records.get(key, {})
        keys = [request.key for request in planned if request.key in records][:_MOST_REPLIES]
        if len(keys) == 1:
            return raw_outcome(records[keys[0]])
        return "\n".join(f"({one.condition}) {raw_outcome(records[one])}" for one in keys)


def add_changes(
    result: Result, arms: Sequence[Arm], audit: str, contest: Contest, checks: Mapping[str, str]
) -> None:
    """Only a share has a value for each item. `checks` names each later arm's check on it."""
    first, *later = arms
    if not contest.losses.fills:
        return
    survey = survey_of(audit)
    runs = {arm.name: [_Replies(run, survey) for run in arm.runs] for arm in arms}
    hide = first.runs[0].analysis.hide_text
    rows: list[dict[str, str]] = []
    counts = {}
    # A product's answer is no worse for a grade that its judge failed to give.
    of_grades = products.GRADE in first.runs[0].results[audit].scores
    both = contest.scores[first.name][0].column
    rule = "An unusable reply counts as wrong."
    if of_grades:
        rule = "That counts grades that moved by half the scale or more."
    for arm in later:
        every = _changes(contest, runs, first.name, arm.name)
        own = [row for row in every if row["id"] in both or not of_grades]
        rows += own
        counts[arm.name] = {kind: sum(row["change"] == kind for row in own) for kind in _EXAMPLES}
        broken, fixed = counts[arm.name].values()
        message = (
            f"Of {counted(len(contest.losses.whole), 'item')}, {quoted(arm.name)} fixed {fixed:,} "
            f"and broke {broken:,}. {rule}"
        )
        if own and not hide:
            message += f" `{CHANGES_FILE}` lists them all."
            result.examples += _examples(own, checks[arm.name], several=len(later) > 1)
        brief = f"{fixed:,} fixed, {broken:,} broken"
        title = f"What {quoted(arm.name)} changed" if len(later) > 1 else "What changed"
        result.findings.append(Finding("changes", title, message, brief=brief))
    result.facts["changes"] = counts
    if rows and not hide:
        result.files[CHANGES_FILE] = rows


def _values(contest: Contest, arm: str) -> Floats:
    """[run, item], with more the better."""
    runs = contest.losses.scores[arm]
    with np.errstate(invalid="ignore"):
        values = np.array([share(filled(r, contest.losses.whole, best=False).sums) for r in runs])
    return values if runs[0].higher_is_better else 1 - values


def _changes(
    contest: Contest, runs: dict[str, list[_Replies]], old: str, new: str
) -> Iterator[dict[str, str]]:
    """The broken first, and the largest moves first among them."""
    ids = contest.losses.scores[old][0].ids
    before, after = _values(contest, old), _values(contest, new)
    moves = after.mean(axis=0) - before.mean(axis=0)
    moved = np.flatnonzero(np.abs(moves) >= _LEAST_MOVE).tolist()
    for index in sorted(moved, key=lambda index: (moves[index] > 0, -abs(moves[index]))):
        key = ids[index]
        sign = np.sign(moves[index])
        # Of each arm, a run that shows the change.
        was = runs[old][(sign * before[:, index]).argmin()]
        now = runs[new][(sign * after[:, index]).argmax()]
        item = was.items.get(key, Item(key, {}))
        yield {
            "id": key,
            "arm": new,
            "change": "fixed" if sign > 0 else "broken",
            "score_before": f"{before[:, index].mean():.3g}",
            "score_after": f"{after[:, index].mean():.3g}",
            "question": question_text(item),
            **{name: item.fields[name] for name in _TEXTS if name in item.fields},
            **_new_answer(item, now.items.get(key, item)),
            "gold": in_words(item, item.gold),
            "reply_before": was.said(key),
            "reply_after": now.said(key),
        }


def _new_answer(before: Item, after: Item) -> dict[str, str]:
    """Where the arms are a product's versions."""
    text = after.fields.get("candidate", "")
    return {"candidate_after": text} if text != before.fields.get("candidate", "") else {}


def _examples(rows: Sequence[dict[str, str]], check: str, *, several: bool) -> Iterator[Example]:
    left_out = {"change", "score_before", "score_after", *(() if several else ["arm"])}
    for kind, most in _EXAMPLES.items():
        for row in [row for row in rows if row["change"] == kind][:most]:
            texts = [
                (name.replace("_", " ").capitalize(), text)
                for name, text in row.items()
                if text and name not in left_out
            ]
            gist = f"Item {quoted(row['id'])} was {kind}."
            if row["reply_before"]:
                before, after = quoted(row["reply_before"]), quoted(row["reply_after"])
                gist = f"Item {quoted(row['id'])} before: {before} Now: {after}"
            checks = (check,) if kind == "broken" else ()
            yield Example(f"An item that was {kind}", texts, checks=checks, gist=gist)
