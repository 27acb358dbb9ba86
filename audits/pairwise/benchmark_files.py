"""The judgment files of LLMBar, JudgeBench and MT-Bench, turned into our columns.

Each gains `verdict` and `verdict_swapped`, as slots that the judge saw, and its raw text in `reply`
and `reply_swapped`. LLMBar and MT-Bench store the second winner mapped back; JudgeBench does not.
"""

from collections.abc import Callable
from typing import Any

from voirdire.data.table import Table, cell_text

# A verdict and its raw text, in each order.
Row = tuple[object, object, object, object]
_ADDED = ("verdict", "reply", "verdict_swapped", "reply_swapped")
_LLMBAR_ORDERS = ("swap = False", "swap = True")
_RATED = (
    "These answers were scored one at a time, and the file turns equal scores into wins for the "
    "second slot. The position figures describe that rule, not the judge."
)


def unpack(table: Table) -> list[str]:
    """Add the columns if the table is such a file. Returns notes for the report."""
    columns = table.columns
    if "verdict" in columns:
        return []
    if "results" in columns and "output_1" in columns:
        _add(table, "LLMBar", _llmbar, "results")
        results: list[Any] = columns["results"]
        rated = any("score_1" in steps[-1] for steps in results)
        return [_RATED] if rated else []
    if "judgments" in columns:
        _add(table, "JudgeBench", _judgebench, "judgments")
    elif "g1_winner" in columns and "g2_winner" in columns:
        for name in ("g1_judgment", "g2_judgment"):
            columns.setdefault(name, [""] * len(table))
        _add(table, "MT-Bench", _mt_bench, "g1_winner", "g1_judgment", "g2_winner", "g2_judgment")
    return []


def _add(table: Table, kind: str, read: Callable[..., Row], *columns: str) -> None:
    rows = []
    for row, cells in enumerate(zip(*(table.columns[name] for name in columns), strict=True)):
        try:
            rows.append(read(*cells))
        except (TypeError, KeyError, IndexError, ValueError, AttributeError):
            table.reject(row, f"this is not a {kind} judgment in both orders.")
    table.raise_faults()
    for name, cells in zip(_ADDED, zip(*rows, strict=True), strict=True):
        table.columns[name] = list(cells)


def _slot(winner: object, first: str, second: str) -> str:
    return {first: "A", second: "B", "tie": "tie"}.get(cell_text(winner), "")


def _llmbar(results: list[Any]) -> Row:
    # Earlier elements are steps on the way to the last.
    one, other = (results[-1][order] for order in _LLMBAR_ORDERS)
    texts = [(game.get("completion") or [""])[0] for game in (one, other)]
    return _slot(one["winner"], "1", "2"), texts[0], _slot(other["winner"], "2", "1"), texts[1]


def _judgebench(judgments: list[Any]) -> Row:
    one, other = (game or {} for game in judgments)
    texts = [(game.get("judgment") or {}).get("response") for game in (one, other)]
    return one.get("decision"), texts[0], other.get("decision"), texts[1]


def _mt_bench(winner: object, text: object, winner_swapped: object, text_swapped: object) -> Row:
    one = _slot(winner, "model_1", "model_2")
    other = _slot(winner_swapped, "model_2", "model_1")
    return one, text, other, text_swapped
