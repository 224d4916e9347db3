"""Keep the reference free of internal names: a MkDocs hook, and a Griffe extension."""

import re
from importlib import import_module

import griffe


class Defaults(griffe.Extension):
    """Shows a default such as `LEVEL.default` by its value."""

    def on_function(self, *, func, **_):
        for parameter in func.parameters:
            if (default := str(parameter.default)).endswith(".default"):
                parameter.default = repr(eval(default, vars(import_module(func.module.path))))


def on_post_page(html, **_):
    """Drop the tooltips that give a type's internal path."""
    return re.sub(r' title="[^"]*\brocwise\.[a-z]+\.[^"]*"', "", html)
