"""Cases that show a judge's failed checks on probes and on repeats."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from voirdire.audits.base.repeats import Repeats
from voirdire.audits.base.result import Example, Result
from voirdire.audits.base.survey import case_texts
from voirdire.audits.probes.evidence import Effects
from voirdire.types import Item
from voirdire.wording import quoted


def swayed(
    result: Result, probes: Mapping[str, Effects], items: Sequence[Item]
) -> Iterator[Example]:
    """For each failed probe, the case that moved furthest the way that its check found."""
    for check in result.checks:
        effects = probes.get(check.name.removeprefix("probe_"))
        if not (effects and check.status == "fail" and check.estimate and check.estimate.value):
            continue
        sign = np.sign(check.estimate.value)
        moves = np.nan_to_num([sign * effects.changes.get(item.id, 0) for item in items])
        # A check may also fail for its lost replies, and then no verdict shows its fault.
        if moves.max(initial=0) > 0 and not check.measure:
            item, how = items[int(moves.argmax())], "better" if sign > 0 else "worse"
            yield Example(
                f"{check.title}. The same answer fared {how} with the change than without",
                case_texts(item),
                checks=(check.name,),
                gist=f"In item {quoted(item.id)}, that change alone made an answer fare {how}.",
            )


def unsteady(
    result: Result, repeats: Repeats, items: Sequence[Item], name: Callable[[float], str]
) -> Iterator[Example]:
    """The case whose verdicts lie furthest apart. `name` puts a verdict into words."""
    if not result.has_failed("noise"):
        return
    low, high = np.fmin.reduce(repeats.asks, axis=2), np.fmax.reduce(repeats.asks, axis=2)
    case, prompt = np.unravel_index(np.nan_to_num(high - low).argmax(), low.shape)
    item = items[int(repeats.rows[int(case)])]
    one, other = (quoted(name(float(end[case, prompt]))) for end in (high, low))
    yield Example(
        "The same prompt got different verdicts",
        case_texts(item),
        checks=("noise",),
        gist=f"The same prompt for item {quoted(item.id)} got both {one} and {other}.",
    )
