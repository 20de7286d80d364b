"""One network and its demands, as different operators would write them down."""

import random

import pytest

from emulator import InputError
from emulator.errors import Caveat
from emulator.scenario.loader import load

# Rows have bars between them. Every sheet means A-B of 200G at metric 10, and B-C of 100G at metric 20.
CIRCUITS = [
    "Circuit Ref,Node A,Node B,Bandwidth,IGP Metric,Carrier|X1,A,B,200G,10,Colt|X2,B,C,100G,20,Zayo",
    "Local Device,Local Intf,Remote Device,Remote Intf,Speed (Mbps),OSPF Cost"
    "|A,Po1,B,Po1,200000,10|B,Et1,C,Et1,100000,20",
    "A-End,Z-End,Size,Metric|A,B,2x100G,10|B,C,100GE,20",
    "A End;B End;Capacity Gbps;Metric;Lifecycle|A;B;200;10;Production|B;C;100;20;Production"
    "|A;C;TBC;TBC;On order",
    "src,dst,capacity_gbps,isis_metric,active|A,B,200,10,Y|B,C,100,20,Y|A,C,400,1,N",
    "From,To,Capacity (Gbps),Cost,Admin Status,Oper Status|A,B,200,10,up,up|B,C,100,20,up,up"
    "|A,C,400,1,up,down",
    "Router A,Router Z,Qty,Port Speed,Metric|A,B,2,100G,10|B,C,1,100G,20|TOTAL,,3,,",
    "A Router,A Port,Z Router,Z Port,Port-Channel,Speed,Metric"
    "|A,Hu0/0/0,B,Hu0/0/0,Po1,100G,10|A,Hu0/0/1,B,Hu0/0/1,Po1,100G,|B,Hu0/0/2,C,Hu0/0/0,,100G,20",
    "From,From Interface,To,To Interface,Circuit ID,Capacity,Metric"
    "|A,ae1,B,ae4,W1,100G,10|A,ae1,B,ae4,W2,100G,10|B,ae2,C,ae1,W3,100G,20",
    "From,Interface,To,Parent,Capacity (Gbps),Metric,State|A,ae1,B,ae1,200,10,Live|A,et-0/0/0,B,ae1,100,,Live"
    "|A,et-0/0/1,B,ae1,100,,Live|A,et-0/0/2,B,ae1,100,,Planned (Q3)|B,et-0/0/5,C,,100,20,Live",
    "#,Source,Destination,BW (Gbps),Weight,Monthly Cost (EUR),Contract End"
    "|1,A,B,200,10,4100,2028-01-31|2,B,C,100,20,2500,2027-06-30",
    "Site A,Site B,Capacity,Metric,Installed,Last Audit|A,B,200 Gb/s,10,03/04/2019,2025-01-05"
    "|B,C,100 Gb/s,20,11/10/2021,2025-02-07",
    "From,To,Capacity (Gbps),Metric,Peak Utilisation,Notes|A,B,200,10,41%,upgrade planned for Q3"
    "|B,C,100,20,12%,",
    "From,To,Capacity (Gbps),Metric,Decommissioned|A,B,200,10,|B,C,100,20,|A,C,10,1,x",
    "From,To,Capacity (Gbps),Port Speed (Gbps),Metric,TE Metric|A,B,200,400,10,7|B,C,100,100,20,9",
    "From,To,Waves,Wave Rate (Gbps),Total Capacity (Gbps),IS-IS|A,B,2,100,200,10|B,C,1,100,100,20",
    "Near End,Far End,Circuit Speed,Link Metric,Type,MTU|A,B,200G,10,DWDM,9000|B,C,100G,20,Dark fibre,9192",
    "From,To,Capacity (Gbps),Metric A-Z,Metric Z-A|A,B,200,10,10|B,C,100,20,20|A,C,100,16777215,16777215",
    "hostname_a,hostname_b,bandwidth_mbps,metric,enabled|A,B,200000,10,true|B,C,100000,20,true|A,C,1,1,false",
    "From,To,Capacity (Gbps),Metric,Service Status|A,B,200,10,IN SERVICE|A,B,100,10,Ceased 2024"
    "|B,C,100,20,IS",
    "Link Name,Head End,Tail End,Bandwidth (Gbit/s),IGP Cost,Protection,Region"
    "|L1,A,B,200,10,Unprotected,North|L2,B,C,100,20,1+1,South",
    "hostname,interface,neighbor,ifHighSpeed,isis_metric,ifOperStatus"
    "|A,ae1,B,200000,10,up|B,ae1,A,200000,10,up|B,ae2,C,100000,20,up|C,ae1,B,100000,20,up|A,ae2,C,1,1,down",
    "Trunk,Site A,Site B,No. of Links,Link Speed (Gbps),Total Capacity (Gbps),Metric"
    "|T1,A,B,2,100,200,10|T2,B,C,1,100,100,20",
    "Termination A,Termination Z,Port Speed,Commit Rate (Kbps),Metric,Tenant"
    "|A,B,400G,200000000,10,Core|B,C,100G,100000000,20,Metro",
    "Link,A,B,Gbps,Cost|L1,A,B,200,10|L2,B,C,100,20|North subtotal,,,300,",
    "From,To,Capacity,Metric,RFS Date,Cease Date|A,B,200G,10,2020-01-15,|B,C,100G,20,15/01/2021,"
    "|A,C,1G,1,2020-01-15,2024-06-30",
    "From,To,Current Capacity,Planned Capacity,Metric,In Service?|A,B,200G,400G,10,Y|B,C,100G,1T,20,Y",
    "From,To,Capacity,Metric,Contract termination|A,B,200G,10,2024-06-30|B,C,100G,20,2099-01-01",
    "u_a_end_device,u_z_end_device,u_bandwidth_mbps,u_igp_metric,install_status,assigned_to"
    "|A,B,200000,10,Installed,kim|B,C,100000,20,Installed,lee|A,C,1,1,Retired,kim",
    "A LOC,Z LOC,Size (Gbps),Free Gbps,Metric,Span Loss (dB),Latency SLA (ms)"
    "|A,B,200,9,10,21,5|B,C,100,7,20,18,9",
    "PoP,Far end,Line Rate,Qty,Metric,MRC|A,B,100GE,2,10,£9|B,C,100GE,1,20,£8|Total,,,3,,£17",
    "Von,Nach,Bandbreite,Metrik|A,B,200G,10|B,C,100G,20",
    "From,To,Capacity (Gbps),Metric,Year|A,B,200,10,2026|A,B,400,10,2030|B,C,100,20,2026",
    "From,To,Capacity (Gbps),Usable Capacity (Gbps),Metric|A,B,400,200,10|B,C,100,100,20",
    "From,To,Capacity (Gbps),Metric,Remarks|A,B,200,10,|B,C,100,20,|A,C,100,5,Decommissioned",
]
# Every sheet means that A sends 30G to B, and C 10G to A.
DEMANDS = [
    "Ingress,Egress,P95 (Mbps)|A,B,30000|C,A,10000",
    "Ingress PE,Egress PE,Traffic (Gbps),Customer|A,B,20,Bank|A,B,10,Shop|C,A,10,Bank",
    "Source,Destination,CoS,Rate|A,B,Gold,5G|A,B,Bronze,25G|C,A,Gold,10G",
    "LSP Name,Head End,Tail End,Bandwidth (Mbps),State|t1,A,B,30000,Up|t2,C,A,10000,Up|t3,B,C,5,Down",
    "From,To,Demand (Gbps),Status|A,B,30,Live|C,A,10,Live|A,C,100,Planned",
    "From,To,Busy Hour (Gbps)|A,B,30|C,A,10|Total,,40",
    "Interval,From,To,Gbps|2026-03-02 08:00,A,B,30|2026-03-02 08:00,C,A,10"
    "|2026-03-02 08:05,A,B,30|2026-03-02 08:05,C,A,10",
    "Sample,src,dst,mbps|08:00,A,B,30000|08:00,C,A,10000|09:00,A,B,30000|09:00,C,A,10000",
    "Measured,From,To,Demand (Gbps)|2026-03-02,A,B,30|2026-03-02,C,A,10",
    "Origin;Destination;Volume (Gbit/s);Comment|A;B;30,0;main|C;A;10,0;",
    "src_router,dst_router,avg_bps|A,B,3e10|C,A,1e10",
    "From,To,Peak (Gbps),Owner,Last updated|A,B,30,NOC,2026-01-02|C,A,10,Sales,2026-02-03",
    "Demand ID,From,To,Traffic,Unit|D1,A,B,30,Gbps|D2,C,A,10000,Mbps",
    "A End,Z End,Load (Gbps),Service,VRF|A,B,15,L3VPN,red|A,B,15,L3VPN,blue|C,A,10,Internet,",
    "No.,From Node,To Node,Throughput|1,A,B,30 Gbit/s|2,C,A,10 Gbit/s",
    "From,To,Demand (Gbps),Active|A,B,30,yes|C,A,10,yes|B,C,7,no",
    "Source Site,Dest Site,95th Percentile (Gbps)|A,B,30|C,A,10",
    "From,To,Offered Load (Gbps),Priority|A,B,30,High|C,A,10,Low",
    "A End,Z End,A->Z (Gbps),Z->A (Gbps)|A,B,30,0|A,C,0,10",
    "From \\ To (Gbps),A,B,C|A,-,30,-|B,-,-,-|C,10,-,-",
    "Exporter,Egress Router,bits_per_sec,Rate class|A,B,3e10,BE|C,A,1e10,EF",
    "From,To,Demand (Gbps),Scenario|A,B,30,Base|C,A,10,Base|A,B,60,High|C,A,20,High",
    "From,To,Average (Gbps),Peak (Gbps)|A,B,12,30|C,A,4,10",
    "From,To,Demand (Gbps),Growth|A,B,20,50%|C,A,10,0%",
]
# Every sheet means that B alone carries no passing traffic, and that there is no D.
ROUTERS = [
    "Router,Overload|A,no|B,yes|C,no",
    "Hostname,Overload Bit,Vendor,Model|A,,Cisco,8201|B,set,Juniper,PTX10001|C,,Nokia,7750",
    "Device,Role,Transit|A,PE,Y|B,RR,N|C,PE,Y",
    "Node,Site,Lat,Long,ISIS Overload|A,LON,51.5,-0.1,FALSE|B,PAR,48.9,2.4,TRUE|C,AMS,52.4,4.9,FALSE",
    "Name,Status,relays|A,Active,1|B,Active,0|C,Active,1|D,Planned,1",
    "Router Name;City;Country;OL|A;Oslo;NO;0|B;Lund;SE;1|C;Turku;FI;0",
    "id,relays,Loopback,ASN|A,true,10.0.0.1,65000|B,false,10.0.0.2,65000|C,true,10.0.0.3,65001",
    "Router,State,Overloaded|A,TX,n|B,CA,y|C,NY,n",
    "Router,In Service,Overload|A,yes,clear|B,yes,set|C,yes,clear|D,no,clear",
    "Device Name,Rack,Serial,Software,overload-bit|A,12,FX1,7.9.2,off|B,14,FX2,7.9.2,on|C,3,FX3,7.10.1,off",
    "Node Name,Type,Tier,Overload|A,core,1,-|B,edge,2,x|C,core,1,-",
    "Router,Commissioned,Overload|A,2019-04-01,N|B,2021-05-11,Y|C,2020-01-20,N",
    "Router,MTBF (h),MTTR (h),Transit|A,200000,4,yes|B,150000,8,no|C,200000,4,yes",
    "Routers of the core|Router,Address,Overload|A,1 High St,no|B,2 Low St,yes|C,3 Mid St,no",
    "Router,Lifecycle,Overload,Notes|A,Live,,|B,Live,Yes,until Friday|C,Live,,|D,Retired,,",
    "label,x,y,relay|A,0,0,yes|B,1,1,no|C,2,0,yes",
    "Router,Latitude (deg),Longitude (deg),IS-IS Overload Bit|A,1,2,0|B,3,4,1|C,5,6,0",
    "NodeID,Caption,Status,Overload|1,A,Up,no|2,B,Up,yes|3,C,Up,no|4,D,Staged,no",
    "Router,Stub|A,no|B,yes|C,no",
    "Router,Mode|A,Active|B,Drained|C,Active",
    "Router,No transit|A,|B,x|C,",
]
NETWORK = "From,To,Capacity (Gbps),Metric|A,B,200,10|B,C,100,20"


