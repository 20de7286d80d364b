"""Timetables as their writers head them. A `/` between spaces ends a line."""

import pytest

import emulator
from emulator.scenario.loader import load
from tests.helpers import ROOT, steady


def planned(table, columns=None, duration=10, **topology):
    given = {"topology": {"schedule": table.replace(" / ", "\n") + "\n", **topology}, "duration": duration}
    traffic = [steady("A", "B", 10, start=0.05, size=100)]
    return given | {"router": "oracle", "traffic": traffic} | ({"columns": columns} if columns else {})


def contacts_of(given):
    """Of the first link: its latency in ms in the middle of each second, or None out of contact."""
    follower, now, found = load(given).topology.schedule.follow(0), 0, []
    for second in range(10):
        while (look := follower.next_look(now)) < (middle := second * 10**9 + 5 * 10**8):
            follower.contacts(now := look)
        is_up, latency = follower.contacts(middle).is_up[0], follower.trends(middle).latencies[0]
        found.append(round(latency / 1e6, 2) if is_up else None)
    return found


@pytest.mark.parametrize(
    ("case", "sent", "delivered", "delay"),
    [
        ("contacts-overlap", 100, 80, 10),
        ("contacts-adjoin", 60, 60, 20),
        ("contacts-duration", 100, 60, 10),
        # A second of light time, and 8 ms to send 1,000 bytes at the plan's rate.
        ("contacts-headings", 120, 60, 1_008),
    ],
)
def test_contact_plans_give_their_right_values_and_their_records_repeat(
    case, sent, delivered, delay, tmp_path
):
    summary = emulator.run(ROOT / "tests/files" / case / "s.yaml", out=tmp_path / "run")
    assert (summary["sent"], summary["delivered"]) == (sent, delivered)
    assert summary["delay_ms"]["mean"] == pytest.approx(delay)
    assert emulator.run(tmp_path / "run")["digest"] == summary["digest"]


