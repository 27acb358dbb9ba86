"""Systems, as they stand in a sentence."""

from collections.abc import Callable, Sequence

from voirdire.audits.base.display import point
from voirdire.audits.base.result import Unit
from voirdire.stats.estimate import Estimate
from voirdire.wording import first_few, quoted

MOST_NAMED = 8
# Names that join a provider, a model and a prompt differ only at their ends.
LONGEST_NAME = 120


def named(systems: Sequence[int], names: Sequence[str], joint: str = "and") -> str:
    return first_few([quoted(names[one], LONGEST_NAME) for one in systems], MOST_NAMED, joint)


def with_rates(
    systems: Sequence[int],
    names: Sequence[str],
    rates: Sequence[Estimate],
    unit: Unit = "share",
    form: Callable[[Estimate, Unit], str] = point,
) -> str:
    told = [f"{named([one], names)} {form(rates[one], unit)}" for one in systems]
    return first_few(told, MOST_NAMED, ", ")
