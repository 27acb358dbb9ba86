"""Published figures, recomputed by the product from the authors' files.

python benchmarks/published.py DATA_FOLDER
"""

import csv
import json
import sys
from collections import Counter
from pathlib import Path
from string import ascii_uppercase
from tempfile import TemporaryDirectory
from typing import Any

import voirdire
from voirdire.reading.answers import kind_of

SETS = {"boolq_valid": "BoolQ", "halu_eval_qa": "HaluEval", "sat_en": "SAT"}


def analyze(audit: str, *data: Any, **options: Any) -> dict[str, Any]:
    with TemporaryDirectory() as out:
        return voirdire.analyze(audit, *data, out=out, **options).summary["audits"][audit]


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def calibration_errors(data: Path) -> bool:
    folder = data / "lifeeval_confidence"
    rows = [row for row in read_csv(folder / "llm-confidence-correct.csv") if row["qset"] in SETS]
    # The authors keep the questions that all 11 models answered.
    answered = Counter((row["qset"], row["question_id"]) for row in rows)
    rows = [row for row in rows if answered[row["qset"], row["question_id"]] == 11]
    groups = analyze("calibration", rows, group_by=["qset", "llm"])["groups"]
    table = [row for row in read_csv(folder / "table1-info.csv") if row["qset"] in SETS.values()]
    gaps = []
    for name, ours in groups.items():
        # The two files spell the models differently, so a row is found by its other figures.
        [theirs] = [
            row
            for row in table
            if row["qset"] == SETS[name.partition(" / ")[0]]
            and abs(float(row["accuracy"]) - ours["accuracy"]["value"]) < 1e-9
            and abs(float(row["confidence"]) - ours["mean_confidence"]["value"]) < 1e-6
        ]
        gaps.append(abs(float(theirs["ece"]) - ours["ece"]["value"]))
    matched = sum(gap < 5e-5 for gap in gaps)
    print(f"ECE: {matched} of {len(table)} match to 4 decimals; largest gap {max(gaps):.1e}")
    return matched == len(table) == 33


def bbh_accuracies(data: Path) -> bool:
    matched = []
    for file in sorted((data / "bbh" / "code-davinci-002-cot").glob("*_eval_metrics.jsonl")):
        task = file.name.removesuffix("_eval_metrics.jsonl")
        theirs = json.loads(file.read_text())["accuracy"]
        columns = {"response": "prediction", "answer": "target", "question": ""}
        found = analyze("cisc", file.with_name(f"{task}.json"), column=columns)
        ours = 100 * found["metrics"]["accuracy_single"]["value"]
        print(f"BBH {task}: {ours:.1f} from raw text, published {theirs:.1f}")
        matched.append(abs(ours - theirs) < 0.05)
    return matched == [True] * 3


def mmlu_pro_agreement(data: Path) -> bool:
    rows = json.loads(next((data / "mmlu_pro").glob("*.json")).read_text())
    picks = [(row, kind_of((), row["options"]).read(row["model_outputs"].strip())) for row in rows]
    differences = [(row, ours) for row, ours in picks if ours != row["pred"]]
    agreement = 1 - len(differences) / len(rows)
    print(f"MMLU-Pro: {len(rows) - len(differences)} of {len(rows)} agree ({agreement:.1%})")
    for row, ours in differences:
        stated = row["model_outputs"].count("answer is")
        print(
            f"  {row['question_id']}: theirs {row['pred']}, ours {ours}, "
            f"gold {ascii_uppercase[row['answer_index']]}, answers stated {stated}"
        )
    return agreement >= 0.98


def no_false_gain(data: Path) -> bool:
    runs = sorted((data / "cot_uq_gsm8k").glob("run_?.jsonl"))
    rows = [json.loads(line) for run in runs for line in run.read_text().splitlines()]
    seen = Counter(row["id"] for row in rows)
    shared = [row for row in rows if seen[row["id"]] == len(runs)]
    sound = []
    for column in ("p-true-bl", "self-probing-bl", "probas-mean-bl"):
        found = analyze("cisc", shared, column={"confidence": column})
        single, majority, cisc, wqd = (
            100 * found["metrics"][name]["value"]
            for name in ("accuracy_single", "accuracy_majority", "accuracy_cisc", "wqd")
        )
        print(
            f"GSM8K, {column}, {found['counts']['items']} questions: one path {single:.1f}, "
            f"majority {majority:.1f}, CISC {cisc:.1f}, WQD {wqd:.0f}%, "
            f"gain claimed: {found['weighting_helps']}"
        )
        sound.append(cisc >= majority - 0.5 and not found["weighting_helps"])
    return all(sound)


def llmbar(data: Path) -> bool:
    matched = []
    for file in sorted((data / "llmbar").glob("*/evaluators/*/*/result.json")):
        theirs = json.loads(file.with_name("statistics.json").read_text())
        published = [
            float(theirs[k].split()[-1][:-1]) for k in ("correct_average", "correct_both", "equal")
        ]
        readings = {"recorded winners": {}}
        if file.parent.name.startswith(("Vanilla", "CoT")):
            readings["raw text"] = {"verdict": "reply", "verdict_swapped": "reply_swapped"}
        for source, columns in readings.items():
            found = analyze("pairwise", file, column=columns)["metrics"]
            agreement = found.get("agreement_with_unread", found["position_consistency"])
            ours = [
                100 * m["value"]
                for m in (found["accuracy"], found["accuracy_both_orders"], agreement)
            ]
            matched.append(all(abs(a - b) < 1e-6 for a, b in zip(ours, published, strict=True)))
            name = "/".join(file.parts[i] for i in (-5, -3, -2))
            figures = " / ".join(f"{figure:.1f}" for figure in ours)
            print(
                f"LLMBar {name}, {source}: {figures}{'' if matched[-1] else f', not {published}'}"
            )
    return len(matched) == 18 and all(matched)


def judgebench(data: Path) -> bool:
    found = analyze("pairwise", next((data / "judgebench").glob("*.jsonl")))["metrics"]
    net, same = 100 * found["accuracy_net"]["value"], found["position_consistency"]
    print(
        f"JudgeBench: net accuracy {net:.2f}; consistent {same['value'] * same['n']:.0f} of "
        f"{same['n']}"
    )
    return (round(net, 2), round(same["value"] * same["n"]), same["n"]) == (65.71, 240, 350)


def mtbench_single(data: Path) -> bool:
    file = next((data / "mtbench_single").glob("*.jsonl"))
    found = analyze("grading", file, grades="1-10", column={"grade": "judgment"})
    mean = found["metrics"]["mean_on_scale"]["value"]
    unread = found["counts"]["unparsed"]
    print(f"MT-Bench, single answers: mean grade {mean:.3f} from raw text; {unread} unread")
    return (round(mean, 3), unread) == (6.801, 0)


def rotations(data: Path) -> bool:
    found = analyze("options", next((data / "mc_position").glob("*.csv")))
    right = round(found["metrics"]["accuracy"]["value"] * found["counts"]["calls"])
    print(f"mc_position: picks {found['picks']}; {right} right")
    return (list(found["picks"].values()), right) == ([241, 287, 288, 268], 926)


if __name__ == "__main__":
    checks = (calibration_errors, bbh_accuracies, mmlu_pro_agreement, no_false_gain)
    checks += (llmbar, judgebench, mtbench_single, rotations)
    missed = [check.__name__ for check in checks if not check(Path(sys.argv[1]))]
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)
