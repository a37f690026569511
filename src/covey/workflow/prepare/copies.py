"""Columns that say again what another says, in other units or other words."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from covey.runtime.gate import Floats
from covey.table.cells import Labels
from covey.workflow.prepare.order import Values
from covey.workflow.prepare.survey import LevelSurvey, Survey

# In fewer rows than this, columns agree by chance.
_FEWEST_ROWS = 8

# Columns are compared in full only if they agree in this many rows.
_FIRST_ROWS = 512


def find_copies(
    surveys: Mapping[str, Survey], columns: Mapping[str, Values], same_unit: bool
) -> dict[str, str]:
    """For each exact copy, the first column that it repeats."""
    alike: defaultdict[Any, list[str]] = defaultdict(list)
    copies = {}
    for name, survey in surveys.items():
        if survey.filled < _FEWEST_ROWS:
            continue
        start = _unit_free(survey, columns[name], _FIRST_ROWS, same_unit)
        fingerprint = round(abs(float(start @ np.sin(np.arange(len(start))))), 4)
        rivals = alike[type(survey), survey.distinct, survey.filled, fingerprint]
        for rival in rivals:
            ours, theirs = (
                _unit_free(surveys[n], columns[n], None, same_unit) for n in (name, rival)
            )
            if min(np.abs(ours - theirs).max(), np.abs(ours + theirs).max()) < 1e-9:
                copies[name] = rival
                break
        else:
            rivals.append(name)
    return copies


def _unit_free(survey: Survey, values: Values, rows: int | None, same_unit: bool) -> Floats:
    """Standard scores, or for levels the row in which each first occurs. Blanks are 0."""
    if isinstance(values, Labels):
        codes = values.codes[:rows]
        _, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
        return np.where(codes < 0, 0.0, 1.0 + firsts[places])
    assert not isinstance(survey, LevelSurvey)
    scores = np.nan_to_num((values[:rows] - survey.mean) / survey.deviation)
    return scores * (1 + abs(np.log(survey.deviation))) if same_unit else scores
