"""Generated pictures in one to three columns: blobs, curves, solids and shells, with noise."""

from typing import Any

import numpy as np
from scipy.spatial import cKDTree

# Rows with this label belong to no group, and are not scored.
BACKGROUND = -1


def generated_shapes(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """An array of points, and each one's group."""
    n = int(min(4000, np.exp(rng.uniform(np.log(120), np.log(5500)))))
    d = int(rng.choice([1, 2, 3], p=[0.02, 0.83, 0.15]))
    scenes = [_blobs, _scattered, _nested, _parallel, _touching]
    scene = scenes[rng.choice(len(scenes), p=[0.33, 0.3, 0.15, 0.12, 0.1]) if d > 1 else 0]
    groups = scene(rng, n, d)
    X = np.concatenate(groups) @ _turn(rng, d, upright=0.5)
    labels = np.arange(len(groups)).repeat([len(group) for group in groups])
    if rng.random() < 0.3:
        count = int(len(X) * np.exp(rng.uniform(np.log(0.005), np.log(0.2))))
        margin = np.ptp(X, axis=0) * rng.choice([0.03, 0.1, 0.4])
        noise = rng.uniform(X.min(axis=0) - margin, X.max(axis=0) + margin, (count, d))
        X, labels = np.vstack([X, noise]), np.append(labels, [BACKGROUND] * count).astype(int)
    if rng.random() < 0.2:
        X = X * np.exp(rng.normal(0, 0.35, d))
    if rng.random() < 0.1:
        X = np.rint(X / X.std() * rng.uniform(15, 60))
    return X, labels


def uneven_shapes(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Curves, shells and solids that are bent, and crowded in some stretches more than others."""
    n, d = int(np.exp(rng.uniform(np.log(500), np.log(7000)))), int(rng.choice([2, 2, 2, 3]))
    groups = [_scattered, _nested, _parallel][rng.choice(3, p=[0.4, 0.25, 0.35])](rng, n, d)
    size, contrast = np.concatenate(groups).std(axis=0).mean(), rng.uniform(0.2, 1.1)

    def waves(points: np.ndarray, length: float, count: int) -> np.ndarray:
        return np.sin(points @ rng.normal(size=(d, count)) / length + rng.uniform(0, 7, count))

    for index, group in enumerate(groups):
        length = group.std(axis=0).max() * np.exp(rng.uniform(np.log(0.15), np.log(1.5)))
        crowding = np.exp(contrast * waves(group, length, 3).sum(axis=1) / 1.5)
        is_kept = rng.random(len(group)) < crowding / np.quantile(crowding, 0.9)
        groups[index] = group[is_kept | (np.arange(len(group)) < 10)]
    X = np.concatenate(groups)
    X = X + rng.uniform(0, 0.3) * size * waves(X, size, d)
    labels = np.arange(len(groups)).repeat([len(group) for group in groups])
    if rng.random() < 0.25:
        noise = rng.uniform(X.min(axis=0), X.max(axis=0), (int(len(X) * rng.uniform(0, 0.15)), d))
        X, labels = np.vstack([X, noise]), np.append(labels, [BACKGROUND] * len(noise)).astype(int)
    return X * np.exp(rng.choice([0, 0.4]) * rng.normal(size=d)), labels


def _turn(rng: np.random.Generator, d: int, upright: float = 0.0) -> np.ndarray:
    if rng.random() < upright:
        return np.eye(d)[rng.permutation(d)]
    return np.linalg.qr(rng.normal(size=(d, d)))[0] * rng.choice([-1, 1], d)


def _sizes(rng: np.random.Generator, n: int, weights: np.ndarray) -> np.ndarray:
    weights = weights * np.exp(rng.choice([0, 0, 0.3, 0.9]) * rng.normal(size=len(weights)))
    return np.maximum(12, (n * weights / weights.sum()).astype(int))


def _ball(rng: np.random.Generator, n: int, d: int, hollow: float = 0.0) -> np.ndarray:
    points = rng.normal(size=(n, d))
    radii = rng.uniform(hollow**d, 1, (n, 1)) ** (1 / d)
    return points / np.linalg.norm(points, axis=1, keepdims=True) * radii


def _blobs(rng: np.random.Generator, n: int, d: int) -> list[np.ndarray]:
    """Up to a hundred, packed at random or on a grid, round or long, clear or overlapping."""
    k = int(np.exp(rng.uniform(np.log(2), np.log(rng.choice([8, 40, 110]) if d > 1 else 7))))
    n = max(n, min(4000, k * int(rng.uniform(20, 60))))
    apart, unlike = np.exp(rng.uniform(np.log(3.1), np.log(9))), rng.choice([0, 0.15, 0.5])
    long, tails = rng.choice([0, 0, 0.25, 0.6]), rng.choice([200, 200, 8, 4])
    scales = np.exp(unlike * rng.normal(size=k))
    if k > 3 and rng.random() < 0.15:
        side = int(np.ceil(k ** (1 / d)))
        cells = np.stack(np.unravel_index(np.arange(k), (side,) * d), axis=1)
        centres = cells * apart * scales.mean() * 1.15
    else:
        centres, slack = np.zeros((1, d)), rng.choice([0.1, 0.4, 1.2])
        while len(centres) < k:
            needed = apart * (scales[: len(centres)] + scales[len(centres)]) / 2
            host = rng.integers(len(centres))
            step = _ball(rng, 1, d, 1.0) * needed[host] * (1.001 + slack * rng.exponential())
            if (np.linalg.norm(centres - centres[host] - step, axis=1) >= needed).all():
                centres = np.vstack([centres, centres[host] + step])
    shapes = [np.exp(long * rng.normal(size=(d, 1))) * _turn(rng, d) for _ in range(k)]
    shapes = [shape / abs(np.linalg.det(shape)) ** (1 / d) for shape in shapes]
    shapes = shapes[:1] * k if rng.random() < 0.3 else shapes
    return [
        centre
        + scale * rng.normal(size=(m, d)) @ shape / np.sqrt(rng.chisquare(tails, (m, 1)) / tails)
        for centre, scale, shape, m in zip(
            centres, scales, shapes, _sizes(rng, n, np.ones(k)), strict=True
        )
    ]


def _along(rng: np.random.Generator, path: np.ndarray, n: int, width: float, soft: bool) -> Any:
    """Points spread along a path, at even or random steps."""
    lengths = np.append(0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum())
    places = np.linspace(0, 1, n) if rng.random() < 0.2 else rng.random(n)
    points = np.column_stack([np.interp(places * lengths[-1], lengths, axis) for axis in path.T])
    d = path.shape[1]
    return points + width * (rng.normal(size=(n, d)) / 2 if soft else _ball(rng, n, d))


def _path(rng: np.random.Generator, d: int) -> np.ndarray:
    """A line, arc, ring, wave, bend or spiral of about unit size."""
    t, kind = np.linspace(0, 1, 120), rng.integers(6)
    if kind == 0:
        x, y = 2 * t - 1, 0 * t
    elif kind in (1, 2):
        angle = t * 2 * np.pi * (1 if kind == 1 else rng.uniform(0.3, 0.8))
        x, y = np.cos(angle), np.sin(angle) * rng.choice([1, rng.uniform(0.4, 1)])
    elif kind == 3:
        x, y = 2 * t - 1, rng.uniform(0.15, 0.6) * np.sin(t * rng.uniform(4, 14))
    elif kind == 4:
        corners = np.cumsum(rng.choice([-1, 1], (4, 1)) * np.eye(2)[[0, 1, 0, 1]], axis=0)
        corners = corners[: rng.integers(3, 5)] * rng.uniform(0.6, 1.3, 2)
        x, y = (np.interp(t * (len(corners) - 1), range(len(corners)), axis) for axis in corners.T)
    else:
        angle = t * rng.uniform(5, 11)
        x, y = (0.25 + t) * np.cos(angle), (0.25 + t) * np.sin(angle)
    return np.pad(np.column_stack([x - x.mean(), y - y.mean()]), ((0, 0), (0, d - 2)))


def _solid(rng: np.random.Generator, n: int, d: int) -> np.ndarray:
    """A box, a ball or a wedge, evenly filled."""
    kind = rng.integers(3)
    if kind == 2:
        return (rng.dirichlet(np.ones(d + 1), n)[:, :d] - 1 / (d + 1)) * 2.2
    return rng.uniform(-1, 1, (n, d)) if kind else _ball(rng, n, d)


def _scattered(rng: np.random.Generator, n: int, d: int) -> list[np.ndarray]:
    """Shapes of all kinds, each slid toward the rest until only a gap is left."""
    k = int(min(np.exp(rng.uniform(np.log(2), np.log(13))), max(2, n // 50)))
    mix, soft = rng.dirichlet([0.8, 0.6, 0.4]), rng.random() < 0.5
    kinds, scales = rng.choice(3, k, p=mix), np.exp(rng.choice([0.1, 0.5]) * rng.normal(size=k))
    scales[::-1].sort()
    width, upright = np.exp(rng.uniform(np.log(0.03), np.log(0.25))), rng.choice([0, 1])
    groups, gap = [], np.exp(rng.uniform(np.log(1.0), np.log(5)))
    for kind, scale, m in zip(
        kinds, scales, _sizes(rng, n, scales ** rng.choice([0, 1, 2])), strict=True
    ):
        if kind == 0:
            points = _along(rng, _path(rng, d), m, width, soft)
        else:
            body = _solid(rng, m, d) if kind == 1 else rng.normal(size=(m, d)) / 2.5
            points = 0.6 * body * np.exp(rng.normal(0, 0.35, d))
        points = scale * points @ _turn(rng, d, upright)
        if groups:
            placed = np.concatenate(groups)
            tree, probe = cKDTree(placed), points[:150] if m < 150 else rng.choice(points, 150)
            own = np.median(cKDTree(points).query(probe, 5)[0][:, -1])
            theirs = np.median(tree.query(rng.choice(placed, 100), 5)[0][:, -1])
            needed, start = gap * max(own, theirs), rng.normal(size=d) * 0.2 + placed.mean(axis=0)
            ways, reach = _ball(rng, 4, d, 1.0), 0.0
            while not (
                free := [
                    w
                    for w in ways
                    if np.quantile(tree.query(probe + start + reach * w)[0], 0.005) > needed
                ]
            ):
                reach += max(needed / 2, 0.05)
            points += start + reach * free[0]
        groups.append(points)
    return _bridged(rng, groups)


def _bridged(rng: np.random.Generator, groups: list[np.ndarray]) -> list[np.ndarray]:
    """Now and then, a thin trail of rows runs from one group to another."""
    if rng.random() < 0.2:
        ours, theirs = groups[0][:200], groups[1][:200]
        gaps = np.linalg.norm(ours[:, None] - theirs, axis=2)
        a, b = np.unravel_index(gaps.argmin(), gaps.shape)
        trail = np.linspace(ours[a], theirs[b], 2 * rng.integers(2, 7))
        for side, half in enumerate(np.split(trail, 2)):
            groups[side] = np.vstack([groups[side], half])
    return groups


def _nested(rng: np.random.Generator, n: int, d: int) -> list[np.ndarray]:
    """Rings, frames or shells within each other, around nothing or a few blobs."""
    rings, inner = rng.integers(1, 5), int(rng.choice([0, 1, 1, 2, 3]))
    inner, rings = inner or int(rings == 1), min(rings, max(1, n // 130))
    inner = inner or int(rings == 1)
    radii = 1 + np.cumsum(rng.uniform(0.7, 1.3, rings)) - 0.5 * (inner == 0)
    weights = np.append(radii ** rng.choice([0, 1]), np.full(inner, rng.uniform(0.4, 1.2)))
    sizes, width = _sizes(rng, n, weights), rng.uniform(0.02, 0.17)
    square, opening = rng.random() < 0.15, rng.choice([0, 0, 0, rng.uniform(0.1, 0.4)])
    groups = []
    for radius, m in zip(radii, sizes, strict=False):
        angles = (
            2 * np.pi * (1 - opening) * (np.arange(m) / m if rng.random() < 0.3 else rng.random(m))
        )
        rim = np.column_stack([np.cos(angles), np.sin(angles)]) if d == 2 else _ball(rng, m, d, 1.0)
        rim /= np.abs(rim).max(axis=1, keepdims=True) if square else 1
        groups.append(radius * rim + width * rng.normal(size=(m, d)))
    for place, m in enumerate(sizes[rings:]):
        angle = 2 * np.pi * place / inner
        centre = np.array([np.cos(angle), np.sin(angle), 0])[:d] * 0.45 * radii[0] * (inner > 1)
        body = rng.normal(size=(m, d)) / 2 if rng.random() < 0.7 else _solid(rng, m, d)
        groups.append(centre + body * radii[0] * rng.uniform(0.12, 0.3 if inner > 1 else 0.5))
    return groups


def _parallel(rng: np.random.Generator, n: int, d: int) -> list[np.ndarray]:
    """Copies of one curve: stripes, waves, interlocking arcs, chain links or a spiral's arms."""
    k, t = int(min(rng.choice([2, 2, 3, 3, 4, 5, 7]), max(2, n // 70))), np.linspace(0, 1, 200)
    kind, width = rng.integers(4), rng.uniform(0.03, 0.33)
    length, wave, turns = (
        rng.uniform(3, 14),
        rng.choice([0, rng.uniform(0.3, 1.2)]),
        rng.uniform(0.6, 2),
    )
    paths = []
    for i in range(k):
        if kind == 0:
            angle, radius = 2 * np.pi * (turns * t + i / k), k * (0.35 + turns * t)
            path = radius * np.cos(angle), radius * np.sin(angle), 0 * t
        elif kind == 1 and d == 3:
            x, y = 1.2 * np.cos(2 * np.pi * t) + 1.4 * i, 1.2 * np.sin(2 * np.pi * t)
            path = x, y * (i % 2), y * (1 - i % 2)
        elif kind == 1:
            sign = 1 - 2 * (i % 2)
            path = 1.4 * np.cos(np.pi * t) + 1.9 * i, sign * (1.4 * np.sin(np.pi * t) - 0.25), 0 * t
        else:
            path = length * t, i * (1 + wave / 2) + wave * np.sin(turns * length * t / 2), 0 * t
        paths.append(np.column_stack(path)[:, :d])
    soft = rng.random() < 0.7
    sizes = _sizes(rng, n, np.ones(k))
    return [_along(rng, path, m, width, soft) for path, m in zip(paths, sizes, strict=True)]


def _touching(rng: np.random.Generator, n: int, d: int) -> list[np.ndarray]:
    """Groups with no gap: solids that meet at a neck, crossing bars, or a core in a haze."""
    kind, k = rng.integers(4), int(rng.choice([2, 2, 3, 4, 5]))
    if kind == 0:
        sizes = _sizes(rng, n, np.ones(k))
        cores = [_ball(rng, 1, d, 1.0) * 1.2 * (k > 2) for _ in sizes]
        groups = [
            c + rng.normal(size=(m, d)) * rng.uniform(0.06, 0.2)
            for c, m in zip(cores, sizes, strict=True)
        ]
        groups[0] = (
            rng.normal(size=(sizes[0], d)) * 1.2
            if rng.random() < 0.5
            else 2.2 * _solid(rng, sizes[0], d)
        )
        return groups
    sizes = _sizes(rng, n, np.ones(k))
    if kind == 1:
        thin, spread = np.append(1, np.full(d - 1, rng.uniform(0.03, 0.12))), rng.uniform(0, 1.5)
        return [
            (rng.normal(size=(m, d)) * thin) @ _turn(rng, d) + spread * rng.normal(size=d)
            for m in sizes
        ]
    radii, centre, groups = np.exp(rng.choice([0, 0.35]) * rng.normal(size=k)), np.zeros(d), []
    way, sizes = np.eye(d)[0], _sizes(rng, n, radii**d)
    for radius, m in zip(radii, sizes, strict=True):
        body = _ball(rng, m, d)
        if kind == 2:
            body *= np.linalg.norm(body, axis=1, keepdims=True) / np.abs(body).sum(
                axis=1, keepdims=True
            )
        centre = centre + way * radius * rng.uniform(0.97, 1.1)
        groups.append(centre + radius * body)
        way = np.eye(d)[rng.integers(d)]
        centre = centre + way * radius
    return groups
