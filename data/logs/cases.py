"""A log has a row an answer, so one question may stand on many: by model, turn and epoch."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from voirdire.data.table import Table
from voirdire.wording import counted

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
        varying = [texts for texts in known if len(set(texts) - {""}) > 1]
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


def name_paths(table: Table) -> None:
    """Where a log's models are audited, and not its judge: their answers must not vote together."""
    models = table.texts("model") if "model" in table.columns else []
    if len(set(models) - {""}) > 1 and (questions := question_ids(table)):
        table.columns[CASE_ID] = list(map("/".join, zip(questions, models, strict=True)))
        table.chosen = {"id": CASE_ID, "group": "model", **table.chosen}


def each_question(table: Table) -> Table:
    """A row for each question of a log, to be asked again. Any other table as it is."""
    if not table.log or not (questions := question_ids(table)):
        return table
    rows = defaultdict(list)
    # Models may have had different prompts, and all the questions should come from one.
    models = table.texts("model") if "model" in table.columns else questions
    for row in sorted(range(len(table)), key=models.__getitem__):
        rows[questions[row]].append(row)
    return table.firsts(sorted(rows.values(), key=min))


def failed_rows(table: Table, replies: Sequence[str]) -> set[int]:
    """Those with no reply because the tool's call failed, which says nothing about the model."""
    errors = table.columns.get("error", ()) if table.log else ()
    return {row for row, error in enumerate(errors) if error and not replies[row]}


def with_cells(table: Table, role: str, lacking: str) -> Table:
    """Those rows of a log that have anything in this role. Any other table as it is."""
    column = table.find(role)
    if not table.log or not column or role in table.chosen:
        return table
    rows = [row for row, cell in enumerate(table.columns[column]) if cell is not None]
    if len(rows) in (0, len(table)):
        return table
    table.notes.append(f"{counted(len(table) - len(rows), 'row')} {lacking} and went unused.")
    return table.only(rows)