# In each, A and B are in contact from 0 to 3 s and from 6 to 9 s, 10 ms apart.
HABITS = [
    "Node A,Node B,Start Time (s),Stop Time (s),Delay (ms) / A,B,0,3,10 / A,B,6,9,10",
    "src dst t_start t_end owlt / A B 0 3 0.01 / A B 6 9 0.01",
    "fromNode,toNode,fromTime,toTime,owlt / A,B,+0,+3,0.01 / A,B,+6,+9,0.01",
    "Pass,Satellite,Ground Station,AOS,LOS,Max Elevation,Slant Range (km) / "
    "1,A,B,0,3,41,2997.9 / 2,A,B,6,9,77,2997.9",
    "tx;rx;begin;length_s;latency_ms / A;B;0;3;10,0 / A;B;6;3;10,0",
    "from,to,start_ms,duration_ms,rtt_ms / A,B,6000,3000,20 / A,B,0,3000,20",
    "Access,From,To,Start Time (UTCG),Stop Time (UTCG),Duration (sec),Delay / "
    "1,A,B,14 Mar 2025 10:00:00.000,14 Mar 2025 10:00:03.000,3,10ms / "
    "2,A,B,14 Mar 2025 10:00:06.000,14 Mar 2025 10:00:09.000,3,10ms",
    "source,target,start,end,latency / A,B,2025-03-14T10:00:00Z,2025-03-14T10:00:03Z,10 / "
    "A,B,2025-03-14T10:00:06Z,2025-03-14T10:00:09Z,10",
    "from,to,start,end,latency / A,B,00:00:00,00:00:03,10 / A,B,00:00:06,00:00:09,10",
    "time,from,to,state,latency / 0,A,B,up,10 / 3,A,B,down,10 / 6,A,B,up,10 / 9,A,B,down,10",
    "t,node1,node2,link,delay_ms / 0,A,B,UP,10 / 3,A,B,DOWN, / 6,A,B,UP,10 / 9,A,B,DOWN,",
    "From,To,Start,End,Latency,Status / A,B,0,3,10,Confirmed / A,B,3,6,10,Cancelled / A,B,6,9,10,Confirmed",
    "from,to,start,end,rate,owlt,confidence / A,B,0,3,1Mbps,0.01,1.0 / A,B,6,9,1Mbps,0.01,1.0",
    "from,to,start,end,latency / A,B,0,3,10 / B,A,0,3,10 / A,B,6,9,10 / B,A,6,9,10",
    "from,to,start,end,latency,remarks / A,B,0,2,10,dish 1 / A,B,1,3,10,dish 2 / A,B,6,9,10, / A,B,7,8,10,",
    "Sender,Receiver,Window Open,Window Close,One-Way Light Time (s) / A,B,0,3,0.01 / A,B,6,9,0.01",
    "origin,destination,valid_from,valid_until,propagation_delay_us / A,B,0,3,10000 / A,B,6,9,10000",
    "Drone plan /  / From|To|Start (min)|Duration (min)|Latency / A|B|0|0.05|10 ms / A|B|0.1|0.05|10 ms",
    "from,to,start,end,latency / A,B,1741946400,1741946403,10 / A,B,1741946406,1741946409,10",
    "From,To,Pass Start,Pass Duration,Latency / A,B,0,3,10 / A,B,6,3,10",
    "time,from,to,latency,event / 0,A,B,10,AOS / 3,A,B,10,LOS / 6,A,B,10,AOS / 9,A,B,10,LOS",
    "from,to,rise,set,distance_m,Data Rate (kbit/s) / A,B,0,3,2997925,512 / A,B,6,9,2997925,512",
    "Link,Start,End,Delay / A <-> B,0,3,10 / A <-> B,6,9,10",
    "node_i,node_j,t_on,dwell_s,meanRangeKm / A,B,0,3,2997.9 / A,B,6,3,2997.9",
    "from,to,Seen Begin,Seen End,Duration (s),delay / A,B,0,3,3,10 / A,B,6,9,3,10",
    "u,v,Up at,Down at,prop_delay_us / A,B,0 s,3 s,10000 / A,B,6 s,9 s,10000",
    "from,to,start,duration,latency / A,B,0,0 days 00:00:03,10 / A,B,6,PT3S,10",
    "Von,Nach,Bis,Ab,latency / A,B,1741946403,1741946400,10 / A,B,1741946409,1741946406,10",
    "UTC,From,To,Event,latency / 00:00:00,A,B,AOS,10 / 00:00:03,A,B,LOS, / 00:00:06,A,B,AOS,10"
    " / 00:00:09,A,B,LOS,",
    "from,to,start,end,latency,Outcome / A,B,0,3,10,BOOKED / A,B,3,6,10,CANCELLED / A,B,6,9,10,BOOKED",
]


@pytest.mark.parametrize("table", HABITS)
def test_other_headings_and_habits(table):
    assert contacts_of(planned(table)) == [10, 10, 10, None, None, None, 10, 10, 10, None]


