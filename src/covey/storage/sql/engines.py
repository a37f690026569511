"""What differs between the engines, beyond what SQLGlot translates."""

from dataclasses import dataclass

import sqlglot
from sqlglot import exp

from covey.errors import CoveyError
from covey.storage.sql.terms import Term
from covey.table.spellings import quoted

_NUMBER = "[-+]?[0-9]{1,15}([.][0-9]+|,[0-9]{1,2})?"

# These remove what `tidy` does, and make one space of each run of them.
_RE2 = r"[\x{200b}\x{200e}\x{200f}\x{feff}]", r"[\s\pZ\v\x1c-\x1f\x85]+"
_POSIX = (
    r"[\u200b\u200e\u200f\ufeff]",
    r"[\s\u001c-\u001f\u0085\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]+",
)
_TIDIED = "REGEXP_REPLACE(REGEXP_REPLACE({}(x), '{}', '', 'g'), '{}', ' ', 'g')"


@dataclass(frozen=True)
class Engine:
    """Templates are in the engine's own dialect, and x is their argument.

    Attributes
    ----------
    seconds, seconds_of_day
        The seconds from 1970 to a date, and from midnight to a time.
    is_number
        Whether a text is a plain number.
    tidied
        A text with composed accents and single spaces, or None if it takes a chain of REPLACE.
    fence
        What stops the planner from copying a step's expressions into each of their uses. The
        engines that need one have no way to leave a column out of `*`, which is `excluding`.
    """

    name: str
    dialect: str
    seconds: str
    seconds_of_day: str
    is_number: str
    tidied: str | None = None
    as_number: str | None = None
    least: str = "LEAST"
    fence: str = ""
    excluding: str = ""
    most_columns: int | None = None

    def sql(self, term: Term) -> str:
        return term.sql(self.dialect, copy=False)

    def filled(self, template: str, argument: Term) -> Term:
        def fill(node: Term) -> Term:
            return argument.copy() if isinstance(node, exp.Column) and node.name == "x" else node

        return sqlglot.parse_one(template, dialect=self.dialect).transform(fill, copy=False)


_ENGINES = (
    Engine(
        "DuckDB",
        "duckdb",
        seconds="EPOCH(CAST(CAST(x AS TEXT) AS TIMESTAMP))",
        seconds_of_day="EPOCH(CAST(x AS TIME))",
        is_number=f"REGEXP_FULL_MATCH(x, '{_NUMBER}')",
        tidied=_TIDIED.format("NFC_NORMALIZE", *_RE2),
        excluding="EXCLUDE",
    ),
    Engine(
        "SQLite",
        "sqlite",
        seconds="ROUND((JULIANDAY(x) - 2440587.5) * 86400, 3)",
        seconds_of_day="ROUND((JULIANDAY(x) - 2451544.5) * 86400, 3)",
        is_number=(
            "CAST(REPLACE(x, ',', '.') AS REAL) = REPLACE(x, ',', '.') AND x GLOB '*[0-9]' "
            "AND LTRIM(x, '+-') GLOB '[0-9]*' AND INSTR(x, 'e') = 0 AND NOT x GLOB '*,???*' "
            "AND ABS(CAST(x AS REAL)) < 1e15"
        ),
        # Any column may hold text, and a cast makes 0 of a word.
        as_number="CASE WHEN CAST(x AS REAL) = x THEN CAST(x AS REAL) END",
        least="MIN",
        fence="LIMIT -1 OFFSET 0",
        most_columns=2000,
    ),
    Engine(
        "PostgreSQL",
        "postgres",
        seconds="EXTRACT(EPOCH FROM x)",
        seconds_of_day="EXTRACT(EPOCH FROM x)",
        is_number=f"x ~ '^{_NUMBER}$'",
        tidied=_TIDIED.format("NORMALIZE", *_POSIX),
        fence="OFFSET 0",
        most_columns=1600,
    ),
    Engine(
        "BigQuery",
        "bigquery",
        seconds="UNIX_MILLIS(CAST(x AS TIMESTAMP)) / 1000",
        seconds_of_day="TIME_DIFF(x, TIME(0, 0, 0), MILLISECOND) / 1000",
        is_number=f"REGEXP_CONTAINS(x, '^{_NUMBER}$')",
        tidied="REGEXP_REPLACE(REGEXP_REPLACE(NORMALIZE(x), r'{}', ''), r'{}', ' ')".format(*_RE2),
        excluding="EXCEPT",
    ),
    Engine(
        "Snowflake",
        "snowflake",
        seconds="DATE_PART(EPOCH_MILLISECOND, x) / 1000",
        seconds_of_day="HOUR(x) * 3600 + MINUTE(x) * 60 + SECOND(x)",
        is_number=f"REGEXP_LIKE(x, '{_NUMBER}')",
        excluding="EXCLUDE",
    ),
)


def engine_named(name: str) -> Engine:
    for engine in _ENGINES:
        if str(name).strip().lower() in (engine.name.lower(), engine.dialect):
            return engine
    known = quoted((engine.name.lower() for engine in _ENGINES), "or")
    raise CoveyError(f'There is no SQL dialect "{name}". Give {known}.')
