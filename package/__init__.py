"""Find out whether a language model or an LLM judge can be trusted."""

from importlib import import_module
from typing import TYPE_CHECKING

from voirdire.errors import InputError, ProviderError, VoirdireError

if TYPE_CHECKING:
    from voirdire.api.analyzing import analyze, analyze_async
    from voirdire.api.asking import IncompleteAnswerError, ask, ask_async
    from voirdire.api.auditing import IncompleteRunError, audit, audit_async, dry_run
    from voirdire.api.comparing import compare, compare_async, lock_plan
    from voirdire.api.initializing import init
    from voirdire.api.judging import judge_file, judge_file_async
    from voirdire.api.probing import probe, probe_async
    from voirdire.api.reporting import report, report_async
    from voirdire.api.scheduling import schedule
    from voirdire.api.testing import assert_checks, assert_verdict
    from voirdire.api.watching import Nights, nightly, nightly_async
    from voirdire.audits.calibration.saved import load_calibrator
    from voirdire.audits.cisc.asking import Answer
    from voirdire.audits.judging.agent import Judge
    from voirdire.audits.judging.verdict import Verdict
    from voirdire.reports.files import Report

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
    "report",
    "report_async",
    "schedule",
]

# Loaded on first use, so that `voirdire --help` does not wait for NumPy.
_HOMES = {
    "api.analyzing": "analyze analyze_async",
    "api.asking": "IncompleteAnswerError ask ask_async",
    "api.auditing": "IncompleteRunError audit audit_async dry_run",
    "api.comparing": "compare compare_async lock_plan",
    "api.initializing": "init",
    "api.judging": "judge_file judge_file_async",
    "api.probing": "probe probe_async",
    "api.reporting": "report report_async",
    "api.scheduling": "schedule",
    "api.testing": "assert_checks assert_verdict",
    "api.watching": "Nights nightly nightly_async",
    "audits.calibration.saved": "load_calibrator",
    "audits.cisc.asking": "Answer",
    "audits.judging.agent": "Judge",
    "audits.judging.verdict": "Verdict",
    "reports.files": "Report",
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"voirdire.{module}"), name)
    raise AttributeError(f"module 'voirdire' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
