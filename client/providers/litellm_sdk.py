"""Every other provider, through `litellm`."""

import os
import re

# Or importing litellm fetches a price list and loads a `.env` file.
os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "true")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
# Its own log lines can quote a key that a server echoed.
os.environ.setdefault("LITELLM_LOG", "CRITICAL")

import warnings
from collections.abc import Collection, Mapping
from typing import Any

import litellm
from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

from voirdire.client.providers.caching import CacheMarks
from voirdire.client.providers.faults import CallError
from voirdire.client.providers.responses import RESPONSES
from voirdire.client.providers.wire import Json
from voirdire.errors import InputError

litellm.suppress_debug_info = True
# pydantic remarks on litellm's own types, which a user can do nothing about.
warnings.filterwarnings("ignore", "Items? .* on TypedDict class", UserWarning)
sdk: Any = litellm

# These routes are known to take a client of ours. Many others fail if they are given one.
_OWN_CLIENT = (
    "anthropic", "deepseek", "fireworks_ai", "gemini", "groq", "hosted_vllm", "mistral",
    "openrouter", "together_ai", "xai",
)  # fmt: skip
# litellm gives up after ten minutes by itself, but the time limit is the caller's.
_NO_TIMEOUT = 86_400
_UNREAD = re.compile(
    "Unable to get json response|Error converting to valid response|Server disconnected"
    "|Response payload is not completed|Connection reset"
)


class LiteLLMTransport:
    def __init__(
        self, model: str, key: str | None, headers: Mapping[str, str], extra: Collection[str]
    ) -> None:
        """`extra` names the fields of a body that the user added."""
        self._model, self._key = model, key
        self._headers, self._extra = headers, extra
        self._marks = CacheMarks() if "claude" in model else None
        provider = model.partition("/")[0]
        if provider not in sdk.provider_list:
            raise InputError(
                f"`{model}` names no known provider. Write `openai/NAME`, `anthropic/NAME`, "
                "another litellm name, or `local/HUB_ID`; or pass `--base-url`."
            )
        # Cloud providers also find credentials in profiles, so only a plain key is required.
        missing = sdk.validate_environment(model, api_key=key)["missing_keys"]
        if missing and all(name.endswith("_API_KEY") for name in missing):
            raise InputError(f"No API key for `{model}`: set `{missing[0]}`.")
        # A redirect would send the prompts and the key to a host that the user did not choose.
        own = provider in _OWN_CLIENT
        self._client: Any = AsyncHTTPHandler(follow_redirects=False) if own else None
        self._allowed = None
        if provider == "gemini":
            # litellm's table says no, although it translates the parameter. The model may decide.
            self._allowed = ["top_logprobs"]
        elif provider in sdk.openai_compatible_providers:
            # Or many of these drop our 0, and retry twice where no cap can see it.
            self._allowed = ["max_retries"]

    async def send(self, body: Json) -> object:
        body, extra = parted(body, self._extra)
        model = self._model
        if body.pop(RESPONSES, False):
            model = model.replace("/", "/responses/", 1)
        if self._marks:
            body["messages"] = self._marks.marked(body["messages"])
        if extra:
            body["extra_body"] = extra
        if self._headers:
            body["extra_headers"] = dict(self._headers)
        try:
            response = await sdk.acompletion(
                model=model,
                api_key=self._key,
                num_retries=0,
                max_retries=0,
                drop_params=False,
                timeout=_NO_TIMEOUT,
                client=self._client,
                allowed_openai_params=self._allowed,
                **body,
            )
        except Exception as error:
            raise call_error(error) from None
        return response.model_dump(warnings=False)

    async def close(self) -> None:
        await (self._client.close() if self._client else sdk.close_litellm_async_clients())


def parted(body: Json, extra: Collection[str]) -> tuple[Json, Json]:
    """What litellm translates, and the user's own fields, which it must not take for options."""
    own = {name: body[name] for name in extra if name in body and name != "reasoning_effort"}
    return {name: value for name, value in body.items() if name not in own}, own


def call_error(error: Exception) -> CallError:
    """litellm raises classes of its own and of three other libraries."""
    message = str(error).partition("\nTraceback")[0]
    headers = getattr(error, "litellm_response_headers", None) or {}
    unreachable = "Cannot connect to host" in message
    # It makes up a status where there was no response, or a 200 that it could not read.
    status = getattr(error, "status_code", None)
    if unreachable or isinstance(error, sdk.APIConnectionError) or _UNREAD.search(message):
        status = None
    sent = not isinstance(error, sdk.UnsupportedParamsError)
    return CallError(message, status, headers, unreachable, sent)
