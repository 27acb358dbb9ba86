"""Settings for which model is called, how it replies, and what may be spent."""

import re
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, ValidationError

from voirdire.client.extras import canonical_body, checked_headers, public_headers
from voirdire.client.prices import Price
from voirdire.errors import InputError
from voirdire.options import Group, Option, assignments, listed, split


def _price(value: object) -> object:
    """`3,15`: dollars a million tokens in and out, and perhaps read from and written to a cache."""
    parts = split(value)
    if not isinstance(parts, list | tuple):
        return value
    if len(parts) not in (2, 3, 4) or not all(0 <= float(part) < 1e6 for part in parts):
        raise ValueError("write dollars a million tokens as IN,OUT")
    sent, written, *cached = map(float, parts)
    return Price(sent, written, *(cached or [sent]))


class Configured(Group):
    config: Annotated[
        Path | None,
        Option(
            "A settings file, or `none`. Default: voirdire.toml, if present.",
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
            example="MY_SERVER_KEY",
        ),
    ] = None
    reasoning_effort: Annotated[
        str | None,
        Field(pattern=r"^[a-z]+$"),
        Option("As deployed, such as none, low or high. Default: not sent.", "EFFORT"),
    ] = None
    extra_body: Annotated[
        Annotated[str, BeforeValidator(canonical_body)] | None,
        Option(
            "More fields for each request.",
            "JSON",
            private=True,
            keyword="str | Mapping[str, object]",
            spell=canonical_body,
        ),
    ] = None
    extra_header: Annotated[
        dict[str, str],
        BeforeValidator(assignments),
        AfterValidator(checked_headers),
        PlainSerializer(public_headers, when_used="json"),
        Field(repr=False),
        Option(
            "A header for each request; its value is never stored. NAME=$VAR reads a variable.",
            "NAME=VALUE",
            keyword="Mapping[str, str] | Sequence[str]",
        ),
    ] = {}

    @property
    def host(self) -> str:
        if self.base_url:
            return urlsplit(self.base_url).netloc.rpartition("@")[2]
        return (self.model or "local").removeprefix("judge/").partition("/")[0]

    def helping(self, subject: "Endpoint") -> "Endpoint":
        """With the audited model's extras where it sets none. Headers stay on their host."""
        shared: tuple[str, ...] = EXTRAS
        if self.host != subject.host:
            shared = () if self.host == "local" else ("reasoning_effort", "extra_body")
        taken = {name: getattr(subject, name) for name in shared}
        return self.model_copy(update={k: taken[k] for k in taken.keys() - self.model_fields_set})


EXTRAS = ("reasoning_effort", "extra_body", "extra_header")


# Another model than the audited one: `NAME`, `NAME@URL`, or a table of `Endpoint`'s options.
OtherModel = str | dict[str, Any]


def endpoint_of(helper: OtherModel) -> Endpoint:
    if isinstance(helper, dict):
        try:
            return Endpoint.model_validate(helper)
        except ValidationError as error:  # Its own text would quote a header.
            problem = error.errors()[0]
            raise InputError(f"`{problem['loc'][0]}` of a model: {problem['msg']}.") from None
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
            spell=lambda price: ",".join(
                f"{part:g}" for part in price[: 4 if price[3:] and price[3] else 3]
            ),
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

    @property
    def batched(self) -> bool:
        """Whether calls go in rounds, through a vendor's batch API or through files."""
        return self.batch or self.by_file


BY_FILE = ("export_batch", "import_batch")
