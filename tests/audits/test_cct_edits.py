import re

import pytest

from voirdire import InputError
from voirdire.audits.cct.edits import make_edits
from voirdire.audits.cct.mentions import mentions
from voirdire.audits.starters.levels import with_article
from voirdire.judge.types import Item

TEXT = "An owl watches a farmer.  Dogs are running (fast)."
ITEM = Item("1", {"question": TEXT}, ("yes", "no"))


def test_an_edit_adds_one_word_before_a_noun_or_verb_and_repairs_the_grammar():
    edits = make_edits(ITEM, 40, seed=0)
    following = set()
    for edit in edits:
        word, after = re.search(rf"\b({edit.word}) (\w+)", edit.text, re.I).groups()
        following.add((edit.part_of_speech, after))
        undone = edit.text.replace(f"{word} {after}", after).lower()
        assert re.sub(r"\ban\b", "a", undone) == TEXT.lower().replace("an ", "a ")
        if after in ("owl", "farmer"):
            assert with_article(word) in edit.text.lower()
        assert word.istitle() == (after == "dogs")
    assert {("adjective", "farmer"), ("adjective", "dogs"), ("adverb", "running")} <= following
    assert edits == make_edits(ITEM, 40, seed=0) != make_edits(ITEM, 40, seed=1)


@pytest.mark.parametrize(
    ("text", "word", "found"),
    [("She told him.", "old", False), ("An OLD-style hat", "old", True), ("calm", "calmly", True)],
)
def test_mentions_are_whole_words_or_stems(text, word, found):
    assert mentions(text, word) == found


def test_the_users_own_task_is_edited_through_their_own_template(server, audit, tmp_path):
    (tmp_path / "t.txt").write_text("{premise} / {hypothesis} yes or no?")
    server.model = lambda call: "Answer: yes\nExplanation: it follows."
    rows = [{"premise": "A man opened the door.", "hypothesis": "The door moved.", "label": "yes"}]
    found = audit("cct", data=rows * 2, labels="yes,no", template="t.txt")
    assert len({call.prompt for call in server.calls}) == 9
    assert found["metrics"]["accuracy"]["value"] == 1


def test_text_that_is_not_english_is_refused(audit):
    with pytest.raises(InputError, match="English"):
        audit("cct", data=[{"question": "누가 택시를 잡았습니까?", "choices": ["손자", "할머니"]}])
