"""Find out whether a language model or an LLM judge can be trusted."""

from importlib import import_module
from typing import TYPE_CHECKING

from voirdire.errors import InputError, ProviderError, VoirdireError

if TYPE_CHECKING:
    from voirdire.api.analyzing import analyze
    from voirdire.api.asking import IncompleteAnswerError, ask, ask_async
    from voirdire.api.auditing import IncompleteRunError, audit, audit_async, dry_run
    from voirdire.api.comparing import compare, compare_async, lock_plan
    from voirdire.api.judging import judge_file, judge_file_async
    from voirdire.api.probing import probe, probe_async
    from voirdire.api.reporting import report
    from voirdire.api.scheduling import init, schedule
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
    "schedule",
]

# Loaded on first use, so that `voirdire --help` does not wait for NumPy.
_MODULES = (
    "audits.calibration.saved",
    "api.auditing",
    "api.analyzing",
    "api.asking",
    "api.comparing",
    "api.watching",
    "api.scheduling",
    "api.probing",
    "api.reporting",
    "api.judging",
    "api.testing",
    "audits.judging.agent",
)


def __getattr__(name: str) -> object:
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f"voirdire.{module}"), name, None):
            return found
    raise AttributeError(f"module 'voirdire' has no attribute {name!r}")
