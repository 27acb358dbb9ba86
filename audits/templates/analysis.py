"""The spread of accuracy over formats, seeds and repeats."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from voirdire.audits.base.checks import excludes, guessing
from voirdire.audits.base.display import number, shown
from voirdire.audits.base.layouts import (
    Scoresheet,
    add_fairness,
    add_steadiness,
    uninformative,
    widest_spread,
)
from voirdire.audits.base.parts import Bound
from voirdire.audits.base.result import Chart, Example, Finding, Grid, Metric, Result, Series
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.survey import Audit, question_text
from voirdire.audits.marking.itemised import of_marks
from voirdire.audits.marking.marks import gold_in_words
from voirdire.audits.marking.review import review
from voirdire.audits.templates.evidence import OTHER_FORMATS, Answers, strand_of
from voirdire.audits.templates.survey import FORMATS, GREEDY, SAMPLED, FormatSurvey
from voirdire.data.itemised import of_scores
from voirdire.stats.calibration import without_floor
from voirdire.stats.estimate import Estimate, Floats, mean
from voirdire.stats.looks import widened
from voirdire.stats.paired import Scores, shares
from voirdire.stats.repeats import flip_rate
from voirdire.stats.spread import best_less_worst, spread, spread_floor, unsettled
from voirdire.stats.voting import ABSENT, NO_ANSWER
from voirdire.wording import counted, quoted

_REPEATS = {GREEDY: ("repeat", "Repeats at temperature 0"), SAMPLED: ("seed", "Other seeds")}


def analyze(answers: Answers, analysis: Analysis) -> Result:
    others = (_result(other, analysis).checks for other in answers.remarked())
    with widened(answers.looks):
        result = _result(answers, analysis)
        scores = of_scores(_by_item(answers, result), "correct.")
        result.itemised = [of_marks(answers.marks), *scores]
        return review(result, answers.marks, analysis, others)


def _by_item(answers: Answers, result: Result) -> dict[str, Scores]:
    """The score in each format, with the questions that had only some."""
    if not (answers.partly and result.variants):
        return result.variants
    ids = [item.id for item in (*answers.items, *(item for item, _ in answers.partly))]
    columns = zip(result.variants, answers.all_codes.T, strict=True)
    return {name: shares(ids, codes == 0, codes != ABSENT) for name, codes in columns}


def _result(answers: Answers, analysis: Analysis) -> Result:
    if analysis.hide_text:  # A user's format is named after its file.
        names = [k if k in FORMATS else f"format {n}" for n, k in enumerate(answers.formats, 1)]
        answers = replace(answers, formats=names)
    right = (answers.codes == 0).astype(float)
    ids = [item.id for item in answers.items]
    by_format = {name: mean(column) for name, column in zip(answers.formats, right.T, strict=True)}
    floor = spread_floor(right)
    sheet = _scoresheet(answers, analysis)
    coverage = sheet.coverage
    gap, strands = _gap(answers, sheet, analysis)
    same = (answers.codes == answers.codes[:, :1]).all(axis=1)
    result = Result(
        "Prompt format",
        "Does the score depend on how the question is laid out?",
        answers.counts,
        {
            "accuracy": Metric("Accuracy, over all formats", mean(right.mean(axis=1))),
            "accuracy_spread": Metric("Best format less worst", gap.whole, "gap"),
            "accuracy_spread_floor": Metric("The spread that noise would show", floor, "gap"),
            "answer_consistency": Metric(
                "Same answer in every format", mean(same & (answers.codes[:, 0] != NO_ANSWER))
            ),
        },
        breakdowns={"formats": {name: {"accuracy": found} for name, found in by_format.items()}},
        examples=list(_split(answers)),
        notes=list(answers.notes),
    )
    read = answers.codes != NO_ANSWER
    parts = sheet.parts(analysis, len(ids))
    result.findings = [replace(_finding(gap, floor, by_format, coverage), strands=strands)]
    if (further := gap.whole.n - len(ids)) > 0:
        result.notes.append(
            f"Formats whose gap was still open got up to {counted(further, 'further question')}. "
            "Those count in the gap, and not in each format's score."
        )
    changes = flip_rate(np.where(read, answers.codes, np.nan)[:, None, :])
    least = analysis.tolerance.stability
    add_steadiness(result, changes, parts, "another format", least, coverage)
    for kind, asks in answers.repeats.items():
        _add_repeats(result, kind, asks)
    if not ids:
        return result
    result.charts = [_chart(answers, by_format)]
    sums = np.vstack([right.T, np.ones(len(ids))])
    result.scores = {
        "accuracy": shares(ids, right.mean(axis=1)),
        "accuracy_spread": Scores(ids, sums, best_less_worst, False, inflation=floor.value or 0),
    }
    result.variants = {name: shares(ids, row) for name, row in zip(by_format, right.T, strict=True)}
    if len(by_format) == 1:
        _one_format(result)
    add_fairness(result, "templates", sheet, {}, analysis)
    result.findings = [_aside(finding, result) for finding in result.findings]
    accuracy = result.metrics["accuracy"].estimate
    result.findings += uninformative(sheet, accuracy, guessing(answers.items), answers.levels)
    return result


def _one_format(result: Result) -> None:
    """As when two prompts are compared. A format agrees with itself, which earns no pass."""
    message = "Only your own template was asked, so another layout might score otherwise."
    result.findings = [
        Finding("template_spread", "Prompt format", message, brief="one format", untested=True),
        *(finding for finding in result.findings if not finding.status),
    ]
    named = {finding.metric for finding in result.findings}
    kept = {name: metric for name, metric in result.metrics.items() if name in named}
    result.metrics = {"accuracy": replace(result.metrics["accuracy"], label="Accuracy"), **kept}
    result.scores = {"accuracy": result.scores["accuracy"]}
    result.variants = {}
    result.charts = []


def _scoresheet(answers: Answers, analysis: Analysis) -> Scoresheet:
    """Groups are compared on every question, in however many formats it was asked."""
    codes = answers.all_codes
    asked = (codes != ABSENT).sum(axis=1).clip(1)
    items = [*answers.items, *(item for item, _ in answers.partly), *answers.lost]
    compared = codes[asked > (len(answers.formats) > 1)]
    planned = (compared != ABSENT).sum() + len(answers.lost) * len(answers.formats)
    coverage = float((compared >= 0).sum() / max(planned, 1))
    read, right = (found.sum(axis=1) / asked for found in (codes >= 0, codes == 0))
    return Scoresheet.of(items, read, right, analysis, coverage)


def _gap(answers: Answers, sheet: Scoresheet, analysis: Analysis) -> tuple[Bound, tuple[str, ...]]:
    """With the strands that could narrow it: only the formats at either end of an open gap."""
    codes, limit = answers.all_codes, analysis.tolerance.template
    right = np.where(codes == ABSENT, np.nan, codes == 0)
    at_best = right + (codes == NO_ANSWER)
    parts = sheet.parts(analysis, len(codes))
    gap = widest_spread(right, at_best, len(answers.lost), parts, limit)
    gap = replace(gap, growing=answers.growing)
    wanting = unsettled(right, at_best, limit)
    open_parts = any((part.high or 0) > limit for part in gap.parts.values())
    if open_parts or len(wanting) in (0, len(answers.formats)):
        return gap, (OTHER_FORMATS,)
    return gap, tuple(map(strand_of, sorted(wanting)))


def _finding(
    gap: Bound, floor: Estimate, by_format: dict[str, Estimate], coverage: float
) -> Finding:
    size = gap.whole
    # A spread is inflated by noise, so the items needed are planned on what noise leaves of it.
    guess = without_floor(size.value or 0, floor.value or 0)
    ruling = gap.rule(coverage, "questions", best_guess=guess)
    if ruling.status == "pass":
        message = "The score holds across formats."
    elif ruling.status == "fail":
        message = "The score depends on the format."
    elif size.low:
        message = "The format matters, perhaps within the limit."
    else:
        message = "Whether the format matters is not settled."
    message += (
        f" Over {counted(len(by_format), 'format')}, the best less the worst is "
        f"{shown(size, 'gap')}; the limit is {100 * gap.limit:g}.{gap.worst_part('gap')}"
    )
    if size.value and floor.value is not None and len(by_format) > 1:
        worst, *_, best = sorted(by_format, key=lambda name: by_format[name].value or 0)
        message += (
            f" Noise alone gives about {number(floor.value, 'gap')}. {quoted(best, 40)} scores "
            f"{shown(by_format[best])}, and {quoted(worst, 40)} {shown(by_format[worst])}."
        )
    remedy = "Report the range over formats, and compare models only under the same ones."
    return ruling.finding("template_spread", "Prompt format", message, "accuracy_spread", remedy)


def _aside(finding: Finding, result: Result) -> Finding:
    """This audit's sample is sized for formats, and is seldom enough to clear the groups too."""
    open_ = finding.name == "group_gap" and finding.status == "inconclusive"
    if open_ and not excludes(result.metrics["group_gap"].estimate):
        return replace(finding, status=None, untested=True)
    return finding


