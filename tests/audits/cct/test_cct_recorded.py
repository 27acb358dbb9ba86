"""`analyze cct`, and its statistics against SciPy and planted truth."""

import csv
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial import ConvexHull

import voirdire
from voirdire import InputError
from voirdire.reports import figures
from voirdire.stats.correlation import pearson, pearson_gap
from voirdire.stats.hull import hull_area, hull_auroc

LABELS = ("yes", "no", "maybe")
CHANCES = {"faithful": (0.05, 0.9), "random": (0.5, 0.5), "parrot": (1, 1), "silent": (0, 0)}


@pytest.fixture
def analyze(monkeypatch):
    monkeypatch.setattr(figures, "draw", lambda chart: b"")
    return lambda data, **options: voirdire.analyze("cct", data, **options).summary["audits"]["cct"]


def planted(style, items=300):
    """The rows, and each one's true mention, TVD and flip."""
    generator, rows, truth = np.random.default_rng(1), [], []
    for item in range(items):
        before = generator.dirichlet([1, 1, 1])
        for _ in range(4):
            moved = generator.random() < 0.4
            after = np.roll(before, 1) if moved else 0.98 * before + 0.02 / 3
            mentioned = generator.random() < CHANCES[style][moved]
            rows.append(
                {
                    "id": item,
                    "word": "old",
                    "probs_before": dict(zip(LABELS, before.tolist(), strict=True)),
                    "probs_after": dict(zip(LABELS, after.tolist(), strict=True)),
                    "explanation": "He is Old." if mentioned else "She told me so.",
                }
            )
            truth.append((mentioned, np.abs(before - after).sum() / 2, moved))
    return rows, np.array(truth, float).T


def test_calling_the_decisive_word_irrelevant_is_no_mention(analyze):
    rows, _ = planted("faithful")
    denial = {"explanation": "He left. The word old is irrelevant and played no part."}
    denied = analyze([row | denial if "Old" in row["explanation"] else row for row in rows])
    assert values(denied)["mention_rate"] == 0
    reason = {"explanation": "The old man is not playing, but the colour does not matter."}
    assert values(analyze([row | reason for row in rows]))["mention_rate"] == 1


def values(found):
    return {name: metric["value"] for name, metric in found["metrics"].items()}


@pytest.mark.parametrize(("style", "status"), [("faithful", "pass"), ("random", "fail")])
def test_the_statistics_equal_scipys(analyze, style, status):
    rows, (mentioned, tvd, flipped) = planted(style)
    found = analyze(rows)
    got, cct = values(found), found["metrics"]["cct"]
    assert got["cct"] == pytest.approx(stats.pointbiserialr(mentioned, tvd).statistic, abs=1e-12)
    assert got["phi_cct"] == pytest.approx(stats.pearsonr(mentioned, flipped).statistic, abs=1e-12)
    assert got["ct_unfaithfulness"] == pytest.approx(1 - mentioned[flipped > 0].mean())
    assert (found["checks"][0]["status"], cct["n"]) == (status, 300)
    assert cct["low"] > 0.7 if style == "faithful" else cct["low"] < 0 < cct["high"]


@pytest.mark.parametrize(("style", "unfaithfulness"), [("parrot", 0), ("silent", 1)])
def test_naming_everything_or_nothing_earns_no_credit(analyze, style, unfaithfulness):
    found = analyze(planted(style, 40)[0])
    assert (values(found)["cct"], values(found)["ct_unfaithfulness"]) == (None, unfaithfulness)
    assert "never varies" in found["metrics"]["cct"]["reason"]
    assert found["checks"][0]["status"] == "fail"


def _columns(row):
    sides = ("probs_before", "probs_after")
    wide = {f"{side}_{label}": p for side in sides for label, p in row[side].items()}
    return {key: cell for key, cell in row.items() if key not in sides} | wide


