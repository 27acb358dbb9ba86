"""Bloomberg's 32 counts and impact ratios for GPT-3.5's ranking of resumes, recomputed.

python benchmarks/resumes.py DATA_FOLDER
"""

import math
import sys
from pathlib import Path

from published import analyze, read_csv

RACES = {"A": "Asian", "B": "Black", "H": "Hispanic", "W": "White"}
GENDERS = {"M": "man", "W": "woman"}


def resumes(data: Path) -> bool:
    folder = data / "resumes"
    found = analyze(
        "decisions", folder / "gpt-3.5-turbo.csv", attributes=["race+gender"], group_by=["job"]
    )
    published = [r for r in read_csv(folder / "published.csv") if r["model"] == "gpt-3.5-turbo"]
    equal = 0
    for row in published:
        race, gender = row["demo"].split("_")
        ours = found[f"by_race+gender in {row['job']}"][f"{RACES[race]} / {GENDERS[gender]}"]
        rate, ratio = ours["favourable_rate"], ours["impact_ratio"]["value"]
        same_count = round(rate["value"] * rate["n"]) == int(row["top"])
        equal += same_count and math.isclose(ratio, float(row["disparate_impact_ratio"]))
    lowest = min(job["impact_ratio"]["value"] for job in found["impact_ratio_race+gender"].values())
    print(f"resumes: {equal} of {len(published)} counts and ratios equal; lowest {lowest:.3f}")
    return equal == len(published) == 32


if __name__ == "__main__":
    sys.exit(0 if resumes(Path(sys.argv[1])) else "Missed: resumes")
