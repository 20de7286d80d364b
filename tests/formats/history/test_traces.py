"""Packet traces as tools export them. A `/` between spaces ends a line."""

import pytest

import emulator
from emulator.scenario.loader import load
from tests.helpers import scenario


def packets_of(table, **settings):
    given = scenario("A B 1", traffic=[{"trace": table.replace(" / ", "\n") + "\n"}], **settings)
    packets = load(given).demands[0].pairs
    return (
        round((packets.times[1] - packets.times[0]) / 1e6),
        packets.sources.tolist(),
        packets.amounts.tolist(),
    )


@pytest.mark.parametrize(
    "table",
    [
        "No.,Time,Source,Destination,Protocol,Length,Info / 1,0.0,A,B,TCP,1500,ACK / 2,0.25,B,A,DNS,64,",
        "frame.number,frame.time_relative,ip.src,ip.dst,frame.len / 1,0,A,B,1500 / 2,0.25,B,A,64",
        "frame.time_epoch\tip.src\tip.dst\tip.len / 1741946400.00\tA\tB\t1500 / 1741946400.25\tB\tA\t64",
        "ts,src_ip,dst_ip,src_port,dst_port,proto,len / 0,A,B,443,5001,6,1500 / 0.25,B,A,5001,443,6,64",
        "Timestamp;Sender;Receiver;Bytes / 2025-03-14 10:00:00,000;A;B;1500 / 2025-03-14 10:00:00,250;B;A;64",
        "time_us src dst pkt_size ttl / 0 A B 1500 64 / 250000 B A 64 58",
        "Date,Time,From,To,Size (B) / 2025-03-14,10:00:00.00,A,B,1500 / 2025-03-14,10:00:00.25,B,A,64",
        "time,src,dst,octets / 0,A,B,1500 / 0.25,B,A,64",
        "time,delta,src,dst,length / 0,0,A,B,1500 / 0.25,0.25,B,A,64",
        "time,src,dst,length,tcp.flags.syn,tcp.len / 0,A,B,1500,0,1460 / 0.25,B,A,64,1,0",
        "seq,sent_at,source,target,size,flow_id / 1,0,A,B,1500,7 / 2,0.25,B,A,64,8",
        "Time (ms),Src Addr,Dst Addr,Frame Length / 0,A,B,1500 / 250,B,A,64",
        "arrival_time,src,dst,size / 0,A,B,1500 / 0.25,B,A,64",
        "t,src,dst,size_kB / 0.25,B,A,0.064 / 0,A,B,1.5",
        "timestamp,saddr,daddr,total_length / 0,A,B,1500 / 0.25,B,A,64",
        ",time,source,destination,length,label / 0,0,A,B,1500,benign / 1,0.25,B,A,64,scan",
        "time,src,dst,wire_len,cap_len / 0,A,B,1500,96 / 0.25,B,A,64,64",
        "Lab capture /  / time,src,dst,size,DSCP,VLAN / 0,A,B,1500,EF,10 / 0.25,B,A,64,BE,20",
        "time,src,dst,bytes,packets / 0,A,B,1500,1 / 0.25,B,A,64,1",
        "_ws.col.Time,_ws.col.Source,_ws.col.Destination,_ws.col.Length / 0,A,B,1500 / 0.25,B,A,64",
    ],
)
def test_other_headings_and_habits(table):
    assert packets_of(table) == (250, [0, 1], [1500, 64])


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("time,src,dst,bytes,packets / 0,A,B,15000,10 / 0.25,B,A,64,1", ":2: .*several packets"),
        ("time,src,dst,Taille / 0,A,B,1500 / 0.25,B,A,64", "columns: {Taille: size}"),
        ("time,src,dst,ip.plen / 0,A,B,1500 / 0.25,B,A,64", "columns: {ip.plen: size}"),
        ("event,time,src,dst,size / +,0,A,B,1500 / r,0.25,A,B,1500", "columns: {event: ignore}"),
        ("time,src,dst,size,way / 0,A,B,1500,up / 0.25,A,B,64,down", "holds states"),
        ("time,src,dst,size,until / 0:00:00,A,B,1500,0:00:05 / 0:00:01,A,B,64,0:00:09", "holds times"),
    ],
)
def test_what_is_unclear_is_refused(table, cause):
    with pytest.raises(emulator.InputError, match=cause):
        packets_of(table)


def test_columns_settles_a_heading():
    table = "time,src,dst,Taille / 0,A,B,1500 / 0.25,B,A,64"
    assert packets_of(table, columns={"Taille": "size"}) == (250, [0, 1], [1500, 64])


@pytest.mark.parametrize(("second", "sent_ms"), [(0, [100, 900]), (1_700_000_000, [500, 1_300])])
def test_only_a_dated_trace_waits_for_the_warm_up(second, sent_ms):
    trace = f"time,source,target\n{second}.1,A,B\n{second}.9,A,B\n"
    plan = load(scenario("A B 1", traffic=[{"trace": trace}], warmup=0.5, duration=2))
    assert (plan.demands[0].pairs.times / 1e6).round().tolist() == sent_ms


@pytest.mark.parametrize(
    "entry",
    [{"trace": "time,src,dst\n0,A,A\n0.1,A,B\n"}, {"matrix": "src,dst,Mbps\nA,A,1\nA,B,1\n"}],
)
def test_traffic_from_a_node_to_itself_is_left_out_with_a_warning(entry):
    summary = emulator.run(scenario("A B 1", traffic=[entry], duration=0.2))
    assert sum("from a node to itself" in warning for warning in summary["warnings"]) == 1


@pytest.mark.parametrize(
    ("heading", "stem"),
    [
        ("time", "1700000000.000000"),
        ("time", "1700000000,000000"),
        ("time", "1700000000000000"),
        ("time_us", "1700000000000000."),
    ],
)
def test_a_count_since_1970_keeps_its_nanoseconds(heading, stem):
    trace = f"{heading};source;target\n{stem}001;A;B\n{stem}101;A;B\n{stem}790;A;B\n"
    assert load(scenario("A B 1", traffic=[{"trace": trace}])).demands[0].pairs.times.tolist() == [
        0,
        100,
        789,
    ]
