"""A judge that lives long: in async code, through failures, across a fork, and once closed."""

import asyncio
import gc
import json
import multiprocessing
import os
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fake_models as fake
import pytest
from fake_server import error

import voirdire
from voirdire import InputError, Judge, ProviderError


def fair(call):
    winner = "A" if "good" in fake.between("answer_a", call.turns[0]) else "B"
    return json.dumps({"reasons": "It is right.", "winner": winner, "confidence": 95})


@pytest.fixture
def judge(server):
    server.model = fair
    with Judge("m", base_url=server.url) as made:
        yield made


def test_grades_come_to_async_code_side_by_side(server):
    async def model(call):
        await asyncio.sleep(0.01)
        grade = int(fake.between("candidate", call.turns[0]))
        return json.dumps({"reasons": "", "grade": grade, "confidence": 99})

    async def grade_all(judge):
        return await asyncio.gather(*(judge.grade_async("Q", str(n)) for n in range(1, 6)))

    server.model = model
    with Judge("m", base_url=server.url, grades="1-5") as judge:
        assert [verdict.grade for verdict in asyncio.run(grade_all(judge))] == [1, 2, 3, 4, 5]
        assert judge.calls == 5


def test_a_fit_from_async_code_is_the_same_fit(judge):
    rows = [
        {"question": f"Q{n}", "answer_a": "good", "answer_b": "bad", "label": "ab"[n % 9 == 0]}
        for n in range(30)
    ]
    unfitted = judge.compare("Q", "good", "bad").confidence
    fit = asyncio.run(judge.fit_async(rows, target_agreement=0.6))
    assert (fit.labels, fit.target_agreement) == (30, 0.6)
    assert judge.compare("Q", "good", "bad").confidence < unfitted
    assert fit == judge.fit(rows, target_agreement=0.6)


@pytest.mark.skipif(sys.platform == "win32", reason="It counts descriptors in /dev/fd.")
@pytest.mark.parametrize("status", [400, 401])
def test_failing_calls_leave_memory_and_descriptors_flat(server, judge, status):
    def fail(times):
        for _ in range(times):
            with pytest.raises(voirdire.VoirdireError):
                judge.compare("Q", "good", "bad")
        server.calls.clear()
        time.sleep(0.05)  # The server closes its own ends.
        gc.collect()
        return len(list(Path("/dev/fd").iterdir())), tracemalloc.get_traced_memory()[0]

    server.model = lambda call: error(status, "No.")
    fail(3)
    tracemalloc.start()
    try:
        before, after = fail(3), fail(20)
    finally:
        tracemalloc.stop()
    assert after[0] <= before[0] + 2
    assert after[1] < before[1] + 100_000
    server.model = fair
    assert judge.compare("Q", "good", "bad").winner == "a"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks safely.")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_and_its_parent_both_go_on(judge):
    def in_child():
        winner = judge.compare("Q", "bad", "good").winner
        judge.close()
        os._exit(int(winner != "b"))

    judge.compare("Q", "good", "bad")
    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    child.start()
    child.join(20)
    assert child.exitcode == 0
    assert judge.compare("Q", "good", "bad").winner == "a"


def test_a_closed_judge_says_so_also_to_a_call_in_flight(server, judge):
    reached = threading.Event()

    async def slow(call):
        reached.set()
        await asyncio.sleep(30)

    server.model = slow
    with ThreadPoolExecutor(1) as pool:
        flying = pool.submit(judge.compare, "Q", "good", "bad")
        reached.wait(10)
        judge.close()
        with pytest.raises(InputError, match="closed"):
            flying.result(10)
    with pytest.raises(InputError, match="closed"):
        judge.compare("Q", "good", "bad")
    with pytest.raises(InputError, match="closed"):
        asyncio.run(judge.grade_async("Q", "good"))


def test_only_a_cap_of_the_users_own_ends_a_judge(server):
    server.model = fair
    with Judge("m", base_url=server.url, price="1000,1000") as judge:
        assert sum(judge.compare("Q", "good", "bad").cost for _ in range(60)) > 12
        assert judge.calls == 120
    with Judge("m", base_url=server.url, max_calls=2) as judge:
        judge.compare("Q", "good", "bad")
        with pytest.raises(ProviderError, match="max-calls 2"):
            judge.compare("Q", "good", "bad")


def test_a_dear_fit_needs_consent_also_after_a_cheap_case(server):
    server.model = fair
    rows = [{"question": n, "answer_a": "good", "answer_b": "bad", "label": "a"} for n in range(99)]
    with Judge("m", base_url=server.url, price="1000,1000") as judge:
        judge.compare("Q", "good", "bad")
        with pytest.raises(InputError, match="yes=True"):
            judge.fit(rows)
