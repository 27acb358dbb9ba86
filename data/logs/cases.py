"""A log has a row an answer, so one question may stand on many: by model, turn and epoch."""

from collections import Counter
from dataclasses import replace

from voirdire.data.table import Table

CASE_ID = "case_id"
_APART = ("turn", "model_a", "model_b", "model", "judge", "epoch")


def name_answers(table: Table) -> list[str] | None:
    """Give each judged answer or pair of a log an id of its own, which a label can go by.

    Returns each row's question. None for another file, or where the user chose the ids.
    """
    if not table.log or table.chosen.get("id", CASE_ID) != CASE_ID:
        return None
    if not (questions := question_ids(table)):
        return None
    if len(set(questions)) < len(questions):
        known = (table.texts(name) for name in _APART if name in table.columns)
        varying = [texts for texts in known if len(set(texts)) > 1]
        seen: Counter[str] = Counter()
        ids: list[object] = []
        for name in map("/".join, zip(questions, *varying, strict=True)):
            seen[name] += 1
            ids.append(name if seen[name] == 1 else f"{name}/{seen[name]}")
        table.columns[CASE_ID] = ids
        table.chosen = {**table.chosen, "id": CASE_ID}
    return questions


def question_ids(table: Table) -> list[str] | None:
    """Also once its answers have ids of their own."""
    chosen = {role: name for role, name in table.chosen.items() if name != CASE_ID}
    return replace(table, chosen=chosen, mapping={}).role("id", filled=True)
