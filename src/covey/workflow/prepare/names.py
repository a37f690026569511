"""What a column's name says about it."""

import re
from collections.abc import Sequence

ADDED_COLUMNS = ("cluster", "cluster_name", "confidence", "outlier_score")

_PEOPLE = "customer|cust|client|user|member|account|acct|patient|student|employee|person|subscriber"
_THINGS = (
    f"{_PEOPLE}|order|invoice|transaction|ticket|sample|serial|case|record|row|item|product|store"
    "|shop|policy|card|session|subject|respondent|participant|passenger|device|visitor|tracking"
    "|part|reference|ref|employer|vendor|supplier|receipt|booking|contract|loan|claim|line|emp|movie"
    "|company|household|listing|article|event"
)
_NUMBERED = "(number|num|no|nr|nbr|code|cd|#)"
_KEY = re.compile(
    rf"(.* )?(id|uid|uuid|guid|identifier|ssn|isbn|sku|ean|upc|iban|imei|mrn)"
    rf"( {_NUMBERED}| \d+| hash)?"
    rf"|id .*|(.* )?({_THINGS}) ?(id|key|ref|{_NUMBERED})|(kunden|artikel|bestell) ?(nummer|nr|id)"
)
_ROW_NUMBER = re.compile(
    r"row ?names?|rows?|index|idx|obs|#|no|nr|sr? no|sl no|unnamed \d+|index level \d+|pk"
)
_ADDRESSES = "home|work|office|mobile|billing|shipping|delivery|mailing|origin|destination"
_PHONE = re.compile(
    rf"(.* )?(phone|telephone|telefon|tel|mobile|cell|cellphone|fax|msisdn)( {_NUMBERED}| \d)?"
    rf"( ({_ADDRESSES}))?"
)
_POSTCODE = re.compile(
    rf"(.* |{_ADDRESSES})?((zip|postal) ?(code|cd)?|(post|pin|area) ?(code|cd)|plz|postleitzahl"
    rf"|postnummer|cep|fips)( \d| prefix| ({_ADDRESSES}))?"
)
_PERSON = re.compile(rf"(.* )?({_PEOPLE}|kunden|e ?mail|buyer|visitor|shopper).*")
_DATE = re.compile(
    r"(.* )?(date|datetime|timestamp|datum|dob|birthday)( key)?|(date|dt) .*"
    r"|(created|updated|modified|joined|registered|enrolled|hired|born|last seen)( at| on)?"
)
_CODED = re.compile(
    r"(.* )?(code|type|category|region|channel|class|group|segment|status|zone|district|department"
    r"|branch|country|state|race|ethnicity|occupation|variety|species|colou?r|brand|method)"
)
_MEASURE = re.compile(
    r"\b(age|years?|days?|hours?|minutes?|seconds?|income|salary|revenue|sales|spend|spent|price"
    r"|cost|amount|balance|value|total|count|score|rank|weight|height|length|width|depth|size|area"
    r"|volume|distance|duration|temperature|population|gdp|bytes|quantity|visits|tenure|cap|assets)\b"
)
# Plurals count things, as in "orders per user".
_AMOUNT = re.compile(rf"{_MEASURE.pattern}|\b(paid|profit|earnings|month|({_THINGS})s)\b")


def words_of(name: str) -> str:
    """The name as lower-case words: "CustomerID" and "customer_id" both give "customer id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return " ".join(re.findall(r"[^\W\d_]+|\d+|#", spaced.lower()))


def _subject(name: str) -> str:
    """The words that say what is held: "income by zip" and "sales to date" are amounts."""
    words = words_of(name)
    parts = re.fullmatch(r"(.+?) (?:per .+|by .+|to date)", words)
    return parts[1] if parts and _AMOUNT.search(parts[1]) else words


def names_key(name: str) -> bool:
    return bool(_KEY.fullmatch(_subject(name)))


def names_row_number(name: str) -> bool:
    return bool(_ROW_NUMBER.fullmatch(words_of(name)))


def names_phone(name: str) -> bool:
    return bool(_PHONE.fullmatch(words_of(name)))


def names_postcode(name: str) -> bool:
    return bool(_POSTCODE.fullmatch(_subject(name)))


def names_person(name: str) -> bool:
    return bool(_PERSON.fullmatch(words_of(name)))


def names_people(name: str) -> bool:
    """Whether the name is "customer", "user name" or the like."""
    return bool(re.fullmatch(f"({_PEOPLE})( name)?", words_of(name)))


def names_date(name: str) -> bool:
    return bool(_DATE.fullmatch(_subject(name)))


def names_category(name: str) -> bool:
    return bool(_CODED.fullmatch(words_of(name)))


def names_measure(name: str) -> bool:
    return bool(_MEASURE.search(words_of(name)))


def earlier_outputs(names: Sequence[str]) -> set[str]:
    """The columns that a run of covey added. On its own, "confidence" is the user's.

    >>> sorted(earlier_outputs(["confidence", "cluster", "cluster_name", "confidence_2"]))
    ['cluster', 'cluster_name', 'confidence_2']
    """
    found = {
        added: [name for name in names if re.fullmatch(rf"{added}(_\d+)?", name)]
        for added in ADDED_COLUMNS
    }
    runs = len(found["cluster_name"]) or len(found["outlier_score"])
    found["confidence"] = sorted(found["confidence"], reverse=True)[:runs]
    found["cluster"] = found["cluster"] if runs else [n for n in found["cluster"] if n == "cluster"]
    return {name for group in found.values() for name in group}
