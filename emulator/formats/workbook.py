"""The sheets of an `.xlsx` workbook, as lines with tabs between the cells.

openpyxl's own reader gives merged cells and formats only by loading all of it, which is ten times slower.
"""

import io
import posixpath
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser, fromstring
from zipfile import BadZipFile, ZipFile

from emulator.errors import InputError, spelling
from emulator.formats.cell_formats import Shower, plain, shower
from emulator.formats.tables.numbers import are_totals
from emulator.network.limits import MAX_HISTORY_BYTES, MAX_VALUES, check_count

_MOST_ROWS = 2**20
_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):([A-Z]{1,3})(\d+)"')
_VALUE = re.compile(rb"[<:](v|is|f)>")
_CHUNK = 2**15
_HEADING_ROWS = 20


class _Merge(NamedTuple):
    columns: range
    last_row: int


class Workbook:
    def __init__(self, packed: bytes) -> None:
        self._zip = ZipFile(io.BytesIO(packed))
        if sum(member.file_size for member in self._zip.infolist()) > MAX_HISTORY_BYTES:
            raise InputError(
                f"the workbook is past the size limit of {MAX_HISTORY_BYTES >> 20} MiB, unpacked"
            )
        main = next(part for kind, part in self._relations("").values() if kind == "officeDocument")
        book, related = fromstring(self._zip.read(main)), self._relations(main)
        self._parts: dict[str, str] = {}
        self._sheet = cache(self._unpacked)
        self._visible: list[str] = []
        for sheet in book.iterfind("{*}sheets/{*}sheet"):
            kind, part = related[next(value for key, value in sheet.items() if key.endswith("}id"))]
            if kind == "worksheet":
                self._parts[sheet.attrib["name"]] = part
                self._visible += [sheet.attrib["name"]] * (sheet.get("state", "visible") == "visible")
        shared = dict(related.values())
        strings = _children(self._zip.read(shared["sharedStrings"]), "*") if "sharedStrings" in shared else ()
        self._strings = list(map(_rich_text, strings))
        is_1904 = any(one.get("date1904") in ("1", "true") for one in book.iterfind("{*}workbookPr"))
        self._epoch = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30)
        self._showers: dict[str | None, Shower] = {}
        self._struck: set[str | None] = set()
        if "styles" in shared:
            self._read_styles(fromstring(self._zip.read(shared["styles"])))

    @cached_property
    def filled(self) -> list[str]:
        """The visible sheets that hold anything."""
        return [name for name in self._visible if _VALUE.search(self._sheet(name)[0])]

    def lines(self, sheet: str) -> Iterator[str]:
        data, merges = self._sheet(spelling("sheet", sheet, self._parts))
        for cells in _with_merges(self._rows(data), merges):
            yield "\t".join(['"' + cell.replace('"', '""') + '"' if cell else "" for cell in cells]) + "\n"

    def merged_rows(self, sheet: str, column: int) -> list[range]:
        merges = self._sheet(spelling("sheet", sheet, self._parts))[1].items()
        return [
            range(top, one.last_row + 1) for top, begun in merges for one in begun if column in one.columns
        ]

    def _unpacked(self, name: str) -> tuple[bytes, dict[int, list[_Merge]]]:
        """With its merged cells, by their first row."""
        data, merges = self._zip.read(self._parts[name]), dict[int, list[_Merge]]()
        for left, top, right, bottom in _MERGE.findall(data):
            columns = range(_position(left.decode()), _position(right.decode()) + 1)
            merges.setdefault(int(top), []).append(_Merge(columns, int(bottom)))
        return data, merges

    def _rows(self, data: bytes) -> Iterator[list[str]]:
        count, shown = 0, lru_cache(2**14)(self._shown)
        for row in _children(data, "*/{*}sheetData"):
            check_count(number := int(row.get("r", count + 1)), _MOST_ROWS, "rows")
            yield from ([] for _ in range(number - count - 1))
            count, cells, space = number, list[str](), row.tag.removesuffix("row")
            value_tag = space + "v"
            for cell in row:
                place, kind, style = cell.get("r"), cell.get("t", "n"), cell.get("s")
                if kind == "inlineStr":
                    text = _rich_text(cell[-1]) if len(cell) else ""
                elif value := cell.findtext(value_tag):
                    text = self._strings[int(value)] if kind == "s" else shown(value, kind, style)
                elif kind == "n" and cell.find(space + "f") is not None:
                    # A script saves a formula without its value, which only a row of totals can spare.
                    if not are_totals(list(filter(None, cells))):
                        raise InputError(f"the formula in {place} has no value; open and save the workbook")
                    text = "-"
                else:
                    text = ""
                if text and style in self._struck:
                    raise InputError(
                        f"{place} is struck through, so it may no longer hold; delete or restore it"
                    )
                if text and place and (at := _position(place.rstrip("0123456789"))) > len(cells):
                    cells += [""] * (at - len(cells))
                if text or not place:
                    cells.append(text)
            yield cells

    def _shown(self, value: str, kind: str, style: str | None) -> str:
        if kind == "n":
            return self._showers.get(style, plain)(float(value))
        return str(value == "1") if kind == "b" else " ".join(value.split())

    def _read_styles(self, styles: Element) -> None:
        own = {one.get("numFmtId"): one.attrib["formatCode"] for one in styles.iterfind("{*}numFmts/*")}
        struck = {
            str(index)
            for index, font in enumerate(styles.iterfind("{*}fonts/*"))
            if any(one.get("val") not in ("0", "false") for one in font.iterfind("{*}strike"))
        }
        for index, style in enumerate(styles.iterfind("{*}cellXfs/*")):
            if style.get("fontId") in struck:
                self._struck.add(str(index))
            if (number := style.get("numFmtId", "0")) != "0":
                from openpyxl.styles.numbers import BUILTIN_FORMATS

                code = own.get(number) or BUILTIN_FORMATS.get(int(number), "General")
                self._showers[str(index)] = shower(code, self._epoch)

    def _relations(self, part: str) -> dict[str, tuple[str, str]]:
        """By id, the kind and the path of each part that this one refers to."""
        folder, name = posixpath.split(part)
        return {
            one.attrib["Id"]: (
                posixpath.basename(one.attrib["Type"]),
                posixpath.normpath(posixpath.join(folder, one.attrib["Target"])).lstrip("/"),
            )
            for one in fromstring(self._zip.read(posixpath.join(folder, "_rels", f"{name}.rels")))
        }


