"""Each column gets a role and a reason, and the used ones become a matrix to cluster."""

from covey.workflow.prepare.fit import preparations, prepare
from covey.workflow.prepare.options import PrepareOptions
from covey.workflow.prepare.preparation import Column, Preparation

__all__ = ["Column", "Preparation", "PrepareOptions", "preparations", "prepare"]