def planned(folder, links=NETWORK, demands=None, nodes=None):
    for name, text in {"l.csv": links, "d.csv": demands, "n.csv": nodes}.items():
        (folder / name).write_text((text or "").replace("|", "\n"))
    topology = {"source": folder / "l.csv", **({"node_table": folder / "n.csv"} if nodes else {})}
    return load({"topology": topology, "traffic": [{"matrix": folder / "d.csv"}] if demands else []})


def circuits(plan):
    names = [node.name for node in plan.topology.nodes]
    return sorted(
        (names[one.source], names[one.target], one.bandwidth, one.metric) for one in plan.topology.links
    )


def demand(plan):
    return round(plan.demands[0].traffic.rate * 8_000 / 1e9, 6)


def relays(plan):
    return {node.name: node.relays for node in plan.topology.nodes}


@pytest.mark.parametrize(
    ("table", "sheets", "meaning", "right"),
    [
        ("links", CIRCUITS, circuits, [("A", "B", 2e11, 10), ("B", "C", 1e11, 20)]),
        ("demands", DEMANDS, demand, 40),
        ("nodes", ROUTERS, relays, {"A": True, "B": False, "C": True}),
    ],
    ids=["links", "demands", "nodes"],
)
def test_each_sheet_is_right_or_refused_and_most_are_right(tmp_path, table, sheets, meaning, right):
    refused = []
    for sheet in sheets:
        try:
            assert meaning(planned(tmp_path, **{table: sheet})) == right, sheet
        except InputError as error:
            refused.append(f"{sheet}: {error.cause}")
    assert len(refused) <= len(sheets) / 5, refused


