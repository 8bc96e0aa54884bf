"""Write clinic.csv: simulated daily visits with a late and a curved effect (see README.md)."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

DAYS = pd.date_range("2019-01-01", "2023-12-31")
LATE, COMFORT, NEW_WING = 2, 17, "2022-03-01"


def simulate(seed: int = 0) -> pd.DataFrame:
    rng, n = np.random.default_rng(seed), LATE + len(DAYS)
    noise = rng.standard_normal((6, 100 + n))
    warmth, wind, smog, damp, pollen, error = lfilter([0.8], [1, -0.6], noise)[:, 100:]
    summer = -np.cos(2 * np.pi * (np.arange(n) - 15) / 365.25)
    table = pd.DataFrame(
        {
            "temperature": 15 + 8 * summer + 4 * warmth,
            "PM25": 20 * np.exp(0.4 * smog - 0.2 * wind),
            "wind": 4 * np.exp(0.3 * wind),
            "humidity": 70 - 5 * summer - 3 * warmth + 6 * damp,
            "pollen": 30 * np.exp(0.6 * summer + 0.4 * pollen),
            "holiday": (rng.random(n) < 0.03).astype(int),
        }
    ).round(1)
    visits = 200 + 0.15 * (table.temperature - COMFORT) ** 2 + 0.8 * table.PM25.shift(LATE)
    table = table.assign(attendance=visits - 15 * table.holiday + 6 * error)[LATE:]
    table.insert(0, "date", DAYS)
    years = np.arange(len(DAYS)) / 365.25
    table["attendance"] = (
        (table.attendance - 4 * years + 35 * (table.date >= NEW_WING)).round().astype(int)
    )
    return table


if __name__ == "__main__":
    simulate().to_csv(Path(__file__).with_name("clinic.csv"), index=False)
