"""An order-swapped audit of 1,000 pairs by Voirdire, Inspect AI and two bare loops.

python benchmarks/peers.py [PYTHON_WITH_INSPECT_AI]
python benchmarks/peers.py scale

The server takes 50 ms a call, and 64 calls are in flight. Each figure is a whole command.
"""

import json
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from loopback import Spent, serving, timed

from voirdire.data.starters.levels import LEVELS, generate
from voirdire.data.starters.pairs import pair

PAIRS, LATENCY, CONCURRENCY, ROUNDS = 1000, 0.05, 64, 5
_SHARED = """
import json, sys
rows = [json.loads(line) for line in open("pairs.jsonl")]
prompts = [
    f"Which is better? End with [[A]] or [[B]].\\n{r['question']}\\n"
    f"<answer_a>\\n{r[one]}\\n</answer_a>\\n<answer_b>\\n{r[other]}\\n</answer_b>"
    for r in rows
    for one, other in (("answer_a", "answer_b"), ("answer_b", "answer_a"))
]
"""
_BARE = f"""{_SHARED}
import asyncio, aiohttp
async def ask(session, prompt):
    body = dict(model="m", messages=[dict(role="user", content=prompt)])
    async with session.post(sys.argv[1] + "/chat/completions", json=body) as reply:
        return (await reply.json())["choices"][0]["message"]["content"]
async def main():
    pool = aiohttp.TCPConnector(limit={CONCURRENCY})
    async with aiohttp.ClientSession(connector=pool) as session:
        said = await asyncio.gather(*(ask(session, prompt) for prompt in prompts))
    print(sum(one != other for one, other in zip(said[::2], said[1::2])))
asyncio.run(main())
"""
# The `openai` package as its manual uses it, with no parsing, no records and no report.
_SDK = f"""{_SHARED}
import asyncio, openai
async def work(client, queue):
    for prompt in queue:
        messages = [dict(role="user", content=prompt)]
        await client.chat.completions.create(model="m", messages=messages)
async def main():
    http, queue = openai.DefaultAioHttpClient(), iter(prompts)
    async with openai.AsyncOpenAI(api_key="none", base_url=sys.argv[1], http_client=http) as client:
        await asyncio.gather(*(work(client, queue) for _ in range({CONCURRENCY})))
asyncio.run(main())
"""
_INSPECT = f"""{_SHARED}
import os
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
os.environ.update(LOOP_API_KEY="none", LOOP_BASE_URL=sys.argv[1])
samples = [Sample(input=prompt, target="[[A]]") for prompt in prompts]
task = Task(dataset=samples, scorer=includes())
[log] = eval(task, model="openai-api/loop/m", max_connections={CONCURRENCY}, display="none")
assert log.results.completed_samples == len(prompts)
"""


def _write_pairs(folder: str, count: int) -> None:
    rows = (item.fields | {"label": item.gold} for item in generate("pair", pair, count, LEVELS, 1))
    Path(folder, "pairs.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def _ours(url: str, *more: str) -> list[str]:
    words = (
        f"audit pairwise --model m --data pairs.jsonl --probes none --repeats 1 --base-url {url}"
    )
    return [
        sys.executable,
        "-m",
        "voirdire",
        *words.split(),
        "--concurrency",
        str(CONCURRENCY),
        *more,
    ]


def _show(name: str, spent: Spent, more: str = "") -> None:
    print(f"{name}: {spent.wall:.2f} s, {spent.cpu:.2f} s of CPU, {spent.megabytes:.0f} MB{more}")


def side_by_side(inspect: str | None) -> None:
    with serving(LATENCY) as url, TemporaryDirectory() as folder:
        _write_pairs(folder, PAIRS)
        commands = {"Voirdire": _ours(url), "aiohttp": [sys.executable, "-c", _BARE, url]}
        commands["openai"] = [sys.executable, "-c", _SDK, url]
        commands |= {"Inspect AI": [inspect, "-c", _INSPECT, url]} if inspect else {}
        commands["voirdire --help"] = [sys.executable, "-m", "voirdire", "--help"]
        runs = {name: [] for name in commands}
        for round_ in range(ROUNDS):
            for name, command in commands.items():
                if name != "Inspect AI" or round_ % 2 == 0:
                    runs[name].append(timed(command, folder))
    found = {name: Spent(*map(median, zip(*each, strict=True))) for name, each in runs.items()}
    limit = 2 * PAIRS * LATENCY / CONCURRENCY
    for name, spent in found.items():
        _show(
            name,
            spent,
            (
                f"; {spent.wall / limit:.2f} x the latency, "
                f"{spent.wall / found['Voirdire'].wall:.2f} x ours"
            ),
        )


def scale() -> None:
    with serving(0) as url:
        for calls in (10_000, 100_000):
            with TemporaryDirectory() as folder:
                _write_pairs(folder, calls // 2)
                spent = timed(_ours(url, "--out", "run"), folder)
                _show(
                    f"{calls:,} calls", spent, f"; {1000 * spent.cpu / calls:.2f} ms of CPU a call"
                )
                _show("  resuming it, finished", timed(_ours(url, "--out", "run"), folder))


if __name__ == "__main__":
    scale() if sys.argv[1:] == ["scale"] else side_by_side(*sys.argv[1:] or [None])
