import numpy as np

import voirdire


def log(stated, truth, paths=1, **columns):
    right = np.random.default_rng(0).random(len(stated)) < truth
    return [
        {"id": n, "confidence": float(stated[n]), "correct": bool(right[n])}
        | {name: column[n] for name, column in columns.items()}
        for n in range(len(stated))
        for _ in range(paths)
    ]


def advice(rows):
    found = voirdire.analyze("calibration", rows).summary["audits"]["calibration"]
    return {one["name"]: one.get("advice") or "" for one in found["checks"] + found["findings"]}


def test_routing_by_confidence_is_advised_only_with_a_threshold():
    low = np.resize([0.3, 0.75], 6000)
    said = advice(log(low, low))
    assert "Accept nothing" in said["threshold"]
    assert said["quadrant"].startswith("Review its answers")
    high = np.resize([0.3, 0.97], 6000)
    assert "route hard cases" in advice(log(high, high))["quadrant"]


def test_a_group_that_is_never_right_is_not_told_to_recalibrate():
    group = np.where(np.arange(3000) % 40, "usual", "rare").tolist()
    stated = np.full(3000, 0.9)
    said = advice(log(stated, np.where(np.array(group) == "rare", 0, 0.9), group=group))
    assert "`rare` it is almost never right" in said["group_calibration"]
    assert not any("ecalibrate" in text for text in said.values())


def test_a_model_that_is_never_right_is_not_told_to_recalibrate():
    assert not any("ecalibrate" in text for text in advice(log(np.full(200, 0.9), 0)).values())


def test_tables_count_items_however_many_paths_each_has():
    rows = log(np.full(70, 0.8), 0.8, paths=5, group=["a", "b"] * 35)
    text = (voirdire.analyze("calibration", rows).folder / "report.md").read_text()
    assert "| 70 |" in text
    assert "| 35 |" in text
    assert "| 350 |" not in text.partition("Reliability diagram")[2].partition("## ")[0]
    assert "| 175 |" not in text


def test_a_threshold_is_not_offered_beside_advice_to_rely_on_nothing():
    stated = np.resize([0.8, 0.99], 6000)
    said = advice(log(stated, np.where(stated > 0.9, 0.98, 0.3)))
    assert "send the rest to a person" in said["threshold"]
    assert said["quadrant"] == "Rely only on the answers that pass the threshold below."
