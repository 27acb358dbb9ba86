"""Whether the engine can run a model, told from its config before any weights are fetched."""

import shlex
from typing import Any

from voirdire.client.engine.hardware import Hardware  # isort: skip  (must precede torch)

import psutil
import torch
import transformers

from voirdire.errors import InputError

_PLAIN_LAYERS = {"full_attention", "sliding_attention"}
# The cache and the activations, beside the weights.
_OVERHEAD = 1.1


def refusal(name: str, cause: str) -> InputError:
    word = shlex.quote(name)
    return InputError(
        f"The embedded engine cannot run `{name}`: {cause}. Serve it with "
        f"`vllm serve {word} --host 127.0.0.1`, and pass "
        f"`--base-url http://127.0.0.1:8000/v1 --model {word}`."
    )


def obstacle(config: Any, hardware: Hardware) -> str | None:
    text = config.get_text_config()
    if any(getattr(part, "quantization_config", None) for part in (config, text)):
        return "its weights are quantised"
    kinds = set(getattr(text, "layer_types", None) or ())
    if "chunked_attention" in kinds or getattr(text, "attention_chunk_size", None):
        return "it uses chunked attention"
    hybrid = "it has layers other than ordinary or sliding-window attention"
    if kinds - _PLAIN_LAYERS:
        return hybrid
    with torch.device("meta"):
        shell = transformers.AutoModelForCausalLM.from_config(config, trust_remote_code=False)  # type: ignore[no-untyped-call]
    if any(isinstance(module, torch.nn.Conv1d) for module in shell.modules()):
        return hybrid
    if any("sink" in name for name, _ in shell.named_parameters()):
        return "it uses attention sinks"
    needed = _OVERHEAD * shell.num_parameters() * hardware.dtype.itemsize
    if needed > (free := free_memory(hardware)):
        return f"it needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free"
    return None


def free_memory(hardware: Hardware) -> int:
    if hardware.device == "cuda":
        return torch.cuda.mem_get_info()[0]
    return int(psutil.virtual_memory().available)
