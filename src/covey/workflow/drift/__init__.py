"""Whether new rows still look like those that a model was fitted on."""

from covey.workflow.drift.baseline import Baseline, fit_baseline
from covey.workflow.drift.records import Drift, Finding, NewGroup
from covey.workflow.drift.watch import Watch

__all__ = ["Baseline", "Drift", "Finding", "NewGroup", "Watch", "fit_baseline"]
