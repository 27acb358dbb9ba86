"""Assertions for a test suite."""

from voirdire.judge.verdict import Verdict
from voirdire.reports.files import Report


def assert_verdict(verdict: Verdict, expected: str | float = "pass") -> None:
    """Fails with the judge's reasons unless it ruled `expected`. An abstention fails too."""
    __tracebackhide__ = True
    if verdict.outcome != expected:
        said = (
            f"abstained, leaning to {verdict.leaning!r}"
            if verdict.abstained
            else f"ruled {verdict.outcome!r}"
        )
        raise AssertionError(f"Expected {expected!r}, but the judge {said}. {verdict.rationale}")


def assert_checks(report: Report, *names: str, inconclusive: bool = False) -> None:
    """Fails unless the checks named, or all, passed. `inconclusive=True` lets undecided ones by."""
    __tracebackhide__ = True
    checks = [check for check in report.outcome.checks if not names or check.name in names]
    allowed = ("pass", "inconclusive") if inconclusive else ("pass",)
    problems = [f"{c.name} ({c.status}): {c.message}" for c in checks if c.status not in allowed]
    problems += [f"{name}: no such check ran" for name in set(names) - {c.name for c in checks}]
    if not checks and not names:
        problems.append("no check ran")
    if not report.summary["complete"]:
        problems.append("the run is incomplete")
    if problems:
        raise AssertionError("\n".join([*problems, f"Report: {report.path}"]))
