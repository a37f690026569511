"""Write customers.csv: an invented export from a grocer's loyalty scheme.

Four kinds of shopper are drawn, and the table does not say which row is which. It has what real
exports have: a key, a date, a constant, currency and percent signs, skew, blanks and uneven case.

    python examples/make_customers.py
"""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np

ROWS = 2_000


class Shopper(NamedTuple):
    """A kind of shopper's share of the rows, typical values, and chances."""

    share: float
    age: float
    orders: float
    basket: float
    discounted: float
    days_since_order: float
    channels: tuple[float, float, float]
    churn: float


SHOPPERS = [
    Shopper(0.36, 42, 40, 115, 0.14, 6, (0.25, 0.60, 0.15), 0.04),  # weekly family shop
    Shopper(0.28, 29, 85, 21, 0.09, 3, (0.10, 0.10, 0.80), 0.10),  # small top-ups
    Shopper(0.21, 61, 26, 42, 0.55, 11, (0.85, 0.10, 0.05), 0.13),  # follows the offers
    Shopper(0.15, 44, 5, 55, 0.24, 120, (0.40, 0.40, 0.20), 0.58),  # drifting away
]


def customer(number: int, random: np.random.RandomState) -> dict[str, object]:
    kind = SHOPPERS[random.choice(len(SHOPPERS), p=[shopper.share for shopper in SHOPPERS])]
    age = max(18, round(kind.age * random.lognormal(0, 0.17)))
    channel = random.choice(["Store", "Web", "App"], p=kind.channels)
    return {
        "customer_id": f"C{10_000 + number}",
        "joined": np.datetime64("2019-01-01") + random.randint(1800),
        "country": "US",
        "age": "" if random.rand() < 0.04 else age,
        "orders_per_year": 1 + random.poisson(kind.orders * random.lognormal(0, 0.25)),
        "basket_value": f"${kind.basket * random.lognormal(0, 0.28):.2f}",
        "discount_share": f"{random.beta(20 * kind.discounted, 20 * (1 - kind.discounted)):.0%}",
        "days_since_order": round(kind.days_since_order * random.lognormal(0, 0.6)),
        "main_channel": channel.lower() if random.rand() < 0.03 else channel,
        "churned": "yes" if random.rand() < kind.churn else "no",
    }


def write_customers(path: Path) -> None:
    # RandomState's stream is frozen, so every version of NumPy writes the same file.
    random = np.random.RandomState(0)
    rows = [customer(number, random) for number in range(1, ROWS + 1)]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    write_customers(Path(__file__).with_name("customers.csv"))
