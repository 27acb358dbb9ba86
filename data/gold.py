"""Gold answers: from a second file, and as a letter, an option's text or an index."""

import re
from collections.abc import Callable, Sequence

from voirdire.data.gold_file import read_gold
from voirdire.data.settings import Reading
from voirdire.data.skipping import reading_notes
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.reading.markers import find_excerpts
from voirdire.types import CODES
from voirdire.wording import quoted

Choices = tuple[str, ...]

_PAIR_LABELS = {
    "a": "a first a>b a>>b model_a answer_a response_a output_a",
    "b": "b second b>a b>>a model_b answer_b response_b output_b",
    "tie": "tie c draw equal same both a=b tie_(bothbad)",
}


def gold_texts(table: Table, role: str, ids: Sequence[str], settings: Reading) -> list[str] | None:
    """The role's column, or that of `--gold`, joined by id."""
    if settings.gold is None:
        return table.role(role)
    second = read_gold(settings.gold, role, settings)
    known: dict[str, str] = {}
    disputed = set()
    pairs = zip(second.role("id", required=True) or [], second.role(role) or [], strict=False)
    for row, (key, gold) in enumerate(pairs):
        if known.setdefault(key, gold) != gold:
            second.reject(row, f"id {quoted(key)} has two different answers.")
            disputed.add(key)
    for row, key in enumerate(ids):
        if key not in known:
            table.reject(row, f"id {quoted(key)} is not in {quoted(second.name)}.")
        elif key in disputed:
            table.reject(row, f"id {quoted(key)} has two answers in {quoted(second.name)}.")
    table.notes += reading_notes(second)
    table.mapping[role] = second.name
    return [known.get(key, "") for key in ids]


def free_gold(table: Table, row: int, text: str) -> str:
    """The final answer of a worked solution, or the text itself."""
    is_worked = "####" in text or "\\boxed" in text
    if (is_worked or "\n" in text) and (stated := find_excerpts(text)):
        last = stated[-1]
        # Else the marker must be on the last line, as in "A: 18" or "The answer is 18."
        if is_worked or (text[0] not in "[{" and "\n" not in text[last.start :]):
            return last.text
    if text[:1].isalpha() and text != "NaN":
        return text
    if re.fullmatch(r"#[A-Z/0]{3,6}[!?]?", text):
        table.reject(row, f"the answer is a spreadsheet error, {quoted(text)}.")
    if re.fullmatch(r"\(\d[\d.]*\)|\d[\d.,]*-", text):
        table.reject(row, f"{quoted(text)} may be a negative number. Write it as 7 or -7.")
    return "" if text == "NaN" else typed_number(table, row, text)


def typed_number(table: Table, row: int, text: str) -> str:
    """A cell with a decimal point and no grouping, if it is a number in the file's own style."""
    if re.fullmatch(r"-?\d{1,3}([\s'’]\d{3})+([.,]\d+)?", text):
        return re.sub(r"[\s'’]", "", text).replace(",", ".")
    if table.decimal_comma and re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", text):
        table.reject(
            row, f"{quoted(text)} may be a decimal or thousands. Write it with no grouping mark, "
            "or with a fourth decimal."
        )  # fmt: skip
    if table.decimal_comma and re.fullmatch(r"-?\d{1,3}(\.\d{3})+(,\d+)?|-?\d+,\d+", text):
        return text if text.startswith("0.") else text.replace(".", "").replace(",", ".")
    return text


def _by_letter(gold: str, choices: Choices) -> int | None:
    if len(choices) > 26:
        return None
    match = re.fullmatch(r"(?:option |choice )?\(?([a-z])\)?\.?|\(?([a-z])[.)] .+", gold, re.I)
    if match:
        return CODES.index((match[1] or match[2]).upper())
    return ord(gold) - ord("①") if len(gold) == 1 and "①" <= gold <= "⑳" else None


def _by_text(gold: str, choices: Choices) -> int | None:
    if gold in choices:
        return choices.index(gold)
    wanted, *folded = (text.casefold().split() for text in (gold, *choices))
    return folded.index(wanted) if wanted in folded else None


def _by_index(base: int) -> Callable[[str, Choices], int | None]:
    def read(gold: str, choices: Choices) -> int | None:
        match = re.fullmatch(r"(\d{1,3})(?:[.,]0+)?", gold)
        # ARC numbers the options of some questions, and letters the others.
        return int(match[1]) - base if match else _by_letter(gold, choices)

    return read


_READINGS = {"letter": _by_letter, "text": _by_text, "index0": _by_index(0), "index1": _by_index(1)}


def gold_letters(
    table: Table, golds: dict[int, str], choices: Sequence[Choices], reading: str | None
) -> dict[int, str]:
    """By row. One reading must fit the whole file; if two fit and differ, the user decides."""
    read: dict[str, dict[int, str]] = {}
    numbered = any(gold[0].isdigit() for gold in golds.values())
    for name in [reading] if reading else list(_READINGS)[: 4 if numbered else 2]:
        indexes = {row: _READINGS[name](gold, choices[row]) for row, gold in golds.items()}
        read[name] = {
            row: CODES[index]
            for row, index in indexes.items()
            if index is not None and 0 <= index < len(choices[row])
        }
    fitting = {name: letters for name, letters in read.items() if len(letters) == len(golds)}
    if len({tuple(letters.values()) for letters in fitting.values()}) > 1:
        flags = " or ".join(f"`--gold-as {name}`" for name in fitting)
        raise InputError(
            f"The gold answers in {quoted(table.name, 200)} can be read in more than one way "
            f"(index0 counts options from 0, index1 from 1). Pass {flags}."
        )
    if fitting:
        return next(iter(fitting.values()))
    # Files typed by hand mix letters and texts.
    mixed = read.get("letter", {}) | read.get("text", {})
    if len(mixed) == len(golds):
        return mixed
    best = max([mixed, *read.values()], key=len)
    for row in sorted(golds.keys() - best.keys()):
        table.reject(row, f"the answer {quoted(golds[row])} is none of the options.")
    return best


def pair_labels(table: Table, texts: list[str], given: Sequence[str]) -> list[str | None]:
    """`given` is `--labels`: the file's words for a, b and, if it has one, a tie."""
    if given and len(given) not in (2, 3):
        raise InputError("For pairs, `--labels` lists the file's words for a, b and a tie.")
    keys = [re.sub(r"\.0+$", "", text).casefold().replace(" ", "_") for text in texts]
    meaning = {word: label for label, words in _PAIR_LABELS.items() for word in words.split()}
    if given:
        words = [word.casefold().replace(" ", "_") for word in given]
        meaning = dict(zip(words, _PAIR_LABELS, strict=False))
    elif "2" in keys and "0" not in keys:
        meaning |= {"1": "a", "2": "b"}
    for row, key in enumerate(keys):
        if key and key not in meaning:
            table.reject(
                row,
                f"the label {quoted(texts[row])} is not a, b or tie. Give the file's words for "
                "those three, in that order, as in `--labels 0,1` or `--labels 1,2,0`.",
            )
    return [meaning.get(key) for key in keys]


def pair_labels_or_own(table: Table, texts: list[str], given: Sequence[str]) -> list[str | None]:
    """The words `given` may be those of another column, or of another file."""
    used = {word.casefold() for word in given} & {text.casefold() for text in set(texts)}
    return pair_labels(table, texts, given if used else ())