@pytest.mark.parametrize(
    ("table", "sheet", "cause"),
    [
        ("links", "From,To,Capacity,Order Status|A,B,1G,Delivered|B,C,1G,In Progress", "'In Progress'"),
        ("links", "Id,From,To,Capacity,Type|1,A,B,2G,LAG|2,A,B,1G,LAG member|3,B,C,1G,Wave", "LAG member"),
        ("links", "From,To,Capacity,Protection|A,B,1G,Working|A,B,1G,Protect|B,C,1G,", "Protect"),
        ("links", "Circuit,From,To,Status|C1,A,B,Live|C7 (ceased),B,C,Live", "not in service"),
        ("links", "From,To,Status,Notes|A,B,Live,|B,C,Live,decommissioned", "holds states"),
        ("links", "From,To,Capacity,Notes|A,B,1G,|B,C,1G,ceased the old wave", "holds states"),
        ("links", "From,To,Capacity|A,B,1G|Wish list,,|B,C,1G", "l.csv:3: .*{Wish list: in_service}"),
        ("links", "From,To,Capacity|A,B,1G|Live 2028,,|B,C,1G", "if it heads the rows below"),
        ("links", "From,To,Capacity|North,B,1G|North,,|B,C,1G", "has no target"),
        ("links", "From,To,Capacity|A,B,1G|Planned,,|A,C,1G|North,,|B,C,1G", "is part of 'Planned'"),
        ("links", "From,To,Capacity|A,B,1G|Planned,,|A,C,1G|Later,,|B,C,1G", "'Later' is in service"),
        ("links", "From,To,Capacity|A,B,1G|Planned,,|A,C,1G|,,|B,C,1G", "l.csv:6: .*holds for this row"),
        ("links", "From,To,Status|A,B,Live|Planned,,|B,C,Live", "holds for this row"),
        ("links", "Planned|From,To,Capacity|A,C,1G|Live,,|A,B,1G|B,C,1G", "rows above 'Live'"),
        ("links", "Circuit,From,To,Capacity|C1,A,B,1G|C2,B,TBC,1G", "'TBC' for an end"),
        ("links", "Circuit,From,To,Capacity|C1,A,B,1G|C2,n/a,n/a,1G", "'n/a' for an end"),
        ("links", "Span,Capacity|A - B,1G|B - C,1G|A - B backup,1G", "no column gives the source"),
        ("links", "Span,Capacity|A-1-B,1G|B-C,1G", "no column gives the source"),
        ("links", "Span,Capacity|CKT-A,1G|CKT-B,1G", "no column gives the source"),
        ("links", "Span,Route,Capacity|A-B,A-C,1G|B-C,C-B,1G", "no column gives the source"),
        ("links", 'From,To,Capacity (Gbps)|A,B,"100,000"|B,C,"10,000"', "could be 100.000 or 100000"),
        ("links", "From;To;Capacity (Mbps)|A;B;100,000|B;C;10,000", "could be 100.000 or 100000"),
        ("demands", 'From,To,Mbps|A,B,"12,000"|C,A,"1,234"', "could be 12.000 or 12000"),
        ("links", "Line name, From site, Other site|x 1, A, B|x 2, B, C", "among 'Line name', 'From site'"),
        ("links", "Line name,Leaves from,Other site|x 1,A,B|x 2,B,C", "among 'Line name', 'Leaves from'"),
        ("links", "From,To,Valid|A,B,11/Mar/24|B,C,12/Mar/24", "holds times"),
        (
            "demands",
            "From,To,Avg Gbps,Peak Gbps|A,B,1,2",
            "{Avg Gbps: ignore}.*{Avg Gbps: demand, Peak Gbps: ig",
        ),
        ("links", "From,To,Capacity,Comment|A,B,100G,policed to 20G|B,C,1G,", "policed"),
        ("nodes", "Router,Remarks|A,|B,powered off on Monday", "n.csv:3: .*holds states"),
        ("links", "From,To,Capacity,Role|A,B,1G,Core|B,C,1G,Cold spare", "Cold spare"),
        ("links", "From,To,Capacity,Notes|A,B,1G,|B,C,2x1G,one leg faulty", "l.csv:3: .*one leg faulty"),
        ("nodes", "Router,Notes|A,|B,overload bit set", "overload bit"),
        ("nodes", "NodeID,Descr,Status|1,A,Up|2,B,Down", "no link names any node"),
        ("demands", "From,To,Service,Gbps|A,B,VPN,1|A,B,Web,2|A,B,All services,3", "All services"),
        ("links", "From,To,Capacity,Billing status|A,B,1G,Active|B,C,1G,On hold", "holds states"),
        ("links", 'From,To,Capacity,Remarks|A,B,1G,|B,C,1G,"new wave, not yet live"', "holds states"),
        ("links", "From,To,Capacity,RFS|A,B,1G,2020-01-01|B,C,1G,2099-01-01", "'2099-01-01' under 'RFS'"),
        ("links", "From,To,BW|A,B,10000000|B,C,10000000", "too large for Mininet"),
        ("links", "From,To,Capacity|A,B,100000|B,C,100000", "'Capacity' has no unit"),
        ("links", "From,To,Members,Speed,Total capacity|A,B,2,10G,30G|B,C,1,1G,1G", "could be|come to 20"),
        ("links", "From,To,LAG,Capacity,Duct|A,B,ae1,1G,d1|A,B,ae1,1G,d2|B,C,,1G,", "different risk groups"),
        ("links", "From,From Port,To,Capacity|A,xe-0/0,B,1G|A,xe-0/0,B,1G|B,xe-0/1,C,1G", "listed again"),
        ("links", "From,To,Metric A-Z,Metric Z-A|A,B,1,16777215|B,C,1,1", "only one direction"),
        ("links", "Circuit,From,To,Capacity|C1,A,B,1G|C2,B,C,1G|C1,A,B,1G", "l.csv:4: 'C1' is listed again"),
        ("links", "Name,From,To,Capacity|C1,A,B,1G|C2,B,C,1G|C1,A,B,1G", "C1"),
        ("links", "From,To,Capacity|A,B,1G|B,C,1G||The second is not built yet", "l.csv:5"),
        ("demands", "Flow,Gbps|A <-> B,1|C <-> A,1", "no column gives the source"),
        ("links", "From,To,Capacity,TE Metric|A,B,1G,5|B,C,1G,7", "'TE Metric' could change the answer"),
        ("demands", "From,To,Gbps,Quantity|A,B,1,2|C,A,1,2", "'Quantity' could change the answer"),
        ("demands", "From,To,Gbps,Exported|A,B,1,2026-01-01|A,B,1,2026-01-02", "at several times"),
    ],
)
def test_what_could_be_read_in_two_ways_is_refused(tmp_path, table, sheet, cause):
    with pytest.raises(InputError, match=cause):
        planned(tmp_path, **{"demands": DEMANDS[0], table: sheet})


