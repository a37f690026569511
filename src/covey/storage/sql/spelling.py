"""A category's text becomes what `category_key` makes of it, as far as known levels need."""

import unicodedata
from collections.abc import Sequence

from sqlglot import exp

from covey.storage.sql.engines import Engine
from covey.storage.sql.steps import Plan, Step
from covey.storage.sql.terms import Term, call, name, number, text

# SQLite's parser holds about thirty calls inside each other.
_REPLACEMENTS_IN_A_STEP = 8

_INVISIBLE = "\u200b\u200e\u200f\ufeff"
_SPACES = "\t\n\r\xa0\u2009\u202f\u3000"

# Each space becomes a pair of marks, and where two pairs meet, the inner marks go.
_SINGLE_SPACES = [(" ", "\x01\x02"), ("\x02\x01", ""), ("\x01\x02", " ")]

# Capitals that are not what `str.upper` makes of their small letter.
_OTHER_FORMS = "ßẞςµİ"


def category_text(plan: Plan, alias: str, keys: Sequence[str]) -> str:
    """Tidy the text that `alias` names, in steps after the first, and give the result's name."""
    engine, letters = plan.engine, "".join(keys)
    value, depth, part = name(alias), 0, 1

    def replace(pairs: Sequence[tuple[str, str]]) -> None:
        nonlocal value, depth, part
        for old, new in pairs:
            if depth == _REPLACEMENTS_IN_A_STEP:
                value, depth = name(plan.define(_step(part), "text", value)), 0
                part += 1
            value = call("REPLACE", value, _shown(old, engine), _shown(new, engine))
            depth += 1

    if engine.tidied:
        value = engine.filled(engine.tidied, value)
    else:
        replace([*((c, "") for c in _INVISIBLE), *((c, " ") for c in _SPACES)])
        replace(_SINGLE_SPACES if " " in "".join(keys) else [])
    # LOWER knows only ASCII in SQLite, and in some PostgreSQL databases.
    replace(_foldings(letters + unicodedata.normalize("NFD", letters) * (not engine.tidied)))
    value = call("LOWER", call("TRIM", value))
    if not engine.tidied:
        apart = {unicodedata.normalize("NFD", letter): letter for letter in sorted(set(letters))}
        replace(sorted(((a, c) for a, c in apart.items() if a != c), key=lambda p: -len(p[0])))
    return plan.define(_step(part), "text", value)


def _step(part: int) -> Step:
    if part > 1:
        return Step((1, part), f"tidied_{part}")
    return Step((1, 1), "tidied", "Case and stray spaces make no difference to a category.")


def _foldings(letters: str) -> list[tuple[str, str]]:
    """The other forms of these letters, beyond ASCII, each with what it folds to."""
    forms = {form for letter in letters for form in (letter.upper(), letter.title())}
    return [
        (form, folded)
        for form in sorted(forms.union(_OTHER_FORMS))
        if len(form) == 1 and not form.isascii()
        if (folded := form.casefold()) != form and folded in letters
    ]


def _shown(characters: str, engine: Engine) -> Term:
    """The text, by its characters' numbers if they cannot be seen."""
    if characters.isprintable():
        return text(characters)
    function = "CHAR" if engine.dialect == "sqlite" else "CHR"
    first, *rest = (call(function, number(ord(character))) for character in characters)
    return exp.DPipe(this=first, expression=rest[0]) if rest else first
