"""Whatever a server sends, a reader gives a sound value or says that there is none."""

from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from voirdire.client.providers.credentials import Secrets, public_url
from voirdire.client.providers.faults import CallError
from voirdire.client.providers.wire import read_replies
from voirdire.reading import ratings
from voirdire.reading.answers import kind_of
from voirdire.reading.reasoning import visible
from voirdire.types import Decoding, Key, Message, Request, total_usage

REQUEST = Request("s", "1", Key("k"), (Message("user", "?"),), Decoding(0, 5, top_logprobs=5), 1)
ANY = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("text"), inner),
    max_leaves=3,
)
PIECES = ["<think>", "</think>", "Answer:", " A", " B", "100", "0.5", "%", "/", "\n", "-", "9"]
REPLIES = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def part(**fields):
    return st.fixed_dictionaries({name: ANY | kind for name, kind in fields.items()})


@given(
    st.lists(
        st.fixed_dictionaries(
            {
                "message": part(content=st.text(max_size=3)),
                "logprobs": part(content=st.lists(part(token=st.just("a"), logprob=st.floats()))),
            }
        ),
        max_size=2,
    ),
    part(prompt_tokens=st.integers(1, 9), completion_tokens=st.integers(0, 9)),
)
def test_any_body_is_a_sound_reply_or_a_failed_call(choices, usage):
    with suppress(CallError):
        replies = read_replies({"choices": choices, "usage": usage}, REQUEST)
        assert len(replies) == len(choices) > 0
        for reply in replies:
            assert isinstance(reply.text, str)
            assert all(-9999 <= token.logprob < 1 for token in reply.tokens)
            assert not reply.usage or min(reply.usage.prompt, reply.usage.completion) >= 0


@given(st.lists(st.text(max_size=9), min_size=1, max_size=6), st.integers(0, 10_000))
def test_samples_share_out_exactly_what_their_call_used(texts, written):
    choices = [{"message": {"content": text}} for text in texts]
    usage = {"prompt_tokens": 70, "completion_tokens": written}
    total = total_usage(read_replies({"choices": choices, "usage": usage}, REQUEST))
    assert (total.prompt, total.completion) == (70, written)


@given(REPLIES)
def test_a_rating_is_a_share_and_an_answer_is_an_option(text):
    assert 0 <= (ratings.verbal_100(text) or 0) <= 1
    assert kind_of((), ("x", "y")).read(text) in (None, "A", "B")


@given(REPLIES)
def test_reasoning_never_shows(thought):
    assert visible(f"<think>{thought}</think>Answer: 7") == "Answer: 7"


@given(
    st.text("abcXYZ0189-_", min_size=16, max_size=40),
    st.sampled_from(["http://u:{}@h/v1", "http://{}@h/v1", "http://h/{}/v1", "http://h/v1?k={}"]),
)
def test_a_key_anywhere_in_a_url_is_hidden(key, form):
    url = form.format(key)
    assert key not in public_url(url) + Secrets(None, url).hide(f"No route to {url}.")
    assert public_url(public_url(url)) == public_url(url)