PLAN = "from,to,start,end,latency"


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (f"{PLAN} / A,B,0,5,10 / A,B,4,9,30", r":3: .* overlaps the one at .*:2"),
        (f"{PLAN} / A,B,0,9,10 / A,B,4,5,down", "overlaps"),
        (f"{PLAN} / A,B,0,5,10 / B,A,0,5,30", "`directed: true`"),
        (f"{PLAN} / A,B,0,5, / A,B,6,9,10", ":2: the contact has no latency"),
        ("from,to,start,end / A,B,0,5", "no latency"),
        (f"{PLAN},rate / A,B,0,5,10,125000", "bytes a second in ION"),
        (f"{PLAN},rate_bps / A,B,0,5,10,0", "at least 1 bps"),
        (f"{PLAN},rate / A,B,0,5,10,1Mbps / A,B,6,9,10,2Mbps", r":3: .*one bandwidth"),
        (f"{PLAN},Downlink Mbps / A,B,0,5,10,2", "columns: {Downlink Mbps: bandwidth}"),
        (f"{PLAN},confidence / A,B,0,5,10,0.7", "columns: {confidence: ignore}"),
        (f"{PLAN},status / A,B,0,5,10,tentative", "cannot tell whether 'tentative'"),
        (f"{PLAN},Repeat every / A,B,0,5,10,90min", "could change the answer"),
        ("from,to,start,Fin,latency / A,B,0,5,10", "columns: {Fin: end}"),
        ("from,to,time,Fin,latency / A,B,00:00:00,00:00:05,10", "columns: {Fin: end}"),
        ("from,to,start,end,Laufzeit (ms) / A,B,0,5,10", "could be the latency"),
        ("Von,Nach,Band2,start,end / A,B,X,0,5", "HEADING: source, HEADING: target"),
        ("from,to,start,Contact Time,latency / A,B,0,5,10", "columns: {Contact Time: duration}"),
        ("time,from,to,latency,contact / 0,A,B,10,yes / 3,A,B,10,no", "columns: {contact: status}"),
        ("time,from,to,latency,Lage / 0,A,B,10,da / 3,A,B,10,weg", "columns: {Lage: status}"),
        ("from,to,start,end,range / A,B,0,5,2", "range.* has no unit"),
        ("from,to,start_min,duration,latency / A,B,0,5,10", "duration.* has no unit"),
        (f"{PLAN} / A,B,01/02/2025 10:00,01/02/2025 11:00,10", "write dates as in"),
        (f"{PLAN},band / A,B,0,5,10,X / A,B,0,5,10,Ka", "tells apart"),
    ],
)
def test_what_is_unclear_is_refused(table, cause):
    with pytest.raises(emulator.InputError, match=cause):
        load(planned(table))


def test_columns_settles_a_heading():
    given = planned(
        "from,to,start,Fin,latency,confidence / A,B,0,2,10,0.7", {"Fin": "end", "confidence": "ignore"}
    )
    assert contacts_of(given) == [10, 10, *[None] * 8]


def test_a_contact_with_no_end_lasts_and_one_with_no_latency_has_its_links():
    assert contacts_of(planned(f"{PLAN} / A,B,1,,10 / A,B,2,4,10")) == [None, *[10] * 9]
    link = {"from": "A", "to": "B", "latency": 7}
    assert contacts_of(planned("from,to,start,end / B,A,0,2", links=[link])) == [7, 7, *[None] * 8]


def test_the_default_latency_serves_contacts_that_have_none(tmp_path):
    given = planned("from,to,start,end / A,B,0,2", defaults={"latency": 7})
    summary = emulator.run(given, out=tmp_path / "run")
    assert contacts_of(given) == [7, 7, *[None] * 8] and "no effect" not in str(summary["notes"])
    assert emulator.run(tmp_path / "run")["digest"] == summary["digest"]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("rateBitsPerSec", "8000"), ("rate_bytes_per_sec", "1000"), ("Rate (kbps)", "8"), ("rate", "1 kB/s")],
)
def test_a_rate_is_the_links_bandwidth(heading, cell):
    summary = emulator.run(planned(f"{PLAN},{heading} / A,B,0,99,10,{cell}"))
    assert summary["delay_ms"]["mean"] == pytest.approx(110)


def test_each_direction_has_its_own_rate_and_none_overrules_a_links():
    table = f"{PLAN},rate / A,B,0,9,10,2Mbps / B,A,0,9,10,8kbps"
    (link,) = load(planned(table)).topology.links
    assert (link.bandwidth, link.reverse_bandwidth) == (2e6, 8e3)
    with pytest.raises(emulator.InputError, match="the link has 1 Mbit/s"):
        load(planned(table, links=[{"from": "A", "to": "B", "bandwidth": "1Mbps"}]))


