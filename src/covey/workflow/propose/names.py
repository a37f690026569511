"""The algorithms and views, in the words that users see."""

from covey.workflow.prepare.variants import EQUAL, NUMBERS, RANGES, USUAL
from covey.workflow.search import ALGORITHMS
from covey.workflow.views import LOCAL, SOFTENED

__all__ = ["ALGORITHMS", "DIRECTIONS", "VIEWS"]

DIRECTIONS = "directions"

VIEWS = {
    DIRECTIONS: "the rows' directions",
    USUAL: "the prepared columns",
    RANGES: "the columns scaled by their ranges",
    NUMBERS: "the numeric columns alone",
    EQUAL: "the columns weighed alike",
    SOFTENED: "the columns' main directions",
    LOCAL: "the columns scaled by how near neighbours differ",
}