@pytest.mark.parametrize(
    "sheet",
    [
        "Span,Capacity,Metric|A <> B,200G,10|B <> C,100G,20",
        "Circuit ID,Route,Capacity,Metric|CKT-1,A - B,200G,10|CKT-2,B - C,100G,20",
        "Link,Capacity,Metric|A->B,200G,10|B->C,100G,20|Planned,,|A->C,1G,1",
        "Capacity,Metric,Link|200G,10,A-B|100G,20,B-C",
        "Id,From,To,Capacity,Metric|Core links,,,,|1,A,B,200G,10|Metro North,,,,|2,B,C,100G,20",
        "From,To,Capacity,Metric|ON ORDER,,,|A,C,1G,1|,,,|Circuits in service,,,|A,B,200G,10|B,C,100G,20",
        "From,To,Capacity,Metric|A,B,200G,10|B,C,100G,20|,,,|Future builds,,,|A,C,1G,1"
        "|Out of service,,,|A,D,,",
        "Trunk,From,To,Capacity,Metric,Status|T1,A,B,200G,10,IS|T2,B,C,100G,20,IS|Spare,n/a,n/a,,,",
        'From,To,Capacity (Mbps),Metric|A,B,"200,000",10|B,C,"100,000",20',
        "Circuit,From,To,Capacity,Metric|C1,A,B,200G,10|C2,B,C,100G,20|C3 (ceased),A,C,1G,1",
        "From,To,Capacity,Metric,Notes|A,B,200G,10,|B,C,100G,20,|A,C,1G,1,Ceased Jan 2024"
        "|A,D,1G,1,not yet live",
        "Name,Parent,From,To,Capacity,Metric|X,,A,B,200G,10|X/1,X,A,B,100G,|X/2,X,A,B,100G,|Y,,B,C,100G,20",
        "# from to capacity metric|A B 200G 10|B C 100G 20",
        "# from to capacity metric|1 A B 200G 10|2 B C 100G 20",
    ],
)
def test_a_habit_that_needs_no_guess_is_understood(tmp_path, sheet):
    assert circuits(planned(tmp_path, sheet)) == [("A", "B", 2e11, 10), ("B", "C", 1e11, 20)]


