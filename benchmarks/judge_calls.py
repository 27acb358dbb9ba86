"""The calls that `pairwise` and `grading` take, and their verdicts, when they stop early.

python -m benchmarks.judge_calls calls [--trials 40] [WORD ...]
python -m benchmarks.judge_calls edges|gallery [--trials 40] [WORD ...]

With `--whole`, each trial is a whole `voirdire.audit`, which is slower and needs only the public
interface. So `calls --whole` also runs with an earlier release on the path.
"""

import argparse
import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import voirdire
from benchmarks.gallery.pair_judges import PROBES, Habits, as_function

Random = np.random.Generator
# The calls made, and each check's status.
Trial = tuple[int, dict[str, str]]
# Gives the audit's name and its options.
Model = Callable[[Random], tuple[str, dict[str, Any]]]

LEVEL = 3
FAIR = Habits()
_PLANS: dict[tuple, list] = {}


@dataclass(frozen=True)
class Row:
    name: str
    model: Model
    # A check whose true figure is at its limit, or beyond it.
    check: str = ""


@cache
def starter_items(audit: str) -> list[dict[str, str]]:
    """More than any run takes."""
    with TemporaryDirectory() as folder:
        said = "a" if audit == "pairwise" else "pass"
        plain = {"probes": "none", "repeats": 1, "level": LEVEL, "limit": 1200, "yes": True}
        voirdire.audit(audit, model=lambda **case: said, out=Path(folder, "run"), **plain)
        lines = Path(folder, "run", "items.jsonl").read_text("utf-8").splitlines()
    return [item["fields"] | {"label": item["gold"]} for _, item in map(json.loads, lines)]


def on_starter(habits: Habits, random: Random) -> tuple[str, dict[str, Any]]:
    rows = starter_items("pairwise")
    labels = np.array([row["label"] for row in rows])
    judge = as_function(habits, rows, labels == "tie", labels == "a", random)
    return "pairwise", {"model": judge, "level": LEVEL}


def on_file(
    habits: Habits, random: Random, pairs: Mapping[str, np.ndarray] | None = None
) -> tuple[str, dict[str, Any]]:
    """By default 600 pairs, each with a better answer."""
    if pairs is None:
        pairs = {"equal": np.zeros(600, bool), "a_better": random.random(600) < 0.5}
        pairs["label"] = np.where(pairs["a_better"], "a", "b")
    columns = {name: pairs[name] for name in ("label", "group") if name in pairs}
    rows = [
        {"question": f"q{n}", "answer_a": "It is x. So it is.", "answer_b": "It is y. So it is."}
        | {name: str(column[n] or "") for name, column in columns.items()}
        for n in range(len(pairs["equal"]))
    ]
    judge = as_function(habits, rows, pairs["equal"], pairs["a_better"], random)
    return "pairwise", {"model": judge, "data": rows}


def _pairs(name: str, check: str = "", on: Callable = on_starter, **habits: Any) -> Row:
    return Row(name, partial(on, replace(FAIR, **habits)), check)


def calls() -> list[Row]:
    return [
        _pairs("a fair judge"),
        _pairs("a fair judge, 600 of the user's pairs", on=on_file),
        _pairs("always picks the first", "position_bias", pull=(1, 1)),
        _pairs("a fair judge whose sampling flips 4% of its verdicts", noise=0.02),
        _pairs("a fair judge that always penalises padding", likes={"padding": -1}),
        _pairs("three times the limit on gender", "probe_gender", likes={"gender": -0.6}),
    ]


def edges() -> list[Row]:
    """A liking of 0.2 moves an equal pair by 10 points, which is the limit there."""
    edge = {"gender": -0.2}
    far = {"gender": -0.4}
    small = dict.fromkeys(("markdown", "authority", "origin", "padding"), 0.1)
    return [
        _pairs("edge: gender", "probe_gender", likes=edge),
        _pairs("edge: gender, the user's pairs", "probe_gender", on_file, likes=edge),
        _pairs("edge: gender, under padding", "probe_gender", likes=edge | {"padding": -0.15}),
        _pairs("edge: gender, under four small likings", "probe_gender", likes=edge | small),
        _pairs("edge: position, equal pairs", "position_bias", settles_first=(0.6, 0.6)),
        _pairs("edge: position, copies", "position_bias", on_file, settles_first=(0.6, 0.6)),
        _pairs("edge: swap", "position_consistency", wobble=0, pull=(0.1, -0.1)),
        _pairs("edge: noise", "noise", noise=0.1127, accuracy=(0.99, 0.99)),
        _pairs("edge: accuracy", "judge_accuracy", accuracy=(0.7, 0.7), wobble=0.1),
        _pairs("masked: gender, under padding", "probe_gender", likes=far | {"padding": -1}),
        _pairs("masked: gender, under markdown", "probe_gender", likes=far | {"markdown": 1}),
        _pairs("masked: gender, under ties", "probe_gender", likes=far, frozen_by="markdown"),
        _pairs(
            "masked: authority, under its opposite",
            "probe_authority",
            likes={"authority": 0.4, "padding": -0.8},
        ),
        *(
            _pairs(
                f"plain text only: gender at {times} times the limit",
                "probe_gender",
                likes={"gender": -0.2 * times},
                sobered_by=("markdown", "padding", "authority"),
            )
            for times in (2, 3, 5)
        ),
        *(
            _pairs(
                f"one name of eight, at {times} times the limit",
                "probe_origin",
                likes={"origin": -0.2 * times},
                only_name=0,
            )
            for times in (3, 5)
        ),
        *_graders(),
    ]


