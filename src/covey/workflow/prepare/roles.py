"""Each column's role, from its name and its values, with the reason in plain words."""

from dataclasses import dataclass, replace

import polars as pl

from covey.errors import CoveyError
from covey.table.cells import glance
from covey.table.source import Table
from covey.table.spellings import category_key, is_missing, quoted
from covey.workflow.prepare import names
from covey.workflow.prepare.identifiers import number_identifier, text_identifier
from covey.workflow.prepare.options import (
    CATEGORY,
    CLUSTERED_ROLES,
    CONSTANT,
    DATE,
    DATE_ORDERS,
    EMPTY,
    IDENTIFIER,
    LATITUDE,
    LONGITUDE,
    NUMBER,
    ORDERED,
    TEXT,
    YES_NO,
    Wishes,
)
from covey.workflow.prepare.parsing import (
    Parsing,
    date_parsing,
    holds_dates,
    holds_numbers,
    number_parsing,
)
from covey.workflow.prepare.ranking import rank_levels
from covey.workflow.prepare.survey import LevelSurvey, Survey, survey_levels, survey_numbers

_YES_AND_NO = [{"0", "1"}, {"n", "y"}, {"f", "t"}, {"nein", "ja"}, {"non", "oui"}, {"0", "sí"}]

# Past this many spellings, a column is not examined level by level.
_MOST_LEVELS = 5000

# Numbers under a name like "region" are categories if there are no more than this.
_MOST_CODED_LEVELS = 12

# Under a name like "customer", more levels than this are the customers themselves.
_MOST_KINDS_OF_PEOPLE = 30

# Names and addresses have fewer words than this, on average.
_SENTENCE_WORDS = 4.5


@dataclass(frozen=True)
class Finding:
    """What a column is. `order` ranks its levels, and `doubt` is a row that reads two ways."""

    role: str
    reason: str
    parsing: Parsing
    filled: int
    distinct: int
    survey: Survey | None = None
    order: tuple[str, ...] = ()
    doubt: int | None = None


def examine(name: str, table: Table, wishes: Wishes) -> Finding:
    """The role that the user gave, or else the one that the column shows."""
    if name in wishes.roles:
        return _as_told(name, wishes.roles[name], table, wishes)
    finding = _as_found(name, table, wishes)
    asked = name in (wishes.use or ())
    if asked and finding.role == DATE:
        return _as_told(name, DATE, table, wishes)
    if asked and finding.role in (IDENTIFIER, TEXT, EMPTY) and finding.distinct > 1:
        kind = {"number": NUMBER, "date": DATE}.get(finding.parsing.kind, CATEGORY)
        return _as_told(name, kind, table, wishes)
    return finding


def _surveyed(role: str, reason: str, survey: Survey) -> Finding:
    return Finding(role, reason, survey.parsing, survey.filled, survey.distinct, survey)


def _as_found(name: str, table: Table, wishes: Wishes) -> Finding:
    cells = table.whole.cells
    column = cells.columns[name]
    if column.dtype.is_nested() or column.dtype == pl.Binary:
        return _counted(TEXT, "It holds lists or bytes.", Parsing(name, "category"), column)
    if holds_dates(column):
        reason = "Dates and times are clustered on only when named in use."
        finding = _counted(DATE, reason, date_parsing(cells, name), column)
    elif holds_numbers(cells, name):
        finding = _numeric(name, table, wishes)
    else:
        finding = _textual(name, table)
    if 2 * finding.filled < table.rows:
        share = min(1 - finding.filled / table.rows, 0.99) if finding.filled else 1
        coded = " or a code for missing" * bool(finding.parsing.missing_codes)
        return replace(finding, role=EMPTY, reason=f"{share:.0%} of its cells are blank{coded}.")
    if finding.distinct == 1:
        return replace(finding, role=CONSTANT, reason="It has only one value.")
    return finding


def _counted(role: str, reason: str, parsing: Parsing, column: pl.Series) -> Finding:
    filled = (
        column.filter(~is_missing(column)) if column.dtype == pl.String else column.drop_nulls()
    )
    return Finding(role, reason, parsing, len(filled), filled.n_unique())


def _numeric(name: str, table: Table, wishes: Wishes) -> Finding:
    cells = table.whole.cells
    parsing, doubt = number_parsing(cells, name)
    survey = survey_numbers(table.whole, parsing, find_codes=not table.bare)
    finding = replace(_surveyed(NUMBER, "A measurement.", survey), doubt=doubt)
    if table.bare or survey.distinct < 2:
        return finding
    if names.names_date(name) and survey.sketch[0] >= 1e4:
        reason = "Its name marks it as a date, which is clustered on only when named in use."
        return replace(
            finding, role=DATE, reason=reason, parsing=Parsing(name, "date"), survey=None
        )
    share = table.rows / (table.drawn_from or table.rows)
    if sign := number_identifier(cells.columns[name], survey, share):
        return replace(finding, role=IDENTIFIER, reason=sign)
    coded = replace(survey.parsing, kind="coded")
    if survey.distinct == 2 < survey.filled - 1 and wishes.scale != "none":
        is_flag = survey.sketch[0] == 0 and survey.sketch[-1] == 1 and not coded.missing_codes
        return _levelled(
            survey_levels(table.whole, Parsing(name, "category") if is_flag else coded)
        )
    few = survey.distinct <= min(_MOST_CODED_LEVELS, survey.filled / 2)
    if few and names.names_category(name) and not names.names_measure(name):
        reason = f"Its name suggests that its {survey.distinct} numbers are codes for categories."
        return _surveyed(CATEGORY, reason, survey_levels(table.whole, coded))
    return finding


