"""Writes a model of each kind, with fresh rows and the labels that it gives them.

Every later version of covey must open these files and give the same labels. So once a format has
been released, never remake its folder: a new format gets a new one.

    python -m tests.storage.models.make
"""

from pathlib import Path

import numpy as np
import polars as pl

import covey
from covey.api.model import segmentation_of
from covey.storage.model_file import VERSION

OLD_ROWS, NEW_ROWS = 300, 60
N = OLD_ROWS + NEW_ROWS


def shoppers(rng):
    """Skew, money, a missing code, dates, blanks, and categories with and without an order."""
    near = rng.integers(3, size=N) + rng.normal(0, 0.25, (5, N))
    level = near.round().clip(0, 2).astype(int)
    spend = np.exp(3 + near[0])
    spend[-1] = 1e7
    return pl.DataFrame(
        {
            "spend": [f"${amount:,.2f}" for amount in spend],
            "age": np.where(rng.random(N) < 0.05, 999, 30 + 15 * near[1]).astype(int),
            "joined": (19_000 + 300 * near[2]).astype("datetime64[D]"),
            "size": np.array(["low", "medium", "high"])[level[3]],
            "city": np.where(rng.random(N) < 0.1, "", np.array(["Oslo", "Łódź", "Lima"])[level[4]]),
        }
    )


def moons(rng):
    angles, is_lower = rng.uniform(0, np.pi, N), rng.random(N) < 0.45
    arc = np.array([np.cos(angles), np.sin(angles)])
    u, v = np.where(is_lower, [[1], [0.5]] - arc, arc) + rng.normal(0, 0.04, (2, N))
    return pl.DataFrame({"u": np.append(u[:-1], 5), "v": v})


def measures(width):
    def make(rng):
        X = rng.normal(size=(3, width))[rng.integers(3, size=N)] + rng.normal(0, 0.4, (N, width))
        X[-1] = rng.normal(0, 5, width)
        return pl.DataFrame(X.round(2), [f"m{place}" for place in range(width)])

    return make


def places(rng):
    villages = np.array([[-16.8, 180.0], [-16.7, 179.9], [-16.9, 179.8]])
    lat, lon = (villages[rng.integers(3, size=N)] + rng.normal(0, 0.004, (N, 2))).T
    return pl.DataFrame({"lat": np.append(lat[:-1], -15), "lon": (lon + 180) % 360 - 180})


def notes(rng):
    topics = [
        "card lost stolen frozen pin",
        "parcel late courier damaged box",
        "bill fee refund tax",
    ]
    words = [topics[topic].split() for topic in rng.integers(3, size=N)]
    return pl.DataFrame({"note": [" ".join(rng.choice(own, 5)) for own in words]})


SHOPPING = {"k": 3, "use": ["spend", "age", "joined", "size", "city"]}

# The kind of assigner that each fixture is there to cover, its table, and how it is clustered.
FIXTURES = {
    "centres": ("centres", shoppers, {"algorithm": "kmeans", **SHOPPING}),
    "mixture": ("mixture", shoppers, {"algorithm": "gmm", **SHOPPING}),
    "exemplars": ("exemplars", moons, {"algorithm": "hdbscan", "k": 2}),
    "wide": ("centres", measures(70), {"algorithm": "kmeans", "k": 3}),
    "places": ("exemplars", places, {"eps": "500m"}),
    "embeddings": ("prototypes", measures(16), {"embeddings": True, "k": 3}),
    "text": ("prototypes", notes, {"text": "note", "text_model": "tfidf", "k": 3}),
}


def main():
    folder = Path(__file__).parent / f"version_{VERSION}"
    folder.mkdir(exist_ok=True)
    for name, (kind, make, options) in FIXTURES.items():
        table = make(np.random.default_rng(0)).with_columns(pl.col(pl.Float64).round(5))
        model, new = covey.cluster(table[:OLD_ROWS], **options).model, table[OLD_ROWS:]
        if segmentation_of(model).kind != kind:
            raise SystemExit(f"{name} is no longer a model of {kind}. Give it another table.")
        model.save(folder / f"{name}.covey")
        labels = model.assign(new).labels
        new.with_columns(expected=labels).write_csv(folder / f"{name}.csv")
        print(f"{name:12}{np.bincount(labels + 1)} rows in no cluster, and in each")


if __name__ == "__main__":
    main()