@pytest.mark.parametrize(
    "sheet",
    [
        "Router,Overload|Core routers,|A,|B,yes|C,|Decommissioned,|D,no",
        "Router,Overload,Remarks|A,,|B,yes,|C,,|D,,powered off",
        "No.,Router name,Overload|1,A,no|2,B,yes|3,C,no",
        "Site code,Site name,Transit|A,Aa,yes|B,Bb,no|C,Cc,yes",
        "Router ID,Router Name,OL bit set?|10.0.0.1,A,N|10.0.0.2,B,Y|10.0.0.3,C,N",
        "Name,IsOverloaded|A,False|B,True|C,False",
        "HOST,Transit allowed|A,Yes|B,No|C,Yes",
        "# name lat lon relays|A 1 2 yes|B 3 4 no|C 5 6 yes",
    ],
)
def test_such_habits_in_a_table_of_nodes(tmp_path, sheet):
    assert relays(planned(tmp_path, nodes=sheet)) == {"A": True, "B": False, "C": True}


@pytest.mark.parametrize(
    "sheet",
    [
        "From,To,Gbps|Voice,,|A,B,30|Internet,,|C,A,10|Planned,,|B,C,5",
        'From,To,Mbps|A,B,"39,000"|C,A,"1,000"',
        'From,To,Mbps|A,B,"39,150"|C,A,850',
        "Flow,Traffic (Gbps)|A -> B,30|C->A,10",
        "From,To,Gbps,Include?|A,B,40,Yes|C,A,5,No|Note: as in the design document",
        'From,To,Required bandwidth (Gbps)|A,B,30|"""",C,10',
        "from,to,demand.Gbps,is_active|A,B,40,t|C,A,5,f",
        "From,To,Throughput|A,B,39.15G|C,A,850M",
        "From,To,Traffic (Gbps)|A,B,39.15|C,A,850M",
        "From,To,Busy-hour load (Gbps)|A,B,30|C,A,10||As measured in the first week",
    ],
)
def test_such_habits_in_a_table_of_demands(tmp_path, sheet):
    assert demand(planned(tmp_path, demands=sheet)) == 40


