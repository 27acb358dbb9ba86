"""Can a reader who is given only the first page say what is wrong, what to do and what is unknown?

python -m benchmarks.first_pages FOLDER [--seed 0]

Writes the first pages of ten models drawn from the gallery to FOLDER/pages, under neutral names,
and the truth to FOLDER/truth.json. The reader gets the first; whoever grades, the second.
"""

import argparse
import json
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

_FLAWED, _SOUND = 7, 3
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


def write(folder: Path, seed: int) -> None:
    random = np.random.default_rng(seed)
    entries = gallery()
    truth = {}
    drawn = random.choice(len(entries), _FLAWED + _SOUND, replace=False)
    for number, place in enumerate(random.permutation(len(drawn)), 1):
        twins, flawed = entries[drawn[place]], place < _FLAWED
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
    given = parser.parse_args()
    write(given.folder, given.seed)


if __name__ == "__main__":
    main()
