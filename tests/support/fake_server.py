"""A loopback server that speaks OpenAI's, Anthropic's and Gemini's formats for a script."""

import asyncio
import inspect
import json
import math
import threading
from dataclasses import dataclass, replace

from aiohttp import web
from fake_batches import FakeBatches


@dataclass
class Say:
    text: str
    # The distribution of the first word, as the server's logprobs give it.
    first: dict | None = None
    finish: str = "stop"
    # Each is a tool's name and a dict of its arguments.
    tool_calls: tuple = ()


@dataclass
class Call:
    body: dict
    headers: dict
    number: int
    query: dict
    path: str = ""
    # The connection, for a test that breaks it.
    request: web.Request | None = None

    @property
    def turns(self):
        if "input" in self.body:
            return [item.get("content") or item.get("output", "") for item in self.body["input"]]
        if "contents" in self.body:
            return [_text(content["parts"]) for content in self.body["contents"]]
        return [_text(message["content"]) for message in self.body["messages"]]

    @property
    def prompt(self):
        return self.turns[-1]


def _text(content):
    """A tool's result counts as text, in either format."""
    if isinstance(content, list):
        return "".join(_text(part.get("text") or part.get("content")) for part in content)
    return content or ""


def error(status, message, **headers):
    body = {"type": "error", "error": {"type": "error", "message": message}}
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return web.json_response(body, status=status, headers=headers)


def completion(say, body):
    choice = {"index": 0, "message": {"role": "assistant", "content": say.text}}
    choice["finish_reason"] = say.finish
    if say.tool_calls:
        choice["finish_reason"] = "tool_calls"
        choice["message"]["tool_calls"] = [
            {
                "id": f"call_{n}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for n, (name, arguments) in enumerate(say.tool_calls)
        ]
    if say.first and body.get("logprobs"):
        top = [{"token": t, "logprob": math.log(p) if p else -9999.0} for t, p in say.first.items()]
        own = next(entry for entry in top if say.text.startswith(entry["token"]))
        rest = {"token": say.text[len(own["token"]) :], "logprob": -0.1, "top_logprobs": []}
        choice["logprobs"] = {"content": [own | {"top_logprobs": top}, rest]}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return {"id": "1", "model": "fake-2027-01-01", "choices": [choice], "usage": usage}


def anthropic_message(say, body):
    reasons = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}
    text = [{"type": "text", "text": say.text}] if say.text or not say.tool_calls else []
    uses = [
        {"type": "tool_use", "id": f"call_{n}", "name": name, "input": arguments}
        for n, (name, arguments) in enumerate(say.tool_calls)
    ]
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "fake-2027-01-01",
        "content": text + uses,
        "stop_reason": "tool_use" if uses else reasons[say.finish],
        "usage": {"input_tokens": 100, "output_tokens": 10},
    }


def response(say, body):
    output = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}]
    for n, (name, arguments) in enumerate(say.tool_calls):
        call = {"call_id": f"call_{n}", "name": name, "arguments": json.dumps(arguments)}
        output.append({"type": "function_call", **call})
    if say.text:
        output.append({"type": "message", "content": [{"type": "output_text", "text": say.text}]})
    usage = {"input_tokens": 100, "output_tokens": 10}
    return {"model": "fake-2027-01-01", "status": "completed", "output": output, "usage": usage}


def gemini_content(say, body):
    reasons = {"stop": "STOP", "length": "MAX_TOKENS", "content_filter": "SAFETY"}
    candidate = {"content": {"role": "model", "parts": [{"text": say.text}]}, "index": 0}
    candidate["finishReason"] = reasons[say.finish]
    if say.first and body["generationConfig"].get("responseLogprobs"):
        top = [{"token": t, "logProbability": math.log(p)} for t, p in say.first.items()]
        chosen = [entry for entry in top if say.text.startswith(entry["token"])]
        candidate["logprobsResult"] = {
            "chosenCandidates": chosen,
            "topCandidates": [{"candidates": top}],
        }
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "fake-2027-01-01"}


def with_n(model):
    """The same model on a server where `n` works: sample i has the seed plus i, as in vLLM."""

    def sampled(call):
        seeds = [call.body.get("seed", 0) + i for i in range(call.body.get("n", 1))]
        said = [model(replace(call, body=call.body | {"seed": seed})) for seed in seeds]
        bodies = [completion(Say(s) if isinstance(s, str) else s, call.body) for s in said]
        choices = [body["choices"][0] | {"index": i} for i, body in enumerate(bodies)]
        usage = {"prompt_tokens": 100, "completion_tokens": 10 * len(seeds)}
        return bodies[0] | {"choices": choices, "usage": usage}

    return sampled


class FakeServer:
    """`model` maps a Call to a text, a Say, a JSON body or a whole response."""

    def __init__(self):
        self.model = lambda call: "[[A]]"
        self.calls = []
        self.batches = FakeBatches(self.answer, completion, anthropic_message)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._start())

    def close(self):
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, work):
        asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _start(self):
        app = web.Application(client_max_size=1 << 26)
        app.router.add_post("/v1/chat/completions", self._handler(completion))
        app.router.add_post("/v1/responses", self._handler(response))
        app.router.add_post("/v1/messages", self._handler(anthropic_message))
        gemini = self._handler(gemini_content)
        app.router.add_post("/{version:.*}models/{name}:generateContent", gemini)
        self.batches.add_routes(app.router)
        self._runner = web.AppRunner(app, handler_cancellation=True, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.root = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.root}/v1"

    async def answer(self, wrap, body, request):
        """The script's reply to one call, or to one row of a batch."""
        headers = {name.lower(): value for name, value in request.headers.items()}
        call = Call(body, headers, len(self.calls), dict(request.query), request.path, request)
        self.calls.append(call)
        reply = self.model(call)
        reply = await reply if inspect.isawaitable(reply) else reply
        if isinstance(reply, str | Say):
            return wrap(Say(reply) if isinstance(reply, str) else reply, body)
        return reply

    def _handler(self, wrap):
        async def handle(request):
            reply = await self.answer(wrap, await request.json(), request)
            return web.json_response(reply) if isinstance(reply, dict) else reply

        return handle
