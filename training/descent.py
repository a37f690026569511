"""Fits a network by Adam with decoupled weight decay (Loshchilov and Hutter, 2019)."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag

from covey.workflow.choose.network import Network

# From a batch's outputs and targets, and where each group of rows starts, the loss's gradient.
Gradient = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def fit_network(
    names: Sequence[str],
    inputs: Sequence[np.ndarray],
    targets: Sequence[np.ndarray],
    gradient: Gradient,
    *,
    widths: Sequence[int],
    epochs: int,
    seed: int,
    noise: float = 0.2,
    decay: float = 0.05,
    rate: float = 3e-3,
    batch: int = 8,
) -> Network:
    """Each of `inputs` holds one problem's rows. `noise` on the scaled inputs curbs overfitting."""
    rng = np.random.default_rng(seed)
    seen = np.concatenate([rows[::8] for rows in inputs]).astype(np.float32)
    lows, highs = np.quantile(seen, [0.0005, 0.9995], axis=0).astype(np.float32)
    seen = seen.clip(lows, highs)
    layers = [
        np.vstack([rng.normal(0, (1.5 / a) ** 0.5, (a, b)), np.zeros(b)], dtype=np.float32)
        for a, b in pairwise([len(names), *widths, 1])
    ]
    network = Network(names, lows, highs, seen.mean(axis=0), seen.std(axis=0) + 1e-3, layers)
    scaled = [network.scaled(rows).astype(np.float32) for rows in inputs]
    jitter = noise * rng.standard_normal((1 << 15, len(names)), np.float32)
    firsts, seconds = ([np.zeros_like(layer) for layer in layers] for _ in range(2))

    batches = len(inputs) // batch
    order = np.concatenate([rng.permutation(len(inputs))[: batches * batch] for _ in range(epochs)])
    for step, picks in enumerate(order.reshape(-1, batch), 1):
        X = np.concatenate([scaled[i] for i in picks])
        X += jitter[(start := rng.integers(len(jitter) - len(X))) : start + len(X)]
        *entering, outputs = network.activations(X)
        starts = np.cumsum([0, *(len(scaled[i]) for i in picks[:-1])])
        wanted = np.concatenate([targets[i] for i in picks])
        error = gradient(outputs[:, 0], wanted, starts).astype(np.float32)[:, None]
        size = rate * min(step / 50, 1 - (step - 1) / (batches * epochs))
        for depth in reversed(range(len(layers))):
            layer, first, second = layers[depth], firsts[depth], seconds[depth]
            slope = np.vstack([entering[depth].T @ error, error.sum(axis=0)])
            if depth:
                error = (error @ layer[:-1].T) * (entering[depth] > 0)
            first += 0.1 * (slope - first)
            second += 0.01 * (slope**2 - second)
            layer -= size * (first / (np.sqrt(second / (1 - 0.99**step)) + 1e-8) + decay * layer)
    return network


def averaged(networks: Sequence[Network]) -> Network:
    """One network that gives the mean of these, which were fitted to the same inputs."""
    first, *middle, last = zip(*(network.layers for network in networks), strict=True)
    layers = [np.hstack(first)]
    for alike in middle:
        biases = np.concatenate([layer[-1] for layer in alike])
        layers.append(np.vstack([block_diag(*(layer[:-1] for layer in alike)), biases]))
    weights = np.vstack([*(layer[:-1] for layer in last), sum(layer[-1] for layer in last)])
    return networks[0]._replace(layers=[*layers, weights / len(networks)])
