"""Asking for several criteria in one call, and the one verdict that their verdicts add up to."""

from collections.abc import Mapping, Sequence
from typing import Any

from voirdire.data.template import UserTemplate
from voirdire.errors import InputError
from voirdire.judge.deliberation import Deliberation
from voirdire.judge.verdict import Verdict
from voirdire.prompts.template import builtin
from voirdire.reading.grades import Scale


def on_criteria(
    fields: dict[str, Any],
    criteria: tuple[str, ...],
    template: UserTemplate,
    form: str,
    scale: Scale | None,
) -> dict[str, Any]:
    """A prompter's fields, asking for each of the criteria. The user's template asks by itself."""
    if not criteria:
        return fields
    if template.table is None:
        raise InputError(
            "The starter suite has no labels by criterion. `--criteria` needs `--data`."
        )
    shown = "grading_shown" if scale else "pair_shown"
    ask = template.text or "\n\n".join(map(builtin, ("criteria_task", "criteria_reply", shown)))
    constants = {
        "criterion_names": list(criteria),
        "reply_form": form,
        "ruling": _ruling(form, scale),
        "pairs": scale is None,
    }
    # Without a rubric, which the name otherwise stands for, `{criteria}` lists them.
    aliases = dict(fields["aliases"])
    if not (template.table.find("rubric") or "rubric" in fields["constants"]):
        aliases.pop("criteria", None)
        constants["criteria"] = ", ".join(criteria)
    return fields | {
        "criteria": criteria,
        "prompts": fields["prompts"] | {"ask": ask},
        "constants": fields["constants"] | constants,
        "aliases": aliases,
    }


def _ruling(form: str, scale: Scale | None) -> str:
    """What the built-in prompt asks for on each criterion."""
    if scale is None:
        if form == "scores":
            return "the score of A and that of B, each from 1 to 10, with a comma between"
        return (
            '"A" or "B" or "tie"'
            if form == "json"
            else "A or B, whichever is better, or C for a tie"
        )
    if scale.binary:
        return '"pass" or "fail"' if form == "json" else "pass or fail"
    number = (
        "a number from 0.0 to 1.0"
        if scale.continuous
        else f"a whole number from {scale.low} to {scale.high}"
    )
    return f"{number}, where more is better"


def joint_deliberation(parts: Sequence[Deliberation]) -> Deliberation:
    """A hearing serves every criterion, so a request that several need is made once."""
    return Deliberation(
        due=list({request.key: request for part in parts for request in part.due}.values()),
        settled=all(part.settled for part in parts),
        escalated=any(part.escalated for part in parts),
        alone=next((part.alone for part in parts if part.alone is not None), None),
        checked=any(part.checked for part in parts),
    )


def joint_verdict(parts: Mapping[str, Verdict], scale: Scale | None) -> Verdict:
    """A good criterion clears no bad one: the grade is the lowest, and a winner loses on none."""
    verdicts = list(parts.values())
    failure = next(filter(None, (verdict.failure for verdict in verdicts)), None)
    decided = None if failure else _together([verdict.outcome for verdict in verdicts], scale)
    leaning = _together([verdict.leaning for verdict in verdicts], scale)
    sure = [verdict.confidence for verdict in verdicts if verdict.confidence is not None]
    reasons = {verdict.rationale: name for name, verdict in parts.items() if verdict.rationale}
    rationale = "\n".join(f"{name}: {text}" for text, name in reasons.items())
    return verdicts[0].model_copy(
        update={
            "grade" if scale else "winner": decided,
            "confidence": min(sure) if len(sure) == len(parts) and leaning is not None else None,
            "abstained": decided is None and not failure,
            "leaning": leaning,
            "rationale": next(iter(reasons)) if len(reasons) == 1 else rationale,
            "reasks": max(verdict.reasks for verdict in verdicts),
            "escalated": any(verdict.escalated for verdict in verdicts),
            "checked": any(verdict.checked for verdict in verdicts),
            "steps": tuple(f"{name}: {step}" for name, one in parts.items() for step in one.steps),
            "failure": failure,
            "criteria": dict(parts),
        }
    )


def _together(outcomes: Sequence[Any], scale: Scale | None) -> Any:
    if scale and (lowest := "fail" if scale.binary else scale.low) in outcomes:
        return lowest
    if None in outcomes:
        return None
    if scale:
        return min(outcomes)
    winners = set(outcomes) - {"tie"}
    return None if len(winners) > 1 else next(iter(winners), "tie")
