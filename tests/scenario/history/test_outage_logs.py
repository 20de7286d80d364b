import random
import re
from datetime import datetime

import pytest

import emulator
from emulator import InputError
from emulator.errors import Caveat
from tests.helpers import ROOT
from tests.scenario.history.outage_logs import CIRCUITS, outages_of, plan_of

PORTS, EVENTS, TICKETS = "Time,Device,Interface,State\n", "Time,Device,Event\n", "Start,End,Circuit,Status\n"


@pytest.mark.parametrize(
    ("case", "minutes_down"),
    [("alarm", 0), ("bgp-alarm", 0), ("ifdescr", 0), ("both-ends", 30), ("short-interface", 30)],
)
def test_loss_is_that_of_the_time_for_which_the_busy_link_was_down(case, minutes_down):
    # 60 Gbit/s for two hours, on a 100 Gbit/s link whose detour has 40.
    summary = emulator.run(ROOT / "tests/files" / case / "s.yaml")
    assert summary["loss"] == pytest.approx(minutes_down / 120 * 20 / 60, abs=0.002)
    times = [datetime.fromisoformat(event["time"]) for event in summary["events"]]
    assert [f"{time:%H:%M}" for time in times] == ["20:10", "20:40"] * ("alarm" not in case)


@pytest.mark.parametrize(
    "event",
    [
        "Fan tray 2 failed",
        "PSU1 down",
        "Router fan failure",
        "bgpBackwardTransition",
        "LDP session down",
        "Login failed for user root",
        "Routing Engine 1 offline",
        "NTP sync lost",
        "%ENVMON-2-FAN_FAILED: Fan 1 has failed, system may shut down",
        "SNMP agent not responding",
    ],
)
def test_what_is_neither_a_link_nor_a_router_fails_nothing(tmp_path, event):
    plan = plan_of(tmp_path, f'{EVENTS}@10,lon1,"{event}"\n@45,fra1,nodeDown\n@50,fra1,coldStart\n')
    assert outages_of(plan) == "fra1 45-50"
    assert any("neither a link nor a whole router: 1" in note for note in plan.notes)


@pytest.mark.parametrize(
    ("log", "happened"),
    [
        (PORTS + "@10,lon1,BE1,down\n@11,par1,ae1,down\n@20,par1,ae1,up\n@40,lon1,BE1,up", "CKT-101 10-40"),
        (PORTS + "@10,lon1,BE1,down\n@10,par1,ae1,down\n@20,par1,ae1,up", "CKT-101 10-"),
        (PORTS + "@10,lon1,BE1,down\n@20,par1,ae1,up\n@40,lon1,BE1,up", "CKT-101 10-40"),
        (PORTS + "@10,lon1,BE1,up\n@10,lon1,BE1,down", "CKT-101 10-10"),
        (PORTS + "@10,lon1,BE1,down\n@20,lon1,BE1,down\n@20,lon1,BE1,up\n@40,lon1,BE1,up", "CKT-101 10-40"),
        (
            "Time,From,To,State\n@10,lon1,par1,down\n@10,par1,lon1,down\n@11,lon1,par1,up\n@40,par1,lon1,up",
            "CKT-101 10-40",
        ),
        (
            "Time,From,To,State\n@10,lon1,par1,down\n@15,par1,lon1,up\n@20,par1,lon1,down\n@40,lon1,par1,up",
            "CKT-101 10-15, CKT-101 20-40",
        ),
        (TICKETS + "@10,@30,CKT-101,\n@15,@20,ckt-101,\n@30,@40,lon1-par1,", "CKT-101 10-40"),
        (TICKETS + "@10,,CKT-101,Open\n@10,@40,CKT-101,Closed", "CKT-101 10-40"),
        (TICKETS + "@10,@40,CKT-101,Cancelled", ""),
        ("Start,Duration,Circuit,Status\n@10,10m 30s,CKT-101,Resolved", "CKT-101 10-20.5"),
        ("Start,Duration,Closed,Circuit\n@10,0:30:00,@55,CKT-101", "CKT-101 10-40"),
        ("Start,Duration (hh:mm),Circuit\n@10,0:30,CKT-101", "CKT-101 10-40"),
        ("Outage,CI,Type,Begin,End\nOUT001,CKT-101,Outage,@10,@40", "CKT-101 10-40"),
        ("Change,Circuit,Start,End\nCHG0012345,CKT-101,@10,@40", "CKT-101 10-40"),
        ("Time,Alarm Source,Site,Alarm\n@10,BE1,lon1,linkDown\n@40,BE1,lon1,linkUp", "CKT-101 10-40"),
        ("Time,NE,Alarm Source,Alarm\n@10,lon1,BE1,linkDown\n@40,lon1,BE1,linkUp", "CKT-101 10-40"),
        ("Outage start,End,Router,Description\n@10,@40,fra1,Software upgrade", "fra1 10-40"),
        (EVENTS + "@10,lon1,FPC 0 offline\n@10,lon1,Hu0/0/0/2 down\n@40,lon1,Hu0/0/0/2 up", "CKT-102 10-40"),
        (EVENTS + "@10,lon1,BE1 down at far end\n@40,lon1,BE1 restored", "CKT-101 10-40"),
        (
            "Time,Device,Port,Description,State\n@10,lon1,BE1,BGP uplink,down\n@40,lon1,BE1,BGP uplink,up",
            "CKT-101 10-40",
        ),
        (
            "Time,Circuit,State,Details\n@10,CKT-101,down,to be restored by 11\n@40,CKT-101,up,",
            "CKT-101 10-40",
        ),
        (
            "Time,Circuit,Alarm,State\n@10,CKT-101,LOS,raised\n@11,CKT-101,Port failure,raised\n"
            "@20,CKT-101,LOS,cleared\n@40,CKT-101,Port failure,cleared",
            "CKT-101 10-40",
        ),
        ("Start,End,Circuit,Summary\n@10,@40,CKT-101,Rescheduled from Monday", "CKT-101 10-40"),
        ("Time,Switch,If,Link\n@10,lon1,BE1,down\n@40,lon1,BE1,up", "CKT-101 10-40"),
        (
            "Time,Device,Port,Event\n@10,lon1,BE1,ifDown\n@12,lon1,BE1,BFD session down\n"
            "@39,lon1,BE1,Interface came up\n@40,lon1,BE1,BFD session up",
            "CKT-101 10-40",
        ),
        ("Time,Device,Hardware,State\n@10,lon1,PSU 1,down", ""),
        (EVENTS + "@10,fra1,Node down due to power supply failure\n@40,fra1,Node down cleared", "fra1 10-40"),
    ],
)
def test_when_things_were_down(tmp_path, log, happened):
    assert outages_of(plan_of(tmp_path, log)) == happened


