"""`--batch` at both vendors, and rounds through files."""

import asyncio
import json
from pathlib import Path

import fake_models
import faults
import pytest
from aiohttp import web
from fake_batches import EXPIRED, result_line
from fake_server import Call, Say, completion, error

import voirdire
from voirdire import IncompleteRunError, InputError, ProviderError
from voirdire.client.batches import vendor as rounds

RUNNING = {"status": "in_progress", "processing_status": "in_progress"}


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(rounds, "FIRST_POLL", 0.001)


def test_batches_give_the_same_results_at_half_the_price(server, vendor, key):
    server.model = faults.by_prompt(fake_models.solver())
    options = {"limit": 12, "samples": 2, "price": "1,5", **vendor}
    live = voirdire.audit("calibration", **options).summary
    server.calls.clear()
    server.batches.polled = lambda b: (
        web.json_response(RUNNING) if server.batches.polls % 2 else None
    )
    batched = voirdire.audit("calibration", batch=True, **options).summary
    assert batched["audits"]["calibration"]["metrics"] == live["audits"]["calibration"]["metrics"]
    direct = {call.number for call in server.calls if not call.path.endswith("batches")}
    answered = (batched["cost"] - live["cost"] / 2) / (150e-6 / 2)
    assert 1 <= round(answered) <= len(direct) <= 3  # The first of each form, at its full price.
    assert all(key in str(call.headers) for call in server.calls)
    full, half = (voirdire.dry_run("calibration", batch=b, **options).cost for b in (False, True))
    assert half == pytest.approx(full / 2)


def test_expired_and_failed_rows_are_sent_again_and_a_rejected_one_is_not(server, audit, vendor):
    odd = {1: EXPIRED, 2: error(500, "oops"), 3: error(400, "prompt is too long")}
    server.model = lambda call: odd.get(call.number, "[[A]]")
    counts = audit("pairwise", limit=4, batch=True, **vendor)["counts"]
    assert (counts["failed"], len(server.calls)) == (1, counts["calls"] + 2)


def test_rows_that_always_expire_leave_the_run_incomplete(server, audit, vendor):
    server.model = lambda call: "[[A]]" if call.number < 3 else EXPIRED
    with pytest.raises(IncompleteRunError, match="failed after every retry"):
        audit("pairwise", limit=2, batch=True, **vendor)
    assert len(server.batches.created) == 3


def test_a_batch_whose_answer_was_lost_is_found_and_not_paid_for_twice(server, audit, vendor):
    audit("pairwise", limit=2, batch=True, **vendor)  # Another run's, of the same size.
    server.batches.created.clear()
    server.calls.clear()
    refusals = iter([error(500, "it never arrived")])
    server.batches.before_creating = lambda body: next(refusals, None)
    server.batches.after_creating = lambda batch: error(504, "it did arrive")
    counts = audit("pairwise", limit=2, batch=True, **vendor)["counts"]
    assert (len(server.batches.created), len(server.calls)) == (1, counts["calls"])


@pytest.mark.parametrize("moment", ["after_creating", "polled"])
def test_a_restart_picks_the_batch_up(server, audit, vendor, moment):
    options = {"limit": 2, "out": "run", **vendor}
    audit("pairwise", batch=True, **options | {"out": "earlier"})
    server.model = lambda call: "[[B]]"

    async def cut_off():
        task = asyncio.create_task(voirdire.audit_async("pairwise", batch=True, **options))
        cancel = task.get_loop().call_soon_threadsafe
        setattr(server.batches, moment, lambda batch: cancel(task.cancel) and error(500, "gone"))
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cut_off())
    setattr(server.batches, moment, lambda batch: None)
    with pytest.raises(InputError, match="Pass `--batch`"):
        audit("pairwise", **options)
    with pytest.raises(InputError, match="other settings"):
        audit("pairwise", batch=True, system="Hi", **options)
    found = audit("pairwise", batch=True, **options)
    assert found["metrics"]["first_position_rate"]["value"] == 0
    assert len(server.batches.created) == 2
    assert not list(Path("run/batches").iterdir())


def test_a_refused_parameter_is_learned_from_the_rows(server, audit, routes):
    server.model = lambda c: (
        error(400, "'temperature' is fixed") if "temperature" in c.body else "A"
    )
    found = audit("pairwise", limit=2, batch=True, **routes["openai"])
    assert "The model refused `temperature`, so it was not sent." in found["notes"]
    assert found["counts"]["failed"] == 0


