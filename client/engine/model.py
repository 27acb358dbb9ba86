"""The embedded engine as a `Model`: loading, and the bridge from asyncio to its thread."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from voirdire.client.engine.hardware import Hardware  # isort: skip  (must precede torch)

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from jinja2 import TemplateError

from voirdire.client.engine.admission import obstacle, refusal
from voirdire.client.engine.batch import Batch, Generation
from voirdire.client.engine.chat import template_options
from voirdire.errors import InputError, ProviderError
from voirdire.types import Failure, Reply, Request
from voirdire.wording import quoted

# Each token attends over the whole cache, so a larger one costs time as well as memory.
_CACHE_TOKENS = {"cpu": 4096, "mps": 8192, "cuda": 32768}


def load(name: str, hardware: Hardware, extras: dict[str, Any] | None = None) -> Batch:
    """Load a hub id or a folder. No code from the model's repository is run."""
    folder = Path(name).expanduser()
    source = str(folder) if folder.is_dir() else name
    transformers.logging.set_verbosity(logging.ERROR)
    try:
        settings = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
        if cause := obstacle(settings, hardware):
            raise refusal(name, cause)
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        if not tokenizer.chat_template:
            raise InputError(f"`{name}` has no chat template. Name an instruction-tuned model.")
        options = template_options(str(tokenizer.chat_template), extras or {})
        model = transformers.AutoModelForCausalLM.from_pretrained(
            source, dtype=hardware.dtype, device_map=hardware.device, trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"Cannot load `{name}` from a folder or the model hub: {cause}") from None
    # The hub's cache keeps each revision in a folder named for its commit.
    config = None if folder.is_dir() else try_to_load_from_cache(name, "config.json")
    served = f"{name}@{Path(config).parent.name}" if isinstance(config, str) else name
    return Batch(model, tokenizer, served, _capacity(model), options)


def _capacity(model: Any) -> int:
    tokens = _CACHE_TOKENS[model.device.type]
    if model.device.type != "cuda":
        return tokens
    config = model.config.get_text_config()
    heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
    width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    per_token = 2 * config.num_hidden_layers * heads * width * model.dtype.itemsize
    return int(max(1024, min(tokens, torch.cuda.mem_get_info()[0] // 2 // per_token)))


class EmbeddedModel:
    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        # The longest reply that it may be given unasked. More would grow the cache in memory.
        self.room = batch.network.trie.capacity // 2
        self._arrivals: list[Generation] = []
        self._replies: dict[Generation, asyncio.Future[Reply]] = {}
        self._thread = ThreadPoolExecutor(1, "voirdire-engine")
        self._driver: asyncio.Task[None] | None = None

    async def complete(self, request: Request) -> Reply | Failure:
        try:
            job = self._batch.job(request)
        except TemplateError as error:
            raise InputError(
                f"The model's chat template refuses the prompt: {quoted(error, 1000)}"
            ) from None
        if isinstance(job, Failure):
            return job
        self._arrivals.append(job)
        self._replies[job] = asyncio.get_running_loop().create_future()
        if self._driver is None or self._driver.done():
            self._driver = asyncio.create_task(self._drive())
        return await self._replies[job]

    async def close(self) -> None:
        if self._driver:
            self._driver.cancel()
        self._thread.shutdown(wait=False)

    async def _drive(self) -> None:
        loop = asyncio.get_running_loop()
        try:
            while self._replies:
                # Lets the follow-ups of the replies just delivered join this step.
                await asyncio.sleep(0.001)
                self._batch.waiting += self._arrivals
                self._arrivals.clear()
                ended = await loop.run_in_executor(self._thread, self._batch.step)
                for job, reply in ended.items():
                    if not (future := self._replies.pop(job)).cancelled():
                        future.set_result(reply)
        except Exception as error:
            # Out of memory, mostly. No caller may be left waiting.
            failure = ProviderError(f"The embedded engine failed: {quoted(error, 1000)}")
            for future in self._replies.values():
                if not future.done():
                    future.set_exception(failure)
