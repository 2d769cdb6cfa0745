"""Makes `loans.csv`, the bundled example with a rare class. No real person is in it.

Run `python -m benchmarks.loans_example > src/gainratio/examples/loans.csv`.
"""

import numpy as np
import polars as pl

N_LOANS = 2000
PURPOSES = {"car": 0.0, "home": -0.5, "study": 0.0, "business": 1.1}
"""What each adds to the log odds of a bad loan."""


def loans(seed: int = 0) -> pl.DataFrame:
    random = np.random.default_rng(seed)
    income = random.lognormal(3.7, 0.4, N_LOANS).round().astype(int)
    debt = (100 * random.beta(2, 4, N_LOANS)).round().astype(int)
    paid_late = (random.random(N_LOANS) < 0.18).astype(int)
    purpose = random.choice(list(PURPOSES), N_LOANS, p=[0.4, 0.25, 0.15, 0.2])
    log_odds = (
        -3.7
        + 1.6 * paid_late
        + 1.5 * (debt > 45)
        + 0.9 * (income < 30)
        + np.array([PURPOSES[each] for each in purpose])
    )
    is_bad = random.random(N_LOANS) < 1 / (1 + np.exp(-log_odds))
    days = np.sort(random.integers(0, 730, N_LOANS))
    return pl.DataFrame(
        {
            "opened": np.datetime64("2023-01-01") + days,
            "income": pl.Series(income).scatter(
                np.flatnonzero(random.random(N_LOANS) < 0.04), None
            ),
            "debt": debt,
            "paid_late": paid_late,
            "purpose": purpose,
            "outcome": np.where(is_bad, "bad", "good"),
        }
    )


if __name__ == "__main__":
    print(loans().write_csv(), end="")
