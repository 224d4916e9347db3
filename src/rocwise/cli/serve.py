"""`rocwise serve`: the local web page."""

from typing import Annotated

import typer


def serve(
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help="Default 8765, or any that is free."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
) -> None:
    """Analyse and plan in a web page. Your data stay on this computer.

    \b
    Example:
      rocwise serve
    """
    from rocwise.web import server

    server.serve(port, browser=browser)
