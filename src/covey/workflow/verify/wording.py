"""The verdict and its evidence in plain words."""

from collections.abc import Iterable, Sequence

from covey.workflow.grouping import Grouping
from covey.workflow.summary.verdict import WELL_APART, Gap, Kind
from covey.workflow.verify.crossings import Crossing

_MOST_LISTED = 4


def listed(items: Sequence[object]) -> str:
    """The items as a sentence lists them, with a count for any past the first few.

    >>> listed([1]), listed([1, 2, 3]), listed(range(9))
    ('1', '1, 2 and 3', '0, 1, 2, 3 and 5 more')
    """
    words = [*map(str, items)]
    if len(words) > _MOST_LISTED + 1:
        words[_MOST_LISTED:] = [f"{len(words) - _MOST_LISTED} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def clusters_called(ids: Iterable[int], noun: str = "Cluster") -> str:
    """The subject of a sentence about these clusters."""
    ordered = sorted(ids)
    return f"{noun}{'s' * (len(ordered) > 1)} {listed(ordered)}"


def gap_text(crossing: Crossing | None, *, real: bool = False, pooled: bool = False) -> str:
    if crossing is None:
        return "One of them has too few rows to test."
    depth = f"the rows thin out to {crossing.valley:.0%} of the lower peak"
    if pooled:
        return f"Taken with the clusters on their own sides, they are parted: {depth}."
    if real and crossing.valley < 0.005:
        return "They are well apart: almost no rows lie between them."
    if real:
        return f"They {'are well apart' if crossing.valley < WELL_APART else 'overlap'}: {depth}."
    if crossing.may_be_real:
        return f"Between them {depth}, but with so few rows that could be chance."
    if crossing._replace(has_ridge=False).may_be_real and crossing.score > 2:
        return "The straight way between them is thin, but a band of rows may join them."
    return "They run into each other, with no clear valley between them."


def verdict_text(
    kind: Kind, gaps: Sequence[Gap], grouping: Grouping, *, too_few: bool, can_test: bool
) -> str:
    if kind == "distinct":
        which = "them" if len(gaps) == 1 else "any two neighbours"
        return (
            f"The {grouping.k} clusters are real and well apart. Few rows lie between {which}, far "
            "fewer than chance would explain."
        )
    if kind == "overlapping":
        return _overlapping(gaps)
    if grouping.k < 2:
        return "There is only one cluster, so there is no border to test."
    use = "These are slices: a way to divide the rows, not natural groups."
    if not can_test:
        return (
            "With no numbers and fewer than three categories, groups cannot be told from the "
            f"categories' own levels. {use}"
        )
    if too_few:
        return (
            f"With {grouping.table.rows} rows, there are too few to tell whether the clusters are "
            f"real: only very clear groups would show. {use}"
        )
    return f"The rows shade into each other, with no clear gap between any two parts. {use}"


def _overlapping(gaps: Sequence[Gap]) -> str:
    if len(gaps) == 1:
        return (
            "The 2 clusters are real, but they overlap. The rows thin out between them by more "
            "than chance would explain, yet those near the border could be in either."
        )
    real = [gap for gap in gaps if gap.real]
    sentences = [
        f"There are real groups here: the rows thin out between {len(real)} of the {len(gaps)} "
        "pairs of neighbouring clusters."
    ]
    for opening, chosen in (
        ("Well apart", [gap for gap in real if gap.apart]),
        ("Real, but overlapping", [gap for gap in real if not gap.apart]),
        ("Not shown to be separate groups", [gap for gap in gaps if not gap.real]),
    ):
        if chosen:
            pairs = sorted(sorted((gap.first, gap.second)) for gap in chosen)
            sentences.append(f"{opening}: {listed([f'{a} from {b}' for a, b in pairs])}.")
    return " ".join(sentences)
