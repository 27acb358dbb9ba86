"""`voirdire ask`."""

from typing import Annotated, Any

import typer

from voirdire.cli.arguments import DryRun, Json
from voirdire.cli.ending import clear_errors, console, print_json
from voirdire.errors import ProviderError
from voirdire.wording import quoted


def ask(
    question: Annotated[
        str, typer.Argument(help="A question with a short answer.", metavar="QUESTION")
    ],
    choice: Annotated[
        list[str] | None, typer.Option(help="An option to choose from. Repeat it.", metavar="TEXT")
    ] = None,
    *,
    dry_run: DryRun = False,
    json: Json = False,
    **options: Any,
) -> None:
    """Answer one question by a confidence-weighted vote that stops once it is settled."""
    with clear_errors():
        from voirdire.api.ask import prepare
        from voirdire.client.loops import run_blocking
        from voirdire.reports import answer, progress
        from voirdire.workflows.ask import IncompleteAnswerError, put

        asked = prepare(question, choice or (), options)
        screen = console(stderr=json or not dry_run)
        if asked.callees.settings.model is None:
            progress.show_default_model(screen)
        if dry_run:
            [first] = asked.survey.paths(asked.item, 1)
            progress.show_dry_run(screen, asked.quote, first, as_json=json)
            return
        stopped = None
        try:
            found = run_blocking(put(asked, progress.TerminalWatcher(screen)))
        except IncompleteAnswerError as error:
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
