"""promptfoo's results, as JSON or JSON Lines: a row for each test, prompt and provider."""

import json
import re
from collections.abc import Iterator, Sequence

from voirdire.data.cells import cell_text
from voirdire.data.logs.completions import asked
from voirdire.data.logs.format import Format, Row
from voirdire.data.nested import fields_of, key_of, parsed, pluck
from voirdire.data.table import Table
from voirdire.data.transcripts import as_text
from voirdire.prompts.template import content_hash

_BY_A_MODEL = re.compile(
    r"(?:not-)?(?:.*-rubric|model-graded-.*|factuality|g-eval|answer-relevance|context-.*|"
    r"conversation-relevance|pi)"
)
# The likeliest to hold the right answer first.
_GOLD_VARS = ("expected", "expected_answer", "expected_output", "reference", "ground_truth")
_GOLD_ASSERTIONS = ("equals", "factuality", "model-graded-factuality", "icontains", "contains")


def _checks(row: Row) -> list[Row]:
    """Each assertion's result. A set of assertions is listed beside its members."""
    found = pluck(row.get("gradingresult"), ("componentresults",))
    listed = found if isinstance(found, list) else []
    return [one for one in listed if isinstance(one, dict) and one.get("assertion")]


def _by_a_model(row: Row) -> list[Row]:
    return [one for one in _checks(row) if _BY_A_MODEL.fullmatch(_kind(one))]


def _kind(check: Row) -> str:
    return str(pluck(check, ("assertion", "type")))


def _asserts_nothing(row: Row) -> bool:
    """A test's own list does not show the default assertions, but its results do."""
    if any(_kind(one) != "human" for one in _checks(row)):
        return False
    reason = pluck(row.get("gradingresult"), ("reason",))
    return reason == "No assertions" or pluck(row.get("testcase"), ("assert",)) == []


def _with_metadata(table: Table) -> None:
    """Older versions keep a test's metadata in the test alone; newer ones copy it to the result."""
    tests = [pluck(test, ("metadata",)) for test in table.columns.get("testcase", ())]
    for name in fields_of(tests):
        steps = ("metadata", name)
        if key_of(steps) not in table.columns:
            table.columns[key_of(steps)] = [pluck(own, (name,)) for own in tests]
            table.paths[key_of(steps)] = steps
            table.columns.setdefault("metadata", tests)


def _whole(rows: Sequence[Row]) -> Row:
    labels = sorted({cell_text(pluck(row["prompt"], ("label",))) for row in rows})
    return {"prompts": labels, "judged": any(map(_by_a_model, rows))}


def _read(row: Row) -> Iterator[Row]:
    test = row.get("testcase") or {"vars": row["vars"]}
    values = test.get("vars") or {}
    output = (row.get("response") or {}).get("output")
    judged = _by_a_model(row)
    asserted = [one for one in test.get("assert") or () if "value" in one]
    rubrics = [_value(one, values) for one in asserted if one["type"].endswith("-rubric")]
    # `error` also says why an assertion failed.
    error = row.get("error") if output is None else None
    error = error or next((one["reason"] for one in judged if _broke(one)), None)
    # Its web viewer stores a person's rating as one more assertion, and overwrites `success`.
    human = next((one["pass"] for one in _checks(row) if _kind(one) == "human"), None)
    automatic = [one["pass"] for one in _checks(row) if _kind(one) != "human"]
    grade = row["success"] if human is None else all(automatic)
    if row["judged"]:
        grade = all(one["pass"] for one in judged) if judged else None
    correct = None if error else row["success"]
    if _asserts_nothing(row):
        grade = None
        correct = None
    # `testIdx` differs between the repeats of a test.
    written = json.dumps([values, test.get("assert")], sort_keys=True)
    yield {
        "question_id": values.get("id") or content_hash(written),
        "model": _system(row),
        "question": _question(row["prompt"]["raw"]),
        "reference": _gold(values, asserted),
        "rubric": "\n".join(rubrics) or None,
        "completion": None if output is None else as_text(output),
        "correct": correct,
        "grade": "" if error else grade,
        "reply": "\n".join(one.get("reason") or "" for one in judged) or None,
        "human_label": human,
        "error": error,
    }


def _broke(check: Row) -> bool:
    return bool(pluck(check, ("metadata", "gradererror")))


def _system(row: Row) -> str:
    name = str(row["provider"].get("label") or row["provider"]["id"])
    if len(row["prompts"]) == 1:
        return name
    label = cell_text(row["prompt"].get("label"))
    # A prompt with no label of its own goes by its whole text, after its file's name if it has one.
    short = label.partition(": ")[0] if re.match(r"\S+\.\w+: ", label) else label
    if len(short) > 40 or sum(other.startswith(short) for other in row["prompts"]) > 1:
        short = f"prompt {content_hash(label)[:6]}"
    return f"{name}, {short}"


def _question(raw: str) -> str:
    turns = parsed(raw)
    return asked(turns) if as_text(raw) != raw and isinstance(turns, list) else raw


def _value(assertion: Row, values: Row) -> str:
    return re.sub(
        r"\{\{\s*(\w+)\s*\}\}",
        lambda found: cell_text(values.get(found[1], found[0])),
        cell_text(assertion["value"]),
    )


def _gold(values: Row, asserted: Sequence[Row]) -> object:
    for name in _GOLD_VARS:
        if name in values:
            return values[name]
    for kind in _GOLD_ASSERTIONS:
        if len(found := [one for one in asserted if one["type"] == kind]) == 1:
            return _value(found[0], values)
    return None


def _notes(rows: Sequence[Row]) -> Iterator[str]:
    if bare := sum(map(_asserts_nothing, rows)):
        yield (
            f"promptfoo passes a test that has no assertion. Here such a result has no grade: "
            f"{bare:,} of {len(rows):,}."
        )


def _about_grades(rows: Sequence[Row]) -> str:
    if rows[0]["judged"]:
        return (
            "The log's grades say whether a test's model-graded assertions passed. "
            "`--column grade=success` takes all its assertions, as the column `correct` does."
        )
    return "No model graded these tests. The log's grades say whether their assertions passed."


FORMAT = Format(
    kind="promptfoo's results",
    marks="provider prompt vars success",
    read=_read,
    carries="vars metadata",
    shared=_whole,
    updated=_with_metadata,
    notes=_notes,
    about_grades=_about_grades,
)