def test_a_duration_of_hours_or_of_minutes_is_refused(tmp_path):
    with pytest.raises(InputError, match="hours and minutes, or minutes and seconds"):
        plan_of(tmp_path, "Start,Duration,Circuit\n@10,0:30,CKT-101")


def test_columns_says_what_a_logs_words_mean(tmp_path):
    log, words = "Time,Circuit,Event\n@10,CKT-101,Weg\n@40,CKT-101,Da", {"Weg": "link_down", "Da": "up"}
    assert outages_of(plan_of(tmp_path, log, columns=words)) == "CKT-101 10-40"


@pytest.mark.parametrize(("states", "warns"), [("up up up down down up up", False), ("up down up", True)])
def test_a_first_up_ends_an_outage_unless_the_log_is_of_polls(tmp_path, states, warns):
    rows = (f"@{10 + at},lon1,BE1,{state}" for at, state in enumerate(states.split()))
    assert ("whose start the log lacks" in str(plan_of(tmp_path, PORTS + "\n".join(rows)).notes)) == warns


def test_a_link_is_down_exactly_while_either_end_says_so(tmp_path):
    rng = random.Random(1)
    for _ in range(30):
        rows, down = [], set()
        for port in ("lon1,BE1", "par1,ae1"):
            minutes = sorted(rng.sample(range(10, 58), 2 * rng.randint(1, 4)))
            for start, end in zip(minutes[::2], minutes[1::2], strict=True):
                rows += [f"@{start},{port},down"] * rng.randint(1, 2) + [f"@{end},{port},up"] * rng.randint(
                    1, 2
                )
                down.update(range(start, end))
        rng.shuffle(rows)
        found = re.findall(r" (\d+)-(\d+)", outages_of(plan_of(tmp_path, PORTS + "\n".join(rows))))
        assert [minute for start, end in found for minute in range(int(start), int(end))] == sorted(down)


def with_port(name):
    return CIRCUITS.replace("Bundle-Ether1", name)


