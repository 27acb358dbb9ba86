"""Every audit. Adding one is a module with an `AUDIT`, and a line here.

A module is loaded when its audit is first needed, so that `--help` waits for none.
"""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from voirdire.errors import InputError
from voirdire.wording import quoted, suggestion

if TYPE_CHECKING:
    from voirdire.audits.base.survey import Audit


class Listing(NamedTuple):
    module: str
    # Whether it runs when no audit is named.
    default: bool = False
    # Whether `voirdire analyze` takes it, which needs the `recorded` of its `AUDIT`.
    recorded: bool = False
    # Whether it is a command of its own, and no audit to name.
    command: bool = False


AUDITS = {
    "pairwise": Listing("pairwise.analysis", default=True, recorded=True),
    "options": Listing("options.analysis", default=True, recorded=True),
    "templates": Listing("templates.analysis", default=True),
    "cisc": Listing("cisc.analysis", default=True, recorded=True),
    "calibration": Listing("calibration.analysis", default=True, recorded=True),
    "cct": Listing("cct.analysis", default=True, recorded=True),
    "decisions": Listing("decisions.analysis", default=True, recorded=True),
    "grading": Listing("grading.analysis", recorded=True),
    "judge": Listing("judging.analysis", command=True),
    "rank": Listing("ranking.analysis", recorded=True, command=True),
    "patterns": Listing("patterns.audit"),
}


def find_audit(name: str) -> "Audit":
    if name not in AUDITS:
        raise InputError(f"There is no audit {quoted(name)}. {suggestion(name, list(AUDITS))}")
    audit: Audit = import_module(f"voirdire.audits.{AUDITS[name].module}").AUDIT
    return audit


def survey_of(audit: str) -> str:
    """The name of the survey that an audit reads."""
    return find_audit(audit).survey.name
