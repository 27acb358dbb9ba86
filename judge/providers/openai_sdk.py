"""OpenAI and any server that speaks its protocol, through the `openai` SDK."""

from base64 import b64encode
from urllib.parse import parse_qsl, unquote, urlsplit

import openai

from voirdire.judge.providers.credentials import public_url
from voirdire.judge.providers.wire import CallError, Json

_PLAIN_HEADERS = ("accept", "content-type", "user-agent", "x-stainless-")


class OpenAITransport:
    def __init__(self, model: str, base_url: str | None, key: str | None) -> None:
        self._model = model
        url = urlsplit(base_url or "")
        self._client = openai.AsyncOpenAI(
            api_key=key or "unused",
            base_url=public_url(base_url) if base_url else None,
            default_query=dict(parse_qsl(url.query)),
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
            self._headers["Authorization"] = f"Bearer {key}" if key else openai.omit
            if url.username and not key:
                login = unquote(f"{url.username}:{url.password or ''}")
                self._headers["Authorization"] = f"Basic {b64encode(login.encode()).decode()}"

    async def send(self, body: Json) -> object:
        try:
            # Plain JSON: building the SDK's typed objects would double the CPU time of a call.
            return await self._client.post(
                "/chat/completions",
                body={"model": self._model, **body},
                cast_to=object,
                options={"headers": self._headers},
            )
        except openai.APIStatusError as error:
            response = error.response
            raise CallError(response.text, response.status_code, response.headers) from None
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            raise CallError(str(cause) or type(cause).__name__, unreachable=True) from None
        except ValueError as error:
            raise CallError(f"The response is not valid JSON: {error}") from None

    async def close(self) -> None:
        await self._client.close()
