"""`voirdire judge`."""

from typing import Annotated, Any

import typer

from voirdire.cli.audit import audit
from voirdire.cli.options import analysis, asking, data, judging, running
from voirdire.cli.options.declare import takes
from voirdire.cli.options.fairness import FAIRNESS


@takes(
    running.MODEL,
    judging.JUDGING,
    judging.GUARANTEE,
    judging.GRADES,
    judging.RUBRIC,
    {"limit": data.SOURCE["limit"], **data.READING},
    {"template": asking.PROMPTS["template"], "verdict_format": FAIRNESS["verdict_format"]},
    asking.DECODING,
    {name: analysis.ANALYSIS[name] for name in ("verdict_pattern", "reply_field", "hide_text")},
    running.OUT,
    running.SPENDING,
    running.CALLING,
    running.BATCH_FILES,
    running.CONFIG,
    analysis.PRICE,
    analysis.JSON,
)
def judge(
    context: typer.Context,
    data: Annotated[
        str, typer.Argument(help="Pairs to compare, or answers to grade.", metavar="FILE")
    ],
    samples: Annotated[
        int | None,
        typer.Option(help="The most further samples of a case. Default: 6.", metavar="N"),
    ] = None,
    **flags: Any,
) -> None:
    """Give a verdict on each row, in the run folder's verdicts.jsonl."""
    audit(context, ["judge"], **flags)
