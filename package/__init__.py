"""Find out whether a language model or an LLM judge can be trusted."""

from importlib import import_module
from typing import TYPE_CHECKING

from voirdire.errors import InputError, ProviderError, VoirdireError

if TYPE_CHECKING:
    from voirdire.api.analyze import analyze, analyze_async
    from voirdire.api.ask import ask, ask_async
    from voirdire.api.audit import IncompleteRunError, audit, audit_async, dry_run
    from voirdire.api.compare import compare, compare_async, lock_plan
    from voirdire.api.init import init
    from voirdire.api.judge import judge_file, judge_file_async
    from voirdire.api.nightly import Nights, nightly, nightly_async
    from voirdire.api.probe import probe, probe_async
    from voirdire.api.rank import rank, rank_async
    from voirdire.api.report import report, report_async
    from voirdire.api.schedule import schedule
    from voirdire.api.testing import assert_checks, assert_verdict
    from voirdire.audits.calibration.calibrator import load_calibrator
    from voirdire.audits.cisc.asking import Answer
    from voirdire.judge.judge import Judge
    from voirdire.judge.verdict import Verdict
    from voirdire.reports.files import Report
    from voirdire.workflows.ask import IncompleteAnswerError

__all__ = [
    "Answer",
    "IncompleteAnswerError",
    "IncompleteRunError",
    "InputError",
    "Judge",
    "Nights",
    "ProviderError",
    "Report",
    "Verdict",
    "VoirdireError",
    "analyze",
    "analyze_async",
    "ask",
    "ask_async",
    "assert_checks",
    "assert_verdict",
    "audit",
    "audit_async",
    "compare",
    "compare_async",
    "dry_run",
    "init",
    "judge_file",
    "judge_file_async",
    "load_calibrator",
    "lock_plan",
    "nightly",
    "nightly_async",
    "probe",
    "probe_async",
    "rank",
    "rank_async",
    "report",
    "report_async",
    "schedule",
]

# Loaded on first use, so that `voirdire --help` does not wait for NumPy.
_HOMES = {
    "api.analyze": "analyze analyze_async",
    "api.ask": "ask ask_async",
    "api.audit": "IncompleteRunError audit audit_async dry_run",
    "api.compare": "compare compare_async lock_plan",
    "api.init": "init",
    "api.judge": "judge_file judge_file_async",
    "api.probe": "probe probe_async",
    "api.rank": "rank rank_async",
    "api.report": "report report_async",
    "api.schedule": "schedule",
    "api.testing": "assert_checks assert_verdict",
    "api.nightly": "Nights nightly nightly_async",
    "audits.calibration.calibrator": "load_calibrator",
    "audits.cisc.asking": "Answer",
    "judge.judge": "Judge",
    "judge.verdict": "Verdict",
    "reports.files": "Report",
    "workflows.ask": "IncompleteAnswerError",
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"voirdire.{module}"), name)
    raise AttributeError(f"module 'voirdire' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