def test_a_batch_too_large_for_the_queue_is_split_and_a_cancelled_one_stops(server, audit, routes):
    full = {"status": "failed", "errors": {"data": [{"code": "token_limit_exceeded"}]}}
    server.batches.polled = lambda b: web.json_response(full) if b["id"] == "batch_0" else None
    assert audit("pairwise", limit=2, batch=True, **routes["openai"])["counts"]["failed"] == 0
    server.batches.created.clear()
    server.batches.polled = lambda batch: web.json_response({"status": "cancelled"})
    with pytest.raises(ProviderError, match="cancelled"):
        audit("pairwise", limit=2, batch=True, **routes["openai"])
    assert len(server.batches.created) == 1


@pytest.mark.parametrize("cap", [{"max_calls": 7}, {"max_cost": 0.004}])
def test_caps_hold_for_batches(server, vendor, cap):
    options = {"limit": 30, "price": "1,5", "max_tokens": 20, "batch": True, **vendor, **cap}
    with pytest.raises(IncompleteRunError, match="Reached") as stop:
        voirdire.audit("pairwise", **options)
    assert 0 < len(server.calls) == stop.value.report.summary["calls"] <= cap.get("max_calls", 53)


def test_a_route_without_batches_is_refused():
    with pytest.raises(InputError, match="`--batch` is for"):
        voirdire.dry_run("pairwise", model="gemini/gemini-2.5-flash", batch=True)


def test_a_vote_in_batches_waits_for_an_expired_path(server, routes):
    server.model = lambda call: EXPIRED if call.number == 1 else "Answer: 4"
    answer = voirdire.ask("How many?", batch=True, **routes["openai"])
    assert (answer.answer, answer.paths, answer.settled) == ("4", 3, True)


def run_batch(model):
    """What `vllm run-batch -i requests.jsonl -o results.jsonl` does."""
    results = []
    for line in map(json.loads, Path("requests.jsonl").read_text().splitlines()):
        assert (line["url"], line["body"]["model"]) == ("/v1/chat/completions", "org/model")
        said = model(Call(line["body"], {}, 0, {}))
        if isinstance(said, str | Say):
            said = completion(Say(said) if isinstance(said, str) else said, line["body"])
        results.append(json.dumps(result_line(line, said)) + "\n")
    Path("results.jsonl").write_text("".join(reversed(results)))


BY_FILE = ("--model", "org/model", "--out", "run", "--export-batch", "requests.jsonl")


def test_exported_rounds_give_the_results_of_a_live_run(server, audit, cli):
    server.model = model = fake_models.solver()
    live = audit("calibration", limit=30, samples=2)
    words = ("audit", "calibration", "--limit", 30, "--samples", 2, "--json", *BY_FILE)
    assert cli(*words).exit_code == 3
    first = Path("requests.jsonl").read_text()
    assert "--import-batch" in cli(*words).stderr
    assert Path("requests.jsonl").read_text() == first
    run_batch(model)
    assert cli(*words, "--import-batch", "results.jsonl").exit_code == 3
    assert "earlier round" in cli(*words, "--import-batch", "results.jsonl").stderr
    run_batch(model)
    done = cli(*words, "--import-batch", "results.jsonl")
    assert json.loads(done.stdout)["audits"]["calibration"]["metrics"] == live["metrics"]
    assert done.exit_code == 0


def test_missing_rows_are_exported_again_and_rejected_ones_are_not(cli):
    words = ("audit", "pairwise", "--limit", 3, "--json", *BY_FILE)
    cli(*words)
    replies = iter([error(400, "This model's maximum context length is 10 tokens.")])
    run_batch(lambda call: next(replies, "[[A]]"))
    lines = Path("results.jsonl").read_text().splitlines(keepends=True)
    Path("part.jsonl").write_text("".join(lines[1:]) + lines[0][:30])
    assert cli(*words, "--import-batch", "part.jsonl").exit_code == 3
    assert len(Path("requests.jsonl").read_text().splitlines()) == 1
    done = cli(*words, "--import-batch", "results.jsonl")
    assert (done.exit_code, json.loads(done.stdout)["audits"]["pairwise"]["counts"]["failed"]) == (
        0,
        1,
    )


def test_replies_that_were_cut_off_in_their_reasoning_count_in_the_cost(server, routes):
    cut = Say("<think>Hm", finish="length")
    server.model = lambda call: "[[A]]" if call.body["max_tokens"] > 5000 else cut
    options = {"limit": 1, "probes": "none", "repeats": 1, "price": "1,5", **routes["openai"]}
    cost = voirdire.audit("pairwise", batch=True, **options).summary["cost"]
    assert len(server.calls) == 3  # Two direct calls, and a row.
    assert cost == pytest.approx(2.5 * (100 * 1 + 10 * 5) / 1e6)
