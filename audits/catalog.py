"""Every audit. Adding one is a module and a line here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from voirdire.audits.base.result import Result
from voirdire.audits.base.settings import Analysis, Settings
from voirdire.audits.base.survey import Survey
from voirdire.audits.calibration import analysis as calibration
from voirdire.audits.calibration.evidence import from_table
from voirdire.audits.cct import analysis as cct
from voirdire.audits.cct import recorded as recorded_edits
from voirdire.audits.cct.survey import EditSurvey
from voirdire.audits.cisc import analysis as cisc
from voirdire.audits.grading import analysis as grading
from voirdire.audits.grading import recorded as recorded_grades
from voirdire.audits.grading.survey import GradeSurvey
from voirdire.audits.judging import analysis as judging
from voirdire.audits.judging.survey import JudgeSurvey
from voirdire.audits.options import analysis as options
from voirdire.audits.options import recorded as recorded_rotations
from voirdire.audits.options.survey import OptionSurvey
from voirdire.audits.pairwise import analysis as pairwise
from voirdire.audits.pairwise import recorded as recorded_pairs
from voirdire.audits.pairwise.survey import PairSurvey
from voirdire.audits.paths.recorded import recorded_pool
from voirdire.audits.paths.survey import PathSurvey
from voirdire.audits.patterns import audit as patterns
from voirdire.audits.templates import analysis as templates
from voirdire.audits.templates.survey import FormatSurvey
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.wording import quoted, suggestion


@dataclass(frozen=True)
class Audit:
    survey: type[Survey]
    # Takes what the survey's `read` returns.
    analyze: Callable[[Any, Analysis], Result]
    # Reads the same evidence from outputs recorded elsewhere.
    recorded: Callable[[Table, Settings], Any] | None = None
    # Whether it runs when no audit is named.
    default: bool = True


AUDITS = {
    "pairwise": Audit(PairSurvey, pairwise.analyze, recorded_pairs.from_table),
    "options": Audit(OptionSurvey, options.analyze, recorded_rotations.from_table),
    "templates": Audit(FormatSurvey, templates.analyze),
    "cisc": Audit(PathSurvey, cisc.analyze, recorded_pool),
    "calibration": Audit(PathSurvey, calibration.analyze, from_table),
    "cct": Audit(EditSurvey, cct.analyze, recorded_edits.from_table),
    "grading": Audit(GradeSurvey, grading.analyze, recorded_grades.from_table, default=False),
    "judge": Audit(JudgeSurvey, judging.analyze, default=False),
    "patterns": Audit(patterns.PatternSurvey, patterns.analyze, default=False),
}


def find_audit(name: str) -> Audit:
    if name not in AUDITS:
        raise InputError(f"There is no audit {quoted(name)}. {suggestion(name, list(AUDITS))}")
    return AUDITS[name]
