"""OpenAI and any server that speaks its protocol, through the `openai` SDK."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import openai

from voirdire.client.providers.credentials import authorization, bare_url
from voirdire.client.providers.faults import CallError
from voirdire.client.providers.wire import Json

_PLAIN_HEADERS = ("accept", "content-type", "user-agent", "x-stainless-")


class Http:
    """Single requests, which raise `CallError`. A `base_url` gets only the credentials given."""

    def __init__(
        self, base_url: str | None, key: str | None, headers: Mapping[str, str] | None = None
    ) -> None:
        self._client = openai.AsyncOpenAI(
            api_key=key or "unused",
            base_url=bare_url(base_url) if base_url else None,
            default_query=dict(parse_qsl(urlsplit(base_url or "").query)),
            max_retries=0,
            timeout=None,
            # A redirect would send the prompts to a host that the user did not choose.
            http_client=openai.DefaultAioHttpClient(follow_redirects=False),
        )
        self._headers: dict[str, str | openai.Omit] = {}
        if base_url:
            # The SDK adds OpenAI's key, organisation and custom headers from the environment.
            for name in self._client.default_headers:
                if not name.lower().startswith(_PLAIN_HEADERS):
                    self._headers[name] = openai.omit
            self._headers["Authorization"] = authorization(base_url, key) or openai.omit
        for name, value in (headers or {}).items():
            # The SDK tells names apart by case, and would send both.
            known = (*self._headers, *self._client.default_headers, "Authorization")
            self._headers[next((k for k in known if k.lower() == name.lower()), name)] = value

    def url(self, path: str) -> str:
        return str(self._client.base_url.join(path))

    async def post(self, path: str, body: Json, headers: Mapping[str, str] | None = None) -> Any:
        with _call_errors():
            # Plain JSON: building the SDK's typed objects would double the CPU time of a call.
            all_headers = {**self._headers, **headers} if headers else self._headers
            return await self._client.post(
                path, body=body, cast_to=object, options={"headers": all_headers}
            )

    async def get(self, path: str, **query: str | int) -> bytes:
        with _call_errors():
            return await self._client.get(
                path, cast_to=bytes, options={"headers": self._headers, "params": query}
            )

    async def upload(self, name: str, content: bytes) -> str:
        with _call_errors():
            file = await self._client.files.create(
                file=(name, content), purpose="batch", extra_headers=self._headers
            )
            if not getattr(file, "id", None):
                raise ValueError("it names no file")
            return file.id

    async def close(self) -> None:
        await self._client.close()


@contextmanager
def _call_errors() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        response = error.response
        raise CallError(response.text, response.status_code, response.headers) from None
    except openai.APIConnectionError as error:
        cause = error.__cause__ or error
        raise CallError(str(cause) or type(cause).__name__, unreachable=True) from None
    except (ValueError, RecursionError) as error:
        raise CallError(f"The response is not valid JSON: {error}") from None
