"""JUnit XML, for a CI system: a test for each check."""

import re
from collections.abc import Mapping
from xml.etree import ElementTree as XML

from voirdire.reports import provenance
from voirdire.reports.escaping import printable
from voirdire.workflows.run.conclude import Outcome

MARK = b'<testsuites name="voirdire"'
_CHILD = {"fail": "failure", "inconclusive": "skipped"}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render(outcomes: Mapping[str, Outcome]) -> bytes:
    """A suite for each model. A baseline cannot regress, so its checks fail nothing."""
    root = XML.Element("testsuites", name="voirdire")
    for model, outcome in outcomes.items():
        suite = XML.SubElement(root, "testsuite", name=_text(model))
        status = outcome.facts["status"]
        night = XML.SubElement(suite, "testcase", classname="night", name="complete")
        XML.SubElement(night, "system-out").text = _text(" ".join(outcome.verdict))
        if status == "incomplete":
            XML.SubElement(night, "error", message=_text(provenance.why_stopped(outcome) or ""))
        results = {} if status in ("baseline", "incomplete") else outcome.results
        for audit, result in results.items():
            for check in result.checks:
                case = XML.SubElement(suite, "testcase", classname=audit, name=_text(check.name))
                if kind := _CHILD.get(check.status or ""):
                    XML.SubElement(case, kind, message=_text(check.message))
        suite.set("tests", str(len(suite)))
        for name, kind in _COUNTS.items():
            suite.set(name, str(len(suite.findall(f"testcase/{kind}"))))
    XML.indent(root)
    return bytes(XML.tostring(root, "utf-8", xml_declaration=True))


def _text(text: str) -> str:
    # XML has no way to write the last two characters of the plane.
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
