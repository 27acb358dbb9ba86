"""`voirdire ask`."""

from typing import Annotated, Any

import typer

from voirdire.cli.ending import clear_errors, console, given
from voirdire.cli.options.analysis import JSON, PRICE
from voirdire.cli.options.asking import DECODING, PATHS
from voirdire.cli.options.declare import takes
from voirdire.cli.options.running import CALLING, CONFIG, MODEL
from voirdire.errors import ProviderError


@takes(MODEL, DECODING, PATHS, CALLING, CONFIG, PRICE, JSON)
def ask(
    context: typer.Context,
    question: Annotated[str, typer.Argument(help="A question with a short answer.")],
    choice: Annotated[
        list[str] | None, typer.Option(help="An option to choose from.", metavar="TEXT")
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
    **flags: Any,
) -> None:
    """Answer one question by a confidence-weighted vote that stops once it is settled."""
    with clear_errors():
        from voirdire.api import asking
        from voirdire.audits.settings import resolve
        from voirdire.audits.wording import quoted
        from voirdire.reports import answer, progress

        json, chosen = flags["json"], resolve({name: flags[name] for name in (*MODEL, *CONFIG)})
        if chosen.model is None and chosen.base_url is None:
            progress.show_default_model(console(stderr=True))
        found = asking.ask(question, choice or (), **given(context, "question", "choice", "json"))
        if json:
            print(answer.as_json(found))
        if found.answer is None:
            raise ProviderError(
                f"No path held an answer. One reply: {quoted(found.reasoning, 300)}"
            )
        if not json:
            answer.show_answer(console(), found)
