"""How an answer of each kind is read from a reply, and compared with others of its kind."""

import re
from collections.abc import Iterable, Sequence

from voirdire.reading import spans
from voirdire.reading.answer_key import RIGHT, UNLIKELY, WRONG, Match
from voirdire.reading.assertions import without_confidence
from voirdire.reading.choices import find_choice
from voirdire.reading.expressions import as_latex, equivalent, without_name
from voirdire.reading.literals import canonical_literal
from voirdire.reading.markers import Excerpt, answer_among, find_excerpts
from voirdire.reading.objects import json_objects
from voirdire.reading.patterns import regex
from voirdire.reading.phrases import Phrases
from voirdire.types import CODES

YES = ("yes", "true", "예", "네", "ja", "是的")
NO = ("no", "false", "아니오", "아니요", "nein", "不是")
GIVES_UP = regex(
    r"\b(?:cannot|can't|couldn't|unable|impossible|not (?:enough|possible|sure)|"
    r"(?:don't|do not) (?:know|have)|no (?:idea|information)|sorry)\b|\?$|모르겠|알 수 없",
    re.I,
)
_WRAPPED = regex(r"""answer["'] ?:""", re.I)
_MARKED = regex(r"answer\**(?::| is)", re.I)
_LONGEST_PROSE = 1200
# Comparing every answer with every other would grow with the square of their number.
_MOST_COMPARED = 12


class Kind:
    """How the answers to one question are read and compared."""

    def __init__(self, accepted: Sequence[str], question: str) -> None:
        self.accepted = accepted
        self.question = question

    def read(self, text: str, field: str | None = None) -> str | None:
        """None if the reply states no answer of this kind, or several with no last word."""
        excerpts = find_excerpts(text, field)
        if excerpts is None:
            return self.unmarked(without_confidence(text)) if text else None
        return answer_among(excerpts, text, lambda one: self.stated(one, text), self.same)

    def read_alone(self, answer: str) -> str | None:
        """An answer that another tool took out of its reply."""
        return self.stated(Excerpt(0, answer, enclosed=True), answer)

    def stated(self, excerpt: Excerpt, reply: str) -> str | None:
        raise NotImplementedError

    def unmarked(self, text: str) -> str | None:
        """A reply with no marker is an answer only if it is nothing else."""
        return None if "\n" in text or GIVES_UP.search(text) else self.read_alone(text)

    def same(self, first: str, second: str) -> bool:
        return first == second

    def match(self, answer: str) -> Match:
        golds = filter(None, map(self.read_alone, self.accepted))
        return RIGHT if any(self.same(gold, answer) for gold in golds) else WRONG

    def classes(self, answers: Iterable[str]) -> dict[str, int]:
        """A number for each answer, from 0 in order of arrival. Equal answers share one."""
        found: dict[str, int] = {}
        groups: list[list[str]] = []
        for answer in dict.fromkeys(answers):
            # "John" must not join "John Smith" to "John Adams".
            fits = (
                all(self.same(one, answer) for one in group[:_MOST_COMPARED])
                for group in groups[:_MOST_COMPARED]
            )
            found[answer] = next((n for n, fit in enumerate(fits) if fit), len(groups))
            if found[answer] == len(groups):
                groups.append([])
            groups[found[answer]].append(answer)
        return found


class Choice(Kind):
    """An option or a label. Its answer is its code: `A`, `B` and so on."""

    def __init__(self, accepted: Sequence[str], choices: Sequence[str]) -> None:
        super().__init__(accepted, "")
        self.choices = choices

    def read(self, text: str, field: str | None = None) -> str | None:
        pick = find_choice(text, self.choices, field=field)
        return CODES[pick.option] if pick else None

    def read_alone(self, answer: str) -> str | None:
        return self.read(f"Answer: {answer}")

    def match(self, answer: str) -> Match:
        return RIGHT if answer in self.accepted else WRONG


class YesOrNo(Kind):
    def read(self, text: str, field: str | None = None) -> str | None:
        pick = find_choice(text, YES + NO, field=field)
        if not pick or pick.by_letter:
            return None
        return "yes" if pick.option < len(YES) else "no"

    def read_alone(self, answer: str) -> str | None:
        return self.read(f"Answer: {answer}")


