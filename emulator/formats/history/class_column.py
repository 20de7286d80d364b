"""The column that puts each demand, or each packet of a trace, in a class."""

from collections.abc import Collection
from dataclasses import replace

from emulator.formats.tables.columns import stated_meaning, whole
from emulator.formats.tables.numbers import BLANKS
from emulator.formats.tables.records import Records
from emulator.formats.tables.unknown_columns import Cells, Rules, filled_cells, has_word
from emulator.network.dscp import dscp_named

CLASS_HEADINGS = {
    "class": whole(
        "class,traffic|qos|cos|service|forwarding class,class of service,class name,cos,qos,"
        "phb,dscp,ip.dsfield.dscp"
    )
}


def knowing_classes(rules: Rules, classes: Collection[str]) -> Rules:
    """Under any heading, a column of their names is the class, and one that might be is refused."""
    if not classes:
        return rules
    names = {name.casefold() for name in classes}
    words = {name for name in names if not name.isdecimal()}

    def are_names(cells: Cells) -> bool:
        return set() < {cell.casefold() for cell in filled_cells(cells)} <= words

    def telltale(_: str, cells: Cells, known: Collection[str]) -> str:
        are_all = all(cell.casefold() in names or dscp_named(cell) is not None for cell in cells)
        found = (cell for cell in cells if are_all or cell.casefold() in words)
        return "" if "class" in known else next(found, "")

    return replace(rules, holds={**rules.holds, "class": are_names}, telltales={"class": telltale})


def classes_in(records: Records) -> list[str]:
    """Each row's, or nothing where it names none. Only its heading tells that a number is a DSCP."""
    if not (column := records.columns.get("class")):
        return [""] * len(records.lines)
    prefix = "DSCP " * has_word(f"{column.heading} {stated_meaning(column.heading)}", "dscp")
    cells = records.names("class")
    named = {
        cell: "" if cell.casefold() in BLANKS else prefix * cell.isdecimal() + cell for cell in set(cells)
    }
    return [named[cell] for cell in cells]
