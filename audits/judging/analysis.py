"""A file's verdicts: their cost, their agreement with any labels, and a corrected rate."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from voirdire.audits.base.criteria import ByCriterion
from voirdire.audits.base.display import number, shown
from voirdire.audits.base.result import Example, Finding, Grid, Metric, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.survey import Audit
from voirdire.audits.judging.cascade import add_cheap_model, waste_of
from voirdire.audits.judging.doubts import add_chance, add_losses, drop_passes
from voirdire.audits.judging.itemised import of_cases
from voirdire.audits.judging.quality import add_quality
from voirdire.audits.judging.rates import add_by_group, add_rates
from voirdire.audits.judging.rubrics import add_beside_raters, joined
from voirdire.audits.judging.survey import Docket, JudgeSurvey
from voirdire.data.repeated import first_of_each
from voirdire.judge.fit import FEWEST_LABELS, FIT_FILE, Fit
from voirdire.judge.procedure import CUT_SHORT, Case
from voirdire.judge.settings import Guarantee
from voirdire.judge.verdict import Verdict
from voirdire.stats.estimate import SIGNED, mean
from voirdire.wording import counted, quoted

VERDICTS_FILE = "verdicts.jsonl"
ABSTENTIONS_FILE = "abstentions.csv"


def analyze(docket: Docket | ByCriterion[Docket], analysis: Analysis) -> Result:
    if not isinstance(docket, ByCriterion):
        return _analyze(docket, analysis)
    parts = {name: _analyze(one, analysis) for name, one in docket.parts.items()}
    result, verdicts = joined(docket, analysis, parts)
    first = next(iter(docket.parts.values()))
    result.files[VERDICTS_FILE] = _rows(first, verdicts, hide_text=analysis.hide_text)
    return result


def _analyze(docket: Docket, analysis: Analysis) -> Result:
    done = [case for case in docket.cases if not case.verdict.failure]
    verdicts = [case.verdict for case in done]
    survey = docket.survey
    result = Result(
        "Verdicts",
        "What does the judge decide, at what cost, and how far can that be trusted?",
        docket.counts,
        {
            "coverage": Metric(
                "Cases decided", mean([c.verdict.outcome is not None for c in docket.cases])
            ),
            "escalation_rate": Metric("Cases escalated", mean([v.escalated for v in verdicts])),
            "calls_per_verdict": Metric(
                "Calls a case",
                mean([v.calls for v in verdicts], (1, max((v.calls for v in verdicts), default=1))),
                "count",
            ),
        },
        facts={"reasks": sum(verdict.reasks for verdict in verdicts)},
        itemised=[of_cases(docket.cases)],
    )
    of = {name: metric.estimate for name, metric in result.metrics.items()}
    left = [case for case in done if case.verdict.abstained]
    message = (
        f"The judge decided {shown(of['coverage'])} of the cases, with "
        f"{shown(of['calls_per_verdict'], 'count')} calls a case and "
        f"{counted(sum(v.reasks for v in verdicts), 're-ask')} in all."
    )
    if unsure := sum(v.outcome is not None and v.confidence is None for v in verdicts):
        message += (
            f" It has no confidence for {counted(unsure, 'verdict')}: there were no logprobs, no "
            "stated confidence and no samples."
        )
    if survey.rules.panel:
        message += f" It escalated {shown(of['escalation_rate'])}."
    advice = f"Have people review `{ABSTENTIONS_FILE}`." if left and not analysis.hide_text else ""
    result.findings.append(Finding("coverage", "Cases decided", message, "coverage", advice=advice))
    result.notes += _unfinished(docket)
    add_rates(result, docket, done)
    add_cheap_model(result, docket)
    add_by_group(result, docket, analysis)
    add_losses(result, docket, analysis)
    labelled, notes = _once_each([case for case in done if case.item.gold])
    result.notes += notes
    doubt = None
    if labelled:
        doubt = add_quality(result, docket, labelled, analysis)
        _add_agreement(result, labelled, pairs=survey.scale is None)
        add_chance(result, labelled)
        add_beside_raters(result, docket, analysis)
    drop_passes(result)
    if survey.fit:
        result.findings.append(_promise(survey.fit, "Fit in use", doubt))
    elif len(labelled) >= FEWEST_LABELS:
        fit = survey.learn(labelled, analysis.part(Guarantee))
        result.files[FIT_FILE] = fit.model_dump(mode="json")
        result.findings.append(
            _promise(
                fit,
                "Fit on the labels",
                doubt,
                f"To judge new cases, pass this run's `{FIT_FILE}` to `--fit`.",
            )
        )
    _add_files(result, docket, left, hide_text=analysis.hide_text)
    decided = (case for case in labelled if case.verdict.outcome is not None)
    wrong = [case for case in decided if str(case.verdict.outcome) != case.item.gold]
    wrong.sort(key=lambda case: -(case.verdict.confidence or 0))
    result.examples = [_example(case) for case in wrong[:2]]
    if not result.checks:
        result.headline = waste_of(result, docket)
    return result


def _unfinished(docket: Docket) -> list[str]:
    causes = [case.verdict.failure for case in docket.cases if case.verdict.failure]
    cut = causes.count(CUT_SHORT)
    counts = {"A call failed in": len(causes) - cut, "The run stopped before it decided": cut}
    return [
        f"{cause} {counted(count, 'case')}; they count as undecided, and in no other figure."
        for cause, count in counts.items()
        if count
    ]


def _once_each(cases: Sequence[Case]) -> tuple[list[Case], list[str]]:
    """And a note. A case that is logged again adds nothing to an accuracy or a guarantee."""
    firsts, notes = first_of_each([case.item for case in cases])
    return [cases[row] for row in firsts], notes


def _rows(docket: Docket, verdicts: Sequence[Verdict], *, hide_text: bool) -> list[dict[str, Any]]:
    hidden = dict.fromkeys(("rationale", "steps", "failure") if hide_text else (), True)
    if docket.survey.scale is None:
        hidden["grade"] = True
    # The calls are the case's, and no one criterion's.
    exclude: Any = hidden | {"criteria": {"__all__": hidden | {"calls": True, "cost": True}}}
    return [
        {"id": case.item.id} | verdict.model_dump(mode="json", exclude=exclude)
        for case, verdict in zip(docket.cases, verdicts, strict=True)
    ]


def _add_files(result: Result, docket: Docket, left: Sequence[Case], *, hide_text: bool) -> None:
    verdicts = [case.verdict for case in docket.cases]
    result.files[VERDICTS_FILE] = _rows(docket, verdicts, hide_text=hide_text)
    if not hide_text:
        result.joined = (VERDICTS_FILE,)
        result.files[ABSTENTIONS_FILE] = [_for_review(case) for case in left]


def _add_agreement(result: Result, labelled: Sequence[Case], *, pairs: bool) -> None:
    def credit(case: Case, said: object) -> float:
        """A tie between a better and a worse answer earns half, as a coin toss would."""
        return 1.0 if str(said) == case.item.gold else 0.5 * (said == "tie")

    orders = 2 if pairs else 1
    single = np.array(
        [
            sum(credit(c, c.outcomes[v.outcome]) for v in c.deliberation.first) / orders
            for c in labelled
        ]
    )
    forced = np.array([credit(case, case.verdict.leaning) for case in labelled])
    agreed = mean(
        [str(c.verdict.outcome) == c.item.gold for c in labelled if not c.verdict.abstained]
    )
    before = mean(single)
    after = mean(forced)
    gain = mean(forced - single, SIGNED)
    result.metrics |= {
        "accuracy_single": Metric("Accuracy of one call", before),
        "accuracy": Metric("Accuracy of the judge, with no abstention", after),
        "accuracy_gain": Metric("Its gain over one call", gain, "points"),
        "agreement": Metric("Agreement among the cases decided", agreed),
    }
    message = (
        f"One call is right on {shown(before)} of the labelled cases. The judge, made to rule on "
        f"all, is right on {shown(after)}, a change of {shown(gain, 'points')}. Where it does not "
        f"abstain, it agrees with {shown(agreed)} of the labels."
    )
    if pairs:
        message += (
            f" In the first two figures a tie earns half, as a coin toss would; the judge had "
            f"{(forced == 0.5).sum():,}."
        )
    result.findings.append(Finding("agreement", "Before and after", message, "accuracy"))
    decided = shown(mean([not case.verdict.abstained for case in labelled]))
    rows = [("One call", "all", shown(before)), ("The judge, made to rule", "all", shown(after))]
    rows.append(("The judge", decided, shown(agreed)))
    result.tables.append(Grid("Before and after", ("Way of judging", "Decided", "Right"), rows))


def _promise(fit: Fit, title: str, doubt: Finding | None, advice: str = "") -> Finding:
    """`doubt` is the check of agreement with labels, if the judge did not clear it."""
    target = (
        f"at least {number(fit.target_agreement)} agreement with {number(fit.guarantee)} confidence"
    )
    if fit.threshold is None:
        message = (
            f"On {counted(fit.labels, 'label')}, no threshold guarantees {target}. The fit only "
            "calibrates the confidence, and the judge abstains by its usual rule."
        )
        advice = "More labels, or a lower `--target-agreement`, may find one."
        return Finding("fit", title, message, advice=advice, brief="no guarantee")
    message = (
        f"On {counted(fit.labels, 'label')}, verdicts at a confidence of "
        f"{number(float(fit.calibrator(fit.threshold)))} or more have {target}, on cases "
        "like these."
    )
    if doubt:
        message = (
            "The fit counts all cases alike, so it can hold while one class is missed, and the "
            f"judge has not cleared its check of agreement with labels. {message}"
        )
        if doubt.status == "fail":
            return Finding("fit", title, message, brief="not to be relied on")
    if np.isclose(fit.calibrator(fit.threshold), fit.calibrator(1.0), atol=0.005):
        message += " Confidence does not tell those verdicts apart, so all get that one value."
    return Finding(
        "fit", title, message, advice=advice, brief=f"{number(fit.target_agreement)} guaranteed"
    )


def _for_review(case: Case) -> dict[str, object]:
    """With no leaning or reasons, which would sway the reviewer."""
    shown_ = ("rubric", "context", "question", "reference", "answer_a", "answer_b", "candidate")
    return {
        "id": case.item.id,
        **{k: case.item.fields[k] for k in shown_ if k in case.item.fields},
        "label": "",
    }


def _example(case: Case) -> Example:
    texts = [(k.replace("_", " ").capitalize(), str(v)) for k, v in _for_review(case).items() if v]
    texts += [
        ("Label", case.item.gold or ""),
        ("Verdict", str(case.verdict.outcome)),
        ("Reasons", case.verdict.rationale),
    ]
    title = "Wrong, with no confidence"
    if case.verdict.confidence is not None:
        title = f"Wrong at a confidence of {number(case.verdict.confidence)}"
    gist = (
        f"On item {quoted(case.item.id)} it ruled {quoted(case.verdict.outcome)}; the label is "
        f"{quoted(case.item.gold)}."
    )
    return Example(title, texts, checks=("above_chance", "judge_accuracy"), gist=gist)


AUDIT = Audit(JudgeSurvey, analyze)
