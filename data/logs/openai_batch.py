"""The files of OpenAI's Batch API: its output and errors, and the requests that they answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from voirdire.data.cells import cell_text
from voirdire.data.logs.completions import asked, picture_notes, sureness, words
from voirdire.data.logs.format import Format, Row
from voirdire.data.nested import pluck
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.wording import counted, quoted


def _prompt(row: Row) -> object:
    body = row["body"]
    return body.get("messages") or body.get("input") or body["prompt"]


def _request(row: Row) -> Iterator[Row]:
    yield {"question_id": row["custom_id"], "question": asked(_prompt(row))}


def _model(rows: Sequence[Row]) -> Row:
    """An error names no model, and a batch asks only one."""
    named = (pluck(row["response"], ("body", "model")) for row in rows)
    return {"model_asked": next(filter(None, named), None)}


def _result(row: Row) -> Iterator[Row]:
    body = (row["response"] or {"body": {}})["body"]
    request = {"question_id": row["custom_id"], "model": body.get("model") or row["model_asked"]}
    if error := row.get("error") or body.get("error"):
        yield request | {"judgment": "", "error": error.get("message") or cell_text(error)}
    elif "choices" not in body:  # The Responses API.
        messages = [one["content"] for one in body["output"] if one["type"] == "message"]
        yield request | _said("\n".join(map(words, messages)))
    else:
        for choice in body["choices"]:
            message = choice.get("message") or {"content": choice["text"]}
            text = words(message.get("content") or message.get("refusal"))
            yield request | _said(text, choice.get("logprobs"))


def _said(text: str, logprobs: Row | None = None) -> Row:
    """Nothing says whether the batch asked a model or a judge, so its replies serve as either."""
    return {"completion": text, "judgment": text, **sureness(text, logprobs)}


REQUESTS = Format(
    kind="an OpenAI batch's input",
    marks="custom_id body",
    read=_request,
    reserved="custom_id method url body",
    notes=lambda rows: picture_notes(list(map(_prompt, rows))),
)
RESULTS = Format(
    kind="an OpenAI batch's output",
    marks="custom_id response",
    read=_result,
    reserved="id custom_id response error",
    shared=_model,
)


def with_requests(tables: Sequence[Table]) -> Sequence[Table]:
    """Where a batch's input and its output are both given: the output, with each row's request."""
    inputs, outputs = (
        [table for table in tables if table.log and table.log.kind == form.kind]
        for form in (REQUESTS, RESULTS)
    )
    if not (inputs and outputs) or len(inputs) + len(outputs) < len(tables):
        return tables
    requests = {
        key: {name: table.columns[name][row] for name in (*table.headers, "body")}
        for table in inputs
        for row, key in enumerate(table.texts("question_id"))
    }
    for table in outputs:
        keys = table.texts("question_id")
        if strange := next((key for key in keys if key not in requests), None):
            raise InputError(
                f"{quoted(table.name, 200)} answers {quoted(strange)}, which is no request of "
                f"{quoted(inputs[0].name, 200)}."
            )
        for name in (*inputs[0].headers, "body"):
            table.columns.setdefault(name, [requests[key].get(name) for key in keys])
        table.headers |= inputs[0].headers
        table.log = table.log and replace(table.log, reserved=table.reserved | {"body"})
    answered = {key for table in outputs for key in table.texts("question_id")}
    if left := len(requests) - len(answered):
        outputs[0].notes.append(
            f"The batch's output has no line for {counted(left, 'request')}. Name its file of "
            "errors too, to have them counted."
        )
    return outputs
