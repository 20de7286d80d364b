topology: {source: links.csv, scale_bandwidth: 0.001}
traffic: [{matrix: demands.csv, load: 0.5}]
outages: outages.csv
duration: 12s