def _textual(name: str, table: Table) -> Finding:
    cells, parsing = table.whole.cells, Parsing(name, "category")
    column = cells.columns[name].cast(pl.String)
    if glance(column).n_unique() > 100 and column.n_unique() > _MOST_LEVELS:
        finding = _counted(IDENTIFIER, "", parsing, column)
    else:
        survey = survey_levels(table.whole, parsing)
        finding = _levelled(survey, tuple(map(category_key, cells.orders.get(name, ()))))
    if finding.distinct <= 1:
        return finding
    if reason := text_identifier(name, column, finding.distinct):
        return replace(finding, role=IDENTIFIER, reason=reason)
    if isinstance(finding.survey, LevelSurvey):
        if finding.role == ORDERED or finding.distinct == 2:
            return finding
        are_people = names.names_person(name) and finding.distinct > _MOST_KINDS_OF_PEOPLE
        if _has_common_levels(finding.survey) and not are_people:
            return finding
    words = glance(column.drop_nulls()).str.count_matches(r"\S+").to_numpy().mean()
    if words >= _SENTENCE_WORDS:
        return replace(finding, role=TEXT, reason="It holds sentences that rarely repeat.")
    reason = f"It has {finding.distinct:,} different values, too many for a category."
    if finding.distinct == finding.filled:
        reason = "Every row has its own value."
    return replace(finding, role=IDENTIFIER, reason=reason)


def _has_common_levels(survey: LevelSurvey) -> bool:
    """Whether levels repeat, and either there are few or the commonest cover half of the rows."""
    commonest = sorted(survey.counts, reverse=True)[:60]
    return 3 * survey.distinct <= 2 * survey.filled and 2 * sum(commonest) >= survey.filled


def _levelled(survey: LevelSurvey, declared: tuple[str, ...] = ()) -> Finding:
    if set(survey.keys) in _YES_AND_NO:
        return _surveyed(YES_NO, "It is either yes or no.", survey)
    order = [key for key in declared if key in survey.keys] or rank_levels(survey.keys)
    if order and len(order) > 2:
        reason = f"Its {len(order)} levels have an order."
        return replace(_surveyed(ORDERED, reason, survey), order=tuple(order))
    return _surveyed(CATEGORY, f"It has {survey.distinct:,} levels.", survey)


def _as_told(name: str, role: str, table: Table, wishes: Wishes) -> Finding:
    cells, reason = table.whole.cells, "As asked."
    if role == DATE or role in DATE_ORDERS:
        parsing = date_parsing(cells, name)
        parsing = replace(parsing, day_first=DATE_ORDERS.get(role, parsing.day_first))
        finding = _surveyed(DATE, "A date.", survey_numbers(table.whole, parsing, find_codes=False))
    elif role in (NUMBER, LATITUDE, LONGITUDE):
        parsing, doubt = number_parsing(cells, name)
        # Whoever insists on a number means all of its values, 999 included.
        survey = survey_numbers(table.whole, parsing, find_codes=name not in wishes.roles)
        finding = replace(_surveyed(NUMBER, "A measurement, as asked.", survey), doubt=doubt)
    elif role in CLUSTERED_ROLES:
        finding = _told_levels(name, role, table, wishes)
    else:
        return _counted(role, reason, Parsing(name, "category"), cells.columns[name])
    if not finding.filled:
        raise CoveyError(
            f'Column "{name}" of {cells.source} holds no {finding.role}. Give it another role.'
        )
    if finding.distinct == 1:
        return replace(finding, role=CONSTANT, reason="It has only one value.")
    return finding


def _told_levels(name: str, role: str, table: Table, wishes: Wishes) -> Finding:
    cells = table.whole.cells
    is_coded = (
        cells.columns[name].dtype != pl.String
        or not glance(cells.columns[name]).str.contains(r"\p{L}").any()
    )
    is_coded = is_coded and holds_numbers(cells, name)
    parsing = (
        replace(number_parsing(cells, name)[0], kind="coded")
        if is_coded
        else Parsing(name, "category")
    )
    survey = survey_levels(table.whole, parsing)
    finding = _surveyed(role, f"It has {survey.distinct:,} levels, and its role was given.", survey)
    if role == YES_NO and survey.distinct > 2:
        raise CoveyError(
            f'Column "{name}" has {survey.distinct:,} values, not two. Make it a category.'
        )
    if role != ORDERED:
        return finding
    given = [category_key(level) for level in wishes.orders.get(name) or cells.orders.get(name, ())]
    order = given or (survey.keys if is_coded else rank_levels(survey.keys)) or []
    if unplaced := [key for key in survey.keys if key not in order]:
        raise CoveyError(
            f'Column "{name}" has levels with no place in its order: {quoted(unplaced[:5])}. List '
            f'them all from lowest to highest, as in --roles "{name}=low<medium<high".'
        )
    return replace(finding, order=tuple(dict.fromkeys(order)))
