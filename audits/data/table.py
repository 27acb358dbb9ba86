"""A table of named columns, and which column plays which role."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from voirdire.audits.wording import quoted
from voirdire.errors import InputError
from voirdire.judge.store import plain
from voirdire.judge.types import storable
from voirdire.prompts.template import variable_name

LONGEST_FIELD = 2_000_000
MOST_COLUMNS = 2000
DEEPEST = 100
# An object whose keys change from row to row would otherwise add columns without end.
_MOST_NESTED = 200

# The usual names of each role, the likeliest first.
ROLES = {
    "id": "id question_id pair_id sample_id item_id unique_key qid uid q_no",
    "question": "question prompt instruction input problem query hypothesis q_text q text sentence",
    "context": "context passage premise background input falsesent",
    "choices": "choices options mc_options endings",
    "answer": "answer correct_answer gold gold_answer target correct_answer_letter answer_key "
    "answerkey ground_truth reference gold_label label answer_index solution "
    "y_true true_label q_ans",
    "answer_a": "answer_a response_a output_a candidate_a answer_1 response_1 output_1 answer1 "
    "response1 output1 conversation_a trace_a messages_a outputs_1 responses_1 candidates_1",
    "answer_b": "answer_b response_b output_b candidate_b answer_2 response_2 output_2 answer2 "
    "response2 output2 conversation_b trace_b messages_b outputs_2 responses_2 candidates_2",
    "label": "label winner preference preferred gold gold_label human_label better "
    "preferences_human",
    "rationale": "rationale solution explanation reasoning explanation1 explanation_1 taskb",
    "response": "response llm_response model_output model_outputs completion output reply",
    "prediction": "prediction pred predicted predicted_answer model_answer llm_answer "
    "y_pred predicted_label predicted_class",
    "confidence": "confidence stated_confidence conf verbal_confidence p_true verbal_100 "
    "verbal_binary response_probability token_confidence chosen_token_confidence token_probability",
    "tokens": "tokens total_tokens completion_tokens",
    "rating_tokens": "rating_tokens",
    "correct": "correct is_correct was_correct right",
    "probability": "probability prob predicted_probability y_prob y_score p score risk",
    "outcome": "outcome event observed actual y_true y label target",
    "group": "group",
    "time": "date timestamp datetime created_at time period month week day",
    "verdict": "verdict verdict_original verdict_ab judgment judgement decision",
    "verdict_swapped": "verdict_swapped swapped_verdict verdict_ba verdict_reversed "
    "judgment_swapped judgement_swapped decision_swapped",
    "rotation": "rotation permutation_idx permutation shift",
    "gold_position": "gold_position correct_position",
    "word": "word inserted_word inserted insertion",
    "part_of_speech": "part_of_speech pos word_type",
    "edited": "edited edited_text edited_question edited_input",
    "probs_before": "probs_before probabilities_before before_probs original_probs",
    "probs_after": "probs_after probabilities_after after_probs edited_probs",
    "label_before": "label_before prediction_before pred_before original_label",
    "label_after": "label_after prediction_after pred_after edited_label",
    "explanation": "explanation explanation_after edited_explanation rationale reason",
    "field": "field edited_field",
    "prompt_order": "prompt_order",
    "length_instruction": "length_instruction",
    "candidate": "candidate response output answer completion",
    "reference": "reference reference_answer ground_truth",
    "rubric": "rubric criteria",
    "grade": "grade verdict judge_score score",
}
KNOWN_HEADERS = {name for names in ROLES.values() for name in names.split()}


def cell_text(value: object) -> str:
    """A cell as the text that it shows. Missing is empty; `None` and `NA` as text stay text."""
    if isinstance(value, str):
        return storable(value).replace("\r\n", "\n").strip()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, float):
        return "" if value != value else str(int(value) if value.is_integer() else value)
    if isinstance(value, list | tuple | dict):
        check_depth(value, "A cell")
        return cell_text(json.dumps(value, ensure_ascii=False, default=plain))
    if isinstance(value, bytes):
        return cell_text(value.decode(errors="replace"))
    return cell_text(value.tolist()) if hasattr(value, "tolist") else str(value)


def check_depth(value: object, place: str) -> None:
    level = [value]
    for _ in range(DEEPEST + 1):
        held = (v for v in level if isinstance(v, list | tuple | dict))
        if not (level := [x for v in held for x in (v.values() if isinstance(v, dict) else v)]):
            return
    raise InputError(f"{place} is nested deeper than the limit of {DEEPEST} levels.")


def check_width(name: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"{quoted(name, 200)} is over the limit of {MOST_COLUMNS:,} columns.")


@dataclass
class Table:
    name: str
    # Keyed by `variable_name` of the header.
    columns: dict[str, list[object]]
    # Where each row stands in its file, for messages.
    lines: Sequence[int]
    unit: str = "line"
    chosen: Mapping[str, str] = field(default_factory=dict)
    # Semicolons separate the cells where the comma is the decimal mark.
    decimal_comma: bool = False
    repeated: frozenset[str] = frozenset()
    # The roles looked up so far, to show the user how the file was read.
    mapping: dict[str, str] = field(default_factory=dict)
    # Each row's file, where several were joined.
    origins: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.lines)

    def problem(self, row: int, message: str) -> InputError:
        name = self.origins[row] if self.origins else self.name
        return InputError(f"{quoted(name, 200)}, {self.unit} {self.lines[row]}: {message}")

    def take(self, rows: Sequence[int]) -> "Table":
        return replace(
            self,
            columns={name: [cells[row] for row in rows] for name, cells in self.columns.items()},
            lines=[self.lines[row] for row in rows],
            origins=[self.origins[row] for row in rows] if self.origins else (),
        )

    def find_all(self, role: str) -> list[str]:
        """Every column of a role that may have several, as in `--column confidence=a,b`."""
        if role in self.chosen:
            return [self.column(header) for header in self.chosen[role].split(",") if header]
        return [self.column(name) for name in ROLES[role].split() if name in self.columns]

    def find(self, role: str) -> str | None:
        """The role's column. `--column ROLE=` says that there is none."""
        if role in self.chosen:
            return self.column(self.chosen[role]) if self.chosen[role] else None
        taken = {variable_name(header) for header in self.chosen.values()}
        if role == "context":
            taken.add(self.find("question") or "")
        usable = (name for name in ROLES[role].split() if name not in taken)
        return next((self.column(name) for name in usable if name in self.columns), None)

    def require(self, role: str) -> str:
        if column := self.find(role):
            return column
        raise InputError(
            f"{quoted(self.name, 200)} has no `{role}` column. {self._listing()} "
            f"Name it with `--column {role}=HEADER`, or by position: `--column {role}=1`."
        )

    def column(self, header: str) -> str:
        """The key of the column with this header, or at this position from 1."""
        key = variable_name(header)
        if key not in self.columns and key.isdecimal() and 0 < int(key) <= len(self.columns):
            key = list(self.columns)[int(key) - 1]
        if key not in self.columns:
            raise InputError(
                f"{quoted(self.name, 200)} has no column {quoted(header)}. {self._listing()}"
            )
        if key in self.repeated:
            raise InputError(f"{quoted(self.name, 200)} has two columns named {quoted(header)}.")
        return key

    def texts(self, column: str) -> list[str]:
        texts = [cell_text(value) for value in self.columns[column]]
        if max(map(len, texts), default=0) > LONGEST_FIELD:
            row = next(i for i, text in enumerate(texts) if len(text) > LONGEST_FIELD)
            raise self.problem(row, f"a cell is over the limit of {LONGEST_FIELD:,} characters.")
        return texts

    def role(self, role: str, *, required: bool = False, filled: bool = False) -> list[str] | None:
        column = self.require(role) if required else self.find(role)
        if column is None:
            return None
        self.mapping[role] = column
        texts = self.texts(column)
        if filled and "" in texts:
            raise self.problem(texts.index(""), f"{quoted(column)} is empty.")
        return texts

    def _listing(self) -> str:
        return f"Its columns: {', '.join(quoted(name, 30) for name in list(self.columns)[:20])}."


def from_rows(name: str, rows: Iterable[tuple[int, object]], unit: str) -> Table:
    """A table from numbered objects. A nested object's keys also become columns of their own."""
    columns: dict[str, list[object]] = {}
    keys: dict[object, str] = {}
    lines: list[int] = []
    repeated = set()
    for line, row in rows:
        if not isinstance(row, dict):
            raise InputError(f"{quoted(name, 200)}, {unit} {line}: expected an object with fields.")
        cells = list(row.items())
        for header, value in row.items():
            if isinstance(value, dict):
                nested = [(f"{header}.{inner}", part) for inner, part in value.items()]
                cells += nested if len(keys) < _MOST_NESTED else [c for c in nested if c[0] in keys]
        for header, value in cells:
            key = keys.get(header) or keys.setdefault(header, variable_name(str(header)))
            column = columns.setdefault(key, [])
            if len(column) > len(lines):
                repeated.add(key)
                continue
            if len(column) < len(lines):
                column += [None] * (len(lines) - len(column))
            column.append(value)
        lines.append(line)
        check_width(name, len(columns))
    for column in columns.values():
        column += [None] * (len(lines) - len(column))
    return Table(name, columns, lines, unit, repeated=frozenset(repeated))
