"""The table that Ragas's `to_pandas` gives: each case, with a column of scores for each metric."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from voirdire.data.cells import cell_text
from voirdire.data.logs.format import Format, Row
from voirdire.data.roles import ROLES
from voirdire.wording import enumerated, quoted

_METRICS = (
    "faithfulness answer_relevancy answer_correctness answer_similarity semantic_similarity "
    "factual_correctness factual_correctness_mode_f1 context_precision context_recall "
    "context_entity_recall llm_context_precision_with_reference nv_accuracy "
    "llm_context_precision_without_reference nv_response_groundedness nv_context_relevance"
)
_SCORE = re.compile(r"(?:[01](?:[.,]\d*)?|nan|)", re.I)


def _metrics(rows: Sequence[Row]) -> Row:
    """A file with grades of its own, or with other values under these names, is not Ragas's."""
    metrics = [name for name in rows[0] if name in _METRICS.split()]
    scores = (cell_text(row[name]) for row in rows for name in metrics)
    own = rows[0].keys() & ROLES["grade"].split()
    if own or not (metrics and all(map(_SCORE.fullmatch, scores))):
        raise ValueError
    return {"metrics": metrics}


def _read(row: Row) -> Iterator[Row]:
    # A metric whose call failed is NaN.
    scores = {
        ours: cell_text(row[name]).casefold().removesuffix("nan")
        for ours, name in _sources([row]).items()
    }
    yield scores | {"error": None if all(scores.values()) else "Ragas gave no score"}


def _sources(rows: Sequence[Row]) -> dict[str, str]:
    metrics = rows[0]["metrics"]
    return {"grade": metrics[0]} | {f"grade_{name}": name for name in metrics}


def _about_grades(rows: Sequence[Row]) -> str:
    first, *others = map(quoted, rows[0]["metrics"])
    note = f"The grades are Ragas's {first}."
    return f"{note} `--column grade=` takes {enumerated(others, 'or')} as well." if others else note


FORMAT = Format(
    kind="Ragas's scores",
    marks="user_input response",
    read=_read,
    reserved=_METRICS,
    shared=_metrics,
    about_grades=_about_grades,
    sources=_sources,
)
# Its columns before version 0.2.
OLDER = replace(FORMAT, marks="question answer contexts")
