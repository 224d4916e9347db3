"""Numbers as people type them, on the command line and on the page."""

import re
from decimal import Decimal

from rocwise.core.errors import InputError

_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+")

# 1,825 or 1.825,5: one number, or several?
_GROUPED = re.compile(r"-?[1-9]\d{0,2}((,\d{3})+\.\d+|(\.\d{3})+,\d+|(,\d{3})+)|.*,0\d.*")
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}\s\d{3}(?!\d)")
# No list of values starts with a bare 0 and goes on with a whole number, or has one like 050.
COMMA_IN_A_NUMBER = re.compile(r"^0,[1-9]\d*$|,0\d|^[1-9],\d{3}$")


def read_number(option: str, entry: str, *, whole: bool = False) -> int | float:
    """Read a number as people type it: 0.95, 0,95, 95% or, for a count, 1,200."""
    text = entry.strip().replace("−", "-")
    if _THOUSANDS.fullmatch(text):
        if not whole:
            either = f"{text.replace(',', '')} or {text.replace(',', '.')}"
            raise InputError(f"{text} could be {either}. Write one of those.", option)
        text = text.replace(",", "")
    elif whole and _THOUSANDS.fullmatch(text.replace(".", ",")):
        raise InputError(f"{text} is unclear as a count. Write it in digits alone.", option)
    if re.fullmatch(r"-?\d{1,20}", text):
        return int(text)
    try:
        value = Decimal(text.removesuffix("%").replace(",", "."))
        return float(value / 100 if text.endswith("%") else value)
    except (ArithmeticError, ValueError):
        fix = f"Write it like {'120' if whole else '0.85'}"
        if re.fullmatch(r"\d[\d.,]* ?(day|week|month|year)s?", entry.strip(), re.IGNORECASE):
            fix = "Write the number alone, in the unit of the data"
        raise InputError(f"{entry!r} is not a number. {fix}.", option) from None


def split_numbers(option: str, entry: str, *, positive: bool) -> list[str]:
    """Split a list from a form, where a comma may be a decimal mark. Refuse an ambiguous one.

    If the numbers must be `positive`, 0,5 can only be a half.
    """
    by_semicolon = len([part for part in entry.split(";") if part.strip()]) > 1
    unclear = [found[0] for found in _SPACED_THOUSANDS.finditer(entry)]
    numbers = []
    for text in re.sub(r";|,(?=\s|$|[-−])", " ", entry).split():
        parts = text.split(",")
        if len(parts) == 2 and "." not in text:
            if not by_semicolon and not (positive and parts[0] in ("", "0")):
                unclear.append(text)
            parts = [text]
        elif _GROUPED.fullmatch(text) or (parts[1:] and "0" in parts and "." not in text):
            unclear.append(text)
        numbers += parts
    if unclear:
        raise InputError(
            f"{unclear[0]} could be one number or several. Separate numbers with ; as in 5; 10, "
            "and write each like 2.5 or 1000.",
            option,
        )
    return numbers
