"""The looks that all arms of a comparison share, so that it ends when its question is answered."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from voirdire.audits.base.result import Result
from voirdire.audits.base.strands import BASIC, Ladder, Strand
from voirdire.audits.catalog import survey_of
from voirdire.client.store import RunFolder
from voirdire.workflows.run.conclude import GATE, Outcome
from voirdire.workflows.run.experiment import Experiment
from voirdire.workflows.run.looks import stride_of
from voirdire.workflows.run.manifest import load_manifest

# The edits of `cct` depend on the first arm's replies, and no one metric answers for `decisions`.
AUDITS = {"pairwise", "grading", "options", "templates", "calibration", "cisc"}
_STRANDS = {BASIC: Strand(first=100)}


class SharedLooks:
    def __init__(self, first: Experiment, stored: RunFolder) -> None:
        """`first` is the first arm's run, and `stored` its folder, from which a resume takes up."""
        earlier = load_manifest(stored).parts if stored.manifest.exists() else {}
        self._stride = stride_of(first.settings)
        self._ladders = {}
        self._reach = {}
        for name, survey in first.surveys.items():
            ladder = self._ladders[name] = Ladder(_STRANDS, map(survey.rank, first.items[name]))
            self._reach[name] = ladder.start((name in earlier and earlier[name].survey.reach) or {})

    def at_this_look(self, experiment: Experiment) -> Experiment:
        surveys = {k: survey.reaching(self._reach[k]) for k, survey in experiment.surveys.items()}
        return replace(experiment.facing(surveys, experiment.items), led=True)

    @property
    def items(self) -> int:
        return max(reach[BASIC].items for reach in self._reach.values())

    def advance(self, comparison: Outcome, limit: float) -> bool:
        """Whether any survey goes on. `limit` is the difference within which arms are alike."""
        before = dict(self._reach)
        for name in _open(comparison.results, comparison.manifest.audits, limit):
            self._reach[name] = self._ladders[name].grown(before[name], [BASIC], self._stride)
        return self._reach != before


def _open(results: Mapping[str, Result], audits: Collection[str], limit: float) -> set[str]:
    ruled = results[GATE].facts["status"] if GATE in results else None
    return {
        survey_of(audit)
        for audit in audits
        if ruled == "inconclusive" or not (ruled or _is_answered(results[audit], limit))
    }


def _is_answered(result: Result, limit: float) -> bool:
    """On the audit's first metric, one arm has won with no reservation, or all are alike."""
    if result.facts["winner"]:
        return all(check.name != "parts" for check in result.checks)
    gaps = [next(iter(of.values())) for of in result.breakdowns.get("differences", {}).values()]
    return all(
        gap.low is not None and gap.high is not None and -limit <= gap.low and gap.high <= limit
        for gap in gaps
    )
