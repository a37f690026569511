"""All that the user asked for, whichever face they asked through."""

from dataclasses import dataclass
from typing import Any

from covey.table.source import ReadOptions, Table
from covey.workflow.prepare.options import PrepareOptions, check_options
from covey.workflow.search import Search
from covey.workflow.summary import plain

_DEFAULTS: tuple[Any, ...] = (None, "auto", [], {})


@dataclass(frozen=True)
class Request:
    reading: ReadOptions
    preparing: PrepareOptions
    search: Search

    def settings(self, table: Table) -> dict[str, Any]:
        """The seed, and each keyword of `covey.cluster` that is not at its default."""
        wishes, asked = plain(check_options(self.preparing, table)), self.search.asked
        wishes["roles"] |= {name: "<".join(order) for name, order in wishes.pop("orders").items()}
        k = asked and ([asked[0], asked[-1]] if len(asked) > 1 else asked[0])
        given = {"k": k, "algorithm": self.search.algorithm, "eps": self.search.eps}
        given |= wishes | plain(self.reading)
        changed = {name: value for name, value in given.items() if value not in _DEFAULTS}
        return changed | {"seed": self.search.seed}
