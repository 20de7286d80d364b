"""A table whose rows name their classes becomes a traffic entry for each class."""

from collections.abc import Sequence

import numpy as np

from emulator.errors import InputError, quoted
from emulator.formats.tables.dates import Where
from emulator.formats.tables.records import converted
from emulator.network.dscp import dscp_named
from emulator.network.topology import MatrixEntry
from emulator.scenario.names import NetworkNames
from emulator.scenario.notes import Notes
from emulator.scenario.traffic.classes import ClassSpec, place_of, places_by_dscp
from emulator.scenario.traffic.kinds import kind_of
from emulator.scenario.traffic.pairs import Integers, Series
from emulator.scenario.traffic.spec import Matrix, Recorded, Traffic

OF_ITS_ENTRY = -1
_IGNORING = "pass over the column with `columns: {HEADING: ignore}`, where HEADING is its heading"


def class_places(
    cells: list[str], where: Where, entry: Traffic, classes: Sequence[ClassSpec], notes: Notes
) -> Integers:
    """Of a table's rows."""
    if not classes or not any(cells):
        if len(named := list(dict.fromkeys(filter(None, cells)))) > 1:
            examples = f"such as {quoted(named[0])} and {quoted(named[1])}"
            notes.add(f"a table's classes, {examples}, are treated alike, as `classes` lists none")
        return np.full(len(cells), OF_ITS_ENTRY)
    if entry.traffic_class and all(cells):
        raise InputError(f"`class` has no effect, as every row names its own; leave it out, or {_IGNORING}")
    by_dscp, names = places_by_dscp(classes), {one.name.casefold() for one in classes}

    def place(cell: str) -> int:
        if cell.casefold() not in names and (dscp := dscp_named(cell)) is not None:
            return by_dscp[dscp]
        try:
            return place_of(cell, classes) if cell else OF_ITS_ENTRY
        except InputError as error:
            cause = f"{error.cause.rstrip('?')}{'?' if '?' in error.cause else '.'}"
            raise InputError(f"{cause} List it under `classes`, or {_IGNORING}") from None

    return np.array(converted(place, where, cells))


def class_sizes(
    demands: list[MatrixEntry], places: Integers, entry: Matrix, earlier: dict[int, int]
) -> dict[int, int]:
    """Of each class's packets, in these rows and `earlier` ones. A row that states none has its entry's."""
    sizes, advice = dict(earlier), f"give each size an entry of its own, with `size`, or {_IGNORING}"
    if stated := next((demand for demand in demands if demand.size), None):
        if entry.tcp or not entry.is_as_written:
            cause = "packet sizes are not read from a matrix that has a `rate`, a `load` or `tcp`"
            raise InputError(f"{cause}; {advice}", stated.where)
        if "size" in entry.model_fields_set and all(demand.size for demand in demands):
            raise InputError(
                f"`size` has no effect, as every row states its own; leave it out, or {_IGNORING}"
            )
    for demand, place in zip(demands, places.tolist(), strict=False):
        size = demand.size or entry.size
        if demand.amount and sizes.setdefault(place, size) != size:
            cause = (
                f"packets of {sizes[place]:,} and {size:,} bytes are in one class, which can have one size"
            )
            raise InputError(
                f"{cause}; put them in different classes, listed under `classes`, {advice}", demand.where
            )
    return sizes


def by_class(entry: Recorded, classes: Sequence[ClassSpec], names: NetworkNames) -> list[Recorded]:
    """A `rate`, a `load` or a `forecast` is that of all of them together."""
    rows = entry.rows
    stated = rows.sizes_by_class if isinstance(rows, Series) else {}
    sizes = {place: {"size": size} for place, size in stated.items() if size != entry.size}
    if rows.classes is None or (rows.classes == OF_ITS_ENTRY).all():
        return [entry.model_copy(update=sizes.get(OF_ITS_ENTRY))]
    whole, parts = kind_of(entry).with_rate(entry, names), []
    for place in np.unique(rows.classes[rows.amounts > 0]).tolist():
        own = rows.of_class(place)
        share = float(own.amounts.sum() / rows.amounts.sum())
        keys = {key: share * value for key in ("rate", "forecast") if (value := getattr(whole, key))}
        if place in sizes:
            keys |= sizes[place] | {"rate": keys["rate"] * entry.size / stated[place]}
        keys |= {} if place == OF_ITS_ENTRY else {"traffic_class": classes[place].name}
        parts.append(whole.model_copy(update=keys).holding(own))
    return parts
