"""A command of several runs in a terminal: their plan, and their progress without each result."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from voirdire.audits.base.result import Result
from voirdire.client.consent import total
from voirdire.reports import progress
from voirdire.reports.price import estimate
from voirdire.reports.terminal import sentence
from voirdire.wording import quoted
from voirdire.workflows.run.manifest import Plan
from voirdire.workflows.run.workload import Workload


class QuietWatcher(progress.TerminalWatcher):
    def __init__(self, console: Console, folder: Path | None) -> None:
        """`folder` is the `--out` that resumes the command, if it takes one."""
        super().__init__(console)
        self._folder = folder

    def analyzed(self, results: dict[str, Result]) -> None: ...

    def interrupted(self, folder: Path) -> None:
        if self._folder:
            super().interrupted(self._folder)

    def how_to_resume(self) -> str:
        if self._folder and any(self._folder.glob("runs/*")):
            return progress.how_to_resume(self._folder)
        return ""


def show_workloads(console: Console, workloads: Sequence[Workload], *, as_json: bool) -> None:
    quote = total(workload.quote for workload in workloads)
    likely = total(workload.likely_quote for workload in workloads)
    first_of_each: dict[str, Workload] = {}
    for workload in workloads:
        first_of_each.setdefault(repr(workload.experiment.target), workload)
    for workload in first_of_each.values():
        progress.show_plan(console, workload)
    for name, request in workloads[0].samples.items():
        progress.show_prompt(console, f"A prompt for {name}", request)
    console.print(Text(f"\nIn all {len(workloads)} runs: {estimate(quote, likely)}"))
    progress.show_prices(console, workloads, as_json=as_json)


def show_locked(console: Console, path: str, plan: Plan) -> None:
    message = (
        f"Locked plan {quoted(plan.digest)}. Commit or publish the file, then repeat the command "
        f"with {quoted(f'--plan {path}', 200)} in place of `--lock`."
    )
    console.print(sentence(message), soft_wrap=True)
