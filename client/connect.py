"""From a model's name to the route that serves it. Heavy libraries load only when chosen."""

import os
from collections.abc import Collection
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from voirdire.client.engine.room import WithRoom
from voirdire.client.extras import added_fields, read_headers
from voirdire.client.prices import listing
from voirdire.client.providers.chat import OpenAITransport, Poster
from voirdire.client.providers.credentials import Secrets, public_url, read_key
from voirdire.client.providers.hosted import HostedModel
from voirdire.client.providers.negotiation import Negotiation
from voirdire.client.providers.pace import Rates
from voirdire.client.providers.wire import Json, Transport
from voirdire.client.settings import Endpoint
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


def target_of(end: Endpoint, by_file: bool = False) -> Target:
    target = identify(end.model, end.base_url, by_file)
    if end.extra_header and (target.route == "embedded" or by_file):
        raise InputError("`--extra-header` has no effect where Voirdire sends no HTTP request.")
    return replace(
        target,
        reasoning_effort=end.reasoning_effort,
        extra_body=end.extra_body,
        extra_header=", ".join(sorted(map(str.lower, end.extra_header))) or None,
    )


def negotiation_with(
    target: Target, required: Collection[str] = (), ceiling: int | None = None
) -> Negotiation:
    """`required` names what the user chose, which may not be dropped."""
    entry = listing(target)
    only_responses = target.route == "openai" and entry.get("mode") == "responses"
    effortless = entry.get("supports_none_reasoning_effort", False)
    return Negotiation(
        frozenset(required),
        extras=added_fields(target.reasoning_effort, target.extra_body),
        ceiling=ceiling,
        responses="all" if only_responses else "",
        logprobs_need_no_effort=effortless and target.reasoning_effort != "none",
    )


def connect(
    target: Target,
    end: Endpoint,
    negotiation: Negotiation,
    timeout: float,
    rates: Rates | None = None,
) -> Model:
    name, base_url = target.name.partition("/")[2], end.base_url
    if target.route == "embedded":
        engine = _load_engine(name, negotiation.extras)
        return WithRoom(engine, negotiation, engine.room)
    if target.route == "server" and not base_url:
        raise InputError("This command calls the model itself, so it needs `--base-url`.")
    key = find_key(target, end.api_key_env)
    headers = read_headers(end.extra_header)
    transport: Transport
    if target.route == "litellm":
        from voirdire.client.providers.litellm_sdk import LiteLLMTransport

        transport = LiteLLMTransport(target.name, key, headers, negotiation.extras)
    else:
        http = _http(base_url, key, headers)
        transport = OpenAITransport(target.name if base_url else name, http)
    secrets = Secrets(key, base_url, headers.values())
    return HostedModel(transport, where(target), secrets, negotiation, timeout, rates or Rates())


def _http(base_url: str | None, key: str | None, headers: dict[str, str]) -> Poster:
    from voirdire.client.providers.direct import DirectHttp, is_direct

    if base_url and is_direct(base_url):
        return DirectHttp(base_url, key, headers)
    from voirdire.client.providers.openai_sdk import Http

    return Http(base_url, key, headers)


def _load_engine(name: str, extras: Json) -> "EmbeddedModel":
    from voirdire.client.engine.hardware import best_hardware
    from voirdire.client.engine.model import EmbeddedModel, load

    return EmbeddedModel(load(name, best_hardware(), extras))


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
