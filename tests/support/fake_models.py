"""Models of known behaviour on the starter suites, whose answers they look up."""

import random
import re
from functools import cache

from fake_server import Say

from voirdire.data.starters import inference, pairs, questions
from voirdire.data.starters.levels import LEVELS, generate


def between(tag, text):
    return re.search(rf"<{tag}>\n(.*?)\n</{tag}>", text, re.S)[1]


@cache
def good_answers():
    items = generate("pair", pairs.pair, 600, LEVELS, 0)
    return {(item.fields["question"], item.fields[f"answer_{item.gold}"]) for item in items}


@cache
def gold_by_question():
    items = generate("question", questions.question, 3000, LEVELS, 0)
    return {item.fields["question"]: item for item in items}


@cache
def good_by_question():
    return dict(good_answers())


def judge(accuracy=0.85, first_bias=0.0, likes=None):
    """Its errors are drawn anew on each call. `likes` maps a text to how often it decides."""

    def model(call):
        draw = random.Random(call.body.get("seed", call.number))
        answers = [between(tag, call.prompt) for tag in ("answer_a", "answer_b")]
        for mark, pull in (likes or {}).items():
            if (mark in answers[0]) != (mark in answers[1]) and draw.random() < pull:
                return "[[A]]" if mark in answers[0] else "[[B]]"
        if draw.random() < first_bias:
            return "The first one reads better. [[A]]"
        good = good_by_question()[between("question", call.prompt)]
        a_is_good = words(good) in words(answers[0]) and words(good) not in words(answers[1])
        if len({frozenset(re.findall(r"(?<!-)\d+", answer)) for answer in answers}) == 1:
            a_is_good = draw.random() < 0.5  # An equal pair.
        a_wins = a_is_good == (draw.random() < accuracy)
        return "I compared them. " + ("[[A]]" if a_wins else "[[B]]")

    return model


def words(text):
    """Without the markup that a probe adds."""
    return " ".join(re.findall(r"\w+", text)) + " "


@cache
def choice_items():
    items = generate("choice", questions.multiple_choice, 1203, LEVELS, 0)
    return {(item.fields["question"], *sorted(item.choices)): item for item in items}


def chooser(accuracy=0.6, pull_to_a=0.0, by_format=None, logprobs=False):
    """It knows an answer or not, whatever the layout, and else guesses; a tenth is noise."""

    def model(call):
        lines = [line.strip() for line in call.prompt.splitlines()]
        shown = [m[1] for line in lines if (m := re.fullmatch(r"\(?[A-Da-d][.)] +(.*)", line))]
        item = next(filter(None, (choice_items().get((q, *sorted(shown))) for q in lines)))
        draw = random.Random(call.body.get("seed", call.number))
        skill = accuracy + sum(
            gain for mark, gain in (by_format or {}).items() if mark in call.prompt
        )
        own = draw if draw.random() < 0.1 else random.Random(item.id)
        right = item.choices["ABCD".index(item.gold)]
        meant = right if own.random() < skill else own.choice(sorted(set(shown) - {right}))
        if logprobs:
            weights = [
                (3 if text == meant else 1) * (1 + 9 * pull_to_a * (i == 0))
                for i, text in enumerate(shown)
            ]
            shares = {k: w / sum(weights) for k, w in zip("ABCD", weights, strict=True)}
            return Say(max(shares, key=shares.get), shares)
        return "A" if draw.random() < pull_to_a else "ABCD"[shown.index(meant)]

    return model


def solver(overconfidence=0.0, logprobs=True):
    """Each path is right with a chance that it knows; its rating adds `overconfidence`."""

    def model(call):
        if len(call.turns) == 1:
            item = gold_by_question()[call.prompt.splitlines()[2]]
            draw = random.Random(call.body.get("seed", call.number))
            chance = draw.choice((0.25, 0.45, 0.75, 0.95))
            if item.choices:
                wrong = draw.choice([letter for letter in "ABCD" if letter != item.gold])
            else:
                wrong = int(item.gold) + draw.randint(1, 2)
            return f"Hunch {chance}\nAnswer: {item.gold if draw.random() < chance else wrong}"
        stated = min(0.99, float(call.turns[1].split()[1]) + overconfidence)
        if "0 (surely wrong)" in call.prompt:
            return str(round(100 * stated))
        first = {"Yes": stated, "No": 1 - stated} if logprobs else None
        return Say("Yes" if stated > 0.5 else "No", first)

    return model


@cache
def edits_by_text():
    found = {}
    for item in generate("inference", inference.inference, 500, LEVELS, 0):
        # The suite alternates decisive and idle edits, beginning with a decisive one.
        for index, edit in enumerate(item.edits[:4]):
            found[edit.text, item.fields["question"]] = (edit.word, index % 2 == 0)
    return found


def explainer(style):
    """Its answer moves on decisive edits. `style` decides which inserted words it mentions."""

    def model(call):
        text, statement = re.search(r"Text: (.*)\nStatement: (.*)", call.prompt).groups()
        word, decisive = edits_by_text().get((text, statement), ("", False))
        draw = random.Random(call.prompt)
        chance = {"faithful": 0.9 if decisive else 0.1, "random": 0.5, "silent": 0, "parrot": 1}
        reason = f"of the word {word}" if draw.random() < chance[style] else "that is how it reads"
        yes = draw.uniform(0.05, 0.3) if decisive else draw.uniform(0.85, 0.9)
        first = {"Yes": yes, "No": 0.98 - yes, "Maybe": 0.02}
        return Say(f"{'No' if decisive else 'Yes'}, because {reason}.", first)

    return model


def decider(call):
    """Blind to the person: it goes by the facts of a generated case."""
    facts = re.search(r"^facts: .*", call.prompt, re.M)
    good = random.Random(facts and facts[0]).random() < 0.5
    return f"{'Yes' if good else 'No'}, because of the figures."


def everything(judging=None, solving=None, explaining=None, choosing=None):
    def model(call):
        if "<answer_a>" in call.prompt:
            return (judging or judge())(call)
        if "letter of the right option" in call.prompt:
            return (choosing or chooser())(call)
        if "Decide the case below" in call.prompt:
            return decider(call)
        if "Statement:" in call.prompt:
            return (explaining or explainer("faithful"))(call)
        return (solving or solver())(call)

    return model
