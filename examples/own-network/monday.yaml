topology: links.csv
router: link-state
traffic: [{matrix: morning.csv}]
outages: outages.csv
