"""The user's own names for clusters."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral

from covey.errors import CoveyError
from covey.table.spellings import tidy
from covey.workflow.assign.segmentation import Segmentation
from covey.workflow.describe.phrasing import listed, shortened
from covey.workflow.summary import NOISE_NAME

# As much as a legend or a table's cell can show.
_LONGEST_NAME = 100

# A spreadsheet runs a cell that starts with one of these.
_FORMULA_MARKS = "=+-@"


def renamed(segmentation: Segmentation, wishes: Mapping[int, str]) -> Segmentation:
    """The same model, in which the clusters with these ids have these names."""
    if not isinstance(wishes, Mapping):
        raise CoveyError('Give the new names by number, such as {0: "Regulars"}.')
    names = segmentation.names_by_id
    for id, name in wishes.items():
        if not isinstance(id, Integral) or isinstance(id, bool) or id not in names:
            numbers = shortened(listed([str(each) for each in names], "or"), 80)
            raise CoveyError(f"There is no cluster {id!r} to rename. Give {numbers}.")
        names[id] = _checked(id, name)
    uses = Counter(name.casefold() for name in [*names.values(), NOISE_NAME])
    for id in wishes:
        if uses[names[id].casefold()] > 1:
            raise CoveyError(f'The name "{names[id]}" is taken. Give cluster {id} one of its own.')
    return replace(
        segmentation,
        names=tuple(names[id] for id in segmentation.ids),
        renamed=tuple(sorted({*segmentation.renamed, *map(int, wishes)})),
    )


def _checked(id: int, name: object) -> str:
    if not isinstance(name, str) or not (text := tidy(name)):
        raise CoveyError(f'The name for cluster {id} is {name!r}. Give text, such as "Regulars".')
    if shortened(text, _LONGEST_NAME) != text:
        raise CoveyError(
            f"The name for cluster {id} is too long or cannot be printed. "
            f"Give plain text of at most {_LONGEST_NAME} characters."
        )
    if text[0] in _FORMULA_MARKS:
        raise CoveyError(
            f'The name "{text}" starts with {text[0]}, so a spreadsheet would take it for a '
            "formula. Start it with a word."
        )
    return text