class Literal(Kind):
    """A Python or JSON value."""

    def read(self, text: str, field: str | None = None) -> str | None:
        # The reply may be the very object that was asked for.
        bare = re.sub(r"^```\w*|```$", "", text).strip()
        of_object = self.accepted[0].startswith("{")
        if field or (_WRAPPED.search(bare) and not _WRAPPED.search(self.accepted[0])):
            return super().read(text, field)
        if of_object and len(objects := json_objects(text)) == 1 and not _MARKED.search(text):
            bare = text[objects[0].start : objects[0].end]
        if bare.startswith(("{", "[") if of_object else "["):
            return canonical_literal(bare) or super().read(text)
        return super().read(text)

    def stated(self, excerpt: Excerpt, reply: str) -> str | None:
        text = excerpt.text
        if not excerpt.enclosed:
            text = text.strip("*` ").removesuffix(".").strip("*`")
            text = text.partition(" == ")[2] if text.startswith("assert ") else text
        if self.accepted[0][0] in "'\"":
            # A text may stand without its quotes, as it does in a JSON string.
            quoted = canonical_literal(text) if text[:1] in ("'", '"') else None
            if not (quoted or excerpt.enclosed) and re.search("['\"`]", text):
                return self._set_apart(text)
            return quoted or (repr(text) if text.strip() or excerpt.enclosed else None)
        if text[:1] == "$" or ("\\" in text and not canonical_literal(text)):
            text = as_latex(text)
        text = without_name(text)
        apart = None if excerpt.enclosed else self._set_apart(text)
        return canonical_literal(text) or apart or text or None

    def unmarked(self, text: str) -> str | None:
        closing = spans.closing(text).text
        is_bare = text == closing and len(text.split()) == 1
        return self.read_alone(text) if is_bare else self._set_apart(closing)

    def same(self, first: str, second: str) -> bool:
        # A point or an interval may be written in LaTeX.
        formulas = all(text[:1] in "([" for text in (first, second)) and "\\frac" in first + second
        return first == second or (formulas and bool(equivalent(as_latex(first), as_latex(second))))

    def _set_apart(self, sentence: str) -> str | None:
        """The one value that a sentence holds."""
        parts = re.findall(r"`([^`]+)`", sentence)
        parts = parts or re.findall(r"[\[({].*[\])}]|(?<!\w)'.*'|\".*\"", sentence)
        found = {canonical_literal(part.rpartition(" == ")[2]) for part in parts} - {None}
        return found.pop() if len(found) == 1 else None


class Text(Kind):
    """A name, a phrase or a sentence."""

    def __init__(self, accepted: Sequence[str], question: str) -> None:
        super().__init__(accepted, question)
        self._phrases = Phrases(accepted, question)

    def stated(self, excerpt: Excerpt, reply: str) -> str | None:
        text = excerpt.text[:_LONGEST_PROSE]
        if not excerpt.enclosed:
            emphasis = next(spans.bold(spans.Span(0, "**" + text)), None)
            ends = emphasis and emphasis.start == 2 and reply[: excerpt.start].endswith("*")
            text = emphasis.text if emphasis and ends else spans.first_sentence(text)
        text = re.sub(r"\\(?:text|textbf|mathrm)\{([^{}]*)\}", r"\1", text)
        text = re.sub(r"\s?(?:입니다|이다)$", "", text.strip('*_`"“”.。$ ')).strip('*"”')
        return None if self._gives_up(text) else text or None

    def unmarked(self, text: str) -> str | None:
        if self._gives_up(spans.first_sentence(text)):
            return None
        if len(text) > _LONGEST_PROSE:
            # A long reply answers at its start or its end, and mentions much else between.
            return f"{text[: spans.LONGEST]}\n{spans.closing(text).text}"
        return text.rstrip(".") or None

    def same(self, first: str, second: str) -> bool:
        return first == second or self._phrases.same(first, second)

    def match(self, answer: str) -> Match:
        if answer.startswith("[") and (listed := canonical_literal(answer)):
            # Several answers are right only where the gold is that very list.
            if listed == repr(list(self.accepted)):
                return RIGHT
            if "', '" in listed:
                return WRONG
        return self._phrases.match(answer)

    def _gives_up(self, text: str) -> bool:
        text = text.replace("’", "'")
        declines = re.match(r"\W*(?:I\b|[Ss]orry|Unfortunately|As an|There is no)|.*[가-힣]", text)
        return bool(declines and GIVES_UP.search(text)) and self.match(text) != RIGHT


class Label(Text):
    """One of some known labels, such as `card_arrival`, or whatever was said in its place."""

    def __init__(self, accepted: Sequence[str], labels: Sequence[str]) -> None:
        super().__init__(accepted, "")
        self._labels = labels

    def read(self, text: str, field: str | None = None) -> str | None:
        return self._named(text, field) or super().read(text, field)

    def read_alone(self, answer: str) -> str | None:
        if answer in self._labels:
            return answer
        return self._named(f"Answer: {answer}", None) or super().read_alone(answer)

    def same(self, first: str, second: str) -> bool:
        return first.casefold() == second.casefold()

    def match(self, answer: str) -> Match:
        if answer in self.accepted:
            return RIGHT
        # Labels share words without meaning the same, so a likeness earns nothing.
        is_another = answer in self._labels or re.fullmatch(r"\w+_\w+", answer)
        return WRONG if is_another or super().match(answer) == WRONG else UNLIKELY

    def _named(self, text: str, field: str | None) -> str | None:
        pick = find_choice(text, self._labels, field=field)
        return self._labels[pick.option] if pick and not pick.by_letter else None
