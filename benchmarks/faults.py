"""Faults survived by the real command, against a scripted server on loopback.

python benchmarks/faults.py

It exits with 1 if a result differs from a clean run's, a record is lost or doubled, more calls
are repeated than were in flight, or anything but the server is contacted.
"""

import json
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

import fake_models
import faults
from fake_server import FakeServer

CONCURRENCY = 16
KILLS = 20
AUDIT = [
    "audit",
    "calibration",
    "--limit",
    "200",
    "--level",
    "3",
    "--samples",
    "5",
    "--yes",
    "--timeout",
    "3",
]
# The command, with a hook that stops any connection or look-up other than the server's.
GUARDED = """
import os, sys
def guard(event, args):
    if event in ("socket.connect", "socket.getaddrinfo"):
        place = args[1] if event == "socket.connect" else args
        if tuple(place[:2]) != ("127.0.0.1", int(os.environ["ONLY_PORT"])):
            print("Contacted", place, file=sys.stderr)
            os._exit(99)
sys.addaudithook(guard)
from voirdire.cli.main import application
application()()
"""


class Bench:
    def __init__(self, server: FakeServer, home: Path, *model: str) -> None:
        self.server, self.home, self.model = server, home, model
        self.sound = True

    def start(self, out: str, disk: int = resource.RLIM_INFINITY) -> subprocess.Popen[bytes]:
        def prepare() -> None:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_FSIZE, (disk, resource.RLIM_INFINITY))

        root = self.server.root
        own = {"ANTHROPIC_API_BASE": root, "ANTHROPIC_API_KEY": "not-a-real-key"}
        words = [*AUDIT, *self.model, "--concurrency", str(CONCURRENCY), "--out", out]
        return subprocess.Popen(
            [sys.executable, "-c", GUARDED, *words],
            cwd=self.home,
            env=os.environ | own | {"ONLY_PORT": root.rpartition(":")[2]},
            stdout=subprocess.DEVNULL,
            preexec_fn=prepare,
        )

    def finish(self, out: str) -> tuple[object, int]:
        """The results, and how many records there are, each of which must be for another call."""
        self.sound &= self.start(out).wait() == 0
        lines = (self.home / out / "records.jsonl").read_text().splitlines()
        requests = [json.loads(line)["request"] for line in lines]
        self.sound &= len({(r["item"], *r["key"]) for r in requests}) == len(lines)
        return json.loads((self.home / out / "summary.json").read_text())["audits"], len(lines)

    def report(self, what: str, holds: bool) -> None:
        self.sound &= holds
        print(f"{'ok    ' if self.sound else 'FAILED'} {what}", flush=True)

    def after(self, process: subprocess.Popen[bytes], calls: int) -> None:
        goal = len(self.server.calls) + calls
        while len(self.server.calls) < goal and process.poll() is None:
            time.sleep(0.001)


def failing_requests(bench: Bench, name: str) -> tuple[object, int]:
    server = bench.server
    server.model = model = faults.by_prompt(fake_models.solver())
    clean = bench.finish(f"clean-{name}")
    server.calls.clear()
    server.model = flaky = faults.failing(model)
    same = bench.finish(f"flaky-{name}") == clean
    struck: Counter[str] = flaky.struck
    bench.report(f"{name}: {struck.total()} of {len(server.calls)} requests failed: {struck}", same)
    server.model = model
    return clean


def interruptions(bench: Bench, clean: tuple[object, int]) -> None:
    server, draw = bench.server, random.Random(0)

    def resumed(what: str, out: str, times: int) -> None:
        same = bench.finish(out) == clean
        repeated = len(server.calls) - clean[1]
        bench.report(f"{what}: {repeated} calls repeated", same and repeated <= times * CONCURRENCY)
        server.calls.clear()

    server.calls.clear()
    for kill in range(KILLS):
        process = bench.start("killed")
        if kill < 3:  # While it starts and writes its first files.
            while not (bench.home / "killed").exists():
                time.sleep(0.001)
            time.sleep(draw.uniform(0, 0.5))
        elif kill < KILLS - 3:
            bench.after(process, draw.randint(1, 200))
        else:  # While it analyzes and writes the report.
            log = bench.home / "killed" / "records.jsonl"
            while process.poll() is None and log.read_bytes().count(b"\n") < clean[1]:
                time.sleep(0.05)
            time.sleep(draw.uniform(0, 4))
        process.kill()
        process.wait()
    resumed(f"kill -9 at {KILLS} random moments", "killed", KILLS)
    for _ in range(3):
        bench.after(process := bench.start("stopped"), draw.randint(1, 500))
        process.send_signal(signal.SIGINT)
        bench.sound &= process.wait() == 3
    resumed("Ctrl-C 3 times", "stopped", 3)
    for room in (1000, 150_000, 700_000):
        bench.sound &= bench.start("full", disk=room).wait() == 3
    resumed("a full disk 3 times", "full", 3)
    bench.after(first := bench.start("shared"), 1)
    first.send_signal(signal.SIGSTOP)
    bench.sound &= bench.start("shared").wait() == 2
    first.send_signal(signal.SIGCONT)
    bench.sound &= first.wait() == 0
    resumed("a second process refused", "shared", 1)


def main() -> None:
    server = FakeServer()
    with tempfile.TemporaryDirectory() as home:
        direct = Bench(server, Path(home), "--model", "fake", "--base-url", server.url)
        interruptions(direct, failing_requests(direct, "openai"))
        other = Bench(server, Path(home), "--model", "anthropic/claude-haiku-4-5")
        failing_requests(other, "litellm")
    server.close()
    sys.exit(not (direct.sound and other.sound))


if __name__ == "__main__":
    main()
