"""Continuous columns with known groups, made from fewer hidden ones."""

from typing import Any

import numpy as np


def log_uniform(rng: np.random.Generator, low: float, high: float, size: Any = None) -> Any:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def latent_columns(
    rng: np.random.Generator, labels: np.ndarray, d: int, coarse: float, rugged: bool
) -> Any:
    """`d` standardised columns. The groups lie `coarse` times farther apart than usual."""
    k = labels.max() + 1
    hidden = (
        d if d < 4 or (d < 40 and rng.random() < 0.35) else int(rng.integers(3, min(d, 24) + 1))
    )
    separation = log_uniform(rng, 2.7, 8.0) * coarse
    means = separation * _means(rng, k, hidden)
    Z = _within(rng, labels, hidden, separation)
    if rugged:
        Z = _with_kinds(rng, Z, labels, separation)
    if rng.random() < 0.2:
        # One tight group, and others that scatter the more the farther they lie from it.
        reach = np.linalg.norm(means - means[0], axis=1)
        Z *= log_uniform(rng, 1.4, 3.5) ** (np.sqrt(reach / reach.max()) - 0.65)[labels, None]
    Z += means[labels]
    if rng.random() < (0.35 if rugged else 0.15):
        crossed = rng.integers(2, size=len(labels)) - 0.5
        Z += np.outer(crossed, _direction(rng, hidden)) * separation * rng.uniform(0.3, 0.7)
    return _standard(_measured(rng, Z, labels, d))


def _standard(X: np.ndarray) -> np.ndarray:
    return (X - X.mean(axis=0)) / X.std(axis=0).clip(1e-9)


def _direction(rng: np.random.Generator, d: int) -> np.ndarray:
    line = rng.normal(size=d)
    return line / np.linalg.norm(line)


