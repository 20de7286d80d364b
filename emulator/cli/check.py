"""`qroute check`."""

from typing import Annotated

import typer

from emulator.cli import common, completion


def check(
    router: Annotated[
        str,
        typer.Argument(help="A router's name, or my_router.py:ClassName.", autocompletion=completion.routers),
    ],
) -> None:
    """Put a router through the conformance check."""
    from emulator.api.conformance import verdicts

    with common.plain_errors():
        results = list(verdicts(router))
    for name, problem in results:
        print(f"FAIL  {name}: {problem}" if problem else f"ok    {name}")
    if any(problem for _, problem in results):
        raise typer.Exit(common.CHECK_FAILED)
