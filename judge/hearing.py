"""One hearing of a case: a prompt, perhaps some tool calls, a ruling, and a re-ask if none came.

It is a pure function of the records, so a run can be resumed, and read again with no model.
"""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from voirdire.judge.tools import TOOL
from voirdire.prompts.template import builtin, render
from voirdire.reading.reasoning import whole_text
from voirdire.reading.rulings import Judgment
from voirdire.reading.verdicts import find_verdict
from voirdire.types import ItemRecords, Key, Message, Reply, Request, derive_seed

_MOST_TOOLS_A_TURN = 8
_FENCES = re.compile(
    r"<(/?\s*(?:answer_[ab]|candidate|question|context(?:_[ab])?|rubric|reference)\s*)>", re.I
)
_TAGS = re.compile(
    r"\[\[( ?(?:(?:\w{2,9} )?[ABC]|tie|draw|pass|fail|불?합격|무승부"
    r"|[\d.]{1,6}(?:[,/] ?[\d.]{1,6})?|[AB] ?(?:>>?|=) ?[AB]) ?)\]\]",
    re.I,
)
_GRADES = re.compile(r"(?:grade|score|rating|verdict|result|점수|평점|판정)\W{1,5}\w", re.I)


def fenced(text: str) -> str:
    """Text that can neither close the tags around it nor pass for a verdict."""
    return _TAGS.sub(r"[ [\1] ]", _FENCES.sub(r"‹\1›", text))


def without_echoes(reply: str, shown: Sequence[str]) -> str:
    """Blanks the lines of a candidate that state a verdict, where the judge repeats them."""
    for line in (line.strip() for text in shown for line in text.splitlines()):
        # A reply that is only that line is the judge's own, as a bare `A` or `4` is.
        if (
            12 < len(line) < len(reply)
            and line in reply
            and (find_verdict(line) or _GRADES.search(line))
        ):
            reply = reply.replace(line, " " * len(line))
    return reply


@dataclass
class Hearing:
    # What must come before it can go on. A request for `TOOL` is to be run, not sent.
    due: list[Request] = field(default_factory=list)
    ruling: Judgment | None = None
    text: str = ""
    calls: int = 0
    reasks: int = 0
    steps: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Limits:
    calls: int
    tool_rounds: int
    reasks: int


def hear(
    first: Request,
    records: ItemRecords,
    read: Callable[[Reply, str], Judgment | None],
    limits: Limits,
) -> Hearing:
    hearing = Hearing()
    messages = first.messages
    checks = list[str]()
    rounds = 0
    while hearing.calls < limits.calls:
        # The last call must be able to rule, so it is offered no tools.
        may_check = rounds < limits.tool_rounds and hearing.calls + 1 < limits.calls
        tools = first.tools if may_check and not hearing.reasks else ()
        if not tools and checks:
            # As plain text, since some vendors refuse a history of tool calls without the tools.
            told = render(builtin("judge_checks"), {"checks": checks})
            *before, last = first.messages
            messages = (*before, last._replace(content=f"{last.content}\n\n{told}"))
            checks = []
        key = Key(first.key.condition, hearing.calls)
        request = replace(
            first,
            key=key,
            messages=messages,
            seed=derive_seed(first.seed, hearing.calls),
            tools=tools,
            response_format=None if tools else first.response_format,
        )
        if not ((record := records.get(key)) and (reply := record.reply)):
            hearing.due = [request]
            break
        hearing.calls += 1
        hearing.text = whole_text(record) or reply.text
        if tools and reply.tool_calls:
            turns = _use_tools(hearing, request, reply, records, checks)
            if hearing.due:
                break
            messages = (*messages, *turns)
            rounds = rounds + 1
            continue
        hearing.ruling = read(reply, whole_text(record) or "")
        # A refusal is an answer, and is not argued with.
        if hearing.ruling or reply.finish == "refused" or hearing.reasks == limits.reasks:
            break
        if hearing.calls < limits.calls:
            hearing.reasks += 1
            hearing.steps.append("The reply held no verdict, so it was asked for again.")
            said = Message("assistant", reply.text or "(no text)")
            messages = (*messages, said, Message("user", builtin("judge_again")))
    return hearing


def _use_tools(
    hearing: Hearing, request: Request, reply: Reply, records: ItemRecords, checks: list[str]
) -> list[Message]:
    used = reply.tool_calls[:_MOST_TOOLS_A_TURN]
    turns = [Message("assistant", reply.text, used, carried=reply.carried)]
    for number, call in enumerate(used):
        key = Key(f"{request.key.condition}, turn {request.key.repeat}, tool", number)
        if (record := records.get(key)) and record.reply:
            result = fenced(record.reply.text)
            turns.append(Message("tool", result, tool_call_id=call.id))
            checks.append(
                f"{call.name}({call.arguments}) gave {json.dumps(result, ensure_ascii=False)}"
            )
            hearing.steps.append(checks[-1])
        else:
            case = {"name": call.name, "arguments": call.arguments}
            bare = Request(request.survey, request.item, key, (), request.decoding, 0)
            hearing.due.append(replace(bare, helper=TOOL, case=case))
    return turns
