"""Exports of ticket systems and monitors, and sheets kept by hand, each with what really happened."""

# ruff: noqa: E501

import pytest

from emulator import InputError
from emulator.scenario.loader import load
from tests.scenario.history.outage_logs import outages_of, plan_of

LINK, BOTH = "CKT-101 10-40", "CKT-101 10-40, fra1 45-50"
EXPORTS = {
    "servicenow incidents": (BOTH, """
number,opened_at,short_description,priority,state,category,cmdb_ci,resolved_at,close_code,close_notes
INC0010001,@10,Circuit hard down,1 - Critical,Closed,Network,CKT-101,@40,Solved (Permanently),Fibre respliced
INC0010002,@15,Need a copy of the invoice,4 - Low,Closed,Inquiry / Help,CKT-102,@25,Solved (Permanently),Sent
INC0010003,@45,Router unreachable,1 - Critical,Resolved,Network,fra1,@50,Solved (Work Around),PSU reseated"""),
    "servicenow outages": (LINK, """
Number,Configuration item,Type,Begin,End,Duration,Task number
OUT0001001,CKT-101,Outage,@10,@40,30 Minutes,INC0010001
OUT0001002,CKT-103,Degradation,@20,@50,30 Minutes,INC0010007"""),
    "servicenow changes": (LINK, """
Number,Short description,Configuration item,State,Actual start date,Actual end date,Close code,Outage
CHG0030001,Carrier moves the fibre,CKT-101,Closed,@10,@40,Successful,true
CHG0030002,Relabel patch panel,CKT-102,Closed,@20,@30,Successful,false"""),
    "jira": (LINK, """
Issue Type,Issue key,Issue id,Summary,Status,Resolution,Created,Resolved,Custom field (Circuit)
Incident,NOC-41,10041,London to Paris is down,Done,Done,20/Nov/26 10:10 AM,20/Nov/26 10:40 AM,CKT-101
Incident,NOC-42,10042,Link down,Done,Duplicate,20/Nov/26 10:12 AM,20/Nov/26 10:55 AM,CKT-101
Service Request,NOC-43,10043,Order a cross connect,Done,Done,20/Nov/26 10:20 AM,20/Nov/26 10:30 AM,CKT-104"""),
    "jira service desk": (BOTH, """
Key,Summary,Component/s,Priority,Status,Outage start,Outage end,Reporter
OPS-7,Digger through the duct near Calais,CKT-101,Highest,Resolved,@10,@40,amy
OPS-9,fra1 crashed,fra1,High,Closed,@45,@50,raj"""),
    "zabbix problems": (BOTH, """
"Severity","Time","Recovery time","Status","Host","Problem","Duration","Ack","Actions","Tags"
"Average","@10","@40","RESOLVED","par1","Juniper: Interface ae1(lon1): Link down","30m","No","Messages (1)","scope: availability"
"Information","@12","@17","RESOLVED","ams1","Interface Ethernet3/1(): Ethernet has changed to lower speed than it was before","5m","No","","scope: performance"
"High","@45","@50","RESOLVED","fra1","Cisco IOS: Unavailable by ICMP ping","5m","Yes","","scope: availability\""""),
    "zabbix events": ("fra1 45-50", """
eventid,clock,host,name,value
901,1795171500,fra1,Unavailable by ICMP ping,PROBLEM
907,1795171800,fra1,Unavailable by ICMP ping,OK"""),
    "librenms eventlog": (LINK, """
Timestamp,Type,Hostname,Message,User
@10,ae1,par1,ifOperStatus: up -> down,System
@20,system,ams1,Device discovered: serial changed,System
@40,ae1,par1,ifOperStatus: down -> up,System"""),
    "librenms outages": ("fra1 45-50", """
id,hostname,going_down,up_again
17,fra1,1795171500,1795171800"""),
    "librenms devices": ("fra1 45-50", """
event_id,datetime,hostname,type,message,severity
551,@45,fra1,down,Device status changed to Down from icmp check.,5
552,@50,fra1,up,Device status changed to Up from icmp check.,1"""),
    "solarwinds events": (BOTH, """
EventID,EventTime,NodeName,EventTypeName,Message
81,11/20/2026 10:10:00 AM,lon1,Interface Down,lon1-Bundle-Ether1 Down
82,11/20/2026 10:40:00 AM,lon1,Interface Up,lon1-Bundle-Ether1 Up
83,11/20/2026 10:45:00 AM,fra1,Node Down,fra1 has stopped responding (Request Timed Out)
84,11/20/2026 10:50:00 AM,fra1,Node Up,fra1 is responding again. Response time is 3 milliseconds."""),
    "solarwinds report": ("fra1 45-50", """
Caption,IP Address,DownEventTime,UpEventTime,OutageDurationInMinutes
fra1,192.0.2.4,11/20/2026 10:45 AM,11/20/2026 10:50 AM,5"""),
    "prtg log": (BOTH, """
Date Time,Parent,Type,Object,Status,Message
20.11.2026 10:10:00,lon1,SNMP Traffic,(041) Bundle-Ether1 Traffic,Down,The interface is disconnected: ifOperStatus=down (2)
20.11.2026 10:40:00,lon1,SNMP Traffic,(041) Bundle-Ether1 Traffic,Up,812 Mbit/s
20.11.2026 10:45:00,fra1,Ping,Ping,Down,Request timed out (ICMP error # 11010)
20.11.2026 10:50:00,fra1,Ping,Ping,Up,4 msec"""),
    "nagios alerts": ("fra1 45-50", """
Time,Alert Type,Host,Service,State,State Type,Information
@20,Service Alert,ams1,CPU Load,CRITICAL,HARD,CPU at 97%
@45,Host Alert,fra1,N/A,DOWN,HARD,CRITICAL - Host Unreachable
@50,Host Alert,fra1,N/A,UP,HARD,PING OK - Packet loss = 0%"""),
    "nagios availability": ("fra1 45-50", """
Host,Event Start Time,Event End Time,Event Duration,Event/State Type,Event/State Information
fra1,@00,@45,0d 0h 45m 0s,HOST UP (HARD),PING OK
fra1,@45,@50,0d 0h 5m 0s,HOST DOWN (HARD),PING CRITICAL - Packet loss = 100%
fra1,@50,@59,0d 0h 9m 0s,HOST UP (HARD),PING OK"""),
    "splunk table": (LINK, """
_time,dvc,src_interface,vendor_action,sourcetype
2026-11-20T05:10:00.000-0500,lon1,BE1,down,cisco:ios
2026-11-20T05:40:00.000-0500,lon1,BE1,up,cisco:ios"""),
    "splunk transactions": (LINK, """
_time,host,interface,duration,eventcount
2026-11-20T10:10:00.000+0000,par1,ae1,00:30:00,2"""),
    "sheet of faults": ("CKT-101 10-40, CKT-103 45-50", """
No.,Date,Circuit,Time down (CET),Time up (CET),Total (hh:mm),Carrier ref,Fault,Fix
1,20/11/2026,CKT-101,11:10,11:40,00:30,TT-99812,Rodent damage,Respliced
2,20/11/2026,CKT-103,11:45,11:50,00:05,TT-99840,Dirty connector,Cleaned"""),
    "sheet of calls": (LINK, """
Ref;Link;From;To;Hours;Issue;Outcome
A1;lon1 - par1;@10;@40;0,5;Total loss of service;Fixed
A2;lon1 - ams1;@20;@35;0,25;Test alarm;False alarm"""),
    "carrier report": (LINK, """
Trouble Ticket #,Service ID,Start Time (EST),Restore Time (EST),TTR (hrs),Symptom,Closure Code
5512,CKT-101,11/20/2026 05:10,11/20/2026 05:40,0.5,Hard down,Fiber cut
5519,CKT-102,11/20/2026 05:20,11/20/2026 05:50,0.5,Packet loss,Congestion"""),
}  # fmt: skip


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_gives_what_happened(tmp_path, export):
    happened, log = EXPORTS[export]
    assert outages_of(plan_of(tmp_path, log)) == happened


def test_a_window_that_is_longer_than_its_expected_outage_is_refused():
    log = "Circuit,Window Start,Window End,Expected Outage\nA-B,2026-03-17 08:10,2026-03-17 09:40,15 min\n"
    with pytest.raises(InputError, match="'Expected Outage' says '15 min'"):
        load({"topology": {"links": [{"from": "A", "to": "B"}]}, "outages": log})
