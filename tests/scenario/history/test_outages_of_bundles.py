import pytest

import emulator
from emulator import InputError
from tests.scenario.history.outage_logs import outages_of, plan_of

CIRCUITS = """\
Circuit ID,A-End Router,A-End Interface,Z-End Router,Z-End Interface,LAG,Capacity (Gbps),Status
W-1,lon1,et-0/0/1,par1,et-0/0/1,ae1,100,In service
W-2,lon1,et-0/0/2,par1,et-0/0/2,ae1,100,In service
W-3,lon1,xe-0/0/3,par1,xe-0/0/3,ae1,10,In service
W-4,lon1,et-0/0/4,par1,et-0/0/4,ae1,100,Planned
W-5,lon1,et-0/0/5,ams1,et-0/0/5,,100,In service
W-6,par1,et-0/0/6,ams1,et-0/0/6,,100,Planned
"""
TICKETS, PORTS = "Start,End,Circuit\n", "Time,Device,Interface,State\n"


@pytest.mark.parametrize(
    ("log", "happened"),
    [
        (TICKETS + "@10,@40,W-3", "lon1-par1 10-40 at 200G"),
        (
            TICKETS + "@10,@40,W-1\n@20,@50,w-2\n@25,@30,W-3",
            "lon1-par1 10-20 at 110G, lon1-par1 20-25 at 10G, lon1-par1 25-30, "
            "lon1-par1 30-40 at 10G, lon1-par1 40-50 at 110G",
        ),
        (
            PORTS
            + "@10,lon1,et-0/0/1,down\n@10,par1,et-0/0/1,down\n@20,lon1,et-0/0/1,up\n@40,par1,et-0/0/1,up",
            "lon1-par1 10-40 at 110G",
        ),
        (PORTS + "@10,lon1,et-0/0/1,down", "lon1-par1 10- at 110G"),
        (PORTS + "@10,lon1,ae1,down\n@40,lon1,ae1,up", "lon1-par1 10-40"),
        ("Start,End,Link,Device,Port\n@10,@40,lon1-par1,lon1,et-0/0/2", "lon1-par1 10-40 at 110G"),
    ],
)
def test_a_bundle_has_the_bandwidth_of_its_members_that_are_up(tmp_path, log, happened):
    assert outages_of(plan_of(tmp_path, log, CIRCUITS)) == happened


def test_a_lost_member_overloads_its_bundle(tmp_path):
    (tmp_path / "links.csv").write_text(CIRCUITS)
    given = {
        "topology": {"source": str(tmp_path / "links.csv"), "scale_bandwidth": 1e-4},
        "traffic": [{"from": "lon1", "to": "par1", "rate": "15Mbps", "arrivals": "constant"}],
        "outages": "start,end,circuit\n2,8,W-1\n",
        "router": "link-state",
        "duration": 10,
        "warmup": 0,
    }
    summary = emulator.run(given, out=tmp_path / "run")
    # For 6 s of 10, 11 Mbit/s are left for 15.
    assert summary["loss"] == pytest.approx(0.6 * 4 / 15, abs=0.01)
    assert emulator.run(tmp_path / "run")["digest"] == summary["digest"]


@pytest.mark.parametrize(
    "log",
    [
        TICKETS + "@10,@40,W-4",
        TICKETS + "@10,@40,W-6",
        TICKETS + "@10,@40,par1 - ams1",
        "Start,End,A End,Z End\n@10,@40,ams1,par1",
        PORTS + "@10,par1,et-0/0/4,down",
    ],
)
def test_a_row_about_a_planned_circuit_is_passed_over(tmp_path, log):
    plan = plan_of(tmp_path, log, CIRCUITS)
    assert outages_of(plan) == ""
    assert any("links that are not in service: 1" in note for note in plan.notes)


def test_an_unknown_circuit_is_not_taken_for_the_whole_bundle(tmp_path):
    with pytest.raises(InputError, match="which link between lon1 and par1 is 'W-9'"):
        plan_of(tmp_path, "Start,End,Circuit,A End,Z End\n@10,@40,W-9,lon1,par1", CIRCUITS)


@pytest.mark.parametrize(("named", "left"), [("W-1", " at 110G"), ("lon1-par1", "")])
def test_a_remark_on_one_member_is_warned_of_unless_the_row_names_it(tmp_path, named, left):
    plan = plan_of(tmp_path, f"Start,End,Circuit,Notes\n@10,@40,{named},one of three members down", CIRCUITS)
    assert outages_of(plan) == f"lon1-par1 10-40{left}"
    assert any("partial outage" in note for note in plan.notes) == (not left)
