"""The running network: node tasks, links, traffic, faults and the monitor, on one calendar."""
