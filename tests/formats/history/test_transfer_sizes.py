"""Tables of transfers' sizes, as they are published. A `/` between spaces ends a line."""

import pytest

import emulator
from emulator.formats.history.transfer_sizes import read_transfer_sizes
from emulator.formats.text import Inline
from emulator.scenario.loader import load
from tests.helpers import ROOT, scenario


def mean_of(table, **settings):
    entry = {"from": "A", "to": "B", "tcp": "cubic", "bytes": {"table": table.replace(" / ", "\n") + "\n"}}
    return load(scenario("A B 1", traffic=[entry], **settings)).demands[0].traffic.bytes.mean_bytes


def test_a_curve_with_no_header_gives_its_load():
    # 40% average 1 kB, 50% 6 kB and 10% 30 kB, which is 6.4 kB, a thousand times a second.
    summary = emulator.run(ROOT / "tests/files/bare-sizes/s.yaml")
    assert summary["tcp"]["goodput_bps"] == pytest.approx(51.2e6, rel=0.08)


@pytest.mark.parametrize(
    "table",
    [
        "0 0 / 2000 0.4 / 10000 0.9 / 50000 1",
        "0\t0.0 / 2e3\t40.0 / 1e4\t90.0 / 5e+04\t100.0",
        "0,0% / 2000,40% / 10000,90% / 50000,100%",
        "0 1 0 / 2000 1 0.4 / 10000 1 0.9 / 50000 1 1",
        "0     0    0 / 2000  400  0.4 / 10000 900  0.9 / 50000 1000 1.0",
        "6400.0 / 0  0 / 2000  0.4 / 10000  0.9 / 50000  1",
        "# Flow size distribution of a web server / 0 0 / 2000 0.4 / 10000 0.9 / 50000 1",
        "# size cdf / 0 0 / 2000 0.4 / 10000 0.9 / 50000 1",
        "0 0 / 0.4 2000 / 0.9 10000 / 1 50000",
        "0;0 / 2000;0,4 / 10000;0,9 / 50000;1",
        "0kB 0 / 2kB 40 / 10kB 90 / 50kB 100",
        "1000 0.4 / 6000 0.5 / 30000 0.1",
        "Flow Size (KB),Cumulative % / 0,0 / 2,40 / 10,90 / 50,100",
        "flow_size,probability / 0,0 / 2000,0.4 / 10000,0.9 / 50000,1",
        "message size,fraction / 1000,0.4 / 6000,0.5 / 30000,0.1",
        "bytes,F(x) / 0,0 / 2000,0.4 / 10000,0.9 / 50000,1",
        "Object size,Requests / 1000,4 / 6000,5 / 30000,1",
        "size,pdf,cdf / 0,0,0 / 2000,0.4,0.4 / 10000,0.5,0.9 / 50000,0.1,1",
        "started,client,octets,duration_ms / 2025-03-14 10:00,a,400,3 / 2025-03-14 10:01,b,12400,9",
        "size,weight / 0,0 / 2000,.4 / 10000,.9 / 50000,1",
        "50000 1 / 10000 .9 / 2000 .4 / 0 0",
        "12400 / 400 / 6400",
        "Flow size distribution (KB) / size,cdf / 0,0 / 2,0.4 / 10,0.9 / 50,1",
        "# size in kB, then share / 0 0 / 2 0.4 / 10 0.9 / 50 1",
        "# web search / # size(MB) cdf / 0 0 / 0.002 0.4 / 0.01 0.9 / 0.05 1",
        "Flows under 100 KB / size,cdf / 0,0 / 2000,0.4 / 10000,0.9 / 50000,1",
        "Plotted in KB / bytes,cdf / 0,0 / 2000,0.4 / 10000,0.9 / 50000,1",
        "x,y / 0,0 / 2000,0.4 / 10000,0.9 / 50000,1",
        "0, 0 / 2000, 0.4 / 10000, 0.9 / 50000, 0.9987",
        "bytes,CCDF / 0,1 / 2000,0.6 / 10000,0.1 / 50000,0",
        "bytes,P(X>x) / 0,1 / 2000,0.6 / 10000,0.1 / 50000,0",
        "0 1 / 2000 0.6 / 10000 0.1 / 50000 0",
        "flow_size_bytes,num_flows / 1000,4 / 6000,5 / 30000,1",
        "bytes,CDF of flows,CDF of bytes / 0,0,0 / 2000,0.4,0.06 / 10000,0.9,0.53 / 50000,1,1",
        "Percentile,Object size / 0,0 kB / 40,2 kB / 90,10 kB / 100,50 kB",
        "Min bytes,Max bytes,Flows / 0,2000,4 / 2000,10000,5 / 10000,50000,1",
        "size_from_kB,size_to_kB,cdf / 0,2,0.4 / 2,10,0.9 / 10,50,1",
    ],
)
def test_other_headings_and_habits(table):
    assert mean_of(table) == pytest.approx(6_400, rel=1e-3)


