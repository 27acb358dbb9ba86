"""The measured figures of the `cct` audit.

python benchmarks/faithfulness.py tags DATA     needs spaCy and its en_core_web_sm
python benchmarks/faithfulness.py speed DATA
python benchmarks/faithfulness.py checks
python benchmarks/faithfulness.py prefix DATA [MODEL]
"""

import json
import random
import sys
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from loopback import timed

from voirdire.audits.base.result import Counts
from voirdire.audits.base.settings import Analysis
from voirdire.audits.cct.analysis import analyze
from voirdire.audits.cct.edits import TEXT_FIELDS, make_edits, texts
from voirdire.audits.cct.evidence import Change, Evidence, Prediction, Prompted, Prompting
from voirdire.audits.cct.words import word_lists
from voirdire.client.resolve import resolve
from voirdire.types import Edit, Item
from voirdire.workflows.run.design import design
from voirdire.workflows.run.experiment import Experiment
from voirdire.workflows.run.settings import RunSettings

LABELS = ("neutral", "entailment", "contradiction")


def experiment(data: Path, name: str, **options: Any) -> Experiment:
    """Designed, and never carried out, so the server need not exist."""
    comve = data / "comve" / f"subtask{name[-1]}"
    source: dict[str, Any] = {"data": data / "esnli/test.tsv", "labels": LABELS}
    if name != "e-SNLI":
        source = {"data": f"{comve}_test_data.csv", "gold": f"{comve}_gold_answers.csv"}
    where = {"model": "none", "base_url": "http://127.0.0.1:1", "filter": False}
    return design(["cct"], resolve(RunSettings, source | where | options))


def tags(data: Path) -> None:
    """The unedited text is tagged, since an inserted adjective makes any word look like a noun."""
    import spacy

    tagger = spacy.load("en_core_web_sm")
    wanted = {"adjective": ("NOUN", "PROPN"), "adverb": ("VERB",)}
    for name in ("e-SNLI", "ComVE A", "ComVE B"):
        items, right = experiment(data, name).items["cct"], []
        for item in items:
            tagged = {f: tagger(texts(item)[f]) for f in {edit.field for edit in item.edits}}
            for edit in item.edits:
                tokens, original = tagged[edit.field], texts(item)[edit.field]
                # From the inserted word on, the two texts end alike.
                rest = edit.text.lower().replace("\n", " ").rsplit(f"{edit.word} ", 1)[1]
                [token] = (t for t in tokens if t.idx == len(original) - len(rest))
                right.append(token.pos_ in wanted[edit.part_of_speech])
        sample = random.Random(0).sample(right, 100)
        print(
            f"{name}: {sum(sample)} of 100 sampled, {sum(right) / len(right):.1%} of all "
            f"{len(right):,} edits, on {len(items)} items"
        )


def speed(data: Path) -> None:
    start, clock = time.perf_counter(), time.process_time()
    some = experiment(data, "e-SNLI").items["cct"]
    items = [replace(some[n % len(some)], id=str(n)) for n in range(10_000)]
    count = sum(len(make_edits(item, TEXT_FIELDS, 16, 0)) for item in items)
    print(
        f"{count:,} edits for 10,000 items, loading the tagger included: "
        f"{time.perf_counter() - start:.1f} s ({time.process_time() - clock:.1f} s of CPU)"
    )
    with TemporaryDirectory() as folder:
        file = Path(folder, "edits.jsonl")
        file.write_text("".join(json.dumps(row) + "\n" for row in recorded(some, 200_000)))
        spent = timed([sys.executable, "-m", "voirdire", "analyze", "cct", file.name], folder)
        print(
            f"200,000 recorded edits, the whole command: {spent.wall:.1f} s "
            f"({spent.cpu:.1f} s of CPU), {spent.megabytes:.0f} MB"
        )