def test_the_user_says_what_a_section_is(tmp_path):
    (tmp_path / "l.csv").write_text("From,To\nA,B\nWish list,\nA,C\nScotland,\nB,D\n")
    columns = {"Wish list": "out_of_service", "Scotland": "in_service"}
    plan = load({"topology": tmp_path / "l.csv", "columns": columns})
    assert [link.id for link in plan.topology.links] == ["A-B", "B-D"]


@pytest.mark.parametrize(
    ("sheet", "ids"),
    [
        ("ID,Circuit ID,From,To|1,C1,A,B|2,C2,B,C", ["C1", "C2"]),
        ("ID,Circuit ID,From,To|1,C1,A,B|2,C1,B,C", ["1", "2"]),
        ("ID,Circuit ID,From,To|L1,C1,A,B|L2,C2,B,C", ["L1", "L2"]),
        ("Name,From,To|C1,A,B|C2,A,B", ["C1", "C2"]),
        ("Name,From,To|A,A,B|B,B,C", ["A-B", "B-C"]),
        ("Name,From,To|wave,A,B|wave,B,C", ["A-B", "B-C"]),
    ],
)
def test_links_go_by_the_names_that_people_know(tmp_path, sheet, ids):
    assert [link.id for link in planned(tmp_path, sheet).topology.links] == ids


