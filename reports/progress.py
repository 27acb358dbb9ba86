"""A run as it happens in a terminal: the plan, the progress, and each verdict as it falls."""

import json
import shlex
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from pathlib import Path

from rich.console import Console, Group
from rich.progress import BarColumn, Progress, ProgressColumn, SpinnerColumn, Task, TextColumn
from rich.prompt import Confirm
from rich.text import Text

from voirdire.audits.base.result import Result
from voirdire.client.connect import DEFAULT_MODEL_DOWNLOAD
from voirdire.client.consent import MOST_RISE, Quote
from voirdire.client.prices import total_cost
from voirdire.data.starters.levels import named
from voirdire.reports.escaping import printable, shortened
from voirdire.reports.price import PACE, estimate, outlays, price_facts, price_table
from voirdire.reports.terminal import sentence, show_verdict
from voirdire.types import Record, Request
from voirdire.wording import counted, dollars, quoted
from voirdire.workflows.run.collect import Watcher
from voirdire.workflows.run.workload import Workload

_DEFAULT_MODEL = sentence(
    "No `--model` was given, so the embedded SmolLM2-1.7B-Instruct is used. "
    f"It is a {DEFAULT_MODEL_DOWNLOAD} download the first time."
)


class _TimeLeft(ProgressColumn):
    """From the pace of the whole run: batched replies come in bursts, which fool a recent pace."""

    def render(self, task: Task) -> Text:
        if not (task.completed and task.elapsed):
            return Text("time left unknown")
        seconds = task.elapsed / task.completed * (task.remaining or 0)
        return Text(f"about {timedelta(seconds=round(seconds))} left")


class TerminalWatcher(Watcher):
    def __init__(self, console: Console) -> None:
        self._console = console
        self._spent: float | None = 0.0
        self._told: set[tuple[str, str, str | None]] = set()
        self._last_plan: list[Text] = []
        self._progress = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}"),
            BarColumn(20),
            TextColumn("{task.completed:,.0f}/{task.total:,.0f} calls, {task.fields[cost]},"),
            _TimeLeft(),
            console=console,
            transient=True,
            disable=not console.is_terminal,
            refresh_per_second=4,
        )

    def planned(self, workload: Workload) -> None:
        self._workload, self._spent = workload, 0.0
        for task in self._progress.task_ids:
            self._progress.remove_task(task)
        if not workload.experiment.led:
            plan = list(_plan(workload))
            # The runs of one arm of a comparison all have the same.
            if plan != self._last_plan:
                self._console.print(Group(*plan))
            self._last_plan = plan

    def quoted(self, quote: Quote) -> None:
        self._console.print(Text(f"Up to {estimate(quote)}", "dim"))

    def consents(self, quote: Quote) -> bool:
        if not (sys.stdin and sys.stdin.isatty()):
            return False
        # A running loop takes Ctrl-C for itself, and would not see it until after the answer.
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return Confirm.ask("Go ahead?", console=self._console, default=False)
        except EOFError:
            return False
        finally:
            signal.signal(signal.SIGINT, handler)

    def waiting(self, message: str) -> None:
        self._console.print(sentence(message, "dim"), soft_wrap=True)

    def started(self, survey: str) -> None:
        if not self._progress.tasks:
            self._progress.add_task("", total=self._workload.likely_quote.calls, cost=dollars(0))
        self._progress.update(
            self._progress.task_ids[0], description=self._workload.audits_of(survey)
        )
        self._progress.start()

    def recorded(self, record: Record) -> None:
        cost = total_cost(self._workload.experiment.manifest.prices, [record])
        self._spent = None if cost is None or self._spent is None else self._spent + cost
        task = self._progress.tasks[0]
        # A close check, or a fallback, takes more calls than were likely.
        foreseen = task.total or 0
        if task.completed >= foreseen:
            foreseen = max(self._workload.total, task.completed + 1)
        self._progress.update(task.id, advance=1, total=foreseen, cost=dollars(self._spent))

    def analyzed(self, results: dict[str, Result]) -> None:
        for name, result in results.items():
            for check in result.checks:
                key = (name, check.name, check.status)
                if check.status != "inconclusive" and key not in self._told:
                    self._told.add(key)
                    show_verdict(self._console, name, result, check)

    def interrupted(self, folder: Path) -> None:
        self.close()
        self._console.print(sentence(how_to_resume(folder)), soft_wrap=True)

    def close(self) -> None:
        if self._progress.live.is_started:
            self._progress.stop()