@pytest.mark.parametrize(
    ("in_table", "in_log"),
    [
        ("BE1", "Bundle-Ether1"),
        ("GigabitEthernet0/1", "Gi0/1"),
        ("GigabitEthernet0/0/1", "GE0/0/1"),
        ("TenGigE0/1", "TenGigabitEthernet 0/1"),
        ("TwentyFiveGigE1/0/1", "TF1/0/1"),
        ("FourHundredGigE0/0/0/1", "FH0/0/0/1"),
        ("Port-Channel10", "po10"),
        ("Ethernet1/1", "Eth1/1"),
        ("Ethernet1/1", "e1/1"),
        ("100GE1/0/1", "100ge1/0/1"),
        ("lag-1", "LAG 1"),
        ("ae1.0", "ae1"),
        ("ae1.100", "ae1"),
        ("Bundle-Ether1.100", "BE1.100"),
        ("1/1/c1/1", "1/1/c1/1"),
    ],
)
def test_spellings_of_one_interface(tmp_path, in_table, in_log):
    log = f"{PORTS}@10,lon1,{in_log},down\n@40,lon1,{in_table},up"
    assert outages_of(plan_of(tmp_path, log, with_port(in_table))) == "CKT-101 10-40"


@pytest.mark.parametrize(
    ("in_table", "in_log"),
    [
        ("Bundle-Ether1", "BE11"),
        ("Bundle-Ether1", "Et1"),
        ("TenGigE0/1", "Gi0/1"),
        ("ae1.100", "ae1.200"),
        ("ae1.100", "ae1.0"),
        ("ae1", "ae1.32767"),
        ("et-0/0/1:0", "et-0/0/1:1"),
        ("Ethernet0", "Loopback0"),
    ],
)
def test_other_interfaces_fail_nothing(tmp_path, in_table, in_log):
    plan = plan_of(
        tmp_path, f"{PORTS}@10,lon1,{in_log},down\n@45,fra1,,down\n@50,fra1,,up", with_port(in_table)
    )
    assert outages_of(plan) == "fra1 45-50"
    assert any(isinstance(note, Caveat) and f"'lon1:{in_log}'" in note for note in plan.notes)


def test_a_port_takes_down_the_links_on_all_its_sub_interfaces(tmp_path):
    circuits = with_port("BE1.10").replace("HundredGigE0/0/0/2", "BE1.20")
    log = f"{PORTS}@10,lon1,BE1,down\n@20,lon1,BE1,up\n@30,lon1,BE1.20,down\n@40,lon1,BE1.20,up"
    assert outages_of(plan_of(tmp_path, log, circuits)) == "CKT-101 10-20, CKT-102 10-20, CKT-102 30-40"


