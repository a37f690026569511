"""Named values, worked out in steps, and their layout as one query."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sqlglot import exp

from covey.errors import CoveyError
from covey.storage.sql.engines import Engine
from covey.storage.sql.terms import Term

_ROW = "input_row"


class Step(NamedTuple):
    """Steps run by rising `place`. Only the first may read the table."""

    place: tuple[int, ...]
    title: str
    remark: str = ""


class _Laid(NamedTuple):
    """A step's `values`, and the earlier ones that later steps have `kept` or `dropped`."""

    step: Step
    values: dict[str, str]
    kept: list[str]
    dropped: list[str]


def column(name: str) -> Term:
    """A column of the user's table."""
    return exp.Column(this=exp.to_identifier(name, quoted=True), table=exp.to_identifier(_ROW))


class Plan:
    """Collects values under names that none of the table's `columns` has."""

    def __init__(self, engine: Engine, columns: Sequence[str]) -> None:
        self.engine = engine
        self._steps: dict[Step, dict[str, str]] = {}
        self._counts: Counter[str] = Counter()
        self._prefix = "_"
        while any(re.fullmatch(rf"(?i){self._prefix}[a-z]+\d+", name) for name in columns):
            self._prefix += "_"

    def define(self, step: Step, stem: str, value: Term) -> str:
        """Work out the value in this step, and give its name."""
        alias = f"{self._prefix}{stem}{self._counts[stem]}"
        self._counts[stem] += 1
        self._steps.setdefault(step, {})[alias] = self.engine.sql(value)
        return alias

    def query(self, table: str, added: Mapping[str, str]) -> str:
        """The table's rows with the `added` columns, which are SQL over the named values."""
        laid, source = self._laid_out(" ".join(added.values())), f"{table} AS {_ROW}"
        answers = [f"{value} AS {name}" for name, value in added.items()]
        if not laid:
            return _select([f"{_ROW}.*", *answers], source, "")
        if self.engine.excluding:
            return self._passing_rows_on(laid, source, answers)
        (last,), steps = laid[-1].values, ",\n".join(self._row_by_row(laid))
        answer = f"WITH {steps}\n  SELECT {last} FROM {_cte(laid[-1].step)}"
        if self.engine.dialect == "sqlite":
            # A table-valued function is SQLite's only lateral join.
            joined = f"CROSS JOIN json_each((\n  {answer}\n)) AS found"
            answers = [text.replace(last, "found.value", 1) for text in answers]
        else:
            joined = f"CROSS JOIN LATERAL (\n  {answer}\n) AS found"
        return _select([f"{_ROW}.*", *answers], f"{source}\n{joined}", "")

    def _laid_out(self, answer: str) -> list[_Laid]:
        """The steps, from the last back, without the values that nothing uses."""
        named = re.compile(rf"\b{self._prefix}[a-z]+\d+\b")
        steps = sorted(self._steps)
        order = [alias for step in steps for alias in self._steps[step]]
        needed, laid = set(named.findall(answer)), []
        for step in reversed(steps):
            values = {alias: sql for alias, sql in self._steps[step].items() if alias in needed}
            del order[-len(self._steps[step]) :]
            if values:
                used = set(named.findall(" ".join(values.values()))) - needed
                kept, dropped = ([a for a in order if a in group] for group in (needed, used))
                laid.append(_Laid(step, values, kept, dropped))
                needed |= used
        widest = max((len(one.values) + len(one.kept) for one in laid), default=0)
        if widest > (self.engine.most_columns or widest):
            raise CoveyError(
                f"The query needs {widest:,} columns, and {self.engine.name} allows "
                f"{self.engine.most_columns:,}. Cluster on fewer, or label with covey assign."
            )
        return laid[::-1]

    def _passing_rows_on(self, laid: list[_Laid], source: str, answers: list[str]) -> str:
        def all_but(aliases: Sequence[str]) -> str:
            return f"* {self.engine.excluding} ({', '.join(aliases)})" if aliases else "*"

        steps = []
        for step, values, _, dropped in laid:
            steps.append(
                _named(step, _select([all_but(dropped), *_items(values)], source, "  "), "")
            )
            source = _cte(step)
        last = _select([all_but([*laid[-1].kept, *laid[-1].values]), *answers], source, "")
        return "WITH " + ",\n".join(steps) + "\n" + last

    def _row_by_row(self, laid: list[_Laid]) -> Iterator[str]:
        source = None
        for step, values, kept, _ in laid:
            select = _select([", ".join(kept)] * bool(kept) + _items(values), source, "    ")
            named = _named(step, f"{select}\n    {self.engine.fence}", "  ")
            yield named if source is None else f"  {named}"
            source = _cte(step)


def _cte(step: Step) -> str:
    return f"covey_{step.title}"


def _items(values: Mapping[str, str]) -> list[str]:
    return [f"{sql} AS {alias}" for alias, sql in values.items()]


def _named(step: Step, select: str, indent: str) -> str:
    remark = f"{indent}  -- {step.remark}\n" if step.remark else ""
    return f"{_cte(step)} AS (\n{remark}{select}\n{indent})"


def _select(items: Sequence[str], source: str | None, indent: str) -> str:
    lines = f"{indent}SELECT\n" + ",\n".join(f"{indent}  {item}" for item in items)
    return lines if source is None else f"{lines}\n{indent}FROM {source}"
