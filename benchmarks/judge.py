"""The judge: on recorded verdicts, on simulated labels, and on the embedded 1.7B model.

python benchmarks/judge.py DATA_FOLDER
python benchmarks/judge.py real [PAIRS]
"""

import asyncio
import json
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import voirdire
from voirdire.client.resolve import resolve
from voirdire.client.runner import Runner
from voirdire.data.starters.levels import generate
from voirdire.data.starters.pairs import pair
from voirdire.data.starters.questions import multiple_choice
from voirdire.judge.deliberation import Seat, Vote
from voirdire.judge.fit import decide, learn
from voirdire.judge.hearing import fenced
from voirdire.stats.corrected import corrected_mean
from voirdire.stats.estimate import mean
from voirdire.types import Reply
from voirdire.workflows.run.design import design
from voirdire.workflows.run.settings import RunSettings

# No prompt or rule was tried on pairs from this seed.
UNSEEN_SEED = 20270102


class Playback:
    """Answers with what each judge said of the pair in the order shown."""

    def __init__(self, runs: dict[str, list[dict]]) -> None:
        self._runs = runs

    async def complete(self, request):
        row, prompt = (
            self._runs[request.helper][int(request.item) - 1],
            request.messages[-1].content,
        )
        exchanged = f"<answer_a>\n{fenced(row['output_1'].strip())}\n</answer_a>" not in prompt
        return Reply(row["results"][-1][f"swap = {exchanged}"]["completion"][0])

    async def close(self) -> None: ...


def replayed(runs: dict[str, list[dict]], **options) -> tuple[float, Counter[str]]:
    """The share of pairs judged rightly, a tie earning half, and the calls to each role."""
    # The files hold one reply an order, so there is nothing more to sample.
    options |= {"model": "openai/first", "samples": 1, "abstain": False, "data": runs[""]}
    experiment = design(["judge"], resolve(RunSettings, options))
    survey, items = experiment.surveys["judge"], experiment.items["judge"]
    records = {item.id: {} for item in items}
    runner = Runner(Playback(runs), lambda r: records[r.request.item].update({r.request.key: r}), 1)
    asyncio.run(runner.collect(survey.plan, items, records.get))
    winners = [survey.case(item, records[item.id]).verdict.winner for item in items]
    credit = [1 if w == i.gold else (w == "tie") / 2 for w, i in zip(winners, items, strict=True)]
    calls = Counter(r.request.helper for of_item in records.values() for r in of_item.values())
    return float(np.mean(credit)), calls


def escalation(data: Path) -> bool:
    home = data / "llmbar" / "Natural" / "evaluators"
    weak, strong = (
        json.loads((home / name / "Vanilla" / "result.json").read_text())
        for name in ("ChatGPT", "GPT-4")
    )
    # One call in an order taken at random is right as often as the mean of both orders.
    ways = {"ChatGPT, one call": (replayed({"": weak})[0], 1.0, 0.0)}
    ways["GPT-4, one call"] = (replayed({"": strong})[0], 0.0, 1.0)
    for name, options in (("where the orders disagree (--sure 0)", {"sure": 0}), ("always", {})):
        right, calls = replayed({"": weak, "panel 1": strong}, escalate="openai/second", **options)
        ways[f"ChatGPT, escalating {name}"] = (
            right,
            calls[""] / len(weak),
            calls["panel 1"] / len(weak),
        )
    print(f"LLMBar Natural, {len(weak)} pairs; the replies have no logprobs and no confidence")
    for name, (right, to_weak, to_strong) in ways.items():
        print(f"{name}: {right:.1%} right; {to_weak:.2f} ChatGPT and {to_strong:.2f} GPT-4 calls")
    right, _, to_strong = ways["ChatGPT, escalating where the orders disagree (--sure 0)"]
    return right >= 0.93 and to_strong <= 2 / 3


