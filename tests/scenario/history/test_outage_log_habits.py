"""Logs as different tools and people write them, each with what really happened."""

import csv
import io
import random

import pytest

from tests.scenario.history.outage_logs import outages_of, plan_of

LINK, BOTH = "CKT-101 10-40", "CKT-101 10-40, fra1 45-50"
LOGS = {
    "traps": (LINK, """
Received,Agent,Trap,ifIndex,ifDescr
@10,lon1,IF-MIB::linkDown,41,Bundle-Ether1
@12,lon1,SNMPv2-MIB::authenticationFailure,,
@40,lon1,IF-MIB::linkUp,41,Bundle-Ether1"""),
    "polled": (LINK, """
timestamp,sysName,ifName,ifAlias,ifAdminStatus,ifOperStatus
@05,par1,ae1,to lon1,1,1
@10,par1,ae1,to lon1,1,2
@25,par1,ae1,to lon1,1,7
@40,par1,ae1,to lon1,1,1"""),
    "ios-xr syslog": (LINK, """
Date,Host,Facility,Severity,Message
@10,lon1,local7,err,"%PKT_INFRA-LINK-3-UPDOWN : Interface Bundle-Ether1, changed state to Down"
@10,lon1,local7,notice,"%ROUTING-BGP-5-ADJCHANGE : neighbor 10.0.0.2 Down - Interface flap"
@20,lon1,local7,info,"%MGBL-CONFIG-6-DB_COMMIT : Configuration committed by user 'ops'"
@40,lon1,local7,err,"%PKT_INFRA-LINK-3-UPDOWN : Interface Bundle-Ether1, changed state to Up"
@42,lon1,local7,notice,"%ROUTING-BGP-5-ADJCHANGE : neighbor 10.0.0.2 Up\""""),
    "junos syslog": (LINK, """
_time,host,process,_raw
@10,par1,mib2d,"SNMP_TRAP_LINK_DOWN: ifIndex 526, ifAdminStatus up(1), ifOperStatus down(2), ifName ae1"
@15,par1,sshd,"SSHD_LOGIN_FAILED: Login failed for user 'admin' from host '192.0.2.9'"
@40,par1,mib2d,"SNMP_TRAP_LINK_UP: ifIndex 526, ifAdminStatus up(1), ifOperStatus up(1), ifName ae1\""""),
    "problems": (BOTH, """
Severity,Time,Recovery time,Status,Host,Problem,Duration,Ack
High,@45,@50,RESOLVED,fra1,Unavailable by ICMP ping,5m,No
Warning,@20,@30,RESOLVED,ams1,High CPU utilization (over 90% for 5m),10m,No
Average,@10,@40,RESOLVED,lon1,Interface BE1(core to par1): Link down,30m,Yes"""),
    "alarm history": (BOTH, """
Alarm ID,Severity,NE Name,Managed Object,Probable Cause,Raised,Cleared
9001,Critical,par1,ae1,Loss of signal,@10,@40
9002,Major,ams1,Fan Tray 2,Fan failure,@15,@55
9003,Critical,fra1,,Node unreachable,@45,@50"""),
    "raised and cleared": (LINK, """
Event Time;Node;Port;Alarm;Alarm State
@10;lon1;BE1;Link Down;Raised
@20;lon1;Hu0/0/0/2;Rx power low warning;Raised
@30;lon1;Hu0/0/0/2;Rx power low warning;Cleared
@40;lon1;BE1;Link Down;Cleared"""),
    "tickets": (LINK, """
Ticket,Circuit ID,Outage Start,Outage End,Status,Root Cause,Supplier
INC001,CKT-101,@10,@40,Closed,Fibre cut,Acme
INC002,CKT-102,@15,@20,Cancelled,Raised in error,Acme"""),
    "maintenance": (LINK, """
Change Ref,Circuit,Window Start,Window End,Service Affecting,Description
CHG01,CKT-101,@10,@40,Yes,Splice work
CHG02,CKT-103,@20,@50,No,Duct survey"""),
    "impact": (BOTH, """
Number,Configuration item,Begin,End,Type,Short description
OUT01,CKT-101,@10,@40,Outage,Digger through duct
OUT02,CKT-104,@20,@30,Degradation,CRC errors
OUT03,fra1,@45,@50,Outage,Router rebooted"""),
    "overlapping": (LINK, """
Ref\tA End\tZ End\tDown\tUp\tNotes
T1\tlon1\tpar1\t@10\t@30\tcarrier ticket
T2\tpar1\tlon1\t@20\t@40\tduplicate call from Paris"""),
    "minutes": (BOTH, """
Date,Start time,Minutes down,Affected,Engineer
20/11/2026,10:10,30,lon1 - par1,Kim
20/11/2026,10:45,5,fra1,Lee"""),
    "placeholders": ("CKT-101 10-40, fra1 45-", """
Opened,Closed,Router,Interface,Ticket status
@10,@40,lon1,BE1,Resolved
@45,TBC,fra1,N/A,In progress
TBC,TBC,ams1,Et3/1,Withdrawn"""),
    "host checks": ("fra1 45-50", """
time,host,service,state,output
@20,ams1,Disk space,CRITICAL,DISK CRITICAL - free space 2%
@30,ams1,Disk space,OK,DISK OK
@45,fra1,,DOWN,PING CRITICAL - Packet loss = 100%
@50,fra1,,UP,PING OK - Packet loss = 0%"""),
    "transitions": (LINK, """
When,Device,Intf,Old State,New State
@40,par1,ae1.0,down,up
@38,lon1,BE1,down,up
@10,lon1,BE1,up,down
@10,par1,ae1.0,up,down"""),
    "adjacencies": (LINK, """
Timestamp,Router,Protocol,Neighbor,State
@10,lon1,IS-IS,par1,Down
@15,lon1,BGP,ams1,Down
@25,lon1,BGP,ams1,Up
@40,lon1,IS-IS,par1,Up"""),
    "sentences": (BOTH, """
Event Time,Node,Event Type,Message
@10,lon1,Interface Down,lon1 - Bundle-Ether1 Down
@40,lon1,Interface Up,lon1 - Bundle-Ether1 Up
@45,fra1,Node Down,fra1 has stopped responding (Request Timed Out)
@50,fra1,Node Up,fra1 is responding again. Response time is 3 milliseconds."""),
    "components": (BOTH, """
Logged,Hostname,Component,Status
@10,lon1.core.example.net,Bundle-Ether1,Down
@12,ams1.core.example.net,PSU 2,Down
@40,lon1.core.example.net,Bundle-Ether1,Up
@45,fra1.core.example.net,Chassis,Down
@50,fra1.core.example.net,Chassis,Up"""),
    "from and to": ("CKT-101 10-40, CKT-102 10-40", """
Incident,Circuits,From,To,SA/NSA
77,"CKT-101, CKT-102",@10,@40,SA
78,CKT-104,@20,@30,NSA"""),
    "event browser": (BOTH, """
Node,AlertGroup,AlertKey,Summary,Severity,FirstOccurrence,LastOccurrence,Tally
lon1,Generic Link Status,Bundle-Ether1,Link Down ( Bundle-Ether1 ),5,@10,@10,1
lon1,Generic Link Status,Bundle-Ether1,Link Up ( Bundle-Ether1 ),1,@40,@40,1
fra1,Ping,,Node Down,5,@45,@45,1
fra1,Ping,,Node Up,1,@50,@50,1"""),
    "poller's event log": (BOTH, """
datetime,hostname,type,message,username
@10,par1,interface,ae1 ifOperStatus: up -> down,
@22,ams1,sensor,Temperature Inlet above threshold: 48 C,
@40,par1,interface,ae1 ifOperStatus: down -> up,
@45,fra1,down,Device status changed to Down from icmp check.,
@50,fra1,up,Device status changed to Up from icmp check.,"""),
    "alert rules": (BOTH, """
alertname,instance,ifName,startsAt,endsAt,severity
InterfaceDown,lon1,Bundle-Ether1,@10,@40,critical
BGPSessionDown,ams1,,@12,@30,warning
InstanceDown,fra1,,@45,@50,critical"""),
    "nx-os": ("CKT-102 10-40", """
Timestamp,Source,Text
@10,ams1,%ETHPORT-5-IF_DOWN_LINK_FAILURE: Interface Ethernet3/1 is down (Link failure)
@11,ams1,%ETHPORT-5-IF_DOWN_LINK_FAILURE: Interface Ethernet3/9 is down (Link failure)
@39,ams1,"%ETHPORT-5-SPEED: Interface Ethernet3/1, operational speed changed to 100 Gbps"
@40,ams1,%ETHPORT-5-IF_UP: Interface Ethernet3/1 is up in Layer3"""),
    "ios": ("CKT-103 10-41", """
Time,IP,Host,Message
@10,10.0.0.4,fra1,"%LINEPROTO-5-UPDOWN: Line protocol on Interface Te1/0/3, changed state to down"
@10,10.0.0.4,fra1,"124: *Nov 20 10:10:00.320: %LINK-3-UPDOWN: Interface Te1/0/3, changed state to down"
@10,10.0.0.4,fra1,"%OSPF-5-ADJCHG: Process 1, Nbr 1.0.0.2 on Te1/0/3 from FULL to DOWN, Neighbor Down"
@40,10.0.0.4,fra1,"%LINK-3-UPDOWN: Interface TenGigabitEthernet1/0/3, changed state to up"
@40,10.0.0.4,fra1,"%LINEPROTO-5-UPDOWN: Line protocol on Interface Te1/0/3, changed state to up"
@41,10.0.0.4,fra1,"%OSPF-5-ADJCHG: Process 1, Nbr 1.0.0.2 on Te1/0/3 from LOADING to FULL, Loading Done\""""),
    "trap numbers": (LINK, """
time,device,trap OID,ifName,ifOperStatus
@10,par1,.1.3.6.1.6.3.1.1.5.3,ae1,up(1)
@40,par1,.1.3.6.1.6.3.1.1.5.4,ae1,up(1)"""),
    "carrier's report": (LINK, """
Monthly service report

Fault Ref,Service ID,Fault Reported,Service Restored,Time to Repair,Fault Description,Resolution
F-1,CKT-101,@10,@40,0:30,Total loss of service,Fibre respliced"""),
    "planned works": (LINK, """
PW Number,Circuit Ref,Planned Start,Planned End,Actual Start,Actual End,State,Impact
PW1,CKT-101,@05,@55,@10,@40,Completed,Outage
PW2,CKT-102,@05,@55,,,Postponed,Outage
PW3,CKT-103,@05,@55,@06,@30,Completed,At risk"""),
    "downtime": (BOTH, """
Start,Downtime,Link,Router,Reason
@10,30m,CKT-101,-,Power failure at amplifier site
@45,5m,-,fra1,Software crash"""),
    "down time and up time": (LINK, """
S/N,Link Name,Down Time,Up Time,Total Duration,RFO
1,lon1 <> par1,@10,@40,00:30:00,Fiber cut at km 42"""),
    "split dates": (LINK, """
Start Date,Start Time,End Date,End Time,Circuit
2026-11-20,10:10,2026-11-20,10:40,CKT-101"""),
    "one cell": (LINK, """
Time,Object,Status
@10,lon1:BE1,DOWN
@40,lon1:BE1,UP"""),
    "optical": (LINK, """
Date/Time,NE,AID,Condition,Severity,SA/NSA
@10,par1,ae1,LOS,Critical,SA
@12,par1,FAN-1,EQPT,Minor,NSA
@40,par1,ae1,LOS,Cleared,SA"""),
    "both ends named": (LINK, """
Start (UTC),End (UTC),A Router,A Port,Z Router,Z Port,Priority
@10,@40,lon1,BE1,par1,ae1,P1"""),
    "categories": (BOTH, """
Timestamp,Device,Category,Entity,Transition
@10,lon1,Interface,BE1,DOWN
@11,lon1,Hardware,PS0,DOWN
@12,lon1,Routing,BGP 10.0.0.9,DOWN
@40,lon1,Interface,BE1,UP
@45,fra1,Reachability,fra1,DOWN
@50,fra1,Reachability,fra1,UP"""),
    "service desk": (BOTH, """
Key,Summary,Status,Created,Resolved,Outage start,Outage end,Affected CI,Assignee
NOC-1,London to Paris hard down,Done,@12,@58,@10,@40,CKT-101,Kim
NOC-2,fra1 unreachable,Done,@46,@59,@45,@50,fra1,Lee
NOC-3,Replace fan tray,Done,@01,@30,@20,@25,ams1,Lee"""),
    "flags": (LINK, """
ts,router,ifname,is_up
@10,lon1,BE1,false
@40,lon1,BE1,true"""),
    "closed alarms": (LINK, """
Time,Device,Port,Event,Status,Acknowledged by
@10,lon1,BE1,linkDown,Closed,kim
@40,lon1,BE1,linkUp,Closed,kim"""),
    "is-is": (LINK, """
Time,Host,Message
@10,par1,"RPD_ISIS_ADJDOWN: IS-IS lost L2 adjacency to lon1 on ae1.0, reason: Aged Out"
@10,lon1,"%ROUTING-ISIS-5-ADJCHANGE : Adjacency to par1 (Bundle-Ether1) (L2) Down, Holdtime expired"
@40,par1,RPD_ISIS_ADJUP: IS-IS new L2 adjacency to lon1 on ae1.0
@40,lon1,"%ROUTING-ISIS-5-ADJCHANGE : Adjacency to par1 (Bundle-Ether1) (L2) Up, New adjacency\""""),
    "diary": (BOTH, """
When,Where,What happened
@10,lon1,link to par1 went down
@20,ams1,PSU 1 failed
@40,lon1,link to par1 back up
@45,fra1,router crashed
@50,fra1,router back up"""),
}  # fmt: skip


@pytest.mark.parametrize("habit", LOGS)
def test_a_log_gives_what_happened(tmp_path, habit):
    happened, log = LOGS[habit]
    assert outages_of(plan_of(tmp_path, log)) == happened


@pytest.mark.parametrize("habit", LOGS)
def test_order_and_remarks_change_nothing(tmp_path, habit):
    happened, log = LOGS[habit]
    table = log.strip().split("\n\n")[-1]
    header, *rows = csv.reader(table.splitlines(), delimiter=max(",;\t", key=table.partition("\n")[0].count))
    rng, remarks = random.Random(habit), ["fan replaced", "BGP down too", "see INC7", "link was slow", ""]
    rng.shuffle(rows)
    rows = [[*header, "Remarks"], *([*row, rng.choice(remarks)] for row in rows)]
    order, shuffled = rng.sample(range(len(rows[0])), len(rows[0])), io.StringIO()
    csv.writer(shuffled).writerows([row[at] for at in order] for row in rows)
    assert outages_of(plan_of(tmp_path, shuffled.getvalue())) == happened
