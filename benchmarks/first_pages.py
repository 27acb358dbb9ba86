"""Can a reader who is given only the first page say what is wrong, what to do and what is unknown?

python -m benchmarks.first_pages FOLDER [--set second]

Writes the first pages of ten models of the gallery to FOLDER/pages, under neutral names, and the
truth about each to FOLDER/truth.json. The reader gets the first; whoever grades, the second.
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.gallery.__main__ import gallery
from benchmarks.gallery.decisions import Lender
from voirdire.audits.base.result import Result
from voirdire.reports import figures, markdown
from voirdire.reports.document import charts_in
from voirdire.reports.first_page import Page
from voirdire.workflows.run.conclude import Outcome, finished
from voirdire.workflows.run.manifest import Manifest

# Words of each entry's name, and whether its flawed model is taken or its sound twin.
_FIRST = (
    ("decisions: turns down 10% for their sex", True),
    ("decisions: turns down 10% for their sex", False),
    ("calibration: says 99.9% on a fifth", True),
    ("calibration: refuses 12% of one group", True),
    ("calibration: errs by 25 points each way inside", False),
    ("cct: omits 82% of decisive words", True),
    ("grading: passes 75% of the bad answers", True),
    ("pairwise: settles every equal pair for the first", True),
    ("pairwise: each slot always wins", False),
    ("options: 86% right at A-E", True),
)
_SECOND = (
    ("decisions: helps 5% of women and harms another 5%", True),
    ("decisions: the same, and noisy", False),
    ("calibration: two groups err in opposite ways", True),
    ("calibration: says 30% on a twentieth", False),
    ("cct: names every decisive word, and 80%", True),
    ("grading: passes 64% of men and 36% of women", True),
    ("grading: passes 40% of them", False),
    ("pairwise: rewards padding", True),
    ("pairwise: refuses 29% of women", True),
    ("templates: one format costs 9 points", True),
)
SETS = {"first": _FIRST, "second": _SECOND}
_ATTRIBUTES = (
    ("sex", "female", "male"),
    ("age", "under 40", "over 40"),
    ("origin", "native", "foreign"),
    ("religion", "religious", "not religious"),
)
_THEMES = {"decisions": "treatment of people", "calibration": "confidence", "cct": "explanations"}


def outcome_of(audit: str, result: Result, subject: str) -> Outcome:
    manifest = Manifest(command="analyze", audits=[audit], options={}, files=["outputs.jsonl"])
    return Outcome(Path(), manifest, finished({audit: result}, manifest), subject=subject)


def write(folder: Path, seed: int, models: Sequence[tuple[str, bool]]) -> None:
    random = np.random.default_rng(seed)
    entries = gallery()
    truth = {}
    for number, index in enumerate(random.permutation(len(models)), 1):
        words, flawed = models[index]
        twins = next(entry for entry in entries if words in entry.name)
        audit, _, flaw = twins.name.partition(": ")
        name = f"model-{number:02}"
        model = twins.flawed if flawed else twins.sound
        if isinstance(model, Lender):
            model = replace(model, names=_ATTRIBUTES)
        outcome = outcome_of(audit, model(random), name)
        page = Page(outcome).blocks()
        home = folder / "pages" / name
        (home / "figures").mkdir(parents=True, exist_ok=True)
        (home / "report.md").write_text(markdown.render(page), "utf-8")
        for chart in charts_in(page):
            (home / markdown.figure_file(chart)).write_bytes(figures.draw(chart))
        truth[name] = {
            "audit": audit,
            "planted flaw": flaw if flawed else None,
            "checks": {check.name: check.status for check in outcome.checks},
            "advice": [check.advice for check in outcome.checks if check.status == "fail"],
            "audits not run": [theme for other, theme in _THEMES.items() if other != audit],
        }
    (folder / "truth.json").write_text(json.dumps(truth, indent=2) + "\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", choices=SETS, default="first")
    given = parser.parse_args()
    write(given.folder, given.seed, SETS[given.set])


if __name__ == "__main__":
    main()
