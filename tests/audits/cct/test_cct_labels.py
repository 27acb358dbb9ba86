"""Label probabilities, against token trees whose true distribution is known."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voirdire.audits.cct.replies import parse
from voirdire.reading.logprobs import keep_label_alternatives, read_labels
from voirdire.types import Decoding, Key, Record, Reply, Request, Token


def tokens(*steps):
    """Each step is a text, or a distribution whose first entry is the one written."""
    tops = [step if isinstance(step, dict) else {step: 1.0} for step in steps]
    listed = [tuple((text, math.log(p)) for text, p in top.items()) for top in tops]
    return [Token(*top[0], top) for top in listed]


def read(labels, *steps):
    return read_labels(keep_label_alternatives(tokens(*steps), labels), labels)


def predicted(text, said, choices, order="predict-first", lettered=True):
    request = Request("cct", "1", Key(""), (), Decoding(0, 9), 0)
    record = Record(request, "", 0, Reply(text, tokens=tuple(said)))
    return parse(record, choices, order, lettered=lettered).prediction


@given(st.floats(0.05, 0.95), st.floats(0.05, 0.95))
def test_labels_that_share_a_prefix_are_divided_where_they_part(very, good):
    first, parting = {" very": very, " fair": 1 - very}, {" good": good, " bad": 1 - good}
    reading = read(("very good", "very bad", "fair"), first, parting, ",")
    assert reading.shares == pytest.approx([very * good, very * (1 - good), 1 - very])
    assert reading.doubt == pytest.approx(0)


def test_a_label_may_begin_a_longer_one():
    labels, first = ("safe", "safe_with_edits", "harmful"), {"safe": 0.8, "harm": 0.2}
    assert read(labels, first, {",": 0.75, "_with": 0.25}).shares == pytest.approx([0.6, 0.2, 0.2])
    assert read(labels, first, {" with": 0.75, ".": 0.25}).shares == pytest.approx([0.2, 0.6, 0.2])
    assert read(labels, first).shares == pytest.approx([0.8, 0, 0.2])


def test_a_separator_between_the_parts_of_a_label_is_followed():
    steps = {"not": 0.9, "ok": 0.1}, {"_": 0.99, "-": 0.01}, {"safe": 0.6, "sure": 0.4}
    assert read(("not_safe", "not_sure", "ok"), *steps).shares == pytest.approx([0.54, 0.36, 0.1])


def test_what_the_logprobs_leave_open_is_counted():
    reading = read(("very good", "very bad", "fair"), {"fair": 0.8, "very": 0.2})
    assert (*reading.shares, reading.doubt) == pytest.approx((0.1, 0.1, 0.8, 0.2))
    reading = read("ABC", {"A": 0.7, "B": 0.2, "The": 0.06})
    assert (*reading.shares, reading.mass) == pytest.approx((7 / 9, 2 / 9, 0, 0.9))
    assert reading.doubt == pytest.approx(0.04 / 0.9)


def test_a_written_label_outside_the_top_list_counts():
    token = Token("C", math.log(0.1), (("A", math.log(0.5)), ("B", math.log(0.4))))
    assert read_labels([token], "ABC").shares == pytest.approx([0.5, 0.4, 0.1])


def test_a_label_whose_first_token_is_one_letter_counts():
    assert read(("긍정", "부정"), {"긍": 0.7, "부": 0.3}, "정").shares == pytest.approx([0.7, 0.3])


def test_the_label_is_found_after_reasoning_whose_tokens_are_garbled():
    steps = "<think>", {"A": 0.5, "B": 0.5}, "</think>", "\ufffd", "\ufffd.\nAnswer:"
    said = tokens(*steps, {" B": 0.7, " A": 0.3})
    prediction = predicted("<think>A</think>비.\nAnswer: B", said, ("x", "y"), "explain-first")
    assert prediction.probabilities == pytest.approx({"A": 0.3, "B": 0.7})


def test_an_option_written_out_and_its_letter_are_one_label():
    said = tokens({"library": 0.5, "B": 0.4, "A": 0.1}, ", as it has books.")
    prediction = predicted("library, as it has books.", said, ("bank", "library"))
    assert prediction.probabilities == pytest.approx({"A": 0.1, "B": 0.9})


def test_a_label_of_one_letter_is_not_taken_for_a_position():
    said = tokens({"C": 0.8, "E": 0.2}, ", as they differ.")
    prediction = predicted("C, as they differ.", said, ("N", "C", "E"), lettered=False)
    assert prediction.label == "B"
    assert prediction.probabilities == pytest.approx({"A": 0, "B": 0.8, "C": 0.2})