def test_a_sub_interface_that_follows_its_port_changes_nothing(tmp_path):
    log = f"{PORTS}@10,lon1,BE1.7,down\n@10,lon1,BE1,down\n@40,lon1,BE1,up\n@45,lon1,BE1.7,up"
    assert outages_of(plan_of(tmp_path, log)) == "CKT-101 10-40"


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (
            EVENTS + "@10,lon1,Widget 3 failed",
            "log.csv:2: cannot tell whether 'Widget 3 failed' .* whole router",
        ),
        (EVENTS + "@10,lon1,Power failure", "cannot tell whether 'Power failure'"),
        (EVENTS + "@10,lon1,FPC 0 offline", "cannot tell whether 'FPC 0 offline'"),
        (EVENTS + "@10,lon1,Chassis failure: fan 2", "cannot tell whether 'Chassis failure: fan 2'"),
        ("Raised,Cleared,Device,Alarm\n@10,@40,lon1,Chassis alarm", "cannot tell whether 'Chassis alarm'"),
        ("Start,End,Circuit,Type\n@10,@40,CKT-101,Outage\n@10,@40,CKT-102,Hazard", "'Hazard' under 'Type'"),
        ("Start,End,Circuit,Notes\n@10,@40,CKT-101,Not service affecting", "'Notes' could change the answer"),
        ("Start,Mended,Circuit,Type\n@10,@40,CKT-101,Fibre cut", "'Mended' could change the answer"),
        (EVENTS + "@10,lon1,Peer router down", "cannot tell whether 'Peer router down'"),
        (EVENTS + "@10,lon1,linkDown", "is about a link, but the row names only a router"),
        (EVENTS + "@10,lon1,BE1 and Hu0/0/0/2 down", "cannot tell whether 'BE1 and Hu0/0/0/2 down'"),
        (EVENTS + "@10,lon1,down\n@20,lon1,wieder da", "log.csv:3: .* 'wieder da' means down or up"),
        (PORTS + "@10,lon1,BE1,down\n@20,lon1,BE1,wobbly", "log.csv:3: unknown state 'wobbly' under 'State'"),
        (PORTS + "@10,lon1,BE1,Active", "cannot tell whether 'Active' under 'State' means down or up"),
        (PORTS + "@10,lon1,BE1.7,down", "the sub-interface 'lon1:BE1.7' goes down while its port is up"),
        (PORTS + "@10,lon1,526,down\n@20,fra1,,down", "none has the interface 'lon1:526'"),
        (PORTS + "@10,lon1,TBC,down\n@20,fra1,,down", "none has the interface 'lon1:TBC'"),
        ("Time,Device,ifIndex,State\n@10,lon1,526,down", "'ifIndex' could change the answer"),
        ("Time,Device,ifAlias,State\n@10,lon1,to Paris,down", "'ifAlias' could change the answer"),
        ("Time,Device,Bauteil,State\n@10,lon1,Netzteil,down", "'Bauteil' could name a part of the router"),
        (
            "Time,Device,Peer,Port,State\n@10,lon1,par1,Te0/9,down",
            "which link between lon1 and par1 is 'Te0/9'",
        ),
        (
            EVENTS + "@10,lon1.a.net,down\n@20,lon1.lab.net,up",
            "both 'lon1.a.net' and 'lon1.lab.net' could be lon1",
        ),
        (
            TICKETS + "@10,@40,CKT-101,Storniert",
            r"unknown state 'Storniert' .* `columns: \{Status: ignore\}`",
        ),
        (TICKETS + "@10,TBC,CKT-101,Closed", "'Closed', but the row does not say when it ended"),
        ("Start,End,Circuit,Impact\n@10,@40,CKT-101,50 ms hit", "'50 ms hit' under 'Impact' is an outage"),
        (
            "Start,End,Circuit,Summary,SA\n@10,@40,CKT-101,Link down,no",
            "tells of an outage, but 'no' under 'SA'",
        ),
        ("Start,End,Circuit,Summary\n@10,@40,CKT-101,Link flapping", "cannot tell whether 'Link flapping'"),
        ("Start,End,Device,Cause\n@10,@40,lon1,Fan failure", "cannot tell whether 'Fan failure'"),
        (
            "Start,End,Device,Summary\n@10,@40,lon1,Site visit by Acme",
            "cannot tell whether 'Site visit by Acme'",
        ),
        ("Start,Duration,Circuit\n@10,30,CKT-101", r"no unit; .* `columns: \{Duration: duration_min\}`"),
        (
            "Start,End,Circuit,Valid\n@10,@40,CKT-101,yes\n@10,@40,CKT-102,no",
            "'Valid' could change the answer",
        ),
        ("Time,Device,State,Bearer\n@10,lon1,down,CKT-101", r"`columns: \{Bearer: link\}`"),
    ],
)
def test_what_cannot_be_told_is_refused(tmp_path, log, message):
    with pytest.raises(InputError, match=message):
        plan_of(tmp_path, log)


@pytest.mark.parametrize(
    ("log", "columns"),
    [
        ("Time,Bearer,State\n@10,CKT-101,down\n@40,CKT-101,up", {"Bearer": "id"}),
        ("Start,Duration,Circuit\n@10,30,CKT-101", {"Duration": "duration_min"}),
        ("Start,End,Circuit,Status\n@10,@40,CKT-101,Erledigt", {"Status": "ignore"}),
        (
            "Zeit;Gerät;Schnittstelle;Zustand\n@10;lon1;BE1;down\n@40;lon1;BE1;up",
            {"Zeit": "time", "Gerät": "node"},
        ),
    ],
)
def test_columns_settles_a_heading(tmp_path, log, columns):
    circuits = CIRCUITS.replace("Circuit ID", "Bearer") if "Bearer" in columns else CIRCUITS
    assert outages_of(plan_of(tmp_path, log, circuits, columns=columns)) == "CKT-101 10-40"


def test_one_of_two_parallel_links_must_be_named(tmp_path):
    circuits = CIRCUITS + "CKT-105,lon1,Bundle-Ether5,par1,ae5,100,10\n"
    log = "Start,End,A End,Z End,{}\n@10,@40,lon1,par1,{}"
    assert outages_of(plan_of(tmp_path, log.format("Z Port", "ae5"), circuits)) == "CKT-105 10-40"
    with pytest.raises(InputError, match="which link between lon1 and par1 is 'X-9'"):
        plan_of(tmp_path, log.format("Circuit", "X-9"), circuits)
    with pytest.raises(InputError, match="'Way' could name one of the links"):
        plan_of(tmp_path, log.format("Way", "northern"), circuits)
