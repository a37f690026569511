"""What is said of the columns. No sentence quotes a value of a column that is not used."""

from collections.abc import Mapping

import numpy as np

from covey.table.cells import Labels
from covey.table.source import Table
from covey.table.spellings import spell_number
from covey.workflow.prepare import names
from covey.workflow.prepare.encodings import Encoding, LevelEncoding
from covey.workflow.prepare.identifiers import EMAILS
from covey.workflow.prepare.options import IDENTIFIER
from covey.workflow.prepare.parsing import unreadable_rows
from covey.workflow.prepare.roles import Finding
from covey.workflow.prepare.survey import NumberSurvey

# A few repeats are duplicates. This share of the rows means that the key is not the row's own.
_REPEATING = 0.05

# Lighter weights than this are worth a sentence.
_NOTABLE_WEIGHT = 0.75


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def describe_treatment(finding: Finding, encoding: Encoding, rows: int) -> str:
    """The reason for a used column's role, and what was done to it."""
    said = [finding.reason]
    if isinstance(encoding, LevelEncoding):
        if finding.order:
            said = [f"Its levels rise from {finding.order[0]} to {finding.order[-1]}."]
        elif pooled := finding.distinct - len(encoding.keys):
            said.append(f"The {pooled:,} rarest are pooled.")
    elif isinstance(finding.survey, NumberSurvey) and encoding.low is not None:
        if encoding.bend:
            said.append("Its skew is corrected.")
        if finding.survey.sketch[0] < encoding.low or finding.survey.sketch[-1] > encoding.high:
            said.append("Extreme values are capped.")
    if codes := finding.parsing.missing_codes:
        said.append(f"{', '.join(map(spell_number, codes))} is taken to mean missing.")
    if blanks := rows - finding.filled:
        said.append(
            f"{count(blanks, 'blank')} {'is' if blanks == 1 else 'are'} filled from similar rows."
        )
    return " ".join(said)


def describe_weight(evidence: float, sharing: float) -> str:
    said = " It shares its say with a near copy." * int(sharing > 1)
    if evidence < _NOTABLE_WEIGHT:
        said += f" It has weight {evidence:g}, as it shows few signs of groups."
    return said


def warn_of_repeats(findings: Mapping[str, Finding]) -> list[str]:
    """A person's key that repeats means that a row is something other than a person."""
    keys = {name: finding for name, finding in findings.items() if finding.role == IDENTIFIER}
    repeating = [n for n, key in keys.items() if key.distinct <= (1 - _REPEATING) * key.filled]
    people = [
        name
        for name, key in keys.items()
        if key.reason == EMAILS or (names.names_person(name) and not names.names_postcode(name))
    ]
    if not people and len(repeating) == len(keys):
        people = [name for name in keys if names.names_key(name)]
    if not people or not set(people) <= set(repeating):
        return []
    key = keys[name := max(people, key=lambda name: keys[name].distinct)]
    return [
        f'"{name}" repeats: {key.filled:,} rows share {key.distinct:,} values. The rows look like '
        "orders, not customers. To group customers, first sum the table up to one row for each."
    ]


def warn_of_unreadable(finding: Finding, table: Table) -> list[str]:
    name = finding.parsing.name
    if finding.filled == table.rows or finding.parsing.kind == "category":
        return []
    batch = table.whole
    values = finding.parsing.read(batch)
    if isinstance(values, Labels) or finding.parsing.missing_codes:
        values = batch.numbers(name, finding.parsing.decimal)
    column = batch.cells.columns[name]
    if not len(rows := unreadable_rows(column, np.asarray(values))):
        return []
    kind = "date" if finding.parsing.kind == "date" else "number"
    return [
        f'In "{name}", {count(len(rows), "cell")} could not be read as a {kind} and counted as '
        f'blank, such as "{str(column[int(rows[0])])[:40]}" in row {table.row_number(rows[0])}. '
        "Correct them, or make the column a category."
    ]