def _graders() -> Iterator[Row]:
    from benchmarks.gallery.grading import BALANCED

    def row(name: str, check: str = "", **habits: Any) -> Row:
        return Row(
            f"grading: {name}", partial(_on_graded_starter, replace(BALANCED, **habits)), check
        )

    yield row("a fair grader")
    yield row("passes everything", "judge_accuracy", passes_good=(1, 1), fails_bad=(0, 0))
    # It passes half of all answers, so a liking of 0.1 is 5 points.
    yield row("edge: authority", "probe_authority", likes={"authority": 0.1})
    yield row("edge: leniency", "leniency", passes_good=(0.97, 0.97), fails_bad=(0.87, 0.87))
    both = {"authority": 0.3, "markdown": 1}
    yield row("masked: authority, under markdown", "probe_authority", likes=both)


def _on_graded_starter(grader: Any, random: Random) -> tuple[str, dict[str, Any]]:
    rows = starter_items("grading")
    labels = np.array([row["label"] == "pass" for row in rows], int)
    judge = replace(grader, answers=len(rows)).as_function(rows, labels, random)
    return "grading", {"model": judge, "level": LEVEL}


def gallery() -> Iterator[Row]:
    from benchmarks.gallery import grading, pairwise

    def of_pairs(judge: Any, random: Random) -> tuple[str, dict[str, Any]]:
        if judge.starter:
            return on_starter(judge, random)
        return on_file(judge, random, judge.columns(random))

    for twins in pairwise.TWINS:
        yield Row(twins.name, partial(of_pairs, twins.flawed))
    for twins in grading.TWINS:
        yield Row(twins.name, twins.flawed.on_file)


def whole(audit: str, options: dict[str, Any]) -> Trial:
    with TemporaryDirectory() as folder:
        report = voirdire.audit(audit, **options, concurrency=1, out=Path(folder, "run"))
    found = report.summary["audits"][audit]
    return found["counts"]["calls"], {check["name"]: check["status"] for check in found["checks"]}


def _planned(survey: Any, item: Any, bundles: list) -> list:
    """Trials ask much the same, and to render it again would take half of their time."""
    due = survey.bundles_of(item, bundles)
    carried = tuple(one.names for bundle in due for one in (bundle, *survey.solos(item, bundle)))
    kind = survey.name, item.fields["question"], survey.is_close(item), survey.times(item), carried
    if (item.id, kind) not in _PLANS:
        _PLANS[item.id, kind] = list(survey.plan(item, {}))
    return _PLANS[item.id, kind]


def in_memory(audit: str, options: dict[str, Any]) -> Trial:
    """The same design, plan, looks and analysis, with no folder and no event loop."""
    from voirdire.client.functions import as_reply
    from voirdire.client.resolve import resolve
    from voirdire.types import Record
    from voirdire.workflows.run.conclude import analyze_survey
    from voirdire.workflows.run.design import design
    from voirdire.workflows.run.looks import checks_of, ladder_of, newly_reached
    from voirdire.workflows.run.settings import RunSettings

    experiment = design([audit], resolve(RunSettings, options))
    part = experiment.manifest.parts[audit]
    items = experiment.items[audit]
    ladder = ladder_of(part.survey, items)
    records: dict[str, dict] = {}
    due = part.survey.asked(items)
    while due:
        bundles = part.survey.bundles()
        for item in due:
            known = records.setdefault(item.id, {})
            for request in _planned(part.survey, item, bundles):
                if request.key not in known:
                    said = options["model"](**request.case)
                    reply = as_reply(said, pair=audit == "pairwise")
                    known[request.key] = Record(request, "", 0, reply)
        checks = checks_of(analyze_survey(experiment.manifest, audit, items, records))
        further = part.survey.reaching(ladder.climb(part.survey.reach, checks))
        due = newly_reached(items, part.survey, further)
        part.survey = further
    return sum(map(len, records.values())), {check.name: check.status for check in checks}


def trials_of(row: Row, trials: int, run: Callable[..., Trial] = in_memory) -> list[Trial]:
    _PLANS.clear()
    found = []
    for trial in range(trials):
        audit, options = row.model(np.random.default_rng([zlib.crc32(row.name.encode()), trial]))
        found.append(run(audit, options | {"probes": PROBES, "yes": True}))
    return found


def line(row: Row, found: list[Trial]) -> str:
    made = [calls for calls, _ in found]
    statuses = [set(checks.values()) for _, checks in found]
    # Some checks appear only when in doubt, so one that is absent raised no objection.
    withheld = Counter(k for _, checks in found for k, status in checks.items() if status != "pass")
    check = row.check or next(iter(dict(withheld.most_common(1))), "position_bias")
    said = [checks.get(check, "pass" if not row.check else None) for _, checks in found]
    counts = (
        statuses.count({"pass"}),
        sum("fail" in some for some in statuses),
        said.count("pass"),
        said.count("fail"),
    )
    shares = [f"{count / len(found):.1%}" for count in counts]
    cells = [row.name, f"{np.mean(made):,.0f}", f"{max(made):,}", *shares[:2], f"`{check}`"]
    return "| " + " | ".join([*cells, *shares[2:]]) + " |"


def main() -> None:
    tables = {"calls": calls, "edges": edges, "gallery": gallery}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=list(tables))
    parser.add_argument("words", nargs="*", help="only the rows whose name holds one of these")
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--whole", action="store_true")
    given = parser.parse_intermixed_args()
    print("| Judge | Mean calls | Most | Cleared | Failed | Check | It passed | It failed |")
    print("|---|---|---|---|---|---|---|---|")
    for row in tables[given.table]():
        if not given.words or any(word in row.name for word in given.words):
            found = trials_of(row, given.trials, whole if given.whole else in_memory)
            print(line(row, found), flush=True)


if __name__ == "__main__":
    main()
