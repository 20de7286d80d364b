from datetime import datetime, timedelta

import pytest
from openpyxl import Workbook
from openpyxl.styles import Font

from emulator import InputError
from emulator.formats.text import read_lines
from emulator.scenario.loader import load
from tests.helpers import ROOT

FILES = ROOT / "tests/files/workbooks"
LINKS = [["From", "To", "Capacity (Gbps)", "Metric"], ["A", "B", 10, 5], ["B", "C", 40, 5]]
DEMANDS = [["From", "To", "Demand (Gbps)"], ["A", "C", 2]]
GRID = [[None, "A", "C"], ["A", 0, "2Gbps"], ["C", 0, 0]]
NOTES = [["Backbone, March"], ["Circuits run from the A end to the Z end"], ["Owner", "Planning"]]


def saved(path, sheets, change=None):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(book.worksheets[0])
    book.save(path / "net.xlsx")
    return path / "net.xlsx"


def bandwidths(source):
    return [link.bandwidth / 1e9 for link in load(source).topology.links]


def test_cells_mean_what_they_show():
    percent, unit, merged = (load(FILES / f"{name}.xlsx").topology for name in ("pct", "unit", "merged"))
    assert [link.loss for link in percent.links] == [0.005, 0.001]
    assert (unit.links[0].latency, unit.links[0].bandwidth) == (500_000, 1e10)
    assert [link.bandwidth for link in merged.links] == [1e10] * 3
    assert merged.groups_by_link() == [["duct1"], ["duct1"], ["duct2"]]


def test_a_row_of_totals_needs_no_saved_values(tmp_path):
    assert bandwidths(
        saved(tmp_path, {"Links": [*LINKS, ["Total", None, "=SUM(C2:C3)", "=SUM(D2:D3)"]]})
    ) == [10, 40]
    with pytest.raises(InputError, match="the formula in C4 has no value"):
        load(saved(tmp_path, {"Links": [*LINKS, ["A", "C", "=SUM(C2:C3)", 5]]}))


def test_three_sheets_are_the_network_of_two_tables():
    whole = load(FILES / "three-sheets.xlsx")
    apart = load({"topology": FILES / "links.csv", "traffic": [{"matrix": FILES / "demands.csv"}]})

    def circuits(plan):
        return [(link.id, link.bandwidth, link.metric, link.latency) for link in plan.topology.links]

    assert circuits(whole) == circuits(apart) and whole.topology.geographic
    assert whole.demands[0].traffic.rate == apart.demands[0].traffic.rate
    assert not [note for note in whole.notes if "ignored" in note]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.125, "0%", "12.5%"),
        (0.5, "0.0\\%", "0.5%"),
        (2.5, '#,##0.0\\ "Gbit/s"', "2.5 Gbit/s"),
        (1e10, '0,,," Gbps"', "10 Gbps"),
        (2e8, '[>=1000000000]0.0,,," Gbps";[>=1000000]0.0,," Mbps";0" bps"', "200 Mbps"),
        (7, '"CCT-"0000', "CCT-0007"),
        (3.14159, "0.0", "3.14159"),
        (1200, '_-[$€-2]\\ * #,##0_-;[Red]\\-#,##0;"-"', "€ 1200"),
        (1.5e9, "0.00E+00", "1500000000"),
        (5, 'General" ms"', "5 ms"),
        (12, "@", "12"),
        (True, "General", "True"),
        (datetime(2026, 3, 1, 9, 30), "dd/mm/yy hh:mm", "2026-03-01 09:30:00"),
        (datetime(2026, 3, 1), "dd/mm/yy", "2026-03-01"),
        (timedelta(hours=26, seconds=5), "[h]:mm:ss", "26:00:05"),
    ],
)
def test_a_number_format(tmp_path, value, code, shown):
    path = saved(tmp_path, {"S": [[value]]}, lambda sheet: setattr(sheet["A1"], "number_format", code))
    assert list(read_lines(path, 100)) == [f'"{shown}"\n']


@pytest.mark.parametrize(
    "sheets",
    [
        {"Notes": NOTES, "Circuits": LINKS, "Traffic": DEMANDS},
        {"Sheet1": DEMANDS, "Sheet2": NOTES, "Sheet3": LINKS},
        {"Matrix": GRID, "Links v2.1": LINKS},
        {"Link traffic": DEMANDS, "WAN": LINKS, "Log": [["Start", "End", "From", "To"], [1, 2, "A", "B"]]},
    ],
)
def test_sheets_are_found_by_their_names_and_headings(tmp_path, sheets):
    path = saved(tmp_path, sheets)
    for source in (path, {"topology": path, "traffic": [{"matrix": path}]}):
        assert bandwidths(source) == [10, 40]
        assert load(source).demands[0].traffic.rate == 2e9 / 8_000


def test_two_sheets_of_one_kind_must_be_named(tmp_path, qroute):
    path = saved(tmp_path, {"Circuits": LINKS, "Circuits 2028": [*LINKS, ["A", "C", 100, 1]]})
    with pytest.raises(InputError, match=r"name one, as in net\.xlsx#Circuits"):
        load(path)
    assert bandwidths(f"{path}#circuits 2028") == [10, 40, 100]
    assert qroute("inspect", "ring:nodes=3", "--set", f"topology={path}#Circuits").exit_code == 0
    with pytest.raises(InputError, match="unknown sheet 'Circuit'; did you mean 'Circuits'"):
        load(f"{path}#Circuit")


def test_a_title_two_rows_of_headings_and_a_total(tmp_path):
    rows = [
        ["Core circuits"],
        ["A End", None, "Z End", None, "Capacity (Gbps)"],
        ["Router", "Port", "Router", "Port"],
        ["A", "xe-0/0/0", "B", "xe-0/0/1", 10],
        [None, "xe-0/0/1", "C", "xe-0/0/2", 40],
        ["Total", None, None, None, 50],
    ]

    def merge(sheet):
        for cells in ("A1:E1", "A2:B2", "C2:D2", "E2:E3", "A4:A5", "A6:D6"):
            sheet.merge_cells(cells)

    links = load(saved(tmp_path, {"S": rows}, merge)).topology.links
    assert [(link.id, link.target_interface, link.bandwidth) for link in links] == [
        ("A-B", "xe-0/0/1", 1e10),
        ("A-C", "xe-0/0/2", 4e10),
    ]


def test_a_row_that_is_struck_through_is_refused(tmp_path):
    path = saved(tmp_path, {"S": LINKS}, lambda sheet: setattr(sheet["A3"], "font", Font(strike=True)))
    with pytest.raises(InputError, match="A3 is struck through"):
        load(path)


def test_a_capacity_that_is_merged_over_parallel_circuits_is_refused(tmp_path):
    rows = [*LINKS, ["B", "C", None, 5]]
    path = saved(tmp_path, {"S": rows}, lambda sheet: sheet.merge_cells("C3:C4"))
    with pytest.raises(InputError, match="for each of its rows or for all"):
        load(path)
    assert bandwidths({"topology": path, "columns": {"Capacity (Gbps)": "bandwidth"}}) == [10, 40, 40]


def test_a_sheet_of_retired_circuits_and_blanks_at_the_ends_of_a_matrix(tmp_path):
    grid = [["Gbps", "A", "B", "C"], ["A", None, 2], ["B"], ["C", 1]]
    path = saved(tmp_path, {"Live": LINKS, "Decommissioned": LINKS[:2], "Matrix": grid})
    assert bandwidths(path) == [10, 40] and load(path).demands[0].traffic.rate == 3e9 / 8_000
