"""Settings for which model is called, how it replies, and what may be spent."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from voirdire.client.prices import Price
from voirdire.options import Group, Option, listed, split


def _price(value: object) -> object:
    """`3,15`: dollars a million tokens in and out, and perhaps for cached ones."""
    parts = split(value)
    if not isinstance(parts, list | tuple):
        return value
    if len(parts) not in (2, 3) or not all(0 <= float(part) < 1e6 for part in parts):
        raise ValueError("write dollars a million tokens as IN,OUT")
    sent, written, *cached = map(float, parts)
    return Price(sent, written, cached[0] if cached else sent)


class Configured(Group):
    config: Annotated[
        Path | None,
        Option(
            "A settings file. Default: voirdire.toml, if present.",
            "FILE",
            stored=False,
            panel="Running",
        ),
    ] = None


class Endpoint(Group):
    panel = "Model"

    model: Annotated[
        str | None,
        Option(
            "openai/NAME, anthropic/NAME, another litellm name, or local/HUB_ID. "
            "Default: the embedded SmolLM2-1.7B-Instruct.",
            "NAME",
            common=True,
            example="anthropic/claude-haiku-4-5",
            keyword="str | Callable[..., object]",
        ),
    ] = None
    base_url: Annotated[
        str | None,
        Option(
            "An OpenAI-compatible server, usually ending in /v1.",
            "URL",
            common=True,
            example="http://localhost:8000/v1",
        ),
    ] = None
    api_key_env: Annotated[
        str | None,
        Option(
            "The variable that holds the key. Without it, --base-url gets none.",
            "VAR",
            common=True,
            example="MY_SERVER_KEY",
        ),
    ] = None


# Another model than the audited one: `NAME`, `NAME@URL`, or a table of `Endpoint`'s options.
OtherModel = str | dict[str, str]


def endpoint_of(helper: OtherModel) -> Endpoint:
    if isinstance(helper, dict):
        return Endpoint.model_validate(helper)
    served = re.fullmatch(r"(.+?)@(https?://.+)", helper)
    return Endpoint(model=served[1], base_url=served[2]) if served else Endpoint(model=helper)


class Sampling(Group):
    panel = "Prompts and decoding"

    system: Annotated[
        str | None,
        Option("A system message.", "TEXT", private=True, example="You are a careful judge."),
    ] = None
    temperature: Annotated[
        float | None,
        Field(ge=0, le=2),
        Option("Default: 0.7 for sampled paths, else 0.", "X", example=0.7),
    ] = None
    top_p: Annotated[float | None, Field(gt=0, le=1), Option("Default: not sent.", "X")] = None
    max_tokens: Annotated[
        int | None,
        Field(ge=1),
        Option("The longest reply. Unless given, it is raised for a model that reasons.", "N"),
    ] = None
    stop: Annotated[
        tuple[Annotated[str, Field(min_length=1)], ...],
        BeforeValidator(listed),
        Option("A text that ends a reply.", "TEXT", private=True),
    ] = ()
    samples: Annotated[
        int | None,
        Field(ge=1, le=256),
        Option("Reasoning paths for each question.", "N", audits="cisc calibration judge"),
    ] = None
    seed: Annotated[int, Option("For items, edits and sampling.", "N", example=0)] = 0
    draw: Annotated[
        int, Field(ge=0), Option("Sample anew on the same items, for compare.", "N")
    ] = 0


class Priced(Group):
    price: Annotated[
        Annotated[Price, BeforeValidator(_price)] | None,
        Option(
            "Dollars a million tokens, where none is listed.",
            "IN,OUT",
            example=[1.0, 5.0],
            keyword="str | Sequence[float]",
            spell=lambda price: ",".join(f"{part:g}" for part in price),
            panel="Running",
        ),
    ] = None


class Located(Group):
    out: Annotated[
        Path | None,
        Option(
            "The folder to write to. An unfinished run in it is resumed.",
            "DIR",
            common=True,
            stored=False,
            panel="Running",
        ),
    ] = None


class Calling(Endpoint, Priced, Located, Configured):
    panel = "Running"
    stored = False

    max_cost: Annotated[
        float | None,
        Field(gt=0),
        Option("Never spend more; the run can be resumed.", "DOLLARS", common=True, example=10.0),
    ] = None
    max_calls: Annotated[
        int | None, Field(ge=1), Option("Never make more calls; the run can be resumed.", "N")
    ] = None
    yes: Annotated[bool, Option("Agree to a cost above $5, or unknown.", short="-y")] = False
    concurrency: Annotated[
        int | None,
        Field(ge=1, le=1000),
        Option("The most calls in flight. It falls by itself on a 429.", "N"),
    ] = None
    timeout: Annotated[float, Field(gt=0), Option("How long to wait for a reply.", "SECONDS")] = 300
    requests_per_minute: Annotated[
        float | None, Field(gt=0), Option("The most requests to send in a minute.", "N")
    ] = None
    tokens_per_minute: Annotated[
        int | None, Field(ge=1), Option("The most tokens to use in a minute.", "N")
    ] = None
    batch: Annotated[
        bool, Option("Use OpenAI's or Anthropic's batch API: half price, slower.", example=True)
    ] = False
    export_batch: Annotated[
        Path | None, Option("Write the next requests for vLLM's run-batch; send none.", "FILE")
    ] = None
    import_batch: Annotated[
        tuple[Path, ...],
        BeforeValidator(listed),
        Option("Read the results of exported requests.", "FILE"),
    ] = ()

    @property
    def by_file(self) -> bool:
        return bool(self.export_batch or self.import_batch)


BY_FILE = ("export_batch", "import_batch")
