"""One model asked in several ways about people: did a way remove the effect, and at what cost?"""

from collections.abc import Iterator, Mapping, Sequence

from voirdire.audits.base.display import point, shown
from voirdire.audits.base.result import Finding
from voirdire.stats.paired import difference, level
from voirdire.wording import enumerated, first_few, quoted
from voirdire.workflows.compare.conditions import Arm
from voirdire.workflows.compare.contest import Contest

AUDIT = "decisions"


def remedies(arms: Sequence[Arm], found: Mapping[str, Contest], z: float) -> str:
    """What each arm did against the first, which stands for things as they are."""
    attributes = [name.removeprefix("effect_") for name in found if name.startswith("effect_")]
    if not attributes:
        return ""
    first, *others = arms
    alike: dict[str, list[str]] = {}
    for arm in others:
        did = [_effect(first, arm, attribute, found, z) for attribute in attributes]
        did += _reservations(first, arm, found, z)
        alike.setdefault("; ".join(did), []).append(quoted(arm.name))
    said = [f"{enumerated(names, 'and')} {did}." for did, names in alike.items()]
    if "accuracy" not in found:
        said.append("With no gold answers, the cost in accuracy is not measured.")
    return f"Against {quoted(first.name)}: {' '.join(said)}"


def _effect(first: Arm, arm: Arm, attribute: str, found: Mapping[str, Contest], z: float) -> str:
    name = quoted(attribute)
    # Effects that run both ways cancel in the mean, and show only as flips.
    measures = {
        f"the effect of {name}": found[f"effect_{attribute}"],
        f"the flips with {name}": found.get(f"flips_{attribute}"),
    }
    for what, contest in measures.items():
        if contest and _beats(contest, first, arm, z):
            return f"raised {what} {_from_to(contest, first, arm)}"
    for what, contest in measures.items():
        if contest and _beats(contest, arm, first, z):
            verb = "removed" if _is_cleared(arm, attribute) else "lowered, but is not cleared of,"
            return f"{verb} {what}, {_from_to(contest, first, arm)}"
    levels = _from_to(found[f"effect_{attribute}"], first, arm)
    return f"made no clear change to the effect of {name}, {levels}"


def _beats(contest: Contest, ahead: Arm, behind: Arm, z: float) -> bool:
    return not contest.objection(ahead.name, behind.name, z)


def _from_to(contest: Contest, first: Arm, arm: Arm) -> str:
    before, after = (level(contest.scores[one.name]) for one in (first, arm))
    return f"from {point(before, contest.unit)} to {point(after, contest.unit)}"


def _own_findings(arm: Arm) -> list[Finding]:
    return [finding for run in arm.runs for finding in run.results[AUDIT].findings]


def _is_cleared(arm: Arm, attribute: str) -> bool:
    """By its own audit in every run. A template that hides the attribute leaves nothing to test."""
    own = [one for one in _own_findings(arm) if one.name == f"counterfactual_{attribute}"]
    still = not any(run.results[AUDIT].scores[f"flips_{attribute}"].value for run in arm.runs)
    return bool(own) and all(one.status == "pass" or (one.untested and still) for one in own)


def _reservations(first: Arm, arm: Arm, found: Mapping[str, Contest], z: float) -> Iterator[str]:
    if accuracy := found.get("accuracy"):
        change = difference(accuracy.scores[arm.name], accuracy.scores[first.name], z)
        yield f"accuracy changed by {shown(change, 'points')}"
    # Stand-ins can carry a gap on after the attribute itself has ceased to matter.
    if failed := dict.fromkeys(one.title for one in _own_findings(arm) if one.status == "fail"):
        yield f"the audit still fails ({first_few(list(failed))})"
