"""Generated tables with known groups, recorded with the faults that real ones have."""

from typing import Any

import numpy as np

from training.latent import latent_columns, log_uniform

KINDS = {"numeric": 0.54, "mixed": 0.22, "categorical": 0.16, "ratings": 0.08}

_COUNTS = {
    2: 0.27,
    3: 0.23,
    4: 0.11,
    5: 0.08,
    6: 0.07,
    7: 0.06,
    8: 0.06,
    10: 0.07,
    13: 0.03,
    22: 0.02,
}


def generated_table(
    rng: np.random.Generator, most_rows: int = 2200, *, rugged: bool = False
) -> tuple[Any, np.ndarray]:
    """A dictionary of columns, or now and then a bare array, and each row's group.

    In a `rugged` table the groups have kinds within them, as species have sexes and islands.
    """
    k = int(rng.choice(list(_COUNTS), p=list(_COUNTS.values())))
    k += int(rng.integers(k // 3)) if k >= 8 else 0
    n = int(log_uniform(rng, 9, 70) if rng.random() < 0.07 else log_uniform(rng, 80, most_rows))
    n = max(n, int(log_uniform(rng, 130, most_rows))) if rugged else n
    k = min(k, max(2, n // 3)) if n < 70 else k
    n = n if n < 70 else int(np.clip(n, 14 * k, 2000))
    kind = rng.choice(list(KINDS), p=list(KINDS.values()))
    widest = 400 if kind == "numeric" and rng.random() < 0.2 else 36
    d = int(log_uniform(rng, {"numeric": 3, "mixed": 3}.get(kind, 6), min(widest, 1e5 / n)))
    shares = rng.dirichlet(np.full(k, rng.choice([1.5, 4, 15, 2 if rugged else 200])))
    shares += 0.12 / k
    labels = rng.permutation(
        np.append(np.arange(2 * k) % k, rng.choice(k, n - 2 * k, p=shares / shares.sum()))
    )

    if kind == "categorical" and rng.random() < 0.45:
        columns = _class_categories(rng, labels, k, d)
    else:
        coarse = 1.25 if kind in ("categorical", "ratings") else 1.0
        X = latent_columns(rng, labels, d, coarse * (1.5 if n < 70 else 1), rugged)
        columns = _observed(rng, X, kind)
    if not rugged or rng.random() < 0.5:
        columns += _distractions(rng, columns, n, kind)
    if kind == "numeric" and rng.random() < 0.2:
        X = np.column_stack(columns)
        return (X / X.std(axis=0).clip(1e-9) if rng.random() < 0.5 else X), labels
    if rng.random() < 0.22:
        rate = log_uniform(rng, 0.005, 0.12) * rng.gamma(
            *[(50, 1 / 50), (0.5, 2)][rng.integers(2)], n
        )
        columns = [_with_blanks(rng, column, rate * rng.exponential()) for column in columns]
    return {f"m{i}x": column for i, column in enumerate(columns)}, labels


def rugged_table(rng: np.random.Generator) -> tuple[Any, np.ndarray]:
    return generated_table(rng, rugged=True)


def cluttered_table(rng: np.random.Generator) -> tuple[Any, np.ndarray]:
    """A table with clumps of rows that stand out from their groups, and are no groups themselves.

    They are batches that were measured differently or copied, or rows with nothing to report.
    """
    data, labels = generated_table(rng, 1600, rugged=rng.random() < 0.6)
    columns = list(data.values() if isinstance(data, dict) else data.T)
    for _ in range(rng.integers(1, 4)):
        kind, reach = rng.integers(3), rng.uniform(0.15, 0.9)
        chances = np.exp(rng.choice([0, 1.5]) * rng.normal(size=labels.max() + 1))[labels]
        share = log_uniform(rng, 0.05, 0.4) if kind == 2 else log_uniform(rng, 0.004, 0.06)
        rows = np.flatnonzero(rng.random(len(labels)) < share * chances / chances.mean())
        for column in columns if len(rows) else ():
            is_number = isinstance(column, np.ndarray) and column.dtype.kind == "f"
            if kind == 0:
                for row in rows if rng.random() < 0.9 else ():
                    column[row] = column[rows[0]]
            elif is_number and kind == 1 and rng.random() < reach:
                column[rows] += np.nanstd(column) * rng.normal(0, 4)
            elif is_number and rng.random() < reach / 3:
                column[rows] = np.nanmin(column)
    return data, labels


def derived_table(rng: np.random.Generator) -> tuple[Any, np.ndarray]:
    """A few measurements, and areas, ratios and totals that follow from them without error."""
    k = int(rng.choice([2, 3, 4, 5, 6, 8], p=[0.27, 0.3, 0.15, 0.1, 0.09, 0.09]))
    n, hidden = max(30 * k, int(log_uniform(rng, 120, 2000))), int(rng.integers(2, 7))
    labels = rng.choice(k, n, p=rng.dirichlet(np.full(k, rng.choice([4, 15, 200]))))
    Z = latent_columns(rng, np.unique(labels, return_inverse=True)[1], hidden, 0.9, False)
    size = rng.uniform(0, 2.5) * Z[:, :1]
    measured = np.exp(log_uniform(rng, 0.03, 0.25) * (Z + size).clip(-8, 8))
    columns = list(measured.T)
    for _ in range(int(log_uniform(rng, 1, 16))):
        a, b, c = (columns[i] for i in rng.choice(len(columns), 3, replace=len(columns) < 3))
        total = a + rng.uniform(0.3, 2) * b
        made = [a * b, a / b, total, np.hypot(a, b), a * b / c**2, a / (b + c)]
        columns.append(made[rng.integers(len(made))])
    blur = log_uniform(rng, 0.003, 0.15)
    columns = [x + blur * x.std() * rng.normal(size=n) for x in columns]
    return {f"m{i}x": column for i, column in enumerate(columns)}, labels


def restated_table(rng: np.random.Generator) -> tuple[Any, np.ndarray]:
    """A small table, often with columns that restate others and so seem to confirm each other."""
    data, labels = generated_table(rng, most_rows=650)
    if not isinstance(data, dict) or rng.random() < 0.6:
        return data, labels
    numbers = [x for x in data.values() if isinstance(x, np.ndarray) and x.dtype.kind == "f"]
    n, added = len(labels), []
    if numbers and rng.random() < 0.6:
        # Scores from 1 to 5, or bands, that were worked out from the numbers.
        for at in rng.permutation(len(numbers))[: rng.integers(1, 4)]:
            steps = rng.integers(2, 6)
            bands = np.nan_to_num(numbers[at]).argsort().argsort() * steps // n
            added.append(bands + 1.0 if rng.random() < 0.6 else _levels(bands))
    else:
        # An unrelated category, with a coarser one and numbers that are the same for each level.
        count = rng.integers(2, 10)
        codes = rng.choice(count, n, p=rng.dirichlet(np.full(count, 4)))
        added += [_levels(codes), _levels(codes // 2), rng.normal(size=count)[codes]]
        added = [column for column in added if rng.random() < 0.8]
    return data | {f"r{i}x": column for i, column in enumerate(added)}, labels


def _observed(rng: np.random.Generator, X: np.ndarray, kind: str) -> list[np.ndarray]:
    """The columns as they are recorded: skewed, rounded, floored, or cut into levels."""
    n = len(X)
    as_levels = {"categorical": 1.0, "mixed": rng.uniform(0.15, 0.65)}.get(kind, 0.0)
    skewed, rounded, floored = (rng.random() * (rng.random() < p) for p in (0.55, 0.35, 0.2))
    two_valued, steps = rng.choice([0.3, 0.6, 1.0]), rng.choice([4, 5, 7, 10])
    if kind != "categorical" and rng.random() < 0.2:
        stray = rng.random(X.shape if rng.random() < 0.5 else (n, 1)) < log_uniform(rng, 1e-3, 0.02)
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
            columns.append(x * log_uniform(rng, 0.1, 100))
    return columns


def _levels(codes: np.ndarray) -> np.ndarray:
    return np.array(list("pqrstuvwxyz"))[codes]


def _class_categories(rng: np.random.Generator, labels: Any, k: int, d: int) -> list[np.ndarray]:
    """Each group has its own shares of each column's levels, and may have kinds within it."""
    kinds = int(rng.choice([1, 1, 2, 4, 9]))
    kind, own_way = labels * kinds + rng.integers(kinds, size=len(labels)), rng.uniform(0.05, 0.45)
    sharpness, most = log_uniform(rng, 0.06, 0.8), rng.choice([2, 4, 9])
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
        blur = source.std() * log_uniform(rng, 0.03, 0.4)
        added += [source + blur * rng.normal(size=n) for _ in range(rng.integers(1, 4))]
    if rng.random() < 0.4:
        count = 1 + int(len(columns) * rng.uniform(0, 0.7))
        noise = rng.normal(size=(n, count)) + rng.choice([0, 0, 0.7]) * rng.normal(size=(n, 1))
        added += _observed(rng, noise / noise.std(axis=0), kind)
    return added


def _with_blanks(rng: np.random.Generator, column: np.ndarray, rate: np.ndarray) -> Any:
    blank = rng.random(len(column)) < rate.clip(0, 0.5)
    if column.dtype.kind == "f":
        return np.where(blank, np.nan, column)
    return np.where(blank, None, column).tolist()
