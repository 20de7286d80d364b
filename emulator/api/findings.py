"""What `capacity` returns: its JSON, which also gives each of its lists as a data frame."""

from functools import cached_property
from typing import TYPE_CHECKING

from emulator.api.notebook import Result

if TYPE_CHECKING:
    import polars as pl


class Findings(Result):
    # Whether they pass all that the options judge. The command's exit status goes by this.
    is_ok = True

    @cached_property
    def frames(self) -> dict[str, "pl.DataFrame"]:
        """The tables that `out` would hold, by name."""
        from emulator.formats.result_tables import as_frame
        from emulator.reports.capacity.tables import tables_of

        return {name: as_frame(rows) for name, rows in tables_of(self)}
