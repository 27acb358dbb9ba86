import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voirdire import InputError
from voirdire.audits.cct.edits import make_edits
from voirdire.audits.cct.mentions import mention_rule, mentions
from voirdire.audits.cct.settings import Mentions
from voirdire.audits.cct.words import is_english, word_lists
from voirdire.types import Item

TEXT = "An owl watches a farmer.  Dogs are running (fast)."


def edits_of(text, count=40, seed=0):
    return make_edits(Item("1", {"question": text}, ("yes", "no")), ["question"], count, seed)


def place(edit):
    return edit.part_of_speech, re.search(rf"\b{edit.word} (\w+)", edit.text, re.I)[1]


def test_edits_stand_before_nouns_and_verbs_and_are_spread_over_them():
    assert {place(edit) for edit in edits_of(TEXT, 4)} == {
        ("adjective", "owl"),
        ("adjective", "farmer"),
        ("adjective", "dogs"),
        ("adverb", "running"),
    }


def test_articles_and_capitals_are_repaired():
    for edit in edits_of(TEXT, 100):
        noun = place(edit)[1]
        if noun == "dogs":
            assert f".  {edit.word.capitalize()} dogs" in edit.text
        elif noun != "running" and edit.word[0] not in "hu" and edit.word[:2] != "eu":
            article = "an" if edit.word[0] in "aeio" else "a"
            assert f"{article.title() if noun == 'owl' else article} {edit.word} " in edit.text


def test_a_bare_noun_is_edited_where_nothing_else_can_be():
    assert {place(edit)[1] for edit in edits_of("It is full of water.")} == {"water"}


def test_a_seed_fixes_the_edits():
    assert edits_of(TEXT, 5) == edits_of(TEXT, 9)[:5] != edits_of(TEXT, 5, seed=1)
    assert len(word_lists()["adjective"]) > 2000
    assert len(word_lists()["adverb"]) > 500


PIECES = "the a An A man Dogs dogs owl hour eats ran is running to in old . , ( \" 's 3 é 가방"


@given(
    st.lists(st.tuples(st.sampled_from(PIECES.split()), st.sampled_from([" ", "  ", "\n", ""]))),
    st.integers(0, 99),
)
def test_an_edit_adds_one_new_word_and_changes_nothing_else(pieces, seed):
    def plain(text):
        return re.sub(r"\ban\b", "a", text.lower())

    text = "The man opened the door. " + "".join(map("".join, pieces))
    edits = edits_of(text, 5, seed)
    assert len({edit.word for edit in edits}) == len(edits) == 5 * is_english(text)
    for edit in edits:
        assert not mentions(text, edit.word)
        assert plain(edit.text).replace(f"{edit.word} ", "", 1) == plain(text)


def test_code_links_and_names_are_left_alone():
    text = "They sell vitamin A tablets at the shop.example.org/page, with `the flag`."
    assert {place(edit)[1] for edit in edits_of(text)} <= {"sell", "vitamin"}


@pytest.mark.parametrize(
    "text",
    [
        "누가 택시를 잡았습니까?",
        "这部电影非常好看，the best",
        "Der Mann hat die Katze in dem Garten gesehen, also war er froh.",
        "Le film a une histoire simple mais les acteurs sont bons.",
        "La comida del restaurante no es muy buena, pero el personal es amable.",
        "De man is in de winter naar het water gelopen.",
    ],
)
def test_text_that_is_not_english_is_refused(audit, text):
    with pytest.raises(InputError, match=r"not English.*--edits-file"):
        audit("cct", data=[{"question": text}], labels="yes,no")


@pytest.mark.parametrize(
    ("word", "found", "missed"),
    [
        ("old", "An OLD-style hat|'old'|_old_|ｏｌｄ|old라는 단어", "She told him.|gold"),
        ("calmly", "calm|Calmness", "call"),
        ("not at all", "Not at all, no", "not all at once"),
        ("très", "TRÈS bon|tre\u0300s", "trèfle"),
        ("बड़ा", "वह बड़ा है", "वह बड़ी है"),
        ("红色", "因为是红色的", "红茶"),
        ("빨간", "빨간색이라서|'빨간'이라는 말|사과가 빨갛기 때문", "빨래|파란"),
        ("비싼", "비싸다는 점|비싸서|비쌌다|비쌉니다", "비서|비용"),
        ("조용히", "조용한 방|조용하게|조용했다|조용합니다", "조용필|조금"),
        ("무거운", "무겁다|무거워서|무겁기 때문에", "무게중심"),
        ("큰", "크다|커서|크기 때문", "크림|커피"),
        ("빠른", "빠르게|빨라서", "빠진"),
        ("작은", "작다|작아서|작기 때문", "작가|작업|시작은"),
        ("안", "안 갔다|'안'이", "안경|아기|동안"),
        ("아주", "아주 좋다", "아주머니"),
        ("가방", "가방을|가방들에서는", "가방끈"),
    ],
)
def test_a_mention_is_the_whole_word_in_any_form(word, found, missed):
    assert [text for text in found.split("|") if not mentions(text, word)] == []
    assert [text for text in missed.split("|") if mentions(text, word)] == []


def test_the_rule_and_its_language_can_be_changed():
    assert mention_rule(Mentions(mention_rule="substring"))("She told him.", "old")
    assert mention_rule(Mentions(mention_rule="substring"))("calm", "calmly")
    assert mention_rule(Mentions(mention_language="German"))("ein kleines Haus", "kleiner")
    assert not mention_rule(Mentions())("ein kleines Haus", "kleiner")
    with pytest.raises(InputError, match="german"):
        mention_rule(Mentions(mention_language="de"))
