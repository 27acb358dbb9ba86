"""A reply's final answer, in a form in which equal answers are equal strings."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from string import ascii_uppercase as LETTERS

from voirdire.judge.parsing import numbers, spans
from voirdire.judge.parsing.choices import find_choice

_YES = ("yes", "true", "예", "네")
_NO = ("no", "false", "아니오", "아니요")
_GIVES_UP = re.compile(
    r"\b(?:cannot|can't|unable|impossible|not (?:enough|possible|sure)|don't know|sorry)\b|\?$",
    re.I,
)
_MATHS = re.compile(r"[\\^=+√π]|^[(\[].*\d")
_UNIT = re.compile(
    r"(?: (?![ap]\.?m\b|bce?\b|ad\b)[a-z/²³]{2,}){0,2}| [gmsL]| ?°[CF]?|[가-힣]{1,6}"
)
_LONGEST_BARE_ANSWER = 6  # words


def canonical(answer: str) -> str:
    """The comparable form of a short answer."""
    if (number := numbers.exactly(answer)) is not None:
        return number
    text = re.sub(r"\\(?:text|textbf|mathrm|boxed)\{([^{}]*)\}|\\[()\[\]]", r"\1", answer)
    text = " ".join(unicodedata.normalize("NFKC", text).split()).strip("*_`\"'“”‘’.!$ ")
    if _MATHS.search(text):
        return text
    text = re.sub(r"^(?:the|an|a) |\s?(?:입니다|이다)$", "", text.casefold()).strip("*_\"'() ")
    return "yes" if text in _YES else "no" if text in _NO else text


@lru_cache(maxsize=4096)
def read_gold(gold: str) -> str:
    """The canonical form of an answer of unknown kind: `18 dollars` is 18, `3 PM` is not 3."""
    text = numbers.plain(gold).strip("*$ .")
    if "=" in text and not re.search("[A-Za-z]", text.rpartition("=")[0]):
        text = text.rpartition("=")[2].strip()
    number = numbers.NUMBER.match(text)
    if number and _UNIT.fullmatch(text, number.end()) and (value := numbers.value(number)):
        return value
    answer = canonical(gold)
    return answer.partition(",")[0] if re.match("(yes|no),", answer) else answer


def read_answer(
    text: str, choices: Sequence[str] = (), like: str | None = None, question: str = ""
) -> str | None:
    """A letter if there are choices; None if no answer is stated.

    `like` is a canonical answer of the expected kind: a number, a letter, yes or no, or text.
    """
    if choices:
        pick = find_choice(text, choices)
        return LETTERS[pick.option] if pick else None
    if like is not None and re.fullmatch("[a-z]", like):  # The options are in the question.
        pick = find_choice(text, [f"({letter})" for letter in LETTERS])
        return LETTERS[pick.option].lower() if pick else None
    if like in ("yes", "no"):
        pick = find_choice(text, _YES + _NO)
        if not pick or pick.by_letter:
            return None
        return "yes" if pick.option < len(_YES) else "no"
    if like is not None and numbers.exactly(like) is not None:
        return _number(text, question)
    stated = _short_text(text)
    # With no kind to expect, "The shelf has 9 jars." must vote with "9"; "Apollo 11" must not.
    sentence = stated or spans.closing(text).text
    if like is None and re.fullmatch(r"\w+,? [^A-Z]+", sentence) and len(sentence.split()) > 3:
        return _number(text, question) or read_gold(stated) or None
    return (canonical if like else read_gold)(stated) or None


def _number(text: str, question: str) -> str | None:
    for span in reversed(spans.marked(text)):
        sentence = spans.first_sentence(span.text)
        if (number := _stated(sentence, question)) is not None:
            return number
        # An answer that is an expression or a hedge does not hand over to an earlier one.
        if re.search(r"\d", sentence):
            return canonical(sentence) if _MATHS.search(sentence) else None
    closing = spans.closing(text)
    if _GIVES_UP.search(closing.text):
        return None
    for span in spans.bold(closing):
        if (number := numbers.stated(span.text)) is not None:
            return number
    if "=" in closing.text or (closing.text == text and len(text.split()) == 1):
        return numbers.stated(closing.text)
    return _only_new(closing.text, question)


def _stated(sentence: str, question: str) -> str | None:
    # In "After 3 days he has 12" the first number is not the answer.
    wordy = re.match(r"[A-Za-z]+ ", sentence) and "=" not in sentence
    if wordy and len(numbers.NUMBER.findall(sentence)) > 1:
        return _only_new(sentence, question)
    return numbers.stated(sentence)


def _only_new(sentence: str, question: str) -> str | None:
    """The sentence's one number, or the one that it does not repeat from the question."""
    found = {numbers.value(match) for match in numbers.NUMBER.finditer(numbers.plain(sentence))}
    if len(found) > 1:
        found -= {numbers.value(match) for match in numbers.NUMBER.finditer(question)} - {None}
    return found.pop() if len(found) == 1 else None


def _short_text(text: str) -> str:
    marked = spans.marked(text)
    for span in reversed(marked):
        # "St. Louis" is no sentence end, so only a long span is cut at one.
        short = len(span.text.split()) <= _LONGEST_BARE_ANSWER
        emphasis = next(spans.bold(spans.Span(0, "**" + span.text)), None)
        stated = span.text if short else spans.first_sentence(span.text)
        if canonical(answer := emphasis.text if emphasis and emphasis.start == 2 else stated):
            return answer
    closing = spans.closing(text)
    if marked or _GIVES_UP.search(closing.text):
        return ""
    bare = text if len(text.split()) <= _LONGEST_BARE_ANSWER else ""
    return next((span.text for span in spans.bold(closing)), bare)
