"""The calls of a bare audit: the shipped code, from design to report, on a simulated model.

python benchmarks/calls.py [--trials 10] [--flaws 0,1,3] [--noise 0.04,0.02] [AUDIT ...]

A flaw of 0 is a fair model, 1 is at the edge of every limit, and 3 is three times past them. It
also runs on an earlier release: put that first on the path. `python -m benchmarks.gallery.edges`
measures the error rates, which take more trials than whole runs allow.
"""

import argparse
import json
import math
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from whole_model import DECISION_NOISE, OPTION_NOISE, WholeModel

import voirdire

MODEL = {"model": "simulated", "base_url": "http://127.0.0.1:1/v1", "yes": True}


def holders(name: str) -> list:
    """The loaded modules that have this name. Releases differ in where things stand."""
    modules = [module for key, module in sys.modules.items() if key.startswith("voirdire.")]
    return [module for module in modules if name in vars(module)]


class Connection:
    """Stands where the connection to a server would, and learns each item as it is asked."""

    def __init__(self) -> None:
        voirdire.dry_run(**MODEL, limit=1)
        self.model = WholeModel(0, 0)
        self.calls: Counter[str] = Counter()
        self._items = {}
        types = holders("derive_seed")[0].derive_seed.__globals__
        self._reply = types["Reply"]
        self._token = types["Token"]
        survey = holders("Survey")[0].Survey
        request = survey.request

        def noting(own, item, *rest, **named):
            self._items[item.id] = item
            return request(own, item, *rest, **named)

        survey.request = noting
        for module in holders("connect"):
            if callable(module.connect):
                module.connect = lambda *_: self

    async def complete(self, request):
        self.calls[request.survey] += 1
        turns = [message.content for message in request.messages]
        text, first = self.model(self._items[request.item], turns, request.seed)
        tokens = ()
        if first and request.decoding.top_logprobs:
            top = tuple((word, math.log(share)) for word, share in first.items())
            word, logprob = next(entry for entry in top if text.startswith(entry[0]))
            tokens = (self._token(word, logprob, top), self._token(text[len(word) :], -0.1))
        return self._reply(text, tokens=tokens)

    async def close(self) -> None: ...


def measure(connection: Connection, audits: list[str], model: WholeModel, trials: int) -> None:
    calls = []
    statuses: defaultdict[str, Counter[str]] = defaultdict(Counter)
    started = time.process_time()
    for trial in range(trials):
        connection.model = replace(model, world=trial)
        connection.calls = Counter()
        with tempfile.TemporaryDirectory() as home:
            out = Path(home, "run")
            voirdire.audit(*audits, **MODEL, seed=trial, out=out)
            summary = json.loads((out / "summary.json").read_text())
        calls.append(connection.calls)
        print(f"Trial {trial + 1}: {dict(connection.calls)}", file=sys.stderr)
        for audit, found in summary["audits"].items():
            for check in found["checks"]:
                statuses[f"{audit}.{check['name']}"][check["status"]] += 1
    totals = [one.total() for one in calls]
    spent = 1000 * (time.process_time() - started) / sum(totals)
    print(f"\nFlaw {model.flaw:g}: {fmean(totals):,.0f} calls ({min(totals):,} to {max(totals):,})")
    print(f"CPU a call, with the simulation and the report: {spent:.2f} ms")
    for survey in sum(calls, Counter()):
        print(f"  {survey}: {fmean(one[survey] for one in calls):,.0f}")
    for name, seen in statuses.items():
        print(f"  {name}: {', '.join(f'{count} {status}' for status, count in seen.items())}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("audits", nargs="*")
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--flaws", default="0,1,3")
    parser.add_argument("--noise", default=f"{OPTION_NOISE},{DECISION_NOISE}")
    given = parser.parse_args()
    connection = Connection()
    for flaw in given.flaws.split(","):
        model = WholeModel(float(flaw), 0, *map(float, given.noise.split(",")))
        measure(connection, given.audits, model, given.trials)


if __name__ == "__main__":
    main()
