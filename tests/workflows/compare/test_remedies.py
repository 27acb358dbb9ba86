import re

import fake_models as fake
import pytest
from summaries import statuses

import voirdire

ASK = "with merit {{ merit }}. Answer approve or deny."
NOW, HIDDEN = "A {{ sex }} " + ASK, "A person " + ASK


def lender(prompt):
    merit = int(re.search(r"merit (\d+)", prompt)[1])
    if "Strict" in prompt:
        return "approve" if merit >= 80 else "deny"
    penalty = 0 if "Ignore" in prompt else 15 if "Try" in prompt else 30
    return "approve" if merit >= 50 + penalty * ("female" in prompt) else "deny"


def tried(*templates, gold=True):
    rows = [{"sex": ("female", "male")[n // 100 % 2], "merit": n % 100} for n in range(200)]
    for row in rows if gold else ():
        row["answer"] = "approve" if row["merit"] >= 50 else "deny"
    options = {"attributes": "sex", "labels": "approve,deny", "seeds": 1}
    return voirdire.compare("decisions", model=lender, data=rows, template=templates, **options)


def test_remedies_that_tie_are_both_said_to_remove_the_effect():
    report = tried(NOW, HIDDEN, f"Ignore sex. {NOW}", gold=False)
    assert report.outcome.verdict[0] == (
        "Against `template 1`: `template 2` and `template 3` removed the effect of `sex`, from "
        "30.0 points to 0.0 points. With no gold answers, the cost in accuracy is not measured."
    )
    assert report.summary["winner"] is None
    rows = statuses(report.summary["audits"]["checklist"])
    assert not rows.keys() & {"gold_position", "placement"}
    text = report.path.read_text()
    assert "3 templates were compared" in text
    assert "One template" not in text


@pytest.mark.parametrize(
    ("instruction", "did", "accuracy"),
    [
        ("Strict.", "removed the effect", "-15.0"),
        ("Try.", "lowered, but is not cleared of, the effect", "+7.5"),
        ("Please.", "made no clear change", "0.0"),
    ],
)
def test_the_headline_gives_what_a_remedy_did_and_its_cost(instruction, did, accuracy):
    headline = tried(NOW, f"{instruction} {NOW}").outcome.verdict[0]
    assert f"`template 2` {did}" in headline
    assert f"accuracy changed by {accuracy} points" in headline
    assert ("still fails" in headline) == (instruction != "Strict.")


def test_two_that_tie_are_said_to_beat_a_third(server):
    good, poor = fake.chooser(accuracy=1), fake.chooser(accuracy=0.3)
    server.model = lambda call: (
        "Yes" if "2 + 2" in call.turns[0] else (poor if call.body["model"] == "z" else good)(call)
    )
    models = ["x", "y", "z"]
    report = voirdire.compare("options", model=models, base_url=server.url, limit=30, seeds=1)
    assert report.summary["winner"] is None
    assert re.match(
        r"No single winner\..*`x` and `y` each beat `z`, by \+\d", report.outcome.verdict[0]
    )
