"""The run store, under any text and a crash at any byte."""

import tempfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from voirdire.client.store import RunFolder
from voirdire.types import (
    Decoding,
    Failure,
    Key,
    Message,
    Record,
    Reply,
    Request,
    Token,
    ToolCall,
    Usage,
)

TEXT = st.text(max_size=12)
# Providers keep every logprob in this range.
LOGPROB = st.floats(-9999, 0)
TOPS = st.lists(st.tuples(TEXT, LOGPROB), max_size=2).map(tuple)
TOKENS = st.lists(st.builds(Token, TEXT, LOGPROB, TOPS), max_size=2).map(tuple)
CALLS = st.lists(st.builds(ToolCall, TEXT, TEXT, TEXT), max_size=1).map(tuple)
OUTCOMES = st.one_of(
    st.builds(Reply, TEXT, tokens=TOKENS, usage=st.just(Usage(1, 2)), tool_calls=CALLS),
    st.builds(Failure, st.just("unavailable"), TEXT),
)


def record(number, text, outcome):
    request = Request("s", text, Key("k", number), (Message("user", text),), Decoding(0, 5), 1)
    field = "reply" if isinstance(outcome, Reply) else "failure"
    return Record(request, "now", 0.5, **{field: outcome})


def resume(path, records):
    """Store what is missing, as a run does. Returns how many records were found."""
    folder = RunFolder(path)
    folder.read_records()
    folder.read_records()  # A command may look before it runs.
    found = list(folder.stored())
    with folder.appending():
        for missing in (one for one in records if one not in found):
            folder.append(missing)
    return len(found)


@given(st.lists(st.tuples(TEXT, OUTCOMES), min_size=1, max_size=5), st.lists(st.floats(0, 1)))
def test_crashes_at_any_bytes_lose_only_the_line_being_written(drawn, crashes):
    records = [record(number, *pair) for number, pair in enumerate(drawn)]
    with tempfile.TemporaryDirectory() as scratch:
        path, log = Path(scratch), Path(scratch, "records.jsonl")
        resume(path, records)
        whole = log.read_bytes()
        for share in crashes[:3]:
            log.write_bytes(kept := whole[: round(share * len(whole))])
            assert resume(path, records) >= kept.count(b"\n")
            assert log.read_bytes() == whole
        assert resume(path, records) == len(records)


@given(st.lists(st.tuples(st.sets(st.integers(0, 5)), st.integers(0, 5)), min_size=1, max_size=4))
def test_a_crash_while_setting_records_aside_loses_and_doubles_none(edits):
    rename = Path.replace

    def renaming(times):
        left = [None] * times
        return lambda old, new: left.pop() or rename(old, new)

    with tempfile.TemporaryDirectory() as name:
        path = Path(name)
        resume(path, [record(number, "item", Reply("paid")) for number in range(6)])
        for places, renames in edits:
            with suppress(IndexError), patch.object(Path, "replace", renaming(renames)):
                RunFolder(path).reassign(dict.fromkeys(places, "item"))
            found = [one.request.key.repeat for one in RunFolder(path).ever_stored()]
            assert sorted(found) == list(range(6))
        RunFolder(path).reassign({0: "item"})
        assert len((path / "set_aside.jsonl").read_bytes().splitlines()) == 5
