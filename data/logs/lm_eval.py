"""The samples that lm-evaluation-harness writes under `--log_samples`: a file a task."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from voirdire.data.cells import cell_text
from voirdire.data.logs.format import Format, Row
from voirdire.types import CODES
from voirdire.wording import enumerated, quoted

_FILE = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT")
_USUAL_METRICS = ("acc", "exact_match", "acc_norm")
# The line that a base model is to go on from.
_CUE = re.compile(r"\n+(?:Answer|A|정답)[:：]\s*\Z")
_OPTION = re.compile(r"\(?[A-Z][.)] ?(.*)")


def _whole(rows: Sequence[Row]) -> Row:
    first = rows[0]
    metrics = first["metrics"] if isinstance(first.get("metrics"), list) else _USUAL_METRICS
    # BLEU and the like have a list for each sample, and a number only for them all.
    scored = (name for name in metrics if any(isinstance(r.get(name), int | float) for r in rows))
    metric = next(scored, None)
    task = _FILE.match(first["file"])
    return {
        "task": task and task[1],
        "filters": list(dict.fromkeys(cell_text(row.get("filter")) for row in rows)),
        "metric": metric,
        "marks": metric and all(row.get(metric) in (0, 1, None) for row in rows),
        # A target is written as text, whether it was an option or an option's index.
        "indexed": all(map(_is_index, rows)),
    }


def _is_index(row: Row) -> bool:
    count = len(row["resps"]) if isinstance(row["resps"], list) else 0
    return cell_text(row["target"]) in map(str, range(count))


def _read(row: Row) -> Iterator[Row]:
    # Each filter writes every sample again.
    if cell_text(row.get("filter")) != row["filters"][0]:
        return
    requests = row["arguments"]
    if isinstance(requests, dict):
        listed = (requests[f"gen_args_{n}"] for n in range(len(requests)))
        requests = [(request["arg_0"], request.get("arg_1")) for request in listed]
    score = row.get(row["metric"])
    case = {"question_id": row["doc_id"], "task": row["task"], "question": _asked(requests[0][0])}
    scored = {"grade": score, "correct": score if row["marks"] else None}
    replies = row["resps"][0]
    if len(requests) > 1:
        yield case | _picked(row, requests) | scored
    elif not isinstance(replies[0], str):
        yield case | {"reference": row["target"]} | scored
    elif len(replies) > 1:
        # The score is of what the filter made of all the repeats, and of no one reply.
        for epoch, reply in enumerate(replies, 1):
            yield case | {"reference": row["target"], "epoch": epoch, "completion": reply}
    else:
        yield case | {"reference": row["target"], "completion": replies[0]} | scored


def _asked(prompt: str) -> str:
    return _CUE.sub("", prompt)


def _picked(row: Row, requests: Sequence[Sequence[Any]]) -> Row:
    """The likeliest option is the pick, as for `acc`. Its share of them all is the confidence."""
    # For mutual information, each option is scored again with no prompt.
    requests = [request for request in requests if request[0]] or requests
    logs = [float(one[0]) for one in row["filtered_resps"][: len(requests)]]
    pick = logs.index(max(logs))
    found = {"confidence": 1 / sum(math.exp(one - logs[pick]) for one in logs)}
    if len({request[0] for request in requests}) > 1:
        return found  # The options are prompts, as in WinoGrande.
    marks = [request[1].strip() for request in requests]
    question, choices = _options(_asked(requests[0][0]), marks)
    target = cell_text(row["target"])
    gold = int(target) if row["indexed"] else marks.index(target) if target in marks else None
    return found | {
        "question": question,
        "choices": choices,
        "prediction": CODES[pick],
        "correct_answer": None if gold is None else CODES[gold],
    }


def _options(prompt: str, marks: list[str]) -> tuple[str, list[str]]:
    """Where letters were scored, the options are the last lines of the prompt."""
    question, *lines = prompt.rsplit("\n", len(marks))
    options = [found[1] for line in lines if (found := _OPTION.match(line))]
    lettered = [mark.strip("()") for mark in marks] == list(CODES[: len(marks)])
    return (question, options) if lettered and len(options) == len(marks) else (prompt, marks)


def _notes(rows: Sequence[Row]) -> Iterator[str]:
    metric, (kept, *others) = rows[0]["metric"], rows[0]["filters"]
    if metric:
        yield f"The log's grades, and what it calls correct, are its metric {quoted(metric)}."
    if others:
        left = enumerated(list(map(quoted, others)), "and")
        yield f"Each sample is read once, under the filter {quoted(kept)} and not {left}."


FORMAT = Format(
    kind="lm-evaluation-harness samples",
    marks="doc_id doc target arguments resps filtered_resps",
    read=_read,
    carries="doc",
    shared=_whole,
    notes=_notes,
)
