"""The result of `voirdire ask`."""

from rich.console import Console
from rich.text import Text

from voirdire.audits.base.display import number
from voirdire.audits.cisc.asking import Answer
from voirdire.reports.escaping import printable
from voirdire.reports.terminal import sentence
from voirdire.wording import counted, dollars, quoted


def show_answer(console: Console, answer: Answer, *, stopped: bool = False) -> None:
    console.print(Text(printable(answer.answer or ""), "bold"), soft_wrap=True)
    spent = f"{counted(answer.calls, 'call')}, {dollars(answer.cost)}"
    lines = [
        f"{number(answer.vote_share or 0)} of the vote, {counted(answer.paths, 'path')} ({spent})."
    ]
    if others := list(answer.votes.items())[1:4]:
        lines.append("Also: " + ", ".join(f"{quoted(a, 40)} {number(v)}" for a, v in others) + ".")
    if stopped:
        lines.append("The vote was stopped before it was settled, so treat the answer as a guess.")
    elif not answer.settled:
        lines.append("The vote was still close at the last path, so treat the answer as a guess.")
    for line in (*lines, *answer.notes):
        console.print(sentence(line, "dim"))
