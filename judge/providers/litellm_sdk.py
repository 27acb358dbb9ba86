"""Every other provider, through `litellm`."""

import os

# Or importing litellm fetches a price list and loads a `.env` file.
os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "true")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
# Its own log lines can quote a key that a server echoed.
os.environ.setdefault("LITELLM_LOG", "CRITICAL")

from typing import Any

import litellm

from voirdire.errors import InputError
from voirdire.judge.providers.wire import CallError, Json

litellm.suppress_debug_info = True
_sdk: Any = litellm


class LiteLLMTransport:
    def __init__(self, model: str, key: str | None) -> None:
        self._model, self._key = model, key
        if model.partition("/")[0] not in _sdk.provider_list:
            raise InputError(
                f"`{model}` names no known provider. Write `openai/NAME`, `anthropic/NAME`, "
                "another litellm name, or `local/HUB_ID`; or pass `--base-url`."
            )
        # Cloud providers also find credentials in profiles, so only a plain key is required.
        missing = _sdk.validate_environment(model, api_key=key)["missing_keys"]
        if missing and all(name.endswith("_API_KEY") for name in missing):
            raise InputError(f"No API key for `{model}`: set `{missing[0]}`.")

    async def send(self, body: Json) -> object:
        try:
            response = await _sdk.acompletion(
                model=self._model,
                api_key=self._key,
                num_retries=0,
                max_retries=0,
                drop_params=False,
                **body,
            )
        except Exception as error:
            # litellm raises classes of its own and of three other libraries.
            message = str(error).partition("\nTraceback")[0]
            headers = getattr(error, "litellm_response_headers", None) or {}
            unreachable = "Cannot connect to host" in message
            status = None if unreachable else getattr(error, "status_code", None)
            raise CallError(message, status, headers, unreachable) from None
        return response.model_dump(warnings=False)

    async def close(self) -> None:
        await _sdk.close_litellm_async_clients()
