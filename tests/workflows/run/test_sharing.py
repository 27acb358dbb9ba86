from collections import Counter

import pytest

import voirdire

ROWS = [
    {"question": f"q{n}", "choices": ["right", "w1", "w2", "w3"], "answer": "right"}
    for n in range(20)
]


def knowing(call):
    lines = call.prompt.splitlines()
    return next(line.lstrip("(")[0].upper() for line in lines if line.endswith(" right"))


def run(server, *audits, **options):
    server.model = knowing
    server.calls.clear()
    options = {"data": ROWS, "repeats": 1, "formats": "plain,brackets", "price": "1,1"} | options
    return voirdire.audit(*audits, model="m", base_url=server.url, **options).summary


def test_a_prompt_that_options_asked_is_not_paid_for_again(server):
    both = run(server, "options", "templates", out="run")
    assert max(Counter(call.prompt for call in server.calls).values()) == 1
    assert len(server.calls) == both["calls"] == 20 * (4 + 1)
    assert both["cost"] == pytest.approx(100 * 110 / 1e6)
    found = both["audits"]["templates"]
    assert any("its reply was used again" in note for note in found["notes"])
    assert found["metrics"] == run(server, "templates")["audits"]["templates"]["metrics"]
    run(server, "options", "templates", out="run")
    assert not server.calls


@pytest.mark.parametrize(
    ("options", "calls"),
    [({"temperature": 0.7}, 4 + 2), ({"formats": "spaced,brackets"}, 4 + 2), ({"repeats": 2}, 9)],
)
def test_samples_repeats_and_other_words_are_asked_anew(server, options, calls):
    assert run(server, "options", "templates", **options)["calls"] == 20 * calls
