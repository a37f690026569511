"""Generated tables with known groups, and with the faults that real ones have."""

from typing import Any

import numpy as np

KINDS = {"numeric": 0.5, "mixed": 0.25, "categorical": 0.17, "ratings": 0.08}


def generated_table(rng: np.random.Generator) -> tuple[Any, np.ndarray]:
    """A dictionary of columns, or now and then a bare array, and each row's group."""
    k = int(rng.choice([2, 3, 4, 5, 6, 7, 8, 10, 13, 20], p=_COUNT_SHARES))
    k += int(rng.integers(k // 3)) if k >= 8 else 0
    n = int(np.clip(_log_uniform(rng, 80, 2400), 14 * k, 2000))
    kind = rng.choice(list(KINDS), p=list(KINDS.values()))
    widest = 160 if kind == "numeric" and rng.random() < 0.25 else 32
    d = int(_log_uniform(rng, {"numeric": 2.6, "mixed": 3}.get(kind, 6), widest))
    shares = rng.dirichlet(np.full(k, rng.choice([1.5, 4, 15, 200]))) + 0.12 / k
    labels = rng.choice(k, n, p=shares / shares.sum())

    if kind == "categorical" and rng.random() < 0.5:
        columns = _class_categories(rng, labels, k, d)
    else:
        coarse = 1.35 if kind in ("categorical", "ratings") else 1.0
        columns = _observed(rng, _latent(rng, labels, k, d, coarse), kind)
    columns += _distractions(rng, columns, n, kind)
    if kind == "numeric" and rng.random() < 0.2:
        X = np.column_stack(columns)
        return (X / X.std(axis=0).clip(1e-9) if rng.random() < 0.5 else X), labels
    if rng.random() < 0.25:
        rate = _log_uniform(rng, 0.005, 0.15)
        columns = [_with_blanks(rng, column, rate * rng.exponential()) for column in columns]
    return {f"m{i}x": column for i, column in enumerate(columns)}, labels


_COUNT_SHARES = (0.24, 0.23, 0.13, 0.1, 0.08, 0.06, 0.06, 0.05, 0.03, 0.02)


def _log_uniform(rng: np.random.Generator, low: float, high: float, size: Any = None) -> Any:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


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


def _latent(rng: np.random.Generator, labels: np.ndarray, k: int, d: int, coarse: float) -> Any:
    """Continuous columns, made from fewer hidden ones."""
    n = len(labels)
    hidden = d if d < 4 or rng.random() < 0.4 else int(rng.integers(3, min(d, 20) + 1))
    separation = _log_uniform(rng, 3.0, 8.5) * coarse
    Z = rng.normal(size=(n, hidden))
    if rng.random() < 0.25:
        freedom = rng.uniform(4, 12)
        Z /= np.sqrt(rng.chisquare(freedom, (n, 1)) / (freedom - 2))
    elif rng.random() < 0.15:
        Z = rng.uniform(-1.8, 1.8, Z.shape) + 0.3 * Z
    if rng.random() < 0.25:
        lean = rng.uniform(0.1, 0.45)
        Z = np.expm1(lean * Z.clip(-5, 5)) / lean
    unlike, bent, lumpy = (rng.uniform(0, 1) * (rng.random() < p) for p in (0.7, 0.25, 0.3))
    for group in range(k):
        own = Z[labels == group]
        if hidden > 1:
            own += bent * 0.5 * np.outer(own[:, 0].clip(-3, 3) ** 2 - 1, _direction(rng, hidden))
        lumps = rng.normal(size=(rng.integers(1, 5), hidden)) / np.sqrt(hidden)
        own += lumpy * 0.45 * separation * lumps[rng.integers(len(lumps), size=len(own))]
        twist = np.eye(hidden) + unlike * 0.6 * rng.normal(size=(hidden,) * 2) / np.sqrt(hidden)
        Z[labels == group] = own @ twist * np.exp(0.35 * unlike * rng.normal())
    Z += separation * _means(rng, k, hidden)[labels]
    if rng.random() < 0.15:
        crossed = rng.integers(2, size=n) - 0.5
        Z += np.outer(crossed, _direction(rng, hidden)) * separation * rng.uniform(0.3, 0.7)

    mixing = np.linalg.qr(rng.normal(size=(d, hidden)))[0].T
    if rng.random() < 0.25:
        mixing = np.eye(hidden)[:, np.arange(d) % hidden] + rng.uniform(0, 0.7) * mixing
    turn = np.linalg.qr(rng.normal(size=(hidden, hidden)))[0]
    stretch = np.exp(rng.uniform(0, 0.8) * rng.normal(size=hidden))
    X = Z @ (turn * stretch @ turn.T if rng.random() < 0.6 else np.eye(hidden)) @ mixing
    within = (
        X
        - np.array([X[labels == g].sum(0) / max(1, (labels == g).sum()) for g in range(k)])[labels]
    ).std(0)
    if hidden < d:
        X += within * _log_uniform(rng, 0.05, 1.0) * rng.normal(size=X.shape)
    if rng.random() < 0.3:
        size = rng.normal(size=n) + rng.choice([0, 1.5]) * rng.normal(size=k)[labels]
        X += np.outer(size, within * rng.uniform(0.5, 1.2, d)) * rng.uniform(0.8, 2.5)
    return (X - X.mean(axis=0)) / X.std(axis=0)


def _direction(rng: np.random.Generator, d: int) -> np.ndarray:
    line = rng.normal(size=d)
    return line / np.linalg.norm(line)


def _observed(rng: np.random.Generator, X: np.ndarray, kind: str) -> list[np.ndarray]:
    """The columns as they are recorded: skewed, rounded, floored, or cut into levels."""
    n, d = X.shape
    as_levels = {"categorical": 1.0, "mixed": rng.uniform(0.15, 0.65)}.get(kind, 0.0)
    skewed, rounded, floored = (rng.random() * (rng.random() < p) for p in (0.55, 0.35, 0.2))
    two_valued, steps = rng.choice([0.3, 0.6, 1.0]), rng.choice([4, 5, 7, 10])
    if kind != "categorical" and rng.random() < 0.2:
        stray = rng.random(X.shape if rng.random() < 0.5 else (n, 1)) < _log_uniform(
            rng, 1e-3, 0.02
        )
        X = X + stray * rng.normal(size=X.shape) * rng.uniform(2, 5)
    columns = []
    for x in X.T:
        if rng.random() < as_levels:
            count = 2 if rng.random() < two_valued else rng.integers(3, 8)
            cuts = np.quantile(x, np.sort(rng.uniform(0.08, 0.92, count - 1)))
            columns.append(_levels(np.searchsorted(cuts, x)))
        elif kind == "ratings":
            columns.append(np.rint(steps * (0.5 + 0.27 * x + rng.normal(0, 0.1))).clip(1, steps))
        else:
            if rng.random() < skewed:
                x = np.exp(rng.uniform(0.2, 1.1) * x.clip(-6, 6))
            if rng.random() < floored:
                x = (x - np.quantile(x, rng.uniform(0.1, 0.7))).clip(0)
            if rng.random() < rounded:
                x = np.rint(x / x.std() * rng.uniform(1.5, 8))
            columns.append(x * _log_uniform(rng, 0.1, 100))
    return columns


def _levels(codes: np.ndarray) -> np.ndarray:
    return np.array(list("pqrstuvwxyz"))[codes]


def _class_categories(rng: np.random.Generator, labels: Any, k: int, d: int) -> list[np.ndarray]:
    """Each group has its own shares of each column's levels, and may have kinds within it."""
    kinds = int(rng.choice([1, 1, 2, 4]))
    kind, own_way = labels * kinds + rng.integers(kinds, size=len(labels)), rng.uniform(0.05, 0.3)
    sharpness, most = _log_uniform(rng, 0.12, 0.8), rng.choice([2, 4, 9])
    columns = []
    for _ in range(d):
        count = int(rng.integers(2, most + 1))
        shares = rng.dirichlet(np.full(count, sharpness), k * kinds)
        inherited = rng.random(k * kinds) > own_way
        shares[inherited] = shares[np.arange(k * kinds) // kinds * kinds][inherited]
        drawn = (rng.random((len(labels), 1)) > shares.cumsum(axis=1)[kind, :-1]).sum(axis=1)
        columns.append(_levels(drawn))
    return columns


def _distractions(rng: np.random.Generator, columns: list[Any], n: int, kind: str) -> list[Any]:
    """Near copies of columns, and columns that have nothing to do with the groups."""
    added = []
    numbers = [column for column in columns if column.dtype.kind == "f"]
    if numbers and kind != "ratings" and rng.random() < 0.25:
        source = numbers[rng.integers(len(numbers))]
        blur = source.std() * _log_uniform(rng, 0.03, 0.4)
        added += [source + blur * rng.normal(size=n) for _ in range(rng.integers(1, 4))]
    if rng.random() < 0.4:
        count = 1 + int(len(columns) * rng.uniform(0, 0.7))
        noise = rng.normal(size=(n, count)) + rng.choice([0, 0, 0.7]) * rng.normal(size=(n, 1))
        added += _observed(rng, noise / noise.std(axis=0), kind)
    return added


def _with_blanks(rng: np.random.Generator, column: np.ndarray, rate: float) -> Any:
    blank = rng.random(len(column)) < min(rate, 0.4)
    if column.dtype.kind == "f":
        return np.where(blank, np.nan, column)
    return np.where(blank, None, column).tolist()
