"""Which of a survey's calls go on, given its checks."""

import math

from voirdire.audits.base.result import Finding
from voirdire.audits.base.strands import BASIC, Ladder, Strand, without_moot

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
