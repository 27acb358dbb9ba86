"""The ways in which a call fails in passing, and a server that fails a share of its requests."""

import asyncio
import random
from collections import Counter
from dataclasses import replace

from aiohttp import web
from fake_server import error


def reset(call):
    call.request.transport.abort()
    return web.Response()


async def half_a_body(call):
    response = web.StreamResponse(headers={"content-type": "application/json"})
    response.content_length = 400
    await response.prepare(call.request)
    await response.write(b'{"choices": [{"mess')
    call.request.transport.close()
    return response


FAULTS = {
    "429": lambda call: error(429, "rate limit", retry_after="0.01"),
    "500": lambda call: error(500, "internal error"),
    "529": lambda call: error(529, "overloaded"),
    "reset": reset,
    "hang": lambda call: asyncio.sleep(60),
    "half a body": half_a_body,
    "half the JSON": lambda call: web.Response(text='{"cho', content_type="application/json"),
    "HTML with 200": lambda call: web.Response(text="<html>Gate</html>", content_type="text/html"),
    "error with 200": lambda call: {"error": {"message": "upstream broke"}},
    "no choices": lambda call: {"choices": []},
}


def by_prompt(model):
    """Where no seed is sent, a reply still must not depend on when its call arrives."""
    return lambda call: model(replace(call, body={"seed": call.turns[0], **call.body}))


def failing(model, share=0.2, seed=0):
    """`struck` on the result counts the faults by kind. They take turns, so all occur."""
    draw, struck = random.Random(seed), Counter()

    def flaky(call):
        if draw.random() >= share:
            return model(call)
        kind = list(FAULTS)[struck.total() % len(FAULTS)]
        struck[kind] += 1
        return FAULTS[kind](call)

    flaky.struck = struck
    return flaky
