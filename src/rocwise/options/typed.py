"""Numbers as people type them, on the command line and on the page."""

import re
from decimal import Decimal

from rocwise.core.errors import InputError

_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+")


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
        example = "120" if whole else "0.85"
        raise InputError(f"{entry!r} is not a number. Write it like {example}.", option) from None
