"""Whether a free-form answer says what an accepted one does, and whether that is beyond doubt."""

from voirdire.reading import spans
from voirdire.reading.answer_key import (
    LIKELY,
    MODIFIERS,
    RIGHT,
    SHORT,
    UNLIKELY,
    WRONG,
    AnswerKey,
    Match,
    best_of,
)
from voirdire.reading.assertions import asserted
from voirdire.reading.dates import MONTHS
from voirdire.reading.partial_match import partial
from voirdire.reading.whole_match import in_place, unspaced
from voirdire.reading.words import is_mark, is_number, is_unspaced, words


class Phrases(AnswerKey):
    def match(self, answer: str) -> Match:
        whole = self._match(answer)
        if whole == WRONG:
            return whole
        lists = "," in self.accepted[0] or " and " in self.accepted[0]
        meant = asserted(answer, lists=lists)
        if meant == answer or answer.casefold() in map(str.casefold, self.accepted):
            return whole
        rest = self._match(meant.lstrip(" .,;!\n"))
        if rest == RIGHT:
            return whole if whole.right else LIKELY
        if not whole.right or (rest.right and not whole.sure):
            return whole
        # "Which of these is not a city?" is answered with a denial, and a title may hold one.
        given = [self.question.rstrip("? "), *self.accepted]
        return LIKELY if "not" in self.asked or any(asserted(x) != x for x in given) else UNLIKELY

    def _match(self, answer: str) -> Match:
        lower = answer.lower()
        # Nearly every right answer holds an alias to the letter, and the others need no look.
        held = [one for one in self.accepted if one.lower() in lower]
        if any(len(one) == len(answer) for one in held):
            return RIGHT
        said = words(answer)
        present = {word.text for word in said}
        for alias in map(words, held):
            fits = all(word.text in present for word in alias) and self.is_new(alias)
            if fits and in_place(self, alias, said, answer) == RIGHT:
                return RIGHT
        found = []
        for alias in self.aliases:
            if all(word.text in present for word in alias):
                if (whole := in_place(self, alias, said, answer)) == RIGHT:
                    return RIGHT
                found.append(whole)
        if is_unspaced(answer):
            # What the words showed of a later sentence is not undone by finding it again.
            part = spans.first_sentence(answer) if found else answer
            found += filter(None, (unspaced(one, part) for one in self.accepted))
        best = best_of(found or partial(self, said, present))
        # The question's own word may be the answer after all, if the reply ends on it.
        ends_on_alias = not found and any(lower.rstrip('."').endswith(one.lower()) for one in held)
        return UNLIKELY if best == WRONG and ends_on_alias else best

    def same(self, first: str, second: str) -> bool:
        """Whether two answers are paraphrases, whatever the gold."""
        own, other = self._core(first), self._core(second)
        if "".join(own) == "".join(other):
            return True
        fewer, more = sorted((set(own), set(other)), key=len)
        extra = more - fewer
        if extra & MODIFIERS or "not" in extra:
            return False
        # An initial may be left out, but the letter of "Vitamin D" may not.
        if any(is_mark(last) and last in extra for last in own[-1:] + other[-1:]):
            return False
        numbers = [list(filter(is_number, core)) for core in (own, other)]
        if not more.isdisjoint(MONTHS):
            numbers = list(map(sorted, numbers))
        return bool(fewer) and fewer <= more and numbers[0] == numbers[1]

    def _core(self, answer: str) -> list[str]:
        """What the first sentence adds to the question: its names, if it has any."""
        said = words(spans.first_sentence(asserted(answer, lists=True).strip(" .,;") or answer))
        new = [word for word in said if word.text not in self.asked] or said
        if len(new) > SHORT:
            new = [word for word in new if word.is_name] or new
        return [word.text for word in new] + ["not" for w in said if "not" in w or "or" in w]