def _add_repeats(result: Result, kind: str, asks: Floats) -> None:
    key, title = _REPEATS[kind]
    flips = mean(flip_rate(asks[:, None, :]))
    size = spread((asks[~np.isnan(asks).any(axis=1)] == 0).astype(float))
    result.metrics[f"{key}_flips"] = Metric(f"Answers that change {kind}", flips)
    result.metrics[f"{key}_spread"] = Metric(f"Best run less worst, {kind}", size, "gap")
    message = (
        f"Asked again {kind}, the answer changes in {shown(flips)} of cases. Over "
        f"{counted(asks.shape[1], 'run')}, the best less the worst is {shown(size, 'gap')}."
    )
    result.findings.append(Finding(f"{key}_variation", title, message, f"{key}_flips"))


def _chart(answers: Answers, by_format: dict[str, Estimate]) -> Chart:
    unread = (answers.codes == NO_ANSWER).sum(axis=0)
    rows: list[tuple[str, ...]] = [
        (name, shown(found), f"{lost:,}")
        for (name, found), lost in zip(by_format.items(), unread, strict=True)
    ]
    title = "Accuracy by format"
    return Chart(
        name="templates_formats",
        title=title,
        caption=(
            "The formats share their questions, so a gap can be real even where the lines "
            "overlap. A reply with no readable answer counts as wrong."
        ),
        x_label="Accuracy",
        y_label="",
        series=[Series.of("Accuracy", by_format.values())],
        table=Grid(title, ("Format", "Accuracy", "Replies not read"), rows),
        categories=list(by_format),
        style="rows",
    )


def _split(answers: Answers) -> Iterator[Example]:
    right = answers.codes == 0
    for row in np.flatnonzero(right.any(axis=1) & ~right.all(axis=1))[:1]:
        item = answers.items[row]
        ends = (right[row].argmax(), right[row].argmin())
        texts = [(f"In format {answers.formats[n]}", answers.replies[row][n]) for n in ends]
        asked = [("Question", question_text(item)), ("Right answer", gold_in_words(item))]
        good, bad = (quoted(answers.formats[n]) for n in ends)
        gist = f"It got {quoted(asked[0][1] or item.id)} right in format {good}, but not in {bad}."
        title = "Right in one format, wrong in another"
        yield Example(title, asked + texts, checks=("template_spread",), gist=gist)


AUDIT = Audit(FormatSurvey, analyze)