@contextmanager
def workbook_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(error.cause, str(path)) from None
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror or error}", str(path)) from None
    except (
        BadZipFile,
        ParseError,
        LookupError,
        ValueError,
        OverflowError,
        RuntimeError,
        StopIteration,
        zlib.error,
    ) as error:
        raise InputError(f"cannot read the workbook: {error}", str(path)) from None


def _children(data: bytes, path: str) -> Iterator[Element]:
    """Those of one element, each as soon as it is whole. This is twice as fast as `iterparse`."""
    tree = TreeBuilder()
    top, parser = tree.start("top", {}), XMLParser(target=tree)
    for at in range(0, len(data), _CHUNK):
        parser.feed(data[at : at + _CHUNK])
        if is_last := at + _CHUNK >= len(data):
            parser.close()
        if (parent := top.find(path)) is not None:
            whole = len(parent) - (not is_last)
            yield from parent[:whole]
            del parent[:whole]


def _rich_text(element: Element) -> str:
    """Without the readings that Japanese text may carry."""
    if len(element) == 1 and not len(element[0]):
        return " ".join((element[0].text or "").split())
    runs = (run for part in element if not part.tag.endswith("}rPh") for run in part.itertext())
    return " ".join("".join(runs).split())


@cache
def _position(letters: str) -> int:
    if not re.fullmatch("[A-Z]{1,3}", letters):
        raise ValueError(f"no column is called {letters[:20]!r}")
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _with_merges(rows: Iterator[list[str]], merges: dict[int, list[_Merge]]) -> Iterator[list[str]]:
    """A merged cell holds for each of its rows and columns. One above several headings is part of each."""
    running: list[tuple[_Merge, str]] = []
    above: dict[int, str] = {}
    is_in_body, filled = False, 0
    for number, cells in enumerate(rows, start=1):
        if not merges:
            yield cells
            continue
        if above:
            cells = [f"{above.get(at, '')} {text}".strip() if text else "" for at, text in enumerate(cells)]
        above, own = {}, sum(map(bool, cells))
        begun = [(one, "".join(cells[one.columns.start :][:1])) for one in merges.get(number, ())]
        wide = [(one, text) for one, text in begun if text and len(one.columns) > 1]
        is_in_body = (
            is_in_body or number > _HEADING_ROWS or (own > 1 and any(cell[:1].isdigit() for cell in cells))
        )
        if wide and own > 1 and not is_in_body:
            above = {at: text for one, text in wide for at in one.columns}
            running += [(one, text) for one, text in begun if len(one.columns) == 1]
            yield []
            continue
        # A title is merged across the table, and is no row of it.
        running = [one for one in running + begun * (own > 1 or not wide) if one[0].last_row >= number]
        for merge, text in running if own else ():
            check_count(filled := filled + len(merge.columns), 10 * MAX_VALUES, "merged cells")
            cells += [""] * (merge.columns.stop - len(cells))
            cells[merge.columns.start : merge.columns.stop] = [text] * len(merge.columns)
        yield cells
