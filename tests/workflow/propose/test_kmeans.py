import numpy as np

from covey.workflow.propose.kmeans import propose_kmeans
from covey.workflow.search import Search


class Batches:
    def __init__(self, X, count):
        self.X, self.count = X, count

    def __len__(self):
        return len(self.X)

    def __iter__(self):
        return iter(np.array_split(self.X, self.count))


def test_refined_centres_are_the_means_of_all_rows_in_any_order():
    random, halves = np.random.default_rng(0), np.arange(20_000) % 2
    X = random.normal(size=(20_000, 2)) + 20 * halves[:, None] + 1e6
    (candidate,) = propose_kmeans(X[:100], [2], Search("kmeans", None, seed=0))
    centres = candidate.finish(Batches(X, 3)).centres
    assert np.abs(np.sort(centres, axis=0) - [X[::2].mean(0), X[1::2].mean(0)]).max() < 1e-5
    assert np.array_equal(candidate.finish(Batches(random.permutation(X), 7)).centres, centres)
