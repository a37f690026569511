"""What a user should know of how new rows were read: blanks, unseen levels, unreadable cells."""

from collections import Counter
from typing import Self

import numpy as np

from covey.table.cells import Batch, Labels
from covey.table.spellings import category_key, quoted
from covey.workflow.describe.phrasing import counted, percent, shortened
from covey.workflow.prepare import Preparation
from covey.workflow.prepare.encodings import LevelEncoding

# A column's blanks are worth a note from this share of the rows.
_MANY_BLANKS = 0.2

# A note quotes this many values, of the first this many that were met.
_QUOTED, _REMEMBERED = 3, 100


class Notes:
    """Counts over any number of batches, in constant memory."""

    def __init__(self, preparation: Preparation) -> None:
        self._preparation, self._rows = preparation, 0
        self._blanks, self._unreadable, self._unseen = (Counter[str]() for _ in range(3))
        self._examples: dict[str, Counter[str]] = {
            encoding.parsing.name: Counter() for encoding in preparation.encodings
        }

    def add(self, batch: Batch) -> None:
        self._rows += len(batch)
        for encoding in self._preparation.encodings:
            parsing, column = encoding.parsing, encoding.parsing.read(batch)
            blanks = int(
                (column.codes < 0 if isinstance(column, Labels) else np.isnan(column)).sum()
            )
            self._blanks[parsing.name] += blanks
            if blanks:
                rows = np.intersect1d(parsing.unreadable(batch.cells), np.asarray(batch.rows))
                self._unreadable[parsing.name] += len(rows)
            if isinstance(encoding, LevelEncoding) and isinstance(column, Labels):
                self._add_levels(encoding, column)

    def merge(self, other: "Notes") -> Self:
        """Take in the counts of other rows."""
        self._rows += other._rows
        self._blanks += other._blanks
        self._unreadable += other._unreadable
        self._unseen += other._unseen
        for name, levels in other._examples.items():
            commonest = (self._examples[name] + levels).most_common(_REMEMBERED)
            self._examples[name] = Counter(dict(commonest))
        return self

    def sentences(self) -> tuple[str, ...]:
        """The notes so far, in the order of the first table's columns."""
        encodings = {encoding.parsing.name: encoding for encoding in self._preparation.encodings}
        notes = []
        for column in (column for column in self._preparation.columns if column.name in encodings):
            name, encoding = column.name, encodings[column.name]
            blanks, share = self._blanks[name], self._blanks[name] / max(self._rows, 1)
            if unreadable := self._unreadable[name]:
                cells = counted(unreadable, "cell")
                notes.append(f'In "{name}", {cells} could not be read and counted as blank.')
            elif share >= _MANY_BLANKS:
                rows = "every row" if blanks == self._rows else f"{percent(share)} of the rows"
                notes.append(
                    f'"{name}" is blank in {rows}, so they are placed by their other columns.'
                )
            if isinstance(encoding, LevelEncoding) and self._unseen[name]:
                notes.append(self._of_levels(encoding))
        return tuple(notes)

    def _add_levels(self, encoding: LevelEncoding, column: Labels) -> None:
        name, known = encoding.parsing.name, set(encoding.keys)
        counts = np.bincount(column.codes + 1, minlength=len(column.levels) + 1)[1:]
        for level, count in zip(column.levels, counts.tolist(), strict=True):
            if count and category_key(level) not in known:
                self._unseen[name] += count
                if level in self._examples[name] or len(self._examples[name]) < _REMEMBERED:
                    self._examples[name][level] += count

    def _of_levels(self, encoding: LevelEncoding) -> str:
        name, count = encoding.parsing.name, self._unseen[encoding.parsing.name]
        examples = (shortened(level, 40) for level, _ in self._examples[name].most_common(_QUOTED))
        is_pooled = len(encoding.points) > len(encoding.keys)
        return (
            f'In "{name}", {counted(count, "row")} {"has" if count == 1 else "have"} a '
            f"{'new or rare' if is_pooled else 'new'} level, such as {quoted(examples, 'or')}. "
            f"Such levels count as {'one' if is_pooled else 'blank'}."
        )