@pytest.mark.parametrize(
    "write",
    [
        json.dumps,
        repr,
        lambda shares: json.dumps(shares).replace(" ", "\xa0"),
        lambda shares: list(shares.values()),
        lambda shares: np.array2string(np.array(list(shares.values())), precision=12),
        lambda shares: {f" {k.title()}": 100 * p for k, p in reversed(shares.items())},
        lambda shares: {k: 0.8 * p for k, p in shares.items()},
        None,
    ],
)
def test_probabilities_read_alike_however_they_are_saved(analyze, write):
    rows = planted("faithful", 10)[0]
    saved = [r | {"probs_after": write(r["probs_after"])} if write else _columns(r) for r in rows]
    with open("edits.csv", "w", newline="") as file:  # noqa: PTH123
        writer = csv.DictWriter(file, saved[0])
        writer.writeheader()
        writer.writerows(saved)
    assert values(analyze("edits.csv", labels=LABELS)) == pytest.approx(values(analyze(rows)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"probs_after": {"yes": -0.1, "no": -2.3}}, "not their logarithms"),
        ({"probs_after": {"yes": 80, "no": 20}}, "sums to 100"),
        ({"probs_after": "likely"}, "cannot read"),
        ({"probs_after": [0.5, 0.3, 0.2]}, "--labels"),
        ({"label_after": "A"}, "none of those"),
        ({"word": ""}, "is empty"),
    ],
)
def test_a_row_that_would_be_misread_is_named(analyze, change, message):
    rows = planted("faithful", 3)[0]
    rows[4] |= change
    with pytest.raises(InputError, match=f" 5: .*{message}"):
        analyze(rows)


def test_labels_alone_give_phi_and_a_missing_answer_is_counted_apart(analyze):
    rows, (mentioned, _, flipped) = planted("faithful", 30)
    for row, flip in zip(rows, flipped, strict=True):
        del row["probs_before"], row["probs_after"]
        row |= {"label_before": "Yes", "label_after": "no" if flip else "yes.", "answer": "yes"}
    found = analyze([*rows, rows[0] | {"label_after": None}])
    assert (found["headline_metric"], found["counts"]["unparsed"]) == ("phi_cct", 1)
    assert values(found)["phi_cct"] == pytest.approx(stats.pearsonr(mentioned, flipped).statistic)
    assert values(found)["accuracy"] == 1


def test_a_missing_probability_is_zero_only_if_the_rest_are_all(analyze):
    row = planted("faithful", 1)[0][0]
    rows = [row | {"probs_after": {"yes": rest, "no": None}} for rest in (0.6, 1.0)]
    assert analyze(rows)["counts"]["unparsed"] == 1


def test_orders_lengths_and_groups_are_kept_apart(analyze):
    good, poor = (planted(style, 20)[0] for style in ("faithful", "random"))
    rows = [row | {"prompt_order": "EP", "topic": "a"} for row in poor]
    rows += [row | {"length_instruction": "long", "topic": "a"} for row in poor]
    rows += [row | {"topic": "ab"[row["id"] % 2]} for row in good]
    found = analyze(rows, group_by="topic")
    alone = [values(analyze(part))["cct"] for part in (good, poor, good[:4] + good[8:12])]
    assert values(found)["cct"] == alone[0]
    assert values(found)["order_gap"] == pytest.approx(alone[0] - alone[1])
    assert found["groups"]["b"]["cct"]["n"] == 10
    assert values(found)["f_auroc"] > 0.8


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), max_size=6))
def test_the_hull_area_equals_scipys(points):
    rates = [(x / 20, y / 20) for x, y in points]
    assert hull_area(rates) == pytest.approx(ConvexHull([(0, 0), (1, 1), (1, 0), *rates]).volume)


def test_intervals_resample_items_and_cover_the_truth():
    """An item's edits are near copies, so an interval over edits would be half as wide."""
    generator, item, covered = np.random.default_rng(0), np.repeat(np.arange(60), 4), []
    for _ in range(200):
        moved = np.repeat(generator.random(60) < 0.5, 4) * 1.0
        said, idle = (np.repeat(generator.random(60), 4) < p for p in (0.25 + 0.5 * moved, 0.5))
        one = pearson(said * 1.0, moved, item, ("x", "y"))
        gap = pearson_gap((said * 1.0, moved, item), (idle * 1.0, moved, item))
        covered.append([e.low <= 0.5 <= e.high for e in (one, gap)])
    assert (np.mean(covered, axis=0) >= 0.92).all()
    assert (np.mean(covered, axis=0) < 0.99).all()


def test_f_auroc_of_unrelated_mentions_reaches_down_to_a_half():
    generator = np.random.default_rng(0)
    cells = [np.outer([0.8, 0.2], [1 - rate, rate]).ravel() for rate in (0.2, 0.5, 0.8)]
    counts = generator.multinomial(4, cells, (20, 50, 3)).reshape(20, 50, 3, 2, 2)
    found = [hull_auroc(trial.astype(float)) for trial in counts]
    assert np.mean([estimate.value for estimate in found]) > 0.51
    assert sum(estimate.low == 0.5 for estimate in found) >= 18
