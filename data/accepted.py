"""Gold cells that accept several answers, and gold columns that hold a task's labels."""

import re
from collections import Counter
from collections.abc import Sequence

from voirdire.data import nested, roles
from voirdire.data.cells import cell_text
from voirdire.data.table import Table
from voirdire.reading.answers import kind_of
from voirdire.reading.kinds import Text
from voirdire.types import MOST_LABELS

_LABEL_COLUMNS = (*roles.CLASSES, "label", "gold_label", "true_label", "y_true", "label_text")
_WORKING = re.compile(r"\n|####|\\[a-z]{3}|\d ?= ?[-$<\d]|://")
_LONGEST_LABEL = 80
# How many questions a label has on average, at the least. A column's name is evidence too.
_QUESTIONS_A_LABEL = 5
_QUESTIONS_A_NAMED_LABEL = 2


def accepted_answers(table: Table, texts: Sequence[str], column: str | None) -> list[list[str]]:
    """For each row. `column` is the table's own, where the texts came from it."""
    cells = table.columns[column] if column else texts
    lists = list(map(_texts_in, texts))
    # Among other values of a programming language, a list in a string is such a value too.
    others = (text for text, listed in zip(texts, lists, strict=True) if listed is None)
    of_values = any(text.startswith(("[", "{", "('", "'")) for text in others)
    separator = _separator(texts)
    found = []
    for cell, text, listed in zip(cells, texts, lists, strict=True):
        is_typed = isinstance(cell, str) and cell.strip() == text
        if not is_typed and re.fullmatch(r"\[-?[\d.]*\]", text):
            listed = [text[1:-1]]
        elif is_typed and of_values:
            listed = None
        parts = listed or (text.split(separator) if separator and not _is_prose(text) else [text])
        found.append(list(dict.fromkeys(filter(None, map(str.strip, parts)))))
    if separator:
        table.notes.append(
            f"The gold answers are lists of accepted answers, divided by `{separator}`."
        )
    return found


def _texts_in(text: str) -> list[str] | None:
    listed = nested.parsed(text) if text.startswith(('["', "['", "[ ")) else None
    if not isinstance(listed, list):
        return None
    types = set(map(type, listed))
    # Only an escape can bring in what no file can hold.
    if types == {str} and "\\" not in text:
        return listed
    return list(map(cell_text, listed)) if types <= {str, int, float, bool} else None


def _is_prose(text: str) -> bool:
    """A worked solution repeats its words too, and its slashes divide numbers."""
    return bool(_WORKING.search(text))


def _separator(texts: Sequence[str]) -> str | None:
    """Aliases repeat each other's words, which the parts of `AC/DC` or `1/2` do not."""
    sample = texts[:: max(1, len(texts) // 500)]
    if 2 * sum(map(_is_prose, sample)) > len(sample):
        return None
    for mark in "|/;":
        split = [text.casefold().split(mark) for text in sample if mark in text and text[0] != "["]
        words = [[set(re.findall(r"[^\W\d]{3,}", part)) for part in parts] for parts in split]
        repeating = sum(len(set().union(*sets)) < sum(map(len, sets)) for sets in words)
        if repeating > 2 and 4 * len(split) > len(sample) and 3 * repeating > len(split):
            return mark
    return None


def is_label_column(column: str | None) -> bool:
    return column in _LABEL_COLUMNS


def labels_in(golds: Sequence[str], questions: Sequence[str], *, named: bool) -> tuple[str, ...]:
    """The labels, if a few short texts are the gold of many questions each."""
    counts = Counter(gold for gold, _ in set(zip(golds, questions, strict=True)) if gold)
    least = _QUESTIONS_A_NAMED_LABEL if named else _QUESTIONS_A_LABEL
    if not 1 < len(counts) <= min(MOST_LABELS, counts.total() / least):
        return ()
    short = all(len(gold) <= _LONGEST_LABEL and not gold.startswith("[") for gold in counts)
    if not short or 2 * sum(isinstance(kind_of([g]), Text) for g in counts) <= len(counts):
        return ()
    # `Spam` and `spam` are one label, spelled as most rows spell it.
    spellings = {gold.casefold(): gold for gold, _ in reversed(counts.most_common())}
    return tuple(sorted(spellings.values(), key=str.casefold))
