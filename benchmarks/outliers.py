"""How well outliers are ranked, and which rows are given -1.

Run `python -m benchmarks.outliers`. covey is given no options, and its peers have their defaults
and see standardised columns.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

import covey

KINDS = ("far off", "between clusters", "tight ring", "in combination")
FORMS = ("round", "stretched", "skewed", "heavy tails", "uniform")

# Centres are at least this many deviations apart, so that there is empty space between them.
_GAP = 10.0


@dataclass(frozen=True)
class Groups:
    """A row is `centres[j] + noise @ shapes[j]`. No shape stretches the noise."""

    centres: np.ndarray
    shapes: np.ndarray
    shares: np.ndarray
    form: str

    @classmethod
    def of(cls, k: int, d: int, form: str, rng: np.random.Generator) -> "Groups":
        draws = rng.normal(size=(20, k, d))
        gaps = np.linalg.norm(draws[:, :, None] - draws[:, None], axis=3) + 1e9 * np.eye(k)
        best = gaps.min(axis=(1, 2)).argmax()
        shapes = np.array([np.eye(d)] * k)
        if form == "stretched":
            turns = np.linalg.qr(rng.normal(size=(k, d, d)))[0]
            shapes = np.geomspace(1, 0.15, d)[:, None] * turns * rng.uniform(0.5, 1, (k, 1, 1))
        centres = draws[best] * _GAP / gaps[best].min()
        return cls(centres, shapes, rng.dirichlet(np.full(k, 8)), form)

    def draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        size, labels = (n, self.centres.shape[1]), rng.choice(len(self.shares), n, p=self.shares)
        match self.form:
            case "skewed":
                noise = (rng.gamma(3, size=size) - 3) / np.sqrt(3)
            case "heavy tails":
                noise = rng.standard_t(5, size) * np.sqrt(3 / 5)
            case "uniform":
                noise = rng.uniform(-1, 1, size) * np.sqrt(3)
            case _:
                noise = rng.normal(size=size)
        return self.centres[labels] + np.einsum("ni,nij->nj", noise, self.shapes[labels])

    def odd(self, kind: str, n: int, rng: np.random.Generator) -> np.ndarray:
        """Rows of one of the `KINDS`."""
        k, d = self.centres.shape
        first = rng.integers(k, size=20 * n)
        if kind == "in combination":
            # Each value is one that the cluster has, but they come from different rows.
            noise = rng.normal(size=(20 * n, d, d))
            rows = self.centres[first] + np.einsum("nji,nij->nj", noise, self.shapes[first])
            return rows[np.argsort(-self._distances(rows))[:n]]
        if kind == "between clusters":
            second = (first + rng.integers(1, k, size=20 * n)) % k
            along = rng.uniform(0.45, 0.55, (20 * n, 1))
            rows = along * self.centres[first] + (1 - along) * self.centres[second]
            rows += 0.2 * rng.normal(size=rows.shape)
            return rows[self._distances(rows) > 4][:n]
        steps = rng.normal(size=(20 * n, d))
        steps *= (np.sqrt(d) + rng.uniform(6, 12, (20 * n, 1))) / _lengths(steps)[:, None]
        rows = self.centres[first] + steps
        rows = rows[_lengths(rows[:, None] - self.centres).min(axis=1) > np.sqrt(d) + 6][:n]
        if kind == "far off":
            return rows
        angles, plane = rng.uniform(0, 2 * np.pi, n), np.linalg.qr(rng.normal(size=(d, 2)))[0]
        return rows[0] + 0.3 * np.column_stack([np.cos(angles), np.sin(angles)]) @ plane.T

    def _distances(self, rows: np.ndarray) -> np.ndarray:
        """The Mahalanobis distance from the nearest group."""
        offsets = rows[:, None] - self.centres
        return _lengths(np.einsum("nki,kij->nkj", offsets, np.linalg.inv(self.shapes))).min(axis=1)


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.linalg.norm(rows, axis=-1)


def _named(X: np.ndarray) -> dict[str, np.ndarray]:
    return {f"measure_{place}": column for place, column in enumerate(X.T)}


def _scorers() -> dict[str, Callable[[np.ndarray], np.ndarray]]:
    from sklearn.ensemble import IsolationForest
    from sklearn.neighbors import LocalOutlierFactor
    from sklearn.preprocessing import scale

    return {
        "covey": lambda X: covey.cluster(_named(X)).outlier_scores,
        "IsolationForest": lambda X: -IsolationForest(random_state=0).fit(X).score_samples(X),
        "LocalOutlierFactor": lambda X: (
            -LocalOutlierFactor().fit(scale(X)).negative_outlier_factor_
        ),
    }


def areas(kind: str, d: int, share: float, run: int) -> dict[str, float]:
    """Each scorer's ROC AUC on 1,000 rows, among which this share of odd ones is planted."""
    from sklearn.metrics import roc_auc_score

    rng = np.random.default_rng([run, d, int(1000 * share), *kind.encode()])
    form = "stretched" if kind == "in combination" else rng.choice(FORMS)
    groups = Groups.of(rng.integers(2, 7), d, form, rng)
    X = np.vstack([groups.draw(1_000, rng), groups.odd(kind, round(1_000 * share), rng)])
    is_odd = np.arange(len(X)) >= 1_000
    return {name: roc_auc_score(is_odd, score(X)) for name, score in _scorers().items()}


def unfit_shares(form: str, d: int, rows: int, run: int, **options: object) -> list[float]:
    """How often -1 goes to training rows, fresh ones, far ones and those between clusters."""
    rng = np.random.default_rng([run, d, rows, *form.encode()])
    groups = Groups.of(rng.integers(2, 7), d, form, rng)
    result = covey.cluster(_named(groups.draw(rows, rng)), **options)
    batches = groups.draw(10_000, rng), *(groups.odd(kind, 200, rng) for kind in KINDS[:2])
    found = [result.labels, *(result.model.assign(_named(X)).labels for X in batches)]
    return [float(np.mean(labels == -1)) for labels in found]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.outliers", description=__doc__)
    parser.add_argument("parts", nargs="*", default=["ranks", "unfit"], help="ranks, unfit")
    parser.add_argument("--runs", type=int, default=1, help="tables of each kind and size")
    parser.add_argument("--columns", type=int, nargs="+", default=[2, 5, 10, 30])
    parser.add_argument("--rows", type=int, default=1_000, help="training rows, for unfit")
    options = parser.parse_args()
    runs = range(options.runs)
    if "ranks" in options.parts:
        print(f"{'Mean ROC AUC':20}", *(f"{name:>19}" for name in _scorers()))
        means = []
        for kind in KINDS:
            tables = product(options.columns, (0.01, 0.03, 0.05), runs)
            means.append(np.mean([[*areas(kind, *one).values()] for one in tables], axis=0))
            print(f"{kind:20}", *(f"{area:19.4f}" for area in means[-1]), flush=True)
        print(f"{'All':20}", *(f"{area:19.4f}" for area in np.mean(means, axis=0)))
    if "unfit" in options.parts:
        print(f"{'Given -1':14}columns  training     fresh   far off   between")
        for form, d in product(FORMS, options.columns):
            shares = np.mean([unfit_shares(form, d, options.rows, run) for run in runs], axis=0)
            print(f"{form:14}{d:7}", *(f"{share:9.2%}" for share in shares), flush=True)


if __name__ == "__main__":
    main()
