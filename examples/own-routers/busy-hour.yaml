topology: isis.txt
traffic: [{counters: snmp.csv, all_edge_ports: true}]
history: {timezone: Europe/Oslo, start: 2026-03-02 20:00}
duration: 70min