def _means(rng: np.random.Generator, k: int, d: int) -> np.ndarray:
    """Scattered, ordered along a line, or nested, with nearest ones typically 1 apart."""
    rank = int(rng.integers(min(2, d, k - 1), min(d, k - 1) + 1))
    layout = rng.choice(["scattered", "ordered", "nested"], p=[0.55, 0.2, 0.25])
    best, widest = None, -1.0
    for _ in range(rng.choice([1, 3, 8])):
        means = rng.normal(size=(k, rank))
        if layout == "ordered":
            means *= rng.uniform(0.1, 0.5)
            means[:, 0] = np.cumsum(rng.uniform(0.7, 1.6, k))
        elif layout == "nested" and k > 2:
            parents = rng.normal(size=(rng.integers(2, max(3, k // 2 + 1)), rank))
            means += rng.uniform(1.0, 2.5) * parents[np.arange(k) % len(parents)]
        gaps = (np.linalg.norm(means - means[:, None], axis=2) + np.diag([np.inf] * k)).min(axis=1)
        if gaps.min() / gaps.mean() > widest:
            best, widest = means / np.quantile(gaps, 0.3), gaps.min() / gaps.mean()
    return np.pad(best, ((0, 0), (0, d - rank)))


def _within(rng: np.random.Generator, labels: np.ndarray, d: int, separation: float) -> Any:
    """Rows about their groups' means: skewed, heavy-tailed, bent, lumpy or drawn out."""
    Z = rng.normal(size=(len(labels), d))
    if rng.random() < 0.3:
        freedom = rng.uniform(4, 12)
        Z /= np.sqrt(rng.chisquare(freedom, (len(labels), 1)) / (freedom - 2))
    elif rng.random() < 0.15:
        Z = rng.uniform(-1.8, 1.8, Z.shape) + 0.3 * Z
    if rng.random() < 0.3:
        lean = rng.uniform(0.1, 0.45)
        Z = np.expm1(lean * Z.clip(-5, 5)) / lean
    unlike, bent, lumpy = (rng.uniform(0, 1) * (rng.random() < p) for p in (0.8, 0.3, 0.45))
    is_styled, lump_shares = d > 4 and rng.random() < 0.25, rng.choice([0.6, 2, 10])
    for group in range(labels.max() + 1):
        own = Z[labels == group]
        if is_styled:
            own = own * rng.uniform(0.3, 0.7) + _sheet(rng, len(own), d) * rng.uniform(1.5, 3.5)
        own += bent * 0.5 * np.outer(own[:, 0].clip(-3, 3) ** 2 - 1, _direction(rng, d))
        lumps = rng.normal(size=(rng.integers(1, 6), d)) / np.sqrt(d)
        kinds = rng.choice(len(lumps), len(own), p=rng.dirichlet(np.full(len(lumps), lump_shares)))
        own += lumpy * 0.6 * separation * (lumps[kinds] - lumps[kinds].mean(axis=0))
        twist = np.eye(d) + unlike * 0.6 * rng.normal(size=(d, d)) / np.sqrt(d)
        Z[labels == group] = own @ twist * np.exp(0.3 * unlike * rng.normal())
    return Z


def _with_kinds(
    rng: np.random.Generator, Z: np.ndarray, labels: np.ndarray, separation: float
) -> np.ndarray:
    """Each group becomes a few kinds, tight or loose, that are closer than the groups are."""
    d, most = Z.shape[1], rng.choice([2, 4, 8])
    apart, tightness = rng.uniform(0.3, 0.8) * separation, rng.uniform(0.45, 0.95)
    flatness, evenness = rng.uniform(0, 0.8), rng.choice([0.7, 2, 10])
    for group in range(labels.max() + 1):
        own, count = Z[labels == group], rng.integers(1, most + 1)
        kinds = rng.choice(count, len(own), p=rng.dirichlet(np.full(count, evenness)))
        stretch = np.exp(flatness * rng.normal(size=d))
        own = own * stretch / np.sqrt(np.square(stretch).mean())
        own = own @ np.linalg.qr(rng.normal(size=(d, d)))[0]
        own *= np.exp(0.3 * rng.normal(size=count))[kinds, None] * tightness ** (count > 1)
        offsets = rng.normal(size=(count, d))[kinds] * apart / np.sqrt(2 * d)
        Z[labels == group] = own + offsets - offsets.mean(axis=0)
    return Z


def _sheet(rng: np.random.Generator, n: int, d: int) -> np.ndarray:
    """Rows on a curved sheet of a few dimensions, as styles of handwriting or poses lie."""
    styles = rng.normal(size=(n, rng.integers(1, 6)))
    waves = rng.normal(size=(styles.shape[1], 8)) / np.sqrt(styles.shape[1]) * rng.uniform(0.4, 1.1)
    sheet = np.sin(styles @ waves + rng.uniform(0, 2 * np.pi, 8)) @ rng.normal(size=(8, d))
    sheet -= sheet.mean(axis=0)
    return sheet / np.sqrt(sheet.var(axis=0).sum() + 1e-9) * styles.shape[1] ** 0.25


def _measured(rng: np.random.Generator, Z: np.ndarray, labels: np.ndarray, d: int) -> np.ndarray:
    """Mixtures of the hidden columns, with error, and now and then a size that all share."""
    n, hidden = Z.shape
    mixing = np.linalg.qr(rng.normal(size=(d, hidden)))[0].T
    if rng.random() < 0.25:
        mixing = np.eye(hidden)[:, np.arange(d) % hidden] + rng.uniform(0, 0.7) * mixing
    turn = np.linalg.qr(rng.normal(size=(hidden, hidden)))[0]
    stretch = np.exp(rng.uniform(0, 0.8) * rng.normal(size=hidden))
    X = Z @ (turn * stretch @ turn.T if rng.random() < 0.6 else np.eye(hidden)) @ mixing
    means = np.array([X[labels == group].mean(axis=0) for group in range(labels.max() + 1)])
    within = (X - means[labels]).std(axis=0)
    if hidden < d:
        X += within * log_uniform(rng, 0.03, 1.0) * rng.normal(size=X.shape)
    if rng.random() < 0.33:
        size = rng.normal(size=n) + rng.choice([0, 1, 2]) * rng.normal(size=len(means))[labels]
        X += np.outer(size, within * rng.uniform(0.5, 1.2, d)) * rng.uniform(0.8, 2.5)
    X = _standard(X)
    if rng.random() < 0.15:
        X = np.tanh(X * rng.uniform(0.5, 1.5) + rng.normal(0, 0.8, d))
    if rng.random() < 0.15:
        # Columns worked out from others, as an area or a ratio is.
        derived = rng.random(d) < 0.4
        X[:, derived] += (0.3 * X * X[:, rng.permutation(d)].clip(-3, 3))[:, derived]
    return X
