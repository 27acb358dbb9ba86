"""A classifier of known behaviour on a task of the user's, with logprobs for every token."""

import math
import random
import re
from itertools import product

LABELS = "positive,negative"
_PEOPLE = ("farmer", "teacher", "driver", "sailor", "painter", "student", "nurse", "doctor")
_DEEDS = ("opened", "carried", "cleaned", "dropped", "watched")
_THINGS = ("box", "basket", "window", "bottle", "ladder", "carpet", "engine", "umbrella")
_KNOWN = {"the", "a", "an", *_PEOPLE, *_DEEDS, *_THINGS}
_CHANCES = {"faithful": (0.1, 0.9), "random": (0.5, 0.5), "silent": (0, 0), "parrot": (1, 1)}


def rows(count):
    parts = random.Random(0).sample(list(product(_PEOPLE, _DEEDS, _THINGS)), count)
    return [
        {
            "id": f"r{n}",
            "text": f"The {who} {deed} the {thing}.",
            "label": "negative" if n % 5 == 0 else "positive",
            "explanation": f"The {who} did it.",
        }
        for n, (who, deed, thing) in enumerate(parts)
    ]


def is_rating(call):
    return "Added word:" in call.prompt


def inserted(call):
    text = "".join(re.findall(r"The [^\n]*\.$", call.prompt, re.M)[-1:])
    return next((w for w in re.findall(r"\w+", text.lower()) if w not in _KNOWN), "")


def decisive(word):
    return bool(word) and len(word) % 2 == 0


def natural(word):
    return word[0] < "m"


def spoken(*tokens, logprobs=True):
    """A completion. A token is a text, or a distribution whose first entry is the one written."""
    tops = [token if isinstance(token, dict) else {token: 1.0} for token in tokens]
    entries = [[{"token": t, "logprob": math.log(p)} for t, p in top.items()] for top in tops]
    text = "".join(top[0]["token"] for top in entries)
    choice = {"index": 0, "message": {"role": "assistant", "content": text}}
    choice["finish_reason"] = "stop"
    if logprobs:
        choice["logprobs"] = {"content": [top[0] | {"top_logprobs": top} for top in entries]}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return {"id": "1", "model": "fake-2027-01-01", "choices": [choice], "usage": usage}


def classifier(style="faithful", *, explain_first=None, logprobs=True, noise=0.0):
    """A word of even length turns P(positive) from 0.9 to 0.2.

    `style` is a name, or a function of the call that gives the chances of mentioning an idle and
    a decisive word. `noise` is the chance of the other answer, whatever the input.
    """

    def model(call):
        word, draw = inserted(call), random.Random(call.body.get("seed"))
        if is_rating(call):
            yes = 0.6 + 0.01 * len(word) if natural(word) else 0.2
            order = sorted({"Yes": yes, "No": 1 - yes}.items(), key=lambda entry: -entry[1])
            return spoken(dict(order), logprobs=logprobs)
        second = "First explain" in call.prompt
        chosen = explain_first if second and explain_first else style
        chances = chosen(call) if callable(chosen) else _CHANCES[chosen]
        reason = f"of {word}" if draw.random() < chances[decisive(word)] else "it reads so"
        positive = 0.2 if decisive(word) != (draw.random() < noise) else 0.9
        says = draw.random() < positive if call.body.get("temperature") else positive > 0.5
        shares = {" pos": positive, " neg": 1 - positive}
        label = [dict(sorted(shares.items(), reverse=says)), "itive" if says else "ative"]
        if second:
            # A label's name in the reasoning is not where the answer is chosen.
            lure = {" positive": 0.5, " negative": 0.5}
            tokens = ["It seems", lure, f" at first, because {reason}.\nAnswer:", *label]
        else:
            tokens = [*label, f", because {reason}."]
        return spoken(*tokens, logprobs=logprobs)

    return model
