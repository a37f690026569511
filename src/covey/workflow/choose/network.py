"""A small neural network, as plain arrays."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey.runtime.gate import Floats
from covey.workflow.choose.borders import Measures


class Network(NamedTuple):
    """Layers with a rectifier between them. The last row of a layer is its bias.

    Inputs are held between `lows` and `highs`, the ends of what training saw, and then scaled.
    """

    names: Sequence[str]
    lows: Floats
    highs: Floats
    centres: Floats
    spreads: Floats
    layers: Sequence[Floats]

    def scaled(self, inputs: Floats) -> Floats:
        return (inputs.clip(self.lows, self.highs) - self.centres) / self.spreads

    def activations(self, scaled: Floats) -> list[Floats]:
        """What goes into each layer, and what comes out of the last."""
        found = [scaled]
        for layer in self.layers:
            values = found[-1] @ layer[:-1]
            values += layer[-1]
            found.append(values if layer is self.layers[-1] else np.maximum(values, 0, out=values))
        return found

    def __call__(self, measures: Measures) -> Floats:
        inputs = np.array([measures[name] for name in self.names], np.float32).T
        return self.activations(self.scaled(inputs))[-1][:, 0]

    def arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        scales = np.array([self.lows, self.highs, self.centres, self.spreads])
        layers = {f"{prefix} {i}": layer.astype(np.float16) for i, layer in enumerate(self.layers)}
        return {f"{prefix} names": np.array(self.names), f"{prefix} scales": scales, **layers}


def network_from(arrays: Mapping[str, NDArray[Any]], prefix: str) -> Network:
    keys = sorted(key for key in arrays if key.removeprefix(f"{prefix} ").isdecimal())
    lows, highs, centres, spreads = arrays[f"{prefix} scales"]
    layers = [arrays[key].astype(np.float32) for key in keys]
    return Network(arrays[f"{prefix} names"].tolist(), lows, highs, centres, spreads, layers)
