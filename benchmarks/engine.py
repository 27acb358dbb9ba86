"""A whole audit on the embedded engine, beside one `generate` call for each of its requests.

python benchmarks/engine.py [MODEL [SIZE]]

Both times include loading the model. Only ours includes planning, analysis and the report.
"""

import sys
import time
from tempfile import TemporaryDirectory
from typing import Any

from voirdire.client.engine.hardware import best_hardware  # isort: skip  (must precede torch)

import transformers

import voirdire
from voirdire.client.store import RunFolder
from voirdire.types import Record


def audit(name: str, size: str) -> list[Record]:
    with TemporaryDirectory() as out:
        folder = RunFolder(voirdire.audit(model=f"local/{name}", size=size, out=out).folder)
        return list(folder.stored())


def generate(model: Any, tokenizer: Any, record: Record) -> str:
    """A sampled request is made to write as many tokens as the engine did."""
    request, decoding = record.request, record.request.decoding
    continues = request.messages[-1].role == "assistant"
    prompt = tokenizer.apply_chat_template(
        [message.as_chat() for message in request.messages],
        add_generation_prompt=not continues,
        continue_final_message=continues,
        return_tensors="pt",
    ).to(model.device)
    options = {"do_sample": False, "max_new_tokens": decoding.max_tokens}
    if decoding.temperature:
        length = record.reply.usage.completion
        options = {"do_sample": True, "min_new_tokens": length, "max_new_tokens": length}
    elif decoding.stop:
        options |= {"stop_strings": list(decoding.stop), "tokenizer": tokenizer}
    written = model.generate(**prompt, **options)[0, prompt["input_ids"].shape[1] :]
    text = tokenizer.decode(written, skip_special_tokens=True)
    return text[: min((text.index(s) for s in decoding.stop if s in text), default=None)]


def main(name: str = "HuggingFaceTB/SmolLM2-1.7B-Instruct", size: str = "tiny") -> None:
    hardware, start = best_hardware(), time.perf_counter()
    records = audit(name, size)
    ours, start = time.perf_counter() - start, time.perf_counter()
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForCausalLM.from_pretrained(
        name, dtype=hardware.dtype, device_map=hardware.device
    )
    texts = [generate(model, tokenizer, record) for record in records]
    theirs = time.perf_counter() - start
    same = [
        text == record.reply.text
        for text, record in zip(texts, records, strict=True)
        if not record.request.decoding.temperature
    ]
    written = sum(record.reply.usage.completion for record in records)
    print(
        hardware.describe(), f"{len(records)} calls, {written / ours:.0f} tokens written a second"
    )
    print(f"engine {ours:.1f} s, generate {theirs:.1f} s: {theirs / ours:.1f} times faster")
    print(f"{sum(same)} of {len(same)} greedy replies are the same text")


if __name__ == "__main__":
    main(*sys.argv[1:])
