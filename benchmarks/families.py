"""Tables that have no groups, and tables that have, for the study of the verdict."""

from collections.abc import Callable
from typing import Any

import numpy as np

Columns = dict[str, Any]
Family = Callable[[np.random.Generator, int, int], Any]


def named(X: Any, prefix: str = "x") -> Columns:
    return {f"{prefix}{index}": column for index, column in enumerate(np.asarray(X).T)}


def _correlated(rng, n, d):
    factors = rng.normal(size=(n, 2)) @ rng.normal(size=(2, d))
    X = factors + rng.normal(size=(n, d)) * rng.uniform(0.3, 1, d)
    return X / X.std(axis=0)


def _trait(rng, n, d, loading=0.7):
    return loading * rng.normal(size=(n, 1)) + np.sqrt(1 - loading**2) * rng.normal(size=(n, d))


def _worded(codes):
    return named(np.array(list("abcdefghij"))[np.asarray(codes, int)], "c")


def _categories(rng, n, d):
    shares = (rng.dirichlet(np.full(rng.integers(2, 7), 3)) for _ in range(d))
    return _worded(np.transpose([rng.choice(len(p), n, p=p) for p in shares]))


def _embedded(rng, curve, d, noise):
    """The curve, turned into `d` columns or its own number, whichever is more."""
    curve = np.column_stack(curve)
    axes = np.linalg.qr(rng.normal(size=(max(d, curve.shape[1]), curve.shape[1])))[0]
    return named(curve @ axes.T + noise * rng.normal(size=(len(curve), len(axes))))


def _banana(rng, n, d):
    t = rng.normal(size=n)
    return _embedded(rng, [t, t**2 / 2], d, 0.2)


def _horseshoe(rng, n, d):
    t = rng.uniform(0, rng.uniform(1, 1.8) * np.pi, n)
    return _embedded(rng, [np.cos(t), np.sin(t)], d, 0.08)


def _ring(rng, n, d):
    t = rng.uniform(0, 2 * np.pi, n)
    return _embedded(rng, [np.cos(t), np.sin(t)], d, 0.1)


def _parabola(rng, n, d):
    t = rng.uniform(-1, 1, n)
    return named(np.column_stack([t, t**2]) + 0.07 * rng.normal(size=(n, 2)))


def _roll(rng, n, d):
    t = np.pi * np.sqrt(rng.uniform(1.5**2, 4.5**2, n))
    return _embedded(rng, [t * np.cos(t), t * np.sin(t), rng.uniform(0, 15, n)], d, 0.3)


def _wave(rng, n, d):
    t = rng.uniform(-1.5 * np.pi, 1.5 * np.pi, n)
    return _embedded(rng, [np.sin(t), np.sign(t) * (np.cos(t) - 1)], d, 0.1)


def _directions(rng, n, d):
    X = rng.normal(size=(n, max(d, 3)))
    return named(X / np.linalg.norm(X, axis=1, keepdims=True))


def _with_blanks(rng, n, d):
    X = _correlated(rng, n, d)
    return named(np.where(rng.random((n, d)) < rng.uniform(0.05, 0.35), np.nan, X))


def _banded(rng, n, d):
    X = _correlated(rng, n, d)
    return named(X) | _worded(np.digitize(X[:, :1], [-0.5, 0.5]))


GROUPLESS: dict[str, Family] = {
    "Gaussian": lambda rng, n, d: named(rng.normal(size=(n, d))),
    "correlated": lambda rng, n, d: named(_correlated(rng, n, d)),
    "uniform": lambda rng, n, d: named(rng.random((n, d))),
    "log-normal": lambda rng, n, d: named(np.exp(_trait(rng, n, d, rng.uniform(0, 0.8)))),
    "heavy-tailed": lambda rng, n, d: named(rng.standard_t(rng.integers(1, 4), (n, d))),
    "jointly heavy-tailed": lambda rng, n, d: named(
        _correlated(rng, n, d) / np.sqrt(rng.chisquare(3, (n, 1)))
    ),
    "ratings": lambda rng, n, d: named(np.rint(3.3 + 1.3 * _trait(rng, n, d)).clip(1, 5)),
    "even ratings": lambda rng, n, d: named(rng.integers(1, 6, (n, d))),
    "counts": lambda rng, n, d: named(
        rng.poisson(rng.uniform(0.5, 6, d) * np.exp(0.4 * rng.normal(size=(n, 1))))
    ),
    "many zeros": lambda rng, n, d: named(np.expm1(_trait(rng, n, d).clip(0))),
    "capped": lambda rng, n, d: named(_correlated(rng, n, d).clip(-1.2, 1.2)),
    "shares": lambda rng, n, d: named(rng.dirichlet(np.ones(d + 1), n)),
    "directions": _directions,
    "blanks": _with_blanks,
    "copied rows": lambda rng, n, d: named(
        _correlated(rng, n // 2, max(d, 2))[rng.integers(n // 2, size=n)]
    ),
    "banana": _banana,
    "parabola": _parabola,
    "horseshoe": _horseshoe,
    "ring": _ring,
    "S-curve": _wave,
    "rolled sheet": _roll,
    "categories": _categories,
    "answers to one trait": lambda rng, n, d: _worded(_trait(rng, n, d) > rng.normal(0, 0.5, d)),
    "unrelated category": lambda rng, n, d: named(_correlated(rng, n, d)) | _categories(rng, n, 1),
    "banded number": _banded,
}


def gaussians(apart: float, share: float = 0.5) -> Family:
    """Two groups, `apart` standard deviations from each other in a random direction."""

    def draw(rng, n, d):
        labels, direction = (rng.random(n) < share).astype(int), rng.normal(size=d)
        step = apart * direction / np.linalg.norm(direction)
        return named(rng.normal(size=(n, d)) + np.outer(labels, step)), labels

    return draw


def _many(rng, n, d):
    labels = rng.integers(20, size=n)
    return named(rng.normal(size=(n, 10)) + 3 * rng.normal(size=(20, 10))[labels]), labels


def _moons(rng, n, d):
    t, labels = rng.uniform(0, np.pi, n), rng.integers(2, size=n)
    X = np.column_stack([np.cos(t), np.sin(t)])
    X = np.where(labels[:, None], [1, 0.5] - X, X)
    return named(X + 0.08 * rng.normal(size=(n, 2))), labels


def _rings(rng, n, d):
    t, labels = rng.uniform(0, 2 * np.pi, n), rng.integers(2, size=n)
    X = np.column_stack([np.cos(t), np.sin(t)]) * (1 - labels[:, None] / 2)
    return named(X + 0.05 * rng.normal(size=(n, 2))), labels


def _classes(rng, n, d):
    labels, usual = rng.integers(3, size=n), rng.integers(4, size=(3, 12))
    return _worded(
        np.where(rng.random((n, 12)) < 0.7, usual[labels], rng.integers(4, size=(n, 12)))
    ), labels


def _raters(rng, n, d):
    labels = rng.integers(2, size=n)
    means = 3 + np.outer(2 * labels - 1, rng.choice([-0.8, 0.8], 8))
    return named(np.rint(means + 0.9 * rng.normal(size=(n, 8))).clip(1, 5)), labels


GROUPED: dict[str, Family] = {
    "3 deviations apart": gaussians(3),
    "4 deviations apart": gaussians(4),
    "5 deviations apart": gaussians(5),
    "a tenth, 6 apart": gaussians(6, 0.1),
    "twenty groups": _many,
    "moons": _moons,
    "rings": _rings,
    "latent classes": _classes,
    "two kinds of rater": _raters,
}