@pytest.mark.parametrize(
    "top", ["To \\ From (Gbps),A,B", "Gbit/s; rows are destinations|,A,B", "Destination (rows) in Gbps,A,B"]
)
def test_a_square_table_may_have_a_row_for_each_destination(tmp_path, top):
    plan = planned(tmp_path, demands=f"{top}|A,0,0|B,40,0")
    rows = plan.scenario.traffic[0].rows
    assert (rows.sources.tolist(), rows.destinations.tolist(), demand(plan)) == ([0], [1], 40)


HARMLESS = {
    "Remarks": ["", "see ticket 12", "moved in 2024", "ask Planning"],
    "Supplier": ["Colt", "Zayo", "Lumen"],
    "Price (GBP)": ["1200", "800.5", "15000"],
    "Last checked": ["2026-01-02", "2025-11-30"],
    "Rack": ["1", "12", "7"],
}
TELLING = [
    ("In service", "Planned"),
    ("Live", "Decommissioned"),
    ("up", "down"),
    ("yes", "no"),
    ("2026-03-02 08:00", "2026-03-02 09:00"),
    ("1 Mar 2026", "1 Apr 2031"),
    ("Q1 2026", "Q3 2028"),
]


def random_tables(rng):
    ends = [(a, b) for a in "ABCDE" for b in "ABCDE" if a < b]
    links = [[*pair, rng.choice([10, 100]), rng.randint(1, 9)] for pair in ends + rng.choices(ends, k=4)]
    demands = [[*rng.sample("ABCDE", 2), rng.randint(1, 9)] for _ in range(12)]
    return {
        "links": [["From", "To", "Capacity (Gbps)", "Metric"], *links],
        "demands": [["From", "To", "Demand (Gbps)"], *demands],
    }


def outcome(folder, tables):
    texts = {name: "|".join(",".join(map(str, row)) for row in rows) for name, rows in tables.items()}
    plan = planned(folder, **texts)
    rows, names = plan.scenario.traffic[0].rows, [node.name for node in plan.topology.nodes]
    sent = zip(rows.times, rows.sources, rows.destinations, rows.amounts, strict=True)
    ignored = [note for note in plan.notes if isinstance(note, Caveat) and "ignored" in note]
    return circuits(plan), sorted((at, names[a], names[b], bits) for at, a, b, bits in sent), ignored


@pytest.mark.parametrize("seed", range(20))
def test_harmless_columns_and_the_order_of_rows_and_columns_change_nothing(tmp_path, seed):
    rng = random.Random(seed)
    tables, changed = random_tables(rng), {}
    for name, (header, *rows) in tables.items():
        added = rng.sample(sorted(HARMLESS), 2)
        rows = [[*row, *(rng.choice(HARMLESS[one]) for one in added)] for row in rng.sample(rows, len(rows))]
        order = rng.sample(range(len(rows[0])), len(rows[0]))
        changed[name] = [[row[at] for at in order] for row in [header + added, *rows]]
    assert outcome(tmp_path, changed) == outcome(tmp_path, tables)


