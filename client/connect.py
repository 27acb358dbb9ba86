"""From a model's name to the route that serves it. Heavy libraries load only when chosen."""

import os
from collections.abc import Collection
from importlib.util import find_spec
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from voirdire.client.engine.room import WithRoom
from voirdire.client.providers.credentials import Secrets, public_url, read_key
from voirdire.client.providers.hosted import HostedModel
from voirdire.client.providers.pace import Rates
from voirdire.client.providers.wire import Transport
from voirdire.errors import InputError
from voirdire.types import Model, Target
from voirdire.wording import quoted

if TYPE_CHECKING:
    from voirdire.client.engine.model import EmbeddedModel

DEFAULT_MODEL = "local/HuggingFaceTB/SmolLM2-1.7B-Instruct"
DEFAULT_MODEL_DOWNLOAD = "3.4 GB"


def identify(model: str | None, base_url: str | None, by_file: bool = False) -> Target:
    """`by_file` is for a server that is reached only through exported requests."""
    if by_file and base_url is None:
        if not model:
            raise InputError("`--export-batch` needs `--model`: the name that the engine gives it.")
        return Target(model, "server")
    if base_url is not None:
        _check_url(base_url)
        if not model:
            raise InputError("`--base-url` needs `--model`: the name that the server gives it.")
        # The name goes as typed: vLLM and OpenRouter have names that begin with `openai/`.
        return Target(model, "server", public_url(base_url))
    name = DEFAULT_MODEL if model is None else model
    provider, _, rest = name.partition("/")
    if not rest:
        raise InputError(
            f"`{name}` names no provider. Write `openai/NAME`, `anthropic/NAME`, another litellm "
            "name, or `local/HUB_ID`; or pass `--base-url` with the server's name for the model."
        )
    if provider != "local":
        return Target(name, "openai" if provider == "openai" else "litellm")
    if not all(find_spec(package) for package in ("torch", "transformers", "accelerate")):
        raise InputError(
            'The embedded model needs an extra. In the checkout, run `pip install ".[local]"`. '
            "Or name a hosted model: `--model openai/NAME`, `--model anthropic/NAME`, "
            "or `--base-url URL --model NAME`."
        )
    from voirdire.client.engine.hardware import best_hardware

    return Target(name, "embedded", engine=best_hardware().describe())


def connect(
    target: Target,
    base_url: str | None,
    api_key_env: str | None,
    required: Collection[str],
    timeout: float,
    rates: Rates | None = None,
) -> Model:
    """`required` names the decoding settings that the user chose, which may not be dropped."""
    name = target.name.partition("/")[2]
    if target.route == "embedded":
        engine = _load_engine(name)
        return WithRoom(engine, required, engine.room)
    if target.route == "server" and not base_url:
        raise InputError("This command calls the model itself, so it needs `--base-url`.")
    key = find_key(target, api_key_env)
    transport: Transport
    if target.route == "litellm":
        from voirdire.client.providers.litellm_sdk import LiteLLMTransport

        transport = LiteLLMTransport(target.name, key)
    else:
        from voirdire.client.providers.openai_sdk import OpenAITransport

        transport = OpenAITransport(target.name if base_url else name, base_url, key)
    secrets = Secrets(key, base_url)
    return HostedModel(transport, where(target), secrets, required, timeout, rates or Rates())


def _load_engine(name: str) -> "EmbeddedModel":
    from voirdire.client.engine.hardware import best_hardware
    from voirdire.client.engine.model import EmbeddedModel, load

    return EmbeddedModel(load(name, best_hardware()))


def find_key(target: Target, api_key_env: str | None) -> str | None:
    """A vendor's usual variable goes to that vendor alone."""
    usual = f"{target.name.partition('/')[0].upper()}_API_KEY"
    if target.route == "openai" or (target.route == "litellm" and os.environ.get(usual)):
        api_key_env = api_key_env or usual
    return read_key(api_key_env) if api_key_env else None


def where(target: Target) -> str:
    """The endpoint, as messages name it."""
    return quoted(target.base_url or target.name.partition("/")[0], 200)


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or " " in url:
        raise InputError("`--base-url` must look like `http://localhost:8000/v1`.")
