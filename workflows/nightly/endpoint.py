"""Whether the endpoint still serves the baseline's model."""

from voirdire.audits.base.display import number
from voirdire.audits.base.result import Counts, Finding, Result
from voirdire.client.store import RunFolder
from voirdire.judge.tools import TOOL
from voirdire.wording import counted, quoted
from voirdire.workflows.nightly.night import Night


def model_result(night: Night) -> Result:
    """What the endpoint says of itself, and what it can do. A change is news, not a regression."""
    result = Result("The endpoint", "Is it still the same model?", Counts(0, 0))
    for name, title in (("served_models", "Model id"), ("fingerprints", "Fingerprint")):
        before = sorted(
            {v for manifest in night.reference.manifests for v in getattr(manifest, name)}
        )
        now = getattr(night.manifest, name)
        result.facts[name] = {"baseline": before, "tonight": now}
        if new := [value for value in now if value not in before]:
            was, has = (", ".join(map(quoted, side[:3])) or "none" for side in (before, new))
            message = f"The baseline had {was}, and tonight has {has}."
            result.findings.append(Finding(name, f"{title} changed", message, brief=has))
    lost = sorted(_adaptations(night.folder) - _adaptations(night.reference.folders[-1]))
    had, has_now = _logprobs(night.reference.folders[-1]), _logprobs(night.folder)
    if had is not None and has_now is not None and has_now < had / 2:
        lost.append(
            f"Logprobs came with {number(has_now)} of the replies that asked for them, "
            f"against {number(had)}."
        )
    result.facts["lost_capabilities"] = lost
    if lost:
        result.findings.append(
            Finding(
                "capability", "Capability lost", " ".join(lost), brief=counted(len(lost), "change")
            )
        )
    if not result.findings:
        message = "The model id, the fingerprint and the capabilities are as in the baseline."
        result.findings.append(Finding("endpoint", "Endpoint", message, brief="unchanged"))
    return result


def _adaptations(folder: RunFolder) -> set[str]:
    calls = (record for record in folder.all_records() if record.request.helper != TOOL)
    made = (one for r in calls if r.reply for one in r.reply.adaptations)
    # How samples are bundled into requests changes no reply.
    return {one.note for one in made if one.parameter != "n"}


def _logprobs(folder: RunFolder) -> float | None:
    asked = (r.reply for r in folder.all_records() if r.request.decoding.top_logprobs is not None)
    given = [bool(reply.tokens) for reply in asked if reply]
    return sum(given) / len(given) if given else None
