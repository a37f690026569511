"""What is said of the columns. No sentence quotes a value of a column that is not used."""

from collections.abc import Mapping

from covey.table.source import Table
from covey.table.spellings import spell_number
from covey.workflow.prepare import names
from covey.workflow.prepare.encodings import Encoding, LevelEncoding, PositionEncoding
from covey.workflow.prepare.identifiers import EMAILS, PHONES
from covey.workflow.prepare.options import IDENTIFIER
from covey.workflow.prepare.parsing import Parsing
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
    elif isinstance(encoding, PositionEncoding):
        said.append("Together they weigh as one column.")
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


def warn_of_repeats(findings: Mapping[str, Finding]) -> str | None:
    """A person's key that repeats means that a row is something other than a person."""
    keys = {name: finding for name, finding in findings.items() if finding.role == IDENTIFIER}
    people = [name for name, key in keys.items() if _is_of_people(name, key)]
    named = [name for name in keys if names.names_key(name)]
    repeating = [n for n, key in keys.items() if key.distinct <= (1 - _REPEATING) * key.filled]
    # With no key for people, any key counts, unless another one names each row.
    suspects = people or named * set(named).issubset(repeating)
    if not (suspects := [name for name in suspects if name in repeating]):
        return None
    key = keys[name := max(suspects, key=lambda name: keys[name].distinct)]
    return (
        f'"{name}" repeats: {key.filled:,} rows share {key.distinct:,} values. The rows look like '
        "orders, not customers. To group customers, first sum the table up to one row for each."
    )


def _is_of_people(name: str, key: Finding) -> bool:
    is_contact = key.reason in (EMAILS, PHONES)
    is_named = names.names_person(name) and (names.names_key(name) or names.names_people(name))
    return is_contact or is_named


def warn_of_unreadable(parsing: Parsing, table: Table) -> str | None:
    if not len(rows := parsing.unreadable(table.whole.cells)):
        return None
    cell = str(table.whole.cells.columns[parsing.name][int(rows[0])])[:40]
    return (
        f'In "{parsing.name}", {count(len(rows), "cell")} could not be read and counted as blank, '
        f'such as "{cell}" in row {table.row_number(rows[0]):,}. Correct them, or make the column '
        "a category."
    )
