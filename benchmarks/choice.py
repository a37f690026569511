"""How well the groups of the public sets are found when their number is not given.

Run it with `python -m benchmarks.choice`. "best candidate" is what covey would score if it always
chose right, so a miss is the ranker's where that is high and the proposals' where it is low.
"""

import argparse
import sys
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier

import covey
from benchmarks.known import Known, labelled, shapes
from benchmarks.recipe import recipe, scaled
from training.examples import example_of

GOALS = {labelled: 0.82, shapes: 0.84}


def _matrix(known: Known) -> np.ndarray:
    if known.ignore is None:
        return known.data
    return scaled(pd.read_csv(known.data).drop(columns=known.ignore))


def _hdbscan(known: Known) -> Any:
    """With each noise row given to its nearest cluster."""
    X = _matrix(known)
    labels = HDBSCAN(max(5, round(len(X) ** 0.5 / 2)), copy=True).fit_predict(X)
    if (labels < 0).all():
        return labels + 1
    return KNeighborsClassifier(1).fit(X[labels >= 0], labels[labels >= 0]).predict(X)


def _mixture(known: Known) -> Any:
    X = _matrix(known)
    fits = [
        GaussianMixture(k, reg_covar=1e-4 * X.var(), random_state=0).fit(X) for k in range(2, 11)
    ]
    return min(fits, key=lambda fit: fit.bic(X)).predict(X)


PEERS = {
    "recipe": lambda known: recipe(
        _matrix(known) if known.ignore else scaled(pd.DataFrame(known.data))
    ),
    "HDBSCAN": _hdbscan,
    "BIC mixture": _mixture,
}


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.choice", description=__doc__)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    peers, is_met = {} if options.no_peers else PEERS, True
    for collection, goal in GOALS.items():
        print(
            f"\n{collection.__name__:<22}   k",
            *(f"{n:>14}" for n in ["covey", "best candidate", *peers]),
        )
        scores = []
        for known in collection():
            result = covey.cluster(known.data, ignore=known.ignore, seed=options.seed)
            best = example_of(known.data, known.references, known.ignore).aris.max()
            scores.append([known.score(result.labels), best])
            scores[-1] += [known.score(peer(known)) for peer in peers.values()]
            print(
                f"{known.name:<22}{len(result.clusters):>4}",
                *(f"{x:14.3f}" for x in scores[-1]),
                flush=True,
            )
        means = np.mean(scores, axis=0)
        print(f"{f'mean (goal {goal})':<26}", *(f"{x:14.3f}" for x in means))
        is_met &= means[0] >= goal
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
