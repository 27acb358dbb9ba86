"""`voirdire ask`."""

from typing import Annotated, Any

import typer

from voirdire.cli.ending import clear_errors, console, given, print_json
from voirdire.cli.options.analysis import JSON, PRICE
from voirdire.cli.options.asking import DECODING, PATHS
from voirdire.cli.options.declare import takes
from voirdire.cli.options.running import BATCH_FILES, CALLING, CONFIG, MODEL, SPENDING
from voirdire.errors import ProviderError


@takes(MODEL, DECODING, PATHS, SPENDING, BATCH_FILES, CALLING, CONFIG, PRICE, JSON)
def ask(
    context: typer.Context,
    question: Annotated[
        str, typer.Argument(help="A question with a short answer.", metavar="QUESTION")
    ],
    choice: Annotated[
        list[str] | None, typer.Option(help="An option to choose from. Repeat it.", metavar="TEXT")
    ] = None,
    setting: Annotated[
        str | None, typer.Option(help="The ask.json that a cisc audit saved.", metavar="FILE")
    ] = None,
    samples: Annotated[
        int | None, typer.Option(help="The most paths to draw. Default: 40.", metavar="N")
    ] = None,
    lead: Annotated[
        int | None, typer.Option(help="Agreeing paths that settle it. Default: 3.", metavar="N")
    ] = None,
    vote_temperature: Annotated[
        float | None, typer.Option(help="Lower trusts confidence more. Default: 0.2.", metavar="T")
    ] = None,
    out: Annotated[
        str | None, typer.Option(help="Keep the replies here, and resume from them.", metavar="DIR")
    ] = None,
    **flags: Any,
) -> None:
    """Answer one question by a confidence-weighted vote that stops once it is settled."""
    with clear_errors():
        from voirdire.api import ask as asking
        from voirdire.client.blocking import run_blocking
        from voirdire.reports import answer, progress
        from voirdire.wording import quoted

        json, options = flags["json"], given(context, "question", "choice", "json", "dry_run")
        asked = asking.prepare(question, choice or (), **options)
        screen = console(stderr=json or not flags["dry_run"])
        if asked.callees.settings.model is None:
            progress.show_default_model(screen)
        if flags["dry_run"]:
            [first] = asked.survey.paths(asked.item, 1)
            progress.show_dry_run(screen, asked.quote, first, as_json=json)
            return
        stopped = None
        try:
            found = run_blocking(asking.put(asked, progress.TerminalWatcher(screen)))
        except asking.IncompleteAnswerError as error:
            found, stopped = error.answer, error
        if json:
            print_json(found)
        elif found.answer is not None:
            answer.show_answer(console(), found, stopped=bool(stopped))
        if stopped:
            raise stopped
        if found.answer is None:
            sample = f"One reply: {quoted(found.reasoning, 300)}"
            raise ProviderError(" ".join(["No path held an answer.", *found.notes, sample]))
