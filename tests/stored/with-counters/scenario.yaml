version: 1
topology: isis.txt
traffic: [{counters: snmp.csv, all_edge_ports: true}]
history: {timezone: Europe/Oslo}
duration: 5min
