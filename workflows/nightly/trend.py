"""Each watched metric over all nights."""

from collections.abc import Iterator, Mapping, Sequence

from voirdire.audits.base.display import point
from voirdire.audits.base.result import Chart, Grid, Series, Unit
from voirdire.stats.estimate import Estimate, undefined, within
from voirdire.workflows.nightly.history import Entry

_LISTED = 14
_MISSING = undefined("not measured")


def trends(
    audit: str, metrics: Mapping[str, tuple[str, Unit]], nights: Sequence[Entry]
) -> Iterator[Chart]:
    """`metrics` gives each one's label and unit. Shares and scores get a figure each."""
    names = [f"{night.time[:10]}{' (new)' * (night.status == 'baseline')}" for night in nights]
    x, thin = [float(n) for n in range(len(nights))], [audit in n.stopped_early for n in nights]
    for kind in ("share", "score"):
        drawn = {
            name: (
                [_possible(night.levels.get(name, _MISSING), unit) for night in nights],
                label,
                unit,
            )
            for name, (label, unit) in metrics.items()
            if (unit == "score") == (kind == "score")
        }
        # A rate of refusals that has always been 0 would only add a line.
        drawn = {name: line for name, line in drawn.items() if any(e.value for e in line[0])}
        if not drawn:
            continue
        rows = [
            (name, night.status, *(point(line[n], unit) for line, _, unit in drawn.values()))
            for n, (name, night) in enumerate(zip(names, nights, strict=True))
        ]
        title = f"Over the nights ({kind}s)"
        yield Chart(
            name=f"trend_{audit}_{kind}s",
            title=title,
            caption="A point is the baseline's value plus the night's paired change. A hollow one "
            "comes from a night that stopped early, and `new` marks a new baseline.",
            series=[Series(label, x, line, thin) for line, label, _ in drawn.values()],
            table=Grid(
                title,
                ("Night", "Result", *(label for _, label, _ in drawn.values())),
                rows[-_LISTED:],
            ),
            categories=names,
            y_unit="score" if kind == "score" else "share",
        )


def _possible(level: Estimate, unit: Unit) -> Estimate:
    """A stored level may lie past the ends of a share."""
    return level if unit == "score" else within(level, (0, 1))
