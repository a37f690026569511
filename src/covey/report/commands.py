"""What to type to repeat a run: a shell command for a file, or a call for a table in memory."""

import shlex
from collections.abc import Iterator
from typing import Any

from covey.table.source import STANDARD_INPUT
from covey.workflow.summary import Summary
from covey.workflow.summary.choice import RunnerUp

_FLAGS = {"k": "-k", "roles": "--role", "weights": "--weight"}

# A pasted tab would ask the shell to complete the line.
_SEPARATORS = {"\t": "tab", " ": "space"}


def command(summary: Summary, runner_up: RunnerUp | None = None) -> str:
    """The command that repeats the run, or that selects one of its runners-up."""
    settings = dict(summary.settings)
    if runner_up:
        if runner_up.algorithm != "hdbscan":
            settings.pop("eps", None)
        settings |= {"algorithm": runner_up.algorithm, "k": runner_up.k}
    is_check = summary.choice is None
    if summary.source is None:
        keywords = "".join(f", {name}={_literal(name, value)}" for name, value in settings.items())
        given = ", labels" * (is_check and "labels" not in settings)
        return f"covey.{'check' if is_check else 'cluster'}(data{given}{keywords})"
    file = "./" * summary.source.startswith("-") + summary.source
    words = ["covey", "check" if is_check else "run", "-" if file == STANDARD_INPUT else file]
    words += [word for name, value in settings.items() for word in _flag(name, value)]
    return " ".join(map(_quoted, words))


def _literal(name: str, value: Any) -> str:
    return repr(tuple(value) if name == "k" and isinstance(value, list) else value)


def _flag(name: str, value: Any) -> Iterator[str]:
    flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
    if isinstance(value, bool) and name != "embeddings":
        yield flag if value else f"--no-{flag[2:]}"
        return
    if isinstance(value, dict):
        value = [f"{column}={setting}" for column, setting in value.items()]
    elif name == "k" and isinstance(value, list):
        value = "-".join(map(str, value))
    elif name == "separator":
        value = _SEPARATORS.get(value, value)
    for text in map(str, value if isinstance(value, list) else [value]):
        yield from [f"{flag}={text}"] if text.startswith("-") else [flag, text]


def _quoted(word: str) -> str:
    """Control characters would not survive a page or a paste, so they go as POSIX escapes."""
    if word.isprintable():
        return shlex.quote(word)
    plain = (chr(byte) for byte in word.encode(errors="surrogateescape"))
    escaped = (c if " " <= c <= "~" and c not in "'\\" else f"\\{ord(c):03o}" for c in plain)
    return f"$'{''.join(escaped)}'"
