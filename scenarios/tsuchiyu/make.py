"""Write the CSV files of the synthetic town in tsuchiyu.toml. No row describes a real person."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

PEOPLE, SCEPTICS = 28, [11, 23]
SCALE = ["strongly disagree", "disagree", "neutral", "agree", "strongly agree"]
ITEMS = {"economy": 4, "environment": 4, "community": 4, "springs": 3}
REVERSED = ["environment_4", "springs_3"]
ORGANISATIONS = {"innkeepers": 10, "tourism": 9, "council": 7, "recovery": 8, "shops": 6}


def tables(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    """Return the answers, the referrals and the memberships."""
    ids = np.arange(1, PEOPLE + 1)
    is_sceptic = np.isin(ids, SCEPTICS)
    answers = pd.DataFrame(
        {
            "id": ids,
            "gender": rng.choice(["man", "woman"], PEOPLE, p=[0.7, 0.3]),
            "age": rng.choice(["under 50", "50 or more"], PEOPLE),
            "work": rng.choice(["tourism", "other"], PEOPLE),
            "lives_in_town": rng.choice(["yes", "no"], PEOPLE, p=[0.7, 0.3]),
            "owns_a_spring": np.where(is_sceptic, "yes", "no"),
        }
    )
    # Each topic's mean answer, from 0 to 4.
    leanings = {
        "economy": np.where(answers["work"] == "tourism", 3.3, 2.3),
        "environment": np.where(answers["age"] == "under 50", 3.3, 2.3),
        "community": np.full(PEOPLE, 2.8),
        "springs": np.where(is_sceptic, 0.0, 2.8),
    }
    for topic, count in ITEMS.items():
        view = rng.normal(leanings[topic], 0.45)
        for item in (f"{topic}_{number + 1}" for number in range(count)):
            points = rng.normal(view, 0.55).round().clip(0, 4).astype(int)
            answers[item] = np.take(SCALE, 4 - points if item in REVERSED else points)
            answers.loc[(rng.random(PEOPLE) < 0.03) & ~is_sceptic, item] = "don't know"
    referrals = [
        (who, other) for who in ids for other in rng.choice(ids[ids != who], 3, replace=False)
    ]
    members = [
        (who, name)
        for name, size in ORGANISATIONS.items()
        for who in np.sort(rng.choice(ids, size, replace=False))
    ]
    return {
        "answers": answers,
        "referrals": pd.DataFrame(referrals, columns=["source", "target"]),
        "memberships": pd.DataFrame(members, columns=["person", "organisation"]),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    for name, table in tables(np.random.default_rng(1)).items():
        table.to_csv(folder / f"synthetic-{name}.csv", index=False, lineterminator="\n")