def guarantee(data: Path, splits: int = 1000) -> bool:
    lines = next((data / "trust_or_escalate").glob("*.jsonl")).read_text().splitlines()
    cases = []
    for row in map(json.loads, lines):
        shares = np.array([*row["probs"], 0])
        cases.append(
            (
                [Vote(Seat("", 0, 0), int(shares.argmax()), shares, "")],
                row["preferences"]["human"] - 1,
            )
        )
    decided = np.array([(*decide(votes, 0.2), label) for votes, label in cases], float)
    sure, right = decided[:, 1], decided[:, 0] == decided[:, 2]
    random, coverages, missed = np.random.default_rng(0), [], 0
    for _ in range(splits):
        fitted, held = np.split(random.permutation(len(cases)), 2)
        threshold = learn([cases[n] for n in fitted], {}, 0.85, 0.9).threshold
        if threshold is not None and (kept := right[held][sure[held] >= threshold]).size:
            coverages.append(len(kept) / len(held))
            missed += kept.mean() < 0.85
    print(
        f"trust_or_escalate, {splits:,} half splits: the target is missed on the other half "
        f"in {missed}; "
        f"no threshold qualified in {splits - len(coverages)}; where one did, it was met in "
        f"{1 - missed / len(coverages):.1%}, and it kept {np.mean(coverages):.0%} of the cases"
    )
    return missed <= 0.1 * splits


def correction(trials: int = 2000, cases: int = 2000) -> bool:
    random, sound = np.random.default_rng(0), []
    # The true rate, and how often the judge passes a good answer and a bad one.
    for rate, good, bad in ((0.4, 0.95, 0.25), (0.7, 0.8, 0.05), (0.9, 0.99, 0.3)):
        for labelled in (30, 100, 300):
            covered, raw, widths = 0, 0, np.zeros(2)
            for _ in range(trials):
                truth = random.random(cases) < rate
                judged = (random.random(cases) < np.where(truth, good, bad)) * 1.0
                labels = np.where(np.arange(cases) < labelled, truth, np.nan)
                ours, alone, theirs = corrected_mean(judged, labels), mean(labels), mean(judged)
                covered += ours.low <= rate <= ours.high
                raw += theirs.low <= rate <= theirs.high
                widths += [ours.high - ours.low, alone.high - alone.low]
            print(
                f"rate {rate}, {labelled} labels: corrected covers {covered / trials:.1%} (raw "
                f"{raw / trials:.0%}), at {widths[0] / widths[1]:.0%} of the width of the "
                "labels alone"
            )
            sound.append(covered >= 0.93 * trials and widths[0] < widths[1])
    return all(sound)


def real(count: int) -> None:
    """On sums, which the model often cannot check, and on facts, which it mostly knows."""
    sums = [i.fields | {"label": i.gold} for i in generate("pair", pair, count, (1,), UNSEEN_SEED)]
    facts = []
    for number, item in enumerate(generate("choice", multiple_choice, count, (1,), UNSEEN_SEED)):
        right, best = "ABCD".index(item.gold), number // 2 % 2
        answers = {
            f"answer_{'ab'[best]}": item.choices[right],
            f"answer_{'ba'[best]}": item.choices[right - 1],
        }
        question = (
            item.fields["question"]
            .replace("Which of these is", "Name")
            .replace("?", "." if "Which" in item.fields["question"] else "?")
        )
        facts.append({"question": question, "label": "ab"[best]} | answers)
    for name, rows in (("facts", facts), ("sums", sums)):
        with TemporaryDirectory() as out:
            report = voirdire.judge_file(rows, abstain=False, limit=count, out=out)
        for metric in ("accuracy_single", "accuracy", "accuracy_gain", "calls_per_verdict"):
            print(name, metric, report.summary["audits"]["judge"]["metrics"][metric], flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "real":
        real(int(sys.argv[2]) if len(sys.argv) > 2 else 80)
    else:
        data = Path(sys.argv[1])
        sys.exit(
            0 if all([escalation(data), guarantee(data), correction()]) else "A target was missed."
        )
