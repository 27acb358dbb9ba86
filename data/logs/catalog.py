"""Every format that is known, and which of them a table has."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from voirdire.data.logs import (
    alpaca_eval,
    arena_hard,
    inspect_ai,
    judge_benchmarks,
    lm_eval,
    mt_bench,
    openai_batch,
    preferences,
    promptfoo,
    ragas,
)
from voirdire.data.logs.format import converted
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.reading.settings import SCORE
from voirdire.wording import quoted

_FRACTION = re.compile(r"0[.,]\d*[1-9]\d*")
FORMATS = (
    inspect_ai.FORMAT,
    promptfoo.FORMAT,
    lm_eval.FORMAT,
    openai_batch.RESULTS,
    openai_batch.REQUESTS,
    ragas.FORMAT,
    ragas.OLDER,
    alpaca_eval.FORMAT,
    arena_hard.FORMAT,
    mt_bench.PAIR,
    mt_bench.SINGLE,
    judge_benchmarks.LLMBAR,
    judge_benchmarks.JUDGEBENCH,
    preferences.FORMAT,
)


def recognised(table: Table) -> Table:
    """With our columns, if it is a tool's log. One that has verdicts of its own needs none."""
    if "verdict" not in table.columns:
        # Where the user has put the answers in an order, theirs stands.
        ordered = "chosen" in table.columns and table.find("answer_a")
        for form in FORMATS:
            if ordered and form is preferences.FORMAT:
                continue
            if form.fits(table) and (log := converted(table, form)):
                return _scaled(log)
    return table


def _scaled(table: Table) -> Table:
    """With its scale, where a log's grades are scores between 0 and 1."""
    if table.log and not table.log.grades:
        names = table.chosen.get("grade", "grade").split(",")
        with suppress(InputError):  # There are no grades, which is for their reader to say.
            grades = (text for name in names for text in table.texts(table.column(name)))
            if any(map(_FRACTION.fullmatch, grades)):
                table.log = replace(table.log, grades=SCORE)
    return table


def aligned(tables: Sequence[Table]) -> Sequence[Table]:
    """Logs, made ready to be joined. Each has only the fields that some row of it needed."""
    if len(tables) == 1 or not all(table.log for table in tables):
        return tables
    first, *others = logs = openai_batch.with_requests(tables)
    for other in others:
        if not (first.log and other.log and first.log.kind == other.log.kind):
            raise InputError(
                f"{quoted(first.name)} and {quoted(other.name)} are logs of different kinds."
            )
        grades = first.log.grades or other.log.grades
        first.log = replace(first.log, reserved=first.reserved | other.reserved, grades=grades)
        first.headers |= other.headers
        first.paths |= other.paths
    _tell_apart(logs)
    for name in dict.fromkeys(name for log in logs for name in log.columns):
        for log in logs:
            log.columns.setdefault(name, [None] * len(log))
    return logs


def _tell_apart(logs: Sequence[Table]) -> None:
    """Each task numbers its questions anew. Two nameless runs of one task are two models'."""
    tasks = [log.texts("task")[0] for log in logs if "task" in log.columns]
    if len(tasks) < len(logs):
        return
    for task, log in zip(tasks, logs, strict=True):
        if len(set(tasks)) > 1:
            log.columns["question_id"] = [f"{task}/{key}" for key in log.texts("question_id")]
        if len(set(tasks)) < len(tasks):
            log.columns.setdefault("model", [log.name] * len(log))