def test_a_note_gives_the_mean_size():
    _, notes = read_transfer_sizes(Inline("# in packets\n100 1 0\n300 1 1\n", "here"))
    assert notes[-1].endswith("the mean size is 292,000 bytes")


IN_PACKETS = "2 1 0 / 2 1 0.5 / 10 1 0.9 / 50 1 1"


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("bytes,F(x)", "lists no sizes"),
        ("Min bytes,Max bytes,Flows / 0,2000,4 / 1000,10000,5", "overlap"),
        (IN_PACKETS, "columns: {column 1: packets}"),
        ("# in kB / # in packets / 0 0 / 2000 0.4 / 10000 1", "cannot tell the unit"),
        ("# in packets of 1000 bytes / 0 0 / 2000 0.4 / 10000 1", "cannot tell the unit"),
        ("KB per flow / size,cdf / 0,0 / 2000,1", "cannot tell the unit"),
        ("0 0 / 2000 0.4 / 10000 0.9", "looks cumulative, but ends at '0.9'"),
        ("bytes,F / 0,0 / 2000,0.4 / 10000,0.9", "columns: {F: cdf}"),
        ("bytes,probability / 0,1 / 2000,0.6 / 10000,0.1", "columns: {probability: ccdf}"),
        ("1000 7 / 6000 3", "columns: {column 2: count}"),
        ("0 2000 0.4 / 2000 10000 0.9 / 10000 50000 1", "column 2"),
        ("0 0 / 1000 0.2 / 2000 0.4 / 4000 0.6 / 10000", ":5: the row has 1 values"),
        ("u v / 0 0 / 2000 1", "no column gives the size"),
        ("bytes,Anzahl / 30000,1 / 1000,4 / 6000,5", "columns: {Anzahl: count}"),
        ("bytes,web,mining / 0,0,0 / 2000,0.4,0.8 / 10000,1,1", "'web' could change the answer"),
        ("size,cdf,workload / 100,0,a / 100,0,b / 900,1,a / 2000,1,b", "tells apart"),
        ("size,cumulative bytes / 100,0 / 2000,1", "share of transfers"),
    ],
)
def test_what_is_unclear_is_refused(table, cause):
    with pytest.raises(emulator.InputError, match=cause):
        mean_of(table)


@pytest.mark.parametrize(("meaning", "size"), [("packets", 1_460), ("bytes", 1), ("size_kB", 1_000)])
def test_columns_gives_the_unit_of_a_curve_with_no_header(meaning, size):
    mean = 0.5 * 2 + 0.4 * 6 + 0.1 * 30
    assert mean_of(IN_PACKETS, columns={"column 1": meaning}) == pytest.approx(mean * size)


def test_columns_and_headings_settle_the_rest():
    assert mean_of("1000 7 / 6000 3", columns={"column 2": "count"}) == pytest.approx(2_500)
    assert mean_of("size (packets),cdf / 1,0 / 3,1") == mean_of("packets,cdf / 1,0 / 3,1") == 2_920


@pytest.mark.parametrize(
    "table",
    [
        "Duration,Bytes / 0.12,1000 / 0.5,2000 / 1.0,9000",
        "from,bytes / 1,2000 / 2,6000 / 2,4000",
        "url,bytes_sent / /a,2000 / /b,2000 / /c,8000",
        "From (kB),To (kB),Files / 1,3,5 / 3,9,5",
        ",bin_left_bytes,bin_right_bytes,n / 0,1000,3000,5 / 1,3000,9000,5",
        "url,status,body_bytes_sent / /a,200,2000 / /b,200,2000 / /c,200,8000",
    ],
)
def test_lists_and_bins_under_yet_other_headings(table):
    assert mean_of(table) == pytest.approx(4_000)


def test_counts_beside_their_running_share_are_refused_until_one_is_chosen():
    table = "Size (bytes),Frequency,Cumulative % / 2000,5,50% / 6000,5,100%"
    with pytest.raises(emulator.InputError, match="give different means"):
        mean_of(table)
    assert [mean_of(table, columns={"Cumulative %": one}) for one in ("ignore", "cdf")] == [4_000, 3_000]