def how_to_resume(folder: Path) -> str:
    out = shlex.quote(str(folder))
    return f"The replies so far are kept. To resume, repeat the command with `--out {out}`."


def show_default_model(console: Console) -> None:
    console.print(_DEFAULT_MODEL)


def show_plan(console: Console, workload: Workload) -> None:
    console.print(Group(*_plan(workload)))


def _plan(workload: Workload) -> Iterator[Text]:
    experiment = workload.experiment
    manifest, target = experiment.manifest, experiment.target
    if experiment.settings.model is None:
        yield _DEFAULT_MODEL
        if not (experiment.settings.limit or experiment.settings.size):
            yield Text("The run is sized to take a few minutes, so expect wide intervals.")
    where = ", ".join(target.engine.values()) or target.base_url
    doing = "Ranking with" if manifest.command == "rank" else "Auditing"
    yield sentence(f"{doing} {quoted(target.name)}" + (f" ({where})" if where else ""))
    for name, part in manifest.parts.items():
        columns = ", ".join(f"{role} = {quoted(header)}" for role, header in part.columns.items())
        source = f"{quoted(part.source)} ({columns})" if part.source else "the starter suite"
        if part.survey.levels and not part.awaits_pilot:
            source += f", {named(part.survey.levels)}"
        items = counted(part.items, experiment.surveys[name].noun)
        yield sentence(f"  {workload.audits_of(name)}: {items} from {source}")
    if experiment.pilots:
        most = counted(sum(pilot.most for pilot in experiment.pilots.values()), "call")
        yield sentence(
            f"  A pilot of up to {most} first finds the model's level; `--level` skips it. "
            f"Harder items cost more, so the run is then priced again.{_rise(workload)}",
            "dim",
        )
    for note in manifest.notes:
        yield sentence(f"  {note}", "dim")
    reused = f"Resuming after {counted(workload.reused, 'stored reply', 'stored replies')}. "
    price = estimate(workload.quote, workload.likely_quote)
    yield Text(f"{reused if workload.reused else ''}{price}\n")


def _rise(workload: Workload) -> str:
    quote = workload.quote
    if not quote.weight:
        return ""
    most = f"{MOST_RISE} times the tokens" if quote.billed_unpriced else dollars(quote.allowance)
    return f" `--yes` agrees to {most} at most; a cap or an answer at the terminal allows more."


def show_workload(console: Console, workload: Workload, *, as_json: bool) -> None:
    """A dry run of one audit."""
    show_plan(console, workload)
    for name, request in workload.samples.items():
        show_prompt(console, f"A prompt for {workload.audits_of(name)}", request)
    show_prices(console, [workload], as_json=as_json)


def show_dry_run(console: Console, quote: Quote, request: Request, *, as_json: bool) -> None:
    """For a command that is no audit."""
    TerminalWatcher(console).quoted(quote)
    show_prompt(console, "The first prompt", request)
    show_tokens(console, quote, {}, as_json=as_json)


def show_prompt(console: Console, title: str, request: Request) -> None:
    console.rule(Text(title))
    for message in request.messages:
        content = printable(shortened(message.content))
        console.print(Text.assemble((f"{message.role}: ", "bold"), content))


def show_prices(console: Console, workloads: Sequence[Workload], *, as_json: bool) -> None:
    console.print()
    found = outlays(workloads)
    console.print(price_table(found))
    if found["all"][1].seconds is not None:
        console.print(Text(PACE, "dim"))
    show_tokens(console, found["all"][1].quote, price_facts(found), as_json=as_json)


def show_tokens(
    console: Console, quote: Quote, more: Mapping[str, object], *, as_json: bool
) -> None:
    """How every dry run ends."""
    tokens = f"Up to about {quote.prompt_tokens:,} tokens in and {quote.completion_tokens:,} out."
    console.print(Text(f"\n{tokens} Nothing was sent."))
    if quote.checks:
        room = (
            f"As a cap, `--max-calls {quote.max_calls}` has room for calls that check the server."
        )
        console.print(sentence(room, "dim"))
    if quote.unpriced:
        names = ", ".join(map(quoted, quote.unpriced))
        hint = f"The price of {names} is unknown. `--price IN,OUT` gives it, per million tokens."
        console.print(sentence(hint, "dim"))
    if as_json:
        fields = ("calls", "max_calls", "prompt_tokens", "completion_tokens", "cost")
        print(json.dumps({name: getattr(quote, name) for name in fields} | {**more}, indent=2))
