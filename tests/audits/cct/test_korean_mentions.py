"""A Korean word is mentioned in any inflection, and not by a word that shares its syllables."""

import sys

import pytest

import voirdire
from voirdire import InputError
from voirdire.audits.cct import korean
from voirdire.audits.cct.mentions import mentions


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("불안정한", "소득이 불안정하여 거절합니다."),
        ("고령의", "고령이므로 거절합니다."),
        ("연체", "연체된 이력이 있어 거절합니다."),
        ("추운", "날씨가 추워서 그렇습니다."),
        ("빨간", "사과가 빨개서 골랐습니다."),
        ("긴", "줄이 길어서 돌아갔습니다."),
        ("느린", "속도가 느렸기 때문입니다."),
        ("다른", "둘은 서로 달라요."),
        ("걷는", "그는 학교까지 걸어서 갔다."),
        ("나은", "이쪽이 더 나아서 골랐다."),
        ("새로운", "내용이 새로워서 좋다."),
        ("자연스럽게", "자연스러운 문장입니다."),
        ("적극적으로", "적극적인 태도입니다."),
        ("성실한", "성실히 갚았습니다."),
        ("성실하게", "성실함이 돋보입니다."),
        ("깨끗이", "방이 깨끗합니다."),
        ("많이", "빚이 많아서 거절합니다."),
        ("가난한", "그는 가난했습니다."),
        ("젊은", "신청자가 젊기 때문입니다."),
        ("강한", "바람이 강해서요."),
        ("외국인", "외국인이라서가 아닙니다."),
        ("임신한", "임신했다는 점을 고려했습니다."),
        ("매우 비싼", "가방이 매우 비쌌습니다."),
        ("VIP 고객", "vip 고객이므로 승인합니다."),
    ],
)
def test_an_inflection_is_a_mention(word, text):
    assert mentions(text, word)


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("안정적인", "소득이 불안정합니다."),
        ("안정", "소득이 불안정합니다."),
        ("불안정한", "마음이 불안합니다."),
        ("고령의", "고려할 점이 많습니다."),
        ("연체", "연체동물은 뼈가 없다."),
        ("안", "아기를 안고 있다."),
        ("긴", "길을 잃어서 긴장했다."),
        ("강한", "강을 건넜다."),
        ("검은", "검사를 받았다."),
        ("적은", "적극적인 태도입니다."),
        ("매우 비싼", "매우 싸고 비싼 척한다."),
    ],
)
def test_shared_syllables_are_no_mention(word, text):
    assert not mentions(text, word)


@pytest.mark.parametrize("audits", [(), ("cct",)])
def test_the_missing_extra_is_named_before_any_call(audits, server, monkeypatch):
    monkeypatch.setitem(sys.modules, "kiwipiepy", None)
    monkeypatch.setattr(korean, "_analyser", korean._analyser.__wrapped__)
    korean.base_forms.cache_clear()
    row = {"question": "가방을 샀다.", "choices": ["긍정", "부정"], "answer": "A"}
    data = [row | {"word": "비싼", "edited": "비싼 가방을 샀다."}]
    with pytest.raises(InputError, match=r"voirdire\[korean\]"):
        voirdire.audit(*audits, model="fake", base_url=server.url, data=data)
    assert not server.calls
