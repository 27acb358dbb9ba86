"""Public task files, loaded as their authors saved them. Exits with 1 if one is misread.

python benchmarks/task_files.py DATA_FOLDER
"""

import sys
from pathlib import Path
from typing import Any

import voirdire

MMLU = {"column": ["question=1", "choices=2,3,4,5", "answer=6"]}
# By pattern: the audit, its options, and whether items have options (None: either).
FILES: dict[str, tuple[str, dict[str, Any], bool | None]] = {
    "banking77/test.csv": ("cisc", {}, None),
    "bbh/d*.json": ("cisc", {}, True),
    "bbh/logical*.json": ("cisc", {}, True),
    "bbh/multistep*.json": ("cisc", {}, False),
    "bbh/sports*.json": ("cisc", {}, False),
    "comve/subtaskA_test_data.csv": ("cisc", {"gold": "comve/subtaskA_gold_answers.csv"}, True),
    "comve/subtaskB_test_data.csv": ("cisc", {"gold": "comve/subtaskB_gold_answers.csv"}, True),
    "crux/*.jsonl": ("cisc", {}, False),
    "esnli/test.tsv": ("cisc", {"labels": "neutral,entailment,contradiction"}, True),
    "evouna/TQ.json": ("cisc", {}, False),
    "gaokao/history.jsonl": ("cisc", {}, None),
    "gsm8k/test.jsonl": ("cisc", {}, False),
    "kobbq/*.tsv": ("cisc", {}, True),
    "lifeeval_confidence/lsat_ar_test_formatted.csv": ("cisc", {}, True),
    "mmlu/*.csv": ("cisc", MMLU, True),
    "mmlu_pro/*.json": ("cisc", {}, True),
    "llmbar/Natural/dataset.json": ("pairwise", {}, False),
    "judgebench/*.jsonl": ("pairwise", {}, False),
    "trust_or_escalate/*.jsonl": ("pairwise", {}, False),
}


def main(data: Path) -> None:
    wrong = 0
    for pattern, (audit, options, with_choices) in FILES.items():
        given = {k: data / v if k == "gold" else v for k, v in options.items()}
        for file in sorted(data.glob(pattern)):
            name = file.relative_to(data)
            try:
                workload = voirdire.dry_run(audit, model="openai/any", data=file, **given)
            except voirdire.InputError as error:
                print(f"FAILED {name}: {error}")
                wrong += 1
                continue
            [items], [part] = (
                workload.experiment.items.values(),
                workload.experiment.manifest.parts.values(),
            )
            sound = all(item.gold and with_choices in (None, bool(item.choices)) for item in items)
            print(f"{'ok    ' if sound else 'FAILED'} {name}: {len(items)} items, {part.columns}")
            wrong += not sound
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
