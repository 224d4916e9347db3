"""Every form of the page."""

from rocwise.web.analyses import ANALYSES, READING
from rocwise.web.calculators import CALCULATORS

__all__ = ["FORMS", "READING"]

FORMS = {form.name: form for form in (*ANALYSES, *CALCULATORS)}