def test_directions_are_apart_only_in_a_directed_network(tmp_path):
    table, back = f"{PLAN} / A,B,2,4,10 / B,A,0,8,10", {"traffic": [steady("B", "A", 10, start=0.05)]}
    one_way = planned(table, directed=True)
    summary = emulator.run(one_way, out=tmp_path / "run")
    assert (summary["delivered"], emulator.run(one_way | back)["delivered"]) == (20, 80)
    assert emulator.run(tmp_path / "run")["digest"] == summary["digest"]
    two_way = emulator.run(planned(table))
    assert two_way["delivered"] == 80 and "`directed: true`" in two_way["warnings"][0]


def test_dates_must_agree_with_the_runs_calendar():
    given = planned(f"{PLAN} / A,B,2025-03-14 10:00:00,2025-03-14 10:00:03,10")
    assert emulator.run(given | {"calendar": {"start": "2025-03-14T11:00+01:00"}})["delivered"] == 30
    with pytest.raises(emulator.InputError, match="count from 2025-03-14 10:00:00"):
        load(given | {"outages": "from,to,start,end\nA,B,2025-03-14 10:00:02,2025-03-14 10:00:03\n"})


LISTED = [{"from": "A", "to": "B", "latency": "20ms"}]
STK = (
    '"Access","From","To","Start Time (UTCG)","Stop Time (UTCG)" / 1,A,B,@0.000,@3.000 / 2,A,B,@6.000,@9.000'
)


@pytest.mark.parametrize(
    "table",
    [
        "From,To,AOS,Duration (mm:ss) / A,B,2024-07-01 12:00:00,00:03 / A,B,2024-07-01 12:00:06,00:03",
        "From,To,Start (mm:ss),End (mm:ss) / A,B,00:00,00:03 / A,B,00:06,00:09",
        "From,To,Start,End,Duration / A,B,0,3,00:03 / A,B,6,9,00:03",
        "Observer,Target,Start Time (EpSec),Stop Time (EpSec) / A,B,0.000,3.000 / A,B,6.000,9.000",
        "Station,Spacecraft,AOS,LOS / A,B,2024-060T23:59:58,2024-061T00:00:01"
        " / A,B,2024-061T00:00:04,2024-061T00:00:07",
        "Date,From,To,Start,End / 2024-07-01,A,B,23:59:58,00:00:01 / 2024-07-02,A,B,00:00:04,00:00:07",
        "From,To,Start (UTC+1),End (UTC) / A,B,2024-07-01 13:00:00,2024-07-01 12:00:03"
        " / A,B,2024-07-01 13:00:06,2024-07-01 12:00:09",
        f"{STK} /  / Global Statistics / Min Duration,,,@0.000,@3.000 / Mean Duration,,,,".replace(
            "@", "1 Jul 2024 12:00:0"
        ),
    ],
)
def test_contacts_with_no_latency_take_their_links(table):
    given = planned(table, links=LISTED)
    assert contacts_of(given) == [20, 20, 20, None, None, None, 20, 20, 20, None]
    assert "no effect" not in str(emulator.run(given)["notes"])


def test_a_range_in_light_seconds_replaces_the_links_latency():
    given = planned("from,to,start,end,Range (light seconds) / A,B,0,10,0.05", links=LISTED)
    assert contacts_of(given) == [50] * 10
    assert "no effect" in str(emulator.run(given)["notes"])


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("From,To,AOS,Duration / A,B,2024-07-01 12:00:00,00:03", "hours and minutes, or minutes and seconds"),
        ("from,to,start,end,Range (AU) / A,B,1,7,0.02", "could be the distance"),
        ("Date,From,To,Start,End / 2024-07-01,A,B,10:00,09:00", "must end after it starts"),
        ("1 1 '' / a contact +1 +3 1 2 100000", "ION's"),
        ('{ / "contacts": [ / {"source": 1, "dest": 2}]}', "HDTN's"),
        ('"Access","Start Time (UTCG)","Duration (sec)" / 1,1 Jul 2024 12:00:00.000,3.000', "STK's"),
    ],
)
def test_a_plan_that_cannot_be_followed_is_refused_by_its_cause(table, cause):
    with pytest.raises(emulator.InputError, match=cause):
        load(planned(table, links=LISTED))
