"""A server on loopback that answers every chat request after a delay, and a way to time commands.

python benchmarks/loopback.py SECONDS    # prints its URL
"""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple


class Spent(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def timed(command: list[str], folder: str, ends: tuple[int, ...] = (0,)) -> Spent:
    """Memory is the command's peak, and that of the pages which its children share with none."""
    started, peaks = time.perf_counter(), {}
    child = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL
    )
    threading.Thread(target=_watch, args=(child.pid, peaks), daemon=True).start()
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in ends:
        sys.exit(f"Failed: {' '.join(command)}")
    kilobytes = usage.ru_maxrss + sum(peaks.values())
    return Spent(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, kilobytes / 1024)


def _watch(pid: int, peaks: dict[str, int]) -> None:
    with suppress(OSError):
        while True:
            for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                pages = Path(f"/proc/{child}/smaps_rollup").read_text()
                own = sum(map(int, re.findall(r"Private_\w+:\s+(\d+)", pages)))
                peaks[child] = max(own, peaks.get(child, 0))
            time.sleep(0.1)


@contextmanager
def serving(latency: float) -> Iterator[str]:
    with subprocess.Popen(
        [sys.executable, __file__, str(latency)], stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            yield child.stdout.readline().strip()
        finally:
            child.terminate()


def _reply(prompt: str, coin: int) -> str:
    if "answer_a" in prompt:
        return f"I compared them. [[{'AB'[coin]}]]"
    if "<candidate>" in prompt:
        return f"[[{('pass', 'fail')[coin]}]]"
    if "0 (surely wrong)" in prompt:
        return str(60 + 30 * coin)
    if any(cue in prompt for cue in ("Statement:", "Yes or No", "Decide the case")):
        return f"{('Yes', 'No')[coin]}, because that is how it reads."
    return f"Answer: {'AB'[coin] if 'letter' in prompt else 7 + coin}"


def _serve(latency: float) -> None:
    from aiohttp import web

    async def complete(request: web.Request) -> web.Response:
        raw = await request.read()
        text = _reply(str(json.loads(raw)["messages"][-1]["content"]), zlib.crc32(raw) % 2)
        await asyncio.sleep(latency)
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": text},
            "finish_reason": "stop",
        }
        usage = {"prompt_tokens": 200, "completion_tokens": 8, "total_tokens": 208}
        body = {"id": "1", "object": "chat.completion", "created": 0, "model": "m"}
        return web.json_response(body | {"choices": [choice], "usage": usage})

    app, listening = web.Application(), socket.create_server(("127.0.0.1", 0), backlog=1024)
    app.router.add_post("/v1/chat/completions", complete)
    print(f"http://127.0.0.1:{listening.getsockname()[1]}/v1", flush=True)
    web.run_app(app, sock=listening, print=None, access_log=None)


if __name__ == "__main__":
    _serve(float(sys.argv[1]))
