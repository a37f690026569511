"""How often a label is right, by the confidence that it was given.

Run `python -m benchmarks.calibration`. Models are fitted on overlapping Gaussian mixtures, with k
given, and are judged on fresh rows. Clusters are paired with the true groups by their overlaps.
"""

import argparse
from itertools import product

import numpy as np
from scipy.optimize import linear_sum_assignment

import covey

BANDS = (0.55, 0.65, 0.75, 0.85, 0.95, 1.0)
FORMS = ("round", "unequal", "correlated")
_OLD_ROWS, _NEW_ROWS = 2_000, 10_000


def outcomes(form: str, d: int, run: int, algorithm: str) -> tuple[np.ndarray, np.ndarray]:
    """Each fresh row's confidence, and whether its label is right."""
    rng = np.random.default_rng([run, d, *form.encode()])
    k, n = int(rng.integers(2, 6)), _OLD_ROWS + _NEW_ROWS
    draws = rng.normal(size=(20, k, d))
    gaps = np.linalg.norm(draws[:, :, None] - draws[:, None], axis=3) + 1e9 * np.eye(k)
    best = gaps.min(axis=(1, 2)).argmax()
    centres = draws[best] * rng.uniform(2.5, 3.5) / gaps[best].min()
    is_unequal = form == "unequal"
    truth = rng.choice(k, n, p=rng.dirichlet(np.full(k, 5 if is_unequal else 100)))
    spreads = rng.uniform(0.6, 1.3, k) if is_unequal else np.ones(k)
    X = centres[truth] + spreads[truth, None] * rng.normal(size=(n, d))
    if form == "correlated":
        X = X @ (np.eye(d) + rng.normal(size=(d, d)) / (2 * np.sqrt(d)))
    model = covey.cluster(X[:_OLD_ROWS], k=k, algorithm=algorithm).model
    assignment, truth = model.assign(X[_OLD_ROWS:]), truth[_OLD_ROWS:]
    overlaps = np.zeros((k + 1, k))
    np.add.at(overlaps, (assignment.labels, truth), 1)
    groups = np.append(linear_sum_assignment(-overlaps[:k])[1], -1)
    return assignment.confidence, groups[assignment.labels] == truth


def right_by_band(confidence: np.ndarray, is_right: np.ndarray) -> list[float]:
    bands = np.searchsorted(BANDS, confidence)
    return [float(is_right[bands == band].mean()) for band in range(1, len(BANDS))]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("algorithms", nargs="*", default=["auto", "kmeans", "gmm", "ward"])
    parser.add_argument("--runs", type=int, default=2, help="mixtures of each form and width")
    options = parser.parse_args()
    print(f"{'Right, where given about':24}", *(f"{mid:>7}" for mid in (0.6, 0.7, 0.8, 0.9, 1)))
    for algorithm, form in product(options.algorithms, FORMS):
        tables = product((2, 5, 15), range(options.runs))
        found = zip(*(outcomes(form, *table, algorithm) for table in tables), strict=True)
        shares = right_by_band(*map(np.concatenate, found))
        print(f"{algorithm:10}{form:14}", *(f"{share:7.1%}" for share in shares), flush=True)


if __name__ == "__main__":
    main()
