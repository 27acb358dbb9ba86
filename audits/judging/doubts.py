"""What would make a file's verdicts misleading. Judging is no audit, so nothing here passes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voirdire.audits.base.checks import against_chance
from voirdire.audits.base.coverage import add_coverage
from voirdire.audits.base.display import point, shown
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.parts import parts_of, widest_gap
from voirdire.audits.base.result import Finding, Metric, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.judging.survey import Docket
from voirdire.data.values import categories
from voirdire.judge.procedure import Case
from voirdire.stats.agreement import kappa


def drop_passes(result: Result) -> None:
    """A check that an audit would pass is only told."""
    result.findings = [
        replace(finding, status=None) if finding.status == "pass" else finding
        for finding in result.findings
    ]


def add_losses(result: Result, docket: Docket, analysis: Analysis) -> None:
    """A case with no vote is lost. One that was heard and left open is the judge's own choice."""
    items = [case.item for case in docket.cases]
    heard = [bool(case.deliberation.votes) and not case.verdict.failure for case in docket.cases]
    add_coverage(result, items, heard, analysis, classes=[item.gold for item in items])
    abstained = np.array([case.verdict.abstained for case in docket.cases]) & heard
    share = Rows("", abstained * 1.0, np.array(heard, float), np.arange(len(items)))
    parts = parts_of(items, analysis, [item.gold for item in items])
    if found := widest_gap([share], parts, analysis.tolerance.group_gap):
        where, _, gap = found
        finding = Finding(
            name="uneven_abstention",
            title="Uneven abstention",
            message=(
                f"Where {where}, the share of abstentions differs from the rest by "
                f"{shown(gap, 'points')}. The cases decided do not stand for all."
            ),
            status="inconclusive",
            advice="Have people label the open cases, or go by the figures with no abstention.",
            brief=point(gap, "points"),
        )
        result.findings.append(finding)


def add_chance(result: Result, labelled: Sequence[Case]) -> None:
    """High accuracy is easy where one label is common, so chance is taken from the labels."""
    said = [str(case.verdict.leaning) for case in labelled]
    codes = categories(said + [case.item.gold or "" for case in labelled])[1].astype(float)
    agreed = kappa(codes[: len(said)], codes[len(said) :], np.arange(len(said)))
    result.metrics["kappa"] = Metric("Agreement beyond chance (kappa)", agreed, "score")
    if status := against_chance(agreed, 0):
        finding = Finding(
            name="above_chance",
            title="Better than a guess",
            message=(
                "The judge is not shown to agree with the labels more than a guess would: kappa is "
                f"{shown(agreed, 'score')}, where 0 is chance."
            ),
            metric="kappa",
            status=status,
            advice="Do not rely on these verdicts. Label more cases, or try a stronger model.",
        )
        result.findings.append(finding)