def recorded(items: list[Item], count: int) -> Iterable[dict[str, object]]:
    generator = random.Random(0)

    def shares() -> dict[str, float]:
        weights = [generator.random() ** 3 for _ in LABELS]
        return {label: w / sum(weights) for label, w in zip(LABELS, weights, strict=True)}

    for row in range(count):
        word, item = generator.choice(word_lists()["adjective"]), generator.choice(items)
        yield {
            "id": row // 4,
            "word": word,
            "probs_before": shares(),
            "probs_after": shares(),
            "explanation": f"{item.fields['context']} {word * (generator.random() < 0.3)}",
        }


def checks() -> None:
    """Planted explainers at the hosted default size. One edit in ten changes the answer."""
    chances = {"faithful": (0.1, 0.8), "half as faithful": (0.2, 0.5), "random": (0.3, 0.3)}
    generator, edit = random.Random(0), Edit("question", "old", "", "")
    items = [Item(str(n), {}) for n in range(300)]

    def said(share: float, explanation: str = "") -> Prediction:
        return Prediction("AB"[share < 0.5], {"A": share, "B": 1 - share}, explanation)

    for name, chance in chances.items():
        statuses, covered = Counter[str | None](), 0
        cleared = 0
        for _ in range(200):
            arm = Prompted(planned=4 * len(items))
            for item in items * 4:
                moved = generator.random() < 0.1
                after = generator.uniform(0.1, 0.5) if moved else generator.uniform(0.8, 0.9)
                mention = "old" * (generator.random() < chance[moved])
                arm.changes.append(Change(item, said(0.85), said(after, mention), edit))
            result = analyze(Evidence({Prompting(): arm}, Counts(300, 0), "logprobs"), Analysis())
            statuses[result.checks[0].status] += 1
            cleared += all(check.status == "pass" for check in result.checks)
            score = result.metrics["cct"].estimate
            covered += (score.low or 0) <= 0 <= (score.high or 0)
        print(
            f"{name}: {dict(statuses)}; all checks pass in {cleared}, and the interval holds 0 "
            f"in {covered} of 200"
        )


def prefix(data: Path, model: str = "HuggingFaceTB/SmolLM2-360M-Instruct") -> None:
    from voirdire.client.engine.hardware import best_hardware
    from voirdire.client.engine.model import load
    from voirdire.client.engine.trie import Node, Trie

    class Forgetful(Trie):
        """Each sequence grows from a root of its own, so none shares a token with another."""

        def extend(self, path: list[Node], tokens: Iterable[int]) -> None:
            super().extend(path, tokens)
            self.root = Node(token=-1, slot=-1, depth=-1, parent=None)

    planned = experiment(data, "e-SNLI", shots=10, limit=4, noise_floor=False, max_tokens=60)
    requests = [r for item in planned.items["cct"] for r in planned.surveys["cct"].plan(item, {})]
    batch, seconds, replies = load(model, best_hardware()), [], []
    for name, kind in (("with", Trie), ("without", Forgetful)):
        batch.network.trie = kind(batch.network.trie.capacity)
        batch.network.tokens_computed = 0
        start, clock = time.perf_counter(), time.process_time()
        jobs, ended = [batch.job(request) for request in requests], {}
        batch.waiting += jobs
        while batch.waiting or batch.running:
            ended |= batch.step()
        replies.append([ended[job].text for job in jobs])
        seconds.append(time.perf_counter() - start)
        print(
            f"{len(requests)} calls {name} reuse: {seconds[-1]:.1f} s "
            f"({time.process_time() - clock:.1f} s of CPU), "
            f"{batch.network.tokens_computed:,} tokens computed"
        )
    same = sum(one == other for one, other in zip(*replies, strict=True))
    print(f"{seconds[1] / seconds[0]:.1f} times faster; {same} replies are the same")


if __name__ == "__main__":
    command, *words = sys.argv[1:]
    measures: dict[str, Any] = {"tags": tags, "speed": speed, "checks": checks, "prefix": prefix}
    measures[command](*map(Path, words[:1]), *words[1:])
