"""Whether the clusters are real, whether they are stable, and what may be wrong with them."""

from covey.workflow.verify.stability import stability_of
from covey.workflow.verify.verdict import judge
from covey.workflow.verify.warnings import cautions

__all__ = ["cautions", "judge", "stability_of"]
