import pytest
from pydantic import TypeAdapter

from voirdire.types import Adaptation, Reply, refused

REPLY = TypeAdapter(Reply)


@pytest.mark.parametrize(
    ("note", "parameter", "fate"),
    [
        ("The model refused `temperature`, so it was not sent.", "temperature", "refused"),
        ("The model ignored `n`, so each sample was a call of its own.", "n", "ignored"),
        ("The model gave equal samples for `n`, so each was a call.", "n", "changed"),
        ("The model refused 20 top logprobs, so 5 were asked for.", "", "changed"),
    ],
)
def test_a_note_that_was_stored_alone_is_read_as_what_it_says(note, parameter, fate):
    reply = REPLY.validate_python({"text": "", "adaptations": [note]})
    assert reply.adaptations == (Adaptation(note, parameter, fate),)
    assert REPLY.validate_json(REPLY.dump_json(reply, exclude_defaults=True)) == reply


def test_a_refusal_does_not_rest_on_the_words_of_its_note():
    assert refused("seed", [Adaptation("Other words.", "seed", "refused")])
    assert not refused("seed", [Adaptation("The model refused `seed`.", "seed")])
