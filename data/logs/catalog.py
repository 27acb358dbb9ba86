"""Every format that is known, and which of them a table has."""

from voirdire.data.logs import alpaca_eval, arena_hard, judge_benchmarks, mt_bench
from voirdire.data.logs.format import converted
from voirdire.data.table import Table

FORMATS = (
    alpaca_eval.FORMAT,
    arena_hard.FORMAT,
    mt_bench.PAIR,
    mt_bench.SINGLE,
    judge_benchmarks.LLMBAR,
    judge_benchmarks.JUDGEBENCH,
)


def recognised(table: Table) -> Table:
    """With our columns, if it is a tool's log. One that has verdicts of its own needs none."""
    if "verdict" not in table.columns:
        for form in FORMATS:
            if form.fits(table) and (log := converted(table, form)):
                return log
    return table
