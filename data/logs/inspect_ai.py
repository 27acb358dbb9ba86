"""Inspect AI's samples: a row for each sample and epoch, with the scores of every scorer."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from voirdire.data.logs.completions import asked, picture_notes, sureness, words
from voirdire.data.logs.format import Format, Row
from voirdire.data.roles import header_key
from voirdire.types import CODES
from voirdire.wording import enumerated, quoted

# A scorer of the user's own does not log its grader, and may say by its name that it has one.
_JUDGING = re.compile(r"grade|judge|llm|rubric", re.I)


def _scores(row: Row) -> Iterator[tuple[str, Row]]:
    """A scorer that gives several values counts as several."""
    for name, score in row["scores"].items():
        if isinstance(score["value"], dict):
            yield from ((f"{name}_{k}", score | {"value": v}) for k, v in score["value"].items())
        else:
            yield name, score


def _scorers(rows: Sequence[Row]) -> Row:
    """Whose scores are the grades: a model's, if one graded. And whose say what is right."""
    found: defaultdict[str, list[Row]] = defaultdict(list)
    for row in rows:
        for name, score in _scores(row):
            found[name].append(score)
    graded = [name for name, scores in found.items() if any("grader" in one for one in scores)]
    marking = (name for name, scores in found.items() if all(map(_is_mark, scores)))
    return {
        "scorers": list(found),
        "grading": next(iter([*graded, *filter(_JUDGING.search, found), *found]), None),
        "marking": next(marking, None),
    }


def _is_mark(score: Row) -> bool:
    # What could not be scored is NaN.
    return score["value"] in (0, 0.5, 1, None) or score["value"] != score["value"]


def _read(row: Row) -> Iterator[Row]:
    choices = row.get("choices") or ()
    first: Row = next(iter((row.get("output") or {}).get("choices") or ()), {})
    text = words(first["message"]["content"]) if first else (row["output"] or {}).get("completion")
    scores = dict(_scores(row))
    score = scores.get(row["grading"], {})
    mark = scores.get(row["marking"], {}).get("value")
    sample = {
        "question_id": row["id"],
        "task": row["task"],
        "model": row["model"],
        "epoch": row["epoch"],
        "question": asked(row["input"]),
        "choices": choices or None,
        **_gold(row.get("target") or "", choices),
        "completion": text or (None if row.get("error") else ""),
        **sureness(text or "", first.get("logprobs"), choices),
        "correct": mark == 1 if mark in (0, 0.5, 1) else None,
        "judge": score.get("grader"),
        "grade": score.get("value", "") if scores or row["scorers"] else None,
        "reply": score.get("explanation") if "grader" in score else None,
        "error": row.get("error"),
    }
    if len(row["scorers"]) > 1:
        sample |= {header_key(f"grade_{name}"): one["value"] for name, one in scores.items()}
    yield sample


def _gold(target: str | list[str], choices: Sequence[str]) -> Row:
    if isinstance(target, list) and len(target) == 1:
        target = target[0]
    options = dict(zip(CODES, choices, strict=False))
    if isinstance(target, str) and target in options:
        return {"correct_answer": target, "reference": f"{target}) {options[target]}"}
    return {"correct_answer": target if choices else None, "reference": target or None}


def _notes(rows: Sequence[Row]) -> Iterator[str]:
    scorers, grading, marking = (rows[0][name] for name in ("scorers", "grading", "marking"))
    if grading:
        note = f"The log's grades are those of the scorer {quoted(grading)}."
        if marking not in (None, grading):
            note += f" What it calls correct is what {quoted(marking)} does."
        if others := [quoted(header_key(f"grade_{name}")) for name in scorers if name != grading]:
            note += f" `--column grade=` takes {enumerated(others[:8], 'or')} as well."
        yield note
    yield from picture_notes([row["input"] for row in rows])


FORMAT = Format(
    kind="an Inspect AI log",
    marks="id epoch input output scores task model",
    read=_read,
    carries="metadata",
    shared=_scorers,
    notes=_notes,
)
