"""A small backbone, and what a log does to it."""

import re

from emulator.scenario.loader import load

CIRCUITS = """\
Circuit ID,A-End Router,A-End Interface,Z-End Router,Z-End Interface,Capacity (Gbps),Metric
CKT-101,lon1,Bundle-Ether1,par1,ae1,100,10
CKT-102,lon1,HundredGigE0/0/0/2,ams1,Ethernet3/1,100,10
CKT-103,par1,xe-0/1/3,fra1,TenGigabitEthernet1/0/3,10,10
CKT-104,ams1,Port-Channel4,fra1,Port-channel4,20,10
"""
MINUTE = 60 * 10**9


def plan_of(tmp_path, log, circuits=CIRCUITS, names=(), **settings):
    """In the log, `@25` stands for a calendar time 25 minutes into the run."""
    dated = re.sub(r"@(\d\d)", r"2026-11-20 10:\1:00", log.lstrip("\n"))
    (tmp_path / "links.csv").write_text(circuits, "utf-8")
    (tmp_path / "log.csv").write_text(dated, "utf-8")
    history = {"start": "2026-11-20 10:00", "compress": 1, "names": dict(names)}
    files = {"topology": str(tmp_path / "links.csv"), "outages": str(tmp_path / "log.csv")}
    return load({**files, "traffic": [], "duration": "1h", "warmup": 0, "history": history, **settings})


def outages_of(plan):
    """As in `CKT-101 10-40, fra1 45-50`, in minutes. One that never ends lacks the second."""
    ids = {
        frozenset(plan.topology.nodes[end].name for end in (link.source, link.target)): link.id
        for link in plan.topology.links
    }
    outages = []
    for event in sorted(plan.scenario.events, key=lambda event: event.at):
        part = getattr(event, "fail", None) or getattr(event, "crash", None) or event.degrade
        name = ids[frozenset(part)] if isinstance(part, tuple) else part
        end = "" if event.lasts is None else f"{round((event.at + event.lasts) / MINUTE, 2):g}"
        left = f" at {event.bandwidth / 1e9:g}G" if hasattr(event, "degrade") else ""
        outages.append(f"{name} {round(event.at / MINUTE, 2):g}-{end}{left}")
    return ", ".join(outages)
