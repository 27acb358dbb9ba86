"""Which of a survey's calls go on, given its checks."""

import math

import pytest

from voirdire.audits.base.checks import rule, strictest
from voirdire.audits.base.result import Finding
from voirdire.audits.base.strands import (
    BASIC,
    Ladder,
    Strand,
    with_reasons_for_giving_up,
    without_moot,
)
from voirdire.stats.estimate import Estimate

STRANDS = {
    BASIC: Strand(first=20, moot=("broken",)),
    "probes": Strand(first=40, serves=("probe_*",), moot=("order",)),
    "confirming": Strand(first=20, serves=("alone",), on_request=True),
}
LADDER = Ladder(STRANDS, range(0, 4000, 10))


def checks(**statuses):
    return [Finding(name, name.title(), "", status=status) for name, status in statuses.items()]


def end(found):
    reach = LADDER.start({})
    while (further := LADDER.climb(reach, found)) != reach:
        reach = further
    return reach


def items(reach):
    return [at.items for at in reach.values()]


def test_only_the_strand_of_an_open_check_grows():
    assert items(end(checks(order="inconclusive", probe_length="pass"))) == [400, 40, 0]


def test_an_extra_takes_the_items_that_it_needs_with_it():
    assert items(end(checks(order="pass", probe_length="inconclusive"))) == [400, 400, 0]


def test_a_check_that_no_number_of_items_would_decide_costs_nothing():
    hopeless = Finding("order", "Order", "", status="inconclusive", needed=math.inf)
    assert end([hopeless]) == end(checks(order="pass"))


def test_a_confirmation_waits_until_a_check_names_it():
    doubt = Finding("probe_length", "", "", status="inconclusive", strands=("confirming",))
    assert items(end([doubt])) == [400, 40, 400]


def test_a_strand_brings_along_all_that_it_needs_in_turn():
    strands = STRANDS | {"plain": Strand(first=100, needs="probes")}
    ladder = Ladder(strands, range(400))
    reach = ladder.climb(ladder.start({}), [])
    assert reach[BASIC].items >= reach["probes"].items >= reach["plain"].items == 100


def test_a_strand_that_carries_another_on_begins_where_that_one_is():
    ladder = Ladder(
        {BASIC: STRANDS[BASIC], "part": STRANDS[BASIC].carried_on(BASIC, None)}, range(400)
    )
    reach = ladder.grown(ladder.start({}), [BASIC], 4)
    doubt = Finding("lean", "", "", status="inconclusive", strands=("part",))
    further = ladder.climb(reach, [doubt])
    assert further[BASIC] == reach[BASIC]
    assert further["part"] == ladder.grown(reach, [BASIC], 1)[BASIC]


def test_a_mild_failure_makes_nothing_meaningless():
    assert items(end([Finding("order", "", "", status="fail", mild=True)]))[1] == 40


def test_what_a_failure_makes_meaningless_is_skipped_and_named():
    found = checks(broken="fail", order="inconclusive")
    reach = end(found)
    assert items(reach) == [20, 0, 0]
    told = without_moot(found, found, STRANDS, reach)
    assert [(f.name, f.status, f.untested) for f in told] == [
        ("broken", "fail", False),
        ("order", None, True),
        ("probes", None, True),
    ]


def test_new_rows_take_no_item_out_of_a_strand():
    before = end(checks(order="pass"))
    after = Ladder(STRANDS, range(0, 4000, 5)).start(before)
    assert all(after[name].cutoff >= before[name].cutoff for name in STRANDS)


def given_up(**known):
    """Where the probes end when the order has failed, and what is said of the open one."""
    strands = {"probes": Strand(first=40, serves=("probe_*",), likely=100, gives_up=True)}
    ladder = Ladder(strands, range(400))
    close = {"name": "probe_length", "needed": 9, "borderline": True} | known
    found = [
        *checks(order=close.pop("order", "fail")),
        Finding(title="", message="", status="inconclusive", **close),
    ]
    reach = ladder.start({})
    while (further := ladder.climb(reach, found)) != reach:
        reach = further
    return reach["probes"].items, with_reasons_for_giving_up(found, found, strands, reach)[1]


def test_a_rejected_model_is_spared_a_costly_close_call_and_the_report_says_so():
    reached, finding = given_up()
    assert (reached, finding.status) == (40, "inconclusive")
    assert "the check of order fails already" in finding.advice


@pytest.mark.parametrize(
    "known", [{"order": "pass"}, {"borderline": False}, {"needed": 0}, {"name": "probe_x.tone"}]
)
def test_nothing_else_is_given_up(known):
    reached, finding = given_up(**known)
    assert (reached, finding.advice) == (400, "")


def test_a_check_that_is_soon_decided_goes_on_to_the_usual_size():
    assert given_up(needed=2)[0] > 100


def test_a_check_is_borderline_only_if_every_condition_rules_out_twice_its_limit():
    near, far = (rule(Estimate(0.04, 0, high, 99), (0, 0.05), 1, "items") for high in (0.09, 0.11))
    assert near.borderline
    assert not far.borderline
    assert not strictest([near, far]).borderline
