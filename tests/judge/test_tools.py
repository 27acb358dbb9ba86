import asyncio
import json
from dataclasses import replace

from fake_server import Say, error

from voirdire.client.connect import connect, negotiation_with, target_of
from voirdire.client.settings import Endpoint
from voirdire.types import Decoding, Key, Message, Request

ADD = {
    "type": "function",
    "function": {
        "name": "add",
        "description": "Add two numbers.",
        "parameters": {"type": "object", "properties": {"a": {"type": "number"}}},
    },
}
ASK = Request(
    "s", "1", Key("ask"), (Message("user", "2 + 3?"),), Decoding(0, 50), 1,
    tools=(ADD,), case={"question": "kept at home"},
)  # fmt: skip


def converse(options):
    async def run():
        end = Endpoint(model=options["model"], base_url=options.get("base_url"))
        model = connect(target_of(end), end, negotiation_with(target_of(end)), 30)
        reply = await model.complete(ASK)
        for call in getattr(reply, "tool_calls", ()):
            turns = Message("assistant", "", (call,)), Message("tool", "5", tool_call_id=call.id)
            assert (call.name, json.loads(call.arguments)) == ("add", {"a": 2, "b": 3})
            reply = await model.complete(replace(ASK, messages=(*ASK.messages, *turns)))
        await model.close()
        return reply

    return asyncio.run(run())


def test_a_tool_is_called_and_its_result_returned(server, vendor):
    server.model = lambda call: (
        f"It is {call.prompt}." if call.number else Say("", tool_calls=[("add", {"a": 2, "b": 3})])
    )
    assert converse(vendor).text == "It is 5."
    assert "call_0" in json.dumps(server.calls[1].body["messages"][-1])
    assert "kept at home" not in json.dumps(server.calls[0].body)


def test_a_call_is_never_sent_again_without_its_tools(server, routes):
    refusal = '"auto" tool choice requires --enable-auto-tool-choice'
    server.model = lambda call: error(400, refusal) if "tools" in call.body else "5"
    assert refusal[-25:] in converse(routes["server"]).message
    assert ["tools" in call.body for call in server.calls] == [True]
