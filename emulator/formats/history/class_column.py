"""The column that puts each demand, or each packet of a trace, in a class."""

from emulator.formats.tables.columns import stated_meaning, whole
from emulator.formats.tables.numbers import BLANKS
from emulator.formats.tables.records import Records
from emulator.formats.tables.unknown_columns import has_word

CLASS_HEADINGS = {
    "class": whole(
        "class,traffic|qos|cos|service|forwarding class,class of service,class name,cos,qos,"
        "phb,dscp,ip.dsfield.dscp"
    )
}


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
