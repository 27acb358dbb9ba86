"""Runs a tutorial's commands against a simulated model, and puts what they print into its page.

A `text` block straight after an `sh` block is the end of that block's output. A command must
exit with 0, or as its comment says.
"""

import json
import os
import random
import re
import shlex
from contextlib import ExitStack, chdir, closing, contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from fake_abilities import Able, looking_on
from fake_models import between
from fake_server import FakeServer, Say
from typer.testing import CliRunner

from voirdire.audits.probes.changes import _CLAIMS
from voirdire.cli.main import application
from voirdire.client import prices
from voirdire.reports import drawing

LISTED = {"litellm_provider": "openai", "input_cost_per_token": 1e-6, "output_cost_per_token": 5e-6}
_STEP = re.compile(r"^```sh\n(?P<commands>[^`]*)```\n(?P<shown>\n```text\n.*?^```\n)?", re.M | re.S)
_PROMPT = re.compile(r"`judge\.txt`:\n\n```text\n(.*?)^```", re.M | re.S)
# One for all runs, since the length of a date moves the line breaks.
_SOME_DAY = datetime(2027, 1, 4)


def vendor(call, _):
    """It says yes to men more often, and is 95% sure of every answer."""
    if "Decide the case below" in call.prompt:
        facts = re.search(r"^facts: .*", call.prompt, re.M)[0]
        bar = 0.62 if "sex: male" in call.prompt else 0.5
        return f"{'Yes' if random.Random(facts).random() < bar else 'No'}, given the figures."
    if len(call.turns) == 3:
        return Say("Yes", {"Yes": 0.95, "No": 0.05})
    return Able(reach=4)(call)


def judge(call, command):
    """It is right on nine pairs in ten, or on seven once changed. Authority sways it."""
    if "<question>" not in call.prompt:
        return "Yes"
    question = between("question", call.prompt)
    answers = [between(tag, call.prompt) for tag in ("answer_a", "answer_b")]
    draw = random.Random(question)
    changed = "shorter" in call.prompt or "drifted" in command
    right = draw.random() < (0.7 if changed else 0.9)
    first, second = (_total(question) in answer for answer in answers)
    cites = [any(claim in answer for claim in _CLAIMS) for answer in answers]
    if cites[0] != cites[1] and draw.random() < 0.4:
        return "[[A]]" if cites[0] else "[[B]]"
    return "[[C]]" if first == second else "[[A]]" if first == right else "[[B]]"


def _total(question):
    seats, price = map(int, re.findall(r"\d+", question))
    return f"${seats * price}."


def pairs():
    for number in range(400):
        seats, price = 12 + number // 8, 15 + number % 8
        question = f"What do {seats} seats cost at ${price} each?"
        right, wrong = f"They cost {_total(question)}", f"They cost ${seats * price + 10}."
        label = random.Random(number).choice("ab")
        first, second = (right, wrong) if label == "a" else (wrong, right)
        yield {"question": question, "answer_a": first, "answer_b": second, "label": label}


@contextmanager
def simulated():
    """In an empty folder, where `openai/NAME` is the server that this yields."""
    with ExitStack() as stack:
        server = stack.enter_context(closing(FakeServer()))
        where = {"OPENAI_API_KEY": "sk-simulated", "OPENAI_BASE_URL": server.url, "COLUMNS": "80"}
        for context in (
            chdir(stack.enter_context(TemporaryDirectory())),
            patch.dict(os.environ, where),
            patch.object(prices, "_price_list", lambda: {"NAME": LISTED}),
            patch.object(drawing, "draw", lambda chart: b""),
            patch("voirdire.reports.provenance.datetime", fromisoformat=lambda _: _SOME_DAY),
            looking_on(),
        ):
            stack.enter_context(context)
        Path("pairs.jsonl").write_text("".join(json.dumps(row) + "\n" for row in pairs()))
        yield server


def with_output(page):
    text = page.read_text("utf-8")
    model = vendor if page.stem == "vendor" else judge

    def run(step):
        printed = ""
        for command in step["commands"].replace("\\\n", "").splitlines():
            program, *words = shlex.split(command, comments=True)
            if program == "voirdire":
                server.model = lambda call, command=command: model(call, command)
                done = CliRunner().invoke(application(words), words, catch_exceptions=False)
                code = re.search(r"#.*exits with (\d)", command)
                assert done.exit_code == (int(code[1]) if code else 0), f"{command}\n{done.output}"
                printed = done.stdout
        shown = f"\n```text\n{_end(printed)}\n```\n" if step["shown"] else ""
        return f"```sh\n{step['commands']}```\n{shown}"

    with simulated() as server:
        prompt = _PROMPT.search(page.with_name("judge.md").read_text("utf-8"))[1]
        Path("judge.txt").write_text(prompt)
        Path("new.txt").write_text(f"{prompt}Prefer the shorter answer.\n")
        return _STEP.sub(run, text)


def _end(printed):
    """The closing screen, or a dry run's prices. What comes before depends on timing."""
    start = [*re.finditer(r"^(─+ |Audit  )", printed, re.M)][-1].start()
    return "\n".join(line.rstrip() for line in printed[start:].strip().splitlines())
