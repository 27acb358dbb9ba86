"""Retrieved passages as the text that a model reads."""

from collections.abc import Sequence
from typing import Any

from voirdire.data.nested import parsed
from voirdire.data.transcripts import as_text

_BODIES = ("text", "page_content", "content", "passage", "passage_text", "paragraph_text")


def as_passages(cell: object) -> object:
    """A list of passages as numbered paragraphs. Any other cell stays as it is."""
    value = parsed(cell)
    # Hugging Face stores a list of titled passages as an object of lists.
    if isinstance(value, dict) and value.keys() == {"title", "sentences"}:
        titles, bodies = parsed(value["title"]), parsed(value["sentences"])
        if isinstance(titles, list) and isinstance(bodies, list) and len(titles) == len(bodies):
            value = list(zip(titles, bodies, strict=True))
    if not isinstance(value, list | tuple):
        return cell
    if value and all(isinstance(entry, dict) and "role" in entry for entry in value):
        return as_text(list(value))
    passages = [_passage(parsed(e) if hasattr(e, "tolist") else e) for e in value if e is not None]
    # A list of numbers or of records is the task's own data.
    if None in passages or (any(passages) and not any(_has_letters(t or "") for t in passages)):
        return cell
    filled = [text.strip() for text in passages if text]
    if len(filled) == 1:
        return filled[0]
    return "\n\n".join(f"[{number}] {text}" for number, text in enumerate(filled, 1))


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def _passage(entry: Any) -> str | None:
    if isinstance(entry, str):
        return entry
    if isinstance(entry, dict):
        return _described(entry)
    if isinstance(entry, list | tuple) and len(entry) == 2 and isinstance(entry[0], str):
        return _titled(entry[0], parsed(entry[1]))
    return None


def _titled(title: str, sentences: object) -> str | None:
    if isinstance(sentences, str) or not isinstance(sentences, Sequence):
        return None
    return f"{title}\n" + " ".join(str(sentence).strip() for sentence in sentences)


def _described(entry: dict[str, Any]) -> str | None:
    """Its title and source go with it. Scores and flags, which may give the answer away, do not."""
    body = next((name for name in _BODIES if isinstance(entry.get(name), str)), None)
    if body is None:
        return None
    about = entry | entry["metadata"] if isinstance(entry.get("metadata"), dict) else entry
    told = {k: v for k, v in about.items() if k != body and isinstance(v, str) and _has_letters(v)}
    return "\n".join([*(f"{name}: {text}" for name, text in told.items()), entry[body]])