@pytest.mark.parametrize("seed", range(60))
def test_a_column_of_states_or_times_is_never_passed_over(tmp_path, seed):
    rng = random.Random(seed)
    tables, name, values = random_tables(rng), rng.choice(["links", "demands"]), rng.choice(TELLING)
    heading = rng.choice(["Status", "Stage", "Flag", "Window", "Zustand", "", "Valid", "col7"])
    header, *rows = tables[name]
    marked = [[*header, heading], *([*row, values[at % 2]] for at, row in enumerate(rows))]
    before = outcome(tmp_path, tables)
    try:
        assert outcome(tmp_path, tables | {name: marked})[:2] != before[:2]
    except InputError as error:
        assert "`columns: {" in error.cause


def test_a_cost_beside_a_currency_is_a_price(tmp_path):
    (link,) = planned(tmp_path, "From,To,Capacity,Cost,Currency|A,B,1G,1500,GBP").topology.links
    assert (link.metric, link.latency_origin) == (None, "default")


def test_a_comment_that_may_head_planned_rows_is_refused(tmp_path):
    sheet = tmp_path / "links.csv"
    sheet.write_text("From,To,Capacity\nA,B,10G\n# Planned circuits\nA,C,10G\n")
    with pytest.raises(InputError, match=r"links.csv:3: '# Planned circuits' may head the rows below"):
        load(sheet)
    sheet.write_text("From,To,Capacity\nA,B,10G\n# Core\nB,C,10G\n# Planned\n# A,C,10G\n")
    assert len(load(sheet).topology.links) == 2


@pytest.mark.parametrize(("unit", "packets"), [("Mbps", 100), ("bps", 100), ("kpps", 800_000)])
def test_a_unit_does_not_scale_an_amount_that_has_its_own_prefix(unit, packets):
    links = {"links": [{"from": "A", "to": "B"}]}
    plan = load({"topology": links, "traffic": [{"matrix": "From,To,Demand\nA,B,800k\n", "unit": unit}]})
    assert plan.demands[0].traffic.rate == pytest.approx(packets)


@pytest.mark.parametrize(
    "sheet",
    [
        "Router,Latitude (°N),Longitude (°E)|A,51.5,-0.1|B,53.5,-2.2",
        "Router,Latitude,Longitude|A,51.5 N,0.1 W|B,53.5°N,2.2°W",
        "Router,Latitude,Longitude|A,51°30'N,0°6'W|B,53°30'N,2°12'W",
        'Router,GPS|A,"51.5, -0.1"|B,"53.5, -2.2"',
    ],
)
def test_routers_places_are_read(tmp_path, sheet):
    nodes = planned(tmp_path, "From,To|A,B", nodes=sheet).topology.nodes
    assert [node.position for node in nodes] == [(-0.1, 51.5), (-2.2, 53.5)]


@pytest.mark.parametrize(
    ("place", "cause"), [("51.5 N,-0.1 W", "both negative and W"), ("0.1 W,51.5 N", "is in degrees")]
)
def test_a_routers_hemisphere_must_fit_its_sign_and_its_column(tmp_path, place, cause):
    with pytest.raises(InputError, match=cause):
        planned(tmp_path, "From,To|A,B", nodes=f"Router,Latitude,Longitude|A,{place}|B,53.5,-2.2")


def test_a_pair_of_angles_in_no_stated_order_is_refused_until_it_has_one(tmp_path):
    with pytest.raises(InputError, match="which number under 'Coordinates' is the latitude"):
        planned(tmp_path, "From,To|A,B", nodes='Router,Coordinates|A,"51.5, -0.1"|B,"53.5, -2.2"')
    topology = {"source": tmp_path / "l.csv", "node_table": tmp_path / "n.csv"}
    plan = load({"topology": topology, "columns": {"Coordinates": "lat_lon"}})
    assert plan.topology.nodes[0].position == (-0.1, 51.5)


def test_a_row_of_totals_among_sizes_is_skipped():
    entry = {"from": "0", "to": "1", "tcp": "cubic", "rate": 1}
    plans = [
        load(
            {
                "topology": "ring:nodes=3",
                "traffic": [entry | {"bytes": {"table": f"Size,Count\n1 kB,3\n5 kB,1\n{last}"}}],
            }
        )
        for last in ("", "Total,4\n")
    ]
    assert plans[0].scenario.traffic == plans[1].scenario.traffic
