"""An answer holds all the words of an accepted one. Does it give them as its answer?"""

from collections.abc import Iterator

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
    is_list,
)
from voirdire.reading.cues import COPULA, DENIED_AFTER, KOREAN_NOT
from voirdire.reading.dates import MONTHS
from voirdire.reading.patterns import regex
from voirdire.reading.words import Word, is_mark, is_number, is_unspaced, words

# With more names than this around it and no word between, an answer is one guess of many.
_MOST_GIVEN_NAMES = 2
_KOREAN_NOT = regex(KOREAN_NOT)
_SIDE_CLAUSE = regex(r", (?:which|who|although|though|whereas|while|near)\b")
_UNSPACED_DOUBT = regex(rf"{DENIED_AFTER}|이?나|또는|或|还是|では|か")
_UNSPACED_END = regex(
    rf"$|[^가-힣]|{COPULA}|이[었며고라]|였|(?:특별|광역)?시(?![가-힣])|에|으?로|[은는이가을를의와과]"
)


def in_place(key: AnswerKey, alias: list[Word], said: list[Word], answer: str) -> Match:
    wanted = {word.text for word in alias}
    outcomes = [
        _asserted(key, alias, said, first, end) if _in_order(alias, said[first:end]) else UNLIKELY
        for first, end in _places(wanted, said)
    ]
    if not outcomes:
        is_date = sum(map(is_number, wanted)) > 1
        return LIKELY if not is_date and (len(alias) > 2 or len(said) > SHORT) else UNLIKELY
    best = best_of(outcomes)
    if best != RIGHT or len(said) == len(alias):
        return best
    if not key.is_new(alias):
        return LIKELY
    opening = spans.first_sentence(answer)
    main = _SIDE_CLAUSE.split(opening, maxsplit=1)[0]
    if main != opening and len(words(main)) <= SHORT:
        opening = main
    if opening == answer or wanted <= {word.text for word in words(opening)}:
        return RIGHT
    # It said something else first, and what it adds afterwards is no second chance.
    first = words(opening)
    # A name is rivalled by a name, and not by "Good question."
    alike = bool(first) and (first[-1].is_name or not alias[0].is_name)
    is_answer = alike and len(first) <= SHORT and not opening.endswith(("?", ":"))
    return UNLIKELY if is_answer and key.rivals(first, wanted) else LIKELY


def _asserted(key: AnswerKey, alias: list[Word], said: list[Word], first: int, end: int) -> Match:
    wanted = {word.text for word in alias}
    before, after = said[max(0, first - 1) : first], said[end : end + 1]
    joint = said[first].joint
    denied = is_denied(said, first) or any(_KOREAN_NOT.match(w.text) for w in after)
    if denied and "not" not in wanted:
        return WRONG
    joints = {joint, *(word.joint for word in after)}
    listed = key.rivals(_listed(said, first, end), wanted)
    if "or" in joints and listed:
        # "Either A or B" hedges; "A, or B" in a longer sentence gives a second name.
        names = any(word.is_name for word in _listed(said, first, end))
        hedged = len(said) <= SHORT * (1 + names) or any(w.text == "either" for w in said)
        return UNLIKELY if hedged else LIKELY
    if len(listed) > 1 and len(said) - len(listed) < SHORT:
        return UNLIKELY
    only_names = all(word.is_name and word.joint != "filler" for word in said)
    crowded = only_names and len(said) - len(wanted) > _MOST_GIVEN_NAMES
    if crowded and len(key.rivals(said, wanted)) > _MOST_GIVEN_NAMES:
        return UNLIKELY
    if listed and is_list(alias):
        return UNLIKELY
    if not joint and key.rivals([w for w in before if w.text in MODIFIERS], wanted):
        return UNLIKELY
    added = [word for word in after if not word.joint]
    is_code = not all(word.text[0].isalnum() or is_number(word.text) for word in alias)
    if is_code and key.rivals(added, wanted):
        return UNLIKELY
    # "Pulmonary hypertension" may be another thing, where a given name makes no other person.
    narrowing = [] if joint or said[first].is_name else before
    goes_on = len(said) <= SHORT and key.rivals(added + narrowing, wanted)
    return LIKELY if goes_on or len(listed) > 1 or ("and" in joints and listed) else RIGHT


def _in_order(alias: list[Word], stretch: list[Word]) -> bool:
    """Names may come in any order. The parts of a score, a code or a route may not."""
    wanted = list(dict.fromkeys(word.text for word in alias))
    said = list(dict.fromkeys(word.text for word in stretch))
    if any(word.joint == "to" for word in alias):
        return wanted == [text for text in said if text in wanted]
    marks = list(filter(is_mark, wanted))
    if not marks or is_list(alias) or any(text in MONTHS for text in wanted):
        return True
    return marks == list(filter(is_mark, said))


def is_denied(said: list[Word], index: int) -> bool:
    """As in "not Oslo", "not in Oslo" and "not Harold Wilson"."""
    for at in range(index, max(0, index - 2), -1):
        if said[at].joint not in ("", "filler", "to"):
            return False
        if said[at - 1].text == "not":
            return True
        if said[at].joint:
            return False
    return False


def _places(wanted: set[str], said: list[Word]) -> Iterator[tuple[int, int]]:
    """Each stretch that holds the wanted words close together, in any order."""
    for first, word in enumerate(said):
        if word.text not in wanted:
            continue
        missing = set(wanted)
        for end in range(first, min(len(said), first + len(wanted) + 1)):
            missing.discard(said[end].text)
            if not missing:
                yield first, end + 1
                break


def _listed(said: list[Word], first: int, end: int) -> list[Word]:
    """The first word of each other member of a list that the stretch stands in."""
    found, joints = [], (",", "and", "or")
    while end < len(said) and said[end].joint in joints:
        found.append(said[end])
        end += 1 + (end + 1 < len(said) and not said[end + 1].joint)
    while first > 0 and said[first].joint in joints:
        first -= 1
        found.append(said[first])
        first -= first > 0 and not said[first].joint
    return [word for word in found if word.is_name or len(said) <= 2 * SHORT]


def unspaced(accepted: str, answer: str) -> Match | None:
    wanted, said = ("".join(text.casefold().split()) for text in (accepted, answer))
    before, found, after = said.partition(wanted)
    if not (found and is_unspaced(wanted)):
        return None
    if _UNSPACED_DOUBT.match(after) or before.endswith(("不是", "不", "或", "또는")):
        return UNLIKELY
    # "서울대학교" is not "서울".
    return RIGHT if _UNSPACED_END.match(after) else UNLIKELY
