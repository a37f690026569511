"""How each cluster is shown and named, the same in every figure, table and face."""

from collections.abc import Iterable
from typing import NamedTuple

from covey.workflow.summary import NOISE, Summary

# Okabe and Ito's colours for colour-blind readers, less yellow and black, then three of Tol's.
_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#332288", "#999933", "#882255"),
)
_PALE_COLOURS = ("#e69f00", "#cc79a7", "#56b4e9", "#999933", "#a6adb7")
_NOISE_COLOUR = _PALE_COLOURS[-1]

# When the colours run out, they come round again in the next shape.
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "pentagon")


class Look(NamedTuple):
    colour: str
    symbol: str

    @property
    def ink(self) -> str:
        """The colour of text on this colour."""
        return "#10161f" if self.colour in _PALE_COLOURS else "#fff"


class Key(NamedTuple):
    """`noun` is what to call a cluster. `names` and `looks` go by id, and include the noise."""

    noun: str
    names: dict[int, str]
    looks: dict[int, Look]

    def title(self, cluster: int) -> str:
        name = self.names[cluster]
        return name if cluster == NOISE else f"{cluster} · {name}"


def noun_of(summary: Summary) -> str:
    """The parts of a continuum are not natural groups, and are never called so."""
    return "slice" if summary.verdict.kind == "continuum" else "cluster"


def key_of(summary: Summary, noun: str | None = None) -> Key:
    noun = noun or noun_of(summary)
    names = {cluster.id: cluster.name for cluster in summary.clusters}
    views = summary.evidence.map.views
    on_maps = {patch.cluster for view in views for patches in view.patches for patch in patches}
    on_maps.update(*summary.evidence.map.labels[1:])
    looks = looks_of([*sorted(names), *sorted(on_maps - {*names, NOISE})])
    return Key(noun, names | {NOISE: f"Fits no {noun}"}, looks)


def looks_of(ids: Iterable[int]) -> dict[int, Look]:
    """A cluster keeps its id's colour from run to run, unless that would look like another's."""
    looks = {NOISE: Look(_NOISE_COLOUR, "x")}
    for count, cluster in enumerate(ids):
        lap, colours = count // len(_COLOURS), len(_COLOURS)
        if count % colours == 0:
            free = set(range(colours))
        place = min(free, key=lambda place: (place - cluster) % colours)
        free.remove(place)
        looks[cluster] = Look(_COLOURS[place], _SYMBOLS[lap % len(_SYMBOLS)])
    return looks
