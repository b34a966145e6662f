"""Write the synthetic survey of the districts-* scenarios. No row describes a real person.

In each of four districts, 1,000 agents on a scale-free network follow bounded confidence with a
radius of 0.6, for two steps a year. Each year a new sample of 400 answers on a scale of 0 to 10.
Those who began in favour are twice as likely to be asked, and the weights undo that.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import opinion_abm as oa

PEOPLE, ASKED, YEARS = 1000, 400, [2022, 2023, 2024]
RADIUS, STEPS_A_YEAR = 0.6, 2
#: The parameters of the Beta distribution that each district starts from.
DISTRICTS = {"north": (0.7, 0.7), "east": (1.0, 1.4), "south": (1.3, 0.9), "west": (1.0, 1.0)}


def answers(rng: np.random.Generator) -> pd.DataFrame:
    """Return a row for each interview."""
    parts = []
    for district, shape in DISTRICTS.items():
        first = 2 * rng.beta(*shape, PEOPLE) - 1
        network = oa.BarabasiAlbert(PEOPLE)
        model = oa.OpinionModel(
            oa.BoundedConfidence, network, opinion=first, radius=RADIUS, rng=rng
        )
        keenness = np.where(first > 0, 2.0, 1.0)
        for year in YEARS:
            asked = rng.choice(PEOPLE, ASKED, p=keenness / keenness.sum())
            support = (5 + 5 * model.opinions.to_numpy()[asked]).round().astype(int)
            columns = {"support": support, "weight": 1.5 / keenness[asked]}
            parts.append(pd.DataFrame({"district": district, "year": year, **columns}))
            for _ in range(STEPS_A_YEAR):
                model.step()
    return pd.concat(parts)


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    table = answers(np.random.default_rng(1))
    table.to_csv(folder / "synthetic-waves.csv", index=False, lineterminator="\n")
