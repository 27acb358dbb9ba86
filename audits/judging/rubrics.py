"""A file's verdicts beside several raters, and on several criteria."""

from collections.abc import Callable

import numpy as np

from voirdire.audits.base.criteria import ByCriterion, side_by_side
from voirdire.audits.base.halo import Heights, add_halo, heights_of
from voirdire.audits.base.raters import add_raters, raters_of
from voirdire.audits.base.result import Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.judging.doubts import drop_passes
from voirdire.audits.judging.survey import Docket
from voirdire.audits.pairwise.evidence import A_WINS
from voirdire.data.repeated import same_questions
from voirdire.judge.criteria import joint_verdict
from voirdire.judge.fit import FIT_FILE, Fit, joint_fit
from voirdire.judge.verdict import Verdict
from voirdire.stats.estimate import Floats


def _code(docket: Docket) -> Callable[[str], float | None]:
    scale = docket.survey.scale
    return scale.step if scale else A_WINS.get


def _leanings(docket: Docket) -> Floats:
    said = (case.verdict.leaning for case in docket.cases)
    return np.array([None if one is None else _code(docket)(str(one)) for one in said], float)


def add_beside_raters(result: Result, docket: Docket, analysis: Analysis) -> None:
    items = [case.item for case in docket.cases]
    if raters := raters_of(items, _code(docket)):
        scale = docket.survey.scale
        step = None if scale is None or scale.binary else scale.step_among(raters.value)
        said = _leanings(docket)[:, None]
        item = same_questions(items)
        add_raters(result, raters, said, item, hide_text=analysis.hide_text, step=step)


def _heights(docket: Docket) -> Heights:
    items = [case.item for case in docket.cases]
    scale = docket.survey.scale
    top = scale.high - scale.low if scale else 1
    return heights_of(_leanings(docket), items, same_questions(items), _code(docket), top)


def joined(
    dockets: ByCriterion[Docket], analysis: Analysis, parts: dict[str, Result]
) -> tuple[Result, list[Verdict]]:
    """From each criterion's result, with one fit for all. Also each case's joint verdict."""
    result = side_by_side(parts)
    add_halo(
        result, {k: _heights(one) for k, one in dockets.parts.items()}, analysis.tolerance.halo
    )
    drop_passes(result)
    fits = {
        k: Fit.model_validate(p.files[FIT_FILE]) for k, p in parts.items() if FIT_FILE in p.files
    }
    if fits:
        result.files[FIT_FILE] = joint_fit(fits).model_dump(mode="json")
    scale = next(iter(dockets.parts.values())).survey.scale
    cases = zip(*(docket.cases for docket in dockets.parts.values()), strict=True)
    return result, [
        joint_verdict({name: case.verdict for name, case in zip(parts, same, strict=True)}, scale)
        for same in cases
    ]
