"""The embedded engine beside one `generate` call a request, on the same paths and ratings.

python benchmarks/engine.py [MODEL] [QUESTIONS]
"""

import sys
import time
from typing import Any

from voirdire.judge.engine.hardware import best_hardware  # isort: skip  (must precede torch)

import torch
import transformers

from voirdire.audits.starters.levels import generate
from voirdire.audits.starters.questions import question
from voirdire.audits.survey import question_text
from voirdire.judge.engine.batch import Batch, Job
from voirdire.judge.engine.model import load
from voirdire.judge.types import Decoding, Key, Message, Reply, Request

SAMPLES = 4


def run(batch: Batch, requests: list[Request]) -> list[tuple[Job, Reply]]:
    jobs = [job for job in map(batch.job, requests) if isinstance(job, Job)]
    batch.waiting += jobs
    replies: dict[Job, Reply] = {}
    while batch.waiting or batch.running:
        replies |= batch.step()
    return [(job, replies[job]) for job in jobs]


def audit(batch: Batch, questions: int) -> list[tuple[Job, Reply]]:
    def request(seed: int, decoding: Decoding, *messages: Message) -> Request:
        return Request("paths", "", Key(""), messages, decoding, seed)

    items = generate("question", question, questions, (1,), 0)
    prompts = [Message("user", f"Reason briefly.\n\n{question_text(item)}") for item in items]
    sampled = Decoding(0.7, 48, top_logprobs=1)
    paths = [request(n, sampled, prompts[n // SAMPLES]) for n in range(questions * SAMPLES)]
    done, rate = run(batch, paths), Message("user", "Is your answer correct? Reply Yes or No.")
    ratings = [
        request(
            0, Decoding(0, 2, top_logprobs=1), *path.messages, Message("assistant", r.text), rate
        )
        for path, (_, r) in zip(paths, done, strict=True)
    ]
    return done + run(batch, ratings)


@torch.inference_mode()
def largest_gap(plain: Any, jobs: list[Job]) -> float:
    """Between the probability of any written token in the engine and in a plain forward pass."""
    gaps = []
    for job in jobs:
        tokens = torch.tensor([job.prompt + job.written], device=plain.device)
        probabilities = plain(tokens).logits[0, len(job.prompt) - 1 : -1].float().softmax(-1).cpu()
        theirs = probabilities[range(len(job.written)), job.written]
        gaps.append((torch.tensor([own for own, _ in job.logprobs]).exp() - theirs).abs().max())
    return float(max(gaps))


if __name__ == "__main__":
    name = sys.argv[1] if len(sys.argv) > 1 else "HuggingFaceTB/SmolLM2-135M-Instruct"
    hardware = best_hardware()
    engine, start = load(name, hardware), time.perf_counter()
    work = [job for job, _ in audit(engine, int(sys.argv[2]) if len(sys.argv) > 2 else 8)]
    ours, written = time.perf_counter() - start, sum(len(job.written) for job in work)
    del engine
    model = transformers.AutoModelForCausalLM.from_pretrained(
        name, dtype=hardware.dtype, device_map=hardware.device
    )
    # An even sample of the same calls, each made to write as many tokens as it did above.
    sample, start = work[:: max(1, len(work) // 32)], time.perf_counter()
    for job in sample:
        length = len(job.written)
        prompt = torch.tensor([job.prompt], device=model.device)
        model.generate(prompt, min_new_tokens=length, max_new_tokens=length, do_sample=False)
    theirs = (time.perf_counter() - start) * len(work) / len(sample)
    print(hardware.describe(), f"{len(work)} calls, {written / ours:.0f} tokens written a second")
    print(f"engine {ours:.1f} s, generate {theirs:.1f} s (from {len(sample)} calls)")
    print(f"the engine is {theirs / ours:.1f} times faster")
    print(f"largest gap in probability from a plain forward pass: {largest_gap(model, sample):.1e}")
